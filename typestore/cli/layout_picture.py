"""Draws placements as SVG: a row of bytes to a word, fields coloured and holes hatched."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from html import escape
from itertools import pairwise

from typestore.cli import inputs
from typestore.cli.layout_table import heading
from typestore.cli.placement import Placement, Span
from typestore.core.structs import StructType

_WIDTH, _ROW, _LEFT, _MARGIN = 640, 26, 76, 16
_CHARACTER = 7.3
# A field of more whole words than this is drawn as one row.
_MAX_REPEATED_ROWS = 2
_COLOURS = ("#a6cee3", "#b2df8a", "#fdbf6f", "#cab2d6", "#fb9a99", "#8dd3c7", "#ffed8a")
_HATCHING = (
    '<pattern id="hole" width="7" height="7" patternUnits="userSpaceOnUse" '
    'patternTransform="rotate(45)"><rect width="7" height="7" fill="white"/>'
    '<line x1="3" y1="0" x2="3" y2="7" stroke="#999" stroke-width="1.5"/></pattern>'
)


def draw(placements: Mapping[StructType, Placement | str], word: int) -> str:
    """`word` is the size of a pointer; a row has from 4 to 16 bytes whatever it is."""
    word = min(max(word, 4), 16)
    shapes: list[str] = []
    y = _MARGIN
    for struct, placement in placements.items():
        if isinstance(placement, str):
            shapes.append(_title(f"{inputs.display_name(struct)}: no layout", y))
            y += _ROW + _MARGIN
            continue
        shapes.append(_title(heading(struct, placement), y))
        y += _ROW + 16
        for byte in range(word if placement.size else 0):
            shapes.append(_text(_LEFT + (byte + 0.5) * _WIDTH / word, y - 5, f"+{byte}", "#666"))
        rows = _rows(placement, word)
        shapes += _offsets(rows, word, y)
        for span in placement.spans:
            shapes += _span(span, rows, word, y)
        y += (len(rows) - 1) * _ROW + _MARGIN
    width, height = _LEFT + _WIDTH + _MARGIN, y
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-size="12" '
        'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace">'
    )
    background = '<rect width="100%" height="100%" fill="white"/>'
    return "\n".join([opening, f"<defs>{_HATCHING}</defs>", background, *shapes, "</svg>\n"])


def _rows(placement: Placement, word: int) -> dict[int, int]:
    """The number of the row that starts at each offset, and last the end of them all."""
    edges = {0, -(-placement.size // word) * word}
    for span in placement.spans:
        edges.update((span.offset // word * word, -(-span.offset // word) * word))
    edges.add(placement.size // word * word)
    starts: list[int] = []
    for start, end in pairwise(sorted(edges)):
        starts += range(start, end, word) if end - start <= _MAX_REPEATED_ROWS * word else [start]
    return {offset: number for number, offset in enumerate([*starts, max(edges)])}


def _offsets(rows: dict[int, int], word: int, top: int) -> Iterator[str]:
    for (offset, number), (following, _) in pairwise(rows.items()):
        label = str(offset) if offset < 10**8 else f"{offset:.2e}"
        label += "…" if following - offset > word else ""
        yield _text(_LEFT - 8, top + number * _ROW + 17, label, "#666", "end")


def _span(span: Span, rows: dict[int, int], word: int, top: int) -> Iterator[str]:
    # Each box: its first and last row, and the bytes of a row that it covers.
    start, end = span.offset, span.offset + span.size
    first_whole, last_whole = -(-start // word) * word, end // word * word
    boxes = []
    if start < min(end, first_whole):
        row = rows[first_whole - word]
        boxes.append((row, row + 1, start % word, min(end, first_whole) - start))
    if first_whole < last_whole:
        boxes.append((rows[first_whole], rows[last_whole], 0, word))
    if first_whole <= last_whole < end:
        boxes.append((rows[last_whole], rows[last_whole] + 1, 0, end - last_whole))

    is_hole = span.index is None
    fill = "url(#hole)" if span.index is None else _COLOURS[span.index % len(_COLOURS)]
    label = "padding" if is_hole else f"{span.name or span.index}: {span.type}"
    widest = max(boxes, key=lambda box: box[3], default=None)
    for box in boxes:
        first_row, end_row, byte, length = box
        x, y = _LEFT + byte * _WIDTH / word, top + first_row * _ROW
        width, height = length * _WIDTH / word, (end_row - first_row) * _ROW
        yield (
            f'<rect x="{x:g}" y="{y}" width="{width:g}" height="{height}" fill="{fill}" '
            f'stroke="#444"><title>{escape(label)}, {span.size} bytes at {start}</title></rect>'
        )
        if box is widest and not is_hole:
            is_folded = span.size > _MAX_REPEATED_ROWS * word
            text = f"{label} ({span.size:,} bytes)" if is_folded else label
            if span.name and len(span.name) + 4 > width / _CHARACTER:
                text = span.name
            text = _cut(text, width - 6)
            yield _text(x + width / 2, y + height / 2 + 4, text, "#111")


def _cut(text: str, width: float) -> str:
    room = max(int(width / _CHARACTER), 2)
    return text if len(text) <= room else text[: room - 1] + "…"


def _title(text: str, y: int) -> str:
    name, _, figures = text.rpartition(": ")
    name = _cut(name, _LEFT + _WIDTH - _MARGIN - _CHARACTER * (len(figures) + 2))
    return f'<text x="{_MARGIN}" y="{y + 14}" font-weight="bold">{escape(name)}: {figures}</text>'


def _text(x: float, y: float, text: str, colour: str, anchor: str = "middle") -> str:
    return (
        f'<text x="{x:g}" y="{y:.0f}" fill="{colour}" text-anchor="{anchor}">{escape(text)}</text>'
    )
