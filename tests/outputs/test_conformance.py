"""What the engine promises for every kind. A new kind needs one line in `MAKERS`."""

import copy
import gc
import pickle
import weakref

import pytest

import typestore as ts
from tests.interface import exported
from tests.sample_kinds import Alias, Box, Enum, Slice, Tensor
from typestore import c, data, debuginfo
from typestore.engine import registry
from typestore.engine.storage import shape_of
from typestore.formats import archive


def with_body(node, body):
    node.set_body(body)
    return node


def record(ctx, name, member):
    made = c.Record(ctx, name)
    made.define([c.Member("m", member), c.Member("next", c.Pointer(ctx, made))])
    return made


def scalar(ctx, n):
    return c.Scalar(ctx, ["int", "long"][n])


def basic(ctx, n):
    return debuginfo.basic_type(ctx, "int", 8 << n, "DW_ATE_signed")


def integer(ctx, n):
    return ctx.integer(7 + n)


# Each makes one of two nodes that differ. All but the leaves differ in a child.
MAKERS = {
    "integer": integer,
    "float": lambda ctx, n: [ctx.f32, ctx.bf16][n],
    "special": lambda ctx, n: [ctx.void, ctx.label][n],
    "pointer": lambda ctx, n: ctx.pointer(integer(ctx, n), address_space=1),
    "array": lambda ctx, n: ctx.array(integer(ctx, n), 2**40),
    "vector": lambda ctx, n: ctx.vector(integer(ctx, n), 2, scalable=True),
    "function": lambda ctx, n: ctx.function(ctx.void, [integer(ctx, n)], variadic=True),
    "target": lambda ctx, n: ctx.target("t", [integer(ctx, n)], [1]),
    "literal": lambda ctx, n: ctx.literal([ctx.i8, integer(ctx, n)], packed=True),
    "identified": lambda ctx, n: ctx.define(f"s{n}", [integer(ctx, n)], field_names=["x"]),
    "debug": lambda ctx, n: debuginfo.pointer_type(ctx, basic(ctx, n), 64),
    "test.slice": lambda ctx, n: Slice(ctx, integer(ctx, n), 4),
    "test.tensor": lambda ctx, n: Tensor(ctx, ctx.f32, (None, True, "é", (integer(ctx, n),))),
    "test.box": lambda ctx, n: Box(ctx, integer(ctx, n)),
    "test.enum": lambda ctx, n: with_body(
        Enum(ctx, "e", (integer(ctx, n),)), (("one", integer(ctx, n)),)
    ),
    "test.alias": lambda ctx, n: with_body(Alias(ctx, f"a{n}"), ctx.i8),
    "c.scalar": scalar,
    "c.pointer": lambda ctx, n: c.Pointer(ctx, scalar(ctx, n)),
    "c.array": lambda ctx, n: c.Array(ctx, scalar(ctx, n), None),
    "c.function": lambda ctx, n: c.Function(ctx, scalar(ctx, n), [scalar(ctx, n)]),
    "c.record": lambda ctx, n: record(ctx, f"r{n}", scalar(ctx, 0)),
    "c.enum": lambda ctx, n: c.Enum(ctx, "e", [("A", 1)], scalar(ctx, n)),
    "c.atomic": lambda ctx, n: c.Atomic(ctx, scalar(ctx, n)),
    "data.vector": lambda ctx, n: data.Vector(ctx, integer(ctx, n), 4),
    "data.int": lambda ctx, n: data.Int(ctx, [8, None][n], signed=False),
    "data.ref": lambda ctx, n: data.Ref(ctx, integer(ctx, n)),
    "data.struct": lambda ctx, n: data.Struct(ctx, [("x", integer(ctx, n))], True, 16),
    "data.union": lambda ctx, n: data.Union(ctx, [("x", integer(ctx, n)), ("y", ctx.f32)]),
    "data.enum": lambda ctx, n: data.Enum(ctx, [("a", []), ("b", [(None, integer(ctx, n))])]),
    "data.matrix": lambda ctx, n: data.Matrix(ctx, [ctx.f32, ctx.f64][n], 2, 3, True),
}


