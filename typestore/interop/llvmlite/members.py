"""Reads and writes a member of any type, by a path such as `"st_mtim.tv_sec"` or `"Some.value"`."""

from __future__ import annotations

from typing import Any

from llvmlite import ir

from typestore.c import Abi
from typestore.c.contents import is_flexible
from typestore.description.type_layout import MemberLayout
from typestore.errors import InvalidIndexError, UnsizedTypeError
from typestore.interop.llvmlite.memory import Memory, require_pointer
from typestore.layout.base import Layout
from typestore.types.types import Type


def member_address(
    ir_builder: Any, abi: Abi | Layout, record: Type, pointer: Any, name: str
) -> Any:
    """C's `&pointer->name`, as in `member_address(builder, abi, div_t, result, "rem")`."""
    memory, member, place = _locate(ir_builder, abi, record, pointer, name)
    if member.is_bit_field:
        raise InvalidIndexError(
            f"{place} is a bit-field, so it has no address; use load_member or store_member"
        )
    return memory.at(pointer, member.offset_in_bits // 8, memory.type_of(member.type))


def load_member(ir_builder: Any, abi: Abi | Layout, record: Type, pointer: Any, name: str) -> Any:
    """C's `pointer->name`, as in `load_member(builder, abi, div_t, result, "rem")`.

    A bit-field is extended to its declared type. For a record, an enum, a complex number or an
    array, the result is the member's address, and nothing is copied.
    """
    memory, member, _ = _locate(ir_builder, abi, record, pointer, name)
    t, offset = member.type, member.offset_in_bits // 8
    if not member.is_bit_field:
        return memory.read(t, pointer, offset)
    unit, shift = _bytes_around(member, memory.layout)
    bits = ir_builder.lshr(memory.load(pointer, offset, unit), unit(shift))
    bits = memory.resized(bits, ir.IntType(member.size_in_bits))
    return memory.resized(bits, memory.type_of(t), memory.layout.type_layout(t).is_signed)


def store_member(
    ir_builder: Any, abi: Abi | Layout, record: Type, pointer: Any, name: str, value: Any
) -> None:
    """C's `pointer->name = value`, as in `store_member(builder, abi, div_t, slot, "rem", two)`.

    A bit-field takes the low bits of the value. A record, an enum, a complex number or an array is
    copied from the address `value`.
    """
    memory, member, place = _locate(ir_builder, abi, record, pointer, name)
    t, offset, width = member.type, member.offset_in_bits // 8, member.size_in_bits
    if is_flexible(memory.layout.type_layout(t)):
        raise UnsizedTypeError(
            f"{place} is a flexible array, so it has no size to copy; use member_address"
        )
    memory.require_value(value, t, f"the value for {place}")
    if not member.is_bit_field:
        memory.write(value, t, pointer, offset)
        return
    unit, shift = _bytes_around(member, memory.layout)
    bits = memory.resized(memory.resized(memory.in_register(value, t), ir.IntType(width)), unit)
    others = unit(~((2**width - 1) << shift) % 2**unit.width)
    kept = ir_builder.and_(memory.load(pointer, offset, unit), others)
    memory.store(ir_builder.or_(kept, ir_builder.shl(bits, unit(shift))), pointer, offset)


def _locate(
    ir_builder: Any, target: Abi | Layout, record: Type, pointer: Any, path: str
) -> tuple[Memory, MemberLayout, str]:
    memory = Memory(ir_builder, target)
    member = memory.layout.type_layout(record).member(path)
    place = f"member {path[:80]!r} of {record:.80}"
    if member.is_padding:
        raise InvalidIndexError(f"{place} is a bit-field with no name, so it holds no value")
    require_pointer(pointer, "the record's address")
    return memory, member, place


def _bytes_around(member: MemberLayout, layout: Layout) -> tuple[ir.IntType, int]:
    """The integer type of just the bytes that a bit-field touches, and its lowest bit in that.

    A wider access could race with another thread's write to the next member.
    """
    start = member.offset_in_bits % 8
    end = start + member.size_in_bits
    return ir.IntType(end + -end % 8), -end % 8 if layout.is_big_endian else start
