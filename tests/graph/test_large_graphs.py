"""Graphs on which recursion would overflow, and anything worse than linear would never end."""

import pickle

import pytest

import typestore as ts
from tests.support import DEEP, nested, ring
from typestore.formats import archive

SHAPES = {
    "chain": lambda leaf: leaf.context.define("top", [nested(leaf, DEEP)]),
    "doublings": lambda leaf: leaf.context.define("top", [nested(leaf, 50, width=2)]),
    "ring": lambda leaf: ring(leaf.context, DEEP, odd_one=leaf),
    "one stem": lambda leaf: ring(leaf.context, 10_000, "struct.anon.{}", odd_one=leaf),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.no_cover
def test_every_operation(ctx, shape):
    root = SHAPES[shape](ctx.i32)
    count = len(ctx.structs)
    assert len(list(ts.walk(root))) >= 52
    assert ts.verify(ctx) == []

    copy = pickle.loads(pickle.dumps(root))
    assert ts.equivalent(root, copy) and ts.fingerprint(root) == ts.fingerprint(copy)
    assert ts.link(ctx, copy.context, on_conflict="error")[copy] is root

    other = SHAPES[shape](ts.Context().f32)
    assert not ts.equivalent(root, other, names=False)
    assert len(ts.link(archive.loads(archive.dumps(ctx)), other.context).renamed) == count
    replaced = ts.replace([root], {ctx.i32: ctx.f32})[root]
    assert ts.fingerprint(replaced, names=False) == ts.fingerprint(other, names=False)
