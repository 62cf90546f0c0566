"""Finds the records that an LLVM struct may have been made from, and its fields' names."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from typestore.debuginfo.layouts.catalog import DebugCatalog
from typestore.debuginfo.layouts.nodes import Node, child, number, text
from typestore.description.type_layout import TypeLayout
from typestore.graph.stems import stem_of
from typestore.reports.catalog import Base
from typestore.reports.placement import padding_of

_KEYWORD = re.compile(r"^(?:struct|class|union)\.")
_BRACKET = re.compile("([<>])")


class Match(NamedTuple):
    """`names` is by field index, and is empty unless all the records that fit agree on it."""

    # The records of the struct's name and size. At least one of them fits it.
    group: Group
    names: dict[int, str]


class _Outline(NamedTuple):
    """What matching looks at in a record. Many instances of a template have the same one."""

    # Each one's name, offset and size in bits, and whether it is a bit-field.
    members: tuple[tuple[str | None, int, int, bool], ...]
    separator: str


class Matcher:
    """Nothing in a module ties a struct to its debug type, so they are matched by name and size."""

    def __init__(self, records: DebugCatalog) -> None:
        self._catalog = records
        self._records: dict[tuple[str, int], list[Node]] = {}
        self._in_scope: dict[tuple[str, int], dict[str, list[Node]]] = {}
        self._groups: dict[tuple[str, int, str | None], Group] = {}
        # clang calls an unnamed struct after its typedef, or else "anon".
        for named in (*records.named, *records.unnamed):
            record = records.record_of(named)
            key = (_path(text(named, "name") or "anon")[-1], number(record, "size"))
            self._records.setdefault(key, []).append(record)

    def match(self, struct_name: str, found: TypeLayout) -> Match | None:
        *scopes, name = _path(_without_decoration(struct_name))
        scope = "".join(scopes[-1:])
        key = (name, 8 * found.size)
        if key not in self._records:
            return None
        if key not in self._in_scope:
            self._in_scope[key] = {}
            for record in self._records[key]:
                own_scope = _path(text(child(record, "scope"), "name"))[-1]
                self._in_scope[key].setdefault(own_scope, []).append(record)
        in_scope = self._in_scope[key].get(scope)
        group = (*key, scope if in_scope else None)
        if group not in self._groups:
            self._groups[group] = Group(self._catalog, in_scope or self._records[key])
        return self._groups[group].match(tuple([it[2:4] for it in found.members]))


class Group:
    """Records of one name and size, indexed so that a struct is not tried against each of them."""

    def __init__(self, catalog: DebugCatalog, records: list[Node]) -> None:
        self._catalog = catalog
        layouts = {it: catalog.layout_of(it) for it in records}
        self._layouts = {it: found for it, found in layouts.items() if not isinstance(found, str)}
        outlines = dict.fromkeys(map(_outline, self._layouts.values()))
        uses = Counter(start for it in outlines for start in _needed_starts(it))
        self._by_rarest_start: dict[int | None, list[_Outline]] = {}
        for outline in outlines:
            rarest = min(_needed_starts(outline), key=uses.__getitem__, default=None)
            self._by_rarest_start.setdefault(rarest, []).append(outline)
        self._matches: dict[tuple[tuple[int, int], ...], Match | None] = {}

    def match(self, fields: tuple[tuple[int, int], ...]) -> Match | None:
        """`fields` has each field's offset and size in bits."""
        if fields not in self._matches:
            fitting = self._fitting(fields)
            names = next(fitting, None)
            if names is not None and any(other != names for other in fitting):
                names = {}
            self._matches[fields] = None if names is None else Match(self, names)
        return self._matches[fields]

    def agrees_with(self, struct: TypeLayout) -> bool:
        """Whether one of the records has the struct's holes, and may have its alignment."""
        bounds = self._align_bounds.get(tuple(padding_of(struct)), ())
        return any(least <= 8 * struct.align <= most for least, most in bounds)

    def alignments(self) -> dict[int | None, int]:
        """In bytes: for the member at each offset, and under None for the whole."""
        found: dict[int | None, int] = {}
        for record, layout in self._layouts.items():
            asked = [(it.offset_in_bits, self._catalog.align_of(it)) for it in layout.members]
            for at, align in [*asked, (None, self._catalog.facts.of(record).usual_align // 8)]:
                found[at] = max(found.get(at, 1), align)
        return found

    @cached_property
    def _align_bounds(self) -> dict[tuple[tuple[int, int], ...], set[tuple[int, int]]]:
        """By the records' holes. No LLVM type shows bit-fields or variants."""
        bounds: dict[tuple[tuple[int, int], ...], set[tuple[int, int]]] = {}
        for record, layout in self._layouts.items():
            if not layout.variants and not any(it.is_bit_field for it in layout.members):
                facts, holes = self._catalog.facts.of(record), tuple(padding_of(layout))
                bounds.setdefault(holes, set()).add((facts.least_align, facts.most_align))
        return bounds

    def _fitting(self, fields: Sequence[tuple[int, int]]) -> Iterator[dict[int, str]]:
        sized = {offset: index for index, (offset, size) in enumerate(fields) if size}
        for start in (*sized, None):
            for outline in self._by_rarest_start.get(start, ()):
                if all(it in sized for it in _needed_starts(outline)):
                    yield _names(outline, fields, sized)


def short_name(name: str) -> str:
    """What a struct's name shares with its record's: `vector` for `class.std::vector.12`."""
    return _path(_without_decoration(name))[-1]


def _without_decoration(name: str) -> str:
    return _KEYWORD.sub("", stem_of(name) or "")


def _path(name: str) -> list[str]:
    """`std::vector<int>::iterator` gives `std`, `vector` and `iterator`."""
    outside, depth = [], 0
    for part in _BRACKET.split(name):
        depth += {"<": 1, ">": -1}.get(part, 0)
        if depth == 0 and part != ">":
            outside.append(part)
    return "".join(outside).split("::")


def _outline(record: TypeLayout) -> _Outline:
    members = [(it.name, *it[2:5]) for it in record.members if not isinstance(it, Base)]
    return _Outline(tuple(members), " | " if record.category == "union" else ", ")


def _needed_starts(outline: _Outline) -> Iterator[int]:
    return (offset for _, offset, size, in_bits in outline.members if size and not in_bits)


def _names(
    outline: _Outline, fields: Sequence[tuple[int, int]], sized: dict[int, int]
) -> dict[int, str]:
    """Bit-fields share a field, and so do the members of a union."""
    starts = list(sized)
    empty = {
        offset: index for index, (offset, size) in reversed(list(enumerate(fields))) if not size
    }
    names: dict[int, list[str]] = {}
    for name, start, bits, _ in outline.members:
        if not bits:
            index = empty.get(start)
        elif at := bisect_right(starts, start):
            index = sized[starts[at - 1]]
            index = index if start < sum(fields[index]) else None
        else:
            index = None
        if index is not None and name:
            names.setdefault(index, []).append(name)
    return {index: outline.separator.join(found) for index, found in names.items()}
