"""Strategies for recipes: functions that make a type, given an `Example`.

To draw a recipe needs no context, so what is drawn never depends on what a context holds. Each
strategy here is empty if the options allow no such type, and lists its simplest choice first.
"""

from __future__ import annotations

from collections.abc import Sequence

from hypothesis import strategies as st

from typestore.strategies.example import Recipe
from typestore.strategies.leaves import Leaves, Recipes, weighted
from typestore.strategies.options import ADDRESS_SPACES, Options

_Lists = st.SearchStrategy[list[Recipe]]

_NAMES = st.one_of(
    st.sampled_from(["a", "b", "Node", "struct.anon", "a.1", "std::pair<int, char>", "7", "größe"]),
    st.binary(min_size=1, max_size=6).map(
        lambda data: data.replace(b"\0", b"0").decode("utf-8", "surrogateescape")
    ),
)
_CHOICES = st.integers(0, 5)
# Up to this many optional fields, every count is as likely. Larger counts grow rarer.
_EVEN_COUNTS = 64


class Level:
    """The recipes for types of at most one depth."""

    def __init__(self, options: Options, leaves: Leaves, below: Level | None) -> None:
        self._options, self._leaves = options, leaves
        self.depth: int = 0 if below is None else below.depth + 1
        self.fixed: Recipes = leaves.fixed
        self.scalar: Recipes = leaves.scalar
        self.scalable: Recipes = leaves.scalable
        self.unsized_value: Recipes = leaves.unsized_value
        # Behind a pointer a function takes only scalars, since LLVM reads a parameter's body first.
        self.scalar_function: Recipes = st.nothing()
        self.function: Recipes = st.nothing()
        self.opaque: Recipes = st.nothing()
        self.fixed_struct: Recipes = st.nothing()
        self.scalable_struct: Recipes = st.nothing()
        self.unsized_struct: Recipes = st.nothing()
        if below is not None:
            self._add_structs(below)
            self._add_others(below)

    @classmethod
    def deepest(cls, options: Options) -> Level:
        leaves = Leaves(options)
        level = cls(options, leaves, None)
        for _ in range(options.max_depth):
            level = cls(options, leaves, level)
        return level

    def types(self, sized: bool | None) -> Recipes:
        fixed = [self.fixed, self.fixed, self.fixed, self.fixed_struct] * 2
        unsized = [self._leaves.unsized, self.unsized_value, self.function]
        if sized is None:
            return weighted([*fixed, *unsized, self.scalable, self._leaves.sized_special])
        return weighted(fixed if sized else unsized)

    def structs(self, sized: bool | None) -> Recipes:
        fixed, unsized = [self.fixed_struct] * 6, [self.opaque, *[self.unsized_struct] * 2]
        if sized is None:
            return weighted([*fixed, *unsized, self.scalable_struct])
        return weighted(fixed if sized else unsized)

    def _add_structs(self, below: Level) -> None:
        options = self._options
        forms = [kind for kind in ("literal", "identified", "identified") if kind in options.kinds]
        fewest, most = options.min_fields, options.max_fields
        if forms and (not fewest or not below.fixed.is_empty):
            self.fixed_struct = _struct(tuple(forms), _some(below.fixed, fewest, most))
        if forms and most and not below.scalable.is_empty:
            counts = st.integers(max(fewest, 1), min(most, fewest + 3))
            self.scalable_struct = _struct(tuple(forms), _repeated(below.scalable, counts))
        # A scalable field makes a struct unsized if it stands beside one of a fixed size.
        for culprit, fewest_others in ((below.unsized_value, 0), (below.scalable, 1)):
            count = max(fewest - 1, fewest_others)
            has_others = not count or not below.fixed.is_empty
            if forms and count < most and has_others and not culprit.is_empty:
                fields = _with_one(culprit, _some(below.fixed, count, most - 1))
                self.unsized_struct |= _struct(tuple(forms), fields)
        if not fewest and "identified" in options.kinds:
            self.opaque = _opaque()

    def _add_others(self, below: Level) -> None:
        leaves, kinds = self._leaves, self._options.kinds

        def of_kind(kind: str, recipes: Recipes, part: Recipes) -> Recipes:
            return recipes if kind in kinds and not part.is_empty else st.nothing()

        def function(values: Recipes) -> Recipes:
            results = weighted([leaves.void, values])
            return of_kind("function", _function(results, _some(values, 0, 3)), results)

        enclosing = of_kind("identified", _enclosing(leaves.fixed), leaves.fixed)
        pointees = weighted([below.fixed, *[enclosing] * 3, below.opaque, below.scalar_function])
        pointer = of_kind("pointer", _pointer(pointees), pointees)
        array = of_kind("array", _array(below.fixed), below.fixed)
        vector = of_kind("vector", _vector(below.scalar, False), below.scalar)
        target = of_kind("target", _sized_target(leaves.fixed), leaves.fixed)
        earlier = st.nothing() if leaves.fixed.is_empty else _earlier(self.depth, leaves.fixed)

        # The more fields a struct has, the fewer of them are structs, to keep an example small.
        fewest, most = self._options.min_fields, self._options.max_fields
        scale = 1 + (fewest + min(most - fewest, _EVEN_COUNTS) // 2) // 4
        plain = [*[leaves.fixed] * 5, earlier, pointer, pointer, vector, target]
        self.fixed = weighted([*plain * scale, array, array, self.fixed_struct, self.fixed_struct])
        self.scalar = weighted([*[leaves.scalar] * 3, pointer])
        self.scalable = leaves.scalable | of_kind(
            "vector", _vector(below.scalar, True), below.scalar
        )
        self.function, self.scalar_function = function(below.fixed), function(below.scalar)
        self.unsized_value = st.one_of(
            leaves.unsized_value,
            self.opaque,
            of_kind("target", _unsized_target(leaves.fixed), leaves.fixed),
            of_kind("array", _array(below.unsized_value), below.unsized_value),
            self.unsized_struct,
        )


@st.composite
def _some(draw: st.DrawFn, each: Recipes, fewest: int, most: int) -> list[Recipe]:
    """As `st.lists`, which would seldom come near `most`."""
    drawn: list[Recipe] = []
    while not each.is_empty:
        lowest = int(len(drawn) < fewest)
        if not draw(st.integers(lowest, lowest or min(most - len(drawn), _EVEN_COUNTS))):
            break
        drawn.append(draw(each))
    return drawn


@st.composite
def _repeated(draw: st.DrawFn, one: Recipes, counts: st.SearchStrategy[int]) -> list[Recipe]:
    return [draw(one)] * draw(counts)


@st.composite
def _with_one(draw: st.DrawFn, one: Recipes, others: _Lists) -> list[Recipe]:
    fields = draw(others)
    fields.insert(len(fields) - draw(st.integers(0, len(fields))), draw(one))
    return fields


@st.composite
def _struct(draw: st.DrawFn, forms: Sequence[str], bodies: _Lists) -> Recipe:
    # A literal draws a name too, so that a struct can shrink to one and keep its fields.
    form, name, has_field_names = draw(st.sampled_from(forms)), draw(_NAMES), draw(st.booleans())
    packed = draw(st.sampled_from([False, False, False, True]))
    fields = draw(bodies)
    return lambda it: it.struct(
        None if form == "literal" else name, fields, packed, has_field_names
    )


@st.composite
def _opaque(draw: st.DrawFn) -> Recipe:
    name, is_marked = draw(_NAMES), draw(st.booleans())
    return lambda it: it.opaque(name, is_marked)


@st.composite
def _earlier(draw: st.DrawFn, depth: int, otherwise: Recipes) -> Recipe:
    leaf, choice = draw(otherwise), draw(_CHOICES)
    return lambda it: it.earlier_struct(choice, depth, leaf)


@st.composite
def _enclosing(draw: st.DrawFn, otherwise: Recipes) -> Recipe:
    leaf, choice = draw(otherwise), draw(_CHOICES)
    return lambda it: it.enclosing_struct(choice, leaf)


@st.composite
def _pointer(draw: st.DrawFn, pointees: Recipes) -> Recipe:
    pointee, address_space = draw(pointees), draw(ADDRESS_SPACES)
    return lambda it: it.pointer(pointee(it), address_space)


@st.composite
def _array(draw: st.DrawFn, elements: Recipes) -> Recipe:
    element, count = draw(elements), draw(st.sampled_from([1, 2, 3, 4, 0, 17]))
    return lambda it: it.context.array(element(it), count)


@st.composite
def _vector(draw: st.DrawFn, elements: Recipes, scalable: bool) -> Recipe:
    element, count = draw(elements), draw(st.sampled_from([1, 2, 3, 4, 2, 4, 16]))
    return lambda it: it.context.vector(element(it), count, scalable=scalable)


@st.composite
def _function(draw: st.DrawFn, results: Recipes, parameters: _Lists) -> Recipe:
    result, params, variadic = draw(results), draw(parameters), draw(st.booleans())
    return lambda it: it.context.function(
        result(it), [param(it) for param in params], variadic=variadic
    )


@st.composite
def _sized_target(draw: st.DrawFn, parameters: Recipes) -> Recipe:
    parameter, number = draw(parameters), draw(st.integers(0, 9))
    name = draw(st.sampled_from(["spirv.Image", "dx.RawBuffer", "spirv.Padding"]))
    return lambda it: it.context.target(name, [parameter(it)], [number])


@st.composite
def _unsized_target(draw: st.DrawFn, parameters: Recipes) -> Recipe:
    params, number = draw(_some(parameters, 0, 3)), draw(st.sampled_from([0, 2**32 - 1]))
    return lambda it: it.context.target("acme.handle", [param(it) for param in params], [number])
