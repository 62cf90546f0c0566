"""A call that is built from passings, and one that a release stored."""

import pytest

import typestore as ts
from tests.support import run
from typestore import c
from typestore.c.calls import build_call
from typestore.c.passing import Attributes


def test_each_piece_has_its_own_attributes_as_llvm_prints_them(ctx):
    pair = ctx.literal([ctx.ptr, ctx.i8])
    own = (Attributes("zeroext", range=(1, 200)), Attributes(nonnull=True, align=8))
    pieces = c.Passing(pair, "pieces", (c.Piece(ctx.i8, 8), c.Piece(ctx.ptr)), own)
    every = c.Passing(ctx.i8, "value", (c.Piece(ctx.i8),), (Attributes(range=(0, 255)),))
    layout, function = ts.DataLayout.for_target("s390x-linux-gnu"), ctx.function(pair, [pair] * 2)
    call = build_call(layout, function, pieces, [pieces, every])
    line = "declare { i8, ptr } @f(i8 zeroext range(i8 1, -55), ptr nonnull align 8, i8)"
    assert call.declaration("f") == line
    assert line in run("opt-22", "-S", input=line).decode()
    assert (call.dispute, call.triple, pieces.attributes) == (None, "s390x-unknown-linux-gnu", ())


@pytest.mark.parametrize(
    "words",
    [
        (),
        ("signext",),
        ("alignstack(16)",),
        ("sret(%struct.R.1)", "align 4"),
        (r'byval({ %"struct.a \22b", [2 x i8] })', "align 16"),
    ],
)
def test_a_stored_passing_keeps_its_attributes(ctx, words):
    passing = c.Passing.__new__(c.Passing)
    passing.__setstate__([ctx.i8, "value", (c.Piece(ctx.ptr),), words])
    assert passing.attributes == words
