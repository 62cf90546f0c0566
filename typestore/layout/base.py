"""The questions that `DataLayout` and `BufferLayout` answer alike, each from its own measures."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from typestore.description.type_layout import TypeLayout
from typestore.engine.uniquer import lock_of, remember
from typestore.errors import (
    InvalidIndexError,
    LimitError,
    UnsizedTypeError,
    UnsupportedTypeError,
)
from typestore.layout.indexing import Step, steps
from typestore.layout.lowering import lowered
from typestore.layout.measurer import Measurer, is_plain
from typestore.layout.measures import Measure
from typestore.layout.measuring import TOO_MANY_BYTES, align_to
from typestore.layout.refusals import (
    VSCALE_ADVICE,
    Refusal,
)
from typestore.support.arguments import as_integer, check_range, require
from typestore.types.checks import MAX_ADDRESS_SPACE
from typestore.types.fields import Draft, Field
from typestore.types.spelling import brief
from typestore.types.structs import StructType
from typestore.types.types import Type, VectorType

# Most programs never pack, so the first call loads these.
_pack_value: Any = None
_unpack_value: Any = None


@dataclass(frozen=True, slots=True)
class StructLayout:
    """Where a struct's fields lie. `size` and `align` are its `alloc_size` and `abi_align`."""

    offsets: tuple[int, ...]
    size: int
    align: int
    holes: tuple[tuple[int, int], ...]
    """The offset and length of each gap between its fields, and of the one after the last."""


