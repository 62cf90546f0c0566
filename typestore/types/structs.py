"""Structs: LLVM's one kind of type that can change, once. MLIR's `LLVMStructTypeStorage`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, TypeGuard

from typestore.engine.publishing import publish
from typestore.engine.registry import register
from typestore.engine.states import BY_CONTENT, BY_NAME, DECLARED, DEFINED, OPAQUE, StructState
from typestore.engine.storage import Body, Shape, state_of
from typestore.engine.transaction import Transaction
from typestore.engine.uniquer import forget
from typestore.errors import InvalidIndexError, RedefinitionError
from typestore.support.arguments import as_name, as_tuple, choices
from typestore.types.checks import check_children, check_held
from typestore.types.field_names import Positions, clash, merged
from typestore.types.fields import Field, new_field
from typestore.types.keys import StructKey, new_key
from typestore.types.roles import FIELD, VALUE
from typestore.types.spelling import body_pieces, brief, brief_body, spell_name
from typestore.types.types import SequenceType, Type

_STATES = tuple(StructState)


class StructType(Type):
    """A literal struct, keyed by body and packing, or an identified one, keyed by name.

    An identified struct's body is no part of its key. It can therefore be made first, be
    pointed at, and be given a body that holds those pointers: that is how types recurse.
    """

    # In its storage, the label is the name or None, and the flag is the packing.
    __slots__ = ("_field_names",)
    __match_args__ = ("name", "body")

    # Replaced whole, never edited.
    _field_names: Positions | None

    @property
    def name(self) -> str | None:
        """The name, or None for a literal."""
        name: str | None = self._label
        return name

    @property
    def body(self) -> tuple[Type, ...]:
        """The types of the fields; empty while there is no body."""
        return self._children if state_of(self) == DEFINED else ()

    @property
    def children(self) -> tuple[Type, ...]:
        """The same as `body`."""
        return self._children if state_of(self) == DEFINED else ()

    @property
    def state(self) -> StructState:
        """Whether it is declared, defined or marked opaque. A literal is always DEFINED."""
        return _STATES[state_of(self)]

    @property
    def is_identified(self) -> bool:
        """Whether it is keyed by name."""
        return self._label is not None

    @property
    def is_literal(self) -> bool:
        """Whether it is keyed by body and packing."""
        return self._label is None

    @property
    def is_packed(self) -> bool:
        """Whether its fields follow each other with no padding."""
        return state_of(self) == DEFINED and bool(self._flag)

    @property
    def is_opaque(self) -> bool:
        """Whether it has no body, for now (DECLARED) or for good (OPAQUE)."""
        return state_of(self) != DEFINED

    @property
    def is_initialized(self) -> bool:
        """Whether it is identified and no longer DECLARED. As in MLIR, a literal never is."""
        return self._label is not None and state_of(self) != DECLARED

    @property
    def fields(self) -> tuple[Field, ...]:
        """A handle for each field of the body."""
        body = self.body
        names = {position: name for name, position in (field_names_of(self) or {}).items()}
        return tuple([new_field(self, at, body[at], names.get(at)) for at in range(len(body))])

    def field(self, name: str) -> Field:
        """The field with this name."""
        name = as_name(name)
        names = field_names_of(self) or {}
        if name in names:
            return new_field(self, names[name], self._children[names[name]], name)
        known = f"its names are {choices(names)}" if names else "its fields have no names"
        raise InvalidIndexError(f"{brief(self)} has no field named {name[:80]!r}; {known}")

    def mutate(self, body: Iterable[Type], packed: bool = False) -> bool:
        """Sets the body if it can be set, and tells whether the struct now has that body.

        A literal always answers False. An invalid or foreign element raises.
        """
        return _mutate(None, self, as_tuple(body, "a struct's body"), bool(packed))

    def set_body(self, body: Iterable[Type], *, packed: bool = False) -> None:
        """As `mutate`, but raises RedefinitionError, saying what differs, in place of False."""
        define_body(None, self, as_tuple(body, "a struct's body"), bool(packed))

    def mark_opaque(self) -> None:
        """Promises that it will never have a body. Raises RedefinitionError if it has one."""
        mark_opaque(None, self)

    def get_as_key(self) -> StructKey:
        """The key that finds this struct, with its body and state as they stand now."""
        state = state_of(self)
        if state == DEFINED:
            return new_key(self._label, self._children, bool(self._flag), False)
        return new_key(self._label, (), False, state == OPAQUE)

    def _conflict(self, body: tuple[Type, ...], packed: bool) -> str:
        """Why this struct cannot take that body."""
        if self._label is None:
            return f"{brief(self)} is a literal, whose body is its key; use an identified struct"
        advice = "a body is set once, so give the new one another name"
        if state_of(self) == OPAQUE:
            return f"{brief(self)} is marked opaque and takes no body; use another name"
        for position in range(min(len(body), len(self._children))):
            old, new = self._children[position], body[position]
            if old is not new:
                difference = f"field {position} is {brief(old)}, not {brief(new)}"
                return f"{brief(self)} already has a body, whose {difference}; {advice}"
        if len(body) != len(self._children):
            difference = f"{len(self._children)} fields, not {len(body)}"
            return f"{brief(self)} already has a body, with {difference}; {advice}"
        packing = "not packed" if packed else "packed"
        return f"{brief(self)} already has that body, but {packing}; {advice}"

    def _shape(self) -> Shape:
        return ("literal", bool(self._flag)) if self._label is None else ("identified", self._label)

    def _key_children(self) -> tuple[Any, ...]:
        return self._children if self._label is None else ()

    def _body(self) -> Body | None:
        if self._label is None:
            return None
        state = state_of(self)
        if state != DEFINED:
            return Body(state, (False, None), ())
        return Body(state, (bool(self._flag), self._field_names), self._children)

    def _take_body(self, transaction: Any, body: Body) -> bool:
        if body.state == OPAQUE:
            mark_opaque(transaction, self)
        elif body.state == DEFINED:
            define_body(transaction, self, body.children, body.shape[0])
            add_field_names(transaction, self, body.shape[1])
        return True

    def _compared(self, names: bool) -> tuple[Shape, tuple[Any, ...]]:
        if self._label is None:
            return self._shape(), self._children
        if state_of(self) != DEFINED:
            return ("opaque", self._label), ()
        label = ("struct", bool(self._flag), self._label)
        return label if names else label[:2], self._children

    def _pieces(self, opaque_pointers: bool) -> list[Any]:
        if self._label is None:
            return body_pieces(self._children, bool(self._flag))
        return [spell_name(self._label)]

    def _definition(self) -> str:
        if self._label is None:
            return ""
        body = "opaque" if self.is_opaque else brief_body(self.body, self.is_packed, 2000)
        return f"{brief(self)} = type {body}"

    def _place(self, position: int) -> str:
        return f"field {position}"

    def _contained(self) -> Sequence[Any]:
        return self._children if state_of(self) == DEFINED else ()

    @staticmethod
    def _rebuild(context: Any, shape: Shape, children: Sequence[Any], _: object) -> Any:
        return context.literal(children, packed=shape[1]) if len(shape) == 2 else None


register("literal", StructType)


def is_identified(node: object) -> TypeGuard[StructType]:
    return isinstance(node, StructType) and node.is_identified


def stored_inline(t: Type) -> tuple[Type, ...]:
    """The types whose bytes lie within those of a struct, an array or a vector."""
    if isinstance(t, StructType):
        return t._children if state_of(t) == DEFINED else ()
    return t._children if isinstance(t, SequenceType) else ()


def new_struct(
    context: object, name: str | None, body: tuple[Type, ...], packed: bool, state: int
) -> StructType:
    """A struct that is in no table yet. Its body must have been checked.

    This is `new_node`, written out for the one kind that is made most. That saves a tenth.
    """
    struct = StructType.__new__(StructType)
    struct._context, struct._keying = context, BY_CONTENT if name is None else BY_NAME
    struct._label, struct._flag, struct._children = name, packed, body
    struct._state, struct._roles, struct._depth, struct._field_names = state, VALUE, 0, None
    return struct


def field_names_of(struct: StructType) -> Positions | None:
    """The position of each field that has a name. Only for reading."""
    return (
        struct._field_names if struct._label is not None and state_of(struct) == DEFINED else None
    )


def define_body(
    transaction: Transaction | None, struct: StructType, body: tuple[Type, ...], packed: bool
) -> None:
    if not _mutate(transaction, struct, body, packed):
        raise RedefinitionError(struct._conflict(body, packed))


def mark_opaque(transaction: Transaction | None, struct: StructType) -> None:
    check_held(struct)
    publish(transaction, struct, OPAQUE, struct._label, False, ())
    if state_of(struct) == DEFINED:
        raise RedefinitionError(
            f"{brief(struct)} has a body, so it cannot be marked opaque; "
            "make an opaque struct of another name"
        )


def add_field_names(transaction: Transaction, struct: StructType, names: Positions | None) -> None:
    """Gives names to those fields of a defined struct that have none yet."""
    old = struct._field_names
    if not names or old == names:
        return
    name = clash(old, names)
    if old and name is not None:
        raise RedefinitionError(
            f"{brief(struct)} already has a body in which {name[:80]!r} is field {old[name]}, not "
            f"{names[name]}; a body is set once, so give the new one another name"
        )
    new = merged(old, names)
    if new is not old:
        transaction.undo.append(partial(_set_field_names, struct, old))
        _set_field_names(struct, new)


def _set_field_names(struct: StructType, names: Positions | None) -> None:
    if struct in struct._context._dependents:
        forget(struct._context, (struct,))
    struct._field_names = names


def _mutate(
    transaction: Transaction | None, struct: StructType, body: tuple[Type, ...], packed: bool
) -> bool:
    check_held(struct)
    check_children(struct._context, body, FIELD)
    if struct._label is None:
        return False
    publish(transaction, struct, DEFINED, struct._label, packed, body)
    return state_of(struct) == DEFINED and struct._flag == packed and struct._children == body
