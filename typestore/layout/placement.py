"""A struct's fields and holes in order, ready for a table or a picture."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from typestore.errors import LimitError
from typestore.layout.base import Layout, StructLayout, field_size, measure
from typestore.layout.data_layout import DataLayout
from typestore.layout.refusals import Refusal
from typestore.types.context import Context
from typestore.types.spelling import brief
from typestore.types.structs import StructType

UNNAMED = "(unnamed)"
_HOLE = -1
_MAX_NAME_LENGTH = 200


class Span(NamedTuple):
    """A field, or with no position among the fields a hole. Its offset and size are in bits."""

    offset: int
    size: int
    position: int = _HOLE
    name: str = ""
    type: str = ""
    is_bit_field: bool = False
    # How many bits at its end belong to the next field, as they may after a C++ base.
    overlap: int = 0
    # The fields and holes of an unnamed record, or of the first element of an array of them.
    parts: Sequence[Span] = ()
    is_its_parts: bool = False
    parts_overlap: bool = False

    @property
    def is_hole(self) -> bool:
        return self.position == _HOLE

    @property
    def is_in_bits(self) -> bool:
        """Whether its place is given in bits, and not in bytes."""
        return self.is_bit_field or bool((self.offset | self.size) % 8)


class Placement(NamedTuple):
    """`size` and `align` are in bytes. In a union or a Rust enum the spans overlap."""

    size: int
    align: int | None
    spans: Sequence[Span]
    spans_overlap: bool = False
    is_packed: bool = False
    is_scalable: bool = False

    def summary(self) -> str:
        """Such as `16 bytes, aligned to 8`."""
        text = f"{self.size:,} byte{'s' * (self.size != 1)}" + " x vscale" * self.is_scalable
        text += "" if self.align is None else f", aligned to {self.align}"
        return text + ", packed" * self.is_packed

    def holes(self) -> list[tuple[int, int]]:
        """The offset and size of each run of bits that no field uses, however deep it lies."""
        return gaps(_leaves(self.spans), 0, 8 * self.size)

    def with_names(self, names: Mapping[int, str]) -> Placement:
        """Gives a name to each field that has none."""
        spans = [
            it._replace(name=names[it.position][:_MAX_NAME_LENGTH])
            if it.position in names and not it.name
            else it
            for it in self.spans
        ]
        return self._replace(spans=spans)


def gaps(spans: Iterable[Span], start: int, end: int) -> list[tuple[int, int]]:
    """The offset and size of each run of bits from `start` to `end` that no field covers."""
    found = []
    covered = [(it.offset, it.size - it.overlap) for it in spans if it.size and not it.is_hole]
    for offset, size in sorted(covered):
        if start < min(offset, end):
            found.append((start, min(offset, end) - start))
        start = max(start, offset + size)
    return [*found, (start, end - start)] if start < end else found


def _leaves(spans: Sequence[Span]) -> Iterator[Span]:
    for span in spans:
        yield from _leaves(span.parts) if span.is_its_parts else (span,)


def layout_of(struct: StructType, layout: Layout) -> StructLayout | None:
    """None for a struct that has none. A scalable one is given at vscale 1."""
    has_none = isinstance(measure(struct, layout), Refusal)
    return None if has_none else layout.struct_layout(struct, vscale=1)


def place(struct: StructType, layout: Layout) -> Placement | str:
    """The placement, or why there is none."""
    if isinstance(found := measure(struct, layout), Refusal):
        return str(found)
    try:
        placed = layout.struct_layout(struct, vscale=1)
    except LimitError as error:
        return str(error)
    spans = [Span(8 * offset, 8 * size) for offset, size in placed.holes]
    for field, offset in zip(struct.fields, placed.offsets, strict=True):
        name, size = (field.name or "")[:_MAX_NAME_LENGTH], field_size(layout, field.type)
        spans.append(Span(8 * offset, 8 * size, field.index, name, brief(field.type, 60)))
    spans.sort(key=lambda span: (span.offset, span.size > 0))
    return Placement(placed.size, placed.align, spans, False, struct.is_packed, found.is_scalable)


def row_size(layout: Layout, context: Context) -> int:
    """The bytes in a row of a picture: a pointer's size, or in a GPU buffer that of four floats."""
    return layout.store_size(context.ptr) if isinstance(layout, DataLayout) else 16
