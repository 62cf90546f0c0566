"""Writes a number as a constant of a float type that llvmlite has no class for."""

from __future__ import annotations

from typing import Any

from typestore.values.floats import encode, exact

INTRINSIC_NAMES = {"bfloat": "bf16", "x86_fp80": "f80", "fp128": "f128", "ppc_fp128": "ppcf128"}


def format_float(keyword: str, number: Any) -> str:
    """LLVM's hexadecimal form of the nearest value of the type. A tie goes to the even one."""
    bits = encode(keyword, exact(number))
    if keyword == "bfloat":
        return f"0xR{bits:04X}"
    if keyword == "x86_fp80":
        return f"0xK{bits:020X}"
    if keyword == "fp128":
        return f"0xL{bits % 2**64:016X}{bits >> 64:016X}"
    return f"0xM{bits:032X}"
