"""Checks of the plain values in a C type: names, counts and alignments."""

from __future__ import annotations

from collections import Counter

from typestore.errors import InvalidTypeError
from typestore.layout.targets import target_named
from typestore.support.arguments import as_integer
from typestore.types.types import Type


def check_alignment(align: int | None, what: str, largest: int = 2**28) -> None:
    if align is None:
        return
    if not 0 < as_integer(align, what) <= largest or align.bit_count() != 1:
        raise InvalidTypeError(f"{what} must be a power of two, from 1 to {largest:,}")


def check_target(target: str | None) -> None:
    if target is not None:
        target_named(target)


def refuse_repeats(names: list[str], owner: Type, what: str = "members") -> None:
    if len(set(names)) < len(names):
        name, count = Counter(names).most_common(1)[0]
        raise InvalidTypeError(f"{owner:.80} has {count} {what} named {name[:80]!r}")
