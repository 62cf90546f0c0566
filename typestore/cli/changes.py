"""Works out how the structs of two builds differ, and why."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest

from typestore.engine.registry import rebuild
from typestore.engine.snapshot import Snapshot
from typestore.engine.storage import shape_of
from typestore.formats.printable import printable
from typestore.layout.base import Layout
from typestore.layout.placement import layout_of
from typestore.support.traversal import postorder
from typestore.types.context import Context
from typestore.types.node import held
from typestore.types.spelling import brief, brief_body
from typestore.types.structs import StructType, is_identified
from typestore.types.types import Type

# Past this many pairs of fields, the search for the best pairing would take too long.
_MAX_PAIRS = 1_000_000


class Build:
    """One side. Its types are copied into a shared context, a named struct as only its name."""

    def __init__(self, context: Context, layout: Layout, shared: Context) -> None:
        self.structs = context.structs
        self.layout = layout
        snapshot = Snapshot(context)
        self.spelling: dict[Type, Type] = {
            struct: shared.identified(struct.name or "") for struct in snapshot.named
        }
        for node in snapshot.table:
            if isinstance(node, Type):
                children = [self.spelling[child] for child in node.children]
                self.spelling[node] = rebuild(shared, shape_of(node), children)

    def body(self, struct: StructType) -> object:
        return struct.is_opaque, struct.is_packed, [self.spelling[it] for it in struct.body]


@dataclass(frozen=True, slots=True)
class Differences:
    added: list[str]
    removed: list[str]
    changed: dict[str, list[str]]


def compare(old: Build, new: Build) -> Differences:
    """Pairs structs by name. One changes with its body, its layout, or a struct that it holds."""
    # For each type of the new build, the innermost changed struct that it holds by value.
    cause: dict[Type, StructType] = {}
    changed: dict[str, list[str]] = {}
    roots: list[Type] = [*new.structs.values()]
    for node in postorder(roots, held):
        inner = next((cause[part] for part in held(node) if part in cause), None)
        if isinstance(node, StructType) and node.name is not None and node.name in old.structs:
            before = old.structs[node.name]
            lines = list(_struct_changes(old, before, new, node, cause))
            if lines:
                changed[node.name] = lines
                inner = inner if inner and old.body(before) == new.body(node) else node
        if inner is not None:
            cause[node] = inner
    return Differences(
        [name for name in new.structs if name not in old.structs],
        [name for name in old.structs if name not in new.structs],
        dict(sorted(changed.items())),
    )


def _struct_changes(
    old: Build, before: StructType, new: Build, after: StructType, cause: dict[Type, StructType]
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
        if old.spelling[before.body[left]] is not new.spelling[field]:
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
        return [] if is_identified(pair[1]) else list(zip(*map(held, pair), strict=True))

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
    left, right = [old.spelling[it] for it in before.body], [new.spelling[it] for it in after.body]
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
