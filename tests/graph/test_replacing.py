import pytest
from hypothesis import given
from hypothesis import strategies as st

import typestore as ts
from tests.graph.graphs import tangles
from tests.support import observable, read
from typestore.formats import llvm


def test_only_what_would_change_gets_a_twin():
    ctx = read(
        "%A = type { %B*, %Same }\n%B = type <{ %A*, i32 }>\n"
        "%Same = type { %Same* }\n%0 = type { i32 }"
    )
    with ts.StructBuilder(ctx, "Named") as builder:
        builder.add(ctx.i32, "count")
    before = observable(ctx)
    result = ts.replace(ctx.structs.values(), {ctx.i32: ctx.i64})
    assert llvm.format_definitions([result[ctx.structs["A"]]]).splitlines() == [
        "%B.1 = type <{ %A.1*, i64 }>",
        "%Same = type { %Same* }",
        "%A.1 = type { %B.1*, %Same }",
    ]
    assert result[builder.type].field("count").type is ctx.i64
    assert str(result[ctx.structs["\x000"]]) == "%1"
    assert {name: observable(ctx)[name] for name in before} == before
    assert len(ctx.structs) == len(before) + 4


def test_all_keys_are_replaced_at_once(ctx):
    pair = ctx.literal([ctx.i8, ctx.i16])
    assert ts.replace([pair], {ctx.i8: ctx.i16, ctx.i16: ctx.i8})[pair].body == (ctx.i16, ctx.i8)
    outer = ctx.define("outer", [pair])
    assert ts.replace([outer], {pair: pair, ctx.i8: ctx.i1})[outer] is outer
    assert ts.replace(pair, {ctx.i8: pair})[pair].body == (pair, ctx.i16)
    assert ts.replace([], {ctx.i8: ctx.i1}) == {}


def test_a_placeholder_is_resolved(ctx):
    placeholder = ctx.fresh("T")
    function = ctx.function(ctx.pointer(placeholder), [ctx.array(placeholder, 2)])
    assert str(ts.replace([function], {placeholder: ctx.f32})[function]) == "float* ([2 x float])"


def test_a_failure_changes_nothing():
    ctx = read("%A = type { [2 x %B*] }\n%B = type { %A*, i32 }")
    before = observable(ctx), ctx.stats()
    for mapping, error, message in [
        ({ctx.i32: ctx.void}, ts.InvalidTypeError, "in %B, struct field 1 cannot be void"),
        ({ctx.i32: ts.Context().i8}, ts.ContextMismatchError, "different contexts"),
        ({ctx.i32: "i8"}, TypeError, "must be a Type"),
        ([(ctx.i32, ctx.i8)], TypeError, "must be a Mapping"),
    ]:
        with pytest.raises(error, match=message):
            ts.replace([ctx.structs["A"]], mapping)
    assert (observable(ctx), ctx.stats()) == before
    assert ctx.fresh("A").name == "A.1"


@given(tangles(self_holding=True), st.data())
def test_the_result_keeps_the_shape(ctx, data):
    reached = list(ts.walk(*ctx.structs.values()))
    key = data.draw(st.sampled_from(reached))
    result = ts.replace(reached, {key: ctx.f32})
    assert set(result) == set(reached) and result[key] is ctx.f32
    for t in set(reached) - {key}:
        assert result[t].children == tuple(result[child] for child in t.children)
        assert (result[t] is t) == (key not in ts.walk(t))


def test_walk_checks_its_roots_at_once(ctx):
    with pytest.raises(TypeError, match="not list"):
        ts.walk([ctx.i8])
