"""The C structs and unions that may have a given layout, the plainest first.

C takes no offsets, so they are reached with attributes and, failing that, with padding members.
Each candidate is then measured by C's own rules.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count, pairwise
from typing import NamedTuple

from typestore.c.types import Array, Member, Record, Scalar, layout_in_c
from typestore.description.type_layout import MemberLayout, TypeLayout
from typestore.layout.data_layout import DataLayout
from typestore.layout.measuring import align_to
from typestore.types.context import Context
from typestore.types.types import Type

# No larger record goes in registers, so in one any padding will do.
_LARGEST_IN_REGISTERS = 64


class Slot(NamedTuple):
    """A member. It has no name if it is anonymous or an unnamed bit-field. `offset` is in bits."""

    name: str | None
    held: Type | Body
    offset: int
    bits: int | None = None
    align: int | None = None
    is_made_up: bool = False
    """Whether the name is ours, and so gives way to the user's."""
    is_padding: bool = False


@dataclass(frozen=True, eq=False)
class Body:
    """A struct or a union. `twin` has a member for each slot, and the attributes."""

    twin: Record
    slots: Sequence[Slot]
    depth: int
    slots_in_place: int
    has_names: bool

    @property
    def can_stand_in_place(self) -> bool:
        """An anonymous member that cannot gets a name. Compilers limit nesting, and the text of
        records with no names could double at each level."""
        return self.depth < 40 and self.slots_in_place < (10_000 if self.has_names else 10)


class _Style(NamedTuple):
    packed: bool
    pack: int | None
    padding: str
    """What fills a gap. No one sort leaves every record in the registers that it had."""
    align: int
    """That of the whole type, which no part may exceed."""


class _DoesNotFit(Exception):
    pass


