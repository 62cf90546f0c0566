"""x86-64 MinGW: Windows' calls and bit-fields, but gcc's other rules and its `long double`."""

from __future__ import annotations

from typestore.c.conventions.x86_64_windows import Windows


class MinGW(Windows):
    triple = "x86_64-w64-windows-gnu"
    environments = ("gnu",)
    long_double = "x86_fp80"
    record_rules = "mingw"
