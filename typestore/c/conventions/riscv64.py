"""RISC-V 64 with hardware doubles (LP64D).

A struct of one or two scalars, of which one is a float, is passed as those scalars while registers
last. Any other value of up to 16 bytes goes in integer registers, and a larger one by address.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import typestore as ts
from typestore.c.convention import UNIX, Convention, complex_part, is_aggregate, is_float
from typestore.c.lowering import lower
from typestore.c.measuring import is_empty, measure, placed
from typestore.c.model import DataModel, Steps, recursive
from typestore.c.passing import Passing, Piece
from typestore.c.placing import round_up
from typestore.c.types import Array, CType, Member, Record, Scalar, is_integer


@dataclass
class _Free:
    integers: int
    floats: int


class RiscV64(Convention):
    triple = "riscv64-unknown-linux-gnu"
    # Without an operating system, clang's default is LP64, which has no float registers.
    spellings = rf"riscv64(gc)?-{UNIX}"
    char_is_signed = False
    has_fast_unaligned_access = False

    def result(self, t: CType) -> Passing:
        passing = self._with_floats(t, _Free(2, 2)) or self._with_integers(t)
        return self.sret(t) if passing.mode == "reference" else passing

    def arguments(self, types: Sequence[CType], fixed: int, has_sret: bool) -> list[Passing]:
        free, passings = _Free(8 - has_sret, 8), []
        for position, t in enumerate(types):
            passing = self._with_floats(t, free) if position < fixed else None
            if passing is None:
                passing = self._with_integers(t)
                if passing.mode != "ignored":
                    free.integers = max(0, free.integers - (2 if 8 < self.size_of(t) <= 16 else 1))
            passings.append(passing)
        return passings

    def result_type(self, result: Passing) -> ts.Type:
        first, second = _flattened(self, (result.type, 0)) or ()
        return self.context.literal([first.type, second.type], packed=self._is_unaligned(second))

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

    def _with_floats(self, t: CType, free: _Free) -> Passing | None:
        pieces = _flattened(self, (t, 0)) or ()
        floats = sum([isinstance(piece.type, ts.FloatType) for piece in pieces])
        if not 0 < floats <= free.floats or len(pieces) - floats > free.integers:
            return None
        free.floats -= floats
        free.integers -= len(pieces) - floats
        if len(pieces) == 2:
            pieces = self._without_overlap(*pieces)
        return Passing(t, "pieces", pieces) if is_aggregate(t) else self.value(t)

    def _with_integers(self, t: CType) -> Passing:
        context, size = self.context, self.size_of(t)
        if not is_aggregate(t):
            # Registers hold 32 bits sign-extended, even those of an `unsigned int`.
            return self.value(t, "signext") if is_integer(t) and size == 4 else self.extended(t)
        if size == 0 and is_empty(self, t):
            return Passing(t, "ignored")
        if size > 16:
            return self.reference(t)
        if size <= 8:
            return self.coerced(t, context.i64)
        pair = context.i128 if self.align_of(t) == 16 else context.array(context.i64, 2)
        return self.coerced(t, pair)


@recursive
def _flattened(
    model: DataModel, where: tuple[CType, int]
) -> Steps[tuple[CType, int], tuple[Piece, ...] | None]:
    """The numbers in a part that follows so many others, if all are at most two registers."""
    t, before = where
    if is_empty(model, t):
        return ()
    if is_integer(t) or is_float(t):
        assert isinstance(t, Scalar)
        held = model.context.i1 if t.name == "_Bool" else lower(model, t)
        return (Piece(held),) if measure(model, t).size <= 8 else None
    parts: list[tuple[CType | None, int]]
    if part := complex_part(t):
        parts = [(part, 0), (part, measure(model, part).size)]
    elif isinstance(t, Array) and t.count:
        parts = [(t.element, n * measure(model, t.element).size) for n in range(min(t.count, 3))]
    elif isinstance(t, Record) and not t.union:
        parts = [(_as_number(model, it), offset // 8) for it, offset in placed(model, t)]
    else:
        return None
    pieces: list[Piece] = []
    has_zero_width = False
    for inner, offset in parts:
        if inner is None:
            has_zero_width = True
            continue
        found = yield inner, before + len(pieces)
        if found is None:
            return None
        pieces += [Piece(piece.type, offset + piece.offset) for piece in found]
        # clang takes no pair of numbers that a zero-width bit-field comes before or between.
        if before + len(pieces) > (1 if has_zero_width else 2):
            return None
    return tuple(pieces)


def _as_number(model: DataModel, member: Member) -> CType | None:
    if member.bits == 0:
        return None
    if member.bits and member.bits <= 64 and measure(model, member.type).size > 8:
        return Scalar(model.context, "long")
    return member.type
