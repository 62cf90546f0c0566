"""Finds the pointers among the members that share bytes in a union or an enum.

Each becomes a pointer field of the LLVM form. Held as a number, it would hide from a collector, and
LLVM would forget what it points into.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from typestore.description.type_layout import MemberLayout, TypeLayout
from typestore.engine.memos import memoized
from typestore.layout.base import Layout
from typestore.layout.scalars import held_as, is_non_integral, is_only_null
from typestore.types.types import Type

# A part of more bytes than this, with pointers of one integral space, is held as all pointers.
_LARGEST_TAKEN_APART = 4096
_MOST_PARTS = 100_000


class Clash(Exception):
    """Its text is the rest of a sentence about the union or the enum."""


class _Run(NamedTuple):
    """Pointers of one type that follow each other, or other data."""

    start: int
    end: int
    pointer: Type | None
    path: str
    is_null: bool = False


@memoized
def pointers_in(t: Type, layout: Layout) -> frozenset[Type]:
    """The LLVM types of the pointers that it holds by value."""
    found = layout.type_layout(t)
    if found.category == "pointer":
        return frozenset([held_as(found, layout)])
    parts = [found.element] if found.element is not None else [it.type for it in found.all_members]
    return frozenset().union(*[pointers_in(it, layout) for it in parts if found.size])


def pointer_fields(
    found: TypeLayout, shared: Sequence[MemberLayout], layout: Layout
) -> list[tuple[int, Type]]:
    """The offset of each pointer, or array of them, within these members."""
    if not any(pointers_in(it.type, layout) for it in shared):
        return []
    runs = sorted(_runs(found, shared, layout), key=lambda it: it[:2])
    _refuse_clashes(runs, layout)
    kept: list[_Run] = []
    for run in runs:
        size = 0 if run.pointer is None else layout.alloc_size(run.pointer)
        # A load of a pointer with padding would lose what another member has there.
        if run.pointer is None or not (
            size == layout.store_size(run.pointer) or is_non_integral(run.pointer, layout)
        ):
            continue
        last = kept[-1] if kept else _Run(0, 0, None, "")
        if run.start < last.end:
            run = run._replace(start=run.start + -((run.start - last.end) // size) * size)
        if run.start < run.end and (run.pointer, run.start) == (last.pointer, last.end):
            kept[-1] = last._replace(end=run.end)
        elif run.start < run.end:
            kept.append(run)
    fields = []
    for start, end, pointer, *_ in kept:
        assert pointer is not None
        count = (end - start) // layout.alloc_size(pointer)
        fields.append((start, pointer if count == 1 else pointer.context.array(pointer, count)))
    return fields


def _runs(whole: TypeLayout, shared: Sequence[MemberLayout], layout: Layout) -> Iterator[_Run]:
    chosen = set(map(id, shared))
    pending = [it for it in _parts(whole, 0, "") if id(it[0]) in chosen]
    seen = set()
    while pending:
        member, start, path, is_null = pending.pop()
        end = start + (member.offset_in_bits % 8 + member.size_in_bits + 7) // 8
        if (key := (start, end, member.type, is_null)) in seen or start == end:
            continue
        seen.add(key)
        found, pointers = layout.type_layout(member.type), pointers_in(member.type, layout)
        pointer = next(iter(pointers), None)
        if pointer is None:
            yield _Run(start, end, None, path, is_null)
        elif len(pointers) == 1 and _is_one_run(found, pointer, layout):
            yield _Run(start, end - (end - start) % layout.alloc_size(pointer), pointer, path)
        elif len(seen) + (found.count or 0) > _MOST_PARTS:
            raise Clash(f"has more than {_MOST_PARTS:,} parts that share bytes with pointers")
        else:
            pending += _parts(found, start, path + ".")


def _is_one_run(found: TypeLayout, pointer: Type, layout: Layout) -> bool:
    if found.size > _LARGEST_TAKEN_APART and not is_non_integral(pointer, layout):
        return True
    while found.category in ("array", "vector") and found.element is not None:
        found = layout.type_layout(found.element)
    return found.category == "pointer"


def _parts(
    found: TypeLayout, start: int, path: str
) -> Iterator[tuple[MemberLayout, int, str, bool]]:
    """Each member or element, its offset and path in the whole, and whether it is only null."""
    path = path[-200:]
    if found.element is not None:
        element = MemberLayout(None, found.element, 0, 8 * found.stride)
        for at in range(found.count or 0):
            yield element, start + at * found.stride, f"{path}{at}", False
    groups = [("", found.members), *[(f"{it.name}.", it.members) for it in found.variants]]
    for prefix, members in groups:
        for at, it in enumerate(members):
            if not it.is_padding:
                name = at if it.name is None else it.name
                yield it, start + it.offset_in_bits // 8, f"{path}{prefix}{name}", False
    if found.tag is not None:
        yield found.tag, start + found.tag.offset_in_bits // 8, f"{path}tag", is_only_null(found)


def _refuse_clashes(runs: list[_Run], layout: Layout) -> None:
    """A pointer of a non-integral space can share its bytes only with its like, and with null."""
    open_runs: list[_Run] = []
    for run in runs:
        open_runs = [it for it in open_runs if it.end > run.start]
        for other in open_runs:
            for one, another in ((run, other), (other, run)):
                if _clashes(one, another, layout):
                    raise Clash(
                        f"has {one.path!r}, a {one.pointer}, in the same bytes as "
                        f"{another.path!r}. That address space is non-integral, so no LLVM type "
                        "can hold both; give the pointer bytes of its own"
                    )
        if not any(
            it[1:3] == run[1:3] and it.start == run.start and not it.is_null for it in open_runs
        ):
            open_runs.append(run)


def _clashes(one: _Run, other: _Run, layout: Layout) -> bool:
    if one.pointer is None or not is_non_integral(one.pointer, layout):
        return False
    size = layout.alloc_size(one.pointer)
    is_like = other.pointer is one.pointer or (other.is_null and other.end - other.start == size)
    return not is_like or (other.start - one.start) % size != 0
