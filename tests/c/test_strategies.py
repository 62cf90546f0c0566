"""`c_records` and `c_functions` can be steered, and shrink to the smallest example."""

import itertools

import pytest
from hypothesis import find, given, settings
from hypothesis.vendor.pretty import pretty

from tests.c.source import declare, definitions
from typestore import c
from typestore.strategies import c_functions, c_records

X86 = c.Abi.for_target("x86_64-linux-gnu")


def smallest(strategy, condition):
    return find(strategy, condition, settings=settings(max_examples=2000, derandomize=True))


def test_a_record_shrinks_to_the_smallest():
    assert definitions([smallest(c_records(), lambda it: True)]) == "struct R0 { };\n"
    found = smallest(c_records(), lambda it: any(member.bits for member in it.members))
    assert definitions([found]) == "struct R0 { int m0 : 1; };\n"
    found = smallest(c_records(), lambda it: it.union and len(it.members) > 1)
    assert definitions([found]) == "union R0 { int m0; int m1; };\n"


def test_a_function_shrinks_to_the_smallest():
    def has_two_pieces(function):
        return any(len(it.pieces) == 2 for it in X86.lower_call(function).arguments)

    assert declare(smallest(c_functions(), lambda it: True), "f") == "void f(void)"
    found = smallest(c_functions(scalars=["double"], features=["nested"]), has_two_pieces)
    assert pretty(found) == "struct R0 { double m0; double m1; };\nvoid f(struct R0)"


def test_types_print_as_c_source(ctx):
    t = char = c.Scalar(ctx, "char")
    assert pretty(c.Pointer(ctx, c.Array(ctx, c.Pointer(ctx, char), 4))) == "char *(*)[4]"
    assert pretty(c.Record(ctx, "a\x1b", union=True)) == "union 'a\\x1b'"
    for level in range(60):
        t = c.Pointer(ctx, c.Function(ctx, char, [t, t]))
        c.Record(ctx, f"S{level}").define(
            [c.Member("p", c.Pointer(ctx, c.Record(ctx, f"S{level + 1}")))]
        )
    assert len(pretty(t)) < 1000
    assert pretty(c.Record(ctx, "S0")).startswith("/* 10 records left out */")


@given(c_records(scalars=["int", "float"], features=[]))
def test_only_the_chosen_scalars_and_features_are_used(record):
    assert not record.union and record.body[1:] == (False, None, None) and record.members
    for it in record.members:
        assert (it.type.name, it.bits, it.align) in [("int", None, None), ("float", None, None)]


@pytest.mark.parametrize(
    "options", [{"scalars": []}, {"scalars": ["i32"]}, {"features": "union"}, {"ctx": 1}]
)
def test_bad_options(options):
    with pytest.raises((TypeError, ValueError), match=r"scalars|features|context"):
        c_functions(**options)


def test_a_set_of_scalars_is_drawn_in_the_same_order_in_every_process():
    def drawn(scalars):
        found = smallest(c_records(scalars=scalars, features=[]), lambda it: it.members)
        return found.members[0].type.name

    for names in itertools.combinations(("short", "_Bool", "long long", "float", "double"), 2):
        assert drawn(set(names)) == drawn(sorted(names))


def test_the_newer_types_are_drawn_on_request_and_print_as_source():
    def first(feature, kind):
        records = c_records(scalars=["int"], features=[feature])
        return pretty(
            smallest(records, lambda it: any(isinstance(m.type, kind) for m in it.members))
        )

    assert first("enum", c.Enum) == "enum E1 : int { E1_0 = 0 };\nstruct R0 { enum E1 m0; };"
    assert first("atomic", c.Atomic) == "struct R0 { _Atomic(int) m0; };"
