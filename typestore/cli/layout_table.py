"""Prints placements as tables."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from typestore.cli import inputs, output
from typestore.cli.placement import Placement
from typestore.cli.reordering import Order
from typestore.core.structs import StructType

_MAX_ORDER_SHOWN = 24
_MAX_COLOURED_LINES = 20_000


def print_tables(
    placements: Mapping[StructType, Placement | str], orders: Mapping[StructType, Order | None]
) -> None:
    lines = [line for it in placements for line in _lines(it, placements[it], orders.get(it))][:-1]
    if output.wants_colour() and len(lines) <= _MAX_COLOURED_LINES:
        from rich.text import Text

        output.console().print(Text("\n").join(Text(text, style) for text, style in lines))
    else:
        output.print_text("".join(text + "\n" for text, _ in lines))


def heading(struct: StructType, placement: Placement) -> str:
    size = output.count(placement.size, "byte") + (" x vscale" if struct.is_scalable else "")
    packed = ", packed" if struct.is_packed else ""
    return f"{inputs.display_name(struct)}: {size}, aligned to {placement.align}{packed}"


def _lines(
    struct: StructType, placement: Placement | str, better: Order | None
) -> Iterator[tuple[str, str]]:
    """Each line, and its style on a terminal."""
    if isinstance(placement, str):
        yield f"{inputs.display_name(struct)}: no layout, since {placement}", "dim"
        yield "", ""
        return
    yield heading(struct, placement), "bold"
    labels = [
        "(padding)" if span.index is None else f"{span.index} {span.name}".rstrip()
        for span in placement.spans
    ]
    digits = max(len(str(placement.size)), len("offset"))
    width = min(max(map(len, ["field", *labels])), 40)
    if labels:
        yield f"  {'offset':>{digits}}  {'size':>{digits}}  {'field':<{width}}  type", "dim"
    for span, label in zip(placement.spans, labels, strict=True):
        row = f"  {span.offset:>{digits}}  {span.size:>{digits}}  {label:<{width}}  {span.type}"
        yield row.rstrip(), "yellow" if span.index is None else ""
    holes = output.count(sum(span.index is None for span in placement.spans), "hole")
    total = f"{output.count(placement.padding, 'byte')} in {holes}" if placement.padding else "none"
    yield f"  padding: {total}", ""
    if better is not None:
        order, size = better
        shown = ", ".join(map(str, order[:_MAX_ORDER_SHOWN]))
        more = ", ..." if len(order) > _MAX_ORDER_SHOWN else ""
        saved = output.count(placement.size - size, "byte")
        yield f"  the order {shown}{more} would be {saved} smaller ({size:,})", "green"
    yield "", ""
