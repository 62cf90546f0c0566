"""Structs: the one kind of type that can change, once. MLIR's `LLVMStructTypeStorage`."""

from __future__ import annotations

from typestore.core.checks import check_children
from typestore.core.fields import Field, find_field
from typestore.core.keys import StructKey
from typestore.core.locking import can_skip
from typestore.core.roles import FIELD, VALUE
from typestore.core.spelling import brief
from typestore.core.states import DECLARED, DEFINED, OPAQUE, StructState
from typestore.core.types import Type
from typestore.errors import RedefinitionError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any, TypeGuard

    from typestore.core.nodes import Shape
    from typestore.core.uniquer import Uniquer


_STATES = tuple(StructState)


class StructType(Type):
    """A literal struct, keyed by body and packing, or an identified one, keyed by name.

    An identified struct's body is no part of its key. It can therefore be made first, be
    pointed at, and be given a body that holds those pointers: that is how types recurse.

    Writers hold the context's lock and store `_state` last. Readers take no lock and look at
    `_state` first, so they see no body, or the whole of it with its packing.
    """

    __slots__ = ("_field_names", "_name", "_packed", "_state")

    if TYPE_CHECKING:
        _name: str | None
        _packed: bool
        _state: int
        # The position of each field that has a name. Replaced whole, never edited.
        _field_names: dict[str, int] | None

    @property
    def name(self) -> str | None:
        """The name, or None for a literal."""
        return self._name

    @property
    def body(self) -> tuple[Type, ...]:
        """The types of the fields; empty while there is no body."""
        return self._children if self._state == DEFINED else ()

    @property
    def children(self) -> tuple[Type, ...]:
        """The same as `body`."""
        return self._children if self._state == DEFINED else ()

    @property
    def state(self) -> StructState:
        """Where it stands now. A literal is always DEFINED."""
        return _STATES[self._state]

    @property
    def is_identified(self) -> bool:
        """Whether it is keyed by name."""
        return self._name is not None

    @property
    def is_literal(self) -> bool:
        """Whether it is keyed by body and packing."""
        return self._name is None

    @property
    def is_packed(self) -> bool:
        """Whether its fields follow each other with no padding."""
        return self._state == DEFINED and self._packed

    @property
    def is_opaque(self) -> bool:
        """Whether it has no body, for now (DECLARED) or for good (OPAQUE)."""
        return self._state != DEFINED

    @property
    def is_initialized(self) -> bool:
        """Whether it is identified and no longer DECLARED. As in MLIR, a literal never is."""
        return self._name is not None and self._state != DECLARED

    @property
    def fields(self) -> tuple[Field, ...]:
        """A handle for each field of the body."""
        body = self.body
        names = {position: name for name, position in (self._field_names or {}).items()}
        return tuple([Field._make(self, at, body[at], names.get(at)) for at in range(len(body))])

    def field(self, name: str) -> Field:
        """The field with this name."""
        return find_field(self, name)

    def mutate(self, body: Iterable[Type], packed: bool = False) -> bool:
        """Sets the body if it can be set, and tells whether the struct now has that body.

        A literal always answers False. An invalid or foreign element raises.
        """
        return _mutate(self, tuple(body), bool(packed))

    def set_body(self, body: Iterable[Type], *, packed: bool = False) -> None:
        """As `mutate`, but raises RedefinitionError, saying what differs, in place of False."""
        elements = tuple(body)
        if not _mutate(self, elements, bool(packed)):
            raise RedefinitionError(self._conflict(elements, bool(packed)))

    def mark_opaque(self) -> None:
        """Promises that it will never have a body. Raises RedefinitionError if it has one."""
        with self._context._lock:
            if self._state == DEFINED:
                raise RedefinitionError(
                    f"{brief(self)} has a body, so it cannot be marked opaque; "
                    "make an opaque struct of another name"
                )
            if self._state == DECLARED:
                self._context._before_initializing(self)
                self._state = OPAQUE

    def get_as_key(self) -> StructKey:
        """The key that finds this struct, with its body and state as they stand now."""
        state = self._state
        if state == DEFINED:
            return StructKey._make(self._name, self._children, self._packed, False)
        return StructKey._make(self._name, (), False, state == OPAQUE)

    def _conflict(self, body: tuple[Type, ...], packed: bool) -> str:
        """Why this struct cannot take that body."""
        if self._name is None:
            return f"{brief(self)} is a literal, whose body is its key; use an identified struct"
        mend = "a body is set once, so give the new one another name"
        if self._state == OPAQUE:
            return f"{brief(self)} is marked opaque and takes no body; use another name"
        for position in range(min(len(body), len(self._children))):
            old, new = self._children[position], body[position]
            if old is not new:
                difference = f"field {position} is {brief(old)}, not {brief(new)}"
                return f"{brief(self)} already has a body, whose {difference}; {mend}"
        if len(body) != len(self._children):
            difference = f"{len(self._children)} fields, not {len(body)}"
            return f"{brief(self)} already has a body, with {difference}; {mend}"
        packing = "not packed" if packed else "packed"
        return f"{brief(self)} already has that body, but {packing}; {mend}"

    def _shape(self) -> Shape:
        if self._name is None:
            return ("literal", self._packed)
        return ("identified", self._name)


def is_identified(node: object) -> TypeGuard[StructType]:
    return isinstance(node, StructType) and node._name is not None


def _mutate(struct: StructType, body: tuple[Type, ...], packed: bool) -> bool:
    owner = struct._context
    check_children(owner, body, FIELD)
    if struct._name is None:
        return False
    if can_skip(owner._lock):
        _publish(owner, struct, body, packed)
    else:
        with owner._lock:
            _publish(owner, struct, body, packed)
    return struct._state == DEFINED and struct._packed == packed and struct._children == body


def _publish(owner: Uniquer, struct: StructType, body: tuple[Type, ...], packed: bool) -> None:
    if struct._state == DECLARED:
        owner._before_initializing(struct)
        # One statement, so that no interrupt falls between the stores.
        struct._packed, struct._children, struct._state = packed, body, DEFINED


def new_struct(
    context: Any, name: str | None, body: tuple[Type, ...], packed: bool, state: int
) -> StructType:
    """A struct that is in no table yet. Its body must have been checked."""
    struct = StructType.__new__(StructType)
    struct._context = context
    struct._children = body
    struct._roles = VALUE
    struct._name = name
    struct._packed = packed
    struct._state = state
    struct._field_names = None
    return struct
