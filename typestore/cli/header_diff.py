"""`diff` of two C sources: their records, and all else that they declare."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from typestore.cli.headers import CFile
from typestore.reports.comparing import Build, Differences, compare
from typestore.reports.type_catalog import TypeCatalog
from typestore.types.digests import key_digest
from typestore.types.spelling import brief
from typestore.types.types import Type


class _Declared(NamedTuple):
    """What is compared of a name that has no members."""

    figures: dict[str, str]
    # It stands for what a long type's spelling leaves out.
    digest: Hashable = None


def differences(old: CFile, new: CFile) -> Differences:
    skipped = [{it for it in side.own.all() if it in side.header.skipped} for side in (old, new)]
    new.warn_of_skipped(sorted(skipped[0] & skipped[1]), "is not compared")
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
    removed = [it for it in found.removed if it not in unknown] + [
        it for it in was if it not in now
    ]
    added = [it for it in found.added if it not in unknown] + [it for it in now if it not in was]
    found = Differences([*dict.fromkeys(added)], [*dict.fromkeys(removed)], found.changed)
    for name in sorted(was.keys() & now.keys()):
        if was[name] != now[name]:
            found.changed[name] = _lines(was[name].figures, now[name].figures)
    return found


def _declarations(file: CFile) -> tuple[dict[str, _Declared], list[Type]]:
    """By their titles in the report; and the types that they have."""
    header, own, found, types = file.header, file.own, {}, list[Type]()
    groups = [
        ("typedef ", own.types, header.types),
        ("function ", own.functions, header.functions),
        ("variable ", own.variables, header.variables),
    ]
    for prefix, names, mapping in groups:
        for name in names:
            title = name if " " in name else prefix + name
            if name in header.skipped:
                found[title] = _Declared({"skipped": header.skipped[name]})
                continue
            types.append(t := mapping[name])
            figures = {"type": brief(t, 400)}
            if name in header.symbols:
                figures["symbol"] = header.symbols[name]
            found[title] = _Declared(figures, key_digest(t))
    for name, value in own.constants().items():
        found[f"constant {name}"] = _Declared({"value": str(value)})
    return found, types


def _lines(was: dict[str, str], now: dict[str, str]) -> list[str]:
    if "skipped" in now:
        return [f"the new one cannot be compared: {now['skipped']}"]
    if "skipped" in was:
        return [f"the old one cannot be compared: {was['skipped']}"]
    lines = [f"{it} {was[it]} -> {now[it]}" for it in now if was[it] != now[it]]
    return lines or ["its type differs, in a part that is too deep to show"]
