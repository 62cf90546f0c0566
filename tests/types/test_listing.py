"""`ctx.types(cls)`."""

import itertools

import pytest

import typestore as ts
from tests.sample_kinds import Alias, Box, Slice
from typestore.formats import llvm
from typestore.kinds import Parametric


def test_types_come_oldest_first_whatever_made_them(ctx):
    start = len(ctx.types(ts.Type))
    made = [ctx.identified("z"), Slice(ctx, ctx.i8), ctx.literal([]), Alias(ctx, "a")]
    made += [ctx.define("a", []), Box(ctx, ctx.i8), ctx.array(ctx.i8, 2)]
    made += llvm.parse_module(ctx, "%m = type { i8 }").structs.values()
    made += [ctx.literal([ctx.i8]), Slice(ctx, ctx.i1)]
    ctx.define("z", []), ctx.define("a", []), Slice(ctx, ctx.i8)
    assert ctx.types(ts.Type)[start:] == made
    for cls in (ts.StructType, Slice, Parametric, Alias, ts.ArrayType, ts.VectorType):
        assert ctx.types(cls) == [it for it in made if isinstance(it, cls)]
    assert repr(ctx) == f"<Context of {start + len(made)} types>"


def test_a_type_that_was_refused_is_not_listed(ctx):
    with pytest.raises(ts.InvalidTypeError):
        Slice(ctx, ctx.i8, -1)
    with pytest.raises(ts.ParseError):
        llvm.parse_module(ctx, "%lost = type { [2 x %lost*] } oops")
    assert ctx.types(Slice) == ctx.types(ts.StructType) == ctx.types(ts.ArrayType) == []


@pytest.mark.parametrize("wrong", ["test.slice", int, ts.Node, ts.Context().i8, None])
def test_only_a_class_of_types_will_do(ctx, wrong):
    with pytest.raises(TypeError, match="takes Type or a subclass of it"):
        ctx.types(wrong)


def test_a_value_that_cannot_be_printed_is_a_type_error_too(ctx):
    with pytest.raises(TypeError, match="not a value of int"):
        ctx.types(10**5000)


def failed_read(ctx, _):
    with pytest.raises(ts.ParseError):
        llvm.parse_module(ctx, "%lost = type {} oops")
    return []


STEPS = {
    "name": lambda ctx, n: [ctx.identified(f"s{n}")],
    "array": lambda ctx, n: [ctx.array(ctx.i8, n)],
    "text": lambda ctx, n: llvm.parse_module(ctx, f"%t{n} = type {{}}").structs.values(),
    "failure": failed_read,
}


def test_names_keep_their_order_in_every_run_of_steps():
    for steps in itertools.product(STEPS.values(), repeat=5):
        ctx = ts.Context()
        start = len(ctx.types(ts.Type))
        made = [it for n, step in enumerate(steps) for it in step(ctx, n)]
        assert ctx.types(ts.Type)[start:] == made
        assert repr(ctx) == f"<Context of {start + len(made)} types>"
