"""A lowered call: how each value travels, and the LLVM signature that results."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import typestore as ts
from typestore.c.checks import require
from typestore.c.convention import Convention
from typestore.c.measuring import measure
from typestore.c.passing import Passing
from typestore.c.types import (
    CType,
    Function,
    Scalar,
    decayed,
    is_integer,
    is_void,
    require_c_type,
    require_complete,
)


@dataclass(frozen=True, slots=True, eq=False)
class Call:
    """What `Abi.lower_call` gives. `arguments` has the parameters, and then the `extra` ones."""

    triple: str
    function: Function
    extra: tuple[CType, ...]
    type: ts.FunctionType
    result: Passing = field(repr=False)
    arguments: tuple[Passing, ...] = field(repr=False)

    def declaration(self, name: str) -> str:
        """The `declare` line of a function with this name."""
        check_function_name(name)
        fixed = operands(self.result, self.arguments[: len(self.function.params)])
        params = [" ".join([str(t), *attributes]) for t, attributes in fixed]
        if self.function.variadic:
            params.append("...")
        result = " ".join([*result_attributes(self.result), str(self.type.result)])
        return f"declare {result} @{_quoted(name)}({', '.join(params)})"


def check_function_name(name: str) -> None:
    require(name, str, "the function's name")
    if not name or "\0" in name:
        raise ts.InvalidTypeError("a function's name cannot be empty or hold a NUL")


def operands(
    result: Passing, arguments: Iterable[Passing]
) -> list[tuple[ts.Type, tuple[str, ...]]]:
    """The type and attributes of each LLVM argument, from the result's address on."""
    passed = [result, *arguments] if result.mode == "reference" else arguments
    return [(piece.type, it.attributes) for it in passed for piece in it.pieces]


def result_attributes(result: Passing) -> tuple[str, ...]:
    return () if result.mode == "reference" else result.attributes


def lower_call(target: Convention, function: Function, extra: Sequence[CType]) -> Call:
    context, fixed = function.context, len(function.params)
    if extra and not function.variadic:
        raise ts.InvalidTypeError("`extra` is for a variadic function, and this one is not")
    for position, t in enumerate(extra, fixed):
        require_c_type(t, f"argument {position}")
        if t.context is not context:
            raise ts.ContextMismatchError(f"argument {position} has a type of another context")
        if is_void(t):
            raise ts.InvalidTypeError(f"argument {position} cannot be void")
    types = [decayed(t) for t in (*function.params, *[_promoted(target, t) for t in extra])]
    for position, t in enumerate(types):
        require_complete(t, f"argument {position}")
        measure(target, t)
    if is_void(function.result):
        result = Passing(function.result, "ignored")
    else:
        require_complete(function.result, "the result")
        measure(target, function.result)
        result = target.result(function.result)
    arguments = target.arguments(types, fixed, result.mode == "reference")

    returned: ts.Type = context.void
    if result.mode in ("value", "pieces"):
        pieces = result.pieces
        returned = pieces[0].type if len(pieces) == 1 else target.result_type(result)
    params = [t for t, _ in operands(result, arguments[:fixed])]
    signature = context.function(returned, params, variadic=function.variadic)
    return Call(target.triple, function, tuple(extra), signature, result, tuple(arguments))


def _promoted(target: Convention, t: CType) -> CType:
    """C widens a variadic argument that is smaller than `int` or `double`."""
    if is_integer(t) and target.size_of(t) < 4:
        return Scalar(t.context, "int")
    return Scalar(t.context, "double") if isinstance(t, Scalar) and t.name == "float" else t


def _quoted(name: str) -> str:
    if re.fullmatch(r"[-A-Za-z._][-\w.]*", name, re.ASCII):
        return name
    data = name.encode(errors="surrogateescape")
    return '"{}"'.format(re.sub(rb'[^ -~]|["\\]', lambda it: b"\\%02X" % it[0][0], data).decode())
