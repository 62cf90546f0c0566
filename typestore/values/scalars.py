"""One number, boolean or pointer, of any width, to and from the unsigned integer that its bits are.

This is the whole rule, with its messages. A `Word` does the same for the usual numbers.
"""

from __future__ import annotations

import operator
from fractions import Fraction
from typing import Any, NamedTuple, Protocol

from typestore.description.checking import Measurer
from typestore.description.type_layout import TypeLayout
from typestore.errors import InvalidValueError, UnsizedTypeError, UnsupportedTypeError
from typestore.support.arguments import show_int
from typestore.types.spelling import brief
from typestore.types.types import FloatType, IntegerType, Type
from typestore.values import floats
from typestore.values.bits import read_bits, write_bits
from typestore.values.memory import Memory, Word
from typestore.values.paths import Path, place

CATEGORIES = ("integer", "boolean", "float", "pointer")


class Target(Measurer, Protocol):
    _plans_key: str

    @property
    def is_big_endian(self) -> bool: ...


class Scalar(NamedTuple):
    """Its value is the low `width` of `bits` bits. `keyword` names the format of a float."""

    type: Type
    category: str
    is_big_endian: bool
    bits: int
    width: int
    is_signed: bool = False
    unused: range = range(0)
    valid: tuple[int, int] | None = None
    align: int = 1
    """What a pointer is a multiple of."""
    keyword: str | None = None

    def in_bits(self, bits: int) -> Scalar:
        """As a bit-field, or as an element of a vector whose elements share bytes."""
        return self._replace(bits=bits, width=min(bits, self.width), unused=range(0))

    @property
    def takes_any_bits(self) -> bool:
        return self.width == self.bits and not (self.unused or self.valid or self.align > 1)

    @property
    def limits(self) -> tuple[int, int]:
        lowest = -(1 << self.width >> 1) if self.is_signed else 0
        highest = lowest + (1 << self.width) - 1
        low, high = self.valid or (lowest, highest)
        return max(low, lowest), min(high, highest)

    def valid_run(self) -> tuple[int, int]:
        """Two integers with no unused one between them. Others may be valid too."""
        low, high = self.limits
        if self.unused:
            first, last = sorted((self.unused[0], self.unused[-1]))
            shifts = [0, 1 << self.bits]
            for shift in shifts + [it + (1 << self.width) for it in shifts if low < 0]:
                if first - shift <= high and last - shift >= low:
                    sides = (low, first - shift - 1), (last - shift + 1, high)
                    low, high = max(sides, key=lambda it: it[1] - it[0])
        return low, high

    def as_word(self) -> Word | None:
        if not 0 < self.bits <= 64:
            return None
        if self.keyword is not None:
            fraction_bits = floats.FORMATS[self.keyword][1]
            return None if self.unused else Word(self.bits, self.is_big_endian, fraction_bits)
        low, high = self.valid_run()
        form = self.bits, self.is_big_endian, 0, self.width, self.is_signed
        is_boolean = self.category == "boolean"
        return Word(*form, is_boolean, low, high, self.align) if low <= high else None

    def load(self, memory: Memory, offset: int) -> int:
        around = memory.get_bytes(offset, (offset % 8 + self.bits + 7) // 8)
        return read_bits(around, offset % 8, self.bits, self.is_big_endian, False)

    def store(self, memory: Memory, offset: int, bits: int) -> None:
        around = bytearray(memory.get_bytes(offset, (offset % 8 + self.bits + 7) // 8))
        write_bits(around, offset % 8, self.bits, self.is_big_endian, bits)
        memory.set_bytes(offset, around)

    def encode(self, value: Any, path: Path) -> int:
        bits = self._from_float(value, path) if self.keyword else self._from_integer(value, path)
        if self.decode(bits) is None:
            raise InvalidValueError(f"{place(path)} is {_shown(value)}, {self._why_not(bits)}")
        return bits

    def decode(self, bits: int) -> int | float | None:
        """None if the bits are no value of it."""
        if is_unused(bits, self.unused, self.bits) or bits % self.align:
            return None
        if self.keyword is not None:
            return floats.decode(self.keyword, self._swapped(bits))
        if self.category == "boolean":
            return bool(bits) if bits < 2 else None
        number, (low, high) = self._number(bits), self.limits
        return number if low <= number <= high else None

    def refusal(self, bits: int, path: Path) -> InvalidValueError:
        """For bits that `decode` does not take."""
        shown = show_int(bits if bits >> self.width else self._number(bits))
        return InvalidValueError(f"{place(path)} holds {shown}, {self._why_not(bits)}")

    def _why_not(self, bits: int) -> str:
        reason = f": it must be aligned to {self.align:,}" if bits % self.align else ""
        return f"which {brief(self.type)} never holds{reason}"

    def _number(self, bits: int) -> int:
        bits &= (1 << self.width) - 1
        return bits - (bits << 1 & 1 << self.width) if self.is_signed else bits

    def _from_integer(self, value: Any, path: Path) -> int:
        try:
            number = operator.index(value)
        except TypeError:
            wanted = "a bool" if self.category == "boolean" else "an int"
            raise TypeError(f"{place(path)} must be {wanted}, not {type(value).__name__}") from None
        low, high = self.limits
        if not low <= number <= high:
            raise InvalidValueError(
                f"{place(path)} is {show_int(number)}, which does not fit: it must be from "
                f"{show_int(low)} to {show_int(high)}"
            )
        return number & (1 << self.width) - 1

    def _from_float(self, value: Any, path: Path) -> int:
        assert self.keyword is not None
        try:
            number = floats.exact(value)
        except TypeError:
            raise TypeError(f"{place(path)} must be a float, not {type(value).__name__}") from None
        bits = floats.encode(self.keyword, number)
        if isinstance(number, Fraction) and not floats.is_finite(self.keyword, bits):
            raise InvalidValueError(
                f"{place(path)} is {_shown(value)}, which does not fit in a {self.keyword}"
            )
        return self._swapped(bits)

    def _swapped(self, bits: int) -> int:
        """The larger double of a ppc_fp128 comes first in either byte order."""
        is_swapped = self.keyword == "ppc_fp128" and not self.is_big_endian
        return bits % 2**64 << 64 | bits >> 64 if is_swapped else bits


def scalar_of(t: Type, found: TypeLayout, layout: Target) -> Scalar:
    held = t
    while (inner := layout.type_layout(held).llvm_type) not in (None, held):
        assert inner is not None
        held = inner
    category, bits = found.category, 8 * layout.store_size(t)
    width = 1 if category == "boolean" else held.width if isinstance(held, IntegerType) else bits
    return Scalar(
        *(t, category, layout.is_big_endian, bits, width),
        is_signed=found.is_signed and category == "integer",
        unused=found.unused_values,
        valid=found.valid,
        align=_pointee_align(found, layout),
        keyword=str(held) if isinstance(held, FloatType) else None,
    )


def is_unused(bits: int, unused: range, width: int) -> bool:
    """The range may run past the highest number of this width, and then goes on from 0."""
    return bits in unused or bits + (1 << width) in unused


def _pointee_align(found: TypeLayout, layout: Target) -> int:
    if not found.is_aligned or found.element is None:
        return 1
    try:
        return layout.abi_align(found.element)
    except (UnsizedTypeError, UnsupportedTypeError):
        return 1


def _shown(number: object) -> str:
    if isinstance(number, int | Fraction):
        return show_int(int(number))
    return f"{number!s:.40}"
