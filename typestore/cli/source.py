"""The `--source` option: a file's records, as its debug types describe them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from typestore.cli import inputs, progress
from typestore.cli.output import UsageError
from typestore.debuginfo.source.nodes import Node
from typestore.debuginfo.source.placing import spans_of
from typestore.debuginfo.source.records import Body, Member, SourceRecords
from typestore.formats.loading import Loaded
from typestore.layout.placement import Placement
from typestore.types.context import Context

_FULL_DEBUG_INFO = re.compile(r"emissionKind\s*(?::\s*FullDebug|=\s*Full)")
_KEYWORD = re.compile(r"^%?(?:struct|class|union)[. ]")


def read_records(loaded: Loaded, path: str) -> SourceRecords:
    """Raises ParseError now or later, since an LLVM text's nodes are parsed on first use."""
    progress.step(f"reading the debug types of {inputs.title(path)}")
    if loaded.format == "llvm":
        from typestore.debuginfo.llvm.index import index_llvm

        return SourceRecords(index_llvm(loaded.text))
    from typestore import debuginfo

    if loaded.format == "mlir":
        return SourceRecords(debuginfo.parse_mlir(Context(), loaded.text).nodes)
    return SourceRecords(debuginfo.nodes_of(loaded.context))


def require_records(loaded: Loaded, path: str) -> SourceRecords:
    """As `read_records`, but a file with no debug types is an error, and not an empty result."""
    records = read_records(loaded, path)
    if not records.named and not _FULL_DEBUG_INFO.search(loaded.text):
        advice = {
            "llvm": "compile it with -g",
            "mlir": "compile it with -g, and print it with --mlir-print-debuginfo",
            "archive": "use the module that it was made from, compiled with -g",
        }
        raise UsageError(
            f"{inputs.title(path)} has no debug types for --source; {advice[loaded.format]}"
        )
    return records


def select(records: SourceRecords, patterns: Sequence[str]) -> dict[str, Node]:
    """The records that the NAME arguments ask for. With no NAME, all of them."""
    by_name = records.by_name()
    names = [] if patterns else list(by_name)
    for pattern in map(inputs.as_utf_8, patterns):
        names += matching_names(records, by_name, pattern) or _refuse(records, by_name, pattern)
    chosen = {}
    for name in names:
        first, _, number = name.rpartition(" #") if name not in by_name else (name, "", "")
        different = _different(records, by_name[first])
        numbered = {f"{first} #{at + 1}" if at else first: it for at, it in enumerate(different)}
        if number and name not in numbered:
            _refuse(records, by_name, name)
        chosen.update({name: numbered[name]} if number else numbered)
    return chosen


def matching_names(records: SourceRecords, names: dict[str, list[Node]], pattern: str) -> list[str]:
    """Tries the whole name, the name without its first scopes, a typedef, and last a glob."""
    if pattern in names or re.sub(r" #\d+\Z", "", pattern) in names:
        return [pattern]
    pattern = _KEYWORD.sub("", pattern)
    return (
        [pattern] * (pattern in names)
        or [it for it in names if it.endswith("::" + pattern)]
        or [it for it in records.behind_typedef(pattern) if it in names]
        or [it for it in names if fnmatchcase(it, pattern)]
        or [it for it in names if fnmatchcase(it, "*::" + pattern)]
    )


def _refuse(records: SourceRecords, names: dict[str, list[Node]], pattern: str) -> list[str]:
    if matching_names(records, records.by_name(defined=False), pattern):
        raise UsageError(
            f"the debug types only declare {pattern!r}; use a module that defines it, or for C++ "
            "compile with -fstandalone-debug"
        )
    short = {name.partition("<")[0].rpartition("::")[2]: name for name in names}
    advice = inputs.suggestion(pattern, list(names), short, "layout --source")
    raise UsageError(f"no record in the debug types is called {pattern!r}{advice}")


def _different(records: SourceRecords, namesakes: list[Node]) -> list[Node]:
    """Linked modules repeat the records of a header, and those copies are shown once."""
    if len(namesakes) == 1:
        return namesakes
    found: dict[str, Node] = {}
    for named in namesakes:
        body = records.body(named)
        types = [records.expanded.of(it.type) for it in body.members] if body else []
        found.setdefault(repr((figures(records, named), types)), named)
    return list(found.values())


def place(records: SourceRecords, named: Node) -> Placement | str:
    """The placement, or why there is none."""
    body = records.body(named)
    if body is None:
        return "its size or an offset in it is computed at run time"
    overlaps = body.is_union or bool(body.variants)
    return Placement(_bytes(body.size), records.align(named), spans_of(records, body), overlaps)


def figures(records: SourceRecords, named: Node) -> dict[str, object] | None:
    """A record in the JSON report."""
    body = records.body(named)
    if body is None:
        return None
    return {"size": _bytes(body.size), "align": records.align(named), **_body_figures(body)}


def _bytes(bits: int) -> int:
    return -(-bits // 8)


def _body_figures(body: Body) -> dict[str, object]:
    found: dict[str, object] = {"members": [_member_figures(it) for it in body.members]}
    if body.virtual_bases:
        found["virtual_bases"] = body.virtual_bases
    if body.variants:
        found["variants"] = [
            {"name": it.name, "tag": it.tag, "members": [*map(_member_figures, it.members)]}
            for it in body.variants
        ]
    return found


def _member_figures(member: Member) -> dict[str, object]:
    return {
        "name": member.name or None,
        "offset_in_bits": member.offset,
        "size_in_bits": member.size,
        **({"base": True} if member.is_base else {}),
        **(_body_figures(member.inner) if member.inner else {}),
    }
