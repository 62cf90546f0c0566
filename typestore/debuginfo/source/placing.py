"""Turns a record into the rows of a table or a picture, with its holes."""

from __future__ import annotations

from bisect import bisect_right

from typestore.debuginfo.source.records import Body, Member, SourceRecords, Variant
from typestore.layout.placement import UNNAMED, Span, gaps

_MAX_TYPE_LENGTH = 80
_VIRTUAL = "(virtual bases)"
_SMALLEST_POINTER = 32


def spans_of(records: SourceRecords, body: Body, start: int = 0) -> list[Span]:
    """The members and holes in the order of their offsets, or for a Rust enum the variants."""
    if body.variants:
        return [_variant(records, body, it, at) for at, it in enumerate(body.variants)]
    spans = _members(records, body.members, start + body.size, body.is_union)
    for offset, size in gaps(spans, start, start + body.size):
        spans.append(_gap(body, Span(offset, size), start))
    if not body.is_union:
        spans.sort(key=lambda span: (span.offset, span.size))
    return spans


def _members(records: SourceRecords, members: list[Member], end: int, is_union: bool) -> list[Span]:
    starts = sorted(
        it.offset for it in members if it.size and not records.facts.of(it.type).is_empty
    )
    spans = []
    for index, member in enumerate(members):
        facts, size = records.facts.of(member.type), member.size
        # C++ may put the next member in the padding at the end of a base.
        following = bisect_right(starts, member.offset)
        room = (starts[following] if following < len(starts) else end) - member.offset
        if member.is_base and not facts.size:
            size = room  # The base is only declared, so its size is not known.
        name, type = member.name, records.spelled.of(member.type, unsized=member.is_unsized)
        if member.is_base:
            name, type = "(base)", member.name
        if len(type) > _MAX_TYPE_LENGTH:
            type = type[: _MAX_TYPE_LENGTH - 3] + "..."
        inner = member.inner
        spans.append(
            Span(
                member.offset,
                size,
                index,
                name or UNNAMED,
                type,
                is_bit_field=member.is_bit_field,
                overlap=0 if is_union else min(max(size - room, 0), size),
                parts=spans_of(records, inner, member.offset) if inner else (),
                is_its_parts=inner is not None and not facts.is_array,
                parts_overlap=inner is not None and inner.is_union,
            )
        )
    return spans


def _gap(body: Body, hole: Span, start: int) -> Span:
    """The debug types do not say where virtual bases lie, or the pointers that find them."""
    is_last = hole.offset + hole.size == start + body.size
    if body.has_virtual_base and (is_last or hole.size >= _SMALLEST_POINTER):
        return hole._replace(
            position=len(body.members), name=_VIRTUAL, type=", ".join(body.virtual_bases)
        )
    return hole


def _variant(records: SourceRecords, body: Body, variant: Variant, index: int) -> Span:
    # In the variant with no value for the tag, the tag's bytes are part of a field.
    tag = [it._replace(name="(tag)") for it in body.members if variant.tag is not None]
    spans = _members(records, [*tag, *variant.members], body.size, False)
    spans += [Span(offset, size) for offset, size in gaps(spans, 0, body.size)]
    spans.sort(key=lambda span: (span.offset, span.size))
    kind = "variant" if variant.tag is None else f"variant, tag {variant.tag}"
    return Span(0, body.size, index, variant.name, kind, parts=spans, is_its_parts=True)
