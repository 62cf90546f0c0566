"""The fields that stand for a run of bit-fields in the LLVM body of a struct."""

from __future__ import annotations

from typing import NamedTuple

import typestore as ts
from typestore.c.model import DataModel


class BitField(NamedTuple):
    offset: int
    bits: int
    type: ts.Type


class Slot(NamedTuple):
    """A field of an LLVM body, with its offset in bytes."""

    offset: int
    type: ts.Type


def byte_array(context: ts.Context, size: int) -> ts.Type:
    return context.i8 if size == 1 else context.array(context.i8, size)


def storage_units(model: DataModel, run: list[BitField], limit: int, align: int) -> list[Slot]:
    """`limit` is the offset of whatever is stored next, and `align` is the struct's alignment."""
    return (
        _declared_units(model, run) if model.has_msvc_layout else _merged(model, run, limit, align)
    )


def _declared_units(model: DataModel, run: list[BitField]) -> list[Slot]:
    units, end = [], 0
    for field in run:
        if field.offset >= end:
            units.append(Slot(field.offset // 8, field.type))
            end = field.offset + 8 * model.layout.alloc_size(field.type)
    return units


def _merged(model: DataModel, run: list[BitField], limit: int, align: int) -> list[Slot]:
    """Bit-fields that share a byte form a span. A unit takes as many spans as one load can."""
    context = run[0].type.context
    starts: list[int] = []
    ends: list[int] = []
    for field in run:
        if field.offset % 8 == 0 or not starts:
            starts.append(field.offset // 8)
            ends.append(0)
        ends[-1] = (field.offset + field.bits + 7) // 8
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
        units.append(Slot(start, unit))
        first = following
    return units
