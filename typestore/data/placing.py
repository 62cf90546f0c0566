"""Where the fields of structs and enums go. docs/layout.md gives the rule in words.

The sizes and niches are those that rustc 1.95 chooses, also where it could do better: a smaller
type with a poorer niche can make the type around it larger than rustc's. Compiled code depends on
each choice, so none may change.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from typestore.data.niches import Niche, is_better_late, spare


class Part(NamedTuple):
    """All that matters of a field's type, or of a tag's."""

    size: int
    align: int
    niche: Niche | None = None


class Placed(NamedTuple):
    """One list of fields. `order` has their positions as they follow each other in memory."""

    order: Sequence[int]
    offsets: Sequence[int]
    size: int
    align: int
    niche: Niche | None = None
    niche_member: int | None = None


class Sum(NamedTuple):
    """An enum. The `values` of its tag are those that no variant has taken."""

    size: int
    align: int
    offsets: Sequence[Sequence[int]]
    tag: Niche | None
    tag_values: Sequence[int | None]
    niche_member: int | None = None


def round_up(size: int, align: int) -> int:
    return -(-size // align) * align


def in_order(parts: Sequence[Part], order: Sequence[int], start: int = 0, align: int = 1) -> Placed:
    offsets, end = [0] * len(parts), start
    for at in order:
        offsets[at] = round_up(end, parts[at].align)
        end, align = offsets[at] + parts[at].size, max(align, parts[at].align)
    return Placed(order, offsets, round_up(end, align), align)


def reordered(parts: Sequence[Part], start: int = 0, align: int = 1) -> Placed:
    """With no holes between the fields, and the niche near an end. A tag may end at `start`."""
    early = _with_niche(parts, start, align, is_late=False)
    if early.niche is None:
        return early
    late = _with_niche(parts, start, align, is_late=True)
    return late if is_better_late(early.niche, late.niche, early.size) else early


def _with_niche(parts: Sequence[Part], start: int, align: int, is_late: bool) -> Placed:
    most_spare = max([spare(it.niche) for it in parts], default=0)
    most_aligned = max([it.align for it in parts], default=1)

    def rank(part: Part) -> int:
        """Four bytes in an array can stand among the fields that are aligned to four."""
        fits = part.size & -part.size or part.align
        if not most_spare:
            return fits
        if not is_late:
            return min(fits, most_aligned)
        return part.align if spare(part.niche) == most_spare else fits

    def key(at: int) -> tuple[int, ...]:
        part, niche = parts[at], parts[at].niche
        if start:  # Small fields fill the room after the tag.
            return rank(part), spare(niche)
        if is_late:
            return -rank(part), spare(niche), niche.end - part.size if niche else 0
        return -rank(part), -spare(niche), niche.offset if niche else 0

    placed = in_order(parts, sorted(range(len(parts)), key=key), start, align)
    for at in placed.order[:: -1 if is_late else 1]:
        if (niche := parts[at].niche) and spare(niche) == most_spare:
            return placed._replace(niche=niche.moved(placed.offsets[at]), niche_member=at)
    return placed


def tag_then_union(variants: Sequence[Sequence[Part]], tag: Part, tag_size: int) -> Sum:
    """As a C struct of the tag and a union of structs. The tag's value takes `tag_size` bytes."""
    start = round_up(tag.size, max([it.align for parts in variants for it in parts], default=1))
    placed = [in_order(parts, range(len(parts)), start, tag.align) for parts in variants]
    return _counted(placed, tag_size)


def smallest(variants: Sequence[Sequence[Part]], integers: Sequence[Part]) -> Sum:
    """`integers` are the tags to choose from, by size."""
    alone = [reordered(parts) for parts in variants]
    if len(alone) == 1:
        return Sum(*_extent(alone), [alone[0].offsets], None, [None], alone[0].niche_member)
    choices = [_with_own_tag(variants, integers), _in_niche(alone)]
    return min(filter(None, choices), key=lambda it: (it.size, -spare(it.tag)))


def _with_own_tag(variants: Sequence[Sequence[Part]], integers: Sequence[Part]) -> Sum:
    least = next(it for it in integers if len(variants) <= 256**it.size)
    placed = [reordered(parts, least.size, least.align) for parts in variants]
    firsts = [
        _first_align([parts[at] for at in it.order])
        for parts, it in zip(variants, placed, strict=True)
    ]
    # The tag grows into the hole that follows it, which gives it more unused values.
    room = min(filter(None, firsts), default=0)
    size = room if room > least.size and Part(room, room) in integers else least.size
    moved = [it._replace(offsets=[max(offset, size) for offset in it.offsets]) for it in placed]
    return _counted(moved, size)


def _first_align(parts: Iterable[Part]) -> int | None:
    return next((it.align for it in parts if it.size or it.align > 1), None)


def _in_niche(variants: Sequence[Placed]) -> Sum | None:
    size, align = _extent(variants)
    host = max(range(len(variants)), key=lambda at: (variants[at].size, at))
    niche = variants[host].niche
    # A host between two others skips its value, so that a position is the tag less a constant.
    first, last = int(host == 0), len(variants) - 1 - (host == len(variants) - 1)
    if niche is None or spare(niche) <= last - first:
        return None
    offsets = []
    for at, it in enumerate(variants):
        start = 0 if at == host or it.size <= niche.offset else round_up(niche.end, it.align)
        if start + it.size > size:
            return None
        offsets.append([start + offset for offset in it.offsets])
    values = [None if at == host else niche.values[at - first] for at in range(len(variants))]
    return Sum(
        size, align, offsets, niche._replace(values=niche.values[last - first + 1 :]), values
    )


def _counted(variants: Sequence[Placed], tag_size: int) -> Sum:
    """With a tag at the start that holds each variant's position."""
    tag = Niche(0, tag_size, range(len(variants), 256**tag_size))
    return Sum(*_extent(variants), [it.offsets for it in variants], tag, range(len(variants)))


def _extent(variants: Sequence[Placed]) -> tuple[int, int]:
    align = max([it.align for it in variants])
    return round_up(max([it.size for it in variants]), align), align
