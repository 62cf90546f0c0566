"""A context's lock, and when a short change may go without it.

To take a lock costs a third as much as to define a struct. But compiled code keeps the GIL from
one statement to the next. If it sees that nobody holds the lock, then nobody can take it before a
few stores are done, and those are as safe as under the lock. Interpreted code, and free-threaded
Python, have no such guarantee, and always take the lock. The build decides which is the case:
free-threaded Python turns the GIL on for a moment during some imports, so it cannot be asked.
"""

from __future__ import annotations

from _thread import allocate_lock
from contextlib import AbstractContextManager
from typing import Any, TypeAlias

from typestore.engine.table import KEEPS_THE_GIL, current_thread
from typestore.errors import TypeStoreError
from typestore.support.interrupts import SafeRLock, interrupt_safe

Lock: TypeAlias = AbstractContextManager[object]


class CountingLock:
    """A reentrant lock that knows how many hold it or wait for it. For the compiled build.

    Under the GIL, to take a free lock is just to count. A thread that has to wait does so at the
    gate, which the holder opens for one of them as it leaves.
    """

    __slots__ = ("_depth", "_gate", "_holder", "users")

    def __init__(self) -> None:
        self._depth = self._holder = 0
        self.forget_waiters()

    def __enter__(self) -> None:
        self.acquire()

    def __exit__(self, kind: object, error: object, trace: object) -> None:
        self.release()

    def acquire(self) -> None:
        thread = current_thread()
        self.users += 1
        if self.users > 1 and self._holder != thread:
            try:
                self._gate.acquire()
            except BaseException:
                self.users -= 1
                if not self.users:  # The gate may have been opened for this thread.
                    self._gate.acquire(blocking=False)
                raise
        self._holder = thread
        self._depth += 1

    def release(self) -> None:
        self.users -= 1
        self._depth -= 1
        if not self._depth:
            self._holder = 0
            if self.users:
                self._gate.release()

    def forget_waiters(self) -> None:
        self.users = self._depth
        self._gate = allocate_lock()
        self._gate.acquire()


_SafeCountingLock = interrupt_safe(CountingLock)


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


def after_fork(lock: Any) -> Lock:
    """The lock that a forked child is to use. Only the forking thread lives on there."""
    if isinstance(lock, CountingLock):
        counting = lock
        if counting._depth and counting._holder != current_thread():
            return LostLock()
        counting.forget_waiters()
        return counting
    if isinstance(lock, LostLock) or not lock.acquire(blocking=False):
        return LostLock()
    lock.release()
    kept: Lock = lock
    return kept


def new_lock() -> Lock:
    return _SafeCountingLock() if KEEPS_THE_GIL else SafeRLock()


def can_skip(lock: Lock) -> bool:
    """Whether the caller may go on without the lock, for as long as it runs no Python code."""
    if isinstance(lock, CountingLock):
        counting = lock
        return counting.users == 0
    return False


def is_held(lock: Lock) -> bool:
    """Whether this thread is known to hold the lock, and so need not take it again."""
    if isinstance(lock, CountingLock):
        counting = lock
        return counting._holder == current_thread()
    return False
