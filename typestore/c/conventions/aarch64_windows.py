"""AArch64 Windows: MSVC's records, and Arm's calls. A variadic one passes no record as floats."""

from __future__ import annotations

from typestore.c.conventions.aarch64 import AArch64


class AArch64Windows(AArch64):
    triple = "aarch64-pc-windows-msvc"
    systems = ("windows",)
    environments = ("msvc",)
    long_size = 4
    long_double = "double"
    char_is_signed = True
    record_rules = "msvc"
    aligns_by_members = False
    has_variadic_rules = True
