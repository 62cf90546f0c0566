"""Handles for the fields of a struct, which may still be growing."""

from __future__ import annotations

from typestore.core.checks import as_name
from typestore.core.frozen import Frozen
from typestore.core.spelling import brief
from typestore.errors import InvalidIndexError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from typestore.core.structs import StructType
    from typestore.core.types import Type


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


class Field(Frozen):
    """One field of one struct. It stands wherever that field's index does."""

    __slots__ = ("_draft", "index", "name", "struct", "type")
    __match_args__ = ("struct", "index", "type", "name")

    struct: StructType
    index: int
    type: Type
    name: str | None
    _draft: Draft

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise TypeError("a Field comes from StructBuilder.add() or StructType.fields")

    def _from_draft(self, draft: Draft) -> Field:
        object.__setattr__(self, "_draft", draft)
        return self

    def _origin(self) -> Draft | None:
        return getattr(self, "_draft", None)

    def _is_void(self) -> bool:
        """Whether its builder failed, or the struct has since been given some other body."""
        draft = self._origin()
        if draft is None or draft.is_finished:
            return False
        if draft.is_void or not self.struct.is_initialized:
            return draft.is_void
        so_far = tuple(draft.types[: self.index + 1])
        return (self.struct.body[: self.index + 1], self.struct.is_packed) != (so_far, draft.packed)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Field):
            return NotImplemented
        if (self.struct, self.index, self.type) != (other.struct, other.index, other.type):
            return False
        if self._origin() is other._origin():
            return True
        return not (self.struct.is_opaque or self._is_void() or other._is_void())

    def __hash__(self) -> int:
        return hash((self.struct, self.index))

    def __repr__(self) -> str:
        name = "" if self.name is None else f" {self.name[:40]!r}"
        return f"<Field {self.index}{name} of {brief(self.struct, 60)}: {brief(self.type, 60)}>"


def find_field(struct: StructType, name: str) -> Field:
    name = as_name(name)
    body, names = struct.body, struct._field_names or {}
    if body and name in names:
        return Field._make(struct, names[name], body[names[name]], name)
    listed = ", ".join(repr(known[:40]) for known in list(names)[:20])
    known = f"its names are {listed}" if names else "its fields have no names"
    raise InvalidIndexError(f"{brief(struct)} has no field named {name[:80]!r}; {known}")


def merged_names(old: dict[str, int] | None, new: dict[str, int] | None) -> dict[str, int] | None:
    """Existing names stay, and missing ones are filled in where that keeps them distinct."""
    if not old or not new:
        return old or new or None
    taken = set(old.values())
    added = {name: at for name, at in new.items() if at not in taken and name not in old}
    return {**old, **added} if added else old
