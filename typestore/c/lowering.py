"""The LLVM type that clang holds a C type as. A record's has explicit padding and no bit-fields."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import count

import typestore as ts
from typestore.c.bit_fields import BitField, Slot, byte_array, storage_units
from typestore.c.measuring import measure, placed
from typestore.c.model import DataModel, Steps, recursive
from typestore.c.placing import round_up
from typestore.c.types import Array, CType, Member, Record, Scalar


@recursive
def lower(model: DataModel, t: CType) -> Steps[CType, ts.Type]:
    """The type has been measured, so it is known to have a size."""
    if isinstance(t, Scalar):
        return model.lower_scalar(model.context, t.name)
    if isinstance(t, Array):
        return model.context.array((yield t.element), t.count or 0)
    if not isinstance(t, Record):
        return model.context.ptr
    members = []
    for member, offset in placed(model, t):
        members.append((member, offset, (yield member.type)))
    if t.union:
        slots = _union_slots(model, t, [(member, held) for member, _, held in members])
    else:
        slots = _struct_slots(model, t, members)
    body, packed = _padded(model, t, slots)
    stem = f"{'union' if t.union else 'struct'}.{t.name}"
    structs = (model.context.identified(f"{stem}.{n}" if n else stem) for n in count())
    return next(struct for struct in structs if struct.mutate(body, packed))


def _struct_slots(
    model: DataModel, record: Record, members: Iterable[tuple[Member, int, ts.Type]]
) -> list[Slot]:
    whole = measure(model, record)
    slots: list[Slot] = []
    run: list[BitField] = []
    is_run_over = False
    for member, offset, held in members:
        if member.bits == 0 or _needs_no_storage(model, member.type):
            is_run_over = True
            continue
        if is_run_over or member.bits is None:
            slots += storage_units(model, run, offset // 8, whole.align)
            run, is_run_over = [], False
        if member.bits is None:
            slots.append(Slot(offset // 8, held))
        else:
            run.append(BitField(offset, member.bits, held))
    return slots + storage_units(model, run, whole.size, whole.align)


@recursive
def _needs_no_storage(model: DataModel, t: CType) -> Steps[CType, bool]:
    if not isinstance(t, Record):
        return False
    for member in t.members:
        if member.bits != 0 and not (yield member.type):
            return False
    return True


def _union_slots(
    model: DataModel, record: Record, members: Iterable[tuple[Member, ts.Type]]
) -> list[Slot]:
    """A union is held as its most aligned member, and among those the first of the largest."""
    layout, size = model.layout, measure(model, record).size
    choices = [
        model.context.integer(round_up(it.bits, 8)) if it.bits and not model.has_msvc_layout else t
        for it, t in members
        if it.bits != 0
    ]
    if not choices:
        return []
    best = max(choices, key=lambda t: (layout.abi_align(t), layout.alloc_size(t)))
    return [Slot(0, best if layout.alloc_size(best) <= size else byte_array(model, size))]


def _padded(model: DataModel, record: Record, slots: list[Slot]) -> tuple[list[ts.Type], bool]:
    """The body that puts each slot at its offset, and whether it must be packed for that."""
    layout, size = model.layout, measure(model, record).size
    aligns = [layout.abi_align(slot.type) for slot in slots]
    align = max(aligns, default=1)
    packed = size % align != 0 or any(it.offset % a for it, a in zip(slots, aligns, strict=True))
    body: list[ts.Type] = []
    end = 0
    for slot, own in zip(slots, aligns, strict=True):
        if slot.offset != round_up(end, 1 if packed else own):
            body.append(byte_array(model, slot.offset - end))
        body.append(slot.type)
        end = slot.offset + layout.alloc_size(slot.type)
    if size != round_up(end, 1 if packed or record.union else align):
        body.append(byte_array(model, size - end))
    return body, packed
