"""AArch64, by Arm's procedure call standard (AAPCS64).

Up to four floats of one type go in floating-point registers, any other record of up to 16 bytes in
integer registers, and a larger one by address. LLVM itself moves what does not fit to the stack.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

import typestore as ts
from typestore.c.contents import INTEGERS, contents, element_of, is_empty, natural_align
from typestore.c.convention import Convention, in_register
from typestore.c.lowering import lower
from typestore.c.model import DataModel
from typestore.c.passing import Passing
from typestore.kinds import memoized


class AArch64(Convention):
    triple = "aarch64-unknown-linux-gnu"
    architectures = ("aarch64", "arm64")
    environments: ClassVar[tuple[str, ...]] = ("", "gnu", "musl", "android", "ohos")
    char_is_signed = False
    unnamed_bit_fields_align = True
    aligns_by_members = True
    """Whether an argument's alignment is that of its members, without its own `aligned`."""

    def result(self, t: ts.Type) -> Passing:
        context, found = t.context, contents(t, self)
        if not self.is_aggregate(t):
            return self.scalar(t)
        if found.size == 0 or is_empty(t, self):
            return Passing(t, "ignored")
        if homogeneous(t, self):
            return self.coerced(t, lower(t, self))
        if found.size > 16:
            return self.sret(t)
        if found.size <= 8 or found.align == 16:
            return self.coerced(t, context.integer(8 * found.size))
        return self.coerced(t, context.array(context.i64, 2))

    def arguments(self, types: Sequence[ts.Type], fixed: int, has_sret: bool) -> list[Passing]:
        return [self._aggregate(t) if self.is_aggregate(t) else self.scalar(t) for t in types]

    def scalar(self, t: ts.Type) -> Passing:
        return self.value(t)

    def _aggregate(self, t: ts.Type) -> Passing:
        context, found = t.context, contents(t, self)
        size, align = (
            found.size,
            natural_align(found, self) if self.aligns_by_members else found.align,
        )
        if size == 0 or is_empty(t, self):
            return Passing(t, "ignored")
        if not self.is_variadic and (floats := homogeneous(t, self)):
            alignstack = (16 if align >= 16 else 8) if self.aligns_by_members else None
            return self.coerced(t, context.array(*floats), alignstack)
        if size > 16:
            return self.reference(t)
        if align >= 16:
            return self.coerced(t, context.i128)
        register = context.ptr if _has_only_pointers(t, self) else context.i64
        return self.coerced(t, register if size <= 8 else context.array(register, 2))


def homogeneous(t: ts.Type, model: DataModel) -> tuple[ts.Type, int] | None:
    """The type and the number of its floats, if it is one to four alike with no padding."""
    bases, count = _floats(t, model) or ((), 0)
    # Two vectors of one size may be alike, so each must be a scalar that the rules know.
    held = [in_register(it, model) for it in bases]
    return (held[0], count) if len(held) == 1 else None


@memoized
def _floats(t: ts.Type, model: DataModel) -> tuple[frozenset[ts.Type], int] | None:
    found = contents(t, model)
    if found.category in (*INTEGERS, "pointer"):
        return None
    if found.category in ("float", "vector", "opaque"):
        return frozenset([lower(t, model)]), 1
    parts = []
    if element := element_of(found):
        part = _floats(element, model)
        parts.append(part and (part[0], part[1] * (found.count or 0)))
    for member in found.members:
        if _has_no_elements(member.type, model):
            return None
        if (member.size_in_bits or not member.is_bit_field) and not is_empty(member.type, model):
            parts.append(_floats(member.type, model))
    floats = [part for part in parts if part]
    if not floats or len(floats) != len(parts):
        return None
    bases = frozenset().union(*[it for it, _ in floats])
    count = (max if found.category == "union" else sum)([it for _, it in floats])
    is_full = all(count * model.layout.alloc_size(it) == found.size for it in bases)
    return (bases, count) if is_full and 0 < count <= 4 else None


def _has_no_elements(t: ts.Type, model: DataModel) -> bool:
    found = contents(t, model)
    while (element := element_of(found)) and found.count:
        found = contents(element, model)
    return found.category == "array"


@memoized
def _has_only_pointers(t: ts.Type, model: DataModel) -> bool:
    found = contents(t, model)
    if element := element_of(found):
        return _has_only_pointers(element, model)
    if not found.members or is_empty(t, model):
        return found.category == "pointer"
    return all(_has_only_pointers(it.type, model) for it in found.members)
