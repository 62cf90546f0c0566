"""Integers that lie at any bit of some bytes. Big-endian bits count from a byte's highest."""

from __future__ import annotations

import operator
from typing import Any, Literal


def read_bits(
    data: bytes | bytearray | memoryview, offset: int, width: int, is_big_endian: bool, signed: bool
) -> int:
    around, shift, order = _window(offset, width, is_big_endian)
    value = int.from_bytes(data[around], order) >> shift & (1 << width) - 1
    return value - (value >> width - 1 << width) if signed and width else value


def write_bits(data: bytearray, offset: int, width: int, is_big_endian: bool, value: int) -> None:
    """Stores the low bits of the value, and leaves all others as they are."""
    around, shift, order = _window(offset, width, is_big_endian)
    mask = (1 << width) - 1 << shift
    word = int.from_bytes(data[around], order) & ~mask | operator.index(value) << shift & mask
    data[around] = word.to_bytes(around.stop - around.start, order)


def _window(offset: int, width: int, is_big: bool) -> tuple[slice, int, Literal["little", "big"]]:
    around = slice(offset // 8, (offset + width + 7) // 8)
    return (around, -(offset + width) % 8, "big") if is_big else (around, offset % 8, "little")


def bytes_in(data: Any) -> memoryview:
    """A buffer's bytes. Those that lie in order are not copied, since they may be a mapped file."""
    try:
        view = memoryview(data)
    except TypeError:
        raise TypeError(f"the data must be bytes or a buffer, not {type(data).__name__}") from None
    except ValueError:
        if not hasattr(data, "dtype"):
            raise
        return memoryview(data.tobytes())  # numpy gives no buffer for fields that overlap.
    return view.cast("B") if view.c_contiguous and view.nbytes else memoryview(view.tobytes())
