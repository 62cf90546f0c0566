"""AArch64 Windows: MSVC's records, and Arm's calls. A variadic one passes no record as floats."""

from __future__ import annotations

import typestore as ts
from typestore.c.contents import contents
from typestore.c.convention import Convention
from typestore.c.conventions.aarch64 import AArch64


class AArch64Windows(AArch64):
    triple = "aarch64-pc-windows-msvc"
    systems = ("windows",)
    environments = ("msvc",)
    long_size = 4
    long_double = "double"
    char_is_signed = True
    record_rules = "msvc"

    def when_variadic(self) -> Convention:
        return _VARIADIC

    def argument_align(self, t: ts.Type) -> int:
        return max(contents(t, self).align, 8)

    def float_attributes(self, t: ts.Type) -> tuple[str, ...]:
        return ()


class _Variadic(AArch64Windows):
    passes_records_as_floats = False


_VARIADIC = _Variadic()
