"""How references, structs, unions and enums are measured, and described from their measures."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from typestore.data.placing import Sum, reordered, smallest, tag_then_union
from typestore.description.type_layout import MemberLayout, TypeLayout, VariantLayout, trusted
from typestore.errors import InvalidTypeError
from typestore.layout.base import Layout
from typestore.layout.buffer_layout import BufferLayout, lacks
from typestore.layout.built_in import member_at
from typestore.layout.measures import Measure
from typestore.layout.measuring import Rule, finish_struct, moved, new_measure, niche_at, round_up
from typestore.types.types import Type

_NULL = range(1)
# On AMD's GPUs, 0 is an address in these spaces, and null has all its bits set.
_SPACES_THAT_USE_ZERO = (2, 3, 5)


class RefRule(Rule):
    def parts(self, t: Any) -> tuple[Type, ...]:
        return (t.context.pointer(address_space=t.address_space),)

    def label(self, t: Any, position: int) -> str:
        return "lowered"

    def measure(self, t: Any, parts: list[Measure], layout: Layout) -> Measure:
        pointer = parts[0]
        found, null = new_measure(pointer.store, pointer.abi, pointer.preferred), _NULL
        found.unused_bits = pointer.unused_bits
        if t.address_space in _SPACES_THAT_USE_ZERO and _is_amd_gpu(layout):
            null = range(2**32 - 1, 2**32)
        found.niche = niche_at(0, found.store, null)
        return found

    def describe(self, t: Any, parts: list[Measure], found: Measure, layout: Layout) -> TypeLayout:
        assert found.niche is not None
        known = _known(found)
        known.update(category="pointer", llvm_type=self.parts(t)[0], element=t.pointee)
        known.update(unused_values=found.niche.values, is_aligned=True)
        return trusted(known)


def _is_amd_gpu(layout: Any) -> bool:
    return layout._target is not None and layout._target.parts.architecture in ("amdgcn", "r600")


class RecordRule(Rule):
    def parts(self, t: Any) -> tuple[Type, ...]:
        types: tuple[Type, ...] = t._children
        # A user's subclass may have more types in its key.
        return types if len(types) == len(t.fields) else tuple([it for _, it in t.fields])

    def label(self, t: Any, position: int) -> str:
        return _label(t.fields, position)


class StructRule(RecordRule):
    def measure(self, t: Any, parts: list[Measure], layout: Layout) -> Measure:
        align, pack = t.align or 1, t.pack or 0
        order = reordered(parts, 0, align, pack) if t.reorder else None
        # The layout places the fields, since a GPU buffer has rules of its own for that.
        found = layout._place_struct(parts, None if order is None else order.positions, pack)
        if align > found.abi:
            finish_struct(found, parts, round_up(found.alloc, align), align, align)
        if order is not None and order.lender is not None:
            lender = parts[order.lender]
            assert lender.niche is not None
            found.niche = moved(lender.niche, found.offsets[order.lender])
        return found

    def describe(self, t: Any, parts: list[Measure], found: Measure, layout: Layout) -> TypeLayout:
        known, types, pack = _known(found), self.parts(t), t.pack or 0
        known["members"] = _members(t.fields, parts, found.offsets, pack)
        if t.reorder:
            order = reordered(parts, 0, t.align or 1, pack)
            types = tuple([types[at] for at in order.positions])
            known["niche_member"] = order.lender
        plain = t.context.literal(types, packed=pack == 1)
        if not (pack or t.align) or layout._measure(plain).abi == found.abi:
            known["llvm_type"] = plain
        return trusted(known)

    def fields(self, t: Any) -> tuple[Type, ...] | None:
        return None if t.reorder or t.align or t.pack else t._children


class UnionRule(RecordRule):
    def measure(self, t: Any, parts: list[Measure], layout: Layout) -> Measure:
        size, align, pack = 0, t.align or 1, t.pack
        for part in parts:
            size, align = max(size, part.alloc), max(align, part.abi)
        align = min(align, pack or align)
        return new_measure(round_up(size, align), align, align)

    def describe(self, t: Any, parts: list[Measure], found: Measure, layout: Layout) -> TypeLayout:
        members = _members(t.fields, parts, [0] * len(parts), t.pack or 0)
        return trusted({**_known(found), "category": "union", "members": members})


class EnumRule(Rule):
    """`integer` makes the type of a tag, from a context, its bits and its sign."""

    def __init__(self, integer: Callable[[Any, int, bool], Type]) -> None:
        self._integer = integer

    def parts(self, t: Any) -> tuple[Type, ...]:
        types = []
        for _, fields in t.variants:
            for _, field in fields:
                types.append(field)
        return tuple(types if t.tag is None else [*types, t.tag])

    def label(self, t: Any, position: int) -> str:
        for name, fields in t.variants:
            if position < len(fields):
                return f"variant {name[:80]!r} {_label(fields, position)}"
            position -= len(fields)
        return "tag"

    def measure(self, t: Any, parts: list[Measure], layout: Layout) -> Measure | str:
        if isinstance(layout, BufferLayout):
            return f"has no {layout} layout: {lacks('enum')}"
        return _sum(t, _by_variant(t, parts), parts, layout).whole

    def describe(self, t: Any, parts: list[Measure], found: Measure, layout: Layout) -> TypeLayout:
        by_variant, variants = _by_variant(t, parts), []
        placed = _sum(t, by_variant, parts, layout)
        for at, (name, fields) in enumerate(t.variants):
            members = _members(fields, by_variant[at], placed.offsets[at], 0)
            variants.append(VariantLayout(name, members, placed.tag_values[at]))
        known = _known(found)
        known.update(category="enum", variants=tuple(variants), niche_member=placed.lender)
        if placed.tag_size:
            number = t.tag
            if number is None:
                is_signed = False
                for at, value in enumerate(t.values or ()):
                    is_signed = is_signed or (value < 0 and variants[at].is_inhabited)
                number = self._integer(t.context, 8 * placed.tag_size, is_signed)
            known["tag"] = member_at(None, number, placed.tag_offset, placed.tag_size, None)
            known["unused_values"] = placed.unused
        return trusted(known)


def check_tag(t: Any, bits: int) -> None:
    """Refuses an enum whose tag, at this width, cannot hold the value of each variant."""
    low = -(1 << bits - 1) if t.tag.signed else 0
    if t.values is None and len(t.variants) > low + (1 << bits):
        raise InvalidTypeError(
            f"{t:.80} has {len(t.variants):,} variants, but its tag can count only "
            f"{low + (1 << bits):,}; use a wider tag"
        )
    for (name, _), value in zip(t.variants, t.values or (), strict=False):
        if not 0 <= value - low < 1 << bits:
            raise InvalidTypeError(
                f"variant {name[:80]!r} has the value {value}, which its tag, {t.tag}, cannot "
                f"hold in {bits} bits"
            )


def _by_variant(t: Any, parts: list[Measure]) -> list[list[Measure]]:
    found, start = [], 0
    for _, fields in t.variants:
        found.append(parts[start : start + len(fields)])
        start += len(fields)
    return found


def _sum(t: Any, variants: list[list[Measure]], parts: list[Measure], layout: Layout) -> Sum:
    if t.tag is None:
        return smallest(variants, t.values, partial(_integer_align, t.context, layout))
    tag = parts[-1]
    check_tag(t, 8 * tag.store)
    return tag_then_union(variants, t.values or range(len(variants)), tag, t.tag.signed)


def _integer_align(context: Any, layout: Layout, size: int) -> int:
    return layout._measure(context.integer(8 * size)).abi


def _known(found: Measure) -> dict[str, object]:
    known: dict[str, object] = {"size": found.alloc, "align": found.abi}
    if not found.is_inhabited:
        known["is_inhabited"] = False
    return known


def _members(
    fields: tuple[tuple[str | None, Type], ...],
    parts: list[Measure],
    offsets: Sequence[int],
    pack: int,
) -> tuple[MemberLayout, ...]:
    members = []
    for at in range(len(fields)):
        (name, t), part = fields[at], parts[at]
        align = pack if 0 < pack < part.abi else None
        members.append(member_at(name, t, offsets[at], part.extent, align))
    return tuple(members)


def _label(fields: Sequence[tuple[str | None, Type]], position: int) -> str:
    name = fields[position][0]
    return f"field {position if name is None else repr(name[:80])}"
