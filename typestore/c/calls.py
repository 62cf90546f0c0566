"""A lowered call: how each value travels, and the LLVM signature that results."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from typestore.c.passing import NO_ATTRIBUTES, Attributes, Passing
from typestore.c.types import Function
from typestore.errors import InvalidTypeError
from typestore.layout.data_layout import DataLayout
from typestore.support.arguments import require
from typestore.types.types import FunctionType, Type


@dataclass(frozen=True, eq=False)
class Call:
    """What `lower_call` gives. `arguments` has the parameters, and then the `extra` ones."""

    layout: DataLayout
    """The `Abi`, or the other target, that it was lowered for."""
    function: Function | FunctionType
    extra: tuple[Type, ...]
    type: FunctionType
    result: Passing = field(repr=False)
    arguments: tuple[Passing, ...] = field(repr=False)
    _find_dispute: Callable[[Call], str | None] | None = field(default=None, repr=False)
    _emitted: Call | None = field(default=None, repr=False)

    @property
    def triple(self) -> str:
        """The target, as LLVM normalizes it."""
        assert self.layout._target is not None
        return self.layout._target.triple

    @property
    def dispute(self) -> str | None:
        """None, or why code that the platform's own compiler built may misread this call."""
        # Not a field: a record behind a pointer may get its body after the call was lowered.
        return None if self._find_dispute is None else self._find_dispute(self)

    @property
    def emitted(self) -> Call:
        """Itself, or if clang's pieces leave out part of a union, the call with wider ones."""
        return self._emitted or self

    @property
    def operands(self) -> list[tuple[Type, Attributes]]:
        """The type and the attributes of each LLVM argument, from the result's address on."""
        return _operands(self.result, self.arguments)

    @property
    def result_attributes(self) -> Attributes:
        """Those of what LLVM returns. The struct of several pieces can have none."""
        result = self.result
        is_one_value = result.mode != "reference" and len(result.pieces) == 1
        return result.piece_attributes[0] if is_one_value else NO_ATTRIBUTES

    def declaration(self, name: str) -> str:
        """The `declare` line of a function with this name."""
        check_function_name(name)
        fixed, returned = self.operands[: len(self.type.params)], self.type.result
        params = [" ".join([str(t), *it.spelled(t)]) for t, it in fixed]
        if self.type.is_variadic:
            params.append("...")
        result = " ".join([*self.result_attributes.spelled(returned), str(returned)])
        return f"declare {result} @{_quoted(name)}({', '.join(params)})"


def build_call(
    layout: DataLayout,
    function: Function | FunctionType,
    result: Passing,
    arguments: Sequence[Passing],
    *,
    extra: tuple[Type, ...] = (),
    returned: Type | None = None,
    check: Callable[[Call], str | None] | None = None,
) -> Call:
    """The call with these passings. Several pieces are returned as `returned`, or as a struct."""
    context = function.context
    if returned is None:
        types = [] if result.mode == "reference" else [piece.type for piece in result.pieces]
        returned = context.literal(types) if len(types) > 1 else types[0] if types else context.void
    params = [t for t, _ in _operands(result, arguments[: len(function.params)])]
    signature = context.function(returned, params, variadic=is_variadic(function))
    return Call(layout, function, extra, signature, result, tuple(arguments), check)


def is_variadic(function: Function | FunctionType) -> bool:
    return function.variadic if isinstance(function, Function) else function.is_variadic


def _operands(result: Passing, arguments: Sequence[Passing]) -> list[tuple[Type, Attributes]]:
    passed = [result, *arguments] if result.mode == "reference" else arguments
    return [operand for it in passed for operand in it.operands]


def check_function_name(name: str) -> None:
    require(name, str, "the function's name")
    if not name or "\0" in name:
        raise InvalidTypeError("a function's name cannot be empty or hold a NUL")


def _quoted(name: str) -> str:
    if re.fullmatch(r"[-A-Za-z._][-\w.]*", name, re.ASCII):
        return name
    data = name.encode(errors="surrogateescape")
    return '"{}"'.format(re.sub(rb'[^ -~]|["\\]', lambda it: b"\\%02X" % it[0][0], data).decode())
