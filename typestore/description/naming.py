"""What a declaration says of a type that its layout does not: its name, or its signature."""

from __future__ import annotations

from typing import Literal, NamedTuple

from typestore.engine.states import BY_FIELDS
from typestore.engine.storage import keying_of
from typestore.types.spelling import own_spelling
from typestore.types.types import FunctionType, Type


class Naming(NamedTuple):
    """A kind's `__naming__(self)` may return one. With no such method, its `__str__` is its name.

    It is the same on every target, and is also given for a type that has no body yet.
    """

    name: str | None = None
    """None for a type that is only spelled from its parts, such as C's `int *`."""
    keyword: Literal["struct", "union", "enum"] | None = None
    """What stands before the name in C."""
    signature: tuple[Type, ...] = ()
    """A function's result, and then its parameters as they are passed."""
    is_variadic: bool = False
    is_void: bool = False
    atomic: Type | None = None
    """The type that this one is the atomic form of."""
    attributes: tuple[tuple[str, object], ...] = ()
    """What else it was defined with, such as `("pack", 2)`. A value of None is one not given."""


_NAMELESS, _VOID = Naming(), Naming(is_void=True)


def naming_of(t: Type) -> Naming:
    """An LLVM struct has no name here, since `link` may change the one that it has."""
    if keying_of(t) != BY_FIELDS:
        if isinstance(t, FunctionType):
            return Naming(signature=t.children, is_variadic=t.is_variadic)
        return _VOID if t is t.context.void else _NAMELESS
    hook = getattr(t, "__naming__", None)
    if hook is None:
        return Naming(own_spelling(t))
    found = hook()
    if not isinstance(found, Naming):
        raise TypeError(
            f"{type(t).__name__}.__naming__ must return a Naming, not {type(found).__name__}"
        )
    return found
