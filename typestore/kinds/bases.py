"""The parts of `Parametric` and `Identified` that are compiled.

A user's class may not define a name that its bases have, so a new helper here is a function.
"""

from __future__ import annotations

from typing import Any

from typestore.engine.publishing import publish
from typestore.engine.states import DECLARED, DEFINED, OPAQUE, StructState
from typestore.engine.storage import Body, Shape, state_of
from typestore.engine.transaction import Transaction, run
from typestore.errors import RedefinitionError
from typestore.kinds.slots import Fields, are_same, class_attribute
from typestore.kinds.values import Checker, pieces_of, tokens_of, values_of
from typestore.types.checks import check_held
from typestore.types.spelling import brief, brief_pieces
from typestore.types.types import Type

_STATES = tuple(StructState)


class UserType(Fields):
    __slots__ = ()

    def verify(self) -> None:
        """Raise here to refuse a new type, or a new body. Then nothing changes."""

    def _verify(self) -> None:
        check_by_kind(self)


_NO_VERIFY: object = UserType.verify


def check_by_kind(node: Any) -> None:
    result = node.verify()
    if result is not None:
        raise TypeError(
            f"the verify() of {brief(node)} returned a {type(result).__name__}; "
            "it must return None, and raise to refuse the type"
        )


def has_verify(kind: Any) -> bool:
    """If not, nothing can refuse a checked key or body, so it needs no transaction."""
    return class_attribute(kind, "verify") is not _NO_VERIFY


class WithBody(UserType):
    """Its label is the body's value. Its children are the key's, and then the body's."""

    __slots__ = ("_types_in_key",)

    _types_in_key: tuple[Type, ...]

    @property
    def state(self) -> StructState:
        """Whether it is declared, defined or marked opaque."""
        return _STATES[state_of(self)]

    @property
    def body(self) -> Any:
        """The body, or None until it is set."""
        return self._label if self._state == DEFINED or state_of(self) == DEFINED else None

    @property
    def children(self) -> tuple[Type, ...]:
        """The types in its key, and then those in its body."""
        return self._children if state_of(self) == DEFINED else self._types_in_key

    def mutate(self, body: Any) -> bool:
        """Sets the body if it can be set, and tells whether the type now has that body."""
        return _mutate(self, body, None)

    def set_body(self, body: Any) -> None:
        """As `mutate`, but raises RedefinitionError in place of False."""
        if not self.mutate(body):
            raise RedefinitionError(_conflict(self, body))

    def mark_opaque(self) -> None:
        """Promises that it will never have a body. Raises RedefinitionError if it has one."""
        if not _mark_opaque(self, None):
            raise RedefinitionError(f"{brief(self)} has a body, so it cannot be marked opaque")

    def _key_children(self) -> tuple[Any, ...]:
        return self._types_in_key

    def _body(self) -> Body:
        state = state_of(self)
        if state != DEFINED:
            return Body(state, (), ())
        types = self._children[len(self._types_in_key) :]
        return Body(state, tuple(tokens_of([self._label])), types)

    def _take_body(self, transaction: Any, body: Body) -> bool:
        if body.state != DEFINED:
            return body.state == DECLARED or _mark_opaque(self, transaction)
        (value,) = values_of(body.shape, body.children)
        return _mutate(self, value, transaction)

    def _compared(self, names: bool) -> tuple[Shape, tuple[Any, ...]]:
        body = self._body()
        return (*self._shape(), "=", *body.shape), (*self._types_in_key, *body.children)

    def _definition(self) -> str:
        if state_of(self) != DEFINED:
            return ""
        return f"{brief(self)} = {brief_pieces(pieces_of([self._label]), 2000)}"


def _mutate(node: WithBody, body: object, transaction: Transaction | None) -> bool:
    if has_verify(type(node)):
        if transaction is None:
            setting = _Setting.__new__(_Setting)
            setting.set_up(node._context)
            setting.node, setting.body = node, body
            return run(setting, _set)
        if node._state == DECLARED:
            transaction.verify_later(node)
    return _store(node, body, transaction)


def _store(node: WithBody, body: object, transaction: Transaction | None) -> bool:
    checker = Checker(node._context)
    value = checker.check_body(body, node)
    check_held(node)
    children = node._types_in_key + tuple(checker.children)
    publish(transaction, node, DEFINED, value, True, children)
    return state_of(node) == DEFINED and (node._label is value or are_same(node._label, value))


class _Setting(Transaction):
    """The transaction of one body that is verified."""

    node: WithBody
    body: object


def _set(setting: _Setting) -> bool:
    is_new = setting.node._state == DECLARED
    has_it = _store(setting.node, setting.body, setting)
    if is_new:
        setting._is_calling_out = True
        check_by_kind(setting.node)
    return has_it


def _mark_opaque(node: WithBody, transaction: Transaction | None) -> bool:
    check_held(node)
    publish(transaction, node, OPAQUE, None, True, node._types_in_key)
    return state_of(node) == OPAQUE


def _conflict(node: WithBody, body: object) -> str:
    if state_of(node) == OPAQUE:
        return f"{brief(node)} is marked opaque and takes no body; use another key"
    new = Checker(node._context).check_body(body, node)
    old_text, new_text = (brief_pieces(pieces_of([it]), 160) for it in (node._label, new))
    return (
        f"{brief(node)} already has the body {old_text}, not {new_text}; "
        "a body is set once, so give the new one another key"
    )
