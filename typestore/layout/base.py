"""The questions that `DataLayout` and `BufferLayout` answer alike, each from its own measures."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from typestore.engine.memos import answers_about
from typestore.errors import InvalidIndexError, LimitError, UnsizedTypeError
from typestore.layout.indexing import Step, as_struct, steps
from typestore.layout.measuring import TOO_MANY_BYTES, Measure, align_to
from typestore.support.arguments import as_integer, check_range, require
from typestore.types.checks import MAX_ADDRESS_SPACE
from typestore.types.fields import Draft, Field
from typestore.types.spelling import brief
from typestore.types.structs import StructType
from typestore.types.types import Type, VectorType


@dataclass(frozen=True, slots=True)
class StructLayout:
    """Where a struct's fields lie. `size` and `align` are its `alloc_size` and `abi_align`."""

    offsets: tuple[int, ...]
    size: int
    align: int
    holes: tuple[tuple[int, int], ...]
    """The offset and length of each gap between its fields, and of the one after the last."""


class Layout:
    """Rules that give sizes and offsets to types. Sizes are in bytes, unless a name says bits.

    A first query costs the number of parts not yet measured, and a repeated one a lookup. The
    answers are kept in each type's context, so a layout keeps no context alive.
    """

    __slots__ = ("__weakref__", "_key", "_text")

    _key: str
    _text: str

    def store_size(self, t: Type, *, vscale: int | None = None) -> int:
        """The bytes that a store may write: 3 for `i24`."""
        found = self._measure(t)
        return (found.bits + 7) // 8 * self._scale(t, found, vscale)

    def alloc_size(self, t: Type, *, vscale: int | None = None) -> int:
        """The distance between elements of an array, C's `sizeof`: usually 4 for `i24`."""
        found = self._measure(t)
        if found.is_plain and vscale is None:
            return found.alloc
        return found.alloc * self._scale(t, found, vscale)

    def abi_align(self, t: Type) -> int:
        """The alignment that it must have."""
        return self._measure(t).abi

    def struct_layout(self, s: Type, *, vscale: int | None = None) -> StructLayout:
        """The offsets, size, alignment and padding of a struct, or of a type lowered to one."""
        if not isinstance(s, StructType):
            s = as_struct(s)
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

    def offset_of(
        self, source: Type, indices: Iterable[int | Field], *, address_space: int = 0
    ) -> int:
        """The byte offset that `getelementptr` adds, wrapped to the signed index width.

        The first index steps over the pointer. A struct that a builder is still growing can be
        entered by a 0 and one of its `Field`s.
        """
        address_space = as_integer(address_space, "an address space")
        check_range(address_space, "an address space", 0, MAX_ADDRESS_SPACE)
        path = list(steps(source, indices))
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
        return self._key == other._key if isinstance(other, Layout) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._text)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self._text,)

    def _measure(self, t: Type) -> Measure:
        if not isinstance(t, Type):
            require(t, Type, "the type")
        found: Measure | None = answers_about(t, self._key).get(t)
        return self._measure_new(t) if found is None else found

    def _scale(self, t: Type, found: Measure, vscale: int | None) -> int:
        """What to multiply the type's sizes by, once they are known to have a value."""
        if found.is_plain and vscale is None:
            return 1
        scale = 1
        if vscale is not None:
            check_range(as_integer(vscale, "vscale"), "vscale", 1, 2**32 - 1)
            scale = int(vscale) if found.is_scalable else 1
        elif found.is_scalable:
            raise UnsizedTypeError(
                f"the size of {brief(t)} is a multiple of vscale, which is known only at run "
                "time; ask for a size with vscale="
            )
        if found.alloc * scale >= TOO_MANY_BYTES:
            raise LimitError(f"{brief(t)} takes 2**64 bits or more, which LLVM cannot count")
        return scale

    def _distance(self, step: Step) -> int:
        outer, number, inner, draft = step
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
        return number * self._element_stride(inner) if number else 0

    def _offset_in_draft(self, draft: Draft, index: int) -> int:
        spans = draft.progress.setdefault(self._key, {})
        for at in range(len(spans), index + 1):
            field = draft.types[at]
            end = spans[at - 1][1] if at else 0
            start = end if draft.packed else align_to(end, self.abi_align(field))
            if start >= TOO_MANY_BYTES:
                raise LimitError(f"field {at} starts past 2**64 bits, which LLVM cannot count")
            self.alloc_size(field)  # only to refuse a scalable one
            spans[at] = (start, start + field_size(self, field))
        return spans[index][0]

    # A subclass supplies these.

    def _measure_new(self, t: Type) -> Measure:
        """Measures a type and its parts, and keeps the answers in the memo called `_key`."""
        raise NotImplementedError

    def _element_stride(self, element: Type) -> int:
        return self.alloc_size(element)

    def _vector_stride(self, vector: VectorType) -> int:
        """The bytes from one element to the next; 0 if the elements are not whole bytes."""
        bits = self._measure(vector.element).bits
        return 0 if bits % 8 else int(bits // 8)

    def _index_bits(self, address_space: int) -> int:
        return 64


def field_size(layout: Layout, field: Type) -> int:
    """The bytes that a field takes in a struct, at vscale 1."""
    found = layout._measure(field)  # noqa: SLF001
    return int(found.extent)


def require_layout(layout: object) -> None:
    if not isinstance(layout, Layout):
        name = type(layout).__name__
        raise TypeError(f"the layout must be a DataLayout or a BufferLayout, not {name}")
