"""Keeps the cyclic garbage collector out of a job that makes many objects and drops no cycles."""

from __future__ import annotations

import functools
import gc
from collections.abc import Callable
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


def without_collections(job: Callable[P, T]) -> Callable[P, T]:
    """On a large graph the collector would walk the whole heap again and again, and find nothing.

    Only a call that found it on turns it off, and that call turns it on again. So jobs may nest
    or overlap in threads, and it stays off for a program that has turned it off itself.
    """

    @functools.wraps(job)
    def paused(*args: P.args, **kwargs: P.kwargs) -> T:
        if not gc.isenabled():
            return job(*args, **kwargs)
        try:
            gc.disable()
            return job(*args, **kwargs)
        finally:
            gc.enable()

    return paused
