"""The one or two numbers and pointers that a small value consists of, whichever variant it holds.

LLVM forms and `data.lower_call` are made from these. Compiled code depends on the calls, so no
choice that is made here may change.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from typestore.description.type_layout import MemberLayout, TypeLayout
from typestore.engine.memos import memoized
from typestore.layout.base import Layout
from typestore.layout.lowering import is_users
from typestore.layout.measurer import measure
from typestore.layout.measures import Measure
from typestore.types.types import FloatType, IntegerType, PointerType, Type

SINGLE = ("integer", "boolean", "float", "pointer", "vector", "opaque")


class Scalar(NamedTuple):
    offset: int
    type: Type
    """One of LLVM's own."""
    source: Type | None
    """The type that every value has here, if there is one. For an enum's tag, that is the enum."""


def held_as(found: TypeLayout, layout: Layout) -> Type:
    """The LLVM type of a number, a vector or a pointer, without its pointee."""
    held = found.llvm_type
    while is_users(held):
        assert held is not None
        held = layout.type_layout(held).llvm_type
    assert held is not None
    if isinstance(held, PointerType):
        return held.context.pointer(address_space=held.address_space)
    return held


def pointee_align(pointer: TypeLayout, layout: Layout) -> int:
    """What a pointer with this layout is always aligned to."""
    if not pointer.is_aligned or pointer.element is None:
        return 1
    found = measure(pointer.element, layout)
    return found.abi if isinstance(found, Measure) else 1


def wrapped(number: int, bits: int, is_signed: bool) -> int:
    """What an integer type of so many bits holds, once it is given this number's low bits."""
    lowest = -(1 << bits - 1) if is_signed else 0
    return (number - lowest) % (1 << bits) + lowest


def is_non_integral(t: Type, layout: Layout) -> bool:
    """Whether it is a pointer that LLVM may not take for a number, such as a collector's."""
    specification = getattr(layout, "_specification", None)
    if specification is None or not isinstance(t, PointerType):
        return False
    return t.address_space in specification.non_integral


def is_only_null(found: TypeLayout) -> bool:
    """Whether an enum's tag is never set to anything but zero."""
    return all(it.tag_value in (None, 0) for it in found.variants if it.is_inhabited)


@memoized
def scalars_of(t: Type, layout: Layout) -> tuple[Scalar, ...] | None:
    """By offset. None if it takes more than two."""
    found = layout.type_layout(t)
    if found.category in SINGLE:
        return (Scalar(0, held_as(found, layout), t),)
    if not found.size:
        return ()
    if found.category == "array":
        assert found.element is not None
        inner = scalars_of(found.element, layout) if (found.count or 0) <= 2 else None
        offsets = range(0, (found.count or 0) * found.stride, found.stride or 1)
        return inner and _merged([[_moved(it, at) for at in offsets for it in inner]], layout)
    if found.category == "enum":
        return _of_enum(t, found, layout)
    groups = [[it] for it in found.members] if found.category == "union" else [found.members]
    return _merged([_of_members(it, layout) for it in groups], layout)


def _of_enum(t: Type, found: TypeLayout, layout: Layout) -> tuple[Scalar, ...] | None:
    groups = [_of_members([*found.members, *it.members], layout) for it in found.variants]
    # As in rustc, a variant with no value counts too, so that its pointer is a pointer.
    possible = [group for group, it in zip(groups, found.variants, strict=True) if it.is_inhabited]
    for chosen in (groups, possible):
        if (merged := _merged(chosen, layout)) is not None:
            merged = merged if found.tag is None else _with_tag(t, found, merged, layout)
        if merged is not None:
            return merged
    return None


def _with_tag(
    t: Type, found: TypeLayout, data: tuple[Scalar, ...], layout: Layout
) -> tuple[Scalar, ...] | None:
    assert found.tag is not None
    number = held_as(layout.type_layout(found.tag.type), layout)
    tag = Scalar(found.tag.offset_in_bits // 8, number, t)
    for it in data:
        if it.offset == tag.offset and is_only_null(found) and is_non_integral(it.type, layout):
            tag = tag._replace(type=it.type)
    merged = _merged([data, [tag]], layout)
    if merged is None:
        return None
    return tuple([it._replace(source=t if it.offset == tag.offset else None) for it in merged])


def _of_members(members: Iterable[MemberLayout], layout: Layout) -> list[Scalar] | None:
    found: list[Scalar] = []
    for member in members:
        if member.size_in_bits and not member.is_padding:
            inner = None if member.is_bit_field else scalars_of(member.type, layout)
            if inner is None or len(found) > 2:
                return None
            found += [_moved(it, member.offset_in_bits // 8) for it in inner]
    return found


def _moved(scalar: Scalar, distance: int) -> Scalar:
    return scalar._replace(offset=scalar.offset + distance)


def _merged(groups: Sequence[Sequence[Scalar] | None], layout: Layout) -> tuple[Scalar, ...] | None:
    """A value holds one of the groups. Scalars in one place must have one size."""
    places: dict[int, Scalar] = {}
    for group in groups:
        if group is None:
            return None
        for it in group:
            other = places.get(it.offset)
            shared = it.type if other is None else _common(it.type, other.type, layout)
            if shared is None:
                return None
            is_certain = other is None and len(groups) == 1
            places[it.offset] = Scalar(it.offset, shared, it.source if is_certain else None)
    ordered = [places[offset] for offset in sorted(places)]
    is_apart = all(a.offset + layout.store_size(a.type) <= b.offset for a, b in pairwise(ordered))
    return tuple(ordered) if len(ordered) <= 2 and is_apart else None


def _common(one: Type, other: Type, layout: Layout) -> Type | None:
    """A pointer can carry a number's bits. A number would lose what a pointer may reach."""
    if one is other:
        return one
    numbers = [it for it in (one, other) if isinstance(it, IntegerType | FloatType)]
    if not numbers or layout.store_size(one) != layout.store_size(other):
        return None
    if len(numbers) == 2:
        return one.context.integer(8 * layout.store_size(one))
    pointer = other if numbers[0] is one else one
    is_plain = isinstance(pointer, PointerType) and not is_non_integral(pointer, layout)
    return pointer if is_plain else None
