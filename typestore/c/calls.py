"""A lowered call: how each value travels, and the LLVM signature that results."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

import typestore as ts
from typestore.c.checks import require
from typestore.c.contents import INTEGERS, contents
from typestore.c.convention import Convention, in_register
from typestore.c.passing import Passing
from typestore.c.types import Function, Scalar, decayed, is_void, require_complete, signature_of


@dataclass(frozen=True, slots=True, eq=False)
class Call:
    """What `Abi.lower_call` gives. `arguments` has the parameters, and then the `extra` ones."""

    triple: str
    function: Function | ts.FunctionType
    extra: tuple[ts.Type, ...]
    type: ts.FunctionType
    result: Passing = field(repr=False)
    arguments: tuple[Passing, ...] = field(repr=False)

    def declaration(self, name: str) -> str:
        """The `declare` line of a function with this name."""
        check_function_name(name)
        fixed = operands(self.result, self.arguments[: len(self.function.params)])
        params = [" ".join([str(t), *it.attributes]) for t, it in fixed]
        if self.type.is_variadic:
            params.append("...")
        result = " ".join([*result_attributes(self.result), str(self.type.result)])
        return f"declare {result} @{_quoted(name)}({', '.join(params)})"


def check_function_name(name: str) -> None:
    require(name, str, "the function's name")
    if not name or "\0" in name:
        raise ts.InvalidTypeError("a function's name cannot be empty or hold a NUL")


def operands(result: Passing, arguments: Iterable[Passing]) -> list[tuple[ts.Type, Passing]]:
    """The type of each LLVM argument and what it is a piece of, from the result's address on."""
    passed = [result, *arguments] if result.mode == "reference" else arguments
    return [(piece.type, it) for it in passed for piece in it.pieces]


def result_attributes(result: Passing) -> tuple[str, ...]:
    return () if result.mode == "reference" else result.attributes


def lower_call(target: Convention, function: Function | ts.FunctionType, *extra: ts.Type) -> Call:
    if not isinstance(function, ts.FunctionType):
        require(function, Function, "the function")
    context, fixed = function.context, len(function.params)
    is_variadic = function.variadic if isinstance(function, Function) else function.is_variadic
    if extra and not is_variadic:
        raise ts.InvalidTypeError("`extra` is for a variadic function, and this one is not")
    target = target.when_variadic if is_variadic else target
    result_type, *types = signature_of(function)
    for position, t in enumerate(extra, fixed):
        if t.context is not context:
            raise ts.ContextMismatchError(f"argument {position} has a type of another context")
        if is_void(t):
            raise ts.InvalidTypeError(f"argument {position} cannot be void")
        types.append(decayed(t))
    is_returned = not is_void(result_type)
    for position, t in enumerate([*types, result_type] if is_returned else types):
        require_complete(t, f"argument {position}" if position < len(types) else "the result")
        if not target.is_aggregate(t):
            in_register(t, target)
    types[fixed:] = [_promoted(t, target) for t in types[fixed:]]
    result = target.result(result_type) if is_returned else Passing(result_type, "ignored")
    arguments = target.arguments(types, fixed, result.mode == "reference")

    returned: ts.Type = context.void
    if result.mode in ("value", "pieces"):
        pieces = result.pieces
        returned = pieces[0].type if len(pieces) == 1 else target.result_type(result)
    params = [t for t, _ in operands(result, arguments[:fixed])]
    signature = context.function(returned, params, variadic=is_variadic)
    return Call(target.triple, function, extra, signature, result, tuple(arguments))


def _promoted(t: ts.Type, target: Convention) -> ts.Type:
    """C widens a variadic argument that is smaller than `int` or `double`."""
    found = contents(t, target)
    if found.category in INTEGERS and found.size < 4 and not found.variants:
        return Scalar(t.context, "int")
    return Scalar(t.context, "double") if found.category == "float" and found.size == 4 else t


def _quoted(name: str) -> str:
    if re.fullmatch(r"[-A-Za-z._][-\w.]*", name, re.ASCII):
        return name
    data = name.encode(errors="surrogateescape")
    return '"{}"'.format(re.sub(rb'[^ -~]|["\\]', lambda it: b"\\%02X" % it[0][0], data).decode())
