"""The indices of `getelementptr`: what they select, with no need of a layout."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple, cast

from typestore.errors import InvalidIndexError, UnsizedTypeError
from typestore.support.arguments import as_integer, require, show_int
from typestore.types import sizedness
from typestore.types.fields import Draft, Field, draft_of, is_void
from typestore.types.llvm_form import has_no_llvm_form
from typestore.types.lowering import lowered
from typestore.types.spelling import brief
from typestore.types.structs import StructType
from typestore.types.types import ArrayType, PointerType, Type, VectorType


class Step(NamedTuple):
    """One index. `outer` is None for the first, and `draft` is set in an unfinished struct."""

    outer: Type | None
    number: int
    inner: Type
    draft: Draft | None = None


def indexed_type(source: Type, indices: Iterable[int | Field]) -> Type:
    """The type that `getelementptr` selects. The first index steps over the pointer."""
    selected = source
    for step in steps(source, indices):
        selected = step.inner
    return selected


def steps(source: Type, indices: Iterable[int | Field]) -> Iterator[Step]:
    require(source, Type, "the source")
    outer = None
    for position, index in enumerate(indices):
        outer = None if outer is None else lowered(outer)
        if isinstance(index, Field):
            step = _field_step(outer, index, position)
        else:
            number = as_integer(index, f"index {position}")
            inner = source if outer is None else _inner(outer, number, position)
            step = Step(outer, number, inner)
        yield step
        outer = step.inner


def as_struct(t: object) -> StructType:
    """A struct, or the one that a user's type is held as."""
    held_as = lowered(t) if isinstance(t, Type) else t
    if isinstance(held_as, Type) and has_no_llvm_form(held_as):
        raise sizedness.unsized(held_as)
    require(held_as, StructType, "the struct")
    return cast(StructType, held_as)


def _inner(outer: Type, number: int, position: int) -> Type:
    if isinstance(outer, ArrayType | VectorType):
        return outer.element
    if has_no_llvm_form(outer):
        raise UnsizedTypeError(f"index {position} cannot be followed: {sizedness.explain(outer)}")
    if not isinstance(outer, StructType):
        hint = "; load the pointer first" if isinstance(outer, PointerType) else ""
        raise InvalidIndexError(
            f"index {position} goes into {brief(outer)}, which has no elements{hint}"
        )
    if outer.is_opaque:
        raise UnsizedTypeError(
            f"index {position} is a number, but {sizedness.explain(outer)}; "
            "set its body, or use a Field from its StructBuilder"
        )
    if not 0 <= number < len(outer.body):
        raise InvalidIndexError(
            f"index {position} is {show_int(number)}, but {brief(outer)} has "
            f"{len(outer.body)} fields, counted from 0"
        )
    return outer.body[number]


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
