"""The size and alignment of any C type, and the facts about it that several targets ask for."""

from __future__ import annotations

from collections.abc import Iterator

import typestore as ts
from typestore.c.model import DataModel, Steps, recursive
from typestore.c.placing import Measure, place_like_gcc, place_like_msvc, round_up
from typestore.c.types import (
    Array,
    CType,
    Function,
    Member,
    Record,
    Scalar,
    brief,
    is_flexible,
    is_void,
    place_of,
)


@recursive
def measure(model: DataModel, t: CType) -> Steps[CType, Measure]:
    if is_void(t) or isinstance(t, Function):
        raise ts.UnsizedTypeError(f"{brief(t)} has no size")
    if isinstance(t, Record):
        if t.body is None:
            raise ts.UnsizedTypeError(f"{brief(t)} is incomplete, so it has no size; define it")
        members = []
        for position, member in enumerate(t.members):
            inner = yield member.type
            if member.bits and member.bits > 8 * inner.size:
                raise ts.InvalidTypeError(
                    f"{place_of(t, member, position)} is {member.bits} bits wide, but "
                    f"{brief(member.type)} has {8 * inner.size} bits on {model.triple}"
                )
            members.append((member, inner))
        if model.has_msvc_layout:
            found = place_like_msvc(t, members)
        else:
            found = place_like_gcc(t, members, model.unnamed_bit_fields_align)
    elif isinstance(t, Array):
        inner = yield t.element
        size = round_up(inner.size * (t.count or 0), inner.align)
        found = inner._replace(size=size, offsets=())
    else:
        held = model.lower_scalar(t.name) if isinstance(t, Scalar) else model.context.ptr
        align = model.layout.abi_align(held)
        found = Measure(model.layout.alloc_size(held), align, natural_align=align)
    if found.size >= 2**61:
        raise ts.LimitError(f"{brief(t)} takes 2**64 bits or more, which LLVM cannot count")
    return found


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
