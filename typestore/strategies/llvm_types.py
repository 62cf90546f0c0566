"""Strategies for LLVM's types, and for contexts that hold some."""

from __future__ import annotations

from collections.abc import Iterable
from typing import cast

from hypothesis import strategies as st

from typestore.strategies.example import Example
from typestore.strategies.leaves import Recipes
from typestore.strategies.options import DEFAULT_DEPTH, Options
from typestore.strategies.recipes import Level
from typestore.types.context import Context
from typestore.types.structs import StructType
from typestore.types.types import Type


def types(
    ctx: Context | None = None,
    *,
    sized: bool | None = None,
    leaves: Iterable[Type | str] | None = None,
    kinds: Iterable[str] | None = None,
    min_fields: int = 0,
    max_fields: int | None = None,
    max_depth: int = DEFAULT_DEPTH,
) -> st.SearchStrategy[Type]:
    """Draws types. They are made in `ctx`, or in the leaves' context, or in a new one each time.

    - `sized`: True for types of a fixed size, False for types with no size.
    - `leaves`: the types that others are built from, or their LLVM spellings.
    - `kinds`: what may be built from them. Some of "literal", "identified", "array", "vector",
      "pointer", "function" and "target".
    - `min_fields`, `max_fields`: for every struct. By default the most is `min_fields + 6`.
    - `max_depth`: a leaf has depth 0, and a struct of leaves has depth 1.

    >>> from hypothesis import find
    >>> find(types(leaves=["i32"], kinds=["array"]), lambda t: len(t.children) > 0)
    <ArrayType [1 x i32]>
    """
    options = Options(ctx, leaves, kinds, min_fields, max_fields, max_depth)
    return _made(options, Level.deepest(options).types(sized), "type", sized)


def structs(
    ctx: Context | None = None,
    *,
    sized: bool | None = None,
    leaves: Iterable[Type | str] | None = None,
    kinds: Iterable[str] | None = None,
    min_fields: int = 0,
    max_fields: int | None = None,
    max_depth: int = DEFAULT_DEPTH,
) -> st.SearchStrategy[StructType]:
    """Draws literal and identified structs, in every state. The options are those of `types`.

    >>> from hypothesis import find
    >>> flat = structs(leaves=["i8", "double"], kinds=["literal"], min_fields=2, max_depth=1)
    >>> find(flat, lambda s: s.body[0] is not s.body[1] and str(s.body[0]) == "i8")
    <StructType { i8, double }>
    """
    options = Options(ctx, leaves, kinds, min_fields, max_fields, max_depth)
    if not options.kinds & {"literal", "identified"}:
        raise ValueError("to draw structs, kinds must have 'literal' or 'identified' in it")
    if not options.max_depth:
        raise ValueError("to draw structs, max_depth must be 1 or more: a struct of leaves has 1")
    made = _made(options, Level.deepest(options).structs(sized), "struct", sized)
    return cast("st.SearchStrategy[StructType]", made)


def contexts() -> st.SearchStrategy[Context]:
    """Draws new contexts with a few types in them, some of which refer to each other."""
    level = Level.deepest(Options())
    recipes = st.lists(level.structs(None) | level.types(None), max_size=4)

    @st.composite
    def contexts(draw: st.DrawFn) -> Context:
        example = Example(Context())
        for recipe in draw(recipes):
            recipe(example)
        return example.context

    return contexts()


def _made(
    options: Options, recipes: Recipes, noun: str, sized: bool | None
) -> st.SearchStrategy[Type]:
    if recipes.is_empty:
        size = "" if sized is None else " of a fixed size" if sized else " with no size"
        raise ValueError(
            f"these options allow no {noun}{size}; change sized, or allow more leaves or kinds"
        )

    @st.composite
    def types(draw: st.DrawFn) -> Type:
        return draw(recipes)(Example(options.context or Context()))

    return types()
