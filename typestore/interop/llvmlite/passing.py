"""Turns a value into the LLVM values that a `Passing` describes, and back.

The caller sends the arguments and receives the result, and the callee does the opposite.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import gcd
from typing import Any

from llvmlite import ir

from typestore.c import Abi, Passing
from typestore.interop.llvmlite.holdings import Aggregate, holding_of
from typestore.interop.llvmlite.instructions import (
    BIT,
    BYTE,
    Load,
    Store,
    at_offset,
    known_align,
    moved_to,
)
from typestore.interop.llvmlite.ir_types import IrType
from typestore.layout.base import Layout


def route_of(passing: Passing, layout: Layout) -> Route:
    return _ROUTES[passing.mode](passing, layout)


class Route:
    """The plan for one argument or result. This one passes nothing."""

    def __init__(self, passing: Passing, layout: Layout) -> None:
        self.holding, self.count = holding_of(passing.type, layout), len(passing.pieces)

    def send(self, builder: ir.IRBuilder, value: Any) -> list[ir.Value]:
        """One LLVM value for each piece."""
        return []

    def receive(self, builder: ir.IRBuilder, pieces: Sequence[ir.Value]) -> ir.Value:
        """The value that these LLVM values stand for."""
        return self._value_in(builder, self.holding.slot(builder))

    def _value_in(self, builder: ir.IRBuilder, slot: Any) -> ir.Value:
        is_whole = isinstance(self.holding, Aggregate)
        return slot if is_whole else self.holding.read(builder, slot, 0, slot.align)


class _AsValue(Route):
    def send(self, builder: ir.IRBuilder, value: Any) -> list[ir.Value]:
        return [self.holding.in_register(builder, value)]

    def receive(self, builder: ir.IRBuilder, pieces: Sequence[ir.Value]) -> ir.Value:
        return self.holding.from_register(builder, pieces[0])


class _InPieces(Route):
    """Each piece is loaded and stored as its own type, so a pointer stays one."""

    def __init__(self, passing: Passing, layout: Layout) -> None:
        super().__init__(passing, layout)
        self._pieces = [(IrType(t, layout), offset) for t, offset in passing.pieces]
        # A piece may reach past the end of the value.
        self._end = max([offset + layout.store_size(t) for t, offset in passing.pieces])
        self._align = max([layout.abi_align(t) for t, _ in passing.pieces])
        self._is_in_place = isinstance(self.holding, Aggregate) and (
            self._end <= self.holding.found.size
        )

    def send(self, builder: ir.IRBuilder, value: Any) -> list[ir.Value]:
        source, align = value, known_align(value)
        if not self._is_in_place:
            source = self.holding.slot(builder, "", self._end, self._align)
            self.holding.write(builder, value, source, 0, align := source.align)
        pieces = []
        for held, offset in self._pieces:
            is_bit, address = held.fixed == BIT, at_offset(builder, source, offset)
            stored = BYTE if is_bit else held.of(builder.module)
            piece = Load(builder, address, stored, gcd(align, offset))
            pieces.append(builder.trunc(piece, BIT) if is_bit else piece)
        return pieces

    def receive(self, builder: ir.IRBuilder, pieces: Sequence[ir.Value]) -> ir.Value:
        slot = self.holding.slot(builder, "", self._end, self._align)
        for piece, (held, offset) in zip(pieces, self._pieces, strict=True):
            stored = builder.zext(piece, BYTE) if held.fixed == BIT else piece
            Store(builder, stored, at_offset(builder, slot, offset), gcd(slot.align, offset))
        return self._value_in(builder, slot)


class ByReference(Route):
    def __init__(self, passing: Passing, layout: Layout) -> None:
        super().__init__(passing, layout)
        self.space: int = getattr(passing.pieces[0].type, "address_space", 0)
        # C may give a vector less alignment than LLVM does.
        own = layout.align_of(passing.type) if isinstance(layout, Abi) else self.holding.found.align
        self.align = passing.piece_attributes[0].align or own

    def room(self, builder: ir.IRBuilder) -> Any:
        return self.holding.slot(builder, "", 0, self.align)

    def send(self, builder: ir.IRBuilder, value: Any) -> list[ir.Value]:
        # LLVM copies a "byval" too, but only from an aligned address, which the user's may not be.
        copy = self.room(builder)
        self.holding.write(builder, value, copy, 0, copy.align)
        return [moved_to(builder, copy, self.space)]

    def receive(self, builder: ir.IRBuilder, pieces: Sequence[ir.Value]) -> ir.Value:
        value = self.holding.read(builder, pieces[0], 0, self.align)
        if self.align >= self.holding.found.align or not isinstance(self.holding, Aggregate):
            return value
        # A 32-bit stack may not give a "byval" the alignment of its type.
        copy = self.holding.slot(builder)
        self.holding.write(builder, value, copy, 0, copy.align)
        return copy


_ROUTES: dict[str, type[Route]] = {
    "ignored": Route,
    "value": _AsValue,
    "pieces": _InPieces,
    "reference": ByReference,
    "byval": ByReference,
}
