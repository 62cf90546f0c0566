"""The classes that the x86-64 System V ABI gives to the two halves of a value."""

from __future__ import annotations

from enum import Enum, auto

from typestore.c.convention import complex_part, is_float
from typestore.c.measuring import has_flexible_array, is_padding, measure, placed
from typestore.c.model import DataModel, Steps, recursive
from typestore.c.types import Array, CType, Record


class Class(Enum):
    NONE = auto()
    INTEGER = auto()
    SSE = auto()
    X87 = auto()
    X87_UP = auto()
    COMPLEX_X87 = auto()
    MEMORY = auto()


Classes = tuple[Class, Class]
_IN_MEMORY = (Class.MEMORY, Class.MEMORY)


def classify(model: DataModel, t: CType) -> Classes:
    part = complex_part(t)
    if part and part.name == "long double":
        return (Class.COMPLEX_X87, Class.NONE)
    return _classify_at(model, (t, 0))


@recursive
def _classify_at(model: DataModel, where: tuple[CType, int]) -> Steps[tuple[CType, int], Classes]:
    """What a part at this byte offset adds to the classes of the whole."""
    t, offset = where
    size = measure(model, t).size
    if size > 16 or offset % measure(model, t).align or has_flexible_array(model, t):
        return _IN_MEMORY
    parts = []
    if isinstance(t, Array):
        step = measure(model, t.element).size
        for index in range(min(t.count or 0, 16 if step else 1)):
            parts.append((yield t.element, offset + index * step))
    elif isinstance(t, Record):
        for member, bit in placed(model, t):
            if member.bits is None:
                parts.append((yield member.type, offset + bit // 8))
            elif not is_padding(member):
                parts.append(_covering(Class.INTEGER, 8 * offset + bit, member.bits))
    elif is_float(t) and size == 16:
        return (Class.X87, Class.X87_UP)
    else:
        is_sse = is_float(t) or complex_part(t)
        return _covering(Class.SSE if is_sse else Class.INTEGER, 8 * offset, 8 * size)
    low = high = Class.NONE
    for part in parts:
        low, high = merged(low, part[0]), merged(high, part[1])
    if Class.MEMORY in (low, high) or (high is Class.X87_UP and low is not Class.X87):
        return _IN_MEMORY
    return (low, high)


def _covering(its: Class, bit: int, bits: int) -> Classes:
    return (its if bit < 64 else Class.NONE, its if bit + bits > 64 else Class.NONE)


def merged(one: Class, other: Class) -> Class:
    if one is other or Class.NONE in (one, other):
        return other if one is Class.NONE else one
    if Class.INTEGER in (one, other) and Class.MEMORY not in (one, other):
        return Class.INTEGER
    return Class.MEMORY


def has_data(model: DataModel, t: CType, start: int, end: int) -> bool:
    """Whether a member reaches into these bytes. A bit-field counts with all of its type."""
    return any(low < 8 * end and high > 8 * start for low, high in _extents(model, t))


@recursive
def _extents(model: DataModel, t: CType) -> Steps[CType, set[tuple[int, int]]]:
    """The first bit and the end of each scalar in a value of up to 16 bytes."""
    bits = 8 * measure(model, t).size
    if not bits:
        return set()
    if isinstance(t, Array):
        parts = [(t.element, bit) for bit in range(0, bits, 8 * measure(model, t.element).size)]
    elif isinstance(t, Record):
        parts = [(member.type, bit) for member, bit in placed(model, t)]
    else:
        return {(0, bits)}
    extents = set()
    for inner, bit in parts:
        found = yield inner
        extents |= {(bit + low, min(bit + high, bits)) for low, high in found}
    return extents
