"""What C sees in a type of any kind, and the facts about it that several targets ask for."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise

import typestore as ts
from typestore.c.model import DataModel
from typestore.c.types import InC, layout_in_c
from typestore.kinds import memoized

AGGREGATES = ("struct", "union", "complex", "array")
INTEGERS = ("integer", "boolean")


@memoized
def contents(t: ts.Type, model: DataModel) -> ts.TypeLayout:
    """Its layout as C would have it: never an enum, and a struct's members one after another.

    Members that overlap make a "union", though they may not all start at 0. So an enum is a union
    of its tag and the members of its variants, which travels as C's struct of tag and union does.
    A tag that lies in a member is no member of its own. If such a tag fills the enum, the enum is
    a scalar, and still has its `variants`.
    """
    found = layout_in_c(t, model.layout)
    if isinstance(t, InC) or found.category not in ("struct", "enum"):
        return found
    data = [it for variant in found.variants for it in variant.members if it.size_in_bits]
    tag = found.tag
    if tag is not None and any(_overlap(tag, it) for it in data):
        if tag.size_in_bits == 8 * found.size:
            scalar = contents(_pointer_in(data, model) or tag.type, model)
            return replace(scalar, variants=found.variants)
        tag = None
    members = [*found.members, *filter(None, [tag]), *data]
    members.sort(key=lambda it: it.offset_in_bits)
    stored = [it for it in members if it.size_in_bits]
    is_union = any(_overlap(*pair) for pair in pairwise(stored)) or bool(data and found.tag)
    return replace(found, category="union" if is_union else "struct", members=members, tag=tag)


def _overlap(one: ts.MemberLayout, other: ts.MemberLayout) -> bool:
    return -one.size_in_bits < one.offset_in_bits - other.offset_in_bits < other.size_in_bits


def _pointer_in(members: list[ts.MemberLayout], model: DataModel) -> ts.Type | None:
    """The pointer that is all of these members, if there is one."""
    while len(members) == 1:
        t, found = members[0].type, contents(members[0].type, model)
        if found.category == "pointer":
            return t
        members = [it for it in found.members if it.size_in_bits]
    return None


def element_of(found: ts.TypeLayout) -> ts.Type | None:
    """The element, if it is an array."""
    return found.element if found.category == "array" else None


def natural_align(found: ts.TypeLayout, model: DataModel) -> int:
    """The alignment that its members give it, without an `aligned` attribute of its own."""
    aligns = [it.align or model.layout.abi_align(it.type) for it in found.members]
    return min(max(aligns, default=found.align), found.align)


@memoized
def is_empty(t: ts.Type, model: DataModel, or_flexible: bool = False) -> bool:
    """Whether it holds only unnamed bit-fields and arrays of no elements, at any depth."""
    found = contents(t, model)
    if found.category not in AGGREGATES or (is_flexible(found) and not or_flexible):
        return False
    parts = [found.element] if found.count else [m.type for m in found.members if not m.is_padding]
    return all(is_empty(it, model, or_flexible) for it in filter(None, parts))


def is_flexible(found: ts.TypeLayout) -> bool:
    return found.category == "array" and found.count is None


def require_count(found: ts.TypeLayout) -> ts.TypeLayout:
    if is_flexible(found):
        raise ts.UnsizedTypeError("an array with no count has no size")
    return found


@memoized
def has_flexible_array(t: ts.Type, model: DataModel) -> bool:
    """Whether it is a flexible array, or has a member of which this is true."""
    found = contents(t, model)
    return is_flexible(found) or any(has_flexible_array(it.type, model) for it in found.members)


@memoized
def only_scalar(t: ts.Type, model: DataModel) -> ts.Type | None:
    """The scalar that it is, or that it wraps with no padding."""
    found = contents(t, model)
    if found.category not in AGGREGATES:
        return t
    parts = [it.type for it in found.members if not it.is_padding and not is_empty(it.type, model)]
    if (element := element_of(found)) and found.count == 1:
        parts = [element]
    is_wrapper = len(parts) == 1 and contents(parts[0], model).size == found.size
    return only_scalar(parts[0], model) if is_wrapper else None
