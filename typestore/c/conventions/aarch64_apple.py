"""AArch64 on macOS and iOS: where Apple departs from Arm's standard."""

from __future__ import annotations

import typestore as ts
from typestore.c.conventions.aarch64 import AArch64
from typestore.c.passing import Passing


class AArch64Apple(AArch64):
    triple = "arm64-apple-darwin"
    systems = ("darwin", "macos", "ios")
    environments = ("", "simulator")
    long_double = "double"
    char_is_signed = True
    unnamed_bit_fields_align = False
    aligns_by_members = False

    def scalar(self, t: ts.Type) -> Passing:
        return self.extended(t)
