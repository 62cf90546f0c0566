"""The fields that stand for a run of bit-fields in the LLVM body of a struct."""

from __future__ import annotations

from typestore.c.data_models import DataModel
from typestore.c.passing import Piece
from typestore.description.type_layout import MemberLayout
from typestore.types.context import Context
from typestore.types.types import Type


def byte_array(context: Context, size: int) -> Type:
    return context.i8 if size == 1 else context.array(context.i8, size)


def storage_units(model: DataModel, run: list[MemberLayout], limit: int, align: int) -> list[Piece]:
    """`limit` is the offset of whatever is stored next, and `align` is the struct's alignment."""
    context, units, end = run[0].type.context, [], 0
    if model.record_rules == "gcc":
        return _merged(model, run, limit, align)
    for it in run:
        if it.offset_in_bits >= end:
            bits = 8 * model.layout.alloc_size(it.type)
            units.append(Piece(context.integer(bits), it.offset_in_bits // 8))
            end = it.offset_in_bits + bits
    return units


def _merged(model: DataModel, run: list[MemberLayout], limit: int, align: int) -> list[Piece]:
    """Bit-fields that share a byte form a span. A unit takes as many spans as one load can."""
    context = run[0].type.context
    starts: list[int] = []
    ends: list[int] = []
    for it in run:
        if it.offset_in_bits % 8 == 0 or not starts:
            starts.append(it.offset_in_bits // 8)
            ends.append(0)
        ends[-1] = (it.offset_in_bits + it.size_in_bits + 7) // 8
    limits = [*starts[1:], limit]
    units, first = [], 0
    while first < len(starts):
        start = starts[first]
        # A span that no integer fits is held as bytes.
        unit, following = byte_array(context, ends[first] - start), first + 1
        for last in range(first, len(starts)):
            size = ends[last] - start
            if last > first and size > model.pointer_size:
                break
            integer = context.integer(8 * size)
            room, own = model.layout.alloc_size(integer), model.layout.abi_align(integer)
            if not model.has_fast_unaligned_access and (own > align or start % own):
                unit = integer if last == first and room == size else unit
                break
            if start + room <= limits[last]:
                unit, following = context.integer(8 * room), last + 1
        units.append(Piece(unit, start))
        first = following
    return units
