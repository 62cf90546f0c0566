"""Checks of the plain values in a C type: names, counts and alignments."""

from __future__ import annotations

from collections import Counter

import typestore as ts
from typestore.layout.targets import target_named
from typestore.support.arguments import as_integer


def require(value: object, expected: type, what: str) -> None:
    if not isinstance(value, expected) or (expected is int and isinstance(value, bool)):
        raise TypeError(f"{what} must be of class {expected.__name__}, not {shown(value)}")


def shown(value: object) -> str:
    """A wrong argument, for a message. The `repr` of an arbitrary object could fail."""
    return f"{value!r:.80}" if isinstance(value, ts.Type) else type(value).__name__


def check_alignment(align: int | None, what: str, largest: int = 2**28) -> None:
    if align is None:
        return
    if not 0 < as_integer(align, what) <= largest or align.bit_count() != 1:
        raise ts.InvalidTypeError(f"{what} must be a power of two, from 1 to {largest:,}")


def check_target(target: str | None) -> None:
    if target is not None:
        target_named(target)


def refuse_repeats(names: list[str], owner: ts.Type, what: str = "members") -> None:
    if len(set(names)) < len(names):
        name, count = Counter(names).most_common(1)[0]
        raise ts.InvalidTypeError(f"{owner:.80} has {count} {what} named {name[:80]!r}")
