"""Where the members of one record go: by the rules of GCC, or by those of MSVC."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from typestore.c.types import Member, Record


class Measure(NamedTuple):
    """The size and alignment of a type in bytes, and a record's offsets in bits."""

    size: int
    align: int
    offsets: tuple[int, ...] = ()
    # The alignment without the record's own `aligned`. AArch64 passes it by this one.
    natural_align: int = 1
    # What MSVC keeps even in a packed record, because an `aligned` attribute asked for it.
    required_align: int = 1


Members = Sequence[tuple[Member, Measure]]


def round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


def place_like_gcc(record: Record, members: Members, unnamed_bit_fields_align: bool) -> Measure:
    """A bit-field takes the next free bits, unless it would then straddle two units of its type."""
    end, natural, offsets = 0, 1, []
    for member, inner in members:
        start = 0 if record.union else end
        align = max(1 if record.packed else inner.align, member.align or 1)
        if member.bits == 0:
            align = max(inner.align, align)
            start = round_up(start, 8 * align)
        elif member.bits is None:
            align = min(align, record.pack or align)
            start = round_up(start, 8 * align)
        elif record.pack:
            align = min(max(inner.align, align), record.pack)
            if member.align and member.align <= record.pack:
                start = round_up(start, 8 * member.align)
        elif not record.packed and start % (8 * align) + member.bits > 8 * inner.size:
            start = round_up(start, 8 * align)
        elif member.align:
            start = round_up(start, 8 * member.align)
        if member.bits is None or member.name is not None or unnamed_bit_fields_align:
            natural = max(natural, align)
        offsets.append(start)
        end = max(end, start + (8 * inner.size if member.bits is None else member.bits))
    align = max(natural, record.align or 1)
    return Measure(round_up(end, 8 * align) // 8, align, tuple(offsets), natural)


def place_like_msvc(record: Record, members: Members) -> Measure:
    """A bit-field takes a whole unit of its type, which later ones of the same size may share."""
    # A `#pragma pack` above the size of a pointer has no effect.
    limit = 1 if record.packed else record.pack if record.pack != 16 else None
    size, align, required, offsets = 0, 1, record.align or 1, []
    unit, free_bits = 0, 0  # of the previous member, if that was a bit-field
    for member, inner in members:
        wanted = max(member.align or 1, inner.required_align)
        own = max(min(inner.align, limit or inner.align), wanted)
        if member.bits is None:
            required = max(required, wanted)
        if member.bits == 0 and not unit:
            offsets.append(0 if record.union else 8 * size)
        elif record.union:
            offsets.append(0)
            size = max(size, inner.size)
            align = max(align, own) if member.bits is None else align
        elif member.bits and inner.size == unit and member.bits <= free_bits:
            offsets.append(8 * size - free_bits)
            free_bits -= member.bits
        else:
            start = round_up(size, own)
            offsets.append(8 * start)
            size = start if member.bits == 0 else start + inner.size
            align, free_bits = max(align, own), 8 * inner.size - (member.bits or 0)
        unit = inner.size if member.bits else 0
    align = max(align, required)
    size = round_up(size, align) or (align if required >= 4 else 4)
    return Measure(size, align, tuple(offsets), align, align if record.align else required)
