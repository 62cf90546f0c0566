"""Writes a number as a constant of a float type that llvmlite has no class for."""

from __future__ import annotations

import math
from fractions import Fraction
from numbers import Integral
from typing import Any

INTRINSIC_NAMES = {"bfloat": "bf16", "x86_fp80": "f80", "fp128": "f128", "ppc_fp128": "ppcf128"}


def format_float(keyword: str, number: Any) -> str:
    """LLVM's hexadecimal form of the nearest value of the type. A tie goes to the even one."""
    value = _exact(number)
    if keyword == "bfloat":
        return f"0xR{_encode(value, 8, 7):04X}"
    if keyword == "x86_fp80":
        # This format stores the leading bit, which is 1 unless the exponent is 0.
        top, fraction = divmod(_encode(value, 15, 63), 2**63)
        return f"0xK{top:04X}{bool(top & 0x7FFF) << 63 | fraction:016X}"
    if keyword == "fp128":
        high, low = divmod(_encode(value, 15, 112), 2**64)
        return f"0xL{low:016X}{high:016X}"
    # A ppc_fp128 is the sum of two doubles: the nearest one, and the nearest to what is left.
    first = _encode(value, 11, 52)
    is_finite = first >> 52 & 0x7FF != 0x7FF
    rest = Fraction(value) - Fraction(float(value)) if is_finite else 0.0
    return f"0xM{first:016X}{_encode(rest, 11, 52):016X}"


def _exact(number: Any) -> Fraction | float:
    """A fraction, except for the values that only a float has: -0.0, infinities and NaN."""
    if isinstance(number, Integral):
        return Fraction(int(number))
    if not hasattr(number, "as_integer_ratio"):
        raise TypeError(f"a float constant must be a number, not {number!r:.80}")
    try:
        return Fraction(*number.as_integer_ratio()) or float(number)
    except (OverflowError, ValueError):
        return float(number)


def _encode(value: Fraction | float, exponent_bits: int, fraction_bits: int) -> int:
    """The bits of an IEEE 754 binary format."""
    infinity = (2**exponent_bits - 1) << fraction_bits
    if isinstance(value, float) or not value:
        is_negative = math.copysign(1, value) < 0
        bits = infinity | math.isnan(value) << (fraction_bits - 1) if value else 0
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
