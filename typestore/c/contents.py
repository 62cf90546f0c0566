"""What C sees in a type of any kind, and the facts about it that several targets ask for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from typestore.c.data_models import DataModel
from typestore.c.types import Atomic, InC, layout_in_c
from typestore.description.type_layout import MemberLayout, VariantLayout
from typestore.kinds import memoized
from typestore.types.types import Type

AGGREGATES = ("struct", "union", "complex", "array", "atomic aggregate")
ATOMICS = ("atomic", "atomic aggregate")
INTEGERS = ("integer", "boolean")


@dataclass(slots=True)
class Contents:
    """A `TypeLayout` as C would have it: never an enum, and a struct's members in order.

    Members that overlap make a "union", though they may not all start at 0. So an enum is a union
    of its tag and the members of its variants, which travels as C's struct of tag and union does.
    A tag that lies in a member is no member of its own. If such a tag fills the enum, the enum is
    a scalar, and still has its `variants`. No convention looks into an `_Atomic` type, so that
    has a category of `ATOMICS` and no members.
    """

    category: str
    size: int
    align: int
    members: Sequence[MemberLayout] = ()
    element: Type | None = None
    """Only an array has one."""
    count: int | None = None
    stride: int = 0
    is_signed: bool = False
    llvm_type: Type | None = None
    variants: Sequence[VariantLayout] = ()
    tag: MemberLayout | None = None


@memoized
def contents(t: Type, model: DataModel) -> Contents:
    found = layout_in_c(t, model.layout)
    category, size, align = found.category, found.size, found.align
    if isinstance(t, Atomic):
        is_aggregate = contents(t.type, model).category in AGGREGATES
        return Contents("atomic aggregate" if is_aggregate else "atomic", size, align)
    if category == "array":
        return Contents(category, size, align, (), found.element, found.count, found.stride)
    if category not in ("struct", "union", "complex", "enum"):
        return Contents(category, size, align, is_signed=found.is_signed, llvm_type=found.llvm_type)
    if isinstance(t, InC) or category in ("union", "complex"):
        return Contents(category, size, align, found.members)
    data = [it for variant in found.variants for it in variant.members if it.size_in_bits]
    tag = found.tag
    if tag is not None and any(_overlap(tag, it) for it in data):
        if tag.size_in_bits == 8 * size:
            pointer = _pointer_in(data, model)
            scalar = contents(tag.type if pointer is None else pointer, model)
            return replace(scalar, variants=found.variants)
        tag = None
    members = [*found.members, *filter(None, [tag]), *data]
    members.sort(key=lambda it: it.offset_in_bits)
    stored = [it for it in members if it.size_in_bits]
    is_union = any(_overlap(*pair) for pair in pairwise(stored)) or bool(data and found.tag)
    category = "union" if is_union else "struct"
    return Contents(category, size, align, members, variants=found.variants, tag=tag)


def _overlap(one: MemberLayout, other: MemberLayout) -> bool:
    return -one.size_in_bits < one.offset_in_bits - other.offset_in_bits < other.size_in_bits


def _pointer_in(members: list[MemberLayout], model: DataModel) -> Type | None:
    """The pointer that is all of these members, if there is one."""
    while len(members) == 1:
        t, found = members[0].type, contents(members[0].type, model)
        if found.category == "pointer":
            return t
        members = [it for it in found.members if it.size_in_bits]
    return None


def natural_align(found: Contents, model: DataModel) -> int:
    """The alignment that its members give it, without an `aligned` attribute of its own."""
    aligns = [it.align or contents(it.type, model).align for it in found.members]
    return min(max(aligns, default=found.align), found.align)


@memoized
def is_empty(t: Type, model: DataModel) -> bool:
    """Whether it holds only unnamed bit-fields and arrays of no elements, at any depth."""
    found = contents(t, model)
    if found.element is not None:
        return found.count is not None and (not found.count or is_empty(found.element, model))
    is_record = found.category in ("struct", "union")
    return is_record and all(it.is_padding or is_empty(it.type, model) for it in found.members)


def is_flexible(found: Contents) -> bool:
    return found.category == "array" and found.count is None


@memoized
def has_flexible_array(t: Type, model: DataModel) -> bool:
    """Whether it is a flexible array, or has a member of which this is true."""
    found = contents(t, model)
    return is_flexible(found) or any(has_flexible_array(it.type, model) for it in found.members)


@memoized
def only_scalar(t: Type, model: DataModel) -> Type | None:
    """The scalar or the vector that it is, or that it wraps with no padding."""
    found = contents(t, model)
    if found.category not in AGGREGATES:
        return t
    parts = [it.type for it in found.members if not it.is_padding and not is_empty(it.type, model)]
    if found.element is not None and found.count == 1:
        parts = [found.element]
    is_wrapper = len(parts) == 1 and contents(parts[0], model).size == found.size
    return only_scalar(parts[0], model) if is_wrapper else None
