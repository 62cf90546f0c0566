"""The attributes of a record or a member that bear on its layout."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from typestore.interop.clang.constants import evaluate
from typestore.interop.clang.libclang import (
    ALIGNED,
    OTHER_ATTRIBUTE,
    PACKED,
    Cursor,
    calls,
    children,
    printed,
)
from typestore.interop.clang.source import Source

_ALIGNMENT = re.compile(
    r"__attribute__\(\(aligned\b|\[\[gnu::aligned\b|\b(_Alignas|alignas)\(|__declspec\(align\("
)
_LITERAL = re.compile(r"(?:__\w+\(+|\[\[gnu::)?\w+\((\d+)[UL]*\)[)\]]*")


class Inexpressible(Exception):
    """The reason why something goes to `skipped`."""


class Attributes(NamedTuple):
    packed: bool = False
    align: int | None = None
    # clang notes `#pragma pack` as an attribute that has no place, and does not give its value.
    may_have_pack: bool = False


class AttributeReader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._alignments: dict[str, int | None] = {}

    def of(self, declarations: Sequence[Cursor]) -> Attributes:
        """A definition inherits from earlier declarations, but is printed without that."""
        if not any(map(calls.Cursor_hasAttrs, declarations)):
            return Attributes()
        found = [it for declaration in declarations for it in children(declaration)]
        kinds = {kind for kind, _, _ in found}
        text = " ".join(map(printed, declarations))
        written = list(_alignments_in(text)) if ALIGNED in kinds else []
        if ALIGNED in kinds and not written:
            raise Inexpressible("libclang does not give the value of its `aligned` attribute")
        return Attributes(
            PACKED in kinds,
            max(map(self._value_of, written), default=0) or None,
            any(kind == OTHER_ATTRIBUTE and not it.location.line for kind, it, _ in found),
        )

    def _value_of(self, attribute: str) -> int:
        if literal := _LITERAL.fullmatch(attribute):
            return int(literal[1])
        if attribute not in self._alignments:
            self._alignments[attribute] = self._evaluate(attribute)
        value = self._alignments[attribute]
        if value is None:
            raise Inexpressible(f"libclang does not give the value of `{attribute}`")
        return value

    def _evaluate(self, attribute: str) -> int | None:
        prelude = f"{attribute} extern char __typestore_aligned;\n"
        question = "__alignof__(__typestore_aligned)"
        # Most need only C's keywords, and an empty text is parsed much sooner.
        for source in (self._source.without_text(), self._source):
            if values := evaluate(source, [question], prelude):
                return int(values[question])
        return None


def is_transparent(declarations: Sequence[Cursor]) -> bool:
    texts = [printed(it) for it in declarations if calls.Cursor_hasAttrs(it)]
    return any(re.search(r"(\(\(|::)transparent_union\b", it) for it in texts)


def _alignments_in(text: str) -> Iterator[str]:
    end = 0
    while start := _ALIGNMENT.search(text, end):
        depth = 0
        for bracket in re.compile(r"[][()]").finditer(text, start.start()):
            depth, end = depth + (1 if bracket[0] in "[(" else -1), bracket.end()
            if not depth:
                break
        yield text[start.start() : end]
