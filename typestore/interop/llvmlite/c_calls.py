"""Declares, calls and defines functions that follow C's calling convention."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice
from typing import Any
from weakref import WeakKeyDictionary

from llvmlite import ir

from typestore.c import Abi, Call
from typestore.c.calls import check_function_name, result_attributes
from typestore.c.checks import require
from typestore.c.model import model_named
from typestore.c.types import decayed, is_void, signature_of
from typestore.errors import RedefinitionError, UnsupportedTypeError
from typestore.interop.llvmlite.c_passing import operand_attributes, receive, send
from typestore.interop.llvmlite.exporting import to_llvmlite
from typestore.interop.llvmlite.memory import Memory, require_pointer
from typestore.interop.llvmlite.target import set_target
from typestore.types.types import Type

# Two C prototypes can have one LLVM type, and differ only in attributes such as `byval`.
_DECLARATIONS: WeakKeyDictionary[Any, str] = WeakKeyDictionary()
_NO_TARGET = ("", "unknown-unknown-unknown")


def declare_c(module: Any, call: Call, name: str) -> Any:
    """The `ir.Function` for a C function, as in `declare_c(module, abi.lower_call(f), "div")`.

    Declaring it again gives the same object. To define it, append a block, and use `parameters_c`
    and `return_c`.
    """
    require(module, ir.Module, "the module")
    check_function_name(name)
    signature = _signature(module, call)
    _refuse_dispute(call)
    if name in module.globals:
        function = module.globals[name]
        if _DECLARATIONS.get(function) != call.declaration("f"):
            raise RedefinitionError(
                f"the module already has a global named {name[:80]!r}, "
                f"which was not declared by declare_c as `{call.declaration(name):.200}`"
            )
        return function
    set_target(module, Abi.for_target(call.triple))
    function = ir.Function(module, signature, name)
    # llvmlite's `add` does not know `alignstack`, and takes `sret`'s type from a typed pointer.
    function.return_value.attributes.update(result_attributes(call.result))
    for argument, attributes in zip(function.args, operand_attributes(call), strict=False):
        argument.attributes.update(attributes)
    _DECLARATIONS[function] = call.declaration("f")
    return function


def call_c(ir_builder: Any, call: Call, callee: Any, arguments: Iterable[Any]) -> Any:
    """Calls a C function or function pointer, as in `call_c(builder, call, div, [a, b])`.

    A record or a complex number is given, and returned, as its address. Any other value has the
    type `abi.lower(t)`. The result is None for `void`. A returned address is a stack slot that
    belongs to this call, and is overwritten when the same call runs again.
    """
    memory = _memory(ir_builder, call)
    signature = _signature(ir_builder.module, call)
    require_pointer(callee, "the callee", "a function or a pointer to one")
    if isinstance(callee, ir.Function):
        _require_match(callee, call, signature, "the callee")
    elif isinstance(callee, ir.GlobalVariable):
        raise TypeError("the callee is a global variable; load the function pointer from it first")
    values, types = list(arguments), [*signature_of(call.function)[1:], *map(decayed, call.extra)]
    if len(values) != len(types):
        hint = "; give lower_call the types of the variadic ones as `extra`"
        raise TypeError(
            f"the call takes {len(types)} argument{'s' * (len(types) != 1)}, not {len(values)}"
            + (hint if call.type.is_variadic and len(values) > len(types) else "")
        )
    for position, (value, t) in enumerate(zip(values, types, strict=True)):
        memory.require_value(value, t, f"argument {position}")
    _refuse_dispute(call)

    set_target(ir_builder.module, memory.target)
    result = call.result
    passed = [memory.slot(result.type)] if result.mode == "reference" else []
    for value, t, passing in zip(values, types, call.arguments, strict=True):
        passed += send(memory, passing, _promoted(memory, value, t, passing.type))
    if not isinstance(callee, ir.Function):
        callee = memory.at(callee, 0, signature)
    returned = ir_builder.call(callee, passed, arg_attrs=dict.fromkeys(range(len(passed)), ()))
    for position, attributes in enumerate(operand_attributes(call)):
        returned.arg_attributes[position].update(attributes)

    if is_void(result.type):
        return None
    if result.mode == "reference":
        return receive(memory, result, passed[:1])
    if len(result.pieces) == 2:
        return receive(memory, result, [ir_builder.extract_value(returned, n) for n in (0, 1)])
    return receive(memory, result, [returned])


def parameters_c(ir_builder: Any, call: Call) -> list[Any]:
    """The C parameters of the function that is being built: `a, b = parameters_c(builder, call)`.

    They have the form that `call_c` takes. The function may change a record at its address, as it
    is a copy. Variadic arguments are not included.
    """
    memory = _callee_memory(ir_builder, call)
    pieces = iter(ir_builder.function.args[call.result.mode == "reference" :])
    return [
        receive(memory, passing, list(islice(pieces, len(passing.pieces))))
        for passing in call.arguments[: len(call.function.params)]
    ]


def return_c(ir_builder: Any, call: Call, value: Any = None) -> None:
    """Returns from the function that is being built, as in `return_c(builder, call, total)`.

    The value has the form that `call_c` gives. Leave it out for `void`.
    """
    memory, result = _callee_memory(ir_builder, call), call.result
    if not is_void(result.type):
        memory.require_value(value, result.type, "the result")
    elif value is not None:
        raise TypeError("the function returns void, so return_c takes no value")
    if result.mode == "reference":
        memory.write(value, result.type, ir_builder.function.args[0])
    if result.mode in ("reference", "ignored"):
        ir_builder.ret_void()
        return
    pieces = send(memory, result, value)
    returned = pieces[0]
    if len(pieces) == 2:
        returned = ir_builder.function.ftype.return_type(ir.Undefined)
        for position, piece in enumerate(pieces):
            returned = ir_builder.insert_value(returned, piece, position)
    ir_builder.ret(returned)


def _refuse_dispute(call: Call) -> None:
    if dispute := getattr(call, "dispute", None):
        raise UnsupportedTypeError(dispute)


def _memory(ir_builder: Any, call: Call) -> Memory:
    require(call, Call, "the call")
    return Memory(ir_builder, Abi.for_target(call.triple))


def _callee_memory(ir_builder: Any, call: Call) -> Memory:
    memory = _memory(ir_builder, call)
    signature = _signature(ir_builder.module, call)
    if ir_builder.function not in _DECLARATIONS:
        raise TypeError("the builder's function must be one that declare_c made")
    _require_match(ir_builder.function, call, signature, "the builder's function")
    return memory


def _signature(module: Any, call: Call) -> Any:
    """llvmlite's function type. Also registers the structs that attributes and slots name."""
    require(call, Call, "the call")
    abi = Abi.for_target(call.triple)
    if module.triple not in _NO_TARGET and model_named(module.triple) is not model_named(
        abi.triple
    ):
        raise UnsupportedTypeError(
            f"the call was lowered for {call.triple}, but the module's triple is {module.triple}"
        )
    for passing in (call.result, *call.arguments):
        to_llvmlite(abi.lower(passing.type), module.context)
    return to_llvmlite(call.type, module.context)


def _require_match(function: Any, call: Call, signature: Any, place: str) -> None:
    wanted = call.declaration("f")
    if function.ftype != signature or _DECLARATIONS.get(function, wanted) != wanted:
        raise TypeError(
            f"{place}, {function.name[:80]!r}, was declared with another signature than the "
            f"call's, which is `{call.declaration(function.name or 'f'):.200}`"
        )


def _promoted(memory: Memory, value: Any, t: Type, wider: Type) -> Any:
    """A variadic argument, widened to `int` or `double` if it is smaller."""
    if t is wider:
        return value
    found = memory.layout.type_layout(t)
    if found.category == "float":
        return memory.builder.fpext(value, memory.type_of(wider))
    return memory.resized(memory.in_register(value, t), memory.type_of(wider), found.is_signed)
