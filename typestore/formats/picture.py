"""Draws structs as SVG: one row for each word, with fields coloured and holes hatched."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from html import escape
from itertools import pairwise

from typestore.errors import LimitError
from typestore.formats.printable import display_name, printable
from typestore.layout.base import require_layout
from typestore.layout.buffer_layout import BufferLayout
from typestore.layout.data_layout import DataLayout
from typestore.layout.llvm_form import LlvmForms
from typestore.layout.placement import UNNAMED, Placement, Span, gaps, place, row_size
from typestore.support.arguments import as_integer
from typestore.types.checks import as_roots
from typestore.types.spelling import brief
from typestore.types.structs import StructType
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
    """Draws the bytes of one struct or of several, as `typestore layout --svg` does.

    >>> from typestore import Context, DataLayout
    >>> ctx = Context()
    >>> picture = draw_layout(ctx.define("P", [ctx.i8, ctx.f64]), DataLayout("e"))
    >>> "P: 16 bytes, aligned to 8" in picture.svg
    True

    The picture is at most `max_height` pixels high. Its last line says what did not fit.
    """
    roots = [LlvmForms(layout).struct(it) for it in as_roots(structs, Type)]
    require_layout(layout)
    if as_integer(max_height, "max_height") < _LOWEST_CAP:
        raise LimitError(f"max_height must be at least {_LOWEST_CAP} pixels, to hold one row")
    placements = ((_name_of(it), place(it, layout)) for it in roots)
    word = row_size(layout, roots[0].context) if roots else 8
    return draw(placements, len(roots), word, max_height)


def _name_of(struct: StructType) -> str:
    return brief(struct, 60) if struct.name is None else display_name(struct.name)


def draw(
    placements: Iterable[tuple[str, Placement | str]], count: int, word: int, max_height: int
) -> LayoutPicture:
    """`placements` has `count` printable names, each with a placement or the reason for none.

    `word` is the size of a pointer. A row has from 4 to 16 bytes whatever it is.
    """
    canvas = _Canvas(8 * min(max(word, 4), 16), max_height - _ROW - _MARGIN)
    left_out = []
    for number, (name, placement) in enumerate(placements):
        has_room = canvas.has_room(2 * _ROW + 2 * _RULER)
        if has_room and canvas.add_struct(name, placement):
            continue
        left_out += ["the rest of this struct"] if has_room else []
        if more := count - number - has_room:
            left_out.append(f"{more:,} more struct{'s' * (more != 1)}")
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

    def has_room(self, height: int) -> bool:
        return self._y + height <= self._bottom

    def add_struct(self, name: str, placement: Placement | str) -> bool:
        """Whether all of it fits."""
        summary = "no layout" if isinstance(placement, str) else placement.summary()
        self._shapes.append(_title(name, summary, self._y))
        self._y += _ROW
        fits = isinstance(placement, str) or self._add_bytes(placement)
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

    def _add_bytes(self, placement: Placement) -> bool:
        self._y += _RULER
        size, columns = 8 * placement.size, self._word // 8
        for byte in range(columns if size else 0):
            x = _LEFT + (byte + 0.5) * _WIDTH / columns
            self._shapes.append(_text(x, self._y - 5, f"+{byte}", "#666"))
        if not placement.spans_overlap:
            return self._add_rows(list(_flattened(placement.spans)), size)
        # Each member of a union, and each variant of an enum, has rows of its own.
        for case in placement.spans:
            if case.is_hole:
                continue
            if not self.has_room(_RULER + 4 + _ROW):
                return False
            fields = [case]
            if case.is_its_parts and not case.parts_overlap:
                fields = [*case.parts]
                title = _cut(printable(f"{case.name}: {case.type}"), _WIDTH)
                self._shapes.append(_text(_LEFT, self._y + 12, title, "#111", "start"))
                self._y += _RULER
            holes = [Span(*it) for it in gaps([case], 0, size)]
            if not self._add_rows([*_flattened(fields), *holes], size):
                return False
            self._y += 4
        return True

    def _add_rows(self, spans: Sequence[Span], size: int) -> bool:
        starts = _row_starts(spans, size, self._word)
        shown = starts[: max(self._bottom - self._y, 0) // _ROW + 1]
        rows = {offset: number for number, offset in enumerate(shown)}
        self._shapes += _offsets(shown, self._word, self._y)
        for span in spans:
            self._shapes += _boxes(span, min(size, shown[-1]), rows, self._word, self._y)
        self._y += (len(shown) - 1) * _ROW
        return len(shown) == len(starts)


def _flattened(spans: Sequence[Span]) -> Iterator[Span]:
    """The fields of an unnamed struct in its place. An unnamed union is one box."""
    for span in spans:
        is_unnamed = span.name == UNNAMED
        if span.is_its_parts and not span.parts_overlap:
            prefix = "" if is_unnamed else span.name + "."
            for part in _flattened(span.parts):
                name, position = prefix + part.name, span.position + part.position
                yield part if part.is_hole else part._replace(name=name, position=position)
        elif span.is_its_parts and is_unnamed:
            yield span._replace(name=" | ".join(it.name for it in span.parts if not it.is_hole))
        else:
            yield span


def _row_starts(spans: Sequence[Span], size: int, word: int) -> list[int]:
    """The offset at which each row starts, and last the end of them all."""
    edges = {0}
    for span in spans:
        for edge in (min(span.offset, size), min(span.offset + span.size - span.overlap, size)):
            edges.update((edge // word * word, -(-edge // word) * word))
    edges.update((size // word * word, -(-size // word) * word))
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


def _boxes(span: Span, limit: int, rows: dict[int, int], word: int, top: int) -> Iterator[str]:
    start, end = span.offset, min(span.offset + span.size - span.overlap, limit)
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

    fill = "url(#hole)" if span.is_hole else _COLOURS[span.position % len(_COLOURS)]
    name = printable(span.name)
    label = "padding" if span.is_hole else f"{name or span.position}: {printable(span.type)}"
    label = label.removesuffix(": ")
    extent = f"{span.size // 8} bytes at {start // 8}"
    if span.is_in_bits:
        extent = f"{span.size} bits at byte {start // 8}, bit {start % 8}"
    widest = max(boxes, key=lambda box: box[3])
    for box in boxes:
        first_row, end_row, bit, length = box
        x, y = _LEFT + bit * _WIDTH / word, top + first_row * _ROW
        width, height = length * _WIDTH / word, (end_row - first_row) * _ROW
        yield (
            f'<rect x="{x:g}" y="{y}" width="{width:g}" height="{height}" fill="{fill}" '
            f'stroke="#444"><title>{escape(label)}, {extent}</title></rect>'
        )
        if box is widest and not span.is_hole:
            is_folded = span.size > _MAX_REPEATED_ROWS * word
            text = f"{label} ({span.size // 8:,} bytes)" if is_folded else label
            if name and len(name) + 4 > width / _CHARACTER:
                text = name
            yield _text(x + width / 2, y + height / 2 + 4, _cut(text, width - 6), "#111")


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
