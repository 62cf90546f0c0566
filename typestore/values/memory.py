"""The bytes that a value is packed into or unpacked from, and the numbers that fit a machine word.

This file is the pure build's. The compiled build uses `memory.pyx`, which has the same methods.
Either may decline a value, and must if it is not valid. The loop then takes it part by part, and a
`Scalar` converts each number or says why not. Offsets and strides are in bits.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from typestore.values.bits import bytes_in, read_bits, write_bits

_INTEGER_CODES = {8: "b", 16: "h", 32: "i", 64: "q"}
_FLOAT_CODES = {10: "e", 23: "f", 52: "d"}


class Word:
    """A number in `bits` bits, at most 64. A float has `fraction_bits`. Any other number is in the
    low `width` bits, and is taken if it is from `low` to `high` and a multiple of `align`."""

    def __init__(
        self,
        bits: int,
        is_big_endian: bool,
        fraction_bits: int = 0,
        width: int = 0,
        is_signed: bool = False,
        is_boolean: bool = False,
        low: int = 0,
        high: int = 0,
        align: int = 1,
    ) -> None:
        self.bits, self.is_big_endian, self.is_float = bits, is_big_endian, fraction_bits > 0
        self.width, self.is_signed, self.is_boolean = width, is_signed, is_boolean
        self.values = range(low + -low % align, high + 1, align)
        code = (
            _FLOAT_CODES.get(fraction_bits, "") if self.is_float else _INTEGER_CODES.get(bits, "")
        )
        self.order = ">" if is_big_endian else "<"
        self.code = code if is_signed or self.is_float else code.upper()
        if width != bits and not self.is_float:
            self.code = ""
        self.format = struct.Struct(self.order + self.code)

    def takes(self, value: Any) -> bool:
        if not self.is_float:
            return type(value) in (int, bool) and value in self.values
        # The module `struct` rounds a large int twice, and changes the bits of a NaN.
        return (
            value == value if type(value) is float else type(value) is int and abs(value) <= 2**53
        )


class Block:
    """A struct or an array of words and other blocks, a few levels deep. `form` is the class of its
    value. An array has one member, which it repeats. With `is_bytes`, it also takes bytes."""

    def __init__(
        self,
        form: type,
        members: Sequence[tuple[object, Word | Block, int]],
        count: int,
        stride: int = 0,
        is_bytes: bool = False,
    ) -> None:
        self.form, self.members, self.count, self.stride = form, members, count, stride
        self.is_bytes, first = is_bytes, members[0][1] if stride else None
        # The module `struct` converts such an array in one call.
        is_dense = isinstance(first, Word) and first.code and first.bits == stride
        self.word = first if isinstance(first, Word) and is_dense and not first.is_boolean else None

    def places(self, start: int, count: int) -> Iterator[tuple[Word | Block, int]]:
        for at in range(count):
            _, inner, offset = self.members[0 if self.stride else at]
            yield inner, start + offset + at * self.stride


class Memory:
    size: int
    _data: Any

    def view(self, data: object) -> None:
        """For reading. `release` must follow."""
        self._data = bytes_in(data)
        self.size = len(self._data)

    def release(self) -> None:
        self._data.release()

    def resize(self, size: int) -> None:
        """Makes it longer, with zeros. It can be written once this has been called."""
        old, self._data, self.size = getattr(self, "_data", b""), bytearray(size), size
        self._data[: len(old)] = old

    def packed(self) -> bytes:
        return bytes(self._data)

    def get_bytes(self, offset: int, length: int) -> bytes:
        return bytes(self._data[offset // 8 : offset // 8 + length])

    def set_bytes(self, offset: int, data: bytes | bytearray) -> None:
        self._data[offset // 8 : offset // 8 + len(data)] = data

    def read(self, word: Word, offset: int) -> Any:
        """The number, or None."""
        if word.code and not offset % 8:
            (number,) = word.format.unpack_from(self._data, offset // 8)
        elif word.is_float:
            return None
        else:
            number = read_bits(self._data, offset, word.bits, word.is_big_endian, False)
            if word.is_signed and number >> word.width - 1 == 1:
                number -= 1 << word.width
        if not (number == number if word.is_float else number in word.values):
            return None
        return bool(number) if word.is_boolean else number

    def write(self, word: Word, offset: int, value: Any) -> bool:
        if not word.takes(value) or (word.is_float and not word.code):
            return False
        if word.code and not offset % 8:
            try:
                word.format.pack_into(self._data, offset // 8, value)
            except (OverflowError, struct.error):
                return False
        else:
            write_bits(self._data, offset, word.bits, word.is_big_endian, value % 2**word.width)
        return True

    def read_block(self, block: Block, start: int, count: int) -> Any:
        """The value, or None."""
        if block.form is bytes:
            return self.get_bytes(start, count)
        if word := block.word:
            items = [*struct.unpack_from(f"{word.order}{count}{word.code}", self._data, start // 8)]
            return items if all(map(word.takes, items)) else None
        items = [
            self.read(it, at) if isinstance(it, Word) else self.read_block(it, at, it.count)
            for it, at in block.places(start, count)
        ]
        if None in items:
            return None
        keys = [key for key, _, _ in block.members]
        return dict(zip(keys, items, strict=True)) if block.form is dict else block.form(items)

    def write_block(self, block: Block, start: int, count: int, value: Any) -> bool:
        if type(value) is bytes and block.is_bytes and len(value) <= count:
            self.set_bytes(start, value)
            return True
        if type(value) is dict and not block.stride and len(value) == count:
            value = [value.get(key) for key, _, _ in block.members]
        if type(value) not in (list, tuple) or len(value) != count:
            return False
        if (word := block.word) and all(map(word.takes, value)):
            with suppress(OverflowError, struct.error):
                self.set_bytes(start, struct.pack(f"{word.order}{count}{word.code}", *value))
                return True
        return all(
            self.write(it, at, item)
            if isinstance(it, Word)
            else self.write_block(it, at, it.count, item)
            for (it, at), item in zip(block.places(start, count), value, strict=True)
        )
