"""Makes the plan of a type from its `TypeLayout` and the plans of its parts."""

from __future__ import annotations

import sys
from collections.abc import Sequence

from typestore.description.naming import naming_of
from typestore.description.type_layout import MemberLayout, TypeLayout
from typestore.engine.questions import answers_about, ask
from typestore.types.types import Type
from typestore.values.memory import Block, Word
from typestore.values.plans import ARRAY, ENUM, MATRIX, OPAQUE, RECORD, SCALAR, Part, Plan
from typestore.values.scalars import CATEGORIES, Scalar, Target, scalar_of
from typestore.values.tags import Tags

# Counts stop here, so that they fit a machine word. A value that large is refused before it starts.
_COUNTLESS = 2**59
# A block is converted by recursion.
_MOST_LEVELS = 8


def plan_of(t: Type, layout: Target) -> Plan:
    return ask(answers_about(t, layout._plans_key), t, make_plan, (t, layout))


def make_plan(t: Type, layout: Target) -> Plan:
    found = layout.type_layout(t)
    if found.category == "enum" or not found.is_inhabited:
        return _enum(t, found, layout)
    if found.category in CATEGORIES:
        return _scalar(scalar_of(t, found, layout), found.size)
    if found.category == "opaque":
        return _new(OPAQUE, t, layout)
    if found.matrix is not None:
        return _matrix(t, found, layout)
    if found.category in ("array", "vector"):
        return _array(t, found, layout)
    plan = _record(t, found.members, layout, found.category)
    if found.category == "struct":
        _open_end(plan, found.members)
    return plan


def _new(kind: int, t: Type, layout: Target) -> Plan:
    return Plan(kind, t, layout.alloc_size(t), layout.store_size(t))


