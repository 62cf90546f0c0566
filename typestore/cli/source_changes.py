"""Works out how the source's records differ between two builds."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from typestore.cli.changes import Differences
from typestore.cli.source_outline import Content, Outline, Part, numbered
from typestore.debuginfo.source.nodes import Node
from typestore.formats.printable import printable
from typestore.support.traversal import postorder

_MAX_TYPE_LENGTH = 120

_Pair = tuple[Node, Node]


def compare(old: Outline, new: Outline) -> Differences:
    """Pairs records, enums and members by name, and an unnamed type by where it is used."""
    titles = _paired(old, new)
    pairs = {title: (old.contents[was], new.contents[now]) for (was, now), title in titles.items()}
    holders: dict[str, list[str]] = {}
    for title, (was, now) in pairs.items():
        for label in was.parts.keys() & now.parts.keys():
            for held in _inside(was.parts[label], now.parts[label], titles):
                holders.setdefault(held, []).append(title)
    different = [title for title, it in pairs.items() if any(_changes(*it, titles, set()))]
    changed = set(postorder(different, lambda title: holders.get(title, [])))
    return Differences(
        _only_in(new, old),
        _only_in(old, new),
        {it: [*map(printable, _changes(*pairs[it], titles, changed))] for it in sorted(changed)},
    )


def _only_in(one: Outline, other: Outline) -> list[str]:
    # A second enum of one name may be a copy of the first that changed.
    seconds = [it for it in one.others if it.rpartition(" #")[0] in other.others]
    return [
        it for it in (*one.records, *seconds) if it not in other.records and it not in other.others
    ]


def _paired(old: Outline, new: Outline) -> dict[_Pair, str]:
    """The title of each pair of types that are to be compared."""
    titles: dict[_Pair, str] = {}
    before, after = old.records | old.others, new.records | new.others
    pending = [((before[name], it), name) for name, it in after.items() if name in before]
    for pair, title in pending:
        if pair not in titles:
            titles[pair] = title
            was, now = old.contents[pair[0]].parts, new.contents[pair[1]].parts
            pending += [
                (inner, _cut(f"the type of {label} of {title}"))
                for label in now
                if label in was
                for inner in zip(was[label].unnamed, now[label].unnamed, strict=False)
            ]
    return {pair: title for title, pair in numbered((b, a) for a, b in titles.items()).items()}


def _inside(old: Part, new: Part, titles: Mapping[_Pair, str]) -> list[str]:
    """The titles of the types whose change is a change of this part."""
    unnamed = [titles[it] for it in zip(old.unnamed, new.unnamed, strict=False)]
    return [new.holds] if new.holds else unnamed


def _changes(
    old: Content, new: Content, titles: Mapping[_Pair, str], changed: set[str]
) -> Iterator[str]:
    yield from _moves(old.figures, new.figures)
    if old.is_enum and not (old.parts and new.parts):
        return  # MLIR drops the enumerators.
    for label, part in old.parts.items():
        if label not in new.parts:
            yield f"{label} removed{_details(part)}"
    for label, part in new.parts.items():
        if label not in old.parts:
            yield f"{label} added{_details(part)}"
            continue
        notes = _moves(old.parts[label].figures, part.figures)
        notes += [
            f"{'holds' if part.holds else 'uses'} {_cut(it)}, which changed"
            for it in _inside(old.parts[label], part, titles)
            if it in changed
        ]
        if notes:
            yield f"{label}: {', '.join(notes)}"


def _moves(old: dict[str, str], new: dict[str, str]) -> list[str]:
    """A figure that only one build states is not compared."""
    return [
        f"{it} {_cut(old[it])} -> {_cut(new[it])}" for it in new if old.get(it, new[it]) != new[it]
    ]


def _details(part: Part) -> str:
    details = ", ".join(f"{what} {_cut(value)}" for what, value in part.figures.items())
    return details and f": {details}"


def _cut(text: str) -> str:
    return text if len(text) <= _MAX_TYPE_LENGTH else text[: _MAX_TYPE_LENGTH - 3] + "..."
