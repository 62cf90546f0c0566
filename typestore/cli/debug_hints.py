"""What the debug types add without `--source`: names for fields, and a pointer to that option."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress

from typestore.cli import debug_records, inputs, output
from typestore.debuginfo.layouts.matching import Match, Matcher, short_name
from typestore.description.type_layout import TypeLayout
from typestore.errors import ParseError, TypeStoreError
from typestore.formats.loading import Loaded
from typestore.formats.printable import printable
from typestore.reports.comparing import Build, Differences, compare


def matches(
    loaded: Loaded, path: str, layouts: Mapping[str, TypeLayout | str]
) -> tuple[dict[str, Match], str | None]:
    """The records that each struct fits, and a line if the source's layout is not LLVM's."""
    found, hint = {}, None
    try:
        matcher = Matcher(debug_records.read_records(loaded, path))
        for name, layout in layouts.items():
            if not isinstance(layout, str) and (match := matcher.match(name, layout)):
                found[name] = match
                if hint is None and not match.group.agrees_with(layout):
                    shown = printable(name)[:200]
                    hint = (
                        f"the source's layout of {shown} differs from LLVM's; see it with --source"
                    )
    except ParseError as error:
        place = f"{inputs.title(path)}:{error.line}:{error.column}"
        output.warn(f"{place}: member names are left out: {error.message}")
        return {}, None
    return found, hint


def for_missing_names(loaded: Loaded, path: str, patterns: Sequence[str]) -> str:
    """The end of a message, if the debug types have a record that LLVM's types lack."""
    with suppress(TypeStoreError):
        records = debug_records.read_records(loaded, path)
        by_name = records.by_name()
        if any(debug_records.matching_names(records, by_name, it) for it in patterns or ["*"]):
            return f"; the debug types have {'it' if patterns else 'some'}, so try --source"
    return ""


def hidden_changes(files: Sequence[tuple[Loaded, str]], found: Differences) -> dict[str, list[str]]:
    """The records that changed in the source, though their LLVM types did not."""
    builds = []
    for loaded, path in files:
        with inputs.blaming(path):
            builds.append(Build(debug_records.read_records(loaded, path)))
    reported = {short_name(it) for it in (*found.changed, *found.added, *found.removed)}
    return {
        f"{name} in the source": lines
        for name, lines in compare(*builds).changed.items()
        if short_name(name) not in reported
    }
