"""i686 Linux: every argument goes on the stack, and a record is returned through an address.

clang writes a small record of 4- and 8-byte scalars as those scalars, which lie the same way there.
"""

from __future__ import annotations

from collections.abc import Sequence

from typestore.c.contents import Contents, has_flexible_array, is_empty
from typestore.c.convention import Convention, in_register
from typestore.c.passing import Passing, Piece
from typestore.types.types import IntegerType, Type, VectorType


class I686(Convention):
    def result(self, t: Type) -> Passing:
        found = self.contents(t)
        if found.category == "complex" and found.size <= 8:
            return self.as_integer(t)
        return self.sret(t) if self.is_aggregate(t) else self.extended(t)

    def arguments(self, types: Sequence[Type], fixed: int, has_sret: bool) -> list[Passing]:
        return [self._aggregate(t) if self.is_aggregate(t) else self._argument(t) for t in types]

    def _argument(self, t: Type) -> Passing:
        found, held = self.contents(t), in_register(t, self.model)
        if found.category == "vector" and found.size == 8 and isinstance(held, VectorType):
            is_mmx = isinstance(held.element, IntegerType) and held.count in (2, 4, 8)
            return self.as_integer(t) if is_mmx else self.value(t)
        return self.extended(t)

    def _aggregate(self, t: Type) -> Passing:
        found = self.contents(t)
        if has_flexible_array(t, self.model):
            return self.byval(t, 4)
        if found.size == 0 or is_empty(t, self.model):
            return Passing(t, "ignored")
        pieces = self._expanded(found) if found.size <= 16 else ()
        return Passing(t, "pieces", pieces) if pieces else self.byval(t, 4)

    def _expanded(self, found: Contents) -> tuple[Piece, ...]:
        """Its scalars, if their sizes add up to its own. Of a union, clang takes the largest."""
        members = found.members
        if (
            found.category == "complex"
            or sum([it.size_in_bits for it in members]) != 8 * found.size
        ):
            return ()
        groups = []
        for member in members:
            inner, start = self.contents(member.type), member.offset_in_bits // 8
            parts = [(it.type, it.offset_in_bits // 8) for it in inner.members]
            parts = parts if inner.category == "complex" else [(member.type, 0)]
            scalar = self.contents(parts[0][0])
            is_number = scalar.category in ("integer", "float", "pointer") and scalar.size in (4, 8)
            if member.is_bit_field or not is_number or (start and found.category == "union"):
                return ()
            groups.append([Piece(in_register(it, self.model), start + at) for it, at in parts])
        if found.category == "union":
            sizes = [it.size_in_bits for it in members]
            groups = [groups[sizes.index(max(sizes))]]
        return tuple([piece for group in groups for piece in group])
