"""The LLVM type that clang holds a type as. A record's has explicit padding and no bit-fields."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from typestore.c.bit_fields import byte_array, storage_units
from typestore.c.contents import AGGREGATES, Contents, contents
from typestore.c.data_models import DataModel
from typestore.c.passing import Piece
from typestore.c.placing import round_up
from typestore.c.types import Atomic, Record
from typestore.description.type_layout import MemberLayout
from typestore.errors import RedefinitionError
from typestore.kinds import memoized
from typestore.types.structs import StructType
from typestore.types.types import PointerType, Type


@memoized
def lower(t: Type, model: DataModel) -> Type:
    context, found = t.context, contents(t, model)
    if (element := found.element) is not None:
        held = lower(element, model)
        if model.layout.alloc_size(held) != found.stride:
            return context.array(context.i8, found.size)
        return context.array(held, found.count or 0)
    if isinstance(t, Atomic):
        held, padding = lower(t.type, model), found.size - contents(t.type, model).size
        return context.literal([held, context.array(context.i8, padding)]) if padding else held
    if found.category == "boolean":
        return context.integer(8 * found.size)
    if found.category not in AGGREGATES:
        assert found.llvm_type is not None
        if isinstance(found.llvm_type, PointerType):
            return context.pointer(address_space=found.llvm_type.address_space)
        return t if found.llvm_type is t else lower(found.llvm_type, model)
    fields, packed = fields_of(t, model)
    body = tuple([it.type for it in fields])
    if not isinstance(t, Record):
        is_its_own_form = isinstance(t, StructType) and (t.body, t.is_packed) == (body, packed)
        return t if is_its_own_form else context.literal(body, packed=packed)
    stem = f"{found.category}.{t.name}"
    suffix = 0
    while True:
        with suppress(RedefinitionError):
            return context.define(f"{stem}.{suffix}" if suffix else stem, body, packed=packed)
        suffix += 1


def _struct_slots(
    members: Sequence[MemberLayout], whole: Contents, model: DataModel
) -> list[Piece]:
    slots: list[Piece] = []
    run: list[MemberLayout] = []
    is_run_over = False
    for it in members:
        if _needs_no_storage(it, model):
            is_run_over = True
            continue
        if run and (is_run_over or not it.is_bit_field):
            slots += storage_units(model, run, it.offset_in_bits // 8, whole.align)
            run = []
        is_run_over = False
        if it.is_bit_field:
            run.append(it)
        else:
            slots.append(Piece(lower(it.type, model), it.offset_in_bits // 8))
    return slots + storage_units(model, run, whole.size, whole.align) if run else slots


def _needs_no_storage(member: MemberLayout, model: DataModel) -> bool:
    return not member.size_in_bits if member.is_bit_field else _is_hollow(member.type, model)


@memoized
def _is_hollow(t: Type, model: DataModel) -> bool:
    found = contents(t, model)
    is_record = found.category in ("struct", "union")
    return is_record and all(_needs_no_storage(it, model) for it in found.members)


def _union_slots(found: Contents, model: DataModel) -> list[Piece]:
    """A union is held as its most aligned member, and among those the first of the largest.

    An enum is its tag and such a variant. What C could not declare is left to be plain bytes.
    """
    layout, choices = model.layout, []
    if found.tag is not None:
        for variant in found.variants:
            members = sorted(variant.members, key=lambda it: it.offset_in_bits)
            choices.append(_struct_slots(members, found, model))
    elif not found.variants and not any(it.offset_in_bits for it in found.members):
        for _, t, _, bits, is_bit_field, _, _ in found.members:
            held = lower(t, model)
            if is_bit_field and bits and model.record_rules == "gcc":
                held = t.context.integer(round_up(bits, 8))
            choices.append([Piece(held)] if bits or not is_bit_field else [])

    def weight(slots: list[Piece]) -> tuple[int, int]:
        align = max([layout.abi_align(it.type) for it in slots])
        return align, round_up(slots[-1].offset + layout.alloc_size(slots[-1].type), align)

    best = max(filter(None, choices), key=weight, default=[])
    best += _struct_slots([found.tag], found, model) if found.tag else []
    return sorted(best, key=lambda it: it.offset)


def fields_of(record: Type, model: DataModel) -> tuple[list[Piece], bool]:
    """The fields of its LLVM struct, padding included, and whether that must be packed."""
    context, layout, found = record.context, model.layout, contents(record, model)
    size, is_union = found.size, found.category == "union"
    slots = _union_slots(found, model) if is_union else _struct_slots(found.members, found, model)
    aligns = [layout.abi_align(slot.type) for slot in slots]
    align = max(aligns, default=1)
    packed = size % align != 0 or any(it.offset % a for it, a in zip(slots, aligns, strict=True))
    fields, end = [], 0
    for slot, own in zip(slots, aligns, strict=True):
        if slot.offset > round_up(end, 1 if packed else own):
            fields.append(Piece(byte_array(context, slot.offset - end), end))
        fields.append(slot)
        overlaps, end = slot.offset < end, slot.offset + layout.alloc_size(slot.type)
        if overlaps or end > size:
            return [Piece(byte_array(context, size))], False
    # clang ends the struct with an integer of its alignment, to which LLVM may give a lower one.
    last = 1 if packed or is_union else layout.abi_align(context.integer(8 * min(align, 32)))
    if size != round_up(end, last):
        fields.append(Piece(byte_array(context, size - end), end))
    return fields, packed
