"""AArch64, by Arm's procedure call standard (AAPCS64), from which Apple and Windows depart.

Up to four floats of one type go in floating-point registers, any other record of up to 16 bytes in
integer registers, and a larger one by address. LLVM itself moves what does not fit to the stack.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from typestore.c.contents import contents, is_empty, natural_align
from typestore.c.convention import Convention
from typestore.c.data_models import DataModel
from typestore.c.homogeneous import Homogeneous, homogeneous
from typestore.c.lowering import lower
from typestore.c.passing import Passing
from typestore.kinds import memoized
from typestore.types.types import Type, VectorType


@dataclass(frozen=True, eq=False)
class AArch64(Convention):
    system: Literal["apple", "windows"] | None = None
    least_vector: int = 4
    """The size of the smallest integer that a small vector is passed as."""
    passes_records_as_floats: bool = True

    def when_variadic(self) -> Convention:
        return replace(self, passes_records_as_floats=False) if self.system == "windows" else self

    def result(self, t: Type) -> Passing:
        context, found = t.context, self.contents(t)
        if not self.is_aggregate(t):
            is_wide = found.category == "vector" and found.size > 16
            return self.sret(t) if is_wide else self._scalar(t)
        if found.size == 0 or is_empty(t, self.model):
            return Passing(t, "ignored")
        if self._floats(t):
            return self.coerced(t, lower(t, self.model))
        if found.size > 16:
            return self.sret(t)
        if found.size <= 8 or found.align == 16:
            return self.as_integer(t)
        return self.coerced(t, context.array(context.i64, 2))

    def arguments(self, types: Sequence[Type], fixed: int, has_sret: bool) -> list[Passing]:
        return [self._aggregate(t) if self.is_aggregate(t) else self._argument(t) for t in types]

    def _scalar(self, t: Type) -> Passing:
        return self.extended(t) if self.system == "apple" else self.value(t)

    def _argument(self, t: Type) -> Passing:
        context, found, held = t.context, self.contents(t), lower(t, self.model)
        if found.category != "vector" or not isinstance(held, VectorType):
            return self._scalar(t)
        if found.size > 16:
            return self.reference(t)
        if found.size <= 4:
            return self.coerced(
                t, context.i16 if found.size <= self.least_vector < 4 else context.i32
            )
        if held.count.bit_count() == 1:
            return self.value(t)
        return self.coerced(t, context.vector(context.i32, found.size // 4))

    def _floats(self, t: Type) -> Homogeneous | None:
        found = homogeneous(t, self.model)
        return None if found and found.is_vector and found.size not in (8, 16) else found

    def _aggregate(self, t: Type) -> Passing:
        context, found = t.context, self.contents(t)
        # By the standard, a record's own `aligned` does not count.
        align = found.align if self.system else natural_align(found, self.model)
        if found.size == 0 or is_empty(t, self.model):
            return Passing(t, "ignored")
        if self.passes_records_as_floats and (floats := self._floats(t)):
            alignstack = None if self.system else 16 if align >= 16 else 8
            return self.coerced(t, floats.as_array(), alignstack)
        if found.size > 16:
            return self.reference(t)
        if align >= 16:
            return self.coerced(t, context.i128)
        register = context.ptr if _has_only_pointers(t, self.model) else context.i64
        return self.coerced(t, register if found.size <= 8 else context.array(register, 2))


@memoized
def _has_only_pointers(t: Type, model: DataModel) -> bool:
    found = contents(t, model)
    if found.element is not None:
        return _has_only_pointers(found.element, model)
    if not found.members or is_empty(t, model):
        return found.category == "pointer"
    return all(_has_only_pointers(it.type, model) for it in found.members)
