"""x86-64 Android: System V, but a `long double` is a 128-bit float in one SSE register."""

from __future__ import annotations

from typestore.c.conventions.x86_64 import SystemV


class Android(SystemV):
    triple = "x86_64-unknown-linux-android"
    systems = ("linux",)
    environments = ("android", "ohos")
    long_double = "fp128"
