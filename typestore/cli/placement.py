"""A struct's fields and holes in order, ready for a table or a picture."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from typestore.core.sizedness import explain
from typestore.core.spelling import brief
from typestore.core.structs import StructType
from typestore.errors import LimitError
from typestore.formats.printable import printable
from typestore.layout.data_layout import DataLayout, StructLayout


@dataclass(frozen=True, slots=True)
class Span:
    """A field, or with no index a hole."""

    offset: int
    size: int
    index: int | None = None
    name: str = ""
    type: str = ""


@dataclass(frozen=True, slots=True)
class Placement:
    size: int
    align: int
    spans: list[Span]
    padding: int


def layout_of(struct: StructType, layout: DataLayout) -> StructLayout | None:
    """None for a struct with no size. A scalable one is given at vscale 1."""
    return layout.struct_layout(struct, vscale=1) if struct.is_sized else None


def place(struct: StructType, layout: DataLayout, names: Mapping[int, str]) -> Placement | str:
    """The placement, or why there is none."""
    try:
        placed = layout_of(struct, layout)
    except LimitError as error:
        return str(error)
    if placed is None:
        return explain(struct)
    sizes = [layout.alloc_size(field, vscale=1) for field in struct.body]
    spans = [Span(offset, size) for offset, size in placed.holes]
    for field, offset, size in zip(struct.fields, placed.offsets, sizes, strict=True):
        name = field.name or names.get(field.index, "")
        spans.append(Span(offset, size, field.index, printable(name[:200]), brief(field.type, 60)))
    spans.sort(key=lambda span: (span.offset, span.size > 0))
    return Placement(placed.size, placed.align, spans, placed.size - sum(sizes))
