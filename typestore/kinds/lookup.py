"""What a call of a user's class does first: a lookup, which runs no code of the user's."""

from __future__ import annotations

from typing import Any, TypeVar

from typestore.engine.storage import Storage
from typestore.engine.uniquer import Uniquer

T = TypeVar("T")

# In a key these stand for True and False, which would equal 1 and 0.
_TRUE, _FALSE = object(), object()
_NO_KEY = object()
# Larger values are left to the checks of a miss, which know the real limits.
_QUICK_DEPTH = 4


class Lookup(type):
    """The class of a user's class. See `__init__.py` for the attributes that it reads."""

    # With this signature, pyright goes on to check the arguments against the fields.
    def __call__(cls: type[T], /, *arguments: Any, **keywords: Any) -> T:
        kind: Any = cls
        given = arguments
        if keywords or len(given) != kind._argument_count:
            given = _bound(kind._parameters, kind._defaults, arguments, keywords)
        found: T = _find(kind, given)
        return kind._get_checked(arguments, keywords) if found is None else found


def _find(kind: type, given: tuple[Any, ...]) -> Any:
    """The context is part of the key, so that the tuple of a call's arguments can serve as it."""
    if not given or not isinstance(given[0], Uniquer):
        return None
    owner = given[0]
    family = owner._families.get(kind)
    return None if family is None else family.get(key_of(given, _QUICK_DEPTH))


def _bound(
    parameters: tuple[str, ...],
    defaults: dict[str, Any],
    arguments: tuple[Any, ...],
    keywords: dict[str, Any],
) -> tuple[Any, ...]:
    """An argument for each parameter; or none at all, if the call is wrong."""
    given = list(arguments)
    used = 0
    for name in parameters[len(arguments) :]:
        if name in keywords:
            given.append(keywords[name])
            used += 1
        elif name in defaults:
            given.append(defaults[name])
    return tuple(given) if len(given) == len(parameters) and used == len(keywords) else ()


def key_of(values: tuple[Any, ...], depth: int) -> tuple[Any, ...]:
    """The dict key for these values. One for values that are not plain equals no stored key."""
    for value in values:
        if not _is_own_key(value):
            return tuple([_key_of_one(value, depth) for value in values])
    return values


def _is_own_key(value: object) -> bool:
    kind = type(value)
    return kind is int or kind is str or value is None or isinstance(value, (Storage, Uniquer))


def _key_of_one(value: Any, depth: int) -> object:
    if _is_own_key(value):
        return value
    if value is True or value is False:
        return _TRUE if value else _FALSE
    if depth and (type(value) is tuple or type(value) is list):
        return key_of(tuple(value), depth - 1)
    return _NO_KEY
