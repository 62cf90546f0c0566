"""Decides where signal handlers may run. This module must never be compiled."""

from _thread import RLock
from contextlib import AbstractContextManager
from operator import attrgetter, methodcaller

_enter = methodcaller("__enter__")


def allow_interrupts() -> None:
    """Runs pending signal handlers, such as Ctrl-C's, and lets other threads have their turn.

    Python does both when it enters an interpreted function, and never inside compiled code.
    """


class Holding:
    """`with Holding(lock):` is `with lock:` for interpreted code.

    Python 3.14 runs signal handlers after an `__enter__` that is written in C and before the block
    has begun, so an interrupt there leaves the lock held. It runs none after an unpacking.
    """

    __slots__ = ("_lock",)

    def __init__(self, lock: AbstractContextManager[object]) -> None:
        self._lock = lock

    def __enter__(self) -> None:
        (_,) = map(_enter, [self._lock])

    __exit__ = property(attrgetter("_lock.__exit__"))


class SafeRLock(RLock):  # type: ignore[misc]
    """An RLock that is always entered in that way."""

    __slots__ = ()

    def __enter__(self) -> None:  # type: ignore[override]
        (_,) = map(RLock.acquire, [self])
