"""32-bit Arm, by its procedure call standard (AAPCS), with or without floating-point registers.

Up to four floats of one type go in those registers, unless the function is variadic. Any other
record is passed as words, which LLVM spreads over registers and the stack.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from typestore.c.contents import is_empty, natural_align
from typestore.c.convention import Convention
from typestore.c.features import HALF, features
from typestore.c.homogeneous import Homogeneous, homogeneous
from typestore.c.lowering import lower
from typestore.c.passing import Passing
from typestore.types.types import Type, VectorType


@dataclass(frozen=True, eq=False)
class Arm(Convention):
    has_floats: bool = True
    has_half_arithmetic: bool = False
    """Without it, a vector of `_Float16` is passed as one of words."""

    def when_variadic(self) -> Convention:
        return replace(self, has_floats=False)

    def result(self, t: Type) -> Passing:
        size = self.contents(t).size
        if not self.is_aggregate(t):
            if size > 16 and self.contents(t).category == "vector":
                return self.sret(t)
            return self.coerced(t, _words(t, size)) if self._has_halves(t) else self.extended(t)
        if size == 0 or is_empty(t, self.model):
            return Passing(t, "ignored")
        if floats := self._floats(t):
            return self._as_floats(t, floats, None)
        if size > 4:
            return self.sret(t)
        return self.coerced(t, t.context.i32) if size == 3 else self.as_integer(t)

    def arguments(self, types: Sequence[Type], fixed: int, has_sret: bool) -> list[Passing]:
        return [self._aggregate(t) if self.is_aggregate(t) else self._argument(t) for t in types]

    def _argument(self, t: Type) -> Passing:
        found, held = self.contents(t), lower(t, self.model)
        if found.category != "vector" or not isinstance(held, VectorType):
            return self.extended(t)
        if found.size > 4 and held.count.bit_count() == 1 and not self._has_halves(t):
            return self.value(t)
        return self.reference(t) if found.size > 16 else self.coerced(t, _words(t, found.size))

    def _floats(self, t: Type) -> Homogeneous | None:
        found = homogeneous(t, self.model) if self.has_floats else None
        return found if found and found.size in ((8, 16) if found.is_vector else (4, 8)) else None

    def _has_halves(self, t: Type) -> bool:
        """Whether it is a vector of `_Float16` that is passed as words."""
        held = lower(t, self.model)
        is_vector = self.contents(t).category == "vector" and isinstance(held, VectorType)
        return is_vector and held.children[0] is t.context.f16 and not self.has_half_arithmetic

    def _as_floats(self, t: Type, floats: Homogeneous, alignstack: int | None) -> Passing:
        if not self.has_half_arithmetic and HALF in features(t, self.model):
            return self.coerced(t, t.context.array(_words(t, floats.size), floats.number))
        return self.coerced(t, lower(t, self.model), alignstack)

    def _aggregate(self, t: Type) -> Passing:
        context, found = t.context, self.contents(t)
        align = natural_align(found, self.model)
        word = 8 if align >= 8 else 4
        if found.size == 0 or is_empty(t, self.model):
            return Passing(t, "ignored")
        if floats := self._floats(t):
            is_raised = word == 8 and align > self.contents(floats.base).align
            return self._as_floats(t, floats, 8 if is_raised else None)
        if found.size > 64:
            return self.byval(t, word)
        return self.coerced(t, context.array(context.integer(8 * word), -(-found.size // word)))


def _words(t: Type, size: int) -> Type:
    return t.context.i32 if size <= 4 else t.context.vector(t.context.i32, size // 4)
