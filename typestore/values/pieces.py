"""A packed value as an object file holds it: bytes, runs of zeros, and addresses."""

from __future__ import annotations

import re
from collections.abc import Iterator

from typestore.types.types import Type
from typestore.values.packing import Symbol, pack
from typestore.values.scalars import Target

__all__ = ["Symbol", "pieces_of"]

_FEWEST_ZEROS = bytes(32)
_ZERO_BLOCK = bytes(4096)
_NOT_ZERO = re.compile(rb"[^\0]")


def pieces_of(
    layout: Target, t: Type, value: object, symbol_class: type
) -> list[bytes | int | Symbol]:
    """The pieces follow each other with no gaps. An int is that many zero bytes, and a `Symbol` is
    a pointer whose value was of `symbol_class`."""
    data, symbols = pack(layout, t, value, symbol_class)
    pieces: list[bytes | int | Symbol] = []
    end = 0
    for symbol in symbols:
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
