"""Finds an order of members that makes a struct smaller, and that its source can have."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, cast

from typestore.description.type_layout import MemberLayout, TypeLayout
from typestore.layout.measuring import align_to
from typestore.reports.catalog import MAX_DEPTH, Base, Catalog, T, WithVirtualBases
from typestore.types.structs import StructType
from typestore.types.types import ArrayType, PointerType, Type


class Order(NamedTuple):
    positions: list[int]
    size: int
    # Whether the source may ask for alignments that no debug types told of.
    is_unsure: bool = False


def better_order(
    catalog: Catalog[T], found: TypeLayout | str, movable: range | None = None
) -> Order | None:
    """None if no order is smaller, or if alignments do not explain the padding that it has."""
    if isinstance(found, str) or not _has_room(found):
        return None
    members = found.members
    movable = range(_first_movable(members), len(members)) if movable is None else movable
    if len(members) - 1 in movable and _is_open_ended(catalog, members[-1]):
        movable = movable[:-1]
    if not movable:
        return None
    sizes = [it.size_in_bits // 8 for it in members]
    aligns = [catalog.align_of(it) for it in members]
    whole_align = found.align or min(max(aligns), found.size & -found.size)
    first = movable.start
    start = end = members[first - 1].offset_in_bits // 8 + sizes[first - 1] if first else 0
    for at in range(first, len(members)):
        if not end <= members[at].offset_in_bits // 8 <= align_to(end, aligns[at]):
            return None
        end = members[at].offset_in_bits // 8 + sizes[at]
    if align_to(end, whole_align) < found.size:
        return None

    def with_middle(middle: list[int]) -> Order:
        placed, end = [*middle, *range(movable.stop, len(members))], start
        for at in placed:
            end = align_to(end, aligns[at]) + sizes[at]
        return Order([*range(first), *placed], align_to(end, whole_align))

    # Falling alignment leaves no hole between fields whose sizes are multiples of their alignments.
    falling = sorted(movable, key=lambda at: -aligns[at])
    best = with_middle(falling)
    if best.size > align_to(start + sum(sizes[first:]), whole_align):
        filled = with_middle(_filling_gaps(falling, start, sizes, aligns))
        best = filled if filled.size < best.size else best
    return best if best.size < found.size else None


def better_order_for_clang(
    catalog: Catalog[Type],
    found: TypeLayout,
    names: Mapping[int, str],
    is_c: bool,
    source_aligns: Callable[[], Mapping[int | None, int]],
) -> Order | None:
    """For a struct that clang wrote, with its own fields for vtable pointers, bases and padding.

    `names` are the source's names for the fields, and are empty if those are not known.
    `source_aligns` gives the source's alignments by offset in bits, and under None the whole's.
    """
    if not _has_room(found):
        return None
    body = [it.type for it in found.members]
    suspects = {at for at in range(len(body)) if names.get(at, "_vptr").startswith("_vptr")}
    for at in suspects:
        next_align = catalog.align_of(found.members[at + 1]) if at + 1 < len(body) else found.align
        # One byte of padding is no array.
        is_byte = bool(names) and body[at] is body[at].context.i8
        if is_byte or _may_be_padding(found.members[at], next_align, found.size):
            return None
    asked = source_aligns() if names else {}
    members = [
        it._replace(align=max(catalog.align_of(it), asked.get(it.offset_in_bits, 1)))
        for it in found.members
    ]
    found = replace(found, members=members, align=max(found.align, asked.get(None, 1)))
    order = better_order(catalog, found, _between_bases(body, set() if is_c else suspects))
    return order and order._replace(is_unsure=not asked)


def _has_room(found: TypeLayout) -> bool:
    bits = sum([it.size_in_bits for it in found.members if not isinstance(it, Base)])
    is_plain = found.category == "struct" and not isinstance(found, WithVirtualBases)
    return is_plain and align_to(bits // 8, found.align or 1) < found.size


def _first_movable(members: Sequence[MemberLayout]) -> int:
    """Where a member lies after a base or a bit-field depends on the ABI, so that one stays too."""
    first, is_next_pinned = 0, False
    for at, it in enumerate(members):
        is_loose = isinstance(it, Base) or it.is_bit_field
        if is_loose or (it.name or "").startswith("_vptr"):
            first, is_next_pinned = at + 1, is_next_pinned or is_loose
    return first + is_next_pinned


def _may_be_padding(member: MemberLayout, next_align: int, struct_size: int) -> bool:
    """Whether it is bytes that reach an alignment which LLVM's types do not show."""
    field, offset = member.type, member.offset_in_bits // 8
    if not isinstance(field, ArrayType) or field.element is not field.context.i8:
        return False
    end = offset + field.count
    both = end | struct_size
    largest_common_alignment = both & -both
    return (
        align_to(offset, next_align) < end
        and max(field.count, next_align) < largest_common_alignment
    )


def _between_bases(body: Sequence[Type], suspects: set[int]) -> range:
    """The fields after what may be vtable pointers and bases, and before virtual bases."""
    first, last = 0, len(body)
    while first in suspects and isinstance(body[first], PointerType | StructType):
        first += 1
    while first and last - 1 in suspects and isinstance(body[last - 1], StructType):
        last -= 1
    return range(first, last)


def _is_open_ended(catalog: Catalog[T], member: MemberLayout) -> bool:
    """Whether it may end in C's flexible array member, which has to stay at the very end."""
    for _ in range(MAX_DEPTH):
        if not member.size_in_bits:
            break
        inner = catalog.layout_of(cast(T, member.type))
        if isinstance(inner, str) or not inner.members:
            return False
        member = inner.members[-1]
    return True


def _filling_gaps(falling: list[int], end: int, sizes: list[int], aligns: list[int]) -> list[int]:
    """From offset `end`, takes each time the most aligned field that needs the least padding."""
    waiting: dict[int, deque[int]] = {}
    for at in falling:
        waiting.setdefault(aligns[at], deque()).append(at)
    order = []
    while waiting:
        padding, _, align = min((-end % it, -it, it) for it in waiting)
        order.append(waiting[align].popleft())
        end += padding + sizes[order[-1]]
        if not waiting[align]:
            del waiting[align]
    return order
