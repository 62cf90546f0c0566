"""x86-64 macOS: System V, as it was before revision 0.98 changed unions with a `long double`."""

from __future__ import annotations

from typestore.c.conventions.x86_64 import SystemV


class AppleX86(SystemV):
    triple = "x86_64-apple-darwin"
    architectures = ("x86_64", "x86_64h", "amd64")
    systems = ("darwin", "macos", "ios")
    environments = ("", "simulator")
    splits_long_double = True
