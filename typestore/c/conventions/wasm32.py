"""wasm32: a record that wraps a single scalar is passed as that scalar, and any other in memory."""

from __future__ import annotations

from collections.abc import Sequence

from typestore.c.convention import Convention, is_aggregate
from typestore.c.measuring import is_empty, is_padding
from typestore.c.passing import Passing
from typestore.c.types import Array, CType, Record


class Wasm32(Convention):
    triple = "wasm32-unknown-unknown"
    spellings = r"wasm32(-(unknown-)?(unknown|wasi|wasip[12]))?"
    pointer_size = 4
    long_size = 4

    def result(self, t: CType) -> Passing:
        return self._direct(t) or self.sret(t)

    def arguments(self, types: Sequence[CType], fixed: int, has_sret: bool) -> list[Passing]:
        return [self._direct(t) or self.byval(t, self.align_of(t)) for t in types]

    def _direct(self, t: CType) -> Passing | None:
        if not is_aggregate(t):
            return self.extended(t)
        if is_empty(self, t):
            return Passing(t, "ignored")
        inner = t
        while (only := self._only_part(inner)) and self.size_of(only) == self.size_of(t):
            inner = only
        if is_aggregate(inner) or isinstance(inner, Array):
            return None
        return self.coerced(t, self.value_type(inner))

    def _only_part(self, t: CType) -> CType | None:
        if isinstance(t, Array):
            return t.element if t.count == 1 else None
        members = t.members if isinstance(t, Record) else ()
        parts = [it.type for it in members if not is_padding(it) and not is_empty(self, it.type)]
        return parts[0] if len(parts) == 1 else None
