"""x86-64 Windows: a value of 1, 2, 4 or 8 bytes goes in a register, and any other by address."""

from __future__ import annotations

from collections.abc import Sequence

from typestore.c.contents import ATOMICS, has_flexible_array
from typestore.c.convention import Convention
from typestore.c.lowering import lower
from typestore.c.passing import Passing
from typestore.types.types import Type


class Windows(Convention):
    def result(self, t: Type) -> Passing:
        context, found = t.context, self.contents(t)
        if found.category == "atomic aggregate":
            return self.coerced(t, lower(t, self.model))
        is_wide = found.category in ("integer", "float") and found.size == 16
        if is_wide and lower(t, self.model) is not context.f80:
            return self.coerced(t, context.vector(context.i64, 2))
        return self._direct(t) or self.sret(t)

    def arguments(self, types: Sequence[Type], fixed: int, has_sret: bool) -> list[Passing]:
        return [self._direct(t) or self.reference(t) for t in types]

    def _direct(self, t: Type) -> Passing | None:
        found = self.contents(t)
        if found.category in ("vector", *ATOMICS):  # clang leaves these to LLVM.
            return self.as_fields(t) if self.is_aggregate(t) else self.value(t)
        if found.size not in (1, 2, 4, 8) or has_flexible_array(t, self.model):
            return None
        if self.is_aggregate(t):
            return self.as_integer(t)
        return self.extended(t) if found.category == "boolean" else self.value(t)
