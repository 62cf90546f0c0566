import itertools
import random

import pytest
from hypothesis import HealthCheck, find, given, settings
from hypothesis import strategies as st

import typestore as ts
from tests.support import examples, run
from typestore import strategies
from typestore.formats import llvm

KINDS = ["literal", "identified", "array", "vector", "pointer", "function", "target"]
NUMBERS = ["i8", "i16", "i32", "i64", "float", "double"]
ODD_LEAVES = ["ptr", "void", "x86_amx", "<vscale x 2 x i8>", "{ i8, [2 x i8] }", 'target("t")']


def kind_of(t):
    if isinstance(t, ts.StructType):
        return "literal" if t.name is None else "identified"
    return type(t).__name__.removesuffix("Type").lower()


def built_parts(t, leaves, way=()):
    """Each part that is no leaf, with its level from the top. A cycle is followed once."""
    if str(t) not in leaves and t not in way:
        yield t, len(way) + 1
        for child in t.children:
            yield from built_parts(child, leaves, (*way, t))


def draws(strategy, count=100):
    """With the health checks that a user has, but for the one that depends on the machine."""
    found = []

    @settings(max_examples=count, suppress_health_check=[HealthCheck.too_slow])
    @given(strategy)
    def collect(t):
        found.append(t)

    collect()
    return found


@pytest.mark.parametrize("strategy", [strategies.types, strategies.structs])
@given(data=st.data(), sized=st.booleans())
def test_sized_is_honoured(strategy, data, sized):
    ctx = ts.Context()
    t = data.draw(strategy(ctx, sized=sized))
    assert t.context is ctx and t.is_sized is sized
    assert not (sized and t.is_scalable)


@pytest.mark.parametrize(
    "wanted",
    [
        lambda t: any(t in ts.walk(child) for child in t.children),
        lambda t: t.is_scalable,
        lambda t: isinstance(t, ts.StructType) and t.state is ts.StructState.OPAQUE,
        lambda t: isinstance(t, ts.StructType) and any(field.name for field in t.fields),
        lambda t: isinstance(t, ts.StructType) and len(t.body) > 4,
        lambda t: any(a is b and a.children for a, b in itertools.combinations(t.children, 2)),
    ],
)
def test_the_hard_cases_come_up(wanted):
    assert wanted(
        find(strategies.types(), wanted, settings=settings(max_examples=2000, phases=["generate"]))
    )


def test_every_option_is_honoured_in_any_mix():
    choices, drawn = random.Random(0), 0
    for _ in range(100):
        fewest, sized = choices.choice([0, 0, 1, 2, 5]), choices.choice([True, False, None])
        most, deepest = fewest + choices.choice([0, 1, 4]), choices.choice([1, 2, 3, 5])
        leaves = choices.sample(NUMBERS + ODD_LEAVES, choices.randint(1, 4))
        kinds = [choices.choice(KINDS[:2]), *choices.sample(KINDS, choices.randint(0, 6))]
        options = {"min_fields": fewest, "max_fields": most, "max_depth": deepest}
        strategy = choices.choice([strategies.types, strategies.structs])
        try:
            steered = strategy(sized=sized, leaves=leaves, kinds=kinds, **options)
        except ValueError as error:
            assert "these options allow no" in str(error)
            continue
        for t in draws(steered, 15):
            drawn += 1
            assert strategy is strategies.types or isinstance(t, ts.StructType)
            assert sized is None or (t.is_sized is sized and not (sized and t.is_scalable))
            ts.verify(t.context)
            for part, level in built_parts(t, leaves):
                assert kind_of(part) in kinds and level <= deepest
                assert not isinstance(part, ts.StructType) or fewest <= len(part.body) <= most
    assert drawn > 800


@pytest.mark.parametrize("deepest", [2, 3, 5])
def test_cycles_and_shared_structs_stay_within_the_depth(deepest):
    strategy = strategies.structs(leaves=["i8"], kinds=["identified", "pointer"], max_depth=deepest)
    found = draws(strategy, 150)
    assert max(level for t in found for _, level in built_parts(t, ["i8"])) == deepest
    assert any(t in ts.walk(*t.body) for t in found if t.body)


@pytest.mark.parametrize("kind", KINDS)
def test_one_kind_with_the_default_leaves(kind):
    found = {kind_of(part) for t in draws(strategies.types(kinds=[kind])) for part in ts.walk(t)}
    assert found - {"integer", "float", "special"} == {kind}


