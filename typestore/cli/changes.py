"""Works out how the structs of two builds differ, and why."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest

from typestore.engine.snapshot import Snapshot
from typestore.engine.storage import key_children, shape_of
from typestore.formats.printable import printable
from typestore.layout.base import Layout
from typestore.layout.placement import layout_of
from typestore.layout.sizedness import held_by_value
from typestore.support.traversal import postorder
from typestore.types.context import Context
from typestore.types.spelling import brief, brief_body
from typestore.types.structs import StructType, is_identified
from typestore.types.types import Type

# Past this many pairs of fields, the search for the best pairing would take too long.
_MAX_PAIRS = 1_000_000


class Spellings:
    """Numbers the types of both builds by how they are written, a named one by only its name."""

    def __init__(self) -> None:
        self._numbers: dict[object, int] = {}
        self._known: dict[Type, int] = {}

    def __call__(self, t: Type) -> int:
        known = self._known
        if t not in known:
            for node in postorder([t], lambda it: () if it in known else _key_parts(it)):
                if node not in known:
                    head = node.name if is_identified(node) else shape_of(node)
                    key = (head, *[known[part] for part in _key_parts(node)])
                    known[node] = self._numbers.setdefault(key, len(self._numbers))
        return known[t]


def _key_parts(t: Type) -> Sequence[Type]:
    return () if is_identified(t) else key_children(t)


class Build:
    """One side. `others` has its C records and the like: what has a body and is no LLVM struct."""

    def __init__(self, context: Context, layout: Layout, spelling: Spellings) -> None:
        self.structs = context.structs
        self.layout = layout
        self.spelling = spelling
        self._snapshot = Snapshot(context)
        self.others = {spelling(it): it for it in self._snapshot.with_bodies}

    def body(self, t: Type) -> object:
        if isinstance(t, StructType):
            return t.is_opaque, t.is_packed, [*map(self.spelling, t.body)]
        body = self._snapshot.body_of(t)
        return body.shape, [*map(self.spelling, body.children)]


@dataclass(frozen=True, slots=True)
class Differences:
    added: list[str]
    removed: list[str]
    changed: dict[str, list[str]]


def compare(old: Build, new: Build) -> tuple[Differences, Differences]:
    """Those of the structs, by name, and those of the other types, by printable title.

    A type changes with its body, its layout, or a type that it holds.
    """
    parts: Callable[[Type], Sequence[Type]] = held_by_value
    others = Differences([], [], {})
    if old.others or new.others:
        from typestore.cli.kind_changes import by_value, changes, title

        parts = by_value
        others.added.extend(title(new.others[it]) for it in new.others if it not in old.others)
        others.removed.extend(title(old.others[it]) for it in old.others if it not in new.others)
    # For each type of the new build, the innermost changed type that it holds by value.
    cause: dict[Type, Type] = {}
    changed: dict[str, list[str]] = {}
    roots: list[Type] = [*new.structs.values(), *new.others.values()]
    for node in postorder(roots, parts):
        inner = next((cause[part] for part in parts(node) if part in cause), None)
        if isinstance(node, StructType) and node.name is not None and node.name in old.structs:
            before = old.structs[node.name]
            lines = list(_struct_changes(old, before, new, node, cause))
            if lines:
                changed[node.name] = lines
                inner = inner if inner and old.body(before) == new.body(node) else node
        elif old.others and (other := old.others.get(new.spelling(node))) is not None:
            if old.body(other) != new.body(node):
                others.changed[title(node)] = list(changes(other, node, new.spelling, cause))
                inner = node
            elif inner is not None:
                others.changed[title(node)] = [f"holds {title(inner)}, which changed"]
        if inner is not None:
            cause[node] = inner
    structs = Differences(
        [name for name in new.structs if name not in old.structs],
        [name for name in old.structs if name not in new.structs],
        dict(sorted(changed.items())),
    )
    return structs, others


def _struct_changes(
    old: Build, before: StructType, new: Build, after: StructType, cause: dict[Type, Type]
) -> Iterator[str]:
    if before.is_opaque or after.is_opaque:
        if before.is_opaque != after.is_opaque:
            yield f"was {_body(before)}, now {_body(after)}"
        return
    if before.is_packed != after.is_packed:
        yield "now packed" if after.is_packed else "no longer packed"
    was, now = layout_of(before, old.layout), layout_of(after, new.layout)
    if (was is None) != (now is None):
        yield "now has a size" if was is None else "no longer has a size"
    if was and now:
        yield from _changes(size=(was.size, now.size), alignment=(was.align, now.align))
    old_fields, new_fields = before.fields, after.fields
    for left, right in _pair_fields(old, before, new, after):
        if right is None:
            assert left is not None
            where = f" at offset {was.offsets[left]}" if was else ""
            gone = old_fields[left]
            yield f"{_label(gone.name, left)} removed: {brief(gone.type)}{where}"
            continue
        label, field = _label(new_fields[right].name, right), after.body[right]
        if left is None:
            where = f" at offset {now.offsets[right]}" if now else ""
            yield f"{label} added: {brief(field)}{where}"
            continue
        notes = [] if left == right else [f"was field {left}"]
        if old.spelling(before.body[left]) != new.spelling(field):
            notes.append(f"type {brief(before.body[left])} -> {brief(field)}")
        if was and now:
            old_size = old.layout.alloc_size(before.body[left], vscale=1)
            sizes = (old_size, new.layout.alloc_size(field, vscale=1))
            notes += _changes(offset=(was.offsets[left], now.offsets[right]), size=sizes)
            notes += _inner_moves(old, before.body[left], new, field) if not notes else ()
        if field in cause:
            notes.append(f"holds {brief(cause[field])}, which changed")
        if notes:
            yield f"{label}: {', '.join(notes)}"


def _inner_moves(old: Build, before: Type, new: Build, after: Type) -> list[str]:
    """Under another layout, the fields of a literal can move though its size stays."""
    if old.layout == new.layout:
        return []

    def unnamed_parts(pair: tuple[Type, Type]) -> list[tuple[Type, Type]]:
        # Types of a user's kind that are written alike may still be lowered differently.
        return [] if is_identified(pair[1]) else list(zip(*map(held_by_value, pair), strict=False))

    for was, now in postorder([(before, after)], unnamed_parts):
        if isinstance(was, StructType) and isinstance(now, StructType) and now.is_literal:
            left, right = layout_of(was, old.layout), layout_of(now, new.layout)
            if left and right and left.offsets != right.offsets:
                return [f"the fields of {brief(now)} moved"]
    return []


def _pair_fields(
    old: Build, before: StructType, new: Build, after: StructType
) -> Iterator[tuple[int | None, int | None]]:
    """Pairs fields by type, so that an inserted one is not taken for a change to the rest."""
    left, right = [old.spelling(it) for it in before.body], [new.spelling(it) for it in after.body]
    blocks = [(0, len(left), 0, len(right))]
    if len(left) != len(right) and len(left) * len(right) <= _MAX_PAIRS:
        blocks = [code[1:] for code in SequenceMatcher(None, left, right, False).get_opcodes()]
    for left_start, left_end, right_start, right_end in blocks:
        yield from zip_longest(range(left_start, left_end), range(right_start, right_end))


def _changes(**figures: tuple[int, int]) -> list[str]:
    return [f"{what} {was} -> {now}" for what, (was, now) in figures.items() if was != now]


def _label(name: str | None, index: int) -> str:
    return f"field {index} ({printable(name[:80])})" if name else f"field {index}"


def _body(struct: StructType) -> str:
    return "opaque" if struct.is_opaque else brief_body(struct.body, struct.is_packed)
