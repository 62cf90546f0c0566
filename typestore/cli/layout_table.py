"""Writes a type's layout as a table, or as JSON."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from typestore.cli import output
from typestore.description.type_layout import MemberLayout, TypeLayout
from typestore.formats.printable import printable
from typestore.reports.catalog import Base, Catalog, T, WithVirtualBases, count
from typestore.reports.placement import Row, name_of, place
from typestore.reports.reordering import Order
from typestore.types.structs import StructType

_MAX_ORDER_SHOWN = 24
_MAX_COLOURED_LINES = 20_000


class Table(NamedTuple):
    whole: Row
    is_numbered: bool
    advice: str


def table_of(
    catalog: Catalog[T], name: str, t: T, found: TypeLayout | str, order: Order | None
) -> Table:
    is_numbered, advice = isinstance(t, StructType), ""
    if order and not isinstance(found, str):
        shown = order.positions[:_MAX_ORDER_SHOWN]
        labels = [str(at) if is_numbered else name_of(found.members[at], at) for at in shown]
        labels += ["..."] * (len(order.positions) > _MAX_ORDER_SHOWN)
        saved = count(found.size - order.size, "byte")
        advice = f"the order {', '.join(labels)} would be {saved} smaller ({order.size:,})"
        advice += ", unless the source sets an alignment; -g shows that" * order.is_unsure
    return Table(place(catalog, t, printable(name) or '""', found), is_numbered, printable(advice))


def refusal_table(name: str, reason: str) -> Table:
    return Table(Row(0, 0, 0, printable(name), reason, "no layout"), False, "")


def print_tables(tables: Sequence[Table]) -> None:
    lines = [line for table in tables for line in (*_lines(*table), ("", ""))][:-1]
    if output.wants_colour() and len(lines) <= _MAX_COLOURED_LINES:
        from rich.text import Text

        output.print_styled(Text().join(Text(text + "\n", style) for text, style in lines))
    else:
        output.print_text("".join([text + "\n" for text, _ in lines]))


def _lines(whole: Row, is_numbered: bool, advice: str) -> Iterator[tuple[str, str]]:
    """Each line, and its style on a terminal."""
    if whole.role == "no layout":
        yield f"{whole.name}: no layout, since {printable(whole.type)}", "dim"
        return
    yield f"{whole.name}: {whole.type}", "bold"
    if rows := list(_cells(whole.parts, "")):
        rows.insert(0, ("offset", "size", "field" if is_numbered else "member", "type", "dim"))
        digits = max(len(str(whole.size // 8)), *(len(it) for row in rows for it in row[:2]))
        width = min(max(len(row[2]) for row in rows), 40)
        for offset, size, label, type, style in rows:
            line = f"  {offset:>{digits}}  {size:>{digits}}  {label:<{width}}  {type}"
            yield line.rstrip(), style
    has_cases = whole.role == "union" and any(it.parts for it in whole.parts)
    yield f"  padding{' common to all cases' * has_cases}: {_padding(whole.holes())}", ""
    if advice:
        yield f"  {advice}", "green"


def _cells(rows: Sequence[Row], indent: str) -> Iterator[tuple[str, str, str, str, str]]:
    for row in rows:
        byte, bit = divmod(row.offset, 8)
        offset, size = str(byte), str(row.size // 8)
        if row.is_in_bits:
            offset, size = f"{byte}:{bit}", count(row.size, "bit")
        label = indent + row.name if row.position is None else f"{row.position} {row.name}".rstrip()
        style = "yellow" * (row.role == "padding")
        yield offset, size, printable(label), printable(row.type), style
        if row.parts:
            yield from _cells(row.parts, indent + "  ")


def _padding(holes: list[tuple[int, int]]) -> str:
    whole, bits = divmod(sum(size for _, size in holes), 8)
    amounts = [count(n, unit) for n, unit in ((whole, "byte"), (bits, "bit")) if n]
    return f"{' and '.join(amounts)} in {count(len(holes), 'hole')}" if holes else "none"


def as_json(catalog: Catalog[T], t: T) -> dict[str, object] | None:
    opened = {t}

    def content(found: TypeLayout, start: int, depth: int) -> dict[str, object]:
        members = [*found.members, found.tag] if found.tag else found.members
        figures: dict[str, object] = {"members": [member(it, start, depth) for it in members]}
        if isinstance(found, WithVirtualBases) and found.virtual_bases:
            figures["virtual_bases"] = found.virtual_bases
        if found.variants:
            figures["variants"] = [
                {"name": name, "tag": tag, "members": [member(it, start, depth) for it in own]}
                for name, own, tag in found.variants
            ]
        return figures

    def member(it: MemberLayout, start: int, depth: int) -> dict[str, object]:
        offset, inner = start + it.offset_in_bits, catalog.open(it, opened, depth)
        return {
            "name": it.name,
            "offset_in_bits": offset,
            "size_in_bits": it.size_in_bits,
            **({"base": True} if isinstance(it, Base) else {}),
            **(content(inner, offset, depth + 1) if inner else {}),
        }

    if isinstance(found := catalog.layout_of(t), str):
        return None
    return {"size": found.size, "align": found.align or None, **content(found, 0, 0)}
