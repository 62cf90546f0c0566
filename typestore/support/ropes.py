"""Text whose length is known before it is written.

Thirty doublings `{T, T}` are 31 types and gigabytes of text. A rope shares the text of a shared
type, so it is built in time that follows the graph, and refused before it fills the memory.
"""

from __future__ import annotations

from collections.abc import Sequence

from typestore.errors import LimitError

MAX_TEXT_LENGTH = 64 * 2**20

# Shorter text is joined at once, which makes the last pass over a long one much quicker.
_JOIN_BELOW = 512


class Rope:
    """A text that is still in parts."""

    __slots__ = ("length", "parts")

    def __init__(self, parts: Sequence[str | Rope], length: int) -> None:
        self.parts = parts
        self.length = length

    def __str__(self) -> str:
        written = []
        pending: list[str | Rope] = [self]
        while pending:
            part = pending.pop()
            if isinstance(part, str):
                written.append(part)
            else:
                pending.extend(reversed(part.parts))
        return "".join(written)


def join(parts: Sequence[str | Rope], max_length: int) -> str | Rope:
    """The parts in a row. Raises LimitError if that is longer than `max_length`."""
    length = 0
    for part in parts:
        length += len(part) if isinstance(part, str) else part.length
    check_length(length, max_length)
    if length < _JOIN_BELOW:
        return "".join(parts)  # type: ignore[arg-type]  # a Rope is never this short
    return Rope(parts, length)


def check_length(length: int, max_length: int) -> None:
    if length > max_length:
        raise LimitError(
            f"the text would be longer than {max_length:,} characters, since a shared part is "
            "spelled out at each use; use a writer with a larger max_length=, or an archive"
        )
