"""RISC-V 64 with hardware doubles (LP64D).

A struct of one or two scalars, of which one is a float, is passed as those scalars while registers
last. Any other value of up to 16 bytes goes in integer registers, and a larger one by address.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import typestore as ts
from typestore.c.contents import AGGREGATES, contents, element_of, is_empty
from typestore.c.convention import Convention, in_register
from typestore.c.model import DataModel
from typestore.c.passing import Attributes, Passing, Piece
from typestore.c.placing import round_up
from typestore.kinds import memoized


@dataclass
class _Free:
    integers: int
    floats: int


class RiscV64(Convention):
    triple = "riscv64-unknown-linux-gnu"
    architectures = ("riscv64", "riscv64gc")
    # Without an operating system, clang's default is LP64, which has no float registers.
    systems = ("linux", "freebsd")
    char_is_signed = False
    has_fast_unaligned_access = False

    def result(self, t: ts.Type) -> Passing:
        passing = self._with_floats(t, _Free(2, 2)) or self._with_integers(t)
        return self.sret(t) if passing.mode == "reference" else passing

    def arguments(self, types: Sequence[ts.Type], fixed: int, has_sret: bool) -> list[Passing]:
        free, passings = _Free(8 - has_sret, 8), []
        for position, t in enumerate(types):
            passing = self._with_floats(t, free) if position < fixed else None
            if passing is None:
                passing = self._with_integers(t)
                if passing.mode != "ignored":
                    free.integers = max(
                        0, free.integers - (2 if 8 < contents(t, self).size <= 16 else 1)
                    )
            passings.append(passing)
        return passings

    def result_type(self, result: Passing) -> ts.Type:
        first, second = self._numbers(result.type)
        types = [first.type, second.type]
        return result.type.context.literal(types, packed=self._is_unaligned(second))

    def _numbers(self, t: ts.Type) -> tuple[Piece, ...]:
        """The one or two scalars that it consists of, if each fits a register."""
        pieces = [Piece(in_register(it, self), at) for it, at in _flattened(t, self, 0) or ()]
        return () if any(self.layout.alloc_size(it.type) > 8 for it in pieces) else tuple(pieces)

    def _is_unaligned(self, piece: Piece) -> bool:
        return piece.offset % self.layout.abi_align(piece.type) != 0

    def _without_overlap(self, first: Piece, second: Piece) -> tuple[Piece, Piece]:
        """A bit-field's piece has its whole declared type, so it can cover the float after it.

        clang then loads the second piece from the bytes after the first, not from the float.
        """
        end = first.offset + self.layout.store_size(first.type)
        if second.offset >= end:
            return first, second
        align = 1 if self._is_unaligned(second) else self.layout.abi_align(second.type)
        return first, Piece(second.type, round_up(end, align))

    def _with_floats(self, t: ts.Type, free: _Free) -> Passing | None:
        pieces = self._numbers(t)
        floats = sum([isinstance(piece.type, ts.FloatType) for piece in pieces])
        if not 0 < floats <= free.floats or len(pieces) - floats > free.integers:
            return None
        free.floats -= floats
        free.integers -= len(pieces) - floats
        if len(pieces) == 2:
            pieces = self._without_overlap(*pieces)
        return Passing(t, "pieces", pieces) if self.is_aggregate(t) else self.value(t)

    def _with_integers(self, t: ts.Type) -> Passing:
        context, found = t.context, contents(t, self)
        size = found.size
        if not self.is_aggregate(t):
            # Registers hold 32 bits sign-extended, even those of an `unsigned int`.
            is_word = found.category == "integer" and size == 4
            return self.value(t, Attributes("signext")) if is_word else self.extended(t)
        if size == 0 and is_empty(t, self):
            return Passing(t, "ignored")
        if size > 16:
            return self.reference(t)
        if size <= 8:
            return self.coerced(t, context.i64)
        pair = context.i128 if found.align == 16 else context.array(context.i64, 2)
        return self.coerced(t, pair)


@memoized
def _flattened(t: ts.Type, model: DataModel, before: int) -> list[tuple[ts.Type, int]] | None:
    """The numbers in a part that follows so many others, and their offsets, if all are two."""
    found = contents(t, model)
    if is_empty(t, model):
        return []
    if found.category not in AGGREGATES:
        return None if found.category == "pointer" else [(t, 0)]
    parts: list[tuple[ts.Type | None, int]]
    if (element := element_of(found)) and found.count:
        parts = [(element, n * found.stride) for n in range(min(found.count, 3))]
    elif found.category in ("struct", "complex"):
        parts = [(_as_number(it, model), it.offset_in_bits // 8) for it in found.members]
    else:
        return None
    numbers: list[tuple[ts.Type, int]] = []
    has_zero_width = False
    for part, offset in parts:
        if part is None:
            has_zero_width = True
            continue
        inner = _flattened(part, model, before + len(numbers))
        if inner is None:
            return None
        numbers += [(number, offset + at) for number, at in inner]
        # clang takes no pair of numbers that a zero-width bit-field comes before or between.
        if before + len(numbers) > (1 if has_zero_width else 2):
            return None
    return numbers


def _as_number(member: ts.MemberLayout, model: DataModel) -> ts.Type | None:
    if member.is_bit_field and member.size_in_bits == 0:
        return None
    is_narrowed = member.is_bit_field and member.size_in_bits <= 64
    is_wide = contents(member.type, model).size > 8
    return member.type.context.i64 if is_narrowed and is_wide else member.type
