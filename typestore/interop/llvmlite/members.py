"""Stack slots, and a member of any type by a path such as `"st_mtim.tv_sec"` or `"Some.value"`.

The empty path is the whole value. A pointer may be of any address space. `align` is what the caller
knows of its alignment: without that, it may point into a packed record.
"""

from __future__ import annotations

from math import gcd
from typing import Any

from llvmlite import ir

from typestore.description.type_layout import MemberLayout, TypeLayout
from typestore.errors import InvalidIndexError, UnsizedTypeError
from typestore.interop.llvmlite.atomics import check_atomic, load_atomic, store_atomic
from typestore.interop.llvmlite.checks import check_access, module_of
from typestore.interop.llvmlite.holdings import Holding, Scalar, holding_of, is_atomic
from typestore.interop.llvmlite.instructions import Load, Store, at_offset, resized
from typestore.interop.llvmlite.target import set_target
from typestore.layout.base import Layout, require_layout
from typestore.support.arguments import require
from typestore.types.types import Type

_POINTER = "the record's address"


def alloca(builder: Any, layout: Layout, t: Type, *, name: str = "") -> Any:
    """The address of an uninitialized value, in the entry block, with the type's alignment."""
    module = module_of(builder)
    require_layout(layout)
    require(t, Type, "the type")
    require(name, str, "the name")
    holding = holding_of(t, layout)
    if _is_flexible(holding.found):
        raise UnsizedTypeError("an array with no count has no size")
    set_target(module, layout)
    return holding.slot(builder, name)


def member_address(
    builder: Any, layout: Layout, t: Type, pointer: Any, path: str, *, align: int | None = None
) -> Any:
    """C's `&pointer->path`, as in `member_address(builder, abi, div_t, result, "rem")`."""
    module, align = module_of(builder), check_access(layout, pointer, align, _POINTER)
    member, holding = _locate(layout, t, path)
    if member.is_bit_field:
        raise InvalidIndexError(
            f"{_place(t, path)} is a bit-field, so it has no address; "
            "use load_member or store_member"
        )
    set_target(module, layout)
    offset = member.offset_in_bits >> 3
    return holding.address(builder, pointer, offset, gcd(align, offset))


def load_member(
    builder: Any, layout: Layout, t: Type, pointer: Any, path: str, *, align: int | None = None
) -> Any:
    """C's `pointer->path`, as in `load_member(builder, abi, div_t, result, "rem")`.

    A bit-field is extended to its declared type. For a record, an enum, a complex number or an
    array, the result is the member's address, and nothing is copied.
    """
    module, align = module_of(builder), check_access(layout, pointer, align, _POINTER)
    member, holding = _locate(layout, t, path)
    if in_one_step := isinstance(holding, Scalar) and holding.is_atomic:
        check_atomic(holding, _place(t, path))
    set_target(module, layout)
    offset = member.offset_in_bits >> 3
    if in_one_step:
        return load_atomic(builder, holding, pointer, offset)
    if not member.is_bit_field:
        return holding.read(builder, pointer, offset, gcd(align, offset))
    unit, shift = _bytes_around(member, layout)
    around = Load(builder, at_offset(builder, pointer, offset), unit, gcd(align, offset))
    bits = resized(builder, builder.lshr(around, unit(shift)), ir.IntType(member.size_in_bits))
    return resized(builder, bits, holding.type_in(module), holding.found.is_signed)


def store_member(
    builder: Any,
    layout: Layout,
    t: Type,
    pointer: Any,
    path: str,
    value: Any,
    *,
    align: int | None = None,
) -> None:
    """C's `pointer->path = value`, as in `store_member(builder, abi, div_t, slot, "rem", two)`.

    A bit-field takes the low bits of the value. A record, an enum, a complex number or an array is
    copied from the address `value`.
    """
    module, align = module_of(builder), check_access(layout, pointer, align, _POINTER)
    member, holding = _locate(layout, t, path)
    if _is_flexible(holding.found):
        raise UnsizedTypeError(
            f"{_place(t, path)} is a flexible array, so it has no size to copy; use member_address"
        )
    if not holding.takes(value, module):
        holding.refuse(value, module, f"the value for {_place(t, path)}")
    if in_one_step := holding.is_atomic if isinstance(holding, Scalar) else is_atomic(holding.t):
        check_atomic(holding, _place(t, path))
    set_target(module, layout)
    offset = member.offset_in_bits >> 3
    if in_one_step:
        store_atomic(builder, holding, value, pointer, offset)
    elif member.is_bit_field:
        bits, address = holding.in_register(builder, value), at_offset(builder, pointer, offset)
        _store_bits(builder, layout, member, bits, address, gcd(align, offset))
    else:
        holding.write(builder, value, pointer, offset, gcd(align, offset))


def _store_bits(
    builder: Any, layout: Layout, member: MemberLayout, bits: Any, address: Any, align: int
) -> None:
    (unit, shift), width = _bytes_around(member, layout), member.size_in_bits
    bits = resized(builder, resized(builder, bits, ir.IntType(width)), unit)
    others = unit(~((2**width - 1) << shift) % 2**unit.width)
    kept = builder.and_(Load(builder, address, unit, align), others)
    Store(builder, builder.or_(kept, builder.shl(bits, unit(shift))), address, align)


def _locate(layout: Layout, t: Type, path: str) -> tuple[MemberLayout, Holding]:
    found = layout.type_layout(t)
    member = MemberLayout(None, t, 0, 8 * found.size) if path == "" else found.member(path)
    if member.is_bit_field and member.name is None:
        raise InvalidIndexError(
            f"{_place(t, path)} is a bit-field with no name, so it holds no value"
        )
    return member, holding_of(member.type, layout)


def _place(t: Type, path: str) -> str:
    return f"member {path[:80]!r} of {t:.80}" if path else f"{t:.80}"


def _is_flexible(found: TypeLayout) -> bool:
    return found.category == "array" and found.count is None


def _bytes_around(member: MemberLayout, layout: Layout) -> tuple[ir.IntType, int]:
    """The integer type of just the bytes that a bit-field touches, and its lowest bit in that.

    A wider access could race with another thread's write to the next member.
    """
    start = member.offset_in_bits % 8
    end = start + member.size_in_bits
    return ir.IntType(end + -end % 8), -end % 8 if layout.is_big_endian else start
