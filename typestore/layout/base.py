"""The questions that `DataLayout` and `BufferLayout` answer alike, each from its own measures."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from typestore.description.type_layout import TypeLayout
from typestore.engine.questions import NeedsItself, Scope, answers_about, ask, atomically, running
from typestore.engine.states import BY_FIELDS
from typestore.engine.storage import keying_of
from typestore.errors import (
    InvalidIndexError,
    LimitError,
    TypeStoreError,
    UnsizedTypeError,
    UnsupportedTypeError,
)
from typestore.layout.built_in import describe_built_in
from typestore.layout.indexing import Step, steps
from typestore.layout.lowering import lowered
from typestore.layout.measuring import TOO_MANY_BYTES, Measure, align_to
from typestore.layout.refusals import HOLDS_ITSELF, VSCALE_ADVICE, Refusal, as_error, refuse
from typestore.support.arguments import as_integer, check_range, require
from typestore.types.checks import MAX_ADDRESS_SPACE, check_held
from typestore.types.fields import Draft, Field
from typestore.types.spelling import brief
from typestore.types.structs import StructType, stored_inline
from typestore.types.types import Type, VectorType


@dataclass(frozen=True, slots=True)
class StructLayout:
    """Where a struct's fields lie. `size` and `align` are its `alloc_size` and `abi_align`."""

    offsets: tuple[int, ...]
    size: int
    align: int
    holes: tuple[tuple[int, int], ...]
    """The offset and length of each gap between its fields, and of the one after the last."""


