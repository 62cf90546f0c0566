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
_MAX_DEPTH, _MAX_PARTS = MAX_DEPTH, MAX_PARTS
_CONSTANTS = {"N": None, "T": True, "F": False}
_REFUSED = object()


class Checker:
    """Gives values in their plain form, and collects the types in them.

    A value that is plain already is not copied. The path to a wrong one is noted on the way out.
    """

    __slots__ = ("_context", "_culprit", "_parts", "_path", "children")

    def __init__(self, context: object) -> None:
        self._context = context
        self._parts = 0
        self.children: list[Type] = []

    def check_key(self, given: tuple[Any, ...], kind: Any) -> Any:
        """For the arguments of a call: the context, and a value for each field."""
        key = self._plain_items(given, 1, 0)
        if key is _REFUSED:
            raise self._error(kind._places[self._path.pop() - 1])
        return key

    def check_body(self, body: object, owner: Type) -> Any:
        value = self._plain(body, 0)
        if value is _REFUSED:
            raise self._error(f"the body of {brief(owner)}")
        return value

    def _plain(self, value: Any, depth: int) -> Any:
        self._parts += 1
        if type(value) is int or type(value) is str or type(value) is bool or value is None:
            return value
        if isinstance(value, (tuple, list)):
            items = tuple(value)
            if depth >= _MAX_DEPTH or self._parts + len(items) > _MAX_PARTS:
                return self._refuse(items)
            return self._plain_items(items, 0, depth + 1)
        if isinstance(value, Type):
            node = value
            if node._context is not self._context or not node._roles:
                return self._refuse(node)
            self.children.append(node)
            return node
        # A subclass, such as an enum, counts as the plain value that it equals.
        if isinstance(value, int):
            return int.__int__(value)
        return str.__str__(value) if isinstance(value, str) else self._refuse(value)

    def _plain_items(self, items: tuple[Any, ...], start: int, depth: int) -> Any:
        changed = None
        for at in range(start, len(items)):
            item = items[at]
            plain = self._plain(item, depth)
            if plain is _REFUSED:
                self._path.append(at)
                return plain
            if plain is not item:
                if changed is None:
                    changed = list(items)
                changed[at] = plain
        return items if changed is None else tuple(changed)

    def _refuse(self, value: object) -> object:
        self._culprit = value
        self._path: list[int] = []
        return _REFUSED

    def _error(self, place: str) -> Exception:
        if type(self._culprit) is tuple:
            return LimitError(
                f"{place} is more than {MAX_DEPTH} tuples deep, or has more than "
                f"{MAX_PARTS:,} parts; hold some of it in a type of its own"
            )
        if self._path:
            place = f"item {''.join([f'[{at}]' for at in reversed(self._path)])} of {place}"
        if isinstance(self._culprit, Type):
            return refusal(self._context, self._culprit, TARGET_PARAMETER, 0, place)
        return TypeError(
            f"{place} must be a Type, an int, a bool, a str, None or a tuple of "
            f"those, not {type(self._culprit).__name__}"
        )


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


def places_of_types(names: Sequence[str], values: Sequence[Any]) -> list[str]:
    """Where each type stands in these named values, such as `args[1]`."""
    places = []
    for at in range(len(values)):
        if type(values[at]) is tuple:
            items = [f"{names[at]}[{position}]" for position in range(len(values[at]))]
            places += places_of_types(items, values[at])
        elif isinstance(values[at], Type):
            places.append(names[at])
    return places
