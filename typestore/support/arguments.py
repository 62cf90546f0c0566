"""Checks of the plain arguments of a call: integers, names and classes."""

from __future__ import annotations

from collections.abc import Iterable
from operator import index
from typing import Any

from typestore.errors import InvalidTypeError


def as_integer(value: object, what: str) -> int:
    """A plain int. `True` and `32.0` are refused, though as keys they would equal 1 and 32."""
    if type(value) is int:
        return value
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{what} must be an int, not {type(value).__name__}")
    return int(index(value))


def check_range(value: int, what: str, lowest: int, highest: int) -> None:
    if not lowest <= value <= highest:
        raise InvalidTypeError(f"{what} must be from {lowest} to {highest}, not {show_int(value)}")


def show_int(value: int) -> str:
    """An integer for a message, however large."""
    return str(value) if value.bit_length() <= 128 else f"a number of {value.bit_length()} bits"


def choices(names: Iterable[object]) -> str:
    """The first of some names, for a message."""
    every = list(names)
    shown = [repr(it[:40] if isinstance(it, str) else it) for it in every[:12]]
    return (", ".join(shown) or "none") + f" and {len(every) - 12:,} more" * (len(every) > 12)


def as_name(name: object) -> str:
    """A plain str that stands for exactly one string of bytes."""
    if type(name) is str:
        plain = name
        if plain.isascii():
            return plain
    return _as_unusual_name(name)


def as_tuple(items: Any, what: str) -> tuple[Any, ...]:
    is_usual = type(items) is list or type(items) is tuple
    if not (is_usual or hasattr(items, "__iter__") or hasattr(items, "__getitem__")):
        raise TypeError(f"{what} must be a list of types, not {type(items).__name__}")
    return tuple(items)


def _as_unusual_name(name: object) -> str:
    if not isinstance(name, str):
        raise TypeError(f"a name must be a str, not {type(name).__name__}")
    try:
        decoded = name.encode("utf-8", "surrogateescape").decode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        decoded = ""
    if decoded != name:
        raise InvalidTypeError(
            f"the name {name[:80]!a} is not what any bytes decode to; "
            "make it with data.decode('utf-8', 'surrogateescape')"
        )
    return decoded


def require(value: object, expected: type, what: str) -> None:
    """Raises TypeError unless the value is of the expected class."""
    if not isinstance(value, expected):
        # llvmlite has a Context and a Type too.
        is_ours = expected.__module__.startswith(("typestore", "builtins", "collections"))
        name = expected.__name__ if is_ours else f"{expected.__module__}.{expected.__name__}"
        article = "an" if name[0] in "AEIOaeio" else "a"
        raise TypeError(f"{what} must be {article} {name}, not {type(value).__name__}")


def ensure(condition: bool, reason: str) -> None:
    """For a reader that catches the ValueError, and adds the place where it happened."""
    if not condition:
        raise ValueError(reason)
