"""What the debug types add without `--source`: names for fields, and a pointer to that option."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache, partial

from typestore.cli import inputs, output, source, source_changes, source_outline
from typestore.cli.changes import Differences
from typestore.debuginfo.source.matching import Group, Matcher, short_name
from typestore.debuginfo.source.records import SourceRecords
from typestore.errors import ParseError, TypeStoreError
from typestore.formats.loading import Loaded
from typestore.formats.printable import display_name
from typestore.layout.placement import Placement, gaps
from typestore.types.structs import StructType

_Holes = tuple[tuple[int, int], ...]


def field_names(
    loaded: Loaded, path: str, placements: Mapping[StructType, Placement | str]
) -> tuple[dict[StructType, dict[int, str]], str | None]:
    """The source's names by field index, and a line if the source's layout is not LLVM's."""
    names, hint = {}, None
    try:
        records = source.read_records(loaded, path)
        matcher, layouts_of = Matcher(records), cache(partial(_source_layouts, records))
        for struct, placement in placements.items():
            if isinstance(placement, str) or not (match := matcher.match(struct, placement)):
                continue
            names[struct] = match.names
            if hint is None and not _agrees(placement, layouts_of(match.group)):
                name = display_name(struct.name or "")[:200]
                hint = f"the source's layout of {name} differs from LLVM's; see it with --source"
    except ParseError as error:
        output.warn(_fault(path, error, "member names are left out"))
        return {}, None
    return names, hint


def _fault(path: str, error: ParseError, consequence: str) -> str:
    return f"{inputs.title(path)}:{error.line}:{error.column}: {consequence}: {error.message}"


def _agrees(placement: Placement, layouts: Mapping[_Holes, set[tuple[int, int]]]) -> bool:
    align = 8 * (placement.align or 1)
    return any(least <= align <= most for least, most in layouts.get(_holes(placement), ()))


def _source_layouts(records: SourceRecords, group: Group) -> dict[_Holes, set[tuple[int, int]]]:
    """The bounds of the records' alignments, by their holes.

    Records with bit-fields or variants are left out, since no LLVM type shows those.
    """
    layouts: dict[_Holes, set[tuple[int, int]]] = {}
    for record in group.records:
        body, placement = records.body(record), source.place(records, record)
        if body is None or isinstance(placement, str):
            continue
        if not body.variants and not any(it.is_bit_field for it in body.members):
            facts = records.facts.of(record)
            layouts.setdefault(_holes(placement), set()).add((facts.least_align, facts.most_align))
    return layouts


def _holes(placement: Placement) -> _Holes:
    # An unnamed struct inside a record is a struct of its own for LLVM, so its holes do not count.
    return tuple(gaps(placement.spans, 0, 8 * placement.size))


def for_missing_names(loaded: Loaded, path: str, patterns: Sequence[str]) -> str:
    """The end of a message, if the debug types have a record that LLVM's types lack."""
    try:
        records = source.read_records(loaded, path)
        by_name = records.by_name()
        if any(source.matching_names(records, by_name, it) for it in patterns or ["*"]):
            return f"; the debug types have {'it' if patterns else 'some'}, so try --source"
    except TypeStoreError:
        pass
    return ""


def for_diff(files: Sequence[tuple[Loaded, str]], found: Differences) -> str | None:
    """A line, if a record changed in the source and its LLVM type did not."""
    outlines = []
    for loaded, path in files:
        try:
            outlines.append(source_outline.Outline(source.read_records(loaded, path)))
        except ParseError as error:
            return _fault(path, error, "the debug types are not compared")
        except TypeStoreError:
            return None
    reported = {short_name(it) for it in (*found.changed, *found.added, *found.removed)}
    for name in source_changes.compare(*outlines).changed:
        if short_name(name) not in reported:
            return (
                f"the debug types show that {display_name(name)[:200]} changed, which LLVM's types "
                "do not; compare them with --source"
            )
    return None
