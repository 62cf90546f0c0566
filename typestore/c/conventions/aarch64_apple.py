"""AArch64 on macOS and iOS: where Apple departs from Arm's standard."""

from __future__ import annotations

from typestore.c.conventions.aarch64 import AArch64
from typestore.c.passing import Passing
from typestore.c.types import CType


class AArch64Apple(AArch64):
    triple = "arm64-apple-darwin"
    spellings = r"(aarch64|arm64)-apple-(darwin|macosx?|ios)[\d.]*(-simulator)?"
    long_double = "double"
    char_is_signed = True
    unnamed_bit_fields_align = False

    def scalar(self, t: CType) -> Passing:
        return self.extended(t)

    def argument_align(self, t: CType) -> int:
        return max(self.align_of(t), 8)

    def float_attributes(self, t: CType) -> tuple[str, ...]:
        return ()
