"""What a type checker needs: `unify`, `substitute` with a function, and fingerprints of keys."""

import pickle
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import typestore as ts
from tests.sample_kinds import Box, Enum, Tensor
from tests.support import DEEP, nested
from typestore import UnificationError, unify
from typestore.kinds import Parametric


class Var(Parametric, kind="test.var"):
    number: int


class Wide(Parametric, kind="test.wide_for_unify"):
    a: object
    b: object = 0
    c: object = 0
    d: object = 0
    e: object = 0
    f: object = 0
    g: object = 0


def is_variable(t):
    return isinstance(t, Var)


# In the model, a term is a variable's number, or a maker's name and then its parts.
MAKERS = {
    "i8": (0, lambda ctx: ctx.i8),
    "i16": (0, lambda ctx: ctx.i16),
    "named": (0, lambda ctx: ctx.define("s", [Var(ctx, 0)])),
    "array": (1, lambda ctx, t: ctx.array(t, 2)),
    "longer": (1, lambda ctx, t: ctx.array(t, 3)),
    "single": (1, lambda ctx, t: ctx.literal([t])),
    "pair": (2, lambda ctx, t, u: ctx.literal([t, u])),
    "packed": (2, lambda ctx, t, u: ctx.literal([t, u], packed=True)),
    "box": (1, Box),
    "enum": (2, lambda ctx, t, u: Enum(ctx, "e", (t, u))),
    "one": (2, lambda ctx, t, u: Wide(ctx, (t, 1), g=[("x", u)])),
    "true": (2, lambda ctx, t, u: Wide(ctx, (t, True), g=[("x", u)])),
    "moved": (2, lambda ctx, t, u: Wide(ctx, (1, t), g=[("x", u)])),
    "renamed": (2, lambda ctx, t, u: Wide(ctx, (t, 1), g=[("y", u)])),
}
VARIABLES = st.integers(0, 3)


@st.composite
def pairs(draw, depth=3):
    """Two terms that mostly agree, since two random ones would differ at once."""
    choice = draw(st.integers(0, 9)) if depth else 0
    if choice < 3:
        other = draw(pairs(depth - 1))[0] if depth else draw(VARIABLES | st.just(("i8",)))
        return (draw(VARIABLES), other)[:: draw(st.sampled_from([1, -1]))]
    names = [draw(st.sampled_from(list(MAKERS)))] * 2
    if choice == 9:
        names[1] = draw(st.sampled_from(list(MAKERS)))
    parts = [draw(pairs(depth - 1)) for _ in range(2)]
    return [(it, *[part[at] for part in parts[: MAKERS[it][0]]]) for at, it in enumerate(names)]


def build(ctx, term):
    if isinstance(term, int):
        return Var(ctx, term)
    return MAKERS[term[0]][1](ctx, *[build(ctx, it) for it in term[1:]])


def applied(term, bound):
    if isinstance(term, int):
        return applied(bound[term], bound) if term in bound else term
    return (term[0], *[applied(it, bound) for it in term[1:]])


def holds(term, variable):
    return (
        term == variable if isinstance(term, int) else any(holds(it, variable) for it in term[1:])
    )


def robinson(a, b, bound):
    a, b = applied(a, bound), applied(b, bound)
    if a == b:
        return True
    for variable, term in ((a, b), (b, a)):
        if isinstance(variable, int):
            bound[variable] = term
            return not holds(term, variable)
    return a[0] == b[0] and all(robinson(*it, bound) for it in zip(a[1:], b[1:], strict=True))


@settings(max_examples=300)
@given(st.lists(pairs(), min_size=1, max_size=3))
def test_unify_agrees_with_the_textbook(equations):
    ctx, bound, mapping = ts.Context(), {}, {}
    for terms in equations:
        a, b = (build(ctx, it) for it in terms)
        before = dict(mapping)
        if not robinson(*terms, bound):
            with pytest.raises(UnificationError):
                unify(a, b, is_variable, mapping)
            assert mapping == before
            return
        found = unify(a, b, is_variable, mapping)
        assert mapping == before and found is not mapping
        assert found == {Var(ctx, it): build(ctx, applied(it, bound)) for it in bound}
        assert ts.substitute(a, found) is ts.substitute(b, found.get)
        mapping = found


def test_a_mismatch_gives_both_types_and_the_path(ctx):
    a, b = (ctx.literal([ctx.i1, Enum(ctx, "e", (ctx.i1, it))]) for it in (ctx.i8, ctx.f32))
    with pytest.raises(UnificationError) as caught:
        unify(a, b, is_variable)
    path = f"{a} field 1 → {a.body[1]} {Enum.__match_args__[1]}[1] → i8"
    assert str(caught.value) == f"cannot unify {a} with {b}: i8 is not float, at {path}"
    assert (caught.value.left, caught.value.right) == (ctx.i8, ctx.f32)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
    with pytest.raises(UnificationError, match=r": %a is not %b$"):
        unify(ctx.define("a", []), ctx.define("b", []), is_variable)


