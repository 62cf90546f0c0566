"""Where the members of a record go by the rules of gcc, of MinGW or of MSVC.

They differ on bit-fields, and MSVC on packing. A struct with neither is placed as LLVM's are.
"""

from __future__ import annotations

from typing import Any, TypeAlias

from typestore.c.basic_types import Atomic, is_record
from typestore.c.data_models import DataModel
from typestore.kinds import memoized
from typestore.layout.base import Layout
from typestore.types.types import Type

# A member's name, type, bits and align.
Field: TypeAlias = tuple[str | None, Type, int | None, int | None]
# The members, packed, align and pack. A header adds its target.
Body: TypeAlias = (
    tuple[tuple[Field, ...], bool, int | None, int | None]
    | tuple[tuple[Field, ...], bool, int | None, int | None, str]
)
# The size and the alignment that C gives the type of a member.
Extent: TypeAlias = tuple[int, int]
# The size and the alignment, and for each member its offset in bits and its alignment.
Placed: TypeAlias = tuple[int, int, list[tuple[int, int]]]


def round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


def place_like_gcc(model: DataModel, is_union: bool, body: Body, inners: list[Extent]) -> Placed:
    """A bit-field takes the next free bits, unless it would then straddle two units of its type."""
    fields, packed, record_align, pack = body[:4]
    end, largest, placed = 0, record_align or 1, []
    for (name, _, bits, wanted), (length, natural) in zip(fields, inners, strict=True):
        start = 0 if is_union else end
        is_free = bits is not None and model.bit_fields_ignore_type
        align = max(1 if packed or is_free else natural, wanted or 1)
        if bits == 0:
            align = max(natural, align, model.zero_width_align)
            start = round_up(start, 8 * align)
        elif bits is None:
            align = min(align, pack or align)
            start = round_up(start, 8 * align)
        else:
            may_straddle = pack or ((packed or is_free) and not wanted)
            if not may_straddle and start % (8 * align) + bits > 8 * length:
                start = round_up(start, 8 * align)
            elif wanted and wanted <= (pack or wanted) and not model.bit_fields_ignore_aligned:
                start = round_up(start, 8 * wanted)
            align = min(max(1 if is_free else natural, align), pack) if pack else align
        if bits is not None and name is None and not model.unnamed_bit_fields_align:
            align = 1
        largest = max(largest, align)
        placed.append((start, align))
        end = max(end, start + (8 * length if bits is None else bits))
    return round_up(end, 8 * largest) // 8, largest, placed


def place_like_mingw(is_union: bool, body: Body, inners: list[Extent]) -> Placed:
    """A bit-field takes a whole unit of its type, even in a packed record, as with MSVC."""
    fields, packed, record_align, pack = body[:4]
    end, furthest, largest, placed = 0, 0, record_align or 1, []
    unit, free_bits = 0, 0  # of the previous member, if that was a bit-field
    for field, (length, natural) in zip(fields, inners, strict=True):
        _, _, bits, wanted = field
        size = 8 * length
        is_aligned = not packed if bits is None else bits or unit
        align = max((natural if bits is None else length) if is_aligned else 1, wanted or 1)
        align = min(align, pack) if pack and bits != 0 else align
        free_bits = free_bits if bits is not None and size == unit and bits <= free_bits else 0
        if is_union:
            start, end = 0, max(end, 8 if bits == 0 else size)
            align = align if bits is None else 1
        elif bits and free_bits:
            start, free_bits = end - free_bits, free_bits - bits
        else:
            start = round_up(end - free_bits, 8 * align)
            end, free_bits = start if bits == 0 else start + size, size - bits if bits else 0
        unit, largest = size if bits else 0, max(largest, align)
        furthest = max(furthest, end)  # Under a pack, a zero width can move the end back.
        placed.append((start, align))
    return round_up(furthest, 8 * largest) // 8, largest, placed


def place_like_msvc(
    model: DataModel, is_union: bool, body: Body, inners: list[Extent], kept: list[int]
) -> Placed:
    """A bit-field takes a whole unit of its type, which later ones of the same size may share.

    `kept` are the alignments that the members' types keep even in a packed record.
    """
    fields, packed, record_align, pack = body[:4]
    # A `#pragma pack` above the size of a pointer has no effect.
    limit = 1 if packed else pack if (pack or 0) <= model.pointer_size else None
    size, align, required, placed = 0, 1, record_align or 1, []
    unit, free_bits = 0, 0  # of the previous member, if that was a bit-field
    for field, (length, natural), kept_align in zip(fields, inners, kept, strict=True):
        bits, wanted = field[2], max(field[3] or 1, kept_align)
        own = max(min(natural, limit or natural), wanted)
        if bits is None:
            required = max(required, wanted)
        if bits == 0 and not unit:
            offset = 0 if is_union else 8 * size
        elif is_union:
            offset, size = 0, max(size, length)
            align = max(align, own) if bits is None else align
        elif bits and length == unit and bits <= free_bits:
            offset = 8 * size - free_bits
            free_bits -= bits
        else:
            start = round_up(size, own)
            offset, size = 8 * start, start if bits == 0 else start + length
            align, free_bits = max(align, own), 8 * length - (bits or 0)
        unit = length if bits else 0
        placed.append((offset, own))
    align = max(align, required)
    return round_up(size, align) or (align if required >= 4 else 4), align, placed


@memoized
def required_align(t: Any, layout: Layout) -> int:
    """What MSVC keeps even in a packed record, because an `aligned` attribute asked for it."""
    found = layout.type_layout(t)
    if isinstance(t, Atomic):
        return 1
    if found.category == "array" and found.element is not None:
        return required_align(found.element, layout)
    if is_record(t):
        fields, _, align = t.body[:3]
        asked = [found.align] if align else [it[3] or 1 for it in fields if it[2] is None]
    else:  # Only an attribute could have raised it above that of its members.
        natural = max([layout.abi_align(it.type) for it in found.all_members], default=found.align)
        asked = [found.align] * (found.align > natural)
    inner = [required_align(it.type, layout) for it in found.all_members if not it.is_bit_field]
    return int(max(asked + inner, default=1))
