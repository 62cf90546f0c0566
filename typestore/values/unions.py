"""The members of a union that are given together, which must agree on the bits that they share."""

from __future__ import annotations

from typestore.errors import InvalidValueError
from typestore.values.bits import read_bits, write_bits
from typestore.values.memory import Memory
from typestore.values.paths import Path, place
from typestore.values.plans import Plan
from typestore.values.refusals import check_untagged
from typestore.values.scalars import Scalar


class SharedBits:
    """Offsets are in bits, from the start of the whole value."""

    def __init__(self, offset: int, size: int) -> None:
        self._start, self._data, self._taken = offset, bytearray(size), bytearray(size)
        self._floats: list[tuple[int, Scalar, int, Path]] = []
        self._narrow: list[tuple[int, Scalar, int, Path]] = []
        # Variants whose tags can be checked only once all is written.
        self.untagged: list[tuple[Plan, int, Path]] = []

    def add(self, offset: int, scalar: Scalar, bits: int, path: Path) -> None:
        if scalar.keyword is not None:
            self._floats.append((offset, scalar, bits, path))
            return
        # Another member may use the bits above an `i20`, if that leaves its value as it is.
        spare = scalar.bits - scalar.width
        self._share(
            offset + spare * scalar.is_big_endian, scalar.width, scalar.is_big_endian, bits, path
        )
        if spare:
            self._narrow.append((offset, scalar, bits, path))

    def add_bytes(self, offset: int, data: bytes, path: Path) -> None:
        self._share(offset, 8 * len(data), True, int.from_bytes(data), path)

    def write_to(self, memory: Memory) -> None:
        # A Python float may have lost the low bits of a wide one, so other members come first.
        for offset, scalar, bits, path in sorted(self._floats, key=lambda it: it[1].bits):
            held, taken = self._read(offset, scalar.bits, scalar.is_big_endian)
            merged = held | bits & ~taken
            is_same = repr(scalar.decode(merged)) == repr(scalar.decode(bits))
            self._share(
                offset, scalar.bits, scalar.is_big_endian, merged if is_same else bits, path
            )
        memory.set_bytes(self._start, self._data.rstrip(b"\0"))
        for offset, scalar, bits, path in self._narrow:
            if scalar.decode(scalar.load(memory, offset)) != scalar.decode(bits):
                raise _contradiction(path)
        for variant, offset, path in self.untagged:
            check_untagged(memory, variant, offset, path)

    def _share(self, offset: int, width: int, is_big_endian: bool, bits: int, path: Path) -> None:
        held, taken = self._read(offset, width, is_big_endian)
        if (held ^ bits) & taken:
            raise _contradiction(path)
        write_bits(self._data, offset - self._start, width, is_big_endian, bits)
        write_bits(self._taken, offset - self._start, width, is_big_endian, -1)

    def _read(self, offset: int, width: int, is_big_endian: bool) -> list[int]:
        both = self._data, self._taken
        return [read_bits(it, offset - self._start, width, is_big_endian, False) for it in both]


def _contradiction(path: Path) -> InvalidValueError:
    return InvalidValueError(
        f"{place(path)} contradicts another member of its union; give only one"
    )
