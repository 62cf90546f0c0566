"""Draws types as SVG: one row for each word, with members coloured and holes hatched."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from html import escape
from itertools import cycle, pairwise

from typestore.errors import LimitError
from typestore.formats.printable import display_name, printable
from typestore.layout.base import Layout, require_layout
from typestore.layout.buffer_layout import BufferLayout
from typestore.layout.catalog import count
from typestore.layout.data_layout import DataLayout
from typestore.layout.placement import BASE, UNNAMED, Row, place
from typestore.layout.type_catalog import TypeCatalog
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
        canvas.add_note(f"Not shown, to limit the height: {' and '.join(left_out)}")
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
        has_layout = whole.role != "no layout"
        self._shapes.append(_title(whole.name, whole.type if has_layout else whole.role, self._y))
        self._y += _ROW
        fits = not has_layout or self._add_bytes(whole)
        self._y += _MARGIN
        return fits

    def add_note(self, text: str) -> None:
        self._shapes.append(_text(_MARGIN, self._y + 10, text, "#666", "start"))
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
            self._shapes.append(_text(x, self._y - 5, f"+{byte}", "#666"))
        for number, layer in enumerate(_layers(whole._replace(name=UNNAMED), "")):
            variants = [f"{it.name}: {it.type}" for it in layer if it.role == "variant"]
            if number or variants:
                if not self.has_room(_RULER + 4 + _ROW):
                    return False
                caption = _cut(printable(", ".join(variants) or "or, in the same bytes:"), _WIDTH)
                self._shapes.append(_text(_LEFT, self._y + 15, caption, "#111", "start"))
                self._y += _RULER + 4
            spans = [it for it in layer if it.used and it.role != "variant"]
            empty = [it for it in layer if not it.size and it.role == "value" and it.name != BASE]
            if not (self._add_rows(spans, whole.size) and all(map(self._add_empty, empty))):
                return False
        return True

    def _add_rows(self, spans: Sequence[Row], size: int) -> bool:
        starts = _row_starts(spans, size, self._word)
        shown = starts[: max(self._bottom - self._y, 0) // _ROW + 1]
        rows = {offset: number for number, offset in enumerate(shown)}
        self._shapes += _offsets(shown, self._word, self._y)
        for span in spans:
            fill = "url(#hole)" if span.role == "padding" else next(self._colours)
            self._shapes += _boxes(span, fill, min(size, shown[-1]), rows, self._word, self._y)
        self._y += (len(shown) - 1) * _ROW
        return len(shown) == len(starts)

    def _add_empty(self, span: Row) -> bool:
        """A member that takes no bytes, such as a flexible array, gets a dashed box of its own."""
        if not self.has_room(_ROW):
            return False
        bit = span.offset % self._word
        x, width = _LEFT + bit * _WIDTH / self._word, (self._word - bit) * _WIDTH / self._word
        self._shapes += _offsets([span.offset - bit, span.offset], self._word, self._y)
        look = 'fill="white" stroke-dasharray="4 3"'
        self._shapes.append(_rect(span, x, self._y, width, _ROW, look))
        self._shapes.append(_text(x + width / 2, self._y + 17, _cut(_label(span), width), "#111"))
        self._y += _ROW
        return True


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


def _row_starts(spans: Sequence[Row], size: int, word: int) -> list[int]:
    """The offset at which each row starts, and last the end of them all."""
    edges = set() if spans else {0}
    for span in spans:
        for edge in (min(span.offset, size), min(span.offset + span.used, size)):
            edges.update((edge // word * word, -(-edge // word) * word))
    starts: list[int] = []
    for start, end in pairwise(sorted(edges)):
        starts += range(start, end, word) if end - start <= _MAX_REPEATED_ROWS * word else [start]
    return [*starts, max(edges)]


def _offsets(starts: list[int], word: int, top: int) -> Iterator[str]:
    for number, (offset, following) in enumerate(pairwise(starts)):
        byte = offset // 8
        label = str(byte) if byte < 10**8 else f"{byte:.2e}"
        label += "…" if following - offset > word else ""
        yield _text(_LEFT - 8, top + number * _ROW + 17, label, "#666", "end")


def _boxes(
    span: Row, fill: str, limit: int, rows: dict[int, int], word: int, top: int
) -> Iterator[str]:
    start, end = span.offset, min(span.offset + span.used, limit)
    if start >= end:
        return
    first_whole, last_whole = -(-start // word) * word, end // word * word
    # Each box: its first and last row, and the bits of a row that it covers.
    boxes = []
    if start < first_whole:
        row = rows[first_whole - word]
        boxes.append((row, row + 1, start % word, min(end, first_whole) - start))
    if first_whole < last_whole:
        boxes.append((rows[first_whole], rows[last_whole], 0, word))
    if first_whole <= last_whole < end:
        boxes.append((rows[last_whole], rows[last_whole] + 1, 0, end - last_whole))

    widest = max(boxes, key=lambda box: box[3])
    for box in boxes:
        first_row, end_row, bit, length = box
        x, y = _LEFT + bit * _WIDTH / word, top + first_row * _ROW
        width, height = length * _WIDTH / word, (end_row - first_row) * _ROW
        yield _rect(span, x, y, width, height, f'fill="{fill}"')
        if box is widest and span.role != "padding":
            is_folded = span.size > _MAX_REPEATED_ROWS * word
            text = _label(span) + f" ({span.size // 8:,} bytes)" * is_folded
            if span.name and len(span.name) + 4 > width / _CHARACTER:
                text = printable(span.name)
            yield _text(x + width / 2, y + height / 2 + 4, _cut(text, width - 6), "#111")


def _label(span: Row) -> str:
    label = "padding" if span.role == "padding" else f"{span.name or span.position}: {span.type}"
    return printable(label.removesuffix(": "))


def _rect(span: Row, x: float, y: int, width: float, height: int, look: str) -> str:
    extent = f"{span.size // 8} bytes at {span.offset // 8}"
    if span.is_in_bits:
        extent = f"{span.size} bits at byte {span.offset // 8}, bit {span.offset % 8}"
    return (
        f'<rect x="{x:g}" y="{y}" width="{width:g}" height="{height}" {look} stroke="#444">'
        f"<title>{escape(_label(span))}, {extent}</title></rect>"
    )


def _cut(text: str, width: float) -> str:
    room = int(width / _CHARACTER)
    if room < 2:
        return text[:1]
    return text if len(text) <= room else text[: room - 1] + "…"


def _title(name: str, summary: str, y: int) -> str:
    name = _cut(name, _LEFT + _WIDTH - _MARGIN - _CHARACTER * (len(summary) + 2))
    return f'<text x="{_MARGIN}" y="{y + 14}" font-weight="bold">{escape(name)}: {summary}</text>'


def _text(x: float, y: float, text: str, colour: str, anchor: str = "middle") -> str:
    return (
        f'<text x="{x:g}" y="{y:.0f}" fill="{colour}" text-anchor="{anchor}">{escape(text)}</text>'
    )
