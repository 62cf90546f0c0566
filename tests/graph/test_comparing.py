import pytest
from hypothesis import given
from hypothesis import strategies as st
from xxhash import xxh3_128_digest

import typestore as ts
from tests.graph.graphs import label_with, tangles, unfold_alike
from tests.support import read
from typestore import strategies


def check_pairs(types, names):
    label = label_with(lambda name: name if names else "")
    prints = {t: ts.fingerprint(t, names=names) for t in types}
    for left in types:
        for right in types:
            expected = unfold_alike(left, right, label)
            assert ts.equivalent(left, right, names=names) is expected
            assert (prints[left] == prints[right]) is expected


@given(tangles(self_holding=True), tangles(), st.booleans())
def test_on_cycles_both_agree_with_the_definition(one, other, names):
    check_pairs([*one.structs.values(), *other.structs.values()], names)


@given(strategies.types(), strategies.types(), st.booleans())
def test_on_every_kind_both_agree_with_the_definition(one, other, names):
    check_pairs(list(ts.walk(one, other))[-8:], names)


def test_an_unrolled_cycle_is_the_same_type_but_for_names():
    ctx = read("%A = type { %A* }\n%B = type { %C* }\n%C = type { %B* }\n%D = type <{ %D* }>")
    a, b, _, d = ctx.structs.values()
    assert ts.equivalent(a, b, names=False) and not ts.equivalent(a, b)
    assert not ts.equivalent(a, d, names=False)
    assert not ts.equivalent(a, ctx.literal(a.body), names=False)
    assert not ts.equivalent(ctx.identified("x"), ctx.identified("y"), names=False)
    assert ts.equivalent(ctx.identified("x"), ts.Context().opaque("x"))
    with pytest.raises(TypeError):
        ts.equivalent(a, "A")


def test_the_encoding_is_pinned():
    ctx = read("%N = type <{ i32, %M*, [2 x float], %o* }>\n%M = type { %N* }\n%o = type opaque")
    lines = (
        "struct 1{}: 1 2 3 4\ninteger 32:\npointer 0: 5\narray 2: 6\npointer 0: 7\n"
        "struct 0{}: 8\nfloat x666c6f6174:\nopaque x6f:\npointer 0: 0\n"
    )
    named, unnamed = (ts.fingerprint(ctx.structs["N"], names=it) for it in (True, False))
    assert named == xxh3_128_digest(lines.format(" x4e", " x4d").encode())
    assert unnamed == xxh3_128_digest(lines.format("", "").encode())
    assert named.hex() == "9eb381ecad21be98552ab30e4054aff9"
    others = ctx.function(
        ctx.void, [ctx.vector(ctx.i8, 2, scalable=True), ctx.literal([])], variadic=True
    )
    assert (
        ts.fingerprint(ctx.target("t", [others], [7])).hex() == "b6002e244e4e5410478720af8c24a720"
    )
