"""A context's lock, and when a short change may go without it.

To take a lock costs a third as much as to define a struct. But compiled code keeps the GIL from
one statement to the next. If it sees that nobody holds the lock, then nobody can take it before a
few stores are done, and those are as safe as under the lock. Interpreted code, and free-threaded
Python, have no such guarantee, and always take the lock. The build decides which is the case:
free-threaded Python turns the GIL on for a moment during some imports, so it cannot be asked.
"""

from __future__ import annotations

from _thread import RLock
from contextlib import AbstractContextManager
from typing import Any, TypeAlias

from typestore.engine.table import KEEPS_THE_GIL
from typestore.errors import TypeStoreError

Lock: TypeAlias = AbstractContextManager[object]


class CountingLock:
    """A reentrant lock that knows how many hold it or wait for it."""

    __slots__ = ("_lock", "users")

    def __init__(self) -> None:
        self._lock = RLock()
        self.users = 0

    def __enter__(self) -> None:
        self.users += 1
        try:
            self._lock.acquire()
        except BaseException:
            self.users -= 1
            raise

    def __exit__(self, kind: object, error: object, trace: object) -> None:
        self._lock.release()
        self.users -= 1


class LostLock:
    """In a forked child, replaces a lock whose holder was left behind in the parent."""

    __slots__ = ()

    def __enter__(self) -> None:
        raise TypeStoreError(
            "this process was forked while another thread was using the context, so its copy may "
            "be half changed; use a new Context here, fork while no other thread uses the "
            "context, or start processes with multiprocessing's 'spawn' method"
        )

    def __exit__(self, kind: object, error: object, trace: object) -> None:
        pass


def is_held_by_another_thread(lock: Any) -> bool:
    if isinstance(lock, LostLock):
        return True
    if isinstance(lock, CountingLock):
        counting = lock
        lock = counting._lock
    if not lock.acquire(blocking=False):
        return True
    lock.release()
    return False


def new_lock() -> Lock:
    return CountingLock() if KEEPS_THE_GIL else RLock()


def can_skip(lock: Lock) -> bool:
    """Whether the caller may go on without the lock, for as long as it runs no Python code."""
    if isinstance(lock, CountingLock):
        counting = lock
        return counting.users == 0
    return False
