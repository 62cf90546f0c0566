"""Which variant each value of an enum's tag stands for, and what to write for each variant."""

from __future__ import annotations

from typestore.description.type_layout import VariantLayout
from typestore.errors import InvalidValueError
from typestore.support.arguments import choices
from typestore.types.types import Type
from typestore.values.paths import Path, place
from typestore.values.scalars import Target, is_unused


class Tags:
    """Tag values are unsigned numbers of `bits` bits, which is 0 if the enum has no tag."""

    def __init__(self, t: Type, layout: Target) -> None:
        found = layout.type_layout(t)
        self.bits = 0 if found.tag is None else 8 * layout.store_size(found.tag.type)
        self.offset_in_bits = 0 if found.tag is None else found.tag.offset_in_bits
        self._is_signed = found.tag is not None and layout.type_layout(found.tag.type).is_signed
        self._members, self._unused = found.members, found.unused_values
        self._by_name = {it.name: it for it in found.variants}
        self._by_value = {
            it.tag_value if self.bits else None: it for it in found.variants if it.is_inhabited
        }

    def named(self, name: str, path: Path) -> VariantLayout:
        """The variant, which must have a value. `path` leads to the enum, and may be its type."""
        variant = self._by_name.get(name)
        if variant is None or not variant.is_inhabited:
            names = choices(self._by_name)
            why = ", which holds the never type" if variant else f"; it has {names}"
            raise InvalidValueError(f"{place(path)} cannot be the variant {name[:80]!r}{why}")
        return variant

    def shown(self, value: int) -> int:
        return value - (value << 1 & 1 << self.bits) if self._is_signed else value

    def variant_for(self, value: int) -> VariantLayout | None:
        if value in self._by_value:
            return self._by_value[value]
        return None if is_unused(value, self._unused, self.bits) else self._by_value.get(None)

    def value_for(self, variant: VariantLayout) -> int | None:
        """What to write to the tag. None if there is no tag, or a member takes its place."""
        if not self.bits:
            return None
        if variant.tag_value is not None:
            return variant.tag_value
        start, end = self.offset_in_bits, self.offset_in_bits + self.bits
        for it in (*self._members, *variant.members):
            if max(start, it.offset_in_bits) < min(end, it.offset_in_bits + it.size_in_bits):
                return None
        starts = (0, max(self._unused.start + 1, self._unused.stop))
        near = (it for start in starts for it in range(start, start + len(self._by_value)))
        values = (it % (1 << self.bits) for it in near)
        return next((it for it in values if self.variant_for(it) is variant), None)
