"""Whether two calls pass their values in the same way."""

from __future__ import annotations

from typestore.c.calls import Call
from typestore.c.passing import Passing
from typestore.types.structs import StructType
from typestore.types.types import ArrayType, IntegerType, PointerType, Type


def differences(one: Call, other: Call, by_registers: bool) -> list[int]:
    """The positions of the values that they pass differently. The result is the first."""
    route = _registers if by_registers else _route
    pairs = zip((one.result, *one.arguments), (other.result, *other.arguments), strict=True)
    return [at for at, (left, right) in enumerate(pairs) if route(left) != route(right)]


def _is_floats(piece: Type) -> bool:
    """ARM passes a few floats as the LLVM type that holds them, and its nesting does not count."""
    if isinstance(piece, ArrayType):
        return not isinstance(piece.element, IntegerType | PointerType)
    return isinstance(piece, StructType)


def _registers(passing: Passing) -> tuple[object, ...]:
    """On x86-64, the sort of register that each piece takes. Its width makes no difference."""
    sorts = {"float": "double", "<2 x float>": "double", "ptr": "i64"}
    sorts |= {f"i{bits}": "i64" for bits in range(8, 64, 8)}
    mode, pieces, attributes = _route(passing)
    return mode, [(sorts.get(name, name), offset) for name, offset in pieces], attributes


def _route(passing: Passing) -> tuple[object, list[tuple[str, int]], object]:
    """What a declaration shows of it, but for the names of structs."""
    pieces = [("floats" if _is_floats(t) else str(t), offset) for t, offset in passing.pieces]
    attributes = [it._replace(byval=None, sret=None) for it in passing.piece_attributes]
    return passing.mode in ("reference", "byval") and passing.mode, pieces, attributes
