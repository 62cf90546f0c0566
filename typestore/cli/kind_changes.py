"""How the body of a C record, or of a type of a user's kind, differs between two builds."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from itertools import count

from typestore import c
from typestore.c.types import declaration
from typestore.formats.printable import printable
from typestore.kinds import Identified
from typestore.layout.sizedness import held_by_value
from typestore.types.spelling import brief
from typestore.types.types import Type


def title(t: Type) -> str:
    if isinstance(t, c.Record):
        return f"{'union' if t.union else 'struct'} {printable(t.name)}"
    return brief(t, 2000)


def by_value(t: Type) -> tuple[Type, ...]:
    """What it holds by value. C's types have no lowering to tell that."""
    if isinstance(t, c.Record):
        return t.children
    return (t.element,) if isinstance(t, c.Array) else tuple(held_by_value(t))


def changes(
    before: Type,
    after: Type,
    spelling: Callable[[Type], int],
    cause: Mapping[Type, Type],
) -> Iterator[str]:
    """`cause` has the changed type that each type holds."""
    assert isinstance(before, Identified) and isinstance(after, Identified)
    if before.body is None or after.body is None:
        yield "no longer has a body" if after.body is None else "now has a body"
        return
    if not (isinstance(before, c.Record) and isinstance(after, c.Record)):
        yield "has another body"
        return
    for what in ("packed", "align", "pack"):
        if getattr(before, what) != getattr(after, what):
            yield f"{what} {getattr(before, what)} -> {getattr(after, what)}"
    old, new = _members(before), _members(after)
    yield from (f"{label} removed" for label in old if label not in new)
    ranks = {label: rank for rank, label in enumerate(it for it in old if it in new)}
    next_rank = count()
    for label, now in new.items():
        if (was := old.get(label)) is None:
            yield f"{label} added: {_written(now)}"
            continue
        notes = ["moved"] * (ranks[label] != next(next_rank))
        if spelling(was.type) != spelling(now.type):
            notes.append(f"type {_written(was)} -> {_written(now)}")
        notes += [f"bits {was.bits} -> {now.bits}"] * (was.bits != now.bits)
        notes += [f"align {was.align} -> {now.align}"] * (was.align != now.align)
        if now.type in cause:
            notes.append(f"holds {title(cause[now.type])}, which changed")
        if notes:
            yield f"{label}: {', '.join(notes)}"


def _written(member: c.Member) -> str:
    return declaration(member.type, "", 1)[:200]


def _members(record: c.Record) -> dict[str, c.Member]:
    unnamed = count(1)
    return {
        f"member {printable(it.name)}" if it.name else f"unnamed member {next(unnamed)}": it
        for it in record.members
    }
