"""Where the fields of reordered structs and of enums go. docs/layout.md gives the rule in words.

The sizes and niches are those that rustc 1.95 chooses, also where it could do better: a smaller
type with a poorer niche can make the type around it larger than rustc's. Compiled code depends on
each choice, so none may change.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise

from typestore.layout.measures import Measure, Niche
from typestore.layout.measuring import (
    is_better_late,
    moved,
    new_measure,
    niche_at,
    place,
    resize,
    round_up,
)

# The tag value of a variant that has no value.
NO_VALUE = -1
_TAG_SIZES = (1, 2, 4, 8, 16)


class Order:
    """One list of fields, by their positions as they follow each other in memory."""

    __slots__ = ("lender", "placed", "positions")

    positions: list[int]
    placed: Measure
    # The position of the field whose niche it has.
    lender: int | None


class Sum:
    """An enum. Its niche is its tag, with the values that no variant has taken."""

    __slots__ = ("lender", "offsets", "tag_offset", "tag_size", "tag_values", "unused", "whole")

    whole: Measure
    offsets: list[Sequence[int]]
    # The size is 0 if it needs no tag. Then its niche is that of one of all its fields.
    tag_offset: int
    tag_size: int
    tag_values: list[int | None]
    unused: range
    lender: int | None


def reordered(parts: list[Measure], start: int, align: int, pack: int) -> Order:
    """With no holes between the fields, and the niche near an end. A tag may end at `start`."""
    early = _with_niche(parts, start, align, pack, False)
    if early.placed.niche is None or len(parts) == 1:
        return early
    late = _with_niche(parts, start, align, pack, True)
    is_better = is_better_late(early.placed.niche, late.placed.niche, early.placed.alloc)
    return late if is_better else early


def _with_niche(parts: list[Measure], start: int, align: int, pack: int, is_late: bool) -> Order:
    most_spare, most_aligned = 0, 1
    for part in parts:
        most_spare, most_aligned = max(most_spare, _spare(part.niche)), max(most_aligned, part.abi)
    keys = []
    for at in range(len(parts)):
        part = parts[at]
        niche, spare = part.niche, _spare(part.niche)
        # Four bytes in an array can stand among the fields that are aligned to four.
        rank = part.alloc & -part.alloc or part.abi
        if pack:
            rank = min(part.abi, pack)
        elif most_spare and not is_late:
            rank = min(rank, most_aligned)
        elif most_spare and spare == most_spare:
            rank = part.abi
        if start:  # Small fields fill the room after the tag.
            keys.append((rank, spare, 0, at))
        elif niche is None:
            keys.append((-rank, 0, 0, at))
        elif is_late:
            keys.append((-rank, spare, niche.offset + niche.size - part.alloc, at))
        else:
            keys.append((-rank, -spare, niche.offset, at))
    keys.sort()
    made = Order.__new__(Order)
    made.positions, made.lender = [key[3] for key in keys], None
    if parts and parts[-1].open_end:  # It fills the rest of the memory.
        made.positions.remove(len(parts) - 1)
        made.positions.append(len(parts) - 1)
    placed = made.placed = place(parts, made.positions, start, pack, None)
    align = max(align, placed.abi)
    resize(placed, round_up(placed.store, align), align, align)
    for at in made.positions if most_spare else ():
        part = parts[at]
        if part.niche is not None and part.niche.spare == most_spare:
            placed.niche, made.lender = moved(part.niche, placed.offsets[at]), at
            if not is_late:
                break
    return made


def _spare(niche: Niche | None) -> int:
    return 0 if niche is None else niche.spare


def tag_then_union(
    variants: list[list[Measure]], values: Sequence[int], tag: Measure, is_signed: bool
) -> Sum:
    """As a C struct of the tag and a union of structs."""
    start = tag.alloc
    for parts in variants:
        for part in parts:
            start = round_up(start, part.abi)
    placed = [place(parts, None, start, 0, None) for parts in variants]
    made = _sum_of(placed, tag.alloc, tag.abi)
    _set_tag(made, placed, values, tag.store, _widest_gap(values, tag.store, is_signed))
    return made


def smallest(
    variants: list[list[Measure]], values: Sequence[int] | None, align_of: Callable[[int], int]
) -> Sum:
    """`align_of` gives the alignment of the integer with so many bytes."""
    orders = [reordered(parts, 0, 1, 0) for parts in variants]
    alone: list[Measure] = []
    present = []
    for order in orders:
        if not _is_absent(order.placed):
            present.append(len(alone))
        alone.append(order.placed)
    if len(present) <= 1:
        made = _sum_of(alone, 0, 1)
        for at in present:
            order = orders[at]
            made.whole.niche = order.placed.niche
            if order.lender is not None:
                made.lender = sum(map(len, variants[:at])) + order.lender
        return made
    own = _with_own_tag(variants, alone, values or range(len(variants)), align_of)
    hidden = _in_niche(alone, present) if values is None else None
    if hidden is None or hidden.whole.alloc > own.whole.alloc:
        return own
    is_roomier = _spare(hidden.whole.niche) > _spare(own.whole.niche)
    return hidden if is_roomier or hidden.whole.alloc < own.whole.alloc else own


def _is_absent(variant: Measure) -> bool:
    """Whether it has no value and needs no room, even for the fields made before that is known."""
    return not variant.is_inhabited and variant.alloc == 0 and variant.abi == 1


def tag_size_for(values: Sequence[int]) -> int:
    """The bytes of the smallest integer that holds them, or 0 if there is none."""
    low, high = (min(values), max(values)) if values else (0, 0)
    bits = 1 + max((~low).bit_length(), max(high, 0).bit_length()) if low < 0 else high.bit_length()
    for size in _TAG_SIZES:
        if bits <= 8 * size:
            return size
    return 0


def _with_own_tag(
    variants: list[list[Measure]],
    alone: list[Measure],
    values: Sequence[int],
    align_of: Callable[[int], int],
) -> Sum:
    taken = [values[at] for at in range(len(alone)) if alone[at].is_inhabited] or [0]
    size = tag_size_for(taken)
    align, placed, room = align_of(size), [], 0
    for parts in variants:
        order = reordered(parts, size, align, 0)
        placed.append(order.placed)
        for at in order.positions:
            part = parts[at]
            if part.alloc or part.abi > 1:
                room = part.abi if not room else min(room, part.abi)
                break
    made = _sum_of(placed, size, align)
    # The tag grows into the hole that follows it, which gives it more unused values.
    if size < room <= 16 and align_of(room) == room:
        size = room
        made.offsets = [[max(offset, size) for offset in it] for it in made.offsets]
    _set_tag(made, placed, values, size, _between(max(taken), min(taken), size))
    return made


def _in_niche(variants: list[Measure], present: list[int]) -> Sum | None:
    host = 0
    for at in range(len(variants)):
        variant, largest = variants[at], variants[host]
        host = at if variant.alloc >= largest.alloc else host
    largest = variants[host]
    niche, others = largest.niche, [at for at in present if at != host]
    # A host between two others skips its value, so that a position is the tag less a constant.
    first, count = others[0], others[-1] - others[0] + 1
    if niche is None or niche.spare < count:
        return None
    made = _sum_of(variants, 0, 1)
    for at in others:
        variant = variants[at]
        if variant.alloc > niche.offset:
            start = round_up(niche.offset + niche.size, variant.abi)
            if start + variant.alloc > made.whole.alloc:
                return None
            made.offsets[at] = [start + offset for offset in variant.offsets]
        if variant.is_inhabited:
            made.tag_values[at] = niche.values[at - first] % _count_of_values(niche.size)
    made.tag_offset, made.tag_size, made.unused = niche.offset, niche.size, niche.values[count:]
    made.whole.niche = niche_at(niche.offset, niche.size, made.unused)
    return made


def _sum_of(variants: list[Measure], size: int, align: int) -> Sum:
    """With no tag yet, and at least this size and alignment."""
    made, is_inhabited, open_end = Sum.__new__(Sum), False, 0
    made.offsets, made.tag_values, made.unused, made.lender = [], [], range(0), None
    made.tag_offset = made.tag_size = 0
    for variant in variants:
        size, align = max(size, variant.store), max(align, variant.abi)
        is_inhabited, open_end = is_inhabited or variant.is_inhabited, open_end | variant.open_end
        made.offsets.append(variant.offsets)
        made.tag_values.append(None if variant.is_inhabited else NO_VALUE)
    made.whole = new_measure(round_up(size, align), align, align)
    made.whole.is_inhabited, made.whole.open_end = is_inhabited, open_end
    return made


def _set_tag(
    made: Sum, variants: list[Measure], values: Sequence[int], size: int, unused: range
) -> None:
    """A tag at the start."""
    for at in range(len(variants)):
        variant = variants[at]
        if variant.is_inhabited:
            made.tag_values[at] = values[at] % _count_of_values(size)
    made.tag_size, made.unused, made.whole.niche = size, unused, niche_at(0, size, unused)


def _between(low: int, high: int, size: int) -> range:
    """The values after one and before another, unsigned. They may wrap around."""
    count = _count_of_values(size)
    start = (low + 1) % count
    return range(start, start + (high - low - 1) % count)


def _widest_gap(values: Sequence[int], size: int, is_signed: bool) -> range:
    """The last of the widest. rustc takes a signed tag to have half its room for wrapping."""
    ordered = sorted(values)
    low, high = ordered[-1], ordered[0]
    widest = (_count_of_values(size) >> is_signed) - 1 - (low - high)
    for before, after in reversed(list(pairwise(ordered))):
        if 0 <= widest < after - before > 1:
            low, high, widest = before, after, after - before
    return _between(low, high, size)


def _count_of_values(size: int) -> int:
    return 1 << 8 * size
