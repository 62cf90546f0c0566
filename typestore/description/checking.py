"""Refuses a `TypeLayout` from a user's `lower_for` that contradicts itself or the target."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from typing import Protocol, get_args

from typestore.description.type_layout import (
    SCALARS,
    Category,
    Describer,
    MemberLayout,
    TypeLayout,
    VariantLayout,
)
from typestore.types.spelling import brief
from typestore.types.types import IntegerType, Type

_CATEGORIES = get_args(Category)
_RECORDS = ("struct", "union", "enum", "complex")
_SEQUENCES = ("array", "vector")
# What the `llvm_type` of a scalar or a vector may be.
_HELD_AS = {
    **dict.fromkeys(("integer", "boolean"), ("integer", "boolean")),
    **{it: (it,) for it in ("float", "pointer", "vector")},
}


class Measurer(Describer, Protocol):
    def alloc_size(self, t: Type) -> int: ...
    def store_size(self, t: Type) -> int: ...
    def abi_align(self, t: Type) -> int: ...


class Flaw(Exception):
    """Its text completes "a TypeLayout ..."."""


def check_layout(found: TypeLayout, owner: Type, layout: Measurer) -> None:
    size, align, category = found.size, found.align, found.category
    if type(size) is not int or size < 0:
        raise Flaw("whose size is not an int from 0 up")
    if not _is_alignment(align):
        raise Flaw("whose alignment is not a power of two, from 1 to 2**32")
    if category not in _CATEGORIES:
        raise Flaw(f"whose category is none of these: {', '.join(_CATEGORIES)}")
    if found.llvm_type is not None:
        held = _type(found.llvm_type, owner, "llvm_type")
        # C aligns a few scalars otherwise than LLVM does, such as an atomic `double` on i686.
        is_aligned = layout.abi_align(held) == align or (category in SCALARS and not size % align)
        if layout.alloc_size(held) != size or not is_aligned:
            raise Flaw(f"whose size or alignment is not that of its llvm_type, {brief(held)}")
    elif category not in ("struct", "union", "enum", "array"):
        raise Flaw(f"of category {category!r} with no llvm_type")
    if found.element is not None or category in _SEQUENCES:
        _type(found.element, owner, "element")
    if category in _SEQUENCES:
        _check_elements(found, layout)
    elif found.stride or (found.element is not None and category != "pointer"):
        raise Flaw(f"of category {category!r}, which has no elements")
    if found.matrix is not None:
        _check_matrix(found, layout)
    _check_members(found.members, found, owner, layout)
    if found.variants or found.tag is not None or category == "enum":
        _check_variants(found, owner, layout)
    unused = found.unused_values
    if type(unused) is not range:
        raise Flaw("whose unused_values are not a range")
    if unused and min(unused[0], unused[-1]) < 0:
        raise Flaw("with a negative number in unused_values; write an i8's -1 as 255")
    _check_numbers(found, layout)
    lender = found.niche_member
    if lender is not None and not (type(lender) is int and 0 <= lender < len(found.all_members)):
        raise Flaw("whose niche_member is not the position of one of its members")
    if found.llvm_type is not None:
        _check_holder(found, found.llvm_type, layout)


def _check_numbers(found: TypeLayout, layout: Measurer) -> None:
    if found.valid is None and found.enumerators == ():
        return
    if found.category != "integer" or found.llvm_type is None:
        raise Flaw("that has `valid` or `enumerators`, but is no integer")
    try:
        low, high = found.valid or (0, 0)
        named = dict(found.enumerators)
    except (TypeError, ValueError):
        raise Flaw("whose `valid` is no pair, or whose `enumerators` are no pairs") from None
    held = layout.type_layout(found.llvm_type).llvm_type
    bits = held.width if isinstance(held, IntegerType) else 8 * layout.store_size(found.llvm_type)
    least = -(1 << bits - 1) if found.is_signed else 0
    if not all(
        type(it) is int and 0 <= it - least < 1 << bits for it in (low, high, *named.values())
    ):
        raise Flaw("with a number in `valid` or `enumerators` that it cannot hold")
    if low > high or not all(isinstance(it, str) for it in named):
        raise Flaw("whose `valid` is reversed, or with an enumerator that has no name")


def _is_alignment(value: object) -> bool:
    return type(value) is int and 0 < value <= 2**32 and not value & (value - 1)


def _check_holder(found: TypeLayout, held: Type, layout: Measurer) -> None:
    category, inner = found.category, layout.type_layout(held)
    if inner.category not in _HELD_AS.get(category, _CATEGORIES):
        raise Flaw(f"of category {category!r}, which its llvm_type, {brief(held)}, is not")
    if category == "complex":
        parts = [it.type for it in inner.members]
        are_floats = [layout.type_layout(it).category for it in parts] == ["float"] * 2
        if not are_floats or parts[0] is not parts[1] or len(found.members) != 2:
            raise Flaw("of category 'complex' that is not two floats of one type")
    unused = found.holes if inner.holes else ()
    for start, length in inner.holes:
        at = bisect_right(unused, (start, found.size))
        if not at or sum(unused[at - 1]) < start + length:
            raise Flaw(
                f"with a member in the padding at byte {start:,} of its llvm_type, {brief(held)}, "
                "which a load would lose; leave llvm_type out"
            )


def _type(value: object, owner: Type, what: str) -> Type:
    if not isinstance(value, Type) or value.context is not owner.context:
        raise Flaw(f"whose {what} is not a type of the same context")
    return value


def _check_elements(found: TypeLayout, layout: Measurer) -> None:
    count, stride = found.count or 0, found.stride
    if type(count) is not int or type(stride) is not int or min(count, stride) < 0:
        raise Flaw("whose count or stride is not an int from 0 up")
    assert found.element is not None
    last = layout.store_size(found.element)
    if found.category == "array" and stride < last:
        raise Flaw(f"whose elements overlap: each takes {last} bytes, and the stride is {stride}")
    if count and stride and stride * (count - 1) + last > found.size:
        raise Flaw(f"whose {count:,} elements lie outside its {found.size:,} bytes")


def _check_matrix(found: TypeLayout, layout: Measurer) -> None:
    if found.matrix not in ("column_major", "row_major"):
        raise Flaw("whose matrix is not 'column_major', 'row_major' or None")
    line = layout.type_layout(found.element) if found.category == "array" else None
    if line is None or line.category not in _SEQUENCES or not (found.count and line.count):
        raise Flaw("that is a matrix, but not an array of arrays or vectors that have elements")
    if not line.stride:
        raise Flaw("that is a matrix whose elements are not whole bytes")


def _check_members(
    members: Sequence[MemberLayout], found: TypeLayout, owner: Type, layout: Measurer
) -> None:
    if not isinstance(members, tuple | list) or (members and found.category not in _RECORDS):
        raise Flaw("whose members are not a list, or whose category has no members")
    names = set()
    for position, member in enumerate(members):
        if not isinstance(member, MemberLayout):
            raise Flaw(f"whose member {position} is not a MemberLayout")
        if reason := _member_flaw(member, found, owner, layout):
            label = repr(member.name[:80]) if isinstance(member.name, str) else position
            raise Flaw(f"whose member {label} {reason}")
        if member.name in names and member.name is not None:
            raise Flaw(f"with two members named {member.name[:80]!r}")
        names.add(member.name)


def _member_flaw(member: MemberLayout, found: TypeLayout, owner: Type, layout: Measurer) -> str:
    name, t, offset, bits, is_bit_field, is_anonymous, align = member
    if not isinstance(t, Type) or t.context is not owner.context:
        return "has no type of the same context"
    if type(offset) is not int or type(bits) is not int or not isinstance(name, str | None):
        return "needs a str or None as its name, and ints as its offset and size"
    if offset < 0 or bits < 0 or offset + bits > 8 * found.size:
        return f"lies outside it: bits {offset:,} to {offset + bits:,} of {8 * found.size:,}"
    if align is not None and not _is_alignment(align):
        return "has an alignment that is not a power of two, from 1 to 2**32"
    room = 8 * layout.alloc_size(t)
    if is_bit_field:
        if bits > room or layout.type_layout(t).category not in ("integer", "boolean"):
            return f"is a bit-field of {bits} bits, which {brief(t)} cannot be"
    elif offset % 8:
        return "starts within a byte, but is not a bit-field"
    elif bits != room and not 8 * layout.store_size(t) <= bits <= room:
        return f"has {bits:,} bits, but {brief(t)} takes {room:,}"
    if is_anonymous and layout.type_layout(t).category not in ("struct", "union"):
        return "is anonymous, but is no struct or union"
    return ""


def _check_variants(found: TypeLayout, owner: Type, layout: Measurer) -> None:
    variants, tag = found.variants, found.tag
    is_listed = isinstance(variants, tuple | list) and (variants or not found.is_inhabited)
    if found.category != "enum" or not is_listed:
        raise Flaw("that needs both category='enum' and a list of variants, or no variants or tag")
    if not all(isinstance(it, VariantLayout) and isinstance(it.name, str) for it in variants):
        raise Flaw("with a variant that is not a VariantLayout, or has no name")
    if tag is not None:
        _check_members([tag], found, owner, layout)
        if tag.is_bit_field or layout.type_layout(tag.type).category != "integer":
            raise Flaw("whose tag is not a whole integer")
    values = range(-1, 0 if tag is None else 1 << 8 * layout.store_size(tag.type))
    for name, members, value in variants:
        _check_members(members, found, owner, layout)
        if value is not None and (type(value) is not int or value not in values):
            raise Flaw(f"whose variant {name[:80]!r} has a value that its tag cannot hold")
    for listed in ([it.name for it in variants], [v for _, _, v in variants if v != -1]):
        if len(set(listed)) < len(listed):
            raise Flaw("in which two variants have one name, or one tag value")
