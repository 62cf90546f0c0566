"""Many new nodes and bodies, published all together or not at all.

A new node is *hidden*: it is real, and types can be built on it, but no other thread can get it or
them. A struct is in no family yet. A user's type is in the table, and its depth tells whoever finds
it to wait for the lock. An old node's new body is *pending*: it is stored in place, but only this
thread sees it (see `state_of`).

Transactions nest in two ways. A user's code runs inside one, as a kind's `verify` or `lower` or as
the block of `ctx.transaction()`, and what it does *joins* that one. Anything else that starts
inside one is a signal handler or a finalizer. That is published by itself, and is refused if it
needs a node that the interrupted one has not published.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from typestore.engine.locking import CountingLock
from typestore.engine.states import BY_NAME, DECLARED, DROPPED, PENDING
from typestore.engine.storage import Storage
from typestore.engine.table import current_thread
from typestore.engine.uniquer import Uniquer, forget, store_body
from typestore.errors import TypeStoreError

T = TypeVar("T")
Planner = TypeVar("Planner", bound="Transaction")


def run(transaction: Planner, plan: Callable[[Planner], T]) -> T:
    """Calls `plan`, then publishes the changes that it asked for. If it raises, undoes them.

    This is a function, not a context manager, because an interrupt can skip an `__exit__` that
    is written in Python. `block.py` shows what it takes to be safe from that.
    """
    lock = transaction.owner._lock
    if isinstance(lock, CountingLock):  # Then this is compiled, and no signal comes before `try`.
        counting = lock
        counting.acquire()
        try:
            return run_locked(transaction, plan)
        finally:
            counting.release()
    with lock:
        return run_locked(transaction, plan)


def run_locked(transaction: Planner, plan: Callable[[Planner], T]) -> T:
    """As `run`, for a caller that holds the lock."""
    transaction._prepare()
    try:
        transaction.owner._transaction = transaction
        result = plan(transaction)
        transaction._verify_nodes()
        transaction._commit()
        return result
    except BaseException:
        transaction._recover()
        raise


def joinable(owner: Uniquer) -> Transaction | None:
    """The open transaction, if the caller is a user's code that runs inside it."""
    transaction: Transaction | None = owner._transaction
    if transaction is not None and transaction._is_calling_out:
        return transaction if transaction.thread == current_thread() else None
    return None


