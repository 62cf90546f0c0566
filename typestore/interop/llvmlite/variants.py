"""Reads and writes the tag of an enum, wherever its layout keeps it."""

from __future__ import annotations

from typing import Any, NamedTuple

from llvmlite import ir

from typestore.c import Abi
from typestore.engine.memos import memoized
from typestore.errors import InvalidTypeError
from typestore.interop.llvmlite.memory import Memory, require_pointer
from typestore.layout.base import Layout
from typestore.support.arguments import require
from typestore.types.types import Type
from typestore.values.packing import position_of
from typestore.values.shapes import Shape, shape_for

_POSITION = ir.IntType(32)


class _Run(NamedTuple):
    """`length` variants whose positions and tag values both count up from these."""

    position: int
    value: int
    length: int


def load_variant(ir_builder: Any, layout: Abi | Layout, t: Type, pointer: Any) -> Any:
    """The position of the variant that the enum at `pointer` holds, as an `i32`."""
    memory, shape = _open(ir_builder, layout, t, pointer)
    if shape.found.tag is None or len(shape.positions) == 1:
        return _POSITION(0)
    number = ir.IntType(shape.tag_bits)
    tag = memory.load(pointer, shape.found.tag.offset_in_bits // 8, number)
    untagged, runs = _runs(t, memory.layout)
    result = None if untagged is None else _POSITION(untagged)
    for position, value, length in runs:
        step = ir_builder.sub(tag, number(value)) if value else tag
        found = memory.resized(step, _POSITION)
        found = ir_builder.add(found, _POSITION(position)) if position else found
        if result is not None:
            found = ir_builder.select(
                ir_builder.icmp_unsigned("<=", step, number(length - 1)), found, result
            )
        result = found
    return result


def store_variant(ir_builder: Any, layout: Abi | Layout, t: Type, pointer: Any, name: str) -> None:
    """Marks the enum at `pointer` as this variant. Store its members before or after.

    The variant that lends its niche needs no mark: it is there once its members are.
    """
    memory, shape = _open(ir_builder, layout, t, pointer)
    require(name, str, "the variant's name")
    tag, variant = shape.found.tag, shape.found.variants[position_of(shape, name, t)]
    value = shape.tag_for(variant)
    if tag is not None and value is not None:
        memory.store(ir.IntType(shape.tag_bits)(value), pointer, tag.offset_in_bits // 8)


def _open(ir_builder: Any, layout: Abi | Layout, t: Type, pointer: Any) -> tuple[Memory, Shape]:
    memory = Memory(ir_builder, layout)
    if memory.layout.type_layout(t).category != "enum":
        raise InvalidTypeError(f"{t:.80} is not an enum, so it has no variants")
    require_pointer(pointer, "the enum's address")
    return memory, shape_for(t, memory.layout)


@memoized
def _runs(t: Type, layout: Layout) -> tuple[int | None, list[_Run]]:
    """The position of the variant that any other value means, and the values of the rest."""
    untagged, runs = None, list[_Run]()
    for position, (_, _, value) in enumerate(layout.type_layout(t).variants):
        if value is None:
            untagged = position
        elif runs and position - runs[-1].position == value - runs[-1].value:
            runs[-1] = runs[-1]._replace(length=value - runs[-1].value + 1)
        else:
            runs.append(_Run(position, value, 1))
    # A run may step over the untagged variant's position, and a shorter run may have that value.
    return untagged, sorted(runs, key=lambda it: untagged not in range(it[0], it[0] + it.length))