def test_every_count_and_leaf_comes_up():
    found = draws(strategies.structs(leaves=NUMBERS, kinds=["literal"], max_fields=12, max_depth=1))
    assert {len(t.body) for t in found} >= {0, 1, 2, 3, 11, 12}
    assert {str(field) for t in found for field in t.body} == set(NUMBERS)


@pytest.mark.parametrize(
    "options", [{"min_fields": 40}, {"max_fields": 10**9}, {"max_depth": 10**9}], ids=str
)
def test_large_bounds_pass_the_health_checks(options):
    assert len(draws(strategies.structs(sized=True, **options), 15)) == 15


def test_llvm_reads_what_is_drawn(ctx):
    found = examples(strategies.structs(ctx, min_fields=1, max_depth=6))
    holders = [ctx.define(f"holder{at}", [t]) for at, t in enumerate(found)]
    run("llvm-as-22", "-o", "-", input=llvm.format_definitions(holders))


def test_leaves_that_are_types_supply_the_context(ctx):
    handle, pair = ctx.identified("Handle"), ctx.define("Pair", [ctx.i8, ctx.i8])
    options = {"leaves": [handle, "%Pair"], "kinds": ["literal"], "max_depth": 1}
    assert {it for t in draws(strategies.structs(**options)) for it in t.body} == {handle, pair}
    assert {it for t in draws(strategies.structs(sized=True, **options)) for it in t.body} == {pair}


def test_spelled_leaves_get_a_new_context_each_time():
    found = draws(strategies.types(leaves=["<2 x float>"]), 10)
    assert len({t.context for t in found}) == 10


X86 = ts.DataLayout.for_target("x86_64-linux-gnu")


def holds(t, spelling):
    return any(str(part) == spelling for part in ts.walk(t))


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("options", "is_wanted", "smallest"),
    [
        ({}, lambda t: True, ["{}"]),
        ({}, lambda t: len(t.body) >= 3, ["{ i8, i8, i8 }"]),
        ({}, lambda t: holds(t, "double"), ["{ double }"]),
        ({}, lambda t: any(it.name and it.body for it in t.context.structs.values()), ["{ i8 }"]),
        ({}, lambda t: any(t in ts.walk(it) for it in t.body), ["{ %a* }"]),
        ({"min_fields": 2, "leaves": ["float", "i8"]}, lambda t: True, ["{ float, float }"]),
        (
            {"leaves": NUMBERS, "kinds": ["literal", "array"]},
            lambda t: X86.struct_layout(t).holes,
            ["{ i8, i16 }", "{ i16, i8 }"],
        ),
        (
            {"leaves": NUMBERS, "kinds": ["literal", "array"]},
            lambda t: holds(t, "float") and holds(t, "i32"),
            ["{ i32, float }", "{ float, i32 }"],
        ),
    ],
)
def test_examples_shrink_to_the_smallest(options, is_wanted, smallest, seed):
    strategy = strategies.structs(sized=True, **options)
    steps = settings(max_examples=1000, phases=["generate", "shrink"])
    found = find(strategy, is_wanted, settings=steps, random=random.Random(seed))
    assert llvm.format_body(found) in smallest


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"leaves": []}, ValueError, "leaves is empty"),
        ({"leaves": "i32"}, TypeError, "leaves must be a list, not str"),
        ({"leaves": ["i8", 32]}, TypeError, r"leaves\[1\] must be a Type or its LLVM spelling"),
        ({"leaves": ["i8", "f64"]}, ts.ParseError, r"in leaves\[1\]"),
        ({"leaves": [ts.Context().i8, ts.Context().i8]}, ts.ContextMismatchError, r"leaves\[1\]"),
        ({"kinds": "literal"}, TypeError, "kinds must be a list, not str"),
        ({"kinds": ["struct"]}, ValueError, "'struct' is not a kind; the kinds are literal, "),
        ({"kinds": ["array"]}, ValueError, "must have 'literal' or 'identified'"),
        ({"min_fields": -1}, ValueError, "min_fields must be 0 or more, not -1"),
        ({"min_fields": 3, "max_fields": 2}, ValueError, "max_fields is 2, which is less"),
        ({"max_fields": 2.0}, TypeError, "max_fields must be an int"),
        ({"max_depth": 0}, ValueError, "max_depth must be 1 or more"),
        ({"leaves": ["void"], "min_fields": 1, "max_depth": 2}, ValueError, "allow no struct;"),
        ({"kinds": ["literal"], "sized": False}, ValueError, "no struct with no size"),
    ],
)
def test_bad_options_are_refused_at_once(options, error, message):
    with pytest.raises(error, match=message):
        strategies.structs(**options)
