"""The Python value of some bytes."""

from __future__ import annotations

import struct
from typing import Any

from typestore.description.type_layout import VariantLayout
from typestore.engine.memos import memoized
from typestore.errors import InvalidValueError, LimitError
from typestore.support.arguments import show_int
from typestore.types.spelling import brief
from typestore.types.types import Type
from typestore.values.bits import read_bits
from typestore.values.scalars import Scalar
from typestore.values.shapes import Shape, Shapes
from typestore.values.walking import Path, Target, Walk, is_numpy, most_parts, place, run

_COUNTLESS = 2**64


def unpack(layout: Target, t: Type, data: Any) -> Any:
    size = layout.alloc_size(t)
    with _bytes_of(data) as whole:
        if len(whole) < size:
            raise InvalidValueError(
                f"{brief(t)} takes {size:,} bytes, but the data has only {len(whole):,}"
                + _first_cut(layout, t, len(whole))
            )
        unpacker = _Unpacker(layout, whole, size)
        unpacker.admit(_count_parts(t, layout), t)
        return run(unpacker.walk(t, 0, t, True))


def unpack_value(layout: Target, t: Type, data: object, offset: int, count: int | None) -> Any:
    if count is not None:
        raise NotImplementedError("count")
    return unpack(layout, t, _bytes_of(data)[offset:])


def _bytes_of(data: Any) -> memoryview:
    """Plain bytes are not copied, since they may be a large mapped buffer."""
    if is_numpy(data):  # It has no buffer if its fields overlap or were reordered.
        return memoryview(data.tobytes())
    try:
        view = memoryview(data)
    except TypeError:
        raise TypeError(f"the data must be bytes or a buffer, not {type(data).__name__}") from None
    is_plain = view.format == "B" and view.ndim == 1 and view.contiguous
    return view if is_plain else memoryview(view.tobytes())


def _first_cut(layout: Target, t: Type, length: int) -> str:
    found = layout.type_layout(t)
    position = found._position_at(length)
    name = None if position is None else found.members[position].name
    return "" if name is None else f", so {name[:80]!r} is cut off"


@memoized
def _count_parts(t: Type, layout: Target) -> int:
    """At most how many Python objects a value is made of."""
    found = layout.type_layout(t)
    if found.category in ("array", "vector") and found.element is not None:
        return min(1 + (found.count or 0) * _count_parts(found.element, layout), _COUNTLESS)
    lists = [found.members, *[it.members for it in found.variants]]
    own, *variants = [sum([_count_parts(it.type, layout) for it in each]) for each in lists]
    return min(1 + own + max(variants, default=0), _COUNTLESS)


class _Unpacker:
    """Offsets are in bits. A value `is_open` if nothing lies after it, so that it may be longer."""

    def __init__(self, layout: Target, data: memoryview, size: int) -> None:
        self._layout, self._data, self._size = layout, data, size
        self._shapes, self._is_big = Shapes(layout), layout.is_big_endian

    def admit(self, parts: int, path: Path) -> None:
        if parts > (limit := most_parts(len(self._data))):
            raise LimitError(f"{place(path)} has more than {limit:,} parts, which is the limit")

    def walk(self, t: Type, offset: int, path: Path, is_open: bool) -> Walk:
        shape = self._shapes[t]
        category = shape.found.category
        if shape.scalar is not None:
            return self._scalar(shape.scalar, offset, path)
        if category in ("array", "vector"):
            items = yield from self._elements(shape, offset, path, is_open)
            is_by_rows = shape.found.matrix == "row_major"
            return [*map(list, zip(*items, strict=True))] if is_by_rows else items
        if category == "enum":
            return (yield from self._enum(shape, offset, path))
        if category == "opaque":
            return bytes(self._data[offset // 8 :][: shape.stored])
        members = yield from self._members(shape, None, offset, path, is_open)
        if category != "complex":
            return members
        return complex(*(members.values() if isinstance(members, dict) else members))

    def _scalar(self, scalar: Scalar, offset: int, path: Path) -> int | float:
        return scalar.decode(read_bits(self._data, offset, scalar.bits, self._is_big, False), path)

    def _elements(self, shape: Shape, offset: int, path: Path, is_open: bool) -> Walk:
        found, count = shape.found, shape.found.count or 0
        assert found.element is not None
        if is_open and not count and found.stride:
            count = self._count_to_the_end(offset // 8, found.stride)
            self.admit(count * _count_parts(found.element, self._layout), path)
        start, stride, scalar = shape.elements(self._shapes[found.element])
        if scalar is None:
            items = []
            for at in range(count):
                items.append(
                    (yield self.walk(found.element, offset + at * stride, (path, at), False))
                )
            return items
        if stride == scalar.bits and (code := scalar.code):
            form = f"{'>' if self._is_big else '<'}{count}{code}"
            items = list(struct.unpack_from(form, self._data, offset // 8))
            if all(it == it for it in items):  # The module `struct` may change a NaN's bits.
                return items
        offset += start
        return [self._scalar(scalar, offset + at * stride, (path, at)) for at in range(count)]

    def _count_to_the_end(self, start: int, stride: int) -> int:
        if len(self._data) > self._size:
            return (len(self._data) - start) // stride
        # All of these lie in the padding at the end, where zeros cannot be told from no element.
        used = len(bytes(self._data[start:]).rstrip(b"\0"))
        return min(-(-used // stride), (self._size - start) // stride)

    def _enum(self, shape: Shape, offset: int, path: Path) -> Walk:
        tag = shape.tag_in(self._data, offset)
        variant = shape.variant_for(tag)
        if variant is None:
            raise InvalidValueError(
                f"{place(path)} has the tag {show_int(tag or 0)}, which is that of no variant"
            )
        members = yield from self._members(shape, variant, offset, (path, variant.name), False)
        return variant.name, members

    def _members(
        self, shape: Shape, variant: VariantLayout | None, offset: int, path: Path, is_open: bool
    ) -> Walk:
        pairs = []
        for at, it in enumerate(shape.members(variant)):
            if it.is_padding:
                continue
            start = offset + it.offset_in_bits
            inner = path if it.is_anonymous else (path, it.name or str(at))
            value: Any = None
            try:
                if scalar := self._shapes.scalar_in(it):
                    value = self._scalar(scalar, start, inner)
                else:
                    is_last = is_open and at == shape.open_member
                    value = yield self.walk(it.type, start, inner, is_last)
            except InvalidValueError:
                if shape.found.category != "union":  # There, it is just not the live member.
                    raise
            pairs.append((it, value))
        named: dict[str, Any] = {}
        for it, value in pairs:
            if it.is_anonymous and isinstance(value, dict | None):
                named.update(value or {})
            elif it.name is None:
                return tuple([value for _, value in pairs])
            elif value is not None:
                named[it.name] = value
        return named
