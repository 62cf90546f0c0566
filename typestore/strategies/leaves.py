"""The leaves that a strategy may draw, grouped by where they may stand."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

from hypothesis import strategies as st

from typestore.formats.llvm import parse_type
from typestore.strategies.example import Recipe
from typestore.strategies.options import ADDRESS_SPACES, Options
from typestore.types.checks import MAX_WIDTH
from typestore.types.context import Context
from typestore.types.types import (
    FloatType,
    FunctionType,
    IntegerType,
    PointerType,
    SpecialType,
    Type,
)

Recipes: TypeAlias = st.SearchStrategy[Recipe]

_WIDTHS = st.integers(1, 300) | st.sampled_from([1000, MAX_WIDTH])
# An example shrinks toward the first. A repeated one is drawn more often.
_COMMON = """
    i8 i16 i32 i64 float double i8 i16 i32 i64 float double i1 i128 half bfloat x86_fp80 fp128
    ppc_fp128 void label metadata token x86_amx
"""


class Leaves:
    """Each attribute is a strategy for recipes, which is empty if there is no such leaf."""

    def __init__(self, options: Options) -> None:
        scratch, others = Context(), []
        leaves = options.leaves
        if leaves is None:
            leaves = [parse_type(scratch, spelling) for spelling in _COMMON.split()]
            others += [_WIDTHS.map(_integer)] * 4
            if "pointer" in options.kinds:
                others += [ADDRESS_SPACES.map(_pointer)] * 4

        def those(wanted: Callable[[Type], bool]) -> list[Recipes]:
            return [st.just(_given(leaf)) for leaf in leaves if wanted(leaf)]

        self.fixed = weighted(those(_is_fixed) + others)
        self.scalar = weighted(those(_is_scalar) + others)
        self.scalable = weighted(those(lambda it: it.is_sized and it.is_scalable))
        self.unsized_value = weighted(those(lambda it: _is_value(it) and not it.is_sized))
        self.unsized = weighted(those(lambda it: not it.is_sized))
        self.sized_special = weighted(those(lambda it: not _is_value(it) and it.is_sized))
        self.void = weighted(those(lambda it: it is it.context.void))


def weighted(choices: list[Recipes]) -> Recipes:
    """As `one_of`, but a choice that is listed twice is drawn twice as often."""
    possible = [choice for choice in choices if not choice.is_empty]
    return _one_of(tuple(possible)) if possible else st.nothing()


@st.composite
def _one_of(draw: st.DrawFn, choices: tuple[Recipes, ...]) -> Recipe:
    return draw(choices[draw(st.integers(0, len(choices) - 1))])


def _given(leaf: Type) -> Recipe:
    return lambda example: example.leaf(leaf)


def _integer(width: int) -> Recipe:
    return lambda example: example.leaf(example.context.integer(width))


def _pointer(address_space: int) -> Recipe:
    return lambda example: example.leaf(example.context.pointer(address_space=address_space))


def _is_value(leaf: Type) -> bool:
    return not isinstance(leaf, SpecialType | FunctionType)


def _is_fixed(leaf: Type) -> bool:
    return _is_value(leaf) and leaf.is_sized and not leaf.is_scalable


def _is_scalar(leaf: Type) -> bool:
    return isinstance(leaf, IntegerType | FloatType | PointerType)
