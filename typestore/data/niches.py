"""Finds the number inside a type that has the most unused values. An enum can keep its tag there.

Compiled code depends on each choice that is made here, so none may change.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import typestore as ts
from typestore.kinds import memoized


class Niche(NamedTuple):
    """The `size` bytes at `offset` never hold one of `values`, as an unsigned number."""

    offset: int
    size: int
    values: range

    @property
    def end(self) -> int:
        return self.offset + self.size

    def moved(self, distance: int) -> Niche:
        return Niche(self.offset + distance, self.size, self.values)


def spare(niche: Niche | None) -> int:
    """The number of its values, which may be too many for `len`."""
    return niche.values.index(niche.values[-1]) + 1 if niche and niche.values else 0


def is_better_late(early: Niche | None, late: Niche | None, size: int) -> bool:
    """Whether `early` is at no end, and has less room on each side than there is before `late`."""
    if early is None or late is None or not early.offset or early.end == size:
        return False
    return late.offset > max(early.offset, size - early.end)


@memoized
def niche_of(t: ts.Type, layout: ts.Layout) -> Niche | None:
    found = layout.type_layout(t)
    if found.tag is not None:
        offset, size = found.tag.offset_in_bits // 8, layout.store_size(found.tag.type)
        return Niche(offset, size, found.unused_values) if found.unused_values else None
    if found.category in ("integer", "boolean", "float", "pointer"):
        return Niche(0, layout.store_size(t), found.unused_values) if found.unused_values else None
    if found.category == "array" and found.element is not None and found.count:
        return niche_of(found.element, layout)
    if found.category not in ("struct", "enum"):
        return None
    members = list(_alone(found.all_members))
    if found.niche_member is not None:
        members = [it for it in members if it is found.all_members[found.niche_member]]
    inside = [
        niche.moved(member.offset_in_bits // 8)
        for member in members
        if (niche := niche_of(member.type, layout))
    ]
    early, late = [max(it, key=spare, default=None) for it in (inside, inside[::-1])]
    return late if is_better_late(early, late, found.size) else early


def _alone(members: Sequence[ts.MemberLayout]) -> Iterator[ts.MemberLayout]:
    """The members that have whole bytes to themselves, by offset."""
    ordered = sorted([it for it in members if it.size_in_bits], key=lambda it: it.offset_in_bits)
    reached = 0
    for it, following in zip(ordered, [*ordered[1:], None], strict=False):
        start, end = it.offset_in_bits, it.offset_in_bits + it.size_in_bits
        is_shared = start < reached or (following is not None and following.offset_in_bits < end)
        if not (is_shared or it.is_bit_field):
            yield it
        reached = max(reached, end)
