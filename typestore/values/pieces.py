"""A packed value as an object file holds it: bytes, runs of zeros, and addresses."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from typestore.types.types import Type
from typestore.values.packing import pack_planned
from typestore.values.paths import Path
from typestore.values.planning import plan_of
from typestore.values.scalars import Scalar, Target

_FEWEST_ZEROS = bytes(32)
_ZERO_BLOCK = bytes(4096)
_NOT_ZERO = re.compile(rb"[^\0]")


class Symbol(NamedTuple):
    """A pointer that the linker fills in. Its offset and size are in bytes."""

    offset: int
    size: int
    value: Any
    type: Type
    path: Path


def pieces_of(
    layout: Target, t: Type, value: object, symbol_class: type
) -> list[bytes | int | Symbol]:
    """The pieces follow each other with no gaps. An int is that many zero bytes, and a `Symbol` is
    a pointer whose value was of `symbol_class`."""
    symbols: list[tuple[int, Scalar, object, Path]] = []
    data = pack_planned(plan_of(t, layout), value, symbol_class, symbols)
    pieces: list[bytes | int | Symbol] = []
    end = 0
    for offset, scalar, given, path in sorted(symbols, key=lambda it: it[0]):
        symbol = Symbol(offset // 8, scalar.bits // 8, given, scalar.type, path)
        pieces += [*_runs(data, end, symbol.offset), symbol]
        end = symbol.offset + symbol.size
    return [*pieces, *_runs(data, end, len(data))]


def _runs(data: bytes, start: int, end: int) -> Iterator[bytes | int]:
    while start < end:
        stop = start
        while data.startswith(_ZERO_BLOCK, stop, end):  # Far quicker than the search below.
            stop += len(_ZERO_BLOCK)
        used = _NOT_ZERO.search(data, stop, end)
        stop = used.start() if used else end
        if stop == end or stop - start >= len(_FEWEST_ZEROS):
            yield stop - start
        else:
            zeros = data.find(_FEWEST_ZEROS, stop, end)
            stop = end if zeros < 0 else zeros
            yield data[start:stop]
        start = stop
