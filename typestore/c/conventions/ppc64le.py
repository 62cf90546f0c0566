"""Little-endian 64-bit PowerPC (ELFv2).

Floats or vectors of one type go in their own registers, if eight are enough. Any other record is
passed as doublewords, which LLVM spreads over registers and the stack.
"""

from __future__ import annotations

from collections.abc import Sequence

from typestore.c.contents import only_scalar
from typestore.c.convention import Convention, in_register
from typestore.c.homogeneous import Homogeneous, homogeneous
from typestore.c.passing import Attributes, Passing, Piece
from typestore.types.types import Type


class PowerPC64(Convention):
    def result(self, t: Type) -> Passing:
        context, found = t.context, self.contents(t)
        if passing := self._in_both_directions(t):
            return passing
        if found.size > 16:
            return self.sret(t)
        if found.size > 8:
            return Passing(t, "pieces", (Piece(context.i64), Piece(context.i64, 8)))
        return self.as_integer(t) if found.size else Passing(t, "ignored")

    def arguments(self, types: Sequence[Type], fixed: int, has_sret: bool) -> list[Passing]:
        return [
            self._unwrapped(t) or self._in_both_directions(t) or self._argument(t) for t in types
        ]

    def _unwrapped(self, t: Type) -> Passing | None:
        """A record of only one float or vector is passed as that."""
        scalar = only_scalar(t, self.model) if self.is_aggregate(t) else None
        if scalar is None:
            return None
        found = self.contents(scalar)
        if found.category != "float" and (found.category, found.size) != ("vector", 16):
            return None
        pieces = (Piece(in_register(scalar, self.model)),)
        return Passing(t, "pieces", pieces, (Attributes(inreg=True),))

    def _in_both_directions(self, t: Type) -> Passing | None:
        found = self.contents(t)
        if found.category == "complex":
            return self.as_fields(t)
        if found.category == "vector" and found.size != 16:
            return None
        if not self.is_aggregate(t):
            return self.extended(t, 8)
        floats = self._floats(t)
        return self.coerced(t, floats.as_array()) if floats else None

    def _argument(self, t: Type) -> Passing:
        context, found = t.context, self.contents(t)
        if 0 < found.size <= 8:
            return self.as_integer(t)
        if found.category == "vector":
            return self.reference(t)
        word = 16 if found.align >= 16 else 8
        if not 0 < found.size <= 64:
            return self.byval(t, word)
        return self.coerced(t, context.array(context.integer(8 * word), -(-found.size // word)))

    def _floats(self, t: Type) -> Homogeneous | None:
        found = homogeneous(t, self.model, 8)
        if found is None or found.has_zero_width or (found.is_vector and found.size != 16):
            return None
        return None if found.base is t.context.ppc_f128 and found.number > 4 else found
