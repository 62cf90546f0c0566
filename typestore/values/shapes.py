"""What is worked out once about a type, for all values of it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

from typestore.description.type_layout import MemberLayout, VariantLayout, visible_members
from typestore.engine.memos import memoized
from typestore.types.types import Type
from typestore.values.bits import read_bits
from typestore.values.scalars import CATEGORIES, Scalar, scalar_of
from typestore.values.walking import Target, open_member


class Shape:
    def __init__(self, t: Type, layout: Target) -> None:
        self._layout = layout
        self.found = found = layout.type_layout(t)
        self.stored = layout.store_size(t)
        self.scalar = scalar_of(t, found, layout) if found.category in CATEGORIES else None
        self.open_member = open_member(found)
        self.positions = {it.name: at for at, it in enumerate(found.variants)}
        self._by_tag = {it.tag_value: it for it in found.variants}
        self._keys: dict[str | None, dict[str | int, int]] = {}

    @cached_property
    def tag_bits(self) -> int:
        return 0 if self.found.tag is None else 8 * self._layout.store_size(self.found.tag.type)

    def tag_in(self, data: bytearray | memoryview, offset: int) -> int | None:
        if self.found.tag is None:
            return None
        start = offset + self.found.tag.offset_in_bits
        return read_bits(data, start, self.tag_bits, self._layout.is_big_endian, False)

    def variant_for(self, tag: int | None) -> VariantLayout | None:
        if tag is not None and tag not in self._by_tag and tag in self.found.unused_values:
            return None
        return self._by_tag.get(tag) or self._by_tag.get(None)

    def tag_for(self, variant: VariantLayout) -> int | None:
        """What to write to the tag. None if there is no tag, or a member takes its place."""
        tag = self.found.tag
        if tag is None or variant.tag_value is not None:
            return variant.tag_value
        start, end = tag.offset_in_bits, tag.offset_in_bits + self.tag_bits
        for it in self.members(variant):
            if max(start, it.offset_in_bits) < min(end, it.offset_in_bits + it.size_in_bits):
                return None
        unused = self.found.unused_values
        starts = (0, max(unused.start + 1, unused.stop))
        free = (it for start in starts for it in range(start, start + len(self._by_tag)))
        return next((it for it in free if self.variant_for(it) is variant), None)

    def members(self, variant: VariantLayout | None) -> Sequence[MemberLayout]:
        """Those of the record, or those that an enum has while it is this variant."""
        return self.found.members if variant is None else (*self.found.members, *variant.members)

    def keys(self, variant: VariantLayout | None) -> dict[str | int, int]:
        """The position of the member that each key of a dict goes to, or goes into."""
        name = None if variant is None else variant.name
        if name not in self._keys:
            members = enumerate(self.members(variant))
            pairs = [(key, at) for at, it in members for key in self._keys_of(it, at)]
            self._keys[name] = dict(pairs)
        return self._keys[name]

    def elements(self, element: Shape) -> tuple[int, int, Scalar | None]:
        """The bit where the first starts, the bits from one to the next, and their scalar."""
        if self.found.stride or self.found.category == "array" or element.scalar is None:
            return 0, 8 * self.found.stride, element.scalar
        # Such a vector is stored as one integer, whose unused bits are the highest.
        width = element.scalar.width
        unused = 8 * self.stored - width * (self.found.count or 0)
        return unused * self._layout.is_big_endian, width, element.scalar.in_bits(width)

    def _keys_of(self, member: MemberLayout, position: int) -> Iterator[str | int]:
        if member.name is None and not member.is_anonymous and not member.is_padding:
            yield position
        yield from visible_members([member], self._layout.type_layout)


@memoized
def shape_for(t: Type, layout: Target) -> Shape:
    return Shape(t, layout)


class Shapes(dict[Type, Shape]):
    """For one call, which asks about a few types very often."""

    def __init__(self, layout: Target) -> None:
        self._layout = layout

    def __missing__(self, t: Type) -> Shape:
        return self.setdefault(t, shape_for(t, self._layout))

    def scalar_in(self, member: MemberLayout) -> Scalar | None:
        scalar = self[member.type].scalar
        return scalar.in_bits(member.size_in_bits) if scalar and member.is_bit_field else scalar