class Transaction:
    """One thread's view of a context, with the changes that it plans. Give it to `run`."""

    def __init__(self, owner: Uniquer) -> None:
        self.set_up(owner)

    def set_up(self, owner: Uniquer) -> None:
        """Compiled code can call this directly after `__new__`, which takes half as long."""
        self.owner = owner
        # What it has done. Each step is a hidden node that is in the table, a `_Restorer` of a
        # pending body, another function to call, or a dict and the key to take out of it.
        self.undo: list[Any] = []
        # The hidden nodes that are to join a family. Most transactions have none.
        self._hidden: dict[object, dict[Any, Any]] | None = None
        self._unverified: dict[Storage, None] | None = None
        self._dropped: set[Storage] | None = None
        self._is_calling_out = self._is_decided = False
        # Whether no call of the library is under way, in it or in a transaction around it.
        self.is_between_calls = False

    def lookup(self, family: object, key: object) -> Any:
        """The node with this key, whether published or hidden, or None."""
        published = self.owner._families[family]
        found = published.get(key)
        level: Transaction | None = self
        while found is None and level is not None:
            hidden = None if level._hidden is None else level._hidden.get(family)
            found = None if hidden is None else hidden.get(key)
            level = level._outer
        return found

    def enter(self, family: object, key: object, new: Storage) -> Any:
        """Offers a new node under its key. Returns it, or the one that is already there."""
        found = self.lookup(family, key)
        if found is None:
            published = self.owner._families[family]
            hidden = self._hidden_of(family)
            new._depth = self._depth
            hidden[key] = new
            # A signal handler may have published the key since the lookup. Now none can.
            if key in published:
                del hidden[key]
                return published[key]
            if new._keying == BY_NAME:
                self.owner._table.append(new)
            return new
        self._refuse_if_interrupting(found)
        return found

    def hide(self, new: Storage) -> None:
        """Takes charge of a node that is about to be offered to the table."""
        new._depth = self._depth
        self.undo.append(new)

    def give_up(self, new: Storage, found: Storage) -> None:
        """For a node that was hidden in vain, since the table had one with its key."""
        if self.undo[-1] is new:
            self.undo.pop()
        self._refuse_if_interrupting(found)

    def shared_with_caller(self, family: object) -> list[dict[Any, Any]]:
        """The hidden nodes of a family that the caller may use: a dict for each transaction that
        it joins and that has some, outermost first."""
        found = []
        level = self if joinable(self.owner) is self else None
        while level is not None and level._depth >= self._lowest_depth:
            if level._hidden and level._hidden.get(family):
                found.append(level._hidden[family])
            level = level._outer
        return found[::-1]

    def publish(self, node: Storage, state: int, label: object, flag: bool, children: Any) -> None:
        """Sets a body, unless the node has one."""
        self._refuse_if_interrupting(node)
        if node._depth == self._depth:
            store_body(node, state, label, flag, children)
        elif node._state == DECLARED:
            self.undo.append(_restorer_of(node))
            node._depth = self._depth
            store_body(node, state + PENDING, label, flag, children)

    def verify_later(self, node: Storage) -> None:
        """Has the node's `_verify` called at the end, when all planned bodies are in place."""
        if self._unverified is None:
            self._unverified = {}
        self._unverified[node] = None

    def call_out(self, function: Callable[[], T]) -> T:
        """Calls a user's code. What that changes becomes part of this transaction."""
        was, self._is_calling_out = self._is_calling_out, True
        try:
            return function()
        finally:
            self._is_calling_out = was

    def has_changes(self) -> bool:
        """Whether it has made a node that it would drop, or set a body."""
        for step in self.undo:
            if isinstance(step, (Storage, _Restorer)):
                return True
        return bool(self._hidden and any(self._hidden.values()))

    def has_done_nothing(self) -> bool:
        """Whether the context is as it would be with no transaction open."""
        return self._outer is None and self._hidden is None and not self.undo

    def is_new(self, node: Storage) -> bool:
        """Whether this transaction made the node, or set its body."""
        return node._depth == self._depth

    def may_use(self, node: Storage) -> bool:
        """False for a hidden or pending node of a transaction that this one has interrupted."""
        return not 0 < node._depth < self._lowest_depth

    def _hidden_of(self, family: object) -> dict[Any, Any]:
        if self._hidden is None:
            self._hidden = {}
        hidden = self._hidden.get(family)
        return self._hidden.setdefault(family, {}) if hidden is None else hidden

    def _refuse_if_interrupting(self, node: Storage) -> None:
        if not self.may_use(node):
            raise TypeStoreError(
                f"{node!r} is being read or linked by the call that this signal handler or "
                "finalizer has interrupted; ask for it after that call has returned"
            )

    def _prepare(self) -> None:
        outer: Transaction | None = self.owner._transaction
        self.thread = current_thread()
        self._outer = outer
        self._mark = self.owner._table.mark()
        self._depth: int = 1 if outer is None else outer._depth + 1
        # The depth of the outermost transaction that this one is part of.
        self._lowest_depth: int = self._depth
        if outer is not None and outer._is_calling_out:
            self._lowest_depth = outer._lowest_depth

    def _verify_nodes(self) -> None:
        if self._unverified:
            self._is_calling_out = True
            for node in list(self._unverified):
                node._verify()
            self._is_calling_out = False

    def _commit(self) -> None:
        """To do this twice is the same as to do it once."""
        self._is_calling_out, self._is_decided = False, True
        joined = self._outer if self._lowest_depth < self._depth else None
        depth = 0 if joined is None else joined._depth
        # Bodies go first, so that another thread which gets a new node finds all of them in place.
        for step in self.undo:
            if type(step) is _Restorer:
                restorer = step
                if joined is None:
                    restorer.node._state %= PENDING
                restorer.node._depth = depth
        if self._hidden is not None:
            for family, hidden in self._hidden.items():
                for node in hidden.values():
                    node._depth = depth
                if joined is None:
                    self.owner._families.setdefault(family, {}).update(hidden)
                else:
                    joined._hidden_of(family).update(hidden)
        for step in self.undo:
            if type(step) is not tuple and isinstance(step, Storage):
                node = step
                node._depth = depth
        if joined is not None:
            joined.undo += self.undo
        self.owner._transaction = self._outer

    def _recover(self) -> None:
        """Another thread may have seen part of a commit, so an interrupted one goes forward."""
        try:
            if self._is_decided:
                self._commit()
            else:
                self._abandon()
        finally:
            self.owner._transaction = self._outer

    def _abandon(self) -> None:
        """Costs what the transaction did, however large the context is. It can be started again."""
        self._is_calling_out = False
        if self._dropped is None:
            made = [it for it in self.undo if isinstance(it, Storage)]
            self._dropped = set(made).union(*[it.values() for it in (self._hidden or {}).values()])
        while self.undo:
            step = self.undo[-1]
            if type(step) is tuple:
                step[0].pop(step[1], None)
            elif not isinstance(step, Storage):
                step()
            self.undo.pop()
        dropped = self._dropped
        # From here on, a signal handler that asks for one of their names gets a new node.
        self._hidden = None
        if dropped:
            for node in self.owner._table.since(self._mark):
                if not dropped.isdisjoint(node._key_children()):
                    dropped.add(node)
            self.owner._table.drop(dropped, self._mark)
            forget(self.owner, dropped)
            for node in dropped:
                # A traceback may still hold it. With no roles, it can be a child of nothing.
                node._roles, node._depth = 0, DROPPED
        self.owner._transaction = self._outer


class _Restorer:
    """Takes back a pending body."""

    __slots__ = ("_children", "_depth", "_flag", "_label", "node")

    node: Storage
    _depth: int
    _label: object
    _flag: int
    _children: tuple[Any, ...]

    def __call__(self) -> None:
        node = self.node
        if node._state >= PENDING:
            forget(node._context, (node,))
            node._label, node._flag, node._children = self._label, self._flag, self._children
            node._state = DECLARED
        node._depth = self._depth


def _restorer_of(node: Storage) -> _Restorer:
    made = _Restorer.__new__(_Restorer)
    made.node, made._depth = node, node._depth
    made._label, made._flag, made._children = node._label, node._flag, node._children
    return made
