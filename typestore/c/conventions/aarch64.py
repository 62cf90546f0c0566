"""AArch64, by Arm's procedure call standard (AAPCS64).

Up to four floats of one type go in floating-point registers, any other record of up to 16 bytes in
integer registers, and a larger one by address. LLVM itself moves what does not fit to the stack.
"""

from __future__ import annotations

from collections.abc import Sequence

import typestore as ts
from typestore.c.convention import (
    BARE_METAL,
    UNIX,
    Convention,
    complex_part,
    is_aggregate,
    is_float,
)
from typestore.c.lowering import lower
from typestore.c.measuring import is_empty, measure
from typestore.c.model import DataModel, Steps, recursive
from typestore.c.passing import Passing
from typestore.c.types import Array, CType, Pointer, Record


class AArch64(Convention):
    triple = "aarch64-unknown-linux-gnu"
    spellings = rf"(aarch64|arm64)-({UNIX}|{BARE_METAL}|(\w*-)?linux-android\d*)"
    char_is_signed = False
    unnamed_bit_fields_align = True

    def result(self, t: CType) -> Passing:
        context, size = self.context, self.size_of(t)
        if not is_aggregate(t):
            return self.scalar(t)
        if size == 0 or is_empty(self, t):
            return Passing(t, "ignored")
        if _homogeneous(self, t):
            return self.coerced(t, lower(self, t))
        if size > 16:
            return self.sret(t)
        if size <= 8 or self.align_of(t) == 16:
            return self.coerced(t, context.integer(8 * size))
        return self.coerced(t, context.array(context.i64, 2))

    def arguments(self, types: Sequence[CType], fixed: int, has_sret: bool) -> list[Passing]:
        return [self._aggregate(t) if is_aggregate(t) else self.scalar(t) for t in types]

    def scalar(self, t: CType) -> Passing:
        return self.value(t)

    def argument_align(self, t: CType) -> int:
        return 16 if measure(self, t).natural_align >= 16 else 8

    def float_attributes(self, t: CType) -> tuple[str, ...]:
        return (f"alignstack({self.argument_align(t)})",)

    def _aggregate(self, t: CType) -> Passing:
        context, size = self.context, self.size_of(t)
        if size == 0 or is_empty(self, t):
            return Passing(t, "ignored")
        if floats := _homogeneous(self, t):
            return self.coerced(t, context.array(*floats), *self.float_attributes(t))
        if size > 16:
            return self.reference(t)
        if self.argument_align(t) == 16:
            return self.coerced(t, context.i128)
        register = context.ptr if _has_only_pointers(self, t) else context.i64
        return self.coerced(t, register if size <= 8 else context.array(register, 2))


@recursive
def _homogeneous(model: DataModel, t: CType) -> Steps[CType, tuple[ts.Type, int] | None]:
    """The type and the number of its floats, if it is one to four alike with no padding."""
    if is_float(t):
        return lower(model, t), 1
    if part := complex_part(t):
        return lower(model, part), 2
    parts: list[tuple[ts.Type, int] | None] = []
    if isinstance(t, Array):
        element = yield t.element
        parts.append(element and (element[0], element[1] * (t.count or 0)))
    elif isinstance(t, Record):
        for member in t.members:
            if _has_no_elements(member.type):
                return None
            if member.bits != 0 and not is_empty(model, member.type):
                parts.append((yield member.type))
    found = [part for part in parts if part]
    if len(found) != len(parts) or len({base for base, _ in found}) != 1:
        return None
    counts = [count for _, count in found]
    base, count = found[0][0], max(counts) if isinstance(t, Record) and t.union else sum(counts)
    has_padding = count * model.layout.alloc_size(base) != measure(model, t).size
    return None if has_padding or not 0 < count <= 4 else (base, count)


def _has_no_elements(t: CType) -> bool:
    while isinstance(t, Array) and t.count:
        t = t.element
    return isinstance(t, Array)


@recursive
def _has_only_pointers(model: DataModel, t: CType) -> Steps[CType, bool]:
    if isinstance(t, Array):
        return (yield t.element)
    if not isinstance(t, Record) or is_empty(model, t):
        return isinstance(t, Pointer)
    for member in t.members:
        if not (yield member.type):
            return False
    return True
