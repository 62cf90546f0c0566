# cython: boundscheck=False, wraparound=False, nonecheck=False
"""A cursor over the tokens of a text, for LLVM IR and MLIR alike."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any

from typestore.errors import LimitError, ParseError
from typestore.formats.input_text import error_at, locate
from typestore.formats.printable import printable
from typestore.support.interrupts import allow_interrupts

MAX_DEPTH = 100_000
CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}

DIGITS = "0123456789"
LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
# The table has a column for each ASCII character. All other characters count as `?`.
_COLUMNS = 128
ANY = "".join(map(chr, range(_COLUMNS)))
# The first three rows of the table. Nothing is looked up in the first two.
_STOP = 0
_USE_PATTERN = 1
_START = 2
# Short tokens recur, so their strings are kept and used again. One is known by its characters,
# which fit in two words of 64 bits.
_RECENT_BITS = 10
_RECENT_LENGTH = 16
_WORD = 2**64 - 1
_SPREAD = 0x9E3779B97F4A7C15
# The table reads bytes, so the text is encoded, this many characters at a time.
_WINDOW_LENGTH = 4096


def repeat(pattern: str, times: str = "*") -> str:
    """A pattern that repeats `pattern`. It never backtracks, so its time is linear."""
    # Before Python 3.11.5, a last try that failed halfway moved the position; `(?!)` resets it.
    return f"(?:{pattern}|(?!)){times}+"


class _Recent:
    """It never changes, so threads may share it."""

    def __init__(self, token: str, high: int, low: int) -> None:
        self.token, self.high, self.low = token, high, low


class Lexicon:
    """The tokens of one language.

    The pattern defines them: it skips spaces and comments, captures a token, and always matches.

    `states` is a state machine that finds the usual tokens with no call of the pattern. It begins
    in "start". Each state maps characters to the next state, and later entries win. The token ends
    before a character that has no entry. The state "last" has no entries, and "pattern" hands the
    token over to the pattern. Compiled code runs the machine five times as fast as the pattern.
    Interpreted code would be slower, so it uses only the pattern.
    """

    def __init__(self, pattern: re.Pattern[str], states: Mapping[str, Mapping[str, str]]) -> None:
        self.match: Callable[[str, int], Any] = pattern.match
        self.uses_table = not __file__.endswith(".py")
        rows = list(dict.fromkeys(["stop", "pattern", "start", "last", *states]))
        table = bytearray(len(rows) * _COLUMNS)
        for state, moves in states.items():
            for characters, following in moves.items():
                for code in characters.encode():
                    table[rows.index(state) * _COLUMNS + code] = rows.index(following)
        table[_START * _COLUMNS + ord(" ")] = _STOP
        self.table = bytes(table)
        self.recent = [_Recent("", 0, 0)] * (1 << _RECENT_BITS)


class Scanner:
    """A cursor at one `token`, from `start` to `end`. At the end of the text the token is empty."""

    def __init__(self, text: str, lexicon: Lexicon) -> None:
        self.text = text
        self._lexicon = lexicon
        self.token = ""
        self.start = 0
        self.end = 0
        # Where the token before this one ended, for what may not have a space before it.
        self.previous_end = 0
        self._window = b""
        self._window_start = 0
        self.advance()

    def advance(self) -> str:
        """Moves on, and returns the token that it leaves."""
        left = self.token
        self.previous_end = self.end
        if not (self._lexicon.uses_table and self._advance_by_table()):
            match = self._lexicon.match(self.text, self.end)
            self.token, self.end = match[1], match.end()
            self.start = self.end - len(self.token)
        return left

    def _advance_by_table(self) -> bool:
        """Returns False, with the cursor unmoved, if the next token needs the pattern."""
        start = self.end - self._window_start
        length = len(self._window)
        is_last = self._window_start + length == len(self.text)
        if start < 0 or start > length or (start == length and not is_last):
            self._move_window()
            start, length = 0, len(self._window)
            is_last = self._window_start + length == len(self.text)
        codes, table = self._window, self._lexicon.table
        while start < length and codes[start] in b" \n\t\r":
            start += 1
        state, end, high, low = _START, start, 0, 0
        while end < length:
            state = table[state * _COLUMNS + codes[end]]
            if state < _START:
                break
            high, low = (high << 8 | low >> 56) & _WORD, (low << 8 | codes[end]) & _WORD
            end += 1
        if end == length and is_last:
            # The end of the text acts as a space.
            state = table[state * _COLUMNS + ord(" ")]
        if state != _STOP:
            return False
        self.start, self.end = self._window_start + start, self._window_start + end
        self.token = chr(codes[start]) if end - start == 1 else self._string(high, low)
        return True

    def _move_window(self) -> None:
        if self.end:
            allow_interrupts()
        part = self.text[self.end : self.end + _WINDOW_LENGTH]
        self._window, self._window_start = part.encode("ascii", "replace"), self.end

    def _string(self, high: int, low: int) -> str:
        """The token's text. If it was met recently, no new string is made or hashed."""
        slot = ((high ^ low) * _SPREAD & _WORD) >> (64 - _RECENT_BITS)
        # In a string, other characters than ASCII's have been read as `?`.
        can_recur = self.end - self.start <= _RECENT_LENGTH and low & 0xFF != ord('"')
        if can_recur:
            known = self._lexicon.recent[slot]
            if known.low == low and known.high == high:
                return known.token
        token = self.text[self.start : self.end]
        # A long token that ends in a digit is a name or a number, and seldom comes again soon.
        if can_recur and (len(token) <= 5 or not ord("0") <= low & 0xFF <= ord("9")):
            self._lexicon.recent[slot] = _Recent(token, high, low)
        return token

    def seek(self, offset: int) -> None:
        self.end = offset
        self.advance()

    def accept(self, token: str) -> bool:
        if len(self.token) != len(token) or self.token != token:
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
        start, end, previous_end = self.start, self.end, self.previous_end
        token = self.advance()
        following = self.token
        self.token, self.start, self.end, self.previous_end = token, start, end, previous_end
        return following

    def take_string(self, what: str) -> str:
        """Takes a string in quotes, with the language's escapes."""
        raise NotImplementedError

    def at_unsigned(self) -> bool:
        raise NotImplementedError

    def take_unsigned(self, what: str, lowest: int, highest: int) -> int:
        """Takes a number within bounds, in any base that the language allows."""
        raise NotImplementedError

    def take_integer(self, digits: str, base: int, what: str, lowest: int, highest: int) -> int:
        """Takes the token, whose digits these are, as a number within bounds."""
        # The length is checked first: to convert a million digits would take minutes.
        if len(digits) > 40:
            digits = digits.lstrip("0") or "0"
        if len(digits) <= 40:
            value = int(digits) if base == 10 else int(digits, base)
            if lowest <= value <= highest:
                self.advance()
                return value
        raise self.error(f"{what} must be from {lowest} to {highest}, not {self.describe()}")

    def encode(self, text: str) -> bytes:
        """The bytes of a part of the token."""
        try:
            return text.encode("utf-8", "surrogateescape")
        except UnicodeEncodeError:
            raise self.error("this string holds a surrogate that stands for no byte") from None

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
