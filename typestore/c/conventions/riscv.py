"""RISC-V, with 32-bit or 64-bit registers, and with or without hardware doubles.

A struct of one or two scalars, of which one is a float, is passed as those scalars while registers
last. Any other value goes in up to two integer registers, and a larger one by address.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from typestore.c.contents import AGGREGATES, INTEGERS, contents, is_empty
from typestore.c.convention import Convention, in_register
from typestore.c.data_models import DataModel
from typestore.c.passing import Attributes, Passing, Piece
from typestore.description.type_layout import MemberLayout
from typestore.kinds import memoized
from typestore.types.types import FloatType, Type


@dataclass
class _Free:
    integers: int
    floats: int


@dataclass(frozen=True, eq=False)
class RiscV(Convention):
    float_size: int = 8
    """The size of the largest float that goes in a float register."""

    def result(self, t: Type) -> Passing:
        passing = self._with_floats(t, _Free(2, 2)) or self._with_integers(t)
        return self.sret(t) if passing.mode == "reference" else passing

    def arguments(self, types: Sequence[Type], fixed: int, has_sret: bool) -> list[Passing]:
        word, free, passings = self.model.pointer_size, _Free(8 - has_sret, 8), []
        for position, t in enumerate(types):
            passing = self._with_floats(t, free) if position < fixed else None
            if passing is None:
                passing = self._with_integers(t)
                if passing.mode != "ignored":
                    taken = 2 if word < self.contents(t).size <= 2 * word else 1
                    free.integers = max(0, free.integers - taken)
            passings.append(passing)
        return passings

    def result_type(self, result: Passing) -> Type:
        first, second = result.pieces
        is_packed = second.offset % self.model.layout.abi_align(second.type) != 0
        return result.type.context.literal([first.type, second.type], packed=is_packed)

    def _numbers(self, t: Type) -> tuple[Piece, ...]:
        """The one or two scalars that it consists of, if each fits a register."""
        model, pieces = self.model, []
        for number, offset in _flattened(t, model, 0) or ():
            found = self.contents(number)
            if found.size > (self.float_size if found.category == "float" else model.pointer_size):
                return ()
            pieces.append(Piece(in_register(number, model), offset))
        return tuple(pieces)

    def _with_floats(self, t: Type, free: _Free) -> Passing | None:
        pieces = self._numbers(t)
        floats = sum([isinstance(piece.type, FloatType) for piece in pieces])
        if not 0 < floats <= free.floats or len(pieces) - floats > free.integers:
            return None
        free.floats -= floats
        free.integers -= len(pieces) - floats
        return Passing(t, "pieces", pieces) if self.is_aggregate(t) else self.value(t)

    def _with_integers(self, t: Type) -> Passing:
        context, found, word = t.context, self.contents(t), self.model.pointer_size
        if not self.is_aggregate(t) and found.category != "vector":
            # Wider registers hold 32 bits sign-extended, even those of an `unsigned int`.
            is_half = found.category == "integer" and found.size == 4 < word
            return self.value(t, Attributes("signext")) if is_half else self.extended(t)
        if found.size == 0 and is_empty(t, self.model):
            return Passing(t, "ignored")
        if found.size > 2 * word:
            return self.reference(t)
        register = context.integer(8 * word)
        if found.size <= word:
            return self.coerced(t, register)
        is_aligned = found.align == 2 * word
        return self.coerced(
            t, context.integer(16 * word) if is_aligned else context.array(register, 2)
        )


@memoized
def _flattened(t: Type, model: DataModel, before: int) -> list[tuple[Type, int]] | None:
    """The numbers in a part that follows so many others, and their offsets, if all are two."""
    found = contents(t, model)
    if is_empty(t, model):
        return []
    if found.category not in AGGREGATES:
        return [(t, 0)] if found.category in ("float", *INTEGERS) else None
    parts: list[tuple[Type | None, int]]
    if (element := found.element) is not None and found.count:
        parts = [(element, n * found.stride) for n in range(min(found.count, 3))]
    elif found.category in ("struct", "complex"):
        parts = [(_as_number(it, model), it.offset_in_bits // 8) for it in found.members]
    else:
        return None
    numbers: list[tuple[Type, int]] = []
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


def _as_number(member: MemberLayout, model: DataModel) -> Type | None:
    if member.is_bit_field and member.size_in_bits == 0:
        return None
    word = model.pointer_size
    is_narrowed = member.is_bit_field and member.size_in_bits <= 8 * word
    is_wide = contents(member.type, model).size > word
    return member.type.context.integer(8 * word) if is_narrowed and is_wide else member.type
