"""Many changes to names and bodies, made all together or not at all."""

from __future__ import annotations

from collections import ChainMap
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

from typestore.core.checks import require
from typestore.core.context import Context
from typestore.core.debug_nodes import DebugNode, new_node
from typestore.core.fields import merged_names
from typestore.core.names import first_free
from typestore.core.spelling import number_of, numbered_name
from typestore.core.states import DECLARED
from typestore.core.structs import StructType, new_struct

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from typestore.core.nodes import Node
    from typestore.core.types import Type

T = TypeVar("T")
N = TypeVar("N", bound="Node")

# Where the search for a free number is remembered. No struct can have this name.
_UNNAMED = "\ud800"


def transact(context: Context, plan: Callable[[Transaction], T]) -> T:
    """Calls `plan`, then makes the changes that it asked for. If it raises, makes none.

    This is a function, not a context manager, because an interrupt can skip an `__exit__` that
    is written in Python, which would leave the lock held.
    """
    require(context, Context, "the context")
    with context._lock:
        transaction = Transaction(context)
        decided = False
        try:
            result = plan(transaction)
            decided = True
            transaction._commit()
        except BaseException:
            # Another thread may have seen part of a commit, so an interrupted one goes forward.
            if decided:
                transaction._commit()
            else:
                transaction._abandon()
            raise
    return result


class Transaction:
    """A private view of a context.

    A new struct is *hidden*: it is real, and types can be built on it, but it is in no name
    table, so no other thread can find it or them. An old struct is changed through a *copy*.
    """

    def __init__(self, context: Context) -> None:
        self.context = context
        self._hidden: dict[str, StructType] = {}
        self._copies: dict[Any, Any] = {}
        self._distinct: dict[DebugNode, None] = {}
        self._suffixes: dict[str, int] = {}
        self._table_size = len(context._table)

    def find(self, name: str) -> StructType | None:
        return self._hidden.get(name) or self.context._named.get(name)

    def identified(self, name: str) -> StructType:
        """As `Context.identified`, for a name that has been checked."""
        struct = self.find(name)
        if struct is None:
            struct = self._hidden[name] = new_struct(self.context, name, (), False, DECLARED)
        return struct

    def fresh(self, name: str) -> StructType:
        """As `Context.fresh`, but an unnamed struct's twin is unnamed too, as LLVM needs."""
        passed = ChainMap(self._suffixes, self.context._cache("used suffixes"))
        if number_of(name) is None or self.find(name) is None:
            return self.identified(first_free(name, lambda it: bool(self.find(it)), passed))
        number = passed.get(_UNNAMED, 0)
        while self.find(numbered_name(number)):
            number += 1
        passed[_UNNAMED] = number
        return self.identified(numbered_name(number))

    def distinct(self, kind: str) -> DebugNode:
        """A new distinct debug node, hidden as a new struct is. The caller fills it."""
        node = new_node(self.context, kind, True)
        self._distinct[node] = None
        return node

    def current(self, node: N) -> N:
        """Where to read the state and children that the node will have."""
        current: N = self._copies.get(node, node)
        return current

    def set_body(
        self,
        struct: StructType,
        body: Iterable[Type],
        packed: bool,
        field_names: dict[str, int] | None = None,
    ) -> None:
        # To give a struct the body that it has changes nothing, and so needs no copy.
        target = self._writable(struct) if struct._state == DECLARED else struct
        target.set_body(body, packed=packed)
        if field_names:
            self.name_fields(struct, field_names)

    def name_fields(self, struct: StructType, field_names: dict[str, int] | None) -> None:
        names = merged_names(self.current(struct)._field_names, field_names)
        if names is not self.current(struct)._field_names:
            self._writable(struct)._field_names = names

    def mark_opaque(self, struct: StructType) -> None:
        self._writable(struct).mark_opaque()

    def _writable(self, struct: StructType) -> StructType:
        if struct._name is None or self._hidden.get(struct._name) is struct:
            return struct
        if struct not in self._copies:
            copy = new_struct(
                self.context, struct._name, struct._children, struct._packed, struct._state
            )
            copy._field_names = struct._field_names
            self._copies[struct] = copy
        return self.current(struct)

    def _commit(self) -> None:
        """Publishes the changes. To do so twice is the same as to do so once."""
        self.context._named.update(self._hidden)
        self.context._distinct.update(self._distinct)
        for struct, copy in self._copies.items():
            self.context._changed.append(struct)
            struct._field_names = copy._field_names
            if struct._state == DECLARED:
                struct._packed, struct._children = copy._packed, copy._children
                struct._state = copy._state
        if self._suffixes:
            self.context._cache("used suffixes").update(self._suffixes)

    def _abandon(self) -> None:
        """Drops the types that were built on hidden structs, which nobody else can hold."""
        table = self.context._table
        doomed: set[Node] = {*self._hidden.values(), *self._distinct}
        if not doomed or len(table) == self._table_size:
            return
        for key, node in islice(table.copy().items(), self._table_size, None):
            if not doomed.isdisjoint(node._children):
                doomed.add(node)
                del table[key]
