"""Reads and writes the members of a C record by name."""

from __future__ import annotations

from typing import Any

from llvmlite import ir

from typestore.c import Abi, Member, Record
from typestore.c.members import find_member
from typestore.c.types import is_flexible, place_of
from typestore.errors import InvalidIndexError, UnsizedTypeError
from typestore.interop.llvmlite.c_memory import Memory, is_bool, require_pointer


def member_address(ir_builder: Any, abi: Abi, record: Record, pointer: Any, name: str) -> Any:
    """C's `&pointer->name`, as in `member_address(builder, abi, div_t, result, "rem")`."""
    memory, member, offset = _locate(ir_builder, abi, record, pointer, name)
    if member.bits is not None:
        raise InvalidIndexError(
            f"{place_of(record, member, 0)} is a bit-field, so it has no address; "
            "use load_member or store_member"
        )
    return memory.at(pointer, offset // 8, memory.type_of(member.type))


def load_member(ir_builder: Any, abi: Abi, record: Record, pointer: Any, name: str) -> Any:
    """C's `pointer->name`, as in `load_member(builder, abi, div_t, result, "rem")`.

    A bit-field is extended to its declared type. For a record, a complex number or an array, the
    result is the member's address, and nothing is copied.
    """
    memory, member, offset = _locate(ir_builder, abi, record, pointer, name)
    if member.bits is None:
        return memory.read(member.type, pointer, offset // 8)
    unit, held = _bytes_around(offset, member.bits), memory.type_of(member.type)
    bits = ir_builder.lshr(memory.load(pointer, offset // 8, unit), unit(offset % 8))
    bits = ir_builder.trunc(bits, ir.IntType(member.bits))
    return (ir_builder.sext if abi.is_signed(member.type) else ir_builder.zext)(bits, held)


def store_member(
    ir_builder: Any, abi: Abi, record: Record, pointer: Any, name: str, value: Any
) -> None:
    """C's `pointer->name = value`, as in `store_member(builder, abi, div_t, slot, "rem", two)`.

    A bit-field takes the low bits of the value. A record, a complex number or an array is copied
    from the address `value`.
    """
    memory, member, offset = _locate(ir_builder, abi, record, pointer, name)
    place = place_of(record, member, 0)
    if is_flexible(member.type):
        raise UnsizedTypeError(
            f"{place} is a flexible array, so it has no size to copy; use member_address"
        )
    memory.require_value(value, member.type, f"the value for {place}")
    if is_bool(member.type):
        value = ir_builder.zext(ir_builder.icmp_unsigned("!=", value, value.type(0)), value.type)
    if member.bits is None:
        memory.write(value, member.type, pointer, offset // 8)
        return
    unit, shift = _bytes_around(offset, member.bits), offset % 8
    bits = ir_builder.zext(ir_builder.trunc(value, ir.IntType(member.bits)), unit)
    others = unit(~((2**member.bits - 1) << shift) % 2**unit.width)
    kept = ir_builder.and_(memory.load(pointer, offset // 8, unit), others)
    memory.store(ir_builder.or_(kept, ir_builder.shl(bits, unit(shift))), pointer, offset // 8)


def _locate(
    ir_builder: Any, abi: Abi, record: Record, pointer: Any, name: str
) -> tuple[Memory, Member, int]:
    memory = Memory(ir_builder, abi)
    member, offset = find_member(abi, record, name)
    require_pointer(pointer, "the record's address")
    return memory, member, offset


def _bytes_around(offset: int, bits: int) -> Any:
    """The integer type of just the bytes that a bit-field touches. All targets are little-endian.

    A wider access could race with another thread's write to the next member.
    """
    return ir.IntType((offset % 8 + bits + 7) // 8 * 8)
