"""One number, boolean or pointer, to and from the unsigned integer that its bits are."""

from __future__ import annotations

import operator
import struct
from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction
from typing import Any, NamedTuple

from typestore.description.type_layout import TypeLayout
from typestore.errors import InvalidValueError
from typestore.support.arguments import show_int
from typestore.types.spelling import brief
from typestore.types.types import FloatType, IntegerType, Type
from typestore.values import floats
from typestore.values.walking import Path, Target, place

__all__ = ["Target"]

CATEGORIES = ("integer", "boolean", "float", "pointer")
_INTEGER_CODES = {8: "b", 16: "h", 32: "i", 64: "q"}
_FLOAT_CODES = {"half": "e", "float": "f", "double": "d"}


class Scalar(NamedTuple):
    """Its value is the low `width` of `bits` bits. `keyword` names the format of a float."""

    type: Type
    category: str
    bits: int
    width: int
    is_signed: bool
    unused: range
    keyword: str | None = None
    has_swapped_halves: bool = False

    def in_bits(self, bits: int) -> Scalar:
        """As a bit-field, or as an element of a vector whose elements share bytes."""
        return self._replace(bits=bits, width=min(bits, self.width), unused=range(0))

    @property
    def code(self) -> str | None:
        """Its letter in the module `struct`, if it has one and every value is allowed."""
        if self.unused or self.width != self.bits or self.category == "boolean":
            return None
        if self.keyword is not None:
            return _FLOAT_CODES.get(self.keyword)
        code = _INTEGER_CODES.get(self.width)
        return code if code is None or self.is_signed else code.upper()

    def encode(self, value: Any, path: Path) -> int:
        if getattr(value, "shape", None) == ():  # A scalar of numpy's.
            value = value.item()
        bits = (
            self._from_integer(value, path) if not self.keyword else self._from_float(value, path)
        )
        if bits in self.unused:
            raise InvalidValueError(f"{place(path)} is {_shown(value)}, {self._never}")
        return bits

    def decode(self, bits: int, path: Path) -> int | float:
        if bits in self.unused or (self.category == "boolean" and bits > 1):
            raise InvalidValueError(f"{place(path)} holds {show_int(bits)}, {self._never}")
        if self.keyword is not None:
            return floats.decode(self.keyword, self._swapped(bits))
        if self.category == "boolean":
            return bool(bits)
        bits &= (1 << self.width) - 1
        return bits - (bits >> self.width - 1 << self.width) if self.is_signed else bits

    @property
    def _never(self) -> str:
        return f"which {brief(self.type)} never holds"

    def _from_integer(self, value: Any, path: Path) -> int:
        try:
            number = operator.index(value)
        except TypeError:
            wanted = "a bool" if self.category == "boolean" else "an int"
            raise TypeError(f"{place(path)} must be {wanted}, not {type(value).__name__}") from None
        width = 1 if self.category == "boolean" else self.width
        lowest = -(1 << width - 1) if self.is_signed else 0
        if not 0 <= number - lowest < 1 << width:
            raise InvalidValueError(
                f"{place(path)} is {show_int(number)}, which does not fit: it must be from "
                f"{show_int(lowest)} to {show_int(lowest + (1 << width) - 1)}"
            )
        return number & (1 << width) - 1

    def _from_float(self, value: Any, path: Path) -> int:
        assert self.keyword is not None
        if self.keyword in _FLOAT_CODES and are_plain_floats([value]):
            with suppress(OverflowError):
                return int.from_bytes(struct.pack(f">{_FLOAT_CODES[self.keyword]}", value))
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
        return bits % 2**64 << 64 | bits >> 64 if self.has_swapped_halves else bits


def scalar_of(t: Type, found: TypeLayout, layout: Target) -> Scalar:
    held = t
    while (inner := layout.type_layout(held).llvm_type) not in (None, held):
        assert inner is not None
        held = inner
    bits, is_signed = 8 * layout.store_size(t), found.is_signed and found.category == "integer"
    width = held.width if isinstance(held, IntegerType) else bits
    keyword = str(held) if isinstance(held, FloatType) else None
    # The larger double of a ppc_fp128 comes first in either byte order.
    is_swapped = keyword == "ppc_fp128" and not layout.is_big_endian
    unused = found.unused_values
    return Scalar(t, found.category, bits, width, is_signed, unused, keyword, is_swapped)


def is_unused(bits: int, unused: range, width: int) -> bool:
    """The range may run past the highest number of this width, and then goes on from 0."""
    return bits in unused or bits + (1 << width) in unused


def are_plain_floats(items: Iterable[Any]) -> bool:
    """Whether the module `struct` would get them right: it rounds twice, and changes a NaN."""
    return all(
        it == it if type(it) is float else type(it) is int and abs(it) <= 2**53 for it in items
    )


def _shown(number: object) -> str:
    if isinstance(number, int | Fraction):
        return show_int(int(number))
    return f"{number!s:.40}"
