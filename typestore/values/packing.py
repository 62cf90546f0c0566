"""A Python value as the bytes that a target holds it in."""

from __future__ import annotations

import struct
from collections.abc import Mapping, Sequence
from numbers import Complex
from typing import Any, NamedTuple

from typestore.description.type_layout import VariantLayout
from typestore.errors import InvalidValueError, LimitError
from typestore.support.arguments import choices
from typestore.types.types import Type
from typestore.values.bits import read_bits, write_bits
from typestore.values.scalars import Scalar, are_plain_floats
from typestore.values.shapes import Shape, Shapes
from typestore.values.walking import (
    MAX_BYTES,
    Path,
    Target,
    Walk,
    is_numpy,
    most_parts,
    place,
    run,
)


class Symbol(NamedTuple):
    """A pointer that the linker fills in. Its offset and size are in bytes."""

    offset: int
    size: int
    value: Any
    type: Type
    path: Path


def pack(
    layout: Target, t: Type, value: object, symbol_class: type | tuple[()] = ()
) -> tuple[bytes, list[Symbol]]:
    """The bytes, and each pointer whose value was of `symbol_class`, by offset."""
    packer = _Packer(layout, symbol_class)
    packer.grow(layout.alloc_size(t), t)
    run(packer.walk(t, value, 0, t, True))
    packer.finish()
    return bytes(packer.data), sorted(packer.symbols, key=lambda it: it.offset)


def pack_value(layout: Target, t: Type, value: object) -> bytes:
    return pack(layout, t, value)[0]


