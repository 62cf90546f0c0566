"""Works out how the types of two builds differ, and why."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Generic, NamedTuple, cast

from typestore.description.type_layout import MemberLayout, TypeLayout
from typestore.reports.catalog import (
    UNSET,
    Base,
    Catalog,
    Outline,
    Part,
    T,
    WithVirtualBases,
    count,
    cut,
    numbered,
)
from typestore.reports.placement import name_of
from typestore.support.traversal import postorder, reaching
from typestore.types.structs import StructType

_MAX_TEXT = 120
# Past this many pairs of fields, the search for the best pairing would take too long.
_MAX_PAIRS = 1_000_000


class Differences(NamedTuple):
    """By the catalogs' names. Neither those nor the lines are safe for a terminal."""

    added: list[str]
    removed: list[str]
    changed: dict[str, list[str]]


class Build(Generic[T]):
    """Reads all that is compared of a catalog, or of `only` some of its types."""

    def __init__(self, catalog: Catalog[T], only: Mapping[str, list[T]] | None = None) -> None:
        self.catalog = catalog
        self.outlines: dict[T, Outline[T]] = {}
        self.listed = self._different(only or catalog.by_name())
        self.unlisted = {} if only else self._different(catalog.unlisted())

    def title(self, name: str) -> str:
        """A name as it stands in a sentence."""
        return str(t) if isinstance(t := self.listed.get(name), StructType) else name

    def _different(self, by_name: Mapping[str, list[T]]) -> dict[str, T]:
        """Linked modules repeat the types of a header, and those copies count once."""
        found = []
        for name, namesakes in by_name.items():
            reached = {it: [*postorder([it], self._read)] for it in namesakes}
            if len(namesakes) > 1:
                namesakes = [*{self._text(reached[it]): it for it in namesakes}.values()]
            found += [(name, it) for it in namesakes]
        return numbered(found)

    def _text(self, types: list[T]) -> str:
        outlines = [self.outlines[it] for it in types]
        return repr([(it[0], [(k, v.figures) for k, v in it.parts or ()]) for it in outlines])

    def _read(self, t: T) -> list[T]:
        """Notes its outline, and gives the unnamed types that are to be read with it."""
        if t not in self.outlines:
            self.outlines[t] = self._outline(t)
        return [it for _, part in self.outlines[t].parts or () for it in part.unnamed]

    def _outline(self, t: T) -> Outline[T]:
        own, found = self.catalog.outline(t), self.catalog.layout_of(t)
        if not isinstance(found, str):
            figures = {"size": str(found.size), "alignment": str(found.align or "unknown")}
            members = self._parts(t, found, "", 0, {t}, 0)
            parts = None if own.parts is None else [*members, *own.parts]
            return own._replace(figures=own.figures | figures, parts=parts)
        parts = None
        if isinstance(t, StructType) and not t.is_opaque:  # Its fields have types, but no places.
            fields = [MemberLayout(it.name, it.type, 0, 0) for it in t.fields]
            parts = [(it.name or "", self.catalog.part(cast(T, t), it)) for it in fields]
        return own._replace(figures=own.figures | {"size": "unknown"}, parts=parts)

    def _parts(
        self, t: T, found: TypeLayout, prefix: str, start: int, opened: set[T], depth: int
    ) -> Iterator[tuple[str, Part[T]]]:
        """An LLVM field's label is only its name, if it has one."""
        tag = [found.tag._replace(name=found.tag.name or "tag")] if found.tag else []
        groups = [(prefix, [*found.members, *tag])]
        for name, members, value in found.variants:
            shown = "any other" if value is None else str(value)
            yield f"variant {prefix}{name}", Part({"tag": shown})
            groups.append((f"{prefix}{name}.", [*members]))
        for scope, members in groups:
            for at, member in enumerate(members):
                offset = start + member.offset_in_bits
                inner = self.catalog.open(member, opened, depth)
                name = scope + name_of(member, at)
                # The members of an anonymous record are used as the enclosing record's own.
                if not member.is_padding and (member.name or not inner):
                    part = self.catalog.part(t, member)
                    part.figures.update(_place(offset, member.size_in_bits))
                    label = f"{'base' if isinstance(member, Base) else 'member'} {name}"
                    label = member.name or "" if isinstance(t, StructType) else label
                    yield label, Part(part.figures) if inner else part
                if inner:
                    within = f"{name}." if member.name else scope
                    yield from self._parts(t, inner, within, offset, opened, depth + 1)
        if isinstance(found, WithVirtualBases):
            for at, name in enumerate(found.virtual_bases):
                yield f"virtual base {prefix}{name}", Part({"position": str(at)}, name)