class Layout(Measurer):
    """The base of `DataLayout` and `BufferLayout`. Sizes are in bytes, unless a name says bits.

    A first query costs the number of parts not yet measured, and a repeated one a lookup. The
    answers are kept in each type's context, so a layout keeps no context alive.
    """

    __slots__ = ("__weakref__",)

    def __init__(self, *arguments: object, **keywords: object) -> None:
        raise TypeError("make a DataLayout or a BufferLayout")

    @property
    def triple(self) -> str | None:
        """The target that it was made for, or None if it was made from a string."""
        return None

    @property
    def is_big_endian(self) -> bool:
        """Whether the highest byte of a number comes first."""
        return False

    def store_size(self, t: Type, *, vscale: int | None = None) -> int:
        """The bytes that a store may write: 3 for `i24`."""
        found = self._measure(t)
        return found.store * self._scale(t, found, vscale)

    def alloc_size(self, t: Type, *, vscale: int | None = None) -> int:
        """The distance between elements of an array, C's `sizeof`: usually 4 for `i24`."""
        found = self._measure(t)
        if vscale is None and is_plain(found):
            return found.alloc
        return found.alloc * self._scale(t, found, vscale)

    def abi_align(self, t: Type) -> int:
        """The alignment that it must have."""
        return self._measure(t).abi

    def struct_layout(self, s: Type, *, vscale: int | None = None) -> StructLayout:
        """The offsets, size, alignment and padding of a struct, or of a type lowered to one."""
        if not isinstance(s, StructType):
            return self._as_struct_layout(s, vscale)
        found = self._measure(s)
        scale = self._scale(s, found, vscale)
        if scale == 1 and isinstance(found.struct_layout, StructLayout):
            return found.struct_layout
        offsets = tuple([offset * scale for offset in found.offsets])
        holes, end = [], 0
        for offset, field in zip(offsets, s.body, strict=True):
            size = self._measure(field).extent * scale
            if size and offset > end:
                holes.append((end, offset - end))
            end = offset + size if size else end
        if found.alloc * scale > end:
            holes.append((end, found.alloc * scale - end))
        result = StructLayout(offsets, found.alloc * scale, found.abi, tuple(holes))
        if scale == 1:
            found.struct_layout = result
        return result

    def type_layout(self, t: Type, *, vscale: int | None = None) -> TypeLayout:
        """All that is known of where a type's parts lie: members, variants, elements and signs."""
        return self._describe(t, self._scale(t, self._measure(t), vscale))

    def pack(self, t: Type, value: object) -> bytes:
        """The bytes that hold a value, with zero in the padding. docs/values.md lists the values.

        >>> import typestore as ts
        >>> ctx, layout = ts.Context(), ts.DataLayout.for_target("s390x-linux-gnu")
        >>> layout.pack(ctx.literal([ctx.i8, ctx.i16]), (1, -2)).hex(" ")
        '01 00 ff fe'
        """
        if _pack_value is None:
            _load_values()
        packed: bytes = _pack_value(self, t, value)
        return packed

    def unpack(self, t: Type, data: object, offset: int = 0, *, count: int | None = None) -> Any:
        """The value at `offset` in some bytes, or in any other buffer.

        `count` is the length of the open array at its end. Without it, that array has as many
        elements as the data holds.
        """
        if _unpack_value is None:
            _load_values()
        return _unpack_value(self, t, data, offset, count)

    def offset_of(
        self, source: Type, indices: Iterable[int | Field], *, address_space: int = 0
    ) -> int:
        """The byte offset that `getelementptr` adds, wrapped to the signed index width.

        The first index steps over the pointer. A struct that a builder is still growing can be
        entered by a 0 and one of its `Field`s.
        """
        address_space = as_integer(address_space, "an address space")
        check_range(address_space, "an address space", 0, MAX_ADDRESS_SPACE)
        path = list(steps(source, indices, self))
        if len(path) < 2 or path[1].draft is None:
            self.alloc_size(source, vscale=1)  # only to refuse a type that has none
        offset = sum([self._distance(step) for step in path])
        half = 1 << (self._index_bits(address_space) - 1)
        return (offset + half) % (2 * half) - half

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._text!r})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Layout):
            return NotImplemented
        return self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self._text,)

    def _as_struct_layout(self, t: Type, vscale: int | None) -> StructLayout:
        held_as = lowered(t, self) if isinstance(t, Type) else t
        if not isinstance(held_as, TypeLayout | Refusal):
            require(held_as, StructType, "the struct")
            return self.struct_layout(held_as, vscale=vscale)
        found, whole = self.type_layout(t, vscale=vscale), self._measure(t)
        if isinstance(whole.struct_layout, StructLayout):
            return whole.struct_layout
        offsets = []
        for member in found.members:
            if not member.is_bit_field:
                offsets.append(member.offset_in_bits // 8)
        if found.category not in ("struct", "union") or len(offsets) < len(found.members):
            raise UnsupportedTypeError(
                f"{brief(t)} is not a list of fields at byte offsets; use type_layout()"
            )
        result = StructLayout(tuple(offsets), whole.alloc, found.align, found.holes)
        whole.struct_layout = result
        return result

    def _scale(self, t: Type, found: Measure, vscale: int | None) -> int:
        """What to multiply the type's sizes by, once they are known to have a value."""
        if vscale is None and is_plain(found):
            return 1
        scale = 1
        if vscale is not None:
            check_range(as_integer(vscale, "vscale"), "vscale", 1, 2**32 - 1)
            scale = int(vscale) if found.is_scalable else 1
        elif found.is_scalable:
            raise UnsizedTypeError(
                f"the size of {brief(t)} is a multiple of vscale, which is known only at run "
                f"time{VSCALE_ADVICE}"
            )
        if found.alloc * scale >= TOO_MANY_BYTES:
            raise LimitError(f"{brief(t)} takes 2**64 bits or more, which LLVM cannot count")
        return scale

    def _distance(self, step: Step) -> int:
        outer, number, inner, draft, offset, stride = step
        if offset is not None:
            return offset + number * stride
        if draft is not None:
            return self._offset_in_draft(draft, number)
        if isinstance(outer, StructType):
            found = self._measure(outer)
            return found.offsets[number] * self._scale(outer, found, None if number else 1)
        if isinstance(outer, VectorType):
            stride = self._vector_stride(outer)
            if not stride:
                raise InvalidIndexError(
                    f"the elements of {brief(outer)} are not whole bytes, so they have no offsets"
                )
            return number * stride
        if number:
            self.alloc_size(inner)  # only to refuse a scalable one
        return number * self._element_stride(inner) if number else 0

    def _offset_in_draft(self, draft: Draft, index: int) -> int:
        context, spans = draft.types[index].context, draft.progress.setdefault(self._key, {})
        with lock_of(context):
            for at in range(len(spans), index + 1):
                field = draft.types[at]
                end = spans[at - 1][1] if at else 0
                start = end if draft.packed else align_to(end, self.abi_align(field))
                if start >= TOO_MANY_BYTES:
                    raise LimitError(f"field {at} starts past 2**64 bits, which LLVM cannot count")
                self.alloc_size(field)  # only to refuse a scalable one
                remember(context, spans, at, (start, start + self._measure(field).extent))
            return spans[index][0]

    def _index_bits(self, address_space: int) -> int:
        return 64


def _load_values() -> None:
    global _pack_value, _unpack_value
    from typestore.values import packing, unpacking

    _pack_value, _unpack_value = packing.pack_value, unpacking.unpack_value


def require_layout(layout: object) -> None:
    if not isinstance(layout, Layout):
        name = type(layout).__name__
        raise TypeError(f"the layout must be a DataLayout or a BufferLayout, not {name}")
