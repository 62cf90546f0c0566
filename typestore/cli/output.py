"""Where a command's words go. Users' names are made printable before they get here."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, TextIO

from typestore.cli import progress
from typestore.formats.files import descriptor_named, replace_file
from typestore.formats.printable import printable

if TYPE_CHECKING:
    from rich.text import Text

SUCCESS, FINDINGS, BAD_INPUT = 0, 1, 2


class UsageError(Exception):
    """The command cannot be done as it was given."""


def warn(message: str) -> None:
    lines = [printable(line) for line in message.split("\n")]
    print_text("typestore: " + "\n".join(lines) + "\n", sys.stderr)


def print_text(text: str, stream: TextIO | None = None) -> None:
    with _writing(stream or sys.stdout) as open_stream:
        open_stream.write(text)


@contextmanager
def _writing(stream: TextIO) -> Iterator[TextIO]:
    """If the reader has gone, as `head` does, the command goes on to its true exit status."""
    try:
        with progress.hidden():
            yield stream
            stream.flush()
    except OSError as error:
        # Python flushes once more as it exits, and would print the same error as a traceback.
        with suppress(OSError), open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())
        if not isinstance(error, BrokenPipeError) and stream is not sys.stderr:
            raise


def print_json(value: object) -> None:
    print_text(json.dumps(value, indent=2) + "\n")


def print_styled(text: Text) -> None:
    from rich.console import Console

    with _writing(sys.stdout):
        Console(markup=False, emoji=False, highlight=False, soft_wrap=True).print(text, end="")


def wants_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")


def is_stdout(path: str | None) -> bool:
    return path is None or path == "-" or descriptor_named(path) == 1


def write(path: str | None, data: bytes) -> None:
    """To a file, which a failure leaves as it was, or for None and `-` to standard output."""
    if path is not None and not is_stdout(path):
        replace_file(path, data)
        return
    with _writing(sys.stdout) as stream:
        # Under `python -u` the buffer is a raw file, which may take only a part.
        rest = memoryview(data)
        while rest:
            rest = rest[stream.buffer.write(rest) :]
