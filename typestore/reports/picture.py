"""Draws types as SVG: one row for each word, with members coloured and holes hatched."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from html import escape
from itertools import cycle, groupby, pairwise

from typestore.errors import LimitError
from typestore.formats.printable import display_name, printable
from typestore.layout.base import Layout, require_layout
from typestore.layout.buffer_layout import BufferLayout
from typestore.layout.data_layout import DataLayout
from typestore.reports.catalog import count
from typestore.reports.placement import BASE, UNNAMED, Row, place
from typestore.reports.type_catalog import TypeCatalog
from typestore.support.arguments import as_integer
from typestore.types.checks import as_roots
from typestore.types.context import Context
from typestore.types.spelling import brief
from typestore.types.structs import is_identified
from typestore.types.types import Type

_WIDTH, _ROW, _LEFT, _MARGIN, _RULER = 640, 26, 76, 16, 16
_CHARACTER = 7.3
_LOWEST_CAP = 200
# A field of more whole words than this is drawn as one row.
_MAX_REPEATED_ROWS = 2
_COLOURS = ("#a6cee3", "#b2df8a", "#fdbf6f", "#cab2d6", "#fb9a99", "#8dd3c7", "#ffed8a")
_HATCHING = (
    '<pattern id="hole" width="7" height="7" patternUnits="userSpaceOnUse" '
    'patternTransform="rotate(45)"><rect width="7" height="7" fill="white"/>'
    '<line x1="3" y1="0" x2="3" y2="7" stroke="#999" stroke-width="1.5"/></pattern>'
)


class LayoutPicture:
    """The picture that `draw_layout` returns. A notebook displays it."""

    __slots__ = ("_is_complete", "_svg")

    def __init__(self, svg: str, is_complete: bool) -> None:
        self._svg = svg
        self._is_complete = is_complete

    @property
    def svg(self) -> str:
        """The text of an SVG file."""
        return self._svg

    @property
    def is_complete(self) -> bool:
        """False if rows were left out to stay within `max_height`."""
        return self._is_complete

    def _repr_svg_(self) -> str:
        return self._svg

    def __repr__(self) -> str:
        return f"<LayoutPicture, {len(self._svg):,} characters of SVG>"


def draw_layout(
    structs: Type | Iterable[Type], layout: DataLayout | BufferLayout, *, max_height: int = 2_000
) -> LayoutPicture:
    """Draws the bytes of one type or of several, as `typestore layout --svg` does.

    >>> from typestore import Context, DataLayout
    >>> ctx = Context()
    >>> picture = draw_layout(ctx.define("P", [ctx.i8, ctx.f64]), DataLayout("e"))
    >>> "P: 16 bytes, aligned to 8" in picture.svg
    True

    The picture is at most `max_height` pixels high. Its last line says what did not fit.
    """
    roots = as_roots(structs, Type)
    require_layout(layout)
    if as_integer(max_height, "max_height") < _LOWEST_CAP:
        raise LimitError(f"max_height must be at least {_LOWEST_CAP} pixels, to hold one row")
    catalog = TypeCatalog(layout, {})
    return draw((place(catalog, it, _name_of(it)) for it in roots), len(roots), layout, max_height)


def _name_of(t: Type) -> str:
    return display_name(t.name or "") if is_identified(t) else brief(t, 60)


def draw(wholes: Iterable[Row], total: int, layout: Layout, max_height: int) -> LayoutPicture:
    """Draws `total` results of `place`. A row holds a pointer, or in a GPU buffer four floats."""
    word = layout.store_size(Context().ptr) if isinstance(layout, DataLayout) else 16
    canvas = _Canvas(8 * min(max(word, 4), 16), max_height - _ROW - _MARGIN)
    left_out = []
    for number, whole in enumerate(wholes):
        has_room = canvas.has_room(2 * _ROW + 2 * _RULER)
        if has_room and canvas.add_type(whole):
            continue
        left_out += ["the rest of this type"] if has_room else []
        if more := total - number - has_room:
            left_out.append(count(more, "more type"))
        canvas.add_line(f"Not shown, to limit the height: {' and '.join(left_out)}", 'fill="#666"')
        break
    return LayoutPicture(canvas.svg(), not left_out)


class _Canvas:
    """Shapes from the top down. Offsets, sizes and the word are in bits."""

    def __init__(self, word: int, bottom: int) -> None:
        self._word = word
        self._bottom = bottom
        self._shapes: list[str] = []
        self._y = _MARGIN
        self._colours = cycle(_COLOURS)

    def has_room(self, height: int) -> bool:
        return self._y + height <= self._bottom

    def add_type(self, whole: Row) -> bool:
        """Whether all of it fits."""
        summary = whole.role if whole.role == "no layout" else whole.type
        name = _cut(whole.name, _LEFT + _WIDTH - _MARGIN - _CHARACTER * (len(summary) + 2))
        self.add_line(f"{name}: {summary}", 'font-weight="bold"')
        fits = whole.role == "no layout" or self._add_bytes(whole)
        self._y += _MARGIN
        return fits

    def add_line(self, text: str, look: str) -> None:
        self._shapes.append(f'<text x="{_MARGIN}" y="{self._y + 14}" {look}>{escape(text)}</text>')
        self._y += _ROW

    def svg(self) -> str:
        width, height = _LEFT + _WIDTH + _MARGIN, self._y
        opening = (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" font-size="12" '
            'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace">'
        )
        background = '<rect width="100%" height="100%" fill="white"/>'
        parts = [opening, f"<defs>{_HATCHING}</defs>", background, *self._shapes, "</svg>\n"]
        return "\n".join(parts)

    def _add_bytes(self, whole: Row) -> bool:
        self._y += _RULER
        columns = self._word // 8
        for byte in range(columns if whole.parts else 0):
            x = _LEFT + (byte + 0.5) * _WIDTH / columns
            self._text(x, -5, f"+{byte}", "#666")
        for number, layer in enumerate(_layers(whole._replace(name=UNNAMED), "")):
            variants = [f"{it.name}: {it.type}" for it in layer if it.role == "variant"]
            if number or variants:
                if not self.has_room(_RULER + 4 + _ROW):
                    return False
                caption = _cut(printable(", ".join(variants) or "or, in the same bytes:"), _WIDTH)
                self._text(_LEFT, 15, caption, "#111", "start")
                self._y += _RULER + 4
            if not self._add_rows([it for it in layer if it.used and it.role != "variant"]):
                return False
            # A member that takes no bytes, such as a flexible array, gets the rest of a new row.
            for it in layer:
                is_empty = not it.size and it.role == "value" and it.name != BASE
                rest = self._word - it.offset % self._word
                if is_empty and not self._add_rows([it._replace(used=rest)]):
                    return False
        return True

    def _add_rows(self, spans: Sequence[Row]) -> bool:
        starts = _row_starts([it for span in spans for it in span.lines or [span]], self._word)
        shown = starts[: max(self._bottom - self._y, 0) // _ROW + 1]
        for number, (offset, following) in enumerate(pairwise(shown)):
            label = str(offset // 8) if offset < 8 * 10**8 else f"{offset // 8:.2e}"
            label += "…" if following - offset > self._word else ""
            self._text(_LEFT - 8, number * _ROW + 17, label, "#666", "end")
        for span in spans:
            colour = next(self._colours) if span.size and span.role != "padding" else None
            for it in span.lines or [span]:
                self._add_boxes(it._replace(name=span.name, position=span.position), shown, colour)
        self._y += (len(shown) - 1) * _ROW
        return len(shown) == len(starts)

    def _add_boxes(self, span: Row, starts: list[int], colour: str | None) -> None:
        """Rows of which it covers the same bits share a box."""
        start, end, word = span.offset, min(span.offset + span.used, starts[-1]), self._word
        rows = range(bisect_right(starts, start) - 1, bisect_left(starts, end))
        covered = groupby(
            rows, lambda at: (max(start - starts[at], 0), min(end - starts[at], word))
        )
        boxes = [(first, last - first, [*own]) for (first, last), own in covered]
        look = 'fill="white" stroke-dasharray="4 3"'
        label, extent = "padding", f"{span.size // 8} bytes at {start // 8}"
        if span.role == "padding":
            look = 'fill="url(#hole)"'
        else:
            look = f'fill="{colour}"' if colour else look
            label = printable(f"{span.name or span.position}: {span.type}".removesuffix(": "))
        if span.is_in_bits:
            extent = f"{span.size} bits at byte {start // 8}, bit {start % 8}"
        for box in boxes:
            bit, length, own = box
            x, y = _LEFT + bit * _WIDTH / word, own[0] * _ROW
            width, height = length * _WIDTH / word, len(own) * _ROW
            self._shapes.append(
                f'<rect x="{x:g}" y="{self._y + y}" width="{width:g}" height="{height}" {look} '
                f'stroke="#444"><title>{escape(label)}, {extent}</title></rect>'
            )
            if box is max(boxes, key=lambda it: it[1]) and span.role != "padding":
                is_folded = span.size > _MAX_REPEATED_ROWS * word
                text = label + f" ({span.size // 8:,} bytes)" * is_folded
                if span.name and len(span.name) + 4 > width / _CHARACTER:
                    text = printable(span.name)
                self._text(x + width / 2, y + height // 2 + 4, _cut(text, width - 6), "#111")

    def _text(self, x: float, down: int, text: str, colour: str, anchor: str = "middle") -> None:
        place = f'x="{x:g}" y="{self._y + down}" fill="{colour}" text-anchor="{anchor}"'
        self._shapes.append(f"<text {place}>{escape(text)}</text>")


def _layers(row: Row, prefix: str) -> list[list[Row]]:
    """Its innermost members and padding, in layers within which nothing overlaps.

    Each case of a union starts a layer. A variant's first layer also holds the variant's own row.
    """
    if not row.is_its_parts:
        return [[row._replace(name=prefix + row.name) if prefix else row]]
    is_variant = row.role == "variant"
    prefix += "" if is_variant or row.name == UNNAMED else row.name + "."
    layers, first = [[row] if is_variant else []], 0
    for part in row.parts:
        inner = _layers(part, prefix)
        for at, layer in enumerate(inner, 0 if part.role == "padding" else first):
            layers += [[]] * (at == len(layers))
            layers[at] += layer
        first += len(inner) if row.role == "union" else 0
    return layers


def _row_starts(spans: Sequence[Row], word: int) -> list[int]:
    """The offset at which each row starts, and last the end of them all."""
    edges = set() if spans else {0}
    for span in spans:
        for edge in (span.offset, span.offset + span.used):
            edges.update((edge // word * word, -(-edge // word) * word))
    starts: list[int] = []
    for start, end in pairwise(sorted(edges)):
        starts += range(start, end, word) if end - start <= _MAX_REPEATED_ROWS * word else [start]
    return [*starts, max(edges)]


def _cut(text: str, width: float) -> str:
    room = int(width / _CHARACTER)
    if room < 2:
        return text[:1]
    return text if len(text) <= room else text[: room - 1] + "…"
