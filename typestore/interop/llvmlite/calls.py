"""Declares, calls and defines a function as a `Call` says, in C's convention or in another."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice
from typing import Any

from llvmlite import ir

from typestore.c import Call
from typestore.c.calls import check_function_name
from typestore.errors import RedefinitionError, UnsupportedTypeError
from typestore.interop.llvmlite.call_plans import CallPlan, Declaration, plan_of
from typestore.interop.llvmlite.checks import module_of, refuse_value
from typestore.interop.llvmlite.holdings import Holding
from typestore.interop.llvmlite.instructions import Invocation, moved_to, resized
from typestore.interop.llvmlite.target import check_collected_pointers, check_target, set_target
from typestore.layout.targets.identity import target_named
from typestore.support.arguments import require

# As in clang. Without the attribute, LLVM reuses stack slots that the second return still needs.
_RETURN_TWICE = frozenset(
    ["setjmp", "_setjmp", "_setjmpex", "sigsetjmp", "__sigsetjmp", "savectx", "getcontext", "vfork"]
)


def declare_c(module: Any, call: Call, name: str) -> Any:
    """The `ir.Function` for a call, as in `declare_c(module, abi.lower_call(f), "div")`.

    Declaring it again gives the same object. To define it, append a block, and use `parameters_c`
    and `return_c`.
    """
    require(module, ir.Module, "the module")
    check_function_name(name)
    plan = plan_of(call)
    function = module.globals.get(name)
    if function is not None and not plan.declaration.fits(_declaration_of(function)):
        check_target(module, call.layout)
        raise RedefinitionError(
            f"the module already has a global named {name[:80]!r}, "
            f"which was not declared by declare_c as `{call.emitted.declaration(name):.200}`"
        )
    if function is None:
        check_target(module, call.layout)
        _check_frame_is_passed(name, call)
        check_collected_pointers(module, call.layout, plan.passed)
    set_target(module, call.layout)
    if function is None:
        function = ir.Function(module, plan.signature_in(module), name)
        # llvmlite's `add` lacks some attributes, and takes `sret`'s type from a typed pointer.
        for it, words in zip([function.return_value, *function.args], plan.words, strict=False):
            it.attributes.update(words)
        function._typestore_declaration = plan.declaration
        _note_second_return(function)
    return function


def call_c(builder: Any, call: Call, callee: Any, arguments: Iterable[Any]) -> Any:
    """Calls a function or a function pointer, as in `call_c(builder, call, div, [a, b])`.

    A record, an enum or a complex number is given, and returned, as its address. The result is None
    for `void`. A returned address is a stack slot that belongs to this call, and is overwritten
    when the same call runs again.
    """
    module, plan, values = module_of(builder), plan_of(call), list(arguments)
    is_declared = plan.declaration.fits(_declaration_of(callee)) and callee.parent is module
    if not is_declared:
        _check_callee(callee, call, plan, module)
    if len(values) != len(plan.given):
        _refuse_count(call, len(plan.given), len(values))
    for position, holding in enumerate(plan.given):
        if not holding.takes(values[position], module):
            holding.refuse(values[position], module, f"argument {position}")
    set_target(module, call.layout)

    if is_declared:
        signature, operands = callee.ftype, [callee]
    else:
        signature = plan.signature_in(module)
        operands = [moved_to(builder, callee, plan.function_space)]
        _note_second_return(callee)
    if (in_memory := plan.result_in_memory) is not None:
        room = in_memory.room(builder)
        operands.append(moved_to(builder, room, in_memory.space))
    for value, given, route in zip(values, plan.given, plan.routes, strict=True):
        wide = value if given is route.holding else _promoted(builder, value, given, route.holding)
        operands += route.send(builder, wide)
    returned = Invocation(builder, signature, operands, plan.words)

    result = plan.result
    if result is None:
        return None
    if result.count > 1:
        pieces = [builder.extract_value(returned, at) for at in range(result.count)]
        return result.receive(builder, pieces)
    return result.receive(builder, [returned if in_memory is None else room])


def parameters_c(builder: Any, call: Call) -> list[Any]:
    """The parameters of the function that is being built: `a, b = parameters_c(builder, call)`.

    They have the form that `call_c` takes. The function may change a record at its address, as it
    is a copy. Variadic arguments are not included.
    """
    plan = _own_plan(builder, call)
    pieces = iter(builder.function.args[plan.result_in_memory is not None :])
    routes = plan.routes[: len(call.function.params)]
    return [it.receive(builder, list(islice(pieces, it.count))) for it in routes]


def return_c(builder: Any, call: Call, value: Any = None) -> None:
    """Returns from the function that is being built, as in `return_c(builder, call, total)`.

    The value has the form that `call_c` gives. Leave it out for `void` or an empty type.
    """
    plan = _own_plan(builder, call)
    result, module, pieces = plan.result, builder.module, []
    if result is None:
        if value is not None:
            raise TypeError("the function returns void, so return_c takes no value")
    elif value is not None or result.holding.found.size:
        if not result.holding.takes(value, module):
            result.holding.refuse(value, module, "the result")
        if (in_memory := plan.result_in_memory) is not None:
            result.holding.write(builder, value, builder.function.args[0], 0, in_memory.align)
        else:
            pieces = result.send(builder, value)
    returned = builder.function.ftype.return_type
    if isinstance(returned, ir.VoidType):
        builder.ret_void()
    elif len(pieces) == 1:
        builder.ret(pieces[0])
    else:
        whole = returned(ir.Undefined)
        for position, piece in enumerate(pieces):
            whole = builder.insert_value(whole, piece, position)
        builder.ret(whole)


def _declaration_of(function: object) -> Declaration | None:
    return getattr(function, "_typestore_declaration", None)


def _note_second_return(callee: ir.Value) -> None:
    if isinstance(callee, ir.Function) and callee.name in _RETURN_TWICE:
        callee.attributes.add("returns_twice")


def _check_frame_is_passed(name: str, call: Call) -> None:
    """clang adds an argument that C's prototype lacks. Without it, `longjmp` unwinds to garbage."""
    if name in ("_setjmp", "_setjmpex") and len(call.arguments) < 2:
        parts = target_named(call.triple).parts
        if parts.system == "windows" and parts.architecture != "x86":
            frame = "llvm.frameaddress(0)" if parts.architecture == "x86_64" else "llvm.sponentry()"
            raise UnsupportedTypeError(
                f"on {call.triple}, {name} also takes the caller's frame; "
                f"give it a second parameter, a pointer, and pass {frame}"
            )