@pytest.fixture(params=MAKERS)
def make(request):
    return MAKERS[request.param]


def test_no_kind_is_left_out(ctx):
    assert all(shape_of(make(ctx, 0))[0] == kind for kind, make in MAKERS.items())
    assert dict(exported())
    ours = {name for name, it in registry._CLASSES.items() if it.__module__.startswith("typestore")}
    assert ours <= set(MAKERS)


def test_one_key_is_one_object(ctx, make):
    node, other, foreign = make(ctx, 0), make(ctx, 1), make(ts.Context(), 0)
    counts = ctx.stats()
    assert make(ctx, 0) is node is copy.copy(node) is copy.deepcopy(node)
    assert len({node, other, foreign}) == 3 and ctx.stats() == counts
    assert isinstance(node, ts.Node) and node.context is ctx and counts[shape_of(node)[0]] >= 2
    assert all(child.context is ctx for child in node.children)


def test_it_cannot_be_changed(ctx, make):
    node = make(ctx, 0)
    for name in ("children", "context", "other", *getattr(node, "__match_args__", ())):
        with pytest.raises(AttributeError):
            setattr(node, name, None)
        with pytest.raises(AttributeError):
            delattr(node, name)


def test_it_is_compared_across_contexts(ctx, make):
    node, twin, other = make(ctx, 0), make(ts.Context(), 0), make(ctx, 1)
    for names in (True, False):
        assert ts.equivalent(node, twin, names=names)
        assert not ts.equivalent(node, other, names=names)
        prints = [ts.fingerprint(it, names=names) for it in (node, twin, other)]
        assert prints[0] == prints[1] != prints[2]


def test_a_walk_meets_it_and_its_children_once(ctx, make):
    node = make(ctx, 0)
    met = list(ts.walk(node))
    assert len(met) == len(set(met)) and {node, *node.children} <= set(met)
    assert ts.verify(ctx) == [] and repr(node).isprintable()


def test_it_is_stored(ctx, make):
    node = make(ctx, 0)
    unpickled, data = pickle.loads(pickle.dumps(node)), archive.dumps(ctx)
    assert unpickled is make(unpickled.context, 0) and ts.equivalent(node, unpickled)
    assert archive.dumps(archive.loads(data)) == data
    assert data.startswith(archive.dumps(ts.Context())[:12]) == ("." not in shape_of(node)[0])


@pytest.mark.parametrize("is_whole", [True, False])
def test_it_is_linked(ctx, make, is_whole):
    node = make(ts.Context(), 0)
    source = node.context if is_whole else node
    twin = ts.link(ctx, source, on_conflict="error")[node]
    counts = ctx.stats()
    assert twin is make(ctx, 0) is ts.link(ctx, source)[node] and ctx.stats() == counts


def test_a_child_is_replaced(ctx, make):
    node, other = make(ctx, 0), make(ctx, 1)
    mapping = {leaf(ctx, 0): leaf(ctx, 1) for leaf in (integer, basic, scalar)}
    assert ts.replace([node], {})[node] is node
    if isinstance(node, c.Record):
        with pytest.raises(ts.RedefinitionError, match="but not its key"):
            ts.replace([node], mapping)
    elif mapping.keys() & ts.walk(node):
        assert ts.equivalent(ts.replace([node], mapping)[node], other, names=False)
    else:
        assert ts.replace([node], mapping)[node] is node


def test_it_dies_with_its_context(make):
    node = make(ts.Context(), 0)
    ts.fingerprint(node), getattr(node, "is_sized", None)
    references = weakref.ref(node), weakref.ref(node.context)
    del node
    gc.collect()
    assert [it() for it in references] == [None, None]
