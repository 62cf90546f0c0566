"""A name less the suffixes that compilers and linkers add: `struct.anon.12` is a `struct.anon`."""

from __future__ import annotations

from typestore.types.spelling import number_of
from typestore.types.structs import StructType


def stem_of(name: str) -> str | None:
    """All unnamed structs have the stem None."""
    stem = _without_suffixes(name)
    return None if stem.startswith("\0") and number_of(stem) is not None else stem


def rank(struct: StructType) -> list[tuple[int, str, str]]:
    """Orders the structs of one stem: no suffix first, then by the value of the suffixes."""
    name = struct.name or ""
    stem = stem_of(name)
    suffixes = name[1:].split(".") if stem is None else name[len(stem) :].split(".")[1:]
    return [(len(digits.lstrip("0")), digits.lstrip("0"), digits) for digits in suffixes]


def _without_suffixes(name: str) -> str:
    end = at = len(name)
    while at:
        at -= 1
        character = name[at]
        if character == "." and at + 1 < end:
            end = at
        elif not "0" <= character <= "9":
            break
    return name[:end]
