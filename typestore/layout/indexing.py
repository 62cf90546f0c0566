"""The indices of `getelementptr`, and what they select."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from typestore.description.type_layout import TypeLayout
from typestore.engine.questions import Scope
from typestore.errors import InvalidIndexError, UnsizedTypeError
from typestore.layout.lowering import lowered
from typestore.layout.refusals import Refusal
from typestore.support.arguments import as_integer, require, show_int
from typestore.types.fields import Draft, Field, draft_of, is_void
from typestore.types.spelling import brief
from typestore.types.structs import StructType
from typestore.types.types import PointerType, SequenceType, Type


class Step(NamedTuple):
    """One index. `outer` is None for the first, and `draft` is set in an unfinished struct.

    In a type that gave its own `TypeLayout`, the step is `offset + number * stride` bytes long.
    """

    outer: Type | None
    number: int
    inner: Type
    draft: Draft | None = None
    offset: int | None = None
    stride: int = 0


def indexed_type(
    source: Type, indices: Iterable[int | Field], *, layout: Scope | None = None
) -> Type:
    """The type that `getelementptr` selects. The first index steps over the pointer."""
    if not isinstance(layout, Scope | None):
        raise TypeError(f"the layout must be a Layout or None, not {type(layout).__name__}")
    selected = source
    for step in steps(source, indices, layout):
        selected = step.inner
    return selected


def steps(source: Type, indices: Iterable[int | Field], layout: Scope | None) -> Iterator[Step]:
    require(source, Type, "the source")
    outer = None
    for position, index in enumerate(indices):
        held_as = None if outer is None else lowered(outer, layout)
        if isinstance(held_as, Refusal):
            raise UnsizedTypeError(f"index {position} cannot be followed: {held_as}")
        if isinstance(index, Field):
            step = _field_step(held_as if isinstance(held_as, Type) else outer, index, position)
        else:
            number = as_integer(index, f"index {position}")
            if outer is None or held_as is None:
                step = Step(None, number, source)
            elif isinstance(held_as, TypeLayout):
                step = _explicit_step(outer, held_as, number, position)
            else:
                step = Step(held_as, number, _inner(held_as, number, position))
        yield step
        outer = step.inner


def _explicit_step(outer: Type, found: TypeLayout, number: int, position: int) -> Step:
    if found.element is not None and found.category == "array":
        return Step(outer, number, found.element, None, 0, found.stride)
    if found.llvm_type is not None and not found.members:
        return Step(found.llvm_type, number, _inner(found.llvm_type, number, position))
    if found.variants:
        raise InvalidIndexError(
            f"index {position} goes into {brief(outer)}, an enum; "
            "name a member of a variant with type_layout(t).member(path)"
        )
    _check_field(outer, len(found.members), number, position)
    member = found.members[number]
    if member.is_bit_field:
        raise InvalidIndexError(f"index {position} selects a bit-field, which has no address")
    return Step(outer, number, member.type, None, member.offset_in_bits // 8)


def _inner(outer: Type, number: int, position: int) -> Type:
    if isinstance(outer, SequenceType):
        return outer.element
    if not isinstance(outer, StructType):
        hint = "; load the pointer first" if isinstance(outer, PointerType) else ""
        raise InvalidIndexError(
            f"index {position} goes into {brief(outer)}, which has no elements{hint}"
        )
    if outer.is_opaque:
        raise UnsizedTypeError(
            f"index {position} is a number, but {brief(outer)} has no body; "
            "set its body, or use a Field from its StructBuilder"
        )
    _check_field(outer, len(outer.body), number, position)
    return outer.body[number]


def _check_field(outer: Type, count: int, number: int, position: int) -> None:
    if not 0 <= number < count:
        raise InvalidIndexError(
            f"index {position} is {show_int(number)}, but {brief(outer)} has "
            f"{count} fields, counted from 0"
        )


def _field_step(outer: Type | None, field: Field, position: int) -> Step:
    if outer is None:
        raise InvalidIndexError(
            f"index 0 steps over the pointer, so it cannot be {field!r}; put a 0 before it"
        )
    if field.struct is not outer:
        raise InvalidIndexError(f"index {position} is {field!r}, but it goes into {brief(outer)}")
    if is_void(field):
        raise InvalidIndexError(
            f"index {position} is {field!r}, which is void: its builder did not set the body"
        )
    return Step(outer, field.index, field.type, draft_of(field) if field.struct.is_opaque else None)
