import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

import typestore as ts
from tests.sample_kinds import Alias, Box
from tests.support import read
from typestore import data, strategies
from typestore.kinds import Parametric
from typestore.layout import lowering


@given(strategies.contexts())
def test_a_sound_context_has_no_problems(ctx):
    assert ts.verify(ctx) == []


def test_a_cycle_is_reported_once_with_its_way(ctx):
    a, b = ctx.identified("a"), ctx.identified("b")
    a.set_body([ctx.array(b, 0)])
    b.set_body([ctx.i8, ctx.target("t", [a])])
    ctx.define("holder", [a])
    (problem,) = ts.verify(ctx)
    assert problem.type is a
    assert str(problem) == "%a holds itself by value (%a → %b → %a); break the cycle with a pointer"


def test_a_parameter_is_reported_while_it_has_no_body(ctx):
    function = ctx.function(ctx.opaque("result"), [ctx.i8, ctx.identified("p")])
    (problem,) = ts.verify(ctx)
    assert problem.type is function and "parameter 1 of %result (i8, %p) is %p" in problem.message
    ctx.define("p", [])
    assert ts.verify(ctx) == []


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda ctx, s, array: ctx._table.drop({array}, 0), "a field that no table holds"),
        (lambda ctx, s, array: ctx._table.drop({array.element}, 0), "a child that no table"),
        (lambda ctx, s, array: setattr(array, "_label", 3), "not the type that its key finds"),
        (lambda ctx, s, array: setattr(array, "_label", -1), "is invalid: an array's count"),
        (lambda ctx, s, array: setattr(s, "_children", (ctx.void,)), "is invalid: struct field 0"),
        (lambda ctx, s, array: ctx._named.update(t=ctx._named.pop("s")), "that its name finds"),
    ],
)
def test_a_broken_table_is_reported(damage, message):
    ctx = read("%s = type { [2 x i7] }")
    damage(ctx, ctx.structs["s"], ctx.structs["s"].body[0])
    assert any(message in problem.message for problem in ts.verify(ctx))


def test_a_type_is_checked_as_far_as_it_reaches(ctx):
    looped, function = ctx.identified("looped"), ctx.function(ctx.void, [ctx.identified("p")])
    holder = ctx.define("holder", [ctx.pointer(Alias(ctx, "a"))])
    assert ts.verify(holder) == ts.verify(looped) == []
    looped.set_body([Box(ctx, looped)])
    assert ts.verify(holder) == [] and [it.type for it in ts.verify(looped)] == [looped]
    Alias(ctx, "a").set_body(ctx.literal([ctx.pointer(function), looped]))
    assert {*ts.verify(holder)} == {*ts.verify(ctx)} and len(ts.verify(holder)) == 2


@given(st.data())
def test_what_was_found_sound_is_checked_again_once_it_changes(choices):
    ctx = ts.Context()
    named = [ctx.identified("a"), ctx.identified("b"), Alias(ctx, "c"), Alias(ctx, "d")]
    fields = st.sampled_from([*named, *map(ctx.pointer, named), *[Box(ctx, it) for it in named]])
    for t in choices.draw(st.permutations(named)):
        field = choices.draw(fields)
        t.set_body(field if isinstance(t, Alias) else [field])
        for asked in choices.draw(st.lists(fields, max_size=3)):
            fresh = pickle.loads(pickle.dumps(asked))
            assert list(map(str, ts.verify(asked))) == list(map(str, ts.verify(fresh)))


def test_only_a_context_or_a_type_is_verified():
    with pytest.raises(TypeError, match="takes a Context or a Type, not list"):
        ts.verify([])


class Nest(Parametric, kind="test.nest_by_value"):
    item: ts.Type

    def lower(self):
        return data.Struct(
            self.context, [("more", Nest(self.context, Box(self.context, self.item)))]
        )


def test_a_generic_that_grows_by_value_is_one_problem(ctx, monkeypatch):
    monkeypatch.setattr(lowering, "MAX_NESTING", 50)
    nest = Nest(ctx, ctx.i8)
    holder, before = ctx.define("holder", [nest, nest.lower()]), ctx.types(Nest)
    for (problem,) in (ts.verify(holder), ts.verify(ctx)):
        assert problem.type is nest and "does not end" in problem.message
    assert ctx.types(Nest) == before


def test_a_type_with_a_name_is_blamed_and_not_its_lowering(ctx):
    a, b = Alias(ctx, "a"), Alias(ctx, "b")
    a.set_body(data.Struct(ctx, [("b", b)])), b.set_body(data.Struct(ctx, [("a", a)]))
    assert [ts.verify(it)[0].type for it in (a, b)] == [a, b]
    assert ts.verify(a.body)[0].type in (a, b)
