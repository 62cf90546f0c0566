"""Generated records and calls, compared with clang on every target."""

import pytest

import typestore as ts
from tests.c.clang import TRIPLES, WITHOUT_INT128, disagreements, drawn_calls, in_batches
from tests.c.drawing import seeded_calls
from typestore import c

pytestmark = pytest.mark.parametrize("triple", TRIPLES)


def test_generated_calls(triple):
    cases = drawn_calls(triple)
    assert len(cases) >= 100 and any(extra for _, extra in cases)
    for batch in in_batches(cases):
        found = disagreements(triple, batch)
        assert not found, min(found, key=len)


def test_generated_calls_with_vectors_atomics_enums_and_small_floats(triple):
    found = disagreements(triple, seeded_calls(triple, 60, seed=TRIPLES.index(triple)))
    assert not found, min(found, key=len)


def test_cases_that_are_rarely_generated(triple):
    ctx, records = ts.Context(), []
    char, long, float_, double = [c.Scalar(ctx, it) for it in ("char", "long", "float", "double")]

    def record(*members, union=False, **options):
        made = c.Record(ctx, f"R{len(records)}", union)
        named = [
            it if isinstance(it, c.Member) else c.Member(f"m{n}", it)
            for n, it in enumerate(members)
        ]
        made.define(named, **options)
        records.append(made)
        return made

    zero_width = c.Member(None, long, bits=0)
    record(float_, record(zero_width, c.Member("b", long, bits=4)))
    record(record(float_, zero_width), long)
    record(c.Array(ctx, c.Array(ctx, float_, 2), 2))
    record(double, c.Array(ctx, double, 0))
    record(c.Scalar(ctx, "long double"))
    record(c.Scalar(ctx, "long double"), long, union=True)
    record(c.Scalar(ctx, "long double"), c.Array(ctx, double, 2), union=True)
    record(char, double, packed=True)
    record(c.Scalar(ctx, "_Bool"), float_)
    record(c.Pointer(ctx, char), c.Pointer(ctx, char))
    record(char, char, char)
    record(long, long, align=16)
    record(record(), float_)
    if triple not in WITHOUT_INT128:
        record(c.Member(None, c.Scalar(ctx, "__int128"), bits=128), long, union=True)
    if triple == "x86_64-unknown-linux-gnu":
        record(c.Scalar(ctx, "__float128"), c.Array(ctx, double, 2), union=True)
    record(c.Pointer(ctx, char), float_, union=True, align=8)
    record(char, c.Member("b", long, bits=15), zero_width, pack=1)
    record(zero_width, double)
    records.append(c.Atomic(ctx, ctx.vector(ctx.i8, 32)))
    crowds = [[], [long] * 3, [long] * 5, [long] * 7, [long] * 8, [double] * 7, [double] * 8]
    cases = [(c.Function(ctx, it, [*crowd, it, it]), ()) for it in records for crowd in crowds]
    cases += [(c.Function(ctx, long, [long], True), (it, char, float_)) for it in records[:-1]]
    assert disagreements(triple, cases) == []
