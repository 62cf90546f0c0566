"""Pauses Python's cyclic garbage collector while a command runs.

A command makes millions of objects that stay alive. The collector would scan them again and again,
free nothing, and multiply the running time by up to six.
"""

from __future__ import annotations

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# About 200 MB.
_FEWEST_BLOCKS = 3_000_000
_blocks_at_next_collection = _FEWEST_BLOCKS


@contextmanager
def paused(*, until_exit: bool) -> Iterator[None]:
    """With `until_exit`, the collection that Python runs as it exits skips these objects too."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if until_exit:
            gc.freeze()
        if was_enabled:
            gc.enable()


def free_earlier_files() -> None:
    """Called between files, since only the collector frees a context.

    It collects only when the heap has doubled, so that the total cost stays linear.
    """
    global _blocks_at_next_collection
    if sys.getallocatedblocks() > _blocks_at_next_collection:
        gc.collect()
        _blocks_at_next_collection = max(2 * sys.getallocatedblocks(), _FEWEST_BLOCKS)
