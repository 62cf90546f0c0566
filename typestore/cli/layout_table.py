"""Prints placements as tables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from typestore.cli import output
from typestore.cli.reordering import Order
from typestore.formats.printable import printable
from typestore.layout.placement import Placement, Span

_MAX_ORDER_SHOWN = 24
_MAX_COLOURED_LINES = 20_000


class Table(NamedTuple):
    """A printable title, and a placement or the reason for having none."""

    title: str
    placement: Placement | str
    better_order: Order | None = None


def print_tables(tables: Sequence[Table], *, numbered: bool) -> None:
    """LLVM's fields are `numbered`. The source's members have only names."""
    lines = [line for table in tables for line in _lines(table, numbered)][:-1]
    if output.wants_colour() and len(lines) <= _MAX_COLOURED_LINES:
        from rich.text import Text

        output.print_styled(Text().join(Text(text + "\n", style) for text, style in lines))
    else:
        output.print_text("".join([text + "\n" for text, _ in lines]))


def _lines(table: Table, numbered: bool) -> Iterator[tuple[str, str]]:
    """Each line, and its style on a terminal."""
    placement = table.placement
    if isinstance(placement, str):
        yield f"{table.title}: no layout, since {placement}", "dim"
        yield "", ""
        return
    yield f"{table.title}: {placement.summary()}", "bold"
    if rows := list(_rows(placement.spans, numbered, "")):
        rows.insert(0, ("offset", "size", "field" if numbered else "member", "type", "dim"))
        digits = max(len(str(placement.size)), *(len(it) for row in rows for it in row[:2]))
        width = min(max(len(row[2]) for row in rows), 40)
        for offset, size, label, type, style in rows:
            yield (
                f"  {offset:>{digits}}  {size:>{digits}}  {label:<{width}}  {type}".rstrip(),
                style,
            )
    has_cases = placement.spans_overlap and any(it.parts for it in placement.spans)
    yield f"  padding{' common to all cases' * has_cases}: {_padding(placement)}", ""
    if table.better_order is not None:
        order, smaller, is_unsure = table.better_order
        shown = ", ".join(map(str, order[:_MAX_ORDER_SHOWN]))
        more = ", ..." if len(order) > _MAX_ORDER_SHOWN else ""
        saved = output.count(placement.size - smaller, "byte")
        unless = ", unless the source sets an alignment; -g shows that" * is_unsure
        yield f"  the order {shown}{more} would be {saved} smaller ({smaller:,}){unless}", "green"
    yield "", ""


def _rows(
    spans: Sequence[Span], numbered: bool, indent: str
) -> Iterator[tuple[str, str, str, str, str]]:
    for span in spans:
        byte, bit = divmod(span.offset, 8)
        offset, size = str(byte), str(span.size // 8)
        if span.is_in_bits:
            offset, size = f"{byte}:{bit}", output.count(span.size, "bit")
        if span.is_hole:
            yield offset, size, f"{indent}(padding)", "", "yellow"
            continue
        label = f"{span.position} {span.name}".rstrip(" ") if numbered else indent + span.name
        yield offset, size, printable(label), printable(span.type), ""
        if span.parts:
            yield from _rows(span.parts, numbered, indent + "  ")


def _padding(placement: Placement) -> str:
    holes = placement.holes()
    whole, bits = divmod(sum(size for _, size in holes), 8)
    amounts = [output.count(n, unit) for n, unit in ((whole, "byte"), (bits, "bit")) if n]
    return f"{' and '.join(amounts)} in {output.count(len(holes), 'hole')}" if holes else "none"
