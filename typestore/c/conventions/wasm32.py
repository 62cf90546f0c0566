"""wasm32: a record that wraps a single scalar is passed as that scalar, and any other in memory."""

from __future__ import annotations

from collections.abc import Sequence

from typestore.c.contents import is_empty, only_scalar
from typestore.c.convention import Convention, in_register
from typestore.c.passing import Passing
from typestore.types.types import Type


class Wasm32(Convention):
    def result(self, t: Type) -> Passing:
        return self._direct(t) or self.sret(t)

    def arguments(self, types: Sequence[Type], fixed: int, has_sret: bool) -> list[Passing]:
        return [self._direct(t) or self.byval(t, self.contents(t).align) for t in types]

    def _direct(self, t: Type) -> Passing | None:
        if not self.is_aggregate(t):
            return self.extended(t)
        if is_empty(t, self.model):
            return Passing(t, "ignored")
        scalar = only_scalar(t, self.model)
        return None if scalar is None else self.coerced(t, in_register(scalar, self.model))