def _place(offset: int, size: int) -> dict[str, str]:
    return {
        "offset": f"{offset // 8}:{offset % 8}" if offset % 8 else str(offset // 8),
        "size": count(size, "bit") if size % 8 else str(size // 8),
    }


class _Match(NamedTuple, Generic[T]):
    """A part in both builds, or in only one."""

    label: str
    old: Part[T] | None
    new: Part[T] | None
    note: str = ""


def compare(old: Build[T], new: Build[T]) -> Differences:
    """A type changes with its body, with its layout, and with a type that it holds by value."""
    return Differences(_only_in(new, old), _only_in(old, new), _Comparer(old, new).changed())


def _only_in(one: Build[T], other: Build[T]) -> list[str]:
    # A second enum of one name may be a copy of the first that changed.
    seconds = [it for it in one.unlisted if it.rpartition(" #")[0] in other.unlisted]
    names = [*one.listed, *seconds]
    return [it for it in names if it not in other.listed and it not in other.unlisted]


class _Comparer(Generic[T]):
    """Pairs types by name, and an unnamed type by where it is used."""

    def __init__(self, old: Build[T], new: Build[T]) -> None:
        self._old, self._new = old, new
        self._matches: dict[tuple[T, T], list[_Match[T]]] = {}
        before, after = old.listed | old.unlisted, new.listed | new.unlisted
        pending = [(name, (before[name], it)) for name, it in after.items() if name in before]
        first_names = []
        for name, pair in pending:
            if pair not in self._matches:
                first_names.append((name, pair))
                self._matches[pair] = [*self._match(*pair)]
                pending += [
                    (cut(f"the type of {it.label} of {name}", _MAX_TEXT), inner)
                    for it in self._matches[pair]
                    for inner in _unnamed_pairs(it)
                ]
        self._pairs = numbered(first_names)
        self._names = {pair: name for name, pair in self._pairs.items()}
        # The names that have changed, and the types that hold one of those.
        self._changed: set[T | str] = set()

    def changed(self) -> dict[str, list[str]]:
        names: list[T | str] = [*self._pairs]
        if different := [it for it in self._pairs if self._lines(it)]:
            self._changed = reaching(different, postorder(names, self._held), self._held)
        return {it: self._lines(it) for it in sorted(self._pairs) if it in self._changed}

    def _held(self, holder: T | str) -> Sequence[T | str]:
        if not isinstance(holder, str):
            return self._new.catalog.held(holder)
        if (pair := self._pairs.get(holder)) is None:
            return ()
        inside = [held for it in self._matches[pair] for held in self._inside(it)]
        return [*inside, *self._new.outlines[pair[1]].held]

    def _inside(self, match: _Match[T]) -> list[T | str]:
        """The types and names whose change is a change of this part."""
        if not (match.old and match.new) or match.new.type is None:
            return []
        return [match.new.type, *[self._names[it] for it in _unnamed_pairs(match)]]

    def _match(self, was: T, now: T) -> Iterator[_Match[T]]:
        before, after = self._old.outlines[was].parts, self._new.outlines[now].parts
        if before is None or after is None:
            return
        if isinstance(was, StructType) and isinstance(now, StructType):
            yield from _match_fields(before, after)
            return
        old, new = numbered(before), numbered(after)
        yield from (_Match(label, it, None) for label, it in old.items() if label not in new)
        yield from (_Match(label, old.get(label), it) for label, it in new.items())

    def _lines(self, name: str) -> list[str]:
        was, now = pair = self._pairs[name]
        old, new = self._old.outlines[was], self._new.outlines[now]
        lines = moves(old.figures, new.figures)
        for match in self._matches[pair]:
            label, before, after, note = match
            if before and after:
                notes = [note] * bool(note) + moves(before.figures, after.figures)
                notes += self._blame(self._inside(match)) if self._changed else ()
                if not notes and before.digest != after.digest:
                    notes = [f"something inside {after.figures['type']} moved or changed"]
                lines += [f"{label}: {', '.join(notes)}"] if notes else ()
            elif part := before or after:
                stated = [f"{k} {cut(v, _MAX_TEXT)}" for k, v in part.figures.items() if v != UNSET]
                lines.append(f"{label} {'added' if after else 'removed'}: {', '.join(stated)}")
        return lines or self._blame(new.held) or ["has another body"] * (old.digest != new.digest)

    def _blame(self, inside: Sequence[T | str]) -> list[str]:
        def within(it: T | str) -> Sequence[T | str]:
            return self._held(it) if it in self._changed and not isinstance(it, str) else ()

        return [
            f"holds {cut(self._new.title(it), _MAX_TEXT)}, which changed"
            if it in self._new.listed or it in self._new.unlisted
            else f"uses {it}, which changed"
            for it in postorder(inside, within)
            if isinstance(it, str) and it in self._changed
        ]


def _unnamed_pairs(match: _Match[T]) -> list[tuple[T, T]]:
    _, old, new, _ = match
    return [*zip(old.unnamed, new.unnamed, strict=False)] if old and new else []


def _match_fields(
    old: list[tuple[str, Part[T]]], new: list[tuple[str, Part[T]]]
) -> Iterator[_Match[T]]:
    """Pairs fields by type, so that an inserted one is not taken for a change to the rest."""
    blocks = [(0, len(old), 0, len(new))]
    if len(old) != len(new) and len(old) * len(new) <= _MAX_PAIRS:
        before, after = ([part.figures["type"] for _, part in it] for it in (old, new))
        blocks = [code[1:] for code in SequenceMatcher(None, before, after, False).get_opcodes()]
    for old_start, old_end, new_start, new_end in blocks:
        for was, now in zip_longest(range(old_start, old_end), range(new_start, new_end)):
            at, (name, _) = (was, old[was]) if now is None else (now, new[now])
            yield _Match(
                f"field {at} ({name[:80]})" if name else f"field {at}",
                None if was is None else old[was][1],
                None if now is None else new[now][1],
                "" if was == now else f"was field {was}",
            )


def moves(old: dict[str, str], new: dict[str, str], limit: int = _MAX_TEXT) -> list[str]:
    """A figure that only one build states is not compared."""
    moved = [] if old == new else [it for it in new if old.get(it, new[it]) != new[it]]
    return [f"{it} {cut(old[it], limit)} -> {cut(new[it], limit)}" for it in moved]
