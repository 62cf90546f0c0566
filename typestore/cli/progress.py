"""One line on a terminal that says what a command is doing, once it has taken a second."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from typestore.support.interrupts import SafeRLock

_DELAY, _INTERVAL = 1.0, 0.2


class _Line:
    """A thread draws it, so that the time advances during one long call.

    It is plain text, since to import rich would double the time of a small command.
    """

    def __init__(self) -> None:
        self.step = "starting"
        self.lock = SafeRLock()
        self._length = 0

    def draw_until(self, finished: threading.Event) -> None:
        start = time.monotonic()
        finished.wait(_DELAY - _INTERVAL)
        while not finished.wait(_INTERVAL):
            with self.lock, suppress(OSError):
                seconds = f" ({time.monotonic() - start:.1f} s)"
                room = (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - len(seconds) - 1
                # In ASCII each character is one column wide, so the line cannot wrap.
                step = self.step.encode("ascii", "replace").decode()
                self._write(step[: max(room, 0)] + seconds)

    def erase(self) -> None:
        if self._length:
            with suppress(OSError):
                self._write("")

    def _write(self, text: str) -> None:
        os.write(sys.stderr.fileno(), f"\r{text:<{self._length}}\r".encode())
        self._length = len(text)


_line = _Line()


def step(description: str) -> None:
    """Sets the text of the line, such as `reading a.ll`."""
    _line.step = description


@contextmanager
def shown() -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    finished = threading.Event()
    thread = threading.Thread(target=_line.draw_until, args=(finished,), daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
        _line.erase()


@contextmanager
def hidden() -> Iterator[None]:
    """Keeps the line away while something else uses the terminal."""
    with _line.lock:
        _line.erase()
        yield
