"""Where a command's words go. Users' names are made printable before they get here."""

from __future__ import annotations

import json
import os
import sys
from typing import TYPE_CHECKING

from typestore.formats.files import replace_file
from typestore.formats.printable import printable

if TYPE_CHECKING:
    from rich.console import Console

SUCCESS, FINDINGS, BAD_INPUT = 0, 1, 2


class UsageError(Exception):
    """The command cannot be done as it was given."""


def warn(message: str) -> None:
    lines = [printable(line) for line in message.split("\n")]
    print("typestore: " + "\n".join(lines), file=sys.stderr)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def console(*, stderr: bool = False) -> Console:
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def wants_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")


def write(path: str | None, data: bytes) -> None:
    """To a file, which a failure leaves as it was, or for None and `-` to standard output."""
    if path is None or path == "-":
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
    else:
        replace_file(path, data)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
