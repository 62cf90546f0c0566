# cython: nonecheck=False
"""One change to a context, outside any plan: a new key, or a body."""

from __future__ import annotations

from operator import methodcaller
from typing import Any

from typestore.engine.locking import can_skip
from typestore.engine.states import BY_NAME
from typestore.engine.storage import Storage
from typestore.engine.transaction import Transaction, run
from typestore.engine.uniquer import Uniquer, store_body


def enter(owner: Uniquer, family: int, key: Any, new: Storage) -> Any:
    """Offers a new node under its key. Returns it, or the one that got there first."""
    if family != BY_NAME or not can_skip(owner._lock):
        return _enter_with_the_lock(owner, family, key, new)
    found = owner._named.setdefault(key, new)
    if found is new and owner._table.mark() != owner._end_of_names:  # See `oldest_first`.
        owner._table.append(new)
        owner._end_of_names = owner._table.mark()
    return found


def _enter_with_the_lock(owner: Uniquer, family: int, key: object, new: Storage) -> Any:
    members = owner._families[family]
    with owner._lock:
        if owner._transaction is None:
            # An interrupt may leave a struct in the order that never got its name, not the reverse.
            if family == BY_NAME and key not in members:
                owner._table.append(new)
            return members.setdefault(key, new)
        return run(Transaction(owner), methodcaller("enter", family, key, new))


def publish(
    transaction: Transaction | None,
    node: Storage,
    state: int,
    label: object,
    flag: bool,
    children: tuple[Any, ...],
) -> None:
    """Sets a body, unless the node has one: at once, or as part of a transaction."""
    owner = node._context
    if transaction is not None:
        transaction.publish(node, state, label, flag, children)
    elif can_skip(owner._lock) and node not in owner._dependents:
        store_body(node, state, label, flag, children)
    else:
        with owner._lock:
            if owner._transaction is None:
                store_body(node, state, label, flag, children)
            else:
                run(Transaction(owner), methodcaller("publish", node, state, label, flag, children))
