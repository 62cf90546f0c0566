"""What a call of a user's class does: bind the arguments, look them up, and make a new type."""

from __future__ import annotations

from typing import Any, TypeVar, cast

from typestore.engine.states import BY_FIELDS, DEFINED
from typestore.engine.storage import set_up
from typestore.engine.transaction import Transaction, joinable, run
from typestore.kinds.bases import WithBody, check_by_kind, has_verify
from typestore.kinds.slots import (
    Fields,
    Signature,
    add,
    are_same,
    class_attribute,
    find,
    key_with_types,
    new_type,
    types_if_plain,
)
from typestore.kinds.values import Checker
from typestore.support.arguments import require
from typestore.types.context import Context
from typestore.types.roles import VALUE
from typestore.types.types import Type

T = TypeVar("T")


class Parameters(Signature):
    """How one class is called. It is the class's `_parameters`."""

    __slots__ = ("added", "defaults", "fields", "is_abstract", "title")

    def __init__(
        self,
        title: str,
        fields: tuple[str, ...],
        defaults: dict[str, Any],
        is_abstract: bool,
        added: tuple[str, ...] = (),
    ) -> None:
        self.title, self.fields, self.names = title, fields, ("ctx", *fields)
        self.defaults = defaults
        self.is_abstract = is_abstract
        self.added = added
        self.last_values = tuple([defaults[name] for name in fields if name in defaults])

    def recorded(self, values: tuple[Any, ...]) -> dict[str, Any]:
        """A type's values by name, without the added fields that are at their defaults."""
        named = dict(zip(self.fields, values, strict=True))
        for name in self.added:
            if are_same(named[name], self.defaults[name]):
                del named[name]
        return named

    def bind(self, arguments: tuple[Any, ...], keywords: dict[str, Any] | None) -> tuple[Any, ...]:
        """An argument for each parameter, of which the first is a context."""
        given = list(arguments)
        used = 0
        for at in range(len(arguments), len(self.names)):
            name = self.names[at]
            if keywords and name in keywords:
                given.append(keywords[name])
                used += 1
            elif name in self.defaults:
                given.append(self.defaults[name])
        is_whole = len(given) == len(self.names) and used == (len(keywords) if keywords else 0)
        if self.is_abstract or not is_whole or not isinstance(given[0], Context):
            raise self._mistake(arguments, keywords or {})
        return tuple(given)

    def _mistake(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> TypeError:
        if self.is_abstract:
            return TypeError(f"{self.title} has no kind=, so it can only be a base class")
        names = self.names
        given = {**self.defaults, **keywords, **dict(zip(names, arguments, strict=False))}
        if "ctx" in given:
            require(given["ctx"], Context, f"the first argument of {self.title}()")
        wrong = [f"got no {name!r}" for name in names if name not in given]
        wrong += [f"got {name!r} twice" for name in names[: len(arguments)] if name in keywords]
        wrong += [f"has no field {name!r}" for name in keywords if name not in names]
        wrong += [f"got {len(arguments)} arguments"] * (len(arguments) > len(names))
        return TypeError(f"{self.title}({', '.join(names)}) {wrong[-1]}")

    def __reduce__(self) -> tuple[object, ...]:
        """For cloudpickle, which copies a class attribute by attribute."""
        return Parameters, (self.title, self.fields, self.defaults, self.is_abstract, self.added)


class Lookup(type):
    """The class of a user's class. It is no extension type, so that it mixes with `ABCMeta`."""

    # With this signature, pyright goes on to check the arguments against the fields.
    def __call__(cls: type[T], /, *arguments: Any, **keywords: Any) -> T:
        if arguments and not keywords and isinstance(arguments[0], Context):
            found = find(arguments[0], cls, arguments)
            if found is not None and _is_usable(found):
                return cast(T, found)
        return cast(T, finish_call(cls, arguments, keywords))


def finish_call(kind: Any, arguments: tuple[Any, ...], keywords: dict[str, Any] | None) -> Any:
    """For a call whose arguments, as they stand, are not the key of a published type."""
    parameters = class_attribute(kind, "_parameters")
    is_bound = not keywords and len(arguments) == len(parameters.names)
    if is_bound and isinstance(arguments[0], Context) and not parameters.is_abstract:
        key, context = arguments, arguments[0]
        if context._transaction is None:
            return get(kind, key, None)
    else:
        key = parameters.bind(arguments, keywords)
    found = find(key[0], kind, key)
    return found if found is not None and _is_usable(found) else get(kind, key, None)


def _is_usable(node: Fields) -> bool:
    """A type is in the table from the start, but is its maker's alone until it is published."""
    if node._depth == 0:
        return True
    transaction = joinable(node._context)
    return transaction is not None and transaction.may_use(node)


def get(kind: Any, given: tuple[Any, ...], transaction: Transaction | None) -> Any:
    """The type with this bound key, made if it is new. The transaction's end runs its `verify`."""
    context = given[0]
    key, children = given, types_if_plain(context, given)
    if children is None:
        checker = Checker(context)
        key = checker.check_key(given, kind)
        children = tuple(checker.children)
    new = set_up(new_type(kind, key), context, BY_FIELDS, None, False, children, VALUE)
    if isinstance(new, WithBody):
        identified = new
        identified._flag, identified._types_in_key = True, new._children
    else:
        new._state = DEFINED
    context._has_user_kinds = True
    is_verified = has_verify(kind)
    if transaction is None and not is_verified:
        if context._transaction is None:
            found = add(context, new, key)
            if found._depth == 0:
                return found
        transaction = joinable(context)
    if transaction is None:
        making = _Making.__new__(_Making)
        making.set_up(context)
        making.new, making.key = new, key
        return run(making, _make)
    found = _enter(new, key, transaction)
    if found is new and is_verified:
        transaction.verify_later(new)
    return found


class _Making(Transaction):
    """The transaction of one new type."""

    new: Fields
    key: tuple[Any, ...]


def _make(making: _Making) -> Fields:
    found = _enter(making.new, making.key, making)
    if found is making.new:
        making._is_calling_out = True
        check_by_kind(found)
    return found


def _enter(new: Fields, key: tuple[Any, ...], transaction: Transaction) -> Fields:
    transaction.hide(new)
    found: Fields = add(key[0], new, key)
    if found is not new:
        transaction.give_up(new, found)
    return found


def get_with_types(
    context: Context, node: Fields, types: list[Type], transaction: Transaction | None
) -> Any:
    """The type that has the key of one from any context, but with these types in it."""
    key = key_with_types(context, node, types)
    found = find(context, type(node), key)
    if found is not None and (
        _is_usable(found) if transaction is None else transaction.may_use(found)
    ):
        return found
    return get(type(node), key, transaction)
