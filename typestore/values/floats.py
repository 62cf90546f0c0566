"""Numbers to and from the bits of LLVM's float types, by their keywords."""

from __future__ import annotations

import math
import struct
from fractions import Fraction
from numbers import Integral
from typing import Any

# The bits of the exponent and of the fraction.
FORMATS = {
    "half": (5, 10),
    "bfloat": (8, 7),
    "float": (8, 23),
    "double": (11, 52),
    "x86_fp80": (15, 63),
    "fp128": (15, 112),
}


def exact(number: Any) -> Fraction | float:
    """A fraction, except for the values that only a float has: -0.0, infinities and NaN."""
    if isinstance(number, Integral):
        return Fraction(int(number))
    if not hasattr(number, "as_integer_ratio"):
        raise TypeError(f"a float constant must be a number, not {type(number).__name__}")
    try:
        return Fraction(*number.as_integer_ratio()) or float(number)
    except (OverflowError, ValueError):
        return float(number)


def encode(keyword: str, value: Fraction | float) -> int:
    """The bits of the nearest value of the type. A tie goes to the even one."""
    if keyword == "ppc_fp128":
        # The sum of two doubles: the nearest one in the high bits, and the nearest to the rest.
        first = encode("double", value)
        nearest = _double(first)
        rest = Fraction(value) - Fraction(nearest) if math.isfinite(nearest) else 0.0
        return first << 64 | encode("double", rest)
    bits = _encode(value, *FORMATS[keyword])
    if keyword != "x86_fp80":
        return bits
    # This format stores the leading bit, which is 1 unless the exponent is 0.
    top, fraction = divmod(bits, 2**63)
    return top << 64 | bool(top & 0x7FFF) << 63 | fraction


def decode(keyword: str, bits: int) -> float:
    """The nearest Python float."""
    if keyword == "ppc_fp128":
        first, rest = map(_double, divmod(bits, 2**64))
        return first + rest if rest and math.isfinite(first) else first
    exponent_bits, fraction_bits = FORMATS[keyword]
    top, fraction = divmod(bits, 1 << fraction_bits)
    if keyword == "x86_fp80":
        top >>= 1
    sign, exponent = divmod(top, 1 << exponent_bits)
    if exponent == 2**exponent_bits - 1:
        payload = fraction << 52 >> fraction_bits or bool(fraction) << 51
        return _double(sign << 63 | 0x7FF << 52 | payload)
    significand = bool(exponent) << fraction_bits | fraction
    scale = max(exponent, 1) + 1 - 2 ** (exponent_bits - 1) - fraction_bits
    try:
        size = float(significand << scale) if scale >= 0 else significand / (1 << -scale)
    except OverflowError:
        size = math.inf
    return -size if sign else size


def is_finite(keyword: str, bits: int) -> bool:
    if keyword == "ppc_fp128":
        return is_finite("double", bits >> 64)
    exponent_bits, fraction_bits = FORMATS[keyword]
    highest = 2**exponent_bits - 1
    return bool(bits >> fraction_bits + (keyword == "x86_fp80") & highest != highest)


def _double(bits: int) -> float:
    number: float = struct.unpack("<d", bits.to_bytes(8, "little"))[0]
    return number


def _encode(value: Fraction | float, exponent_bits: int, fraction_bits: int) -> int:
    """The bits of an IEEE 754 binary format."""
    infinity = (2**exponent_bits - 1) << fraction_bits
    if isinstance(value, float) or not value:
        is_negative, bits = math.copysign(1, value) < 0, infinity if value else 0
        if math.isnan(value):
            payload = int.from_bytes(struct.pack("<d", value), "little") % 2**52
            bits |= payload << fraction_bits >> 52 or 1 << fraction_bits - 1
    else:
        is_negative, size = value < 0, abs(value)
        exponent = size.numerator.bit_length() - size.denominator.bit_length()
        exponent -= size < Fraction(2) ** exponent
        lowest = 2 - 2 ** (exponent_bits - 1)
        exponent = max(exponent, lowest)
        significand = round(size * Fraction(2) ** (fraction_bits - exponent))
        # The significand's leading bit carries into the exponent, which covers subnormals too.
        bits = min(((exponent - lowest) << fraction_bits) + significand, infinity)
    return is_negative << (exponent_bits + fraction_bits) | bits
