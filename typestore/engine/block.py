"""A transaction as a `with` block, which no interrupt can leave open.

Python may run a signal handler as it enters an `__exit__`, before any `try` there has begun. So the
lock and the transaction are held by a generator, which undoes the changes when it is closed. The
`with` statement is the only owner of the bound `__exit__`, and drops it however the block ends. If
the generator is still open then, `__exit__` was cut short, and a weak reference closes it.
"""

from __future__ import annotations

from collections.abc import Callable, Generator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING
from weakref import ref

from typestore.engine.transaction import Transaction, joinable
from typestore.engine.uniquer import Uniquer
from typestore.errors import TypeStoreError


class _WatchedMethod:
    def __init__(self, function: Callable[..., None]) -> None:
        self._function = function

    def __get__(self, block: Block | None, _: object = None) -> Callable[..., None]:
        if block is None:
            return self._function
        bound = partial(self._function, block)
        if block._steps is None:
            block._watch = ref(bound, block._close)
        return bound


class Block:
    """What `ctx.transaction()` gives. It serves for one `with` statement."""

    __slots__ = ("_owner", "_steps", "_watch")

    def __init__(self, owner: Uniquer) -> None:
        self._owner = owner
        self._steps: Generator[None, bool, None] | None = None
        self._watch: object = None

    def __enter__(self) -> None:
        if self._steps is not None:
            raise TypeStoreError("this transaction has been used; call ctx.transaction() again")
        self._steps = _steps(Transaction(self._owner))
        next(self._steps)

    def __exit__(self, kind: object, error: object, trace: object) -> None:
        if self._steps is not None:
            with suppress(StopIteration):
                self._steps.send(kind is None)
        self._watch = None

    if not TYPE_CHECKING:
        __exit__ = _WatchedMethod(__exit__)

    def _close(self, _: object) -> None:
        self._watch = None
        if self._steps is not None:
            self._steps.close()


def _steps(transaction: Transaction) -> Generator[None, bool, None]:
    """Waits at `yield` while the block runs, to be sent whether that ended without an error."""
    owner = transaction.owner
    with owner._lock:
        outer = joinable(owner)
        transaction._prepare()
        transaction._is_calling_out = True
        transaction.is_between_calls = owner._transaction is None or (
            outer is not None and outer.is_between_calls
        )
        try:
            owner._transaction = transaction
            has_succeeded = yield
            if owner._transaction is not transaction:
                raise TypeStoreError(
                    "two transactions of one context overlap, and neither lies inside the other, "
                    "so both are undone; do not await or yield inside a transaction"
                )
            if has_succeeded:
                transaction._commit()
            else:
                transaction._abandon()
        except BaseException:
            for level in _open_down_to(transaction):
                level._recover()
            raise


def _open_down_to(transaction: Transaction) -> list[Transaction]:
    """It and those that were opened after it, newest first. None at all if it has ended."""
    levels: list[Transaction] = []
    level: Transaction | None = transaction.owner._transaction
    while level is not None:
        levels.append(level)
        if level is transaction:
            return levels
        level = level._outer
    return []
