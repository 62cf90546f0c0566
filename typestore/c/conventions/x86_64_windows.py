"""x86-64 Windows (MSVC): a value of 1, 2, 4 or 8 bytes goes in a register, any other by address."""

from __future__ import annotations

from collections.abc import Sequence

from typestore.c.convention import Convention, is_aggregate
from typestore.c.measuring import has_flexible_array
from typestore.c.passing import Passing
from typestore.c.types import CType, is_integer


class Windows(Convention):
    triple = "x86_64-pc-windows-msvc"
    spellings = r"(x86_64|amd64)-(pc-|unknown-)?windows(-msvc[\d.]*)?"
    long_size = 4
    long_double = "double"
    has_msvc_layout = True

    def result(self, t: CType) -> Passing:
        if is_integer(t) and self.size_of(t) == 16:
            return self.coerced(t, self.context.vector(self.context.i64, 2))
        return self._in_a_register(t) or self.sret(t)

    def arguments(self, types: Sequence[CType], fixed: int, has_sret: bool) -> list[Passing]:
        return [self._in_a_register(t) or self.reference(t) for t in types]

    def _in_a_register(self, t: CType) -> Passing | None:
        size = self.size_of(t)
        if size not in (1, 2, 4, 8) or has_flexible_array(self, t):
            return None
        if is_aggregate(t):
            return self.coerced(t, self.context.integer(8 * size))
        return self.extended(t) if self.value_type(t) is self.context.i1 else self.value(t)
