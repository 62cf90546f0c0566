"""Many new nodes and bodies, published all together or not at all.

A new node is *hidden*: it is real, and types can be built on it, but it is in no family yet, so
no other thread can find it or them. An old node's new body is *pending*: it is stored in place,
but only this thread sees it (see `state_of`).

Transactions nest in two ways. A kind's `verify` or `lower` runs inside one, and what it does
*joins* that one. Anything else that starts inside one is a signal handler or a finalizer. That is
published by itself, and is refused if it needs a node that the interrupted one has not published.
"""

from __future__ import annotations

from _thread import get_ident
from collections.abc import Callable
from typing import Any, TypeVar

from typestore.engine.states import BY_FIELDS, DECLARED, PENDING
from typestore.engine.storage import Storage
from typestore.engine.uniquer import Uniquer, forget, store_body
from typestore.errors import TypeStoreError

T = TypeVar("T")
Planner = TypeVar("Planner", bound="Transaction")


def run(transaction: Planner, plan: Callable[[Planner], T]) -> T:
    """Calls `plan`, then publishes the changes that it asked for. If it raises, undoes them.

    This is a function, not a context manager, because an interrupt can skip an `__exit__` that
    is written in Python, which would leave the lock held.
    """
    owner = transaction.owner
    with owner._lock:
        transaction._prepare()
        is_decided = False
        try:
            owner._transaction = transaction
            result = plan(transaction)
            transaction._verify_nodes()
            is_decided = True
            transaction._commit()
        except BaseException:
            # Another thread may have seen part of a commit, so an interrupted one goes forward.
            try:
                if is_decided:
                    transaction._commit()
                else:
                    transaction._abandon()
            finally:
                owner._transaction = transaction._outer
            raise
    return result


class Transaction:
    """One thread's view of a context, with the changes that it plans. Give it to `run`."""

    def __init__(self, owner: Uniquer) -> None:
        self.owner = owner
        self.undo: list[Callable[[], object]] = []
        self._hidden: dict[object, dict[Any, Any]] = {}
        self._pending: list[Storage] = []
        self._unverified: list[Storage] = []
        self._is_calling_out = False

    def lookup(self, family: object, key: object) -> Any:
        """The node with this key, whether published or hidden, or None."""
        published = self.owner._families.get(family)
        found = None if published is None else published.get(key)
        level: Transaction | None = self
        while found is None and level is not None:
            hidden = level._hidden.get(family)
            found = None if hidden is None else hidden.get(key)
            level = level._outer
        return found

    def enter(self, family: object, key: object, new: Storage) -> Any:
        """Offers a new node under its key. Returns it, or the one that is already there."""
        found = self.lookup(family, key)
        if found is None:
            published = self.owner._families.get(family)
            if published is None:
                published = self.owner._families.setdefault(family, {})
            hidden = self._hidden.get(family)
            if hidden is None:
                hidden = self._hidden[family] = {}
            new._depth = self._depth
            hidden[key] = new
            # A signal handler may have published the key since the lookup. Now none can.
            if key in published:
                del hidden[key]
                return published[key]
            if new._keying == BY_FIELDS:
                self.owner._table.append(new)
            return new
        self._refuse_if_interrupting(found)
        return found

    def publish(self, node: Storage, state: int, label: object, flag: bool, children: Any) -> None:
        """Sets a body, unless the node has one."""
        self._refuse_if_interrupting(node)
        if node._depth == self._depth:
            store_body(node, state, label, flag, children)
        elif node._state == DECLARED:
            self._pending.append(node)
            self.undo.append(_Restorer(node))
            node._depth = self._depth
            store_body(node, state + PENDING, label, flag, children)

    def verify_later(self, node: Storage) -> None:
        """Has the node's `_verify` called at the end, when all planned bodies are in place."""
        self._unverified.append(node)

    def call_out(self, function: Callable[[], T]) -> T:
        """Calls a user's code. What that changes becomes part of this transaction."""
        was, self._is_calling_out = self._is_calling_out, True
        try:
            return function()
        finally:
            self._is_calling_out = was

    def has_changes(self) -> bool:
        """Whether it has made a node that it would drop, or set a body."""
        return bool(self._pending) or any(self._hidden.values())

    def is_new(self, node: Storage) -> bool:
        """Whether this transaction made the node, or set its body."""
        return node._depth == self._depth

    def may_use(self, node: Storage) -> bool:
        """False for a hidden or pending node of a transaction that this one has interrupted."""
        return not 0 < node._depth < self._lowest_depth

    def _refuse_if_interrupting(self, node: Storage) -> None:
        if not self.may_use(node):
            raise TypeStoreError(
                f"{node!r} is being read or linked by the call that this signal handler or "
                "finalizer has interrupted; ask for it after that call has returned"
            )

    def _prepare(self) -> None:
        outer: Transaction | None = self.owner._transaction
        self.thread: int | None = get_ident()
        self._outer = outer
        self._mark = self.owner._table.mark()
        self._depth: int = 1 if outer is None else outer._depth + 1
        # The depth of the outermost transaction that this one is part of.
        self._lowest_depth: int = self._depth
        if outer is not None and outer._is_calling_out:
            self._lowest_depth = outer._lowest_depth

    def _verify_nodes(self) -> None:
        if self._unverified:
            for node in dict.fromkeys(self._unverified):
                self.call_out(node._verify)

    def _commit(self) -> None:
        """To do this twice is the same as to do it once."""
        joined = self._outer if self._lowest_depth < self._depth else None
        depth = 0 if joined is None else joined._depth
        families = self.owner._families if joined is None else joined._hidden
        for family, hidden in self._hidden.items():
            for node in hidden.values():
                node._depth = depth
                if joined is None:
                    node._state %= PENDING
            families.setdefault(family, {}).update(hidden)
        for node in self._pending:
            node._depth = depth
            if joined is None:
                node._state %= PENDING
        if joined is not None:
            joined._pending += self._pending
            joined.undo += self.undo
        self.owner._transaction = self._outer

    def _abandon(self) -> None:
        """Costs what the transaction did, however large the context is."""
        for undo in reversed(self.undo):
            undo()
        dropped: set[Storage] = set()
        for hidden in self._hidden.values():
            dropped.update(hidden.values())
        # From here on, a signal handler that asks for one of their keys gets a new node.
        self._hidden = {}
        if dropped:
            for node in self.owner._table.since(self._mark):
                if not dropped.isdisjoint(node._key_children()):
                    dropped.add(node)
            self.owner._table.drop(dropped, self._mark)
            forget(self.owner, dropped)
            for node in dropped:
                # A traceback may still hold it. With no roles, it can be a child of nothing.
                node._roles = node._depth = 0


class _Restorer:
    """Takes back a pending body."""

    __slots__ = ("_before", "_node")

    def __init__(self, node: Storage) -> None:
        self._node = node
        self._before = (node._label, node._flag, node._children, node._depth)

    def __call__(self) -> None:
        node = self._node
        if node._state >= PENDING:
            forget(node._context, (node,))
            node._label, node._flag, node._children, _ = self._before
            node._state = DECLARED
        node._depth = self._before[3]
