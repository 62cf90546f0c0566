"""i686 Linux: every argument goes on the stack, and a record is returned through an address.

clang writes a small record of 4- and 8-byte scalars as those scalars, which lie the same way there.
"""

from __future__ import annotations

from collections.abc import Sequence

import typestore as ts
from typestore.c.contents import contents, has_flexible_array, is_empty
from typestore.c.convention import Convention, in_register
from typestore.c.passing import Passing, Piece


class I686(Convention):
    triple = "i686-unknown-linux-gnu"
    architectures = ("i386", "i486", "i586", "i686")
    systems = ("linux",)
    pointer_size = 4
    long_size = 4
    long_double = "x86_fp80"
    has_int128 = False

    def result(self, t: ts.Type) -> Passing:
        found = contents(t, self)
        if found.category == "complex" and found.size <= 8:
            return self.coerced(t, t.context.integer(8 * found.size))
        return self.sret(t) if self.is_aggregate(t) else self.extended(t)

    def arguments(self, types: Sequence[ts.Type], fixed: int, has_sret: bool) -> list[Passing]:
        return [self._aggregate(t) if self.is_aggregate(t) else self.extended(t) for t in types]

    def _aggregate(self, t: ts.Type) -> Passing:
        found = contents(t, self)
        if has_flexible_array(t, self):
            return self.byval(t, 4)
        if found.size == 0 or is_empty(t, self):
            return Passing(t, "ignored")
        if found.size > 16 or found.category == "complex":
            return self.byval(t, 4)
        pieces, end = [], 0
        for member in found.members:
            halves = contents(member.type, self)
            for it in halves.members if halves.category == "complex" else [member]:
                is_scalar = contents(it.type, self).category in ("integer", "float", "pointer")
                if it.is_bit_field or not is_scalar or it.size_in_bits not in (32, 64):
                    return self.byval(t, 4)
                pieces.append(Piece(in_register(it.type, self), end))
                end += it.size_in_bits // 8
        is_dense = end == found.size and (found.category == "struct" or len(found.members) == 1)
        return Passing(t, "pieces", tuple(pieces)) if is_dense else self.byval(t, 4)
