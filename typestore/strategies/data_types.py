"""A Hypothesis strategy for the types of `typestore.data`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from hypothesis import strategies as st

from typestore import data
from typestore.strategies.example import Example
from typestore.strategies.options import Options
from typestore.types.context import Context
from typestore.types.types import Type


def data_types(
    ctx: Context | None = None, *, leaves: Iterable[Type | str] | None = None, max_depth: int = 3
) -> st.SearchStrategy[Type]:
    """Structs, unions and enums of each other and of arrays, with a layout on every target.

    The default `leaves` are `Int`s of 8 to 128 bits and of a pointer's, `i1`, `float`, `double`,
    ranges, `Ref`s, vectors and matrices. Records may be packed, and enums may have `values`. Only
    a variant after the first may hold the never type, so every type has a value. Fields are named
    `f0`, `f1` and so on, and variants `V0`, `V1` and so on.

    >>> from hypothesis import find
    >>> print(find(data_types(leaves=["i1"]), lambda it: isinstance(it, data.Enum)))
    enum { V0 }
    """
    options = Options(ctx, leaves, None, 0, None, max_depth)
    if options.max_depth < 1:
        raise ValueError("max_depth must be at least 1, since a struct is one level")

    @st.composite
    def drawn(draw: st.DrawFn) -> Type:
        example = Example(options.context or Context())
        given = [example.leaf(it) for it in options.leaves or ()]
        maker = _Maker(draw, example.context, given or _usual_leaves(example.context))
        return maker.record(options.max_depth)

    return drawn()


def _usual_leaves(ctx: Context) -> list[Type]:
    """Those with a niche come more often, since enums are laid out around them."""
    widths = (8, 16, 32, 64, 8, 16, 32, 128, None)
    integers = [data.Int(ctx, bits, signed) for bits in widths for signed in (False, True)]
    matrices = [data.Matrix(ctx, ctx.f32, 4, 4), data.Matrix(ctx, ctx.f32, 2, 3)]
    matrices += [data.Matrix(ctx, it, 3, 2, row_major=True) for it in (ctx.f32, ctx.f64)]
    vectors = [data.Vector(ctx, integers[4], 4), data.Vector(ctx, ctx.f32, 2)]
    ranges = [(32, False, (0, 0x10FFFF)), (64, False, (1, 2**64 - 1)), (8, True, (-3, 100))]
    with_niches: list[Type] = [
        *[data.Int(ctx, *it) for it in ranges],
        data.Ref(ctx, integers[4], 3),
    ]
    with_niches += [ctx.i1, data.Ref(ctx, integers[0])] * 4
    return [*integers, ctx.f32, ctx.f64, *matrices, *vectors, *with_niches]


class _Maker:
    """Drawing 0 is always the simplest choice, so the types shrink."""

    def __init__(self, draw: st.DrawFn, context: Context, leaves: Sequence[Type]) -> None:
        self._draw, self._context, self._leaves = draw, context, leaves

    def record(self, depth: int) -> Type:
        context, form = self._context, self._below(10)
        if form < 4:
            return data.Struct(context, self._fields(depth, 0, 5), form > 1, **self._placement())
        if form == 9:
            return data.Union(context, self._fields(depth, 1, 3), **self._placement())
        variants = [(f"V{at}", self._fields(depth, 0, 3)) for at in range(1 + self._below(4))]
        if len(variants) > 1 and self._below(8) == 7:
            fields = variants[-1][1]
            fields.append((f"f{len(fields)}", data.Enum(context, [])))
        tag = data.Int(context, 8 << self._below(4), bool(self._below(2))) if form == 8 else None
        values = None
        if self._below(5) == 4:
            numbers = st.integers(-200, 70_000) if tag is None else st.integers(0, 127)
            count = len(variants)
            values = self._draw(st.lists(numbers, min_size=count, max_size=count, unique=True))
        return data.Enum(context, variants, tag, values)

    def _placement(self) -> dict[str, int]:
        choice = self._below(8)
        if choice < 6:
            return {}
        return {"align": 1 << self._below(6)} if choice == 7 else {"pack": 1 << self._below(3)}

    def _fields(self, depth: int, least: int, most: int) -> list[tuple[str, Type]]:
        count = least + self._below(most - least + 1)
        return [(f"f{at}", self._field(depth - 1)) for at in range(count)]

    def _field(self, depth: int) -> Type:
        form = self._below(8) if depth else 0
        if form < 5:
            return self._leaves[self._below(len(self._leaves))]
        if form < 7:
            return self.record(depth)
        return self._context.array(self._field(depth - 1), (1, 2, 3, 4, 6, 0)[self._below(6)])

    def _below(self, limit: int) -> int:
        return self._draw(st.integers(0, limit - 1))
