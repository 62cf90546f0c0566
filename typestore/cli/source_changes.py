"""Works out how the source's records differ between two builds."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from typestore.cli import source
from typestore.cli.changes import Differences
from typestore.debuginfo.source.records import Body, Member, SourceRecords
from typestore.formats.printable import printable
from typestore.support.traversal import postorder

_MAX_TYPE_LENGTH = 120


class _Part(NamedTuple):
    """A member, a base or a variant. Each figure is spelled as the report shows it."""

    figures: dict[str, str]
    # The name of the record that it holds by value.
    holds: str | None = None


class _Record(NamedTuple):
    figures: dict[str, str]
    parts: dict[str, _Part]


Outline = dict[str, _Record]


def outline(records: SourceRecords) -> Outline:
    """All that is compared, for each record."""
    found = {}
    for name, named in source.select(records, ()).items():
        body, align = records.body(named), records.align(named)
        figures = {
            "size": _amount(body.size) if body else "not constant",
            "alignment": str(align or "unknown"),
        }
        found[name] = _Record(figures, _numbered(_parts(records, body, "")) if body else {})
    return found


def compare(old: Outline, new: Outline) -> Differences:
    """Pairs records, and their members, by name."""
    shared = [name for name in new if name in old]
    holders: dict[str | None, list[str]] = {}
    for name in shared:
        for part in new[name].parts.values():
            holders.setdefault(part.holds, []).append(name)
    different = [name for name in shared if any(_changes(old[name], new[name], set()))]
    changed = set(postorder(different, lambda name: holders.get(name, [])))
    return Differences(
        [name for name in new if name not in old],
        [name for name in old if name not in new],
        {it: [*map(printable, _changes(old[it], new[it], changed))] for it in sorted(changed)},
    )


def _changes(old: _Record, new: _Record, changed: set[str]) -> Iterator[str]:
    yield from _moves(old.figures, new.figures)
    for label, part in old.parts.items():
        if label not in new.parts:
            yield f"{label} removed{_details(part)}"
    for label, part in new.parts.items():
        if label not in old.parts:
            yield f"{label} added{_details(part)}"
            continue
        notes = _moves(old.parts[label].figures, part.figures)
        if part.holds in changed:
            notes.append(f"holds {_cut(part.holds)}, which changed")
        if notes:
            yield f"{label}: {', '.join(notes)}"


def _moves(old: dict[str, str], new: dict[str, str]) -> list[str]:
    return [f"{it} {_cut(old[it])} -> {_cut(new[it])}" for it in new if old[it] != new[it]]


def _details(part: _Part) -> str:
    details = ", ".join(f"{what} {_cut(value)}" for what, value in part.figures.items())
    return details and f": {details}"


def _cut(text: str) -> str:
    return text if len(text) <= _MAX_TYPE_LENGTH else text[: _MAX_TYPE_LENGTH - 3] + "..."


def _numbered(parts: Iterator[tuple[str, _Part]]) -> dict[str, _Part]:
    """Unnamed members share a label, so those after the first get a number."""
    found, seen = {}, Counter[str]()
    for label, part in parts:
        seen[label] += 1
        found[label if seen[label] == 1 else f"{label} #{seen[label]}"] = part
    return found


def _parts(records: SourceRecords, body: Body, prefix: str) -> Iterator[tuple[str, _Part]]:
    for member in body.members:
        yield from _member(records, member, prefix, "tag" if body.variants else "(unnamed)")
    for name in body.virtual_bases:
        yield f"virtual base {prefix}{name}", _Part({}, name)
    for variant in body.variants:
        tag = "any other" if variant.tag is None else str(variant.tag)
        yield f"variant {prefix}{variant.name}", _Part({"tag": tag})
        for member in variant.members:
            yield from _member(records, member, f"{prefix}{variant.name}.", "(unnamed)")


def _member(
    records: SourceRecords, member: Member, prefix: str, if_unnamed: str
) -> Iterator[tuple[str, _Part]]:
    # The members of an anonymous struct or union are used as the enclosing record's own.
    if member.name or not member.inner:
        figures = {} if member.is_base else {"type": records.expanded.of(member.type)}
        byte, bit = divmod(member.offset, 8)
        figures["offset"] = f"{byte}:{bit}" if bit else str(byte)
        figures["size"] = _amount(member.size)
        held = records.facts.of(member.type).record
        label = f"{'base' if member.is_base else 'member'} {prefix}{member.name or if_unnamed}"
        yield label, _Part(figures, records.names.of(held) if held else None)
    if member.inner:
        yield from _parts(records, member.inner, prefix + (member.name and f"{member.name}."))


def _amount(bits: int) -> str:
    return f"{bits} bit{'s' * (bits != 1)}" if bits % 8 else str(bits // 8)
