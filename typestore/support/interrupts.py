"""Decides where signal handlers may run. This module must never be compiled."""

import sys
from _thread import RLock
from typing import Any, TypeVar

L = TypeVar("L")

# Python 3.14 runs signal handlers after an `__enter__` that is written in C and before the block
# has begun, so an interrupt there leaves a lock held. It runs none after an unpacking.
_INTERRUPTS_AFTER_ENTER = sys.version_info >= (3, 14)


def allow_interrupts() -> None:
    """Runs pending signal handlers, such as Ctrl-C's, and lets other threads have their turn.

    Python does both when it enters an interpreted function, and never inside compiled code.
    """


def interrupt_safe(lock_class: type[L]) -> type[L]:
    """A class of locks that no interrupt of a `with` statement leaves held."""
    if not _INTERRUPTS_AFTER_ENTER:
        return lock_class
    acquire: Any = vars(lock_class)["__enter__"]

    def enter(lock: L) -> None:
        (_,) = map(acquire, [lock])

    return type(lock_class.__name__, (lock_class,), {"__slots__": (), "__enter__": enter})


SafeRLock = interrupt_safe(RLock)
