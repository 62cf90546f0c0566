"""All that is worked out once about a `Call`, for every module that declares or makes it."""

from __future__ import annotations

from weakref import ref

from llvmlite import ir

from typestore.c import Call
from typestore.c.types import decayed, is_void, signature_of
from typestore.engine.questions import answers_about, ask
from typestore.errors import UnsupportedTypeError
from typestore.interop.llvmlite.holdings import holding_of
from typestore.interop.llvmlite.ir_types import IrType
from typestore.interop.llvmlite.passing import ByReference, route_of
from typestore.interop.llvmlite.target import spaces_of
from typestore.support.arguments import require


def plan_of(call: Call) -> CallPlan:
    """A call that the platform's own compiler may misread is refused."""
    if not isinstance(call, Call):
        require(call, Call, "the call")
    return ask(answers_about(call.type, CallPlan), call, CallPlan, (call,))


class Declaration:
    """Two prototypes can have one LLVM type, and differ only in attributes such as `byval`.

    A module holds it, so it must not keep a type alive.
    """

    def __init__(self, call: Call) -> None:
        self._text, self._function = call.declaration("f"), ref(call.function)
        own = [(call.type.result, call.result_attributes), *call.operands[: len(call.type.params)]]
        self._aligns = [it.align for _, it in own]
        self._rest = ref(call.type), [it._replace(align=None).spelled(t) for t, it in own]

    def fits(self, other: Declaration | None) -> bool:
        """A `Ref` is known to be aligned only once its pointee has a body, but is the same."""
        if other is None or other._text == self._text:
            return other is not None
        pairs = zip(self._aligns, other._aligns, strict=True)
        return (self._function, self._rest) == (other._function, other._rest) and all(
            ours == theirs or None in (ours, theirs) for ours, theirs in pairs
        )


class CallPlan:
    def __init__(self, call: Call) -> None:
        # A record behind a pointer may yet get a disputed body. The engine then drops this plan.
        if (dispute := call.dispute) is not None:
            raise UnsupportedTypeError(dispute)
        call = call.emitted
        layout, operands = call.layout, call.operands
        self.declaration = Declaration(call)
        self.passed = [it.type for it in (call.result, *call.arguments) if it.mode != "ignored"]
        self.function_space = spaces_of(layout).functions
        # The attributes of the result, and of each LLVM argument.
        self.words = [call.result_attributes.spelled(call.type.result)]
        self.words += [attributes.spelled(t) for t, attributes in operands]
        self.result = None if is_void(call.result.type) else route_of(call.result, layout)
        self.result_in_memory = self.result if isinstance(self.result, ByReference) else None
        self.routes = [route_of(it, layout) for it in call.arguments]
        # What the caller gives. A variadic one may be narrower than what is passed.
        given = [*signature_of(call.function)[1:], *map(decayed, call.extra)]
        self.given = [
            route.holding if route.holding.t is t else holding_of(t, layout)
            for t, route in zip(given, self.routes, strict=True)
        ]
        self._signature = IrType(call.type, layout)
        named = [t for _, it in operands for t in (it.byval, it.sret) if t is not None]
        self._named_in_words = [IrType(t, layout) for t in named]

    def signature_in(self, module: ir.Module) -> ir.FunctionType:
        """It also gives the module the structs that the attributes name."""
        for it in self._named_in_words:
            it.of(module)
        return self._signature.of(module)
