"""An LLVM type with the size and alignment of a `TypeLayout`, whose load keeps every used byte."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain

from typestore.description.type_layout import TypeLayout
from typestore.layout.base import Layout
from typestore.layout.buffer_layout import BufferLayout
from typestore.layout.measuring import align_to
from typestore.layout.scalars import scalars_of
from typestore.layout.shared_pointers import pointer_fields
from typestore.types.context import Context
from typestore.types.types import Type

_WIDEST_INTEGER = 16


def typed_parts(t: Type, found: TypeLayout, layout: Layout) -> list[tuple[int, Type]]:
    """The offset and type of what becomes a field. All else is held as plain bytes, since a load of
    one member's type would lose those of another's bytes that lie in its padding."""
    if found.category in ("enum", "union") and (scalars := scalars_of(t, layout)):
        return [(it.offset, it.type) for it in scalars]
    members = [it for it in found.all_members if it.size_in_bits and not it.is_padding]
    members.sort(key=lambda it: it.offset_in_bits)
    limits = [it.offset_in_bits for it in members[1:]] + [8 * found.size]
    typed, shared, reached = [], [], 0
    for it, limit in zip(members, limits, strict=False):
        room = (
            it.size_in_bits if isinstance(layout, BufferLayout) else 8 * layout.alloc_size(it.type)
        )
        if not it.is_bit_field and reached <= it.offset_in_bits <= limit - room:
            typed.append((it.offset_in_bits // 8, it.type))
        else:
            shared.append(it)
        reached = max(reached, it.offset_in_bits + it.size_in_bits)
    return sorted(typed + pointer_fields(found, shared, layout), key=lambda it: it[0])


def explicit_form(t: Type, found: TypeLayout, forms: Sequence[Type], layout: Layout) -> Type | None:
    """`forms` are those of the typed parts."""
    context, size, align = t.context, align_to(found.size, found.align), found.align
    parts = typed_parts(t, found, layout)
    offsets = tuple([offset for offset, _ in parts])
    are_scalars = found.category in ("enum", "union") and bool(scalars_of(t, layout))
    stored = {(it.offset_in_bits // 8, it.type) for it in found.all_members if it.size_in_bits}
    count = sum([bool(it.size_in_bits) for it in found.all_members])
    if are_scalars or (forms and len(forms) == count and stored == set(parts)):
        plain = layout.struct_layout(context.literal(forms))
        if (plain.offsets, plain.size, plain.align) == (offsets, size, align):
            return forms[0] if are_scalars and len(forms) == 1 else context.literal(forms)
    if isinstance(layout, BufferLayout):
        return None
    has_words = found.category in ("enum", "union")  # They let LLVM keep it in registers.
    fields, end = [], 0
    for form, offset in zip(forms, offsets, strict=True):
        fields += [*_filler(context, end, offset, align if has_words else 1), form]
        end = offset + layout.alloc_size(form)
    fields += _filler(context, end, size, align if has_words else 1)
    first = [context.literal(fields)] * has_words
    for form in chain(first, _candidates(context, fields, bool(forms), size, align)):
        if (layout.alloc_size(form), layout.abi_align(form)) == (size, align):
            return form
    return None


def _filler(context: Context, start: int, end: int, align: int) -> list[Type]:
    """Bytes up to a whole word, the words, and the bytes that are left."""
    word = min(align, 8)
    first = min(align_to(start, word), end) if word > 1 else end
    count, rest = divmod(end - first, word)
    runs = [(context.i8, first - start), (context.integer(8 * word), count), (context.i8, rest)]
    return [
        one if length == 1 and one is not context.i8 else context.array(one, length)
        for one, length in runs
        if length > 0
    ]


def realigned(form: Type, found: TypeLayout, layout: Layout) -> Type | None:
    """A scalar as a field, where its alignment is not that of its LLVM type."""
    for it in _candidates(form.context, [form], True, found.size, found.align):
        if (layout.alloc_size(it), layout.abi_align(it)) == (found.size, found.align):
            return it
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