class Bodies:
    """Makes candidates in a context of their own. `twins` has the type of each member there."""

    def __init__(
        self,
        scratch: Context,
        layout: DataLayout,
        twins: Mapping[Type, Type],
        chosen: Mapping[Type, Body],
    ) -> None:
        self._scratch, self._layout, self._twins, self._chosen = scratch, layout, twins, chosen
        self._numbers = count()
        self._has_padded = False

    def as_defined(self, record: Record, found: TypeLayout) -> Body | None:
        pairs = zip(self._slots(found.members), record.members, strict=True)
        slots = [slot._replace(align=it.align) for slot, it in pairs]
        try:
            return self._body(slots, record.union, record.packed, record.align, record.pack)
        except _DoesNotFit:
            return None

    def candidates(self, found: TypeLayout) -> Iterator[Body]:
        """Those with its size, alignment and offsets."""
        is_small = found.size <= _LARGEST_IN_REGISTERS
        for shape in _simplified(found):
            self._has_padded = False
            for padding in ("bytes", "floats", "zero width", "bits"):
                for form in self._forms(shape):
                    yield from self._packings(shape, form, padding)
                if not (is_small and self._has_padded):
                    break

    def _packings(self, found: TypeLayout, form: int, padding: str) -> Iterator[Body]:
        packings = [(False, None), (False, found.align), (True, None)]
        for packed, pack in packings if 1 < found.align <= 16 else packings[::2]:
            try:
                body = self._formed(found, form, _Style(packed, pack, padding, found.align))
            except _DoesNotFit:
                continue
            made = self._layout.type_layout(body.twin)
            if (made.size, made.align) == (found.size, found.align):
                yield body
                if not any(it.align or it.is_bit_field for it in found.all_members):
                    return

    def _forms(self, found: TypeLayout) -> Sequence[int]:
        """-1 is a tag and then a union. Any other is one union, from that variant on: clang goes
        by the first of its largest members when it picks the LLVM types for registers."""
        if not found.variants:
            return (0,)
        turns = len(found.variants) if found.size <= 16 else 1
        return range(-(found.tag is not None), min(turns, 8))

    def _formed(self, found: TypeLayout, form: int, style: _Style) -> Body:
        slots = self._slots(found.members)
        if tag := found.tag:
            slots.insert(0, Slot(tag.name or "tag", tag.type, tag.offset_in_bits, is_made_up=True))
        variants = [(it.name, self._slots(it.members)) for it in found.variants if it.is_inhabited]
        variants = [(name, members) for name, members in variants if members]
        start = min([it.offset for _, members in variants for it in members], default=0)
        if form >= 0 and (tag or len(variants) > 1):
            start, variants = 0, variants[form:] + variants[:form]
        structs = []
        for name, members in variants:
            moved = [it._replace(offset=it.offset - start) for it in members]
            if tag and not start and self._end(slots[0]) <= min([it.offset for it in moved]):
                moved.insert(0, slots[0]._replace(is_padding=True))
            structs.append(Slot(name, self._record(moved, style), start))
        if form < 0 and structs:
            if start < self._end(slots[0]):
                raise _DoesNotFit
            if len(structs) > 1:
                union = self._union([it._replace(offset=0) for it in structs], style)
                structs = [Slot(None, union, start)]
        elif structs:
            slots, structs = structs, slots
        if found.category == "union":
            return self._union(slots, style, found.size)
        return self._record(slots + structs, style, found.size)

    def _slots(self, members: Sequence[MemberLayout]) -> list[Slot]:
        slots = []
        for position, it in enumerate(members):
            bits = it.size_in_bits if it.is_bit_field else None
            is_padding = it.is_padding or it.type.context is self._scratch
            slot = Slot(it.name, it.type, it.offset_in_bits, bits, it.align, False, is_padding)
            inner = self._chosen.get(it.type) if it.is_anonymous else None
            if inner and inner.can_stand_in_place:
                slot = slot._replace(name=None, held=inner)
            elif it.name is None and not it.is_padding:
                stem = "_anonymous" if it.is_anonymous else "f"
                slot = slot._replace(name=f"{stem}{position}", is_made_up=True)
            slots.append(slot)
        return slots

    def _record(self, slots: Sequence[Slot], style: _Style, size: int | None = None) -> Body:
        """A struct, unless the members overlap. Only the outermost record is given a size."""
        ordered = sorted(slots, key=lambda it: (it.offset, self._end(it)))
        if any(self._end(one) > other.offset for one, other in pairwise(ordered)):
            return self._union(slots, style, size)
        placed, end, natural = [], 0, 1
        for slot in ordered:
            align = usual = self._usual_align(slot, style)
            if slot.bits is None:
                limit = style.pack or style.align
                largest = min(slot.offset // 8 & -slot.offset // 8 or limit, limit)
                # Even where packing makes it needless: on ARM, it decides how a record is passed.
                own = slot.align or layout_in_c(self._twin(slot.held), self._layout).align
                align = max(usual, min(own, largest))
                if align_to(end, 8 * align) < slot.offset == align_to(end, 8 * largest):
                    align = largest
            if slot.offset > (end if slot.bits is not None else align_to(end, 8 * align)):
                placed += self._padding(end, slot.offset, style, slot)
            placed.append(slot._replace(align=align if align > usual else None))
            end, natural = self._end(slot), max(natural, 1 if slot.is_padding else align)
        if size is not None and align_to(end, 8 * style.align) < 8 * size:
            placed += self._padding(end, 8 * size, style, None)
        raised = style.align if size is not None and natural < style.align else None
        return self._body(placed, False, style.packed, raised, style.pack)

    def _union(self, slots: Sequence[Slot], style: _Style, size: int | None = None) -> Body:
        placed = [Slot(None, self._record([it], style), 0) if it.offset else it for it in slots]
        aligns = [self._usual_align(it, style) for it in placed]
        placed = [
            it._replace(align=it.align if it.bits is None and (it.align or 1) > usual else None)
            for it, usual in zip(placed, aligns, strict=True)
        ]
        natural = max([1, *aligns, *[it.align or 1 for it in placed]])
        end = max(map(self._end, placed), default=0)
        if size is not None and align_to(end, 8 * style.align) < 8 * size:
            placed.append(Slot(None, self._record([], style, size), 0))
        raised = style.align if size is not None and natural < style.align else None
        return self._body(placed, True, style.packed, raised, style.pack)

    def _padding(self, start: int, end: int, style: _Style, following: Slot | None) -> list[Slot]:
        def filling(name: str, at: int, bits: int | None, length: int = 1) -> Slot:
            t: Type = Scalar(self._scratch, name)
            if bits is not None:
                return Slot(None, t, at, bits, is_padding=True)
            return Slot("_padding", Array(self._scratch, t, length), at, None, None, True, True)

        self._has_padded = True
        if following is not None and following.bits is not None:
            unit = 8 * self._layout.alloc_size(self._twin(following.held))
            if start + following.bits > end == align_to(start, unit) and not style.packed:
                return []  # It moves to the next unit by itself.
            if start // unit == end // unit:
                return [Slot(None, following.held, start, end - start, is_padding=True)]
        if style.padding == "zero width":
            for name in ("short", "int", "long long"):
                if align_to(start, 8 * self._layout.abi_align(Scalar(self._scratch, name))) == end:
                    return [filling(name, end, 0)]
        first, last = align_to(start, 8), end - end % 8
        made = [filling("unsigned char", start, first - start)] if first > start and end % 8 else []
        if style.padding == "floats" and align_to(first, 32) < last and last % 32 == 0:
            first = align_to(first, 32)
            made.append(filling("float", first, None, (last - first) // 32))
        elif style.padding == "bits":
            made += [filling("unsigned char", at, 8) for at in range(first, last, 8)]
        elif first < last:
            made.append(filling("unsigned char", first, None, (last - first) // 8))
        return [*made, filling("unsigned char", last, end % 8)] if end % 8 else made

    def _body(
        self, slots: Sequence[Slot], union: bool, packed: bool, align: int | None, pack: int | None
    ) -> Body:
        members, has_named = [], False
        for position, it in enumerate(slots):
            t = self._twin(it.held)
            is_allowed = has_named and not union and position == len(slots) - 1
            if isinstance(t, Array) and t.count is None and not is_allowed:
                t = Array(self._scratch, t.element, 0)
            name = None if it.name is None and it.bits is not None else f"m{position}"
            members.append(Member(name, t, bits=it.bits, align=it.align))
            has_named |= name is not None
        twin = Record(self._scratch, f"twin{next(self._numbers)}", union)
        twin.define(members, packed=packed, align=align, pack=pack)
        placed = zip(slots, self._layout.type_layout(twin).members, strict=True)
        if any(it.offset != found.offset_in_bits and not it.is_padding for it, found in placed):
            raise _DoesNotFit
        inner = [it.held for it in slots if isinstance(it.held, Body)]
        depth = 1 + max([it.depth for it in inner], default=0)
        in_place = len(slots) + sum([it.slots_in_place for it in inner])
        has_names = any(it.name and not it.is_made_up for it in slots)
        return Body(twin, slots, depth, in_place, has_names or any(it.has_names for it in inner))

    def _twin(self, held: Type | Body) -> Type:
        return held.twin if isinstance(held, Body) else self._twins.get(held, held)

    def _end(self, slot: Slot) -> int:
        if slot.bits is not None:
            return slot.offset + slot.bits
        return slot.offset + 8 * layout_in_c(self._twin(slot.held), self._layout).size

    def _usual_align(self, slot: Slot, style: _Style) -> int:
        own = layout_in_c(self._twin(slot.held), self._layout).align
        return 1 if style.packed else min(own, style.pack or own)


def _simplified(found: TypeLayout) -> Iterator[TypeLayout]:
    """The layout, and then the same without the members that hold nothing."""

    def holding(members: Sequence[MemberLayout]) -> list[MemberLayout]:
        # One with no name is known by its position, which must not change.
        named = [
            it if it.name or it.is_anonymous or it.is_padding else it._replace(name=f"f{at}")
            for at, it in enumerate(members)
        ]
        return [it for it in named if it.size_in_bits and not it.is_padding]

    yield found
    if any(it.is_padding or not it.size_in_bits for it in found.all_members):
        variants = [it._replace(members=holding(it.members)) for it in found.variants]
        yield replace(found, members=holding(found.members), variants=variants)
