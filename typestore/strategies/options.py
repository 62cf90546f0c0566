"""The options of `types` and `structs`, checked once, when the strategy is made."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeVar

from hypothesis import strategies as st

from typestore.errors import ContextMismatchError, ParseError
from typestore.formats.llvm import parse_type
from typestore.support.arguments import as_integer, require, show_int
from typestore.types.context import Context
from typestore.types.spelling import brief
from typestore.types.types import Type

T = TypeVar("T")

KINDS = ("literal", "identified", "array", "vector", "pointer", "function", "target")
ADDRESS_SPACES = st.sampled_from([0, 0, 0, 1, 3, 5, 270, 2**24 - 1])
DEFAULT_DEPTH = 4
_DEFAULT_EXTRA_FIELDS = 6
# Hypothesis discards an example whose draws nest 100 deep, and each level takes several.
_DEEPEST = 12


class Options:
    """`context` is None if each example gets a new one, and `leaves` is None for the default."""

    def __init__(
        self,
        context: Context | None = None,
        leaves: Iterable[Type | str] | None = None,
        kinds: Iterable[str] | None = None,
        min_fields: int = 0,
        max_fields: int | None = None,
        max_depth: int = DEFAULT_DEPTH,
    ) -> None:
        if context is not None:
            require(context, Context, "the context")
        self.context = context
        self.leaves: list[Type] | None = None
        if leaves is not None:
            self.context, self.leaves = _leaves(context, as_list(leaves, "leaves"))
        self.min_fields = _as_count(min_fields, "min_fields")
        if max_fields is None:
            max_fields = self.min_fields + _DEFAULT_EXTRA_FIELDS
        self.max_fields = _as_count(max_fields, "max_fields")
        if self.max_fields < self.min_fields:
            raise ValueError(
                f"max_fields is {show_int(self.max_fields)}, which is less than min_fields, "
                f"{show_int(self.min_fields)}"
            )
        self.max_depth = min(_as_count(max_depth, "max_depth"), _DEEPEST)
        self.kinds = _kinds(kinds)


def _leaves(context: Context | None, leaves: list[Type | str]) -> tuple[Context | None, list[Type]]:
    """With no context given, leaves that are types supply it."""
    if not leaves:
        raise ValueError("leaves is empty; give at least one type, or None for the default")
    context = context or next((it.context for it in leaves if isinstance(it, Type)), None)
    home = context or Context()
    return context, [_leaf(home, leaf, f"leaves[{at}]") for at, leaf in enumerate(leaves)]


def _leaf(context: Context, leaf: object, place: str) -> Type:
    if isinstance(leaf, str):
        try:
            return parse_type(context, leaf)
        except ParseError as error:
            error.add_note(f"in {place}, which must be a type as LLVM spells it, such as 'double'")
            raise
    if not isinstance(leaf, Type):
        raise TypeError(f"{place} must be a Type or its LLVM spelling, not {type(leaf).__name__}")
    if leaf.context is not context:
        raise ContextMismatchError(
            f"{place} is {brief(leaf)} of another context; "
            "give its spelling, or bring it over with link()"
        )
    return leaf


def _kinds(kinds: Iterable[str] | None) -> frozenset[str]:
    names = KINDS if kinds is None else as_list(kinds, "kinds")
    for name in names:
        require(name, str, "each of kinds")
        if name not in KINDS:
            raise ValueError(f"{name[:40]!a} is not a kind; the kinds are {', '.join(KINDS)}")
    return frozenset(names)


def as_list(values: Iterable[T], what: str) -> list[T]:
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise TypeError(f"{what} must be a list, not {type(values).__name__}")
    # A set's order changes from run to run, and a saved example must draw the same type again.
    return sorted(values, key=str) if isinstance(values, set | frozenset) else list(values)


def _as_count(value: int, what: str) -> int:
    number = as_integer(value, what)
    if number < 0:
        raise ValueError(f"{what} must be 0 or more, not {show_int(number)}")
    return number