class Layout(Scope):
    """The base of `DataLayout` and `BufferLayout`. Sizes are in bytes, unless a name says bits.

    A first query costs the number of parts not yet measured, and a repeated one a lookup. The
    answers are kept in each type's context, so a layout keeps no context alive.
    """

    __slots__ = ("__weakref__", "_text")

    _text: str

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
        scale = self._scale(t, self._measure(t), vscale)
        if scale != 1:
            return atomically(t.context, _describe, (t, self, scale))
        return ask(answers_about(t, (_describe, self._key)), t, _describe, (t, self, 1))

    def pack(self, t: Type, value: object) -> bytes:
        """The bytes that hold a value, with zero in the padding. docs/layout.md lists the values.

        >>> import typestore as ts
        >>> ctx, layout = ts.Context(), ts.DataLayout.for_target("s390x-linux-gnu")
        >>> layout.pack(ctx.literal([ctx.i8, ctx.i16]), (1, -2)).hex(" ")
        '01 00 ff fe'
        """
        from typestore.values import packing  # Most programs never need it loaded.

        return packing.pack(self, t, value)[0]

    def unpack(self, t: Type, data: object) -> Any:
        """The value at the start of some bytes, or of any other buffer."""
        from typestore.values import unpacking

        return unpacking.unpack(self, t, data)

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

    def _measure(self, t: Type) -> Measure:
        if not isinstance(t, Type):
            require(t, Type, "the type")
        found = answers_about(t, self._key).final.get(t)
        if type(found) is Measure:
            return found
        check_held(t)
        return self._measure_new(t)

    def _measure_new(self, t: Type) -> Measure:
        found = self._measure_quickly(t)
        if found is not None:
            return found
        if running(t._context) is None:  # Then a refusal is a failed call, which changes nothing.
            return atomically(t._context, _measure_or_raise, (t, self))
        return _measure_or_raise(t, self)

    def _as_struct_layout(self, t: Type, vscale: int | None) -> StructLayout:
        held_as = lowered(t, self) if isinstance(t, Type) else t
        if not isinstance(held_as, TypeLayout | Refusal):
            require(held_as, StructType, "the struct")
            return self.struct_layout(held_as, vscale=vscale)
        found = self.type_layout(t, vscale=vscale)
        if found.category not in ("struct", "union") or any(m.is_bit_field for m in found.members):
            raise UnsupportedTypeError(
                f"{brief(t)} is not a list of fields at byte offsets; use type_layout()"
            )
        offsets = tuple([member.offset_in_bits // 8 for member in found.members])
        return StructLayout(offsets, self.alloc_size(t), found.align, found.holes)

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
        spans = draft.progress.setdefault(self._key, {})
        for at in range(len(spans), index + 1):
            field = draft.types[at]
            end = spans[at - 1][1] if at else 0
            start = end if draft.packed else align_to(end, self.abi_align(field))
            if start >= TOO_MANY_BYTES:
                raise LimitError(f"field {at} starts past 2**64 bits, which LLVM cannot count")
            self.alloc_size(field)  # only to refuse a scalable one
            spans[at] = (start, start + self._measure(field).extent)
        return spans[index][0]

    # A subclass supplies these.

    def _from_parts(
        self, t: Type, parts: tuple[Type, ...], known: dict[Type, Measure]
    ) -> Measure | str:
        """The measure of a built-in type whose parts are known, or why it has none."""
        raise NotImplementedError

    def _from_explicit(self, t: Type, given: TypeLayout) -> Measure | Refusal:
        """The measure of a user's type that gave its own layout."""
        if given.llvm_type is None:
            return Measure(8 * given.size, given.align, given.align, False)
        found = measure(given.llvm_type, self)
        return found.within(t, 0) if isinstance(found, Refusal) else found

    def _measure_quickly(self, t: Type) -> Measure | None:
        """None where each part needs a question of its own."""
        return None

    def _refusal_error(self) -> type[TypeStoreError]:
        return UnsizedTypeError

    def _element_stride(self, element: Type) -> int:
        return self.alloc_size(element, vscale=1)

    def _vector_stride(self, vector: VectorType) -> int:
        """The bytes from one element to the next; 0 if the elements are not whole bytes."""
        bits = self._measure(vector.element).bits
        return 0 if bits % 8 else int(bits // 8)

    def _index_bits(self, address_space: int) -> int:
        return 64


def measure(t: Type, layout: Layout) -> Measure | Refusal:
    return layout._measure_quickly(t) or _ask(t, layout)


def _ask(t: Type, layout: Layout) -> Measure | Refusal:
    try:
        return ask(answers_about(t, layout._key), t, _measure_parts_first, (t, layout))
    except NeedsItself:
        return refuse(t, HOLDS_ITSELF)


def _measure_or_raise(t: Type, layout: Layout) -> Measure:
    found = _ask(t, layout)
    if isinstance(found, Refusal):
        raise as_error(found, layout._refusal_error())
    return found


def _measure_parts_first(t: Type, layout: Layout) -> Measure | Refusal:
    if keying_of(t) == BY_FIELDS:
        held_as = lowered(t, layout)
        if isinstance(held_as, TypeLayout):
            return layout._from_explicit(t, held_as)
        if isinstance(held_as, Refusal):
            return held_as
        found = measure(held_as, layout)
        return found.within(t, 0) if isinstance(found, Refusal) else found
    parts, known = stored_inline(t), {}
    for position, part in enumerate(parts):
        found = _ask(part, layout)
        if isinstance(found, Refusal):
            return found.within(t, position)
        known[part] = found
    result = layout._from_parts(t, parts, known)
    return refuse(t, result) if isinstance(result, str) else result


def _describe(t: Type, layout: Layout, scale: int) -> TypeLayout:
    """The type is known to have a size."""
    held_as = lowered(t, layout)
    if isinstance(held_as, TypeLayout):
        return held_as._given_by(layout)
    assert isinstance(held_as, Type)
    if held_as is not t:
        return layout.type_layout(held_as, vscale=scale)
    stride = 0
    if isinstance(t, VectorType):
        stride = layout._vector_stride(t)
    elif not isinstance(t, StructType) and stored_inline(t):
        stride = layout._element_stride(t.children[0])
    parts = [layout._measure(part) for part in stored_inline(t)]
    return describe_built_in(t, layout._measure(t), parts, stride, scale)._given_by(layout)


def require_layout(layout: object) -> None:
    if not isinstance(layout, Layout):
        name = type(layout).__name__
        raise TypeError(f"the layout must be a DataLayout or a BufferLayout, not {name}")
