"""A kind that gains fields keeps what was stored of it."""

import enum
import pickle

import pytest

import typestore as ts
from typestore.formats import archive
from typestore.kinds import Identified, Parametric


class Level(enum.IntEnum):
    LOW = 0


def define(base, added=(), **defaults):
    annotations = dict.fromkeys(("element", *defaults), object)
    namespace = {"__module__": __name__, "__annotations__": annotations, **defaults}
    return type(base)("Grown", (base,), namespace, kind="test.grown", added=added)


def grown(base):
    return define(base, ("pack", "more", "level"), pack=None, more=[], level=Level.LOW)


def stored(kind):
    ctx = ts.Context()
    t = kind(ctx, ctx.i8)
    if isinstance(t, Identified):
        t.set_body([t, 1])
    return str(t), ts.fingerprint(t), archive.dumps(ctx), pickle.dumps(t)


@pytest.mark.parametrize("base", [Parametric, Identified])
def test_at_their_defaults_nothing_stored_changes(base):
    before = stored(define(base))
    new = grown(base)
    assert stored(new) == before
    loaded = pickle.loads(before[3])
    assert loaded is new(loaded.context, loaded.element, None, (), 0)


@pytest.mark.parametrize("base", [Parametric, Identified])
def test_any_other_value_is_recorded(ctx, base):
    new = grown(base)
    options = [{}, {"pack": 0}, {"level": None}, {"level": False}, {"more": [ctx.f32], "pack": 2}]
    types = [new(ctx, ctx.i8, **it) for it in options]
    assert len({*map(ts.fingerprint, types)}) == len({*map(str, types)}) == len(options)
    assert str(types[-1]) == "test.grown<i8, pack=2, more=(float,)>"
    assert list(map(str, pickle.loads(pickle.dumps(types)))) == list(map(str, types))
    assert ts.substitute(types[-1], {ctx.f32: ctx.i1}) is new(ctx, ctx.i8, 2, [ctx.i1])
    assert ts.verify(ctx) == []


def test_a_subclass_inherits_them(ctx):
    class Sub(grown(Parametric), kind="test.grown_sub"):
        pass

    assert str(Sub(ctx, 1)) == "test.grown_sub<1>"


@pytest.mark.parametrize("added", ["pack", ("element",), ("other",), ([],)])
def test_only_fields_with_defaults_are_added(added):
    with pytest.raises(TypeError, match="the added= of Grown"):
        define(Parametric, added, pack=None)