class _Packer:
    """Offsets are in bits. A value `is_open` if nothing lies after it, so that it may grow."""

    def __init__(self, layout: Target, symbol_class: type | tuple[()]) -> None:
        self.data = bytearray()
        self.symbols: list[Symbol] = []
        self._shapes, self._is_big = Shapes(layout), layout.is_big_endian
        self._symbol_class = symbol_class
        self._parts = 0
        # Within a numpy record, a matrix is in the order of memory, as `to_dtype` has it.
        self._numpy_records = 0
        self._untagged: list[tuple[Shape, VariantLayout, int, Path]] = []
        # Within a union of which several members are given, each bit that is set is noted.
        self._unions = 0
        self._taken = bytearray()
        self._shared_floats: list[tuple[Scalar, int, int, Path]] = []

    def grow(self, size: int, path: Path) -> None:
        if size > MAX_BYTES:
            raise LimitError(f"{place(path)} needs {size:,} bytes; the limit is {MAX_BYTES:,}")
        self.data += bytes(max(size - len(self.data), 0))

    def walk(self, t: Type, value: Any, offset: int, path: Path, is_open: bool) -> Walk:
        self._parts += 1
        if self._parts > most_parts(len(self.data)):
            raise LimitError(f"{place(path)} is past {self._parts - 1:,} parts, which is the limit")
        shape = self._shapes[t]
        if shape.scalar is not None:
            self._scalar(shape.scalar, value, offset, path)
        elif shape.found.category in ("array", "vector"):
            yield from self._elements(shape, value, offset, path, is_open)
        elif shape.found.category == "enum":
            yield from self._enum(shape, value, offset, path)
        elif shape.found.category == "opaque":
            self._opaque(shape, value, offset, path)
        else:
            if shape.found.category == "complex" and isinstance(value, Complex):
                value = value.real, value.imag
            yield from self._members(shape, None, value, offset, path, is_open)

    def finish(self) -> None:
        # A Python float may have lost the low bits of a wide one, so other members come first.
        for scalar, bits, offset, path in sorted(self._shared_floats, key=lambda it: it[0].bits):
            taken, held = [self._read(it, offset, scalar.bits) for it in (self._taken, self.data)]
            merged = held | bits & ~taken
            is_same = repr(scalar.decode(merged, path)) == repr(scalar.decode(bits, path))
            self._share(merged if is_same else bits, offset, scalar.bits, path)
        for shape, variant, offset, path in self._untagged:
            if shape.variant_for(shape.tag_in(self.data, offset)) is not variant:
                raise InvalidValueError(
                    f"{place(path)} would not be read as that variant, since it leaves out a "
                    "member that cannot be zero"
                )

    def _scalar(self, scalar: Scalar, value: Any, offset: int, path: Path) -> None:
        if scalar.category == "pointer" and isinstance(value, self._symbol_class):
            if self._unions:
                raise InvalidValueError(
                    f"{place(path)} is an address, so it must be the only member given of its union"
                )
            self.symbols.append(Symbol(offset // 8, scalar.bits // 8, value, scalar.type, path))
            bits = 1 << scalar.bits - 2  # A likely address, for an enum whose tag is here.
        else:
            bits = scalar.encode(value, path)
        if self._unions and scalar.keyword:
            self._shared_floats.append((scalar, bits, offset, path))
        else:
            self._write(bits, offset, scalar.bits, path)

    def _opaque(self, shape: Shape, value: Any, offset: int, path: Path) -> None:
        if not isinstance(value, bytes | bytearray):
            raise TypeError(f"{place(path)} must be bytes, not {type(value).__name__}")
        _require_length(value, shape.stored, "bytes", path)
        self._write_bytes(value, offset, path)

    def _elements(self, shape: Shape, value: Any, offset: int, path: Path, is_open: bool) -> Walk:
        found, items = shape.found, _as_sequence(value, path, "a sequence")
        assert found.element is not None
        if is_numpy(items) and items.dtype.names == ("value",):
            element = self._shapes[found.element].found
            if not element.all_members or element.size < found.stride:
                items = items["value"]  # This is how `to_dtype` pads an element.
        if found.matrix == "row_major" and not self._numpy_records:
            yield from self._by_columns(shape, items, offset, path)
            return
        if is_open and not found.count and found.stride:
            self.grow(offset // 8 + len(items) * found.stride, path)
        else:
            nouns = {None: "elements", "column_major": "columns", "row_major": "rows"}[found.matrix]
            _require_length(items, found.count or 0, nouns, path)
        start, stride, scalar = shape.elements(self._shapes[found.element])
        if is_numpy(items) and items.dtype.names is None and items.ndim == 1:
            items = items.tolist()
        if scalar and stride == scalar.bits and (whole := self._at_once(scalar, items)):
            self._write_bytes(whole, offset, path)
            return
        for at, item in enumerate(items):
            if scalar is None:
                yield self.walk(found.element, item, offset + at * stride, (path, at), False)
            else:
                self._scalar(scalar, item, offset + start + at * stride, (path, at))

    def _by_columns(self, shape: Shape, columns: Any, offset: int, path: Path) -> Walk:
        """Fills a matrix that is stored by rows."""
        assert shape.found.element is not None
        row = self._shapes[shape.found.element]
        assert row.found.element is not None
        _require_length(columns, row.found.count or 0, "columns", path)
        for across, column in enumerate(columns):
            items = _as_sequence(column, (path, across), "a sequence")
            _require_length(items, shape.found.count or 0, "elements", (path, across))
            for down, item in enumerate(items):
                start = offset + 8 * (down * shape.found.stride + across * row.found.stride)
                yield self.walk(row.found.element, item, start, ((path, across), down), False)

    def _at_once(self, scalar: Scalar, items: Any) -> bytes | bytearray | None:
        """None if the elements must be taken one by one, if only to find the one at fault."""
        code = scalar.code
        if code in ("b", "B") and isinstance(items, bytes | bytearray):
            return items
        if code is None or (scalar.keyword and (self._unions or not are_plain_floats(items))):
            return None
        try:
            return struct.pack(f"{'>' if self._is_big else '<'}{len(items)}{code}", *items)
        except (struct.error, OverflowError, TypeError):
            return None

    def _enum(self, shape: Shape, value: Any, offset: int, path: Path) -> Walk:
        if not (isinstance(value, tuple | list) and len(value) == 2 and isinstance(value[0], str)):
            raise TypeError(f"{place(path)} must be a pair: a variant's name, and its members")
        variant = shape.found.variants[position_of(shape, value[0], path)]
        path = path, variant.name
        yield from self._members(shape, variant, value[1], offset, path, False)
        if shape.found.tag is not None:
            if (number := shape.tag_for(variant)) is None:
                self._untagged.append((shape, variant, offset, path))
            else:
                start = offset + shape.found.tag.offset_in_bits
                self._write(number, start, shape.tag_bits, path)

    def _members(
        self,
        shape: Shape,
        variant: VariantLayout | None,
        value: Any,
        offset: int,
        path: Path,
        is_open: bool,
    ) -> Walk:
        members, given = shape.members(variant), _by_position(shape, variant, value, path)
        is_shared = shape.found.category == "union" and len(given) > 1
        is_record = is_numpy(value) and value.dtype.names is not None
        self._unions += is_shared
        self._numpy_records += is_record
        for at, item in given.items():
            it = members[at]
            start = offset + it.offset_in_bits
            inner = path if it.is_anonymous else (path, it.name or str(at))
            if scalar := self._shapes.scalar_in(it):
                self._scalar(scalar, item, start, inner)
            else:
                yield self.walk(it.type, item, start, inner, is_open and at == shape.open_member)
        self._unions -= is_shared
        self._numpy_records -= is_record

    def _write_bytes(self, whole: bytes | bytearray, offset: int, path: Path) -> None:
        if self._unions:
            bits = int.from_bytes(whole, "big" if self._is_big else "little")
            self._share(bits, offset, 8 * len(whole), path)
        else:
            self.data[offset // 8 : offset // 8 + len(whole)] = whole

    def _write(self, bits: int, offset: int, width: int, path: Path) -> None:
        if self._unions:
            self._share(bits, offset, width, path)
        else:
            write_bits(self.data, offset, width, self._is_big, bits)

    def _share(self, bits: int, offset: int, width: int, path: Path) -> None:
        if (self._read(self.data, offset, width) ^ bits) & self._read(self._taken, offset, width):
            raise InvalidValueError(
                f"{place(path)} contradicts another member of its union; give only one"
            )
        write_bits(self.data, offset, width, self._is_big, bits)
        write_bits(self._taken, offset, width, self._is_big, -1)

    def _read(self, source: bytearray, offset: int, width: int) -> int:
        source += bytes(len(self.data) - len(source))
        return read_bits(source, offset, width, self._is_big, False)


def position_of(shape: Shape, name: str, path: Path) -> int:
    if name not in shape.positions:
        raise InvalidValueError(
            f"{place(path)} cannot be the variant {name[:80]!r}; it has {choices(shape.positions)}"
        )
    return shape.positions[name]


def _by_position(
    shape: Shape, variant: VariantLayout | None, value: Any, path: Path
) -> dict[int, Any]:
    """The value of each member that is given."""
    members, keys = shape.members(variant), shape.keys(variant)
    if is_numpy(value) and value.dtype.names is not None and not value.shape:
        has_names = all(isinstance(key, str) for key in keys)
        value = {name: value[name] for name in value.dtype.names}
        value = value if has_names else list(value.values())
    if not isinstance(value, Mapping):
        items = _as_sequence(value, path, "a dict or a sequence")
        positions = [at for at, it in enumerate(members) if not it.is_padding]
        if shape.found.category == "union" and len(items) <= len(positions):
            return {at: it for at, it in zip(positions, items, strict=False) if it is not None}
        _require_length(items, len(positions), "members", path)
        return dict(zip(positions, items, strict=True))
    given: dict[int, Any] = {}
    for key, item in value.items():
        if key not in keys:
            shown = repr(key[:80]) if isinstance(key, str) else f"of class {type(key).__name__}"
            raise InvalidValueError(f"{place(path)} has no member {shown}; it has {choices(keys)}")
        if members[keys[key]].is_anonymous:
            given.setdefault(keys[key], {})[key] = item
        else:
            given[keys[key]] = item
    return given


def _as_sequence(value: Any, path: Path, wanted: str) -> Any:
    is_sequence = isinstance(value, Sequence) and not isinstance(value, str)
    if not (is_sequence or (is_numpy(value) and value.shape)):
        raise TypeError(f"{place(path)} must be {wanted}, not {type(value).__name__}")
    # The rows of a `numpy.matrix` are matrices again, so it is read as a plain array.
    return value.A if is_numpy(value) and type(value).__name__ == "matrix" else value


def _require_length(items: Any, length: int, nouns: str, path: Path) -> None:
    if len(items) != length:
        raise InvalidValueError(f"{place(path)} needs {length:,} {nouns}, not {len(items):,}")
