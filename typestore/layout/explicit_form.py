"""An LLVM type with the size and alignment of a `TypeLayout`, whose load keeps every used byte."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from typestore.description.type_layout import MemberLayout, TypeLayout
from typestore.layout.base import Layout
from typestore.layout.buffer_layout import BufferLayout
from typestore.layout.measuring import align_to
from typestore.types.context import Context
from typestore.types.types import Type

_WIDEST_INTEGER = 16


def typed_members(found: TypeLayout, layout: Layout) -> list[MemberLayout]:
    """The members that become fields, by offset. The others are held as plain bytes, since a load
    of one member's type would lose those of another's bytes that lie in its padding."""
    members = [it for it in found.all_members if it.size_in_bits and not it.is_padding]
    members.sort(key=lambda it: it.offset_in_bits)
    limits = [it.offset_in_bits for it in members[1:]] + [8 * found.size]
    typed, reached = [], 0
    for it, limit in zip(members, limits, strict=False):
        room = (
            it.size_in_bits if isinstance(layout, BufferLayout) else 8 * layout.alloc_size(it.type)
        )
        if not it.is_bit_field and reached <= it.offset_in_bits <= limit - room:
            typed.append(it)
        reached = max(reached, it.offset_in_bits + it.size_in_bits)
    return typed


def explicit_form(
    context: Context, found: TypeLayout, forms: Sequence[Type], layout: Layout
) -> Type | None:
    """`forms` are those of the typed members."""
    size, align = align_to(found.size, found.align), found.align
    offsets = tuple([it.offset_in_bits // 8 for it in typed_members(found, layout)])
    if forms and len(forms) == sum([bool(it.size_in_bits) for it in found.all_members]):
        plain = layout.struct_layout(context.literal(forms))
        if (plain.offsets, plain.size, plain.align) == (offsets, size, align):
            return context.literal(forms)
    if isinstance(layout, BufferLayout):
        return None
    fields, end = [], 0
    for form, offset in zip(forms, offsets, strict=True):
        fields += [context.array(context.i8, offset - end)] * (offset > end) + [form]
        end = offset + layout.alloc_size(form)
    fields += [context.array(context.i8, size - end)] * (size > end)
    for form in _candidates(context, fields, bool(forms), size, align):
        if (layout.alloc_size(form), layout.abi_align(form)) == (size, align):
            return form
    return None


def _candidates(
    context: Context, fields: list[Type], has_members: bool, size: int, align: int
) -> Iterator[Type]:
    """From the plainest on. The target decides which of them has the alignment."""
    word = context.integer(8 * min(align, _WIDEST_INTEGER))
    if not has_members and align <= _WIDEST_INTEGER:
        yield context.literal([context.array(word, size // align)])
    packed = context.literal(fields, packed=True)
    yield packed
    yield context.literal([context.array(word, 0), packed])
    # A vector of a size that the target does not list is aligned to the next power of two.
    for count in (align, align // 2 + 1):
        if count < 2**32:
            yield context.literal([context.array(context.vector(context.i8, count), 0), packed])
    yield context.array(word, size // align)
