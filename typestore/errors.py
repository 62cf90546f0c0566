"""Every error that typestore raises, apart from `TypeError` for an argument of the wrong class."""

from typing import Any


class TypeStoreError(Exception):
    """The base of all typestore errors."""


class InvalidTypeError(TypeStoreError, ValueError):
    """LLVM has no such type: an element, a width, a count or a name is not allowed."""


class ContextMismatchError(TypeStoreError, ValueError):
    """A type was used with a context that does not own it."""


class RedefinitionError(TypeStoreError, ValueError):
    """A body that is set once was to be set again, differently."""


class UnsizedTypeError(TypeStoreError, ValueError):
    """A size or an offset was asked of a type that has none."""


class UnsupportedTypeError(TypeStoreError, ValueError):
    """The type is valid, but the other format or library cannot express it."""


class InvalidIndexError(TypeStoreError, IndexError):
    """An index, an offset or a field selects nothing in this type."""


class InvalidValueError(TypeStoreError, ValueError):
    """A Python value does not fit its type, or some bytes are no value of it."""


class UnificationError(TypeStoreError, ValueError):
    """No types for their variables make two types one.

    `left` and `right` are the parts that differ, or a variable and the type that holds it.
    """

    def __init__(self, message: str, left: Any = None, right: Any = None) -> None:
        super().__init__(message)
        self.left, self.right = left, right

    def __reduce__(self) -> tuple[object, ...]:
        # Only the message: a type takes its context along, and a failed call may have dropped it.
        return type(self), self.args


class LinkError(TypeStoreError, ValueError):
    """Two contexts disagree about a name."""


class ArchiveError(TypeStoreError, ValueError):
    """The bytes are not an archive that this version can read."""


class LimitError(TypeStoreError, ValueError):
    """The job is past one of the documented limits."""


class ParseError(TypeStoreError, ValueError):
    """A text is malformed. `line` and `column` count from 1."""

    def __init__(self, message: str, line: int = 1, column: int = 1, excerpt: str = "") -> None:
        super().__init__(message, line, column, excerpt)
        self.message = message
        self.line = line
        self.column = column
        self._excerpt = excerpt

    def __str__(self) -> str:
        heading = f"line {self.line}, column {self.column}: {self.message}"
        return f"{heading}\n{self._excerpt}" if self._excerpt else heading


def excerpt_of(error: ParseError) -> str:
    """The line at fault, with a mark under the place."""
    return error._excerpt
