"""A name less the suffixes that compilers and linkers add: `struct.anon.12` is a `struct.anon`."""

from __future__ import annotations

from typestore.core.context import Context
from typestore.core.names import newest
from typestore.core.spelling import number_of
from typestore.core.structs import StructType

_INDEXED = object()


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


def by_stem(context: Context) -> dict[str | None, dict[StructType, None]]:
    """The context's structs by stem, brought up to date. The caller holds the context's lock."""
    index = context._cache("stems")
    for name in reversed(newest(context._named, index.get(_INDEXED, 0))):
        index.setdefault(split(name)[0], {})[context._named[name]] = None
    index[_INDEXED] = len(context._named)
    return index
