"""Handles for the fields of a struct, which may still be growing."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Self

from typestore.types.spelling import brief
from typestore.types.types import Type

if TYPE_CHECKING:
    # A struct gives out fields, and a field names its struct.
    from typestore.types.structs import StructType


class Draft:
    """The fields that a builder has so far. It is void once the builder has failed."""

    __slots__ = ("is_finished", "is_void", "packed", "progress", "types", "when_finished")

    def __init__(self, packed: bool) -> None:
        self.packed = packed
        self.types: list[Type] = []
        self.is_void = False
        self.is_finished = False
        # For each layout, where each field so far starts and ends, so a new one costs one step.
        self.progress: dict[str, dict[int, tuple[int, int]]] = {}
        # For a library that copied the struct while it had no body, and now needs that.
        self.when_finished: dict[object, Callable[[], object]] = {}


class Field:
    """One field of one struct. It can be used wherever that field's index can."""

    __slots__ = ("_draft", "_index", "_name", "_struct", "_type")
    __match_args__ = ("struct", "index", "type", "name")

    _struct: StructType
    _index: int
    _type: Type
    _name: str | None
    _draft: Draft | None

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise TypeError("a Field comes from StructBuilder.add() or StructType.fields")

    @property
    def struct(self) -> StructType:
        """The struct that it is a field of."""
        return self._struct

    @property
    def index(self) -> int:
        """Its position in the body, from 0."""
        return self._index

    @property
    def type(self) -> Type:
        """The type of its value."""
        return self._type

    @property
    def name(self) -> str | None:
        """Its name, if it has one."""
        return self._name

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Field):
            return NotImplemented
        if (self.struct, self.index, self.type) != (other.struct, other.index, other.type):
            return False
        if self._draft is other._draft:
            return True
        return not (self.struct.is_opaque or is_void(self) or is_void(other))

    def __hash__(self) -> int:
        return hash((self.struct, self.index))

    def __repr__(self) -> str:
        name = "" if self.name is None else f" {self.name[:40]!r}"
        return f"<Field {self.index}{name} of {brief(self.struct, 60)}: {brief(self.type, 60)}>"

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self


def new_field(
    struct: StructType, index: int, type: Type, name: str | None, draft: Draft | None = None
) -> Field:
    field = object.__new__(Field)
    field._struct, field._index, field._type = struct, index, type
    field._name, field._draft = name, draft
    return field


def draft_of(field: Field) -> Draft | None:
    """The draft of the builder that gave out the field, if one did."""
    return field._draft


def is_void(field: Field) -> bool:
    """Whether its builder failed, or the struct has since been given some other body."""
    draft, struct = field._draft, field.struct
    if draft is None or draft.is_finished:
        return False
    if draft.is_void or not struct.is_initialized:
        return draft.is_void
    so_far = tuple(draft.types[: field.index + 1])
    return (struct.body[: field.index + 1], struct.is_packed) != (so_far, draft.packed)
