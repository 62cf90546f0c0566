"""Lowers a call by C's rules: what all targets do alike, around what one convention decides."""

from __future__ import annotations

from dataclasses import replace

from typestore.c.basic_types import require_complete
from typestore.c.calls import Call, build_call, is_variadic
from typestore.c.contents import AGGREGATES, ATOMICS, INTEGERS
from typestore.c.convention import Convention, in_register
from typestore.c.disputes import call_dispute
from typestore.c.passing import Passing
from typestore.c.types import Function, Record, Scalar, decayed, is_void, model_for, signature_of
from typestore.errors import ContextMismatchError, InvalidTypeError, UnsizedTypeError
from typestore.layout.data_layout import DataLayout
from typestore.support.arguments import require
from typestore.types.types import FunctionType, Type


def lower_call(
    abi: DataLayout, rules: Convention, function: Function | FunctionType, *extra: Type
) -> Call:
    if not isinstance(function, FunctionType):
        require(function, Function, "the function")
    model_for(function, abi)  # It refuses a prototype that was read for another target.
    fixed = len(function.params)
    if is_variadic(function):
        rules = rules.when_variadic()
    elif extra:
        raise InvalidTypeError("`extra` is for a variadic function, and this one is not")
    result_type, *types = signature_of(function)
    for position, t in enumerate(extra, fixed):
        if t.context is not function.context:
            raise ContextMismatchError(f"argument {position} has a type of another context")
        if is_void(t):
            raise InvalidTypeError(f"argument {position} cannot be void")
        types.append(decayed(t))
    for position, t in enumerate(types):
        _require_passable(t, rules, f"argument {position}")
    types[fixed:] = [_promoted(t, rules, n) for n, t in enumerate(types[fixed:], fixed)]
    if is_void(result_type):
        result = Passing(result_type, "ignored")
    else:
        _require_passable(result_type, rules, "the result")
        result = rules.result(result_type)
    passings = [result, *rules.arguments(types, fixed, result.mode == "reference")]

    def call_of(result: Passing, *arguments: Passing) -> Call:
        returned = rules.result_type(result) if len(result.pieces) > 1 else None
        return build_call(
            abi, function, result, arguments, extra=extra, returned=returned, check=call_dispute
        )

    call = call_of(*passings)
    whole = [rules.with_every_byte(it) if it.mode == "pieces" else it for it in passings]
    return call if whole == passings else replace(call, _emitted=call_of(*whole))


def _require_passable(t: Type, rules: Convention, place: str) -> None:
    if isinstance(t, Record):
        require_complete(t, place)
    try:
        found = rules.contents(t)
    except UnsizedTypeError as error:
        raise UnsizedTypeError(
            f"{place} holds {t:.80} by value, which has no fixed size: {error}"
        ) from None
    if found.category not in AGGREGATES:
        in_register(t, rules.model)


def _promoted(t: Type, rules: Convention, position: int) -> Type:
    """C widens a variadic argument that is a `float`, or an integer smaller than `int`."""
    found = rules.contents(t)
    if found.category in ATOMICS:
        raise InvalidTypeError(
            f"argument {position} cannot be {t:.80}: C passes the value that it loads from one, "
            "so give the type of that value"
        )
    if found.category in INTEGERS and found.size < 4 and not found.variants:
        return Scalar(t.context, "int")
    return Scalar(t.context, "double") if found.category == "float" and found.size == 4 else t