def _scalar(scalar: Scalar, size: int = 0) -> Plan:
    plan = Plan(SCALAR, scalar.type, size, scalar.bits // 8)
    plan.scalar, plan.word, plan.is_required = scalar, scalar.as_word(), scalar.decode(0) is None
    return plan


def _array(t: Type, found: TypeLayout, layout: Target) -> Plan:
    assert found.element is not None
    plan, element, count = _new(ARRAY, t, layout), plan_of(found.element, layout), found.count or 0
    scalar = element.scalar
    if found.category == "vector" and not found.stride and scalar is not None:
        # Such a vector is stored as one integer, whose unused bits are the highest.
        start = (8 * plan.stored - scalar.width * count) * layout.is_big_endian
        return _repeat(
            plan, Part(_scalar(scalar.in_bits(scalar.width)), start), count, scalar.width
        )
    is_text = False
    if scalar is not None and scalar.category == "integer" and found.stride == 1:
        plan.is_bytes = scalar.takes_any_bits
        is_character = layout.type_layout(found.element).is_character and found.category == "array"
        is_text = plan.is_bytes and is_character and naming_of(found.element).name == "char"
    if not count:
        plan.tail = Part(plan, 0)
    return _repeat(plan, Part(element, 0), count, 8 * found.stride, bytes if is_text else list)


def _repeat(plan: Plan, element: Part, count: int, stride: int, form: type = list) -> Plan:
    plan.parts = (element,)
    plan.count, plan.stride = min(count, _COUNTLESS), min(stride, _COUNTLESS)
    plan.object_count = min(1 + count * element.plan.object_count, _COUNTLESS)
    plan.has_matrix = element.plan.has_matrix
    if count and element.plan.is_required:
        plan.is_required, plan.required_at = True, 0
    if stride:
        _add_block(plan, form)
    return plan


def _add_block(plan: Plan, form: type) -> None:
    """A block's parts are not counted as it runs, so it may have only a few for each byte."""
    members: list[tuple[object, Word | Block, int]] = []
    for it in plan.parts:
        inner = it.plan.word or it.plan.block
        if inner is None or it.plan.tail or it.is_anonymous or it.plan.levels == _MOST_LEVELS:
            return
        members.append((it.key, inner, it.offset))
    if plan.object_count <= 1 + 64 * plan.size and plan.count <= sys.maxsize:
        plan.block = Block(form, members, plan.count, plan.stride, plan.is_bytes)
        plan.levels = 1 + max([it.plan.levels for it in plan.parts], default=0)


def _matrix(t: Type, found: TypeLayout, layout: Target) -> Plan:
    """Its columns and its rows are two arrays over the same numbers, with the strides swapped."""
    assert found.element is not None
    line = layout.type_layout(found.element)
    assert line.element is not None
    number = Part(plan_of(line.element, layout), 0)

    def lines(outer: TypeLayout, inner: TypeLayout) -> Plan:
        each = _repeat(_new(ARRAY, t, layout), number, inner.count or 0, 8 * inner.stride)
        return _repeat(_new(ARRAY, t, layout), Part(each, 0), outer.count or 0, 8 * outer.stride)

    plan, stored, across = _new(MATRIX, t, layout), lines(found, line), lines(line, found)
    columns, rows = (across, stored) if found.matrix == "row_major" else (stored, across)
    plan.choices, plan.default, plan.has_matrix = {"columns": columns, "rows": rows}, stored, True
    plan.object_count, plan.is_required = columns.object_count, columns.is_required
    plan.block, plan.levels, plan.count = columns.block, columns.levels, columns.count
    plan.parts, plan.required_at = (Part(columns, 0, is_anonymous=True),), 0
    return plan


def _record(t: Type, members: Sequence[MemberLayout], layout: Target, category: str) -> Plan:
    plan, parts, keys = _new(RECORD, t, layout), list[Part](), dict[object, int]()
    for position, it in enumerate(members):
        if it.is_padding:
            continue
        inner = plan_of(it.type, layout)
        if it.is_bit_field and inner.scalar is not None:
            inner = _scalar(inner.scalar.in_bits(it.size_in_bits))
        # Interned, a name is the very object that a literal dict has as its key.
        key = position if it.name is None else sys.intern(str.__str__(it.name))
        is_anonymous = it.is_anonymous and inner.kind == RECORD and not inner.is_tuple
        keys.update(dict.fromkeys(inner.keys if is_anonymous else [key], len(parts)))
        parts.append(Part(inner, min(it.offset_in_bits, _COUNTLESS), key, is_anonymous))
    plan.parts, plan.count, plan.keys = tuple(parts), len(parts), keys
    plan.is_union, plan.is_complex = category == "union", category == "complex"
    plan.is_tuple = any(isinstance(it.key, int) and not it.is_anonymous for it in parts)
    plan.object_count = min(1 + sum([it.plan.object_count for it in parts]), _COUNTLESS)
    plan.has_matrix = any(it.plan.has_matrix for it in parts)
    required = (at for at, it in enumerate(parts) if it.plan.is_required and not plan.is_union)
    plan.required_at = next(required, None)
    plan.is_required = plan.required_at is not None
    if not (plan.is_union or plan.is_complex) and len(keys) == len(parts):
        _add_block(plan, tuple if plan.is_tuple else dict)
    return plan


def _open_end(plan: Plan, members: Sequence[MemberLayout]) -> None:
    """A struct has the tail of its last member, if no other lies after that."""
    if not members or members[-1].is_padding:
        return
    last, start = plan.parts[-1], members[-1].offset_in_bits
    tail = last.plan.tail
    if tail and all(it.offset_in_bits + it.size_in_bits <= start for it in members[:-1]):
        last.is_last, plan.tail = True, Part(tail.plan, min(start + tail.offset, _COUNTLESS))


def _enum(t: Type, found: TypeLayout, layout: Target) -> Plan:
    """What has no value is planned as an enum with no variants."""
    plan, tags = _new(ENUM, t, layout), Tags(t, layout)
    plan.tags = tags
    written = None
    if found.tag is not None:
        number = Scalar(found.tag.type, "integer", layout.is_big_endian, tags.bits, tags.bits)
        offset = min(tags.offset_in_bits, _COUNTLESS)
        written = Part(_scalar(number), offset)
        plan.parts = (Part(_scalar(number._replace(unused=found.unused_values)), offset),)
    for variant in [it for it in found.variants if it.is_inhabited and found.is_inhabited]:
        made = _record(t, (*found.members, *variant.members), layout, "struct")
        made.name, made.tags, made.by_tag = variant.name, tags, plan.by_tag
        made.tag_value = tags.value_for(variant)
        if written is not None:
            made.tag = plan.parts[0] if made.tag_value is None else written
        if written is None or variant.tag_value is None:
            plan.default = made
        else:
            plan.by_tag[variant.tag_value] = made
        plan.choices[variant.name] = made
        plan.object_count = max(plan.object_count, made.object_count)
        plan.has_matrix |= made.has_matrix
    first = tags.variant_for(0)
    zero = None if first is None else plan.choices.get(first.name)
    plan.is_required = zero is None or zero.is_required
    return plan
