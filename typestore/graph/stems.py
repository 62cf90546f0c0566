"""A name less the suffixes that compilers and linkers add: `struct.anon.12` is a `struct.anon`."""

from __future__ import annotations

from typestore.core.spelling import number_of
from typestore.core.structs import StructType


def split(name: str) -> tuple[str | None, list[str]]:
    """The stem and the suffixes. All unnamed structs have the stem None, and their number."""
    parts = name.split(".")
    end = len(parts)
    while end > 1 and parts[end - 1].isdigit() and parts[end - 1].isascii():
        end -= 1
    stem = ".".join(parts[:end])
    if stem[:1] == "\0" and number_of(stem) is not None:
        return None, [stem[1:], *parts[end:]]
    return stem, parts[end:]


def stem_of(struct: StructType) -> str | None:
    return split(struct._name or "")[0]


def rank(struct: StructType) -> list[tuple[int, str, str]]:
    """Orders the structs of one stem: no suffix first, then by the value of the suffixes."""
    _, suffixes = split(struct._name or "")
    return [(len(digits.lstrip("0")), digits.lstrip("0"), digits) for digits in suffixes]
