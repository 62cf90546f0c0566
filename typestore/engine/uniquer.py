"""The engine's two operations: get the node with this key, and store this body once.

**The invariant.** Within a context, two nodes with the same key are the same object. Children
are uniqued before their parents, so a key needs only the *identities* of the children: to hash
or compare it never looks further down, however large the type. So equality is `is`, a hash is an
address, and a type of a billion leaves takes a few dozen objects.

**Keys and cycles.** `_table` finds a node by its content, or by the fields of a user's class.
`_families` find the others, by name or by identity. A key cannot describe a cycle, since a child
must exist before its parent. So every cycle runs through a body, which is set after a node is made.

**A hit does no work.** A maker looks its key up first, and checks its arguments only on a miss:
whatever is in a table was valid when it went in.

**Threads.** Lookups take no lock. Threads that miss on one key each build a candidate, and the
table lets exactly one in. Families and bodies change under `_lock`, because a read or a link must
be able to plan many such changes and then make them all (see `transaction.py`).
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import partial
from typing import Any, Self
from weakref import ref

from typestore.engine.locking import Lock, LostLock, after_fork, new_lock
from typestore.engine.states import BY_CONTENT, BY_FIELDS, BY_IDENTITY, BY_NAME, DECLARED, DEFINED
from typestore.engine.storage import Storage, new_node
from typestore.engine.table import Table, share_between_threads
from typestore.support.traversal import postorder

# Not a WeakSet: its callback is interpreted, and so could swallow a KeyboardInterrupt.
_LIVING: set[ref[Uniquer]] = set()


class Uniquer:
    """Owns nodes. It knows how to keep them unique, and nothing of what they mean."""

    __slots__ = (
        *("__weakref__", "_table", "_families", "_named", "_lock", "_transaction"),
        *("_caches", "_answers", "_question", "_dependents", "_has_user_kinds", "_end_of_names"),
    )

    def __init__(self) -> None:
        if getattr(self, "_table", None) is not None:
            raise TypeError("a context is set up once; make a new one instead")
        share_between_threads(self)
        self._table = Table()
        self._named: dict[str, Any] = {}
        # A family maps keys to nodes.
        self._families: dict[object, dict[Any, Any]] = {BY_NAME: self._named, BY_IDENTITY: {}}
        self._has_user_kinds = False
        self._end_of_names = -1
        self._lock = new_lock()
        self._transaction: Any = None
        self._caches: dict[object, dict[Any, Any]] = {}
        # See `questions.py`.
        self._answers: dict[object, Any] = {}
        self._question: Any = None
        self._dependents: dict[object, set[Any]] = {}
        _LIVING.add(ref(self, _LIVING.discard))

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self


def _after_fork() -> None:
    """Only the forking thread lives on in a child. What another had begun will never be finished.

    To wait for that thread before the fork could hang the parent: it may be waiting for this one.
    """
    for reference in _LIVING.copy():
        owner = reference()
        if owner is not None:
            owner._table.after_fork()
            owner._lock = after_fork(owner._lock)
            if isinstance(owner._lock, LostLock) and owner._transaction is not None:
                # A new thread may get the lost one's number, and must not see its bodies.
                owner._transaction.thread = 0


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def find(owner: Uniquer, kind: type, label: object, flag: bool, children: Any) -> Any:
    """The node with this content, or None."""
    return owner._table.find(kind, label, flag, children)


def add(owner: Uniquer, kind: type, label: object, flag: bool, children: Any, roles: int) -> Any:
    """The node with this content, which `find` has missed and the kind has checked."""
    node = new_node(kind, owner, BY_CONTENT, label, flag, children, roles)
    node._state = DEFINED
    return owner._table.add(node)


def find_like(owner: Uniquer, node: Storage, children: Any) -> Any:
    """The node that has the content of one from any context, but these children; or None."""
    return owner._table.find(type(node), node._label, bool(node._flag), children)


def get_like(owner: Uniquer, node: Storage, children: Any) -> Any:
    """As `find_like`, but made if it is new. The children must have the roles of the old ones."""
    found = find_like(owner, node, children)
    if found is None:
        return add(owner, type(node), node._label, bool(node._flag), tuple(children), node._roles)
    return found


def store_body(node: Storage, state: int, label: object, flag: bool, children: Any) -> None:
    """Stores a body, unless the node has one. Every kind's bodies are stored here."""
    owner = node._context
    # A loop, since a signal handler may ask about the node while its answers are being dropped.
    while node._state == DECLARED and node in owner._dependents:
        forget(owner, (node,))
    if node._state == DECLARED:
        # One statement, so that no interrupt falls between the stores. The state goes last.
        node._label, node._flag, node._children, node._state = label, flag, children, state


def forget(owner: Uniquer, changed: Iterable[object]) -> None:
    """Drops the answers that depend on these nodes, directly or through other answers."""
    dependents = owner._dependents
    nodes: list[Any] = [*filter(dependents.__contains__, changed)]
    reached = list(postorder(nodes, lambda it: list(dependents.get(it, ()))))
    outdated = set(reached)
    # An answer goes before those that it used, so an interrupt leaves none that cannot be reached.
    for it in reached:
        if not isinstance(it, Storage):
            it.outdate(outdated)
        dependents.pop(it, None)


def remember(owner: Uniquer, table: dict[Any, Any], key: object, value: object) -> None:
    """Sets an entry, which is put back as it was if the open transaction fails. The caller holds
    the lock."""
    if owner._transaction is not None:
        undo = partial(table.__setitem__, key, table[key]) if key in table else (table, key)
        owner._transaction.undo.append(undo)
    table[key] = value


def lock_of(owner: Uniquer) -> Lock:
    """While a thread holds this, no other can add a name or set a body."""
    return owner._lock


def family_of(owner: Uniquer, family: object) -> dict[Any, Any]:
    """The nodes of a family that the caller may use, by key and oldest first. Only for reading."""
    members, transaction = owner._families[family], owner._transaction
    if transaction is not None:
        for hidden in transaction.shared_with_caller(family):
            members = members | hidden
    return members


def has_user_kinds(owner: Uniquer) -> bool:
    """False if no node has ever been keyed BY_FIELDS. Then nothing needs to be lowered."""
    return owner._has_user_kinds


def user_kinds(owner: Uniquer) -> list[type]:
    if not owner._has_user_kinds:
        return []
    nodes = owner._table.since(0)
    return list({type(node): None for node in nodes if node._keying == BY_FIELDS})


def oldest_first(owner: Uniquer) -> list[Any]:
    """The table's order, with every named node. The caller holds the lock.

    Of names that were made one straight after another, the table may list only the first, since to
    grow its list would cost each a tenth more. The others follow that one in `_named`.
    """
    nodes = owner._table.since(0)
    followers: dict[Storage, list[Storage]] = {it: [] for it in nodes if it._keying == BY_NAME}
    latest: list[Storage] = []
    for node in owner._named.values():
        if node in followers:
            latest = followers[node]
        else:
            latest.append(node)
    return [it for node in nodes for it in (node, *followers.get(node, ()))]


def keyed_by_table(owner: Uniquer) -> list[Any]:
    """The nodes that are in no family, each after the children of its key."""
    keyed = []
    for node in owner._table.since(0):
        if node._keying != BY_NAME:
            keyed.append(node)
    return keyed


def all_nodes(owner: Uniquer) -> list[Any]:
    with owner._lock:
        keyed = [*family_of(owner, BY_NAME).values(), *family_of(owner, BY_IDENTITY)]
        return keyed + keyed_by_table(owner)
