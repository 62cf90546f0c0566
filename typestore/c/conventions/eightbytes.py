"""The classes that the x86-64 System V ABI gives to the two halves of a value."""

from __future__ import annotations

from dataclasses import dataclass

from typestore.c.contents import AGGREGATES, ATOMICS, contents, has_flexible_array
from typestore.c.convention import Convention, in_register
from typestore.c.data_models import DataModel
from typestore.kinds import memoized
from typestore.types.types import FloatType, Type, VectorType


@dataclass(frozen=True, eq=False)
class ByEightbytes(Convention):
    """What the systems differ in, when they classify a value."""

    splits_long_double: bool = False
    """Whether a union may have the halves of one in two kinds of register, as before 0.98."""
    has_old_vector_rule: bool = False
    """Whether a vector of one 64-bit integer goes in an integer register."""


class Class:
    """Plain strings, since an Enum's members are slow to read and to hash."""

    NONE, INTEGER, MEMORY = "none", "integer", "memory"
    SSE, SSE_UP = "sse", "upper half of sse"
    X87, X87_UP, COMPLEX_X87 = "x87", "exponent of x87", "two of x87"


Classes = tuple[str, str]
_IN_MEMORY = (Class.MEMORY, Class.MEMORY)


def classify(t: Type, rules: ByEightbytes) -> Classes:
    found = rules.contents(t)
    if found.category == "complex" and classify(found.members[0].type, rules)[0] is Class.X87:
        return (Class.COMPLEX_X87, Class.NONE)
    low, high = _classify_at(t, rules, 0)
    return (low, Class.SSE if high is Class.X87_UP and low is not Class.X87 else high)


@memoized
def _classify_at(t: Type, rules: ByEightbytes, offset: int) -> Classes:
    """What a part at this byte offset adds to the classes of the whole."""
    found = rules.contents(t)
    if found.size > 16 or offset % found.align or found.category in ATOMICS:
        return _IN_MEMORY
    if found.category not in AGGREGATES:
        return _classify_scalar(in_register(t, rules.model), found.size, rules, offset)
    if has_flexible_array(t, rules.model):
        return _IN_MEMORY
    parts = []
    if (element := found.element) is not None:
        for index in range(min(found.count or 0, 16 if found.stride else 1)):
            parts.append(_classify_at(element, rules, offset + index * found.stride))
    for it in found.members:
        if not it.is_bit_field:
            parts.append(_classify_at(it.type, rules, offset + it.offset_in_bits // 8))
        elif not it.is_padding:
            parts.append(_covering(Class.INTEGER, 8 * offset + it.offset_in_bits, it.size_in_bits))
    low = high = Class.NONE
    for part in parts:
        low, high = _merged(low, part[0]), _merged(high, part[1])
    is_split = high is Class.X87_UP and low is not Class.X87
    if Class.MEMORY in (low, high) or (is_split and not rules.splits_long_double):
        return _IN_MEMORY
    return (low, Class.SSE if high is Class.SSE_UP and low is not Class.SSE else high)


def _classify_scalar(held: Type, size: int, rules: ByEightbytes, offset: int) -> Classes:
    context, is_sse = held.context, isinstance(held, FloatType)
    if isinstance(held, VectorType):
        if size == 8 and held.element is context.f64:
            return _IN_MEMORY
        is_integer = size == 8 and held.element is context.i64 and rules.has_old_vector_rule
        is_sse = size >= 8 and not is_integer
    if is_sse and size == 16:
        return (Class.X87, Class.X87_UP) if held is context.f80 else (Class.SSE, Class.SSE_UP)
    return _covering(Class.SSE if is_sse else Class.INTEGER, 8 * offset, 8 * size)


def _covering(its: str, bit: int, bits: int) -> Classes:
    return (its if bit < 64 else Class.NONE, its if bit + bits > 64 else Class.NONE)


def _merged(one: str, other: str) -> str:
    if one is other or Class.NONE in (one, other):
        return other if one is Class.NONE else one
    if Class.INTEGER in (one, other) and Class.MEMORY not in (one, other):
        return Class.INTEGER
    return Class.SSE if {one, other} == {Class.SSE, Class.SSE_UP} else Class.MEMORY


def has_data(t: Type, model: DataModel, start: int, end: int) -> bool:
    """Whether a member reaches into these bytes. A bit-field counts with all of its type."""
    return any(low < 8 * end and high > 8 * start for low, high in _extents(t, model))


@memoized
def _extents(t: Type, model: DataModel) -> set[tuple[int, int]]:
    """The first bit and the end of each scalar in a value of up to 16 bytes."""
    found = contents(t, model)
    bits = 8 * found.size
    if not bits or found.category not in AGGREGATES:
        return {(0, bits)} if bits else set()
    parts = [(it.type, it.offset_in_bits) for it in found.members]
    if (element := found.element) is not None:
        parts = [(element, bit) for bit in range(0, bits, 8 * found.stride or bits)]
    return {
        (bit + low, min(bit + high, bits))
        for inner, bit in parts
        for low, high in _extents(inner, model)
    }
