"""The processes that read files for `link --jobs`."""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from typing import ParamSpec, TypeVar

from typestore.cli import collector

P = ParamSpec("P")
T = TypeVar("T")


class Workers(ProcessPoolExecutor):
    """A pool whose processes pause the garbage collector, and end when their parent does."""

    def __init__(self, count: int) -> None:
        super().__init__(count, initializer=_start_worker)

    def submit(self, job: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        return super().submit(_run, job, *args, **kwargs)


def _start_worker() -> None:
    gc.disable()
    # Ctrl-C reaches every process, and only the parent should answer it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """A parent that is killed cannot stop its workers, so each of them waits for that."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _run(job: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    collector.free_earlier_files()
    return job(*args, **kwargs)
