"""x86-64 Windows (MSVC): a value of 1, 2, 4 or 8 bytes goes in a register, any other by address."""

from __future__ import annotations

from collections.abc import Sequence

import typestore as ts
from typestore.c.contents import contents, has_flexible_array
from typestore.c.convention import Convention
from typestore.c.passing import Passing


class Windows(Convention):
    triple = "x86_64-pc-windows-msvc"
    architectures = ("x86_64", "amd64")
    systems = ("windows",)
    environments = ("msvc",)
    long_size = 4
    long_double = "double"
    record_rules = "msvc"

    def result(self, t: ts.Type) -> Passing:
        found = contents(t, self)
        if found.category == "integer" and found.size == 16:
            return self.coerced(t, t.context.vector(t.context.i64, 2))
        return self._in_a_register(t) or self.sret(t)

    def arguments(self, types: Sequence[ts.Type], fixed: int, has_sret: bool) -> list[Passing]:
        return [self._in_a_register(t) or self.reference(t) for t in types]

    def _in_a_register(self, t: ts.Type) -> Passing | None:
        found = contents(t, self)
        if found.size not in (1, 2, 4, 8) or has_flexible_array(t, self):
            return None
        if self.is_aggregate(t):
            return self.coerced(t, t.context.integer(8 * found.size))
        return self.extended(t) if found.category == "boolean" else self.value(t)
