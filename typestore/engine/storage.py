"""What the engine stores for a node, and what it asks of a kind.

**The contract.** A kind is a subclass of `Storage`. Its nodes have a *key*, which never changes,
and some have a *body*, which is set at most once. The kind describes each in two parts:

- a *shape*: a flat tuple of integers, booleans and strings. A key's starts with the kind's name;
- *children*: the nodes that it refers to.

The kind registers a function that goes back from a key to the node (`registry.py`). With that,
walks, comparisons, `replace`, `link` and the archive work for the kind, and never name it.

Methods that start with an underscore are for kinds to override. Kinds, which are in `types/`,
also read the fields directly. All other layers call the functions at the end of this file.
"""

from __future__ import annotations

from _thread import get_ident
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from typestore.engine.states import BY_CONTENT, BY_FIELDS, DECLARED, DEFINED, PENDING

Shape: TypeAlias = tuple[Any, ...]

# The contexts in which some thread is answering a question. See `questions.py`.
ASKING: set[Any] = set()
_ASKING = ASKING


class Body(NamedTuple):
    """The part of a node that is set after it is made, as read at one moment."""

    state: int
    shape: Shape
    children: tuple[Any, ...]


class Storage:
    """One node. There is no separate handle: a node is equal only to itself."""

    __slots__ = (
        *("__weakref__", "_context", "_children", "_label", "_flag"),
        *("_keying", "_state", "_roles", "_depth"),
    )

    _context: Any
    # Children are held through tuples, and only so: CPython frees nested tuples without
    # recursion, which lets a chain of any depth be dropped.
    _children: tuple[Any, ...]
    # One value and one boolean, whose meaning is up to the kind: a count, a name; packed or not.
    _label: Any
    _flag: int
    # From `states.py`.
    _keying: int
    _state: int
    # A bit for each place in which the node may be a child. 0 once a failed call has dropped it.
    _roles: int
    # The depth of the open transaction that made the node or set its body; 0; or DROPPED.
    _depth: int

    def _shape(self) -> Shape:
        """The shape of the key."""
        raise NotImplementedError

    def _key_children(self) -> tuple[Any, ...]:
        return self._children

    def _body(self) -> Body | None:
        """None for a node that is all key."""
        return None

    def _take_body(self, transaction: Any, body: Body) -> bool:
        """Checks a body and publishes it if it can. Tells whether the node now has that body."""
        raise NotImplementedError

    def _verify(self) -> None:
        """Raises to refuse the node. Called if the kind has asked a transaction to do so."""


def new_node(
    kind: Any, context: Any, keying: int, label: Any, flag: bool, children: Any, roles: int
) -> Any:
    """A node of a built-in kind that is in no table yet, and has no body."""
    return set_up(kind.__new__(kind), context, keying, label, flag, children, roles)


def set_up(
    node: Any, context: Any, keying: int, label: Any, flag: bool, children: Any, roles: int
) -> Any:
    node._context, node._keying, node._roles = context, keying, roles
    node._label, node._flag, node._children = label, flag, children
    node._state, node._depth = DECLARED, 0
    return node


def state_of(node: Storage) -> int:
    """Read this before a body. A writer stores it last, so a reader needs no lock."""
    state = node._state
    if DECLARED < state < PENDING:
        return state
    note_unsettled(node._context)
    transaction = node._context._transaction
    if transaction is None or transaction.thread != get_ident():
        return DECLARED
    if node._context._question is not None:
        node._context._question.depend_on(node)
    return state % PENDING


def note_unsettled(context: Any) -> None:
    """For a read of something that may still change. Only that context will hear of the change, so
    an answer that this thread is working out in another lasts only as long as its call."""
    for other in tuple(_ASKING) if _ASKING else ():
        if other is not context:
            transaction, question = other._transaction, other._question
            if question is not None and transaction and transaction.thread == get_ident():
                question.depend_on(question.call)


def has_lasting_body(node: Storage) -> bool:
    """Whether it is all key, or has a body that every thread sees."""
    return node._state == DEFINED


def keying_of(node: Storage) -> int:
    return node._keying


def roles_of(node: Storage) -> int:
    return node._roles


def shape_of(node: Storage) -> Shape:
    return node._shape()


def key_children(node: Storage) -> tuple[Any, ...]:
    if node._keying == BY_CONTENT or (node._keying == BY_FIELDS and not node._flag):
        return node._children
    return node._key_children()


def body_of(node: Storage) -> Body | None:
    return node._body()


def give_body(transaction: Any, node: Storage, like: Body, children: Sequence[Any]) -> bool:
    """Gives the node a body that is `like` but for its children. Tells whether it now has it."""
    return node._take_body(transaction, Body(like.state, like.shape, tuple(children)))
