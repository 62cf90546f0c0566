"""What the text readers share: a cursor over tokens, and nesting without recursion."""

from __future__ import annotations

import re
from collections.abc import Callable, Generator
from types import GeneratorType
from typing import Any, TypeVar

from typestore.core.checks import refusal
from typestore.core.types import Type
from typestore.errors import LimitError, ParseError
from typestore.formats.printable import printable
from typestore.formats.source import error_at, locate

MAX_DEPTH = _MAX_DEPTH = 100_000

T = TypeVar("T")
# Reads one construct. Each `yield` asks for the next nested value, and receives it.
Nested = Generator[None, Any, T]

# Tokens of both languages that need no pattern.
COMMON = frozenset([*",()<>{}[]=x", *map(str, range(65)), *(f"i{2**power}" for power in range(8))])
CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}


# Cython's generators are of a class of its own.
_GENERATORS: tuple[type[Any], ...] = (GeneratorType, type(it for it in ""))


def repeat(pattern: str) -> str:
    """A pattern for any number of `pattern`, which gives nothing back and so stays linear."""
    # Before Python 3.11.5, a last try that failed halfway moved the position; `(?!)` resets it.
    return f"(?:{pattern}|(?!))*+"


class Scanner:
    """A cursor at one `token`, from `start` to `end`. At the end of the text the token is empty.

    The pattern skips spaces and comments, and then captures a token. It must always match.
    The `common` tokens are recognized without it, which compiled code does ten times as fast.
    """

    def __init__(self, text: str, pattern: re.Pattern[str], common: frozenset[str]) -> None:
        self.text = text
        self._common = common
        self._match: Callable[[str, int], Any] = pattern.match
        self.token = ""
        self.start = 0
        self.end = 0
        # Where the token before this one ended, for what may not have a space before it.
        self.previous_end = 0
        self.advance()

    def advance(self) -> str:
        """Moves on, and returns the token that it leaves."""
        left, text = self.token, self.text
        start = self.previous_end = self.end
        limit = min(len(text), start + 16)
        if start < limit and text[start] == " ":
            start += 1
        end = start
        while end < limit and text[end] not in " ,()<>{}[]\n":
            end += 1
        word = text[start : max(end, start + 1)]
        if end < limit and word in self._common:
            self.token, self.start, self.end = word, start, start + len(word)
        else:
            match = self._match(text, start)
            self.token, self.end = match[1], match.end()
            self.start = self.end - len(self.token)
        return left

    def seek(self, offset: int) -> None:
        self.end = offset
        self.advance()

    def accept(self, token: str) -> bool:
        if self.token != token:
            return False
        self.advance()
        return True

    def expect(self, token: str, purpose: str) -> None:
        if self.token != token:
            raise self.unexpected(f"'{token}' {purpose}")
        self.advance()

    def expect_end(self, purpose: str) -> None:
        if self.token:
            raise self.unexpected(f"the end of the text {purpose}")

    def peek(self) -> str:
        """The token after this one."""
        token: str = self._match(self.text, self.end)[1]
        return token

    def take_integer(self, digits: str, base: int, what: str, lowest: int, highest: int) -> int:
        """Takes the token, whose digits these are, as a number within bounds."""
        # The length is checked first: to convert a million digits would take minutes.
        digits = digits.lstrip("0") or "0"
        if len(digits) > 40 or not lowest <= (value := int(digits, base)) <= highest:
            raise self.error(f"{what} must be from {lowest} to {highest}, not {self.describe()}")
        self.advance()
        return value

    def encode(self, text: str) -> bytes:
        """The bytes of a part of the token."""
        try:
            return text.encode("utf-8", "surrogateescape")
        except UnicodeEncodeError:
            raise self.error("this string holds a surrogate that stands for no byte") from None

    def check_role(self, child: Type, role: int, start: int, position: int) -> Type:
        """Returns the type that was read at `start`, if it may stand there."""
        if not child._roles & role:
            raise self.error_at(start, str(refusal(child._context, child, role, position)))
        return child

    def error(self, message: str) -> ParseError:
        return self.error_at(self.start, message)

    def error_at(self, offset: int, message: str) -> ParseError:
        return error_at(self.text, offset, message)

    def unexpected(self, expected: str) -> ParseError:
        # The end of the text is shown where the last token ended, not on some blank line.
        offset = self.start if self.token else self.previous_end
        return self.error_at(offset, f"expected {expected}, found {self.describe()}")

    def describe(self) -> str:
        if not self.token:
            return "the end of the text"
        if self.token.endswith('"') and self.token.count('"') == 1:
            return "a string that is never closed"
        if self.token == "/*":
            return "a comment that is never closed"
        return f"'{printable(self.token[:40])}{'...' if len(self.token) > 40 else ''}'"

    def too_deep(self, offset: int) -> LimitError:
        line, column = locate(self.text, offset)
        return LimitError(
            f"line {line}, column {column}: the text nests more than {MAX_DEPTH:,} levels deep, "
            "which is the limit"
        )


def read_nested(
    scanner: Scanner, begin: Callable[[], Any], extend: Callable[[Any], Any] | None = None
) -> Any:
    """Recursive descent, on a stack of generators in place of Python's own.

    `begin` reads a simple value whole, or returns a `Nested` for one with parts. `extend` is
    offered each finished value, to wrap it in a suffix such as `*`; it returns None if there is
    none, and else what `begin` would.
    """
    waiting: list[tuple[Any, int]] = []  # with the height of the tallest part so far
    item, height = begin(), 0
    while True:
        if isinstance(item, _GENERATORS):
            construct, item = item, None
        elif extend is not None and (wrapped := extend(item)) is not None:
            item = wrapped
            if not isinstance(item, _GENERATORS):
                height += 1
            if height + len(waiting) > _MAX_DEPTH:
                raise scanner.too_deep(scanner.start)
            continue
        elif waiting:
            construct, tallest = waiting.pop()
            height = max(height, tallest)
        else:
            return item
        try:
            construct.send(item)
        except StopIteration as finished:
            item = finished.value
            height += 1
        else:
            waiting.append((construct, height))
            item, height = begin(), 0
        if height + len(waiting) > _MAX_DEPTH:
            raise scanner.too_deep(scanner.start)


def drive(construct: Nested[T], read: Callable[[], Any]) -> T:
    """Runs one construct, and reads each of its parts with `read`."""
    try:
        next(construct)
        while True:
            construct.send(read())
    except StopIteration as finished:
        result: T = finished.value
        return result
