"""The values that a user's type holds in its fields and its body.

A value is a type, an int, a bool, a str, None, or a tuple of values. Its *tokens* list all of it
but the types, as strings: they are its shape, and the types are its children.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from typestore.errors import LimitError
from typestore.support.arguments import ensure
from typestore.types.checks import refusal
from typestore.types.roles import TARGET_PARAMETER
from typestore.types.spelling import brief
from typestore.types.types import Type

MAX_DEPTH = 100
MAX_PARTS = 1_000_000
_CONSTANTS = {"N": None, "T": True, "F": False}


class Checker:
    """Gives values in their plain form, and collects the types in them."""

    __slots__ = ("_context", "_parts", "_place", "children")

    def __init__(self, context: object) -> None:
        self._context = context
        self._parts = 0
        self._place: str | Type = ""
        self.children: list[Type] = []

    def check(self, value: object, place: str | Type) -> Any:
        """`place` is what a message calls the value, or the type whose body it is."""
        self._place = place
        return self._plain(value, ())

    def _plain(self, value: Any, path: tuple[int, ...]) -> Any:
        self._parts += 1
        if isinstance(value, Type):
            node = value
            if node._context is not self._context or not node._roles:
                raise refusal(self._context, node, TARGET_PARAMETER, 0, self._where(path))
            self.children.append(node)
            return node
        if value is None or value is True or value is False:
            return value
        # A subclass, such as an enum, counts as the plain value that it equals.
        if isinstance(value, int):
            return int.__int__(value)
        if isinstance(value, str):
            return str.__str__(value)
        if not isinstance(value, (tuple, list)):
            raise TypeError(
                f"{self._where(path)} must be a Type, an int, a bool, a str, None or a tuple of "
                f"those, not {type(value).__name__}"
            )
        items = tuple(value)
        if len(path) >= MAX_DEPTH or self._parts + len(items) > MAX_PARTS:
            raise LimitError(
                f"{self._where(())} is more than {MAX_DEPTH} tuples deep, or has more than "
                f"{MAX_PARTS:,} parts; hold some of it in a type of its own"
            )
        return tuple([self._plain(items[at], (*path, at)) for at in range(len(items))])

    def _where(self, path: tuple[int, ...]) -> str:
        subscripts = "".join([f"[{at}]" for at in path])
        place = self._place if isinstance(self._place, str) else f"the body of {brief(self._place)}"
        return f"item {subscripts} of {place}" if path else place


def tokens_of(values: Sequence[Any]) -> list[str]:
    tokens = []
    pending = list(values)[::-1]
    while pending:
        value = pending.pop()
        if type(value) is tuple:
            tokens.append(f"({len(value)}")
            pending += value[::-1]
        elif type(value) is str:
            tokens.append("s" + value.encode("unicode_escape").decode())
        elif type(value) is int:
            tokens.append(f"i{value:x}")
        else:
            tokens.append("t" if isinstance(value, Type) else str(value)[0])
    return tokens


def values_of(tokens: Sequence[Any], children: Sequence[Any]) -> list[Any]:
    """The way back from `tokens_of`. Raises ValueError for tokens that it cannot have given."""
    reading, types = iter(tokens), iter(children)
    values = [_read(token, reading, types, 0) for token in reading]
    ensure(next(types, None) is None, "a value has too many types")
    return values


def _read(token: Any, tokens: Iterator[Any], types: Iterator[Any], depth: int) -> Any:
    ensure(type(token) is str and depth <= MAX_DEPTH, "a value is malformed")
    tag, rest = token[:1], token[1:]
    if tag == "t":
        found = next(types, None)
        ensure(found is not None, "a value has too few types")
        return found
    if tag == "(":
        return tuple(
            [_read(next(tokens, None), tokens, types, depth + 1) for _ in range(int(rest))]
        )
    if tag == "s":
        return rest.encode("ascii").decode("unicode_escape")
    if tag == "i":
        return int(rest, 16)
    ensure(token in _CONSTANTS, "a value is malformed")
    return _CONSTANTS[token]


def pieces_of(values: Sequence[Any]) -> list[Any]:
    """The values as Python writes them, with commas between them and the types left in place."""
    pieces: list[Any] = []
    for value in values:
        pieces += (*_pieces(value), ", ")
    return pieces[:-1]


def _pieces(value: Any) -> list[Any]:
    if type(value) is tuple:
        return ["(", *pieces_of(value), ",)" if len(value) == 1 else ")"]
    if type(value) is int and value.bit_length() > 1000:
        return [hex(value)]  # Python refuses to write very many decimal digits.
    return [value if isinstance(value, Type) else repr(value)]
