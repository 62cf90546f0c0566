"""A context's nodes in the order in which they were made, and the way to them from their content.

A child exists before its parent, so that order lists children first. This file is the pure
build's table. The compiled build uses `table.pyx`, which has the same methods.
"""

from __future__ import annotations

from _thread import get_ident
from collections.abc import Sequence
from itertools import islice
from typing import Any

from typestore.engine.states import BY_FIELDS
from typestore.engine.storage import Storage

# Whether the code keeps the GIL from one statement to the next. Interpreted code does not.
KEEPS_THE_GIL = False
# Compiled, it makes no Python integer.
current_thread = get_ident


class Table:
    """Any thread may call any method, with no lock. `drop` is for one thread at a time."""

    __slots__ = ("_nodes",)

    def __init__(self) -> None:
        self._nodes: dict[object, Any] = {}

    def find(self, kind: type, label: object, flag: bool, children: Sequence[Any]) -> Any:
        """The node with this key, or None. The children are a tuple or a list, of anything."""
        try:
            return self._nodes.get((kind, label, flag, *children))
        except TypeError:
            # What cannot be hashed is no node. The checks that follow a miss will say where it is.
            return None

    def find_with_first_child(
        self, kind: type, label: object, flag: bool, first: object, rest: Sequence[Any]
    ) -> Any:
        """As `find`, with the first child given apart from the rest."""
        return self.find(kind, label, flag, (first, *rest))

    def find_by_fields(self, kind: type, key: object) -> Any:
        """For a user's kind. The key is what its node's `__table_key__()` gives."""
        return self._nodes.get((kind, key))

    def add_by_fields(self, node: Storage, key: object) -> Any:
        """As `add`, for a user's kind."""
        return self._nodes.setdefault((type(node), key), node)

    def add(self, node: Storage) -> Any:
        """Returns the node, or the one with its key that got there first."""
        return self._nodes.setdefault(_key(node), node)

    def append(self, node: Storage) -> None:
        """Adds a node to the order only. `find` does not return it: it is keyed elsewhere."""
        self._nodes[node] = node

    def drop(self, dropped: set[Storage], mark: int) -> None:
        """Takes out those of these nodes that come after the mark."""
        for node in self.since(mark):
            if node in dropped and self._nodes.pop(node, None) is None:
                del self._nodes[_key(node)]

    def after_fork(self) -> None:
        """Frees the table from a thread that was about to write. This one has no lock to free."""

    def mark(self) -> int:
        """The present end of the order."""
        return len(self._nodes)

    def since(self, mark: int) -> list[Any]:
        """The nodes after a mark, in order, at a cost that ignores those before it."""
        try:
            newest = reversed(self._nodes.values())
            return list(islice(newest, len(self._nodes) - mark))[::-1]
        except RuntimeError:
            # Another thread added a node meanwhile. Nothing can come between the steps of a copy.
            return list(self._nodes.copy().values())[mark:]


def share_between_threads(owner: object) -> None:
    """Asks free-threaded Python not to count the references that each call of a method takes.

    Threads would take turns at that count. Only compiled code can ask, so this does nothing.
    """


def first_invalid_child(owner: object, children: tuple[Any, ...], role: int, start: int) -> int:
    """The position of the first child from `start` on that is not one of the owner's nodes with
    this role, or -1. Every new node's children go through this."""
    position = start
    try:
        for child in children[start:]:
            if child._context is not owner or not child._roles & role:
                return position
            position += 1
    except (AttributeError, TypeError):
        return position  # It is no node at all.
    return -1


def _key(node: Any) -> tuple[object, ...]:
    if node._keying == BY_FIELDS:
        return (type(node), node.__table_key__())
    return (type(node), node._label, node._flag, *node._children)