def test_a_variable_that_would_hold_itself(ctx):
    t, u = Var(ctx, 0), Var(ctx, 1)
    way = r"test.var<1> would hold itself, at test.var<1> → \[2 x test.var<0>\] element → "
    with pytest.raises(UnificationError, match=way):
        unify(ctx.literal([t, u]), ctx.literal([Box(ctx, u), ctx.array(t, 2)]), is_variable)
    for mapping, holder in (({t: u, u: t}, (t, u)), ({t: Box(ctx, t)}, (Box(ctx, t),))):
        with pytest.raises(UnificationError, match="would hold itself") as caught:
            unify(t, Var(ctx, 2), is_variable, mapping)
        assert caught.value.left in mapping and caught.value.right in holder


def test_a_mapping_that_was_written_by_hand(ctx):
    t, u, v = (Var(ctx, it) for it in range(3))
    found = unify(v, t, is_variable, {t: Box(ctx, u), u: ctx.i8, v: v})
    assert found == {t: Box(ctx, ctx.i8), u: ctx.i8, v: Box(ctx, ctx.i8)}
    assert unify(u, ctx.i8, is_variable, {t: u, u: u}) == {t: ctx.i8, u: ctx.i8}


def test_a_binding_that_gives_no_valid_type_makes_nothing(ctx):
    t, u = Var(ctx, 0), Var(ctx, 1)
    mapping = {u: ctx.literal([Box(ctx, t), ctx.array(t, 2)])}
    with pytest.raises(ts.InvalidTypeError, match="an array's element cannot be void"):
        unify(t, ctx.void, is_variable, mapping)
    assert ctx.types(Box) == [Box(ctx, t)]


@pytest.mark.no_cover
@pytest.mark.parametrize(("depth", "width"), [(DEEP // 5, 1), (200, 2)])
def test_each_type_is_visited_once_at_any_depth(ctx, depth, width):
    t, u, asked = Var(ctx, 0), Var(ctx, 1), Counter()
    generic, concrete = nested(t, depth, width), nested(ctx.i8, depth, width)
    a, b = ctx.literal([u, generic]), ctx.literal([generic, concrete])
    found = unify(a, b, lambda it: asked.update([it]) or is_variable(it))
    assert found == {t: ctx.i8, u: concrete} and set(asked.values()) == {1}
    asked.clear()
    assert ts.substitute(generic, lambda it: asked.update([it]) or found.get(it)) is concrete
    assert set(asked.values()) == {1}
    assert ts.fingerprint(generic, bodies=False) != ts.fingerprint(concrete, bodies=False)


def test_a_function_is_asked_from_the_outside_in(ctx):
    box, asked = Box(ctx, ctx.i1), []
    root = ctx.literal([box, Tensor(ctx, ctx.i8, (2,)), box])
    found = ts.substitute(root, lambda it: asked.append(it) or {box: box, ctx.i8: ctx.i1}.get(it))
    assert found is ctx.literal([box, Tensor(ctx, ctx.i1, (2,)), box])
    assert asked == [root, box, root.body[1], ctx.i8]


def test_wrong_arguments(ctx):
    other = ts.Context()
    for error, message, function, *arguments in [
        (TypeError, "the first type must be a Type", unify, 1, ctx.i8, is_variable),
        (TypeError, "the second type must be a Type", unify, ctx.i8, 1, is_variable),
        (TypeError, "is_variable must be a function", unify, ctx.i8, ctx.i8, {}),
        (TypeError, "each value of the mapping", unify, ctx.i8, ctx.i8, bool, {ctx.i1: None}),
        (ts.ContextMismatchError, "different", unify, ctx.i8, other.i8, is_variable),
        (TypeError, "the replacement of i8", ts.substitute, ctx.i8, lambda _: False),
        (ts.ContextMismatchError, "different", ts.substitute, ctx.i8, lambda _: other.i8),
    ]:
        with pytest.raises(error, match=message):
            function(*arguments)


def test_a_fingerprint_of_keys_ignores_bodies(ctx):
    def types(ctx):
        enum, struct = Enum(ctx, "e", (ctx.i8,)), ctx.identified("s")
        return [enum, struct, ctx.identified("t"), Enum(ctx, "e", (struct,)), Box(ctx, enum)]

    before = [ts.fingerprint(it, bodies=False) for it in types(ts.Context())]
    enum, struct, other, *_ = types(ctx)
    enum.set_body((struct,)), struct.set_body([ctx.pointer(enum)]), other.mark_opaque()
    for names in (True, False):
        assert [ts.fingerprint(it, names=names, bodies=False) for it in types(ctx)] == before
    assert len(set(before)) == len(before)
    assert before[3].hex() == "5263b885498903bdfcf76ab2163c2dff"
