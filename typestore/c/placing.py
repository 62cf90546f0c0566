"""Where the members of one record go: by the rules of GCC, or by those of MSVC."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import typestore as ts


class Unplaced(NamedTuple):
    """A member as it is declared, with the layout of its type."""

    name: str | None
    type: ts.Type
    bits: int | None
    align: int | None
    inner: ts.TypeLayout

    def at(self, offset_in_bits: int, align: int) -> ts.MemberLayout:
        name, t, bits, _, inner = self
        size = 8 * inner.size if bits is None else bits
        is_anonymous = name is None and bits is None
        own = None if align == inner.align else align
        return ts.MemberLayout(name, t, offset_in_bits, size, bits is not None, is_anonymous, own)


class Attributes(NamedTuple):
    union: bool
    packed: bool
    align: int | None
    pack: int | None

    def layout(self, size: int, align: int, members: list[ts.MemberLayout]) -> ts.TypeLayout:
        category = "union" if self.union else "struct"
        return ts.TypeLayout(size, align, tuple(members), category=category)  # type: ignore[arg-type]


def round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


def place_like_gcc(
    record: Attributes, members: Sequence[Unplaced], unnamed_bit_fields_align: bool
) -> ts.TypeLayout:
    """A bit-field takes the next free bits, unless it would then straddle two units of its type."""
    union, packed, record_align, pack = record
    end, largest, placed = 0, record_align or 1, []
    for member in members:
        name, _, bits, wanted, inner = member
        start = 0 if union else end
        align = max(1 if packed else inner.align, wanted or 1)
        if bits == 0:
            align = max(inner.align, align)
            start = round_up(start, 8 * align)
        elif bits is None:
            align = min(align, pack or align)
            start = round_up(start, 8 * align)
        elif pack:
            align = min(max(inner.align, align), pack)
            if wanted and wanted <= pack:
                start = round_up(start, 8 * wanted)
        elif not packed and start % (8 * align) + bits > 8 * inner.size:
            start = round_up(start, 8 * align)
        elif wanted:
            start = round_up(start, 8 * wanted)
        if bits is not None and name is None and not unnamed_bit_fields_align:
            align = 1
        largest = max(largest, align)
        placed.append(member.at(start, align))
        end = max(end, start + placed[-1].size_in_bits)
    return record.layout(round_up(end, 8 * largest) // 8, largest, placed)


def place_like_msvc(
    record: Attributes, members: Sequence[Unplaced], required_aligns: Sequence[int], word: int
) -> ts.TypeLayout:
    """A bit-field takes a whole unit of its type, which later ones of the same size may share.

    `required_aligns` are what each member's type keeps even in a packed record, because an
    `aligned` attribute in it asked for that. `word` is the size of a pointer.
    """
    # A `#pragma pack` above the size of a pointer has no effect.
    limit = 1 if record.packed else record.pack if (record.pack or 0) <= word else None
    size, align, required, placed = 0, 1, record.align or 1, []
    unit, free_bits = 0, 0  # of the previous member, if that was a bit-field
    for member, required_align in zip(members, required_aligns, strict=True):
        inner, wanted = member.inner, max(member.align or 1, required_align)
        own = max(min(inner.align, limit or inner.align), wanted)
        if member.bits is None:
            required = max(required, wanted)
        if member.bits == 0 and not unit:
            offset = 0 if record.union else 8 * size
        elif record.union:
            offset, size = 0, max(size, inner.size)
            align = max(align, own) if member.bits is None else align
        elif member.bits and inner.size == unit and member.bits <= free_bits:
            offset = 8 * size - free_bits
            free_bits -= member.bits
        else:
            start = round_up(size, own)
            offset, size = 8 * start, start if member.bits == 0 else start + inner.size
            align, free_bits = max(align, own), 8 * inner.size - (member.bits or 0)
        unit = inner.size if member.bits else 0
        placed.append(member.at(offset, own))
    align = max(align, required)
    return record.layout(round_up(size, align) or (align if required >= 4 else 4), align, placed)
