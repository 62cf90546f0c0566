"""The size and alignment of any C type, and the facts about it that several targets ask for."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from typestore.c.model import DataModel, Steps, recursive
from typestore.c.types import (
    Array,
    CType,
    Member,
    Record,
    is_flexible,
)


class Measure(NamedTuple):
    size: int
    align: int
    offsets: tuple[int, ...] = ()
    natural_align: int = 1


def measure(model: DataModel, t: CType) -> Measure:
    found = model.layout.type_layout(t)
    offsets = tuple([it.offset_in_bits for it in found.members])
    aligns = [it.align or model.layout.abi_align(it.type) for it in found.members]
    return Measure(found.size, found.align, offsets, max(aligns, default=1))


def placed(model: DataModel, record: Record) -> Iterator[tuple[Member, int]]:
    """Each member, with its offset in bits."""
    return zip(record.members, measure(model, record).offsets, strict=True)


@recursive
def is_empty(model: DataModel, t: CType) -> Steps[CType, bool]:
    """Whether it holds only unnamed bit-fields and arrays of no elements, at any depth."""
    if isinstance(t, Array):
        return t.count is not None and (t.count == 0 or (yield t.element))
    if not isinstance(t, Record):
        return False
    for member in t.members:
        if not is_padding(member) and not (yield member.type):
            return False
    return True


def is_padding(member: Member) -> bool:
    return member.name is None and member.bits is not None


@recursive
def has_flexible_array(model: DataModel, t: CType) -> Steps[CType, bool]:
    """Whether it, or a record that is a member of it, has a flexible array member."""
    for member in t.members if isinstance(t, Record) else ():
        if is_flexible(member.type) or (yield member.type):
            return True
    return False
