"""Writes C types as C source, which is how Hypothesis and IPython show them."""

from __future__ import annotations

from collections.abc import Iterable
from graphlib import TopologicalSorter
from typing import Any, get_args

from typestore.c.basic_types import printable
from typestore.c.types import (
    Array,
    Atomic,
    CType,
    Enum,
    Function,
    Record,
    aligned,
    declaration,
    member_declaration,
)
from typestore.graph.walking import walk
from typestore.types.types import Type

_MOST_RECORDS_SHOWN = 50


def definition(record: Record) -> str:
    """An anonymous member is written by its tag, as `-fms-extensions` allows."""
    members = "".join([f"{member_declaration(it)}; " for it in record.body[0]])
    attributes = " __attribute__((packed))" * record.packed + aligned(record.align)
    text = f"{declaration(record, '')} {{ {members}}}{attributes};"
    return f"#pragma pack({record.pack})\n{text}\n#pragma pack()" if record.pack else text


def enum_definitions(types: Iterable[Type]) -> list[str]:
    """Of every enum that the types reach, as C23 writes them."""
    return [
        f"{t} : {t.integer} {{ {', '.join([f'{printable(n)} = {v}' for n, v in t.enumerators])} }};"
        for t in walk(*types)
        if isinstance(t, Enum)
    ]


def records_of(types: Iterable[Type]) -> list[Record]:
    """Every complete record that the types reach, each after those that it holds by value."""
    held = {t: t.children for t in walk(*types) if isinstance(t, Array | Atomic | Record)}
    in_order = TopologicalSorter[Type](held).static_order()
    return [t for t in in_order if isinstance(t, Record) and t.body is not None]


def print_as_source(t: CType, printer: Any, is_cycle: bool) -> None:
    records = records_of([t])
    lines = [definition(it) for it in records[-_MOST_RECORDS_SHOWN:] if it is not t]
    if len(records) > _MOST_RECORDS_SHOWN:
        lines.insert(0, f"/* {len(records) - _MOST_RECORDS_SHOWN:,} records left out */")
    lines[:0] = enum_definitions([t])[:_MOST_RECORDS_SHOWN]
    if isinstance(t, Record) and t.body is not None:
        lines.append(definition(t))
    elif not isinstance(t, Enum):
        lines.append(declaration(t, "f" if isinstance(t, Function) else ""))
    for number, line in enumerate("\n".join(lines).split("\n")):
        if number:
            printer.break_()
        printer.text(line)


def register_printer() -> None:
    """The kinds cannot import this module, since it imports them."""
    for kind in get_args(CType):
        kind._repr_pretty_ = print_as_source
