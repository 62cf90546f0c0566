"""Where a user's type keeps its fields, and how the table finds it by them.

This file is the pure build's. The compiled build uses `slots.pyx`, which has the same functions.
A *key* is the arguments of a call: the context, and then a value for each field.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from typestore.engine.storage import Storage
from typestore.kinds.values import MAX_DEPTH, MAX_PARTS
from typestore.types.context import Context
from typestore.types.types import Type

# Python's hash of an integer outside this range is also the hash of one inside it.
_OWN_HASHES = range(2**61 - 1)
# These stand for True and False, which would equal 1 and 0.
_TRUE, _FALSE = object(), object()


class Fields(Type):
    """A type with a value for each field of its class."""

    __slots__ = ("_values",)

    _values: tuple[Any, ...]

    def __table_key__(self) -> object:
        return _as_dict_key(self._values)


class Signature:
    """The names of a class's parameters, and the defaults of the last of them."""

    __slots__ = ("last_values", "names")

    names: tuple[str, ...]
    last_values: tuple[Any, ...]


class _NotPlainError(Exception):
    """The value has to go through a `Checker` first."""


def field(position: int) -> object:
    """The descriptor that reads a field."""
    return property(lambda node: node._values[position], _refuse, _refuse, "A field of the key.")


def _refuse(*_: object) -> NoReturn:
    raise AttributeError("readonly attribute")


def speed_up(metaclass: type, finish: Callable[..., object]) -> None:
    """Takes away what a metaclass costs. Only compiled code can, so this does nothing.

    A call then looks for its type before any tuple is built, and goes on to `finish` if it finds
    none. `isinstance` and `match` no longer bind a method on every mismatch.
    """


def prepare_class(kind: type) -> None:
    """Does the part of `speed_up` that each class needs."""


def class_attribute(kind: type, name: str) -> Any:
    return getattr(kind, name, None)


def types_if_plain(context: Context, key: tuple[Any, ...]) -> tuple[Type, ...] | None:
    """The types in a small key, if a `Checker` would surely leave it as it is. Interpreted code
    could tell no sooner than the `Checker`, so this never does."""
    return None


def new_type(kind: type[Fields], key: tuple[Any, ...]) -> Fields:
    """An instance that has its fields and nothing else. The key has been checked."""
    node = kind.__new__(kind)
    node._values = key[1:]
    return node


def find(context: Context, kind: type, key: tuple[Any, ...]) -> Any:
    """The type with this key, or None. The key is unchecked, and an unusual one may be missed."""
    try:
        return context._table.find_by_fields(kind, _stand_in(key[1:], MAX_DEPTH + 1, [MAX_PARTS]))
    except _NotPlainError:
        return None


def add(context: Context, node: Fields, key: tuple[Any, ...]) -> Any:
    """Returns the node, or the one with its checked key that got there first."""
    return context._table.add_by_fields(node, node.__table_key__())


def are_same(one: object, other: object) -> bool:
    """For two checked values."""
    return _as_dict_key((one,)) == _as_dict_key((other,))


def differ_only_in_types(one: Fields, other: Fields) -> bool:
    """For two types of one class: whether their keys agree, but for which types stand in them."""
    return _same_outline(one._values, other._values)


def _same_outline(one: Any, other: Any) -> bool:
    if isinstance(one, Type):
        return isinstance(other, Type)
    if type(one) is tuple and type(other) is tuple:
        return len(one) == len(other) and all(map(_same_outline, one, other))
    return type(one) is type(other) and one == other


def key_with_types(context: Context, node: Fields, types: list[Type]) -> tuple[Any, ...]:
    """The node's key, with these types in place of its own."""
    return (context, *_with_types(node._values, iter(types)))


def _with_types(value: Any, types: Iterator[Type]) -> Any:
    if type(value) is tuple:
        return tuple([_with_types(item, types) for item in value])
    return next(types) if isinstance(value, Type) else value


def _as_dict_key(checked: tuple[Any, ...]) -> object:
    return _stand_in(checked, MAX_DEPTH + 1, [2**62])


def _stand_in(values: Any, depth: int, parts_left: list[int]) -> tuple[Any, ...]:
    """A tuple that equals another exactly when the values are the same, and that hashes well."""
    parts_left[0] -= len(values)
    if not depth or parts_left[0] < 0:
        raise _NotPlainError
    result = []
    for value in values:
        kind = type(value)
        if kind is int:
            value = value if value in _OWN_HASHES else (int, hex(value))
        elif kind is bool:
            value = _TRUE if value else _FALSE
        elif kind is tuple or kind is list:
            value = _stand_in(value, depth - 1, parts_left)
        elif not (kind is str or value is None or isinstance(value, Storage)):
            raise _NotPlainError
        result.append(value)
    return tuple(result)
