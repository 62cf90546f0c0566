"""`diff` of two C sources: their records, and all else that they declare."""

from __future__ import annotations

import argparse
import os
from collections.abc import Hashable, Sequence
from functools import partial
from typing import NamedTuple

from typestore import c
from typestore.cli import inputs
from typestore.cli.compilers import in_options
from typestore.cli.headers import CFile, is_read_in_place, title
from typestore.cli.trees import Tree
from typestore.graph.walking import walk
from typestore.interop.clang.targets import tied
from typestore.reports.comparing import Build, Differences, compare, moves
from typestore.reports.type_catalog import TypeCatalog, use_digest
from typestore.types.spelling import brief, quote
from typestore.types.types import Type

_MAX_TEXT = 400


class _Declared(NamedTuple):
    """What is compared of a name that has no members."""

    figures: dict[str, str]
    # It stands for what a long type's spelling leaves out.
    digest: Hashable = None


def read_both(
    paths: Sequence[str], contents: Sequence[bytes], arguments: argparse.Namespace
) -> tuple[list[CFile], dict[str, str]]:
    """The two sides, and why each included file that may be the wrong copy is in doubt."""
    has_trees = all(map(is_read_in_place, paths)) and Tree.are_apart(*paths)
    sides, doubts = [], dict[str, str]()
    for path, data, other in zip(paths, contents, paths[::-1], strict=True):
        read = partial(CFile, path, data, arguments)
        if has_trees:
            tree = Tree(path, other)
            side = read(tree.flags(arguments.flags, folder_first=False))
            if tree.needs_folder_first(side.included):
                side = read(tree.flags(arguments.flags, folder_first=True))
            doubts.update(tree.doubts(side.included))
        else:
            side = read(arguments.flags)
        if not is_read_in_place(path):
            reason = (
                f"{inputs.title(path)} has no folder to read its own copy from; "
                "put that version's whole tree in a folder, as `git worktree add` does"
            )
            doubts |= {
                os.path.normpath(it.path): reason for it in side.included if not it.is_system
            }
        sides.append(side)
    own = [[it.path for it in side.included if not it.is_system] for side in sides]
    for side, other, ours, theirs in zip(sides, paths[::-1], own, own[::-1], strict=True):
        # One side may be installed among the system's headers.
        side.own_files = ours + (Tree(side.path, other).twins(theirs) if has_trees else [])
    return sides, doubts


def differences(old: CFile, new: CFile) -> tuple[Differences, dict[str, str]]:
    """What differs, and why each declaration that could not be compared could not."""
    skipped = [{it for it in side.own.all() if it in side.header.skipped} for side in (old, new)]
    not_compared = {it: new.reason(it) for it in sorted(skipped[0] & skipped[1])}
    (was, old_types), (now, new_types) = _declarations(old), _declarations(new)
    own = [side.own_records() for side in (old, new)]
    reached = [old.records_from(old_types), new.records_from(new_types)]
    # The system's records count if both use them: a macro of the file's may have changed one.
    wanted = {*own[0], *own[1], *(reached[0].keys() & reached[1].keys())}
    before, after = (
        Build(TypeCatalog(side.layout, {k: v for k, v in records.items() if k in wanted}))
        for side, records in zip((old, new), reached, strict=True)
    )
    found = compare(before, after)
    # A record that one side skips is reported below, by its name there, as changed.
    unknown = {
        f"{tag} {it.rpartition(' ')[2]}"
        for side, names in zip((old, new), skipped, strict=True)
        for it in names.intersection(side.own.record_keys)
        for tag in ("struct", "union")
    }
    removed = [it for it in found.removed if it not in unknown]
    removed += [it for it in was if it not in now]
    added = [it for it in found.added if it not in unknown] + [it for it in now if it not in was]
    found = Differences([*dict.fromkeys(added)], [*dict.fromkeys(removed)], found.changed)
    for name in sorted(was.keys() & now.keys()):
        if lines := _lines(was[name], now[name]):
            found.changed[name] = lines
    return found, not_compared | _skipped_without_a_name(new, new_types)


def _skipped_without_a_name(file: CFile, roots: list[Type]) -> dict[str, str]:
    """A record with no tag that lies behind a pointer is in no list of the header's."""
    named = {it.rpartition(" ")[2] for it in file.own.record_keys}
    reasons = {name: why for name, why in file.own.skipped_records().items() if name not in named}
    records = [it for it in walk(*roots) if isinstance(it, c.Record) and it.name in reasons]
    return {title(it): in_options(reasons[it.name]) for it in records}


def _declarations(file: CFile) -> tuple[dict[str, _Declared], list[Type]]:
    """By their titles in the report; and the types that they have."""
    header, own, found, types = file.header, file.own, {}, list[Type]()
    enum_of: dict[str, str] = {}
    groups = [
        ("typedef ", own.types, header.types),
        ("function ", own.functions, header.functions),
        ("variable ", own.variables, header.variables),
    ]
    for prefix, names, mapping in groups:
        for name in names:
            label = name if " " in name else prefix + name
            if name in header.skipped:
                found[label] = _Declared({"skipped": file.reason(name)})
                continue
            types.append(t := mapping[name])
            figures = {"type": brief(t, _MAX_TEXT)}
            if isinstance(t, c.Enum) and t.name == name.removeprefix("enum "):
                figures = {"type": brief(t.integer)}
                enum_of |= {it: t.name for it, _ in t.enumerators}
            if name in header.symbols:
                figures["symbol"] = header.symbols[name]
                figures["visibility"] = "hidden" if own.is_hidden(name) else "visible"
            found[label] = _Declared(figures, use_digest(tied(t, None)))
    for name, value in own.constants().items():
        figures = {"value": _spelled(value)} | ({"enum": enum_of[name]} if name in enum_of else {})
        found[f"constant {name}"] = _Declared(figures)
    return found, types


def _spelled(value: object) -> str:
    if isinstance(value, bytes):
        return quote(value.decode("utf-8", "surrogateescape"))
    return repr(value)


def _lines(old: _Declared, new: _Declared) -> list[str]:
    was, now = old.figures, new.figures
    if old == new or ("skipped" in was and "skipped" in now):
        return []
    if "skipped" in now:
        return [f"the new one cannot be compared: {now['skipped']}"]
    if "skipped" in was:
        return [f"the old one cannot be compared: {was['skipped']}"]
    lines = moves(was, now, _MAX_TEXT)
    if lines or old.digest == new.digest:
        return lines
    return ["its type differs, in an enum's integer or in a part that is too deep to show"]