def _own_plan(builder: Any, call: Call) -> CallPlan:
    module, plan = module_of(builder), plan_of(call)
    declaration = _declaration_of(builder.function)
    if declaration is None:
        raise TypeError("the builder's function must be one that declare_c made")
    if not plan.declaration.fits(declaration):
        raise _mismatch(builder.function, call, "the builder's function")
    set_target(module, call.layout)
    return plan


def _check_callee(callee: Any, call: Call, plan: CallPlan, module: ir.Module) -> None:
    check_target(module, call.layout)
    check_collected_pointers(module, call.layout, plan.passed)
    if getattr(getattr(callee, "type", None), "addrspace", None) not in (0, plan.function_space):
        refuse_value(callee, "the callee", "a function or a pointer to one")
    if isinstance(callee, ir.GlobalVariable):
        raise TypeError("the callee is a global variable; load the function pointer from it first")
    if isinstance(callee, ir.Function):
        declared = _declaration_of(callee)
        is_another = declared is not None and not plan.declaration.fits(declared)
        if is_another or callee.ftype != plan.signature_in(module):
            raise _mismatch(callee, call, "the callee")
        _check_frame_is_passed(callee.name, call)


def _mismatch(function: ir.Function, call: Call, place: str) -> TypeError:
    return TypeError(
        f"{place}, {function.name[:80]!r}, was declared with another signature than the "
        f"call's, which is `{call.emitted.declaration(function.name or 'f'):.200}`"
    )


def _refuse_count(call: Call, wanted: int, given: int) -> None:
    hint = "; give lower_call the types of the variadic ones as `extra`"
    raise TypeError(
        f"the call takes {wanted} argument{'s' * (wanted != 1)}, not {given}"
        + (hint if call.type.is_variadic and given > wanted else "")
    )


def _promoted(builder: ir.IRBuilder, value: ir.Value, given: Holding, wider: Holding) -> ir.Value:
    """A variadic argument, widened to `int` or `double`."""
    to = wider.type_in(builder.module)
    if given.found.category == "float":
        return builder.fpext(value, to)
    return resized(builder, given.in_register(builder, value), to, given.found.is_signed)
