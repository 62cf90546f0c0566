"""Little-endian 64-bit PowerPC (ELFv2).

Floats or vectors of one type go in their own registers, if eight are enough. Any other record is
passed as doublewords, which LLVM spreads over registers and the stack.
"""

from __future__ import annotations

from collections.abc import Sequence

import typestore as ts
from typestore.c.contents import only_scalar
from typestore.c.convention import Convention
from typestore.c.homogeneous import Homogeneous, homogeneous
from typestore.c.lowering import lower
from typestore.c.passing import Passing, Piece


class PowerPC64(Convention):
    def result(self, t: ts.Type) -> Passing:
        context, found = t.context, self.contents(t)
        if passing := self._in_both_directions(t):
            return passing
        if found.size > 16:
            return self.sret(t)
        if found.size > 8:
            return Passing(t, "pieces", (Piece(context.i64), Piece(context.i64, 8)))
        return self.as_integer(t) if found.size else Passing(t, "ignored")

    def arguments(self, types: Sequence[ts.Type], fixed: int, has_sret: bool) -> list[Passing]:
        return [self._in_both_directions(t) or self._argument(t) for t in types]

    def _in_both_directions(self, t: ts.Type) -> Passing | None:
        found = self.contents(t)
        if found.category == "complex":
            return self.as_fields(t)
        if found.category == "vector" and found.size != 16:
            return None
        if not self.is_aggregate(t):
            return self.extended(t, 8)
        floats = self._floats(t)
        return self.coerced(t, floats.as_array()) if floats else None

    def _argument(self, t: ts.Type) -> Passing:
        context, found = t.context, self.contents(t)
        if 0 < found.size <= 8:
            return self.as_integer(t)
        if found.category == "vector":
            return self.reference(t)
        # Only a `long double` of two doubles is aligned to 16 and still starts in any register.
        scalar = only_scalar(t, self.model)
        is_pair = scalar is not None and lower(scalar, self.model) is context.ppc_f128
        word = 16 if found.align >= 16 and not is_pair else 8
        if not 0 < found.size <= 64:
            return self.byval(t, word)
        return self.coerced(t, context.array(context.integer(8 * word), -(-found.size // word)))

    def _floats(self, t: ts.Type) -> Homogeneous | None:
        found = homogeneous(t, self.model, 8)
        if found is None or found.is_vector:
            return found if found and found.size == 16 else None
        return None if found.base is t.context.ppc_f128 and found.number > 4 else found
