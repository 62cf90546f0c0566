import pytest

import typestore as ts
from tests.sample_kinds import Alias, Box, Enum, Slice, Tensor
from tests.support import DEEP, nested
from typestore.kinds import Parametric


class Parameter(Parametric, kind="test.parameter"):
    name: str


class Instance(Parametric, kind="test.instance"):
    definition: Enum
    argument: ts.Type

    def lower(self):
        mapping = {Parameter(self.context, "T"): self.argument}
        return self.context.literal([ts.substitute(it, mapping) for it in self.definition.body])


def test_every_kind_of_key_is_entered_and_all_is_replaced_at_once(ctx):
    def build(a, b):
        parts = [ctx.array(a, 2), ctx.vector(b, 4, scalable=True), ctx.pointer(a, address_space=1)]
        parts += [ctx.pointer(ctx.function(a, [b], variadic=True)), ctx.target("t", [a], [3])]
        parts += [Tensor(ctx, b, (1, ("x", a), True)), Enum(ctx, "e", (b, a)), Slice(ctx, a, 2)]
        return ctx.literal(parts, packed=True)

    swap = {ctx.i8: ctx.f32, ctx.f32: ctx.i8}
    assert ts.substitute(build(ctx.i8, ctx.f32), swap) is build(ctx.f32, ctx.i8)
    assert ts.substitute(ctx.i8, {ctx.i8: Box(ctx, ctx.i8)}) is Box(ctx, ctx.i8)
    assert ts.substitute(Box(ctx, ctx.i8), {Box(ctx, ctx.i8): ctx.i1, ctx.i8: ctx.void}) is ctx.i1


def test_no_body_is_entered_or_copied(ctx):
    struct, alias, generic = ctx.define("s", [ctx.i8]), Alias(ctx, "a"), Enum(ctx, "e", (ctx.i8,))
    alias.set_body(ctx.i8), generic.set_body((ctx.i8,))
    result = ts.substitute(ctx.literal([struct, alias, generic]), {ctx.i8: ctx.i16})
    assert result.body == (struct, alias, Enum(ctx, "e", (ctx.i16,)))
    assert result.body[2].body is None and list(ctx.structs) == ["s"]
    assert ts.substitute(ctx.pointer(struct), {struct: alias}) is ctx.pointer(alias)


def test_generics_that_refer_to_each_other(ctx, x86):
    t, tree, forest = Parameter(ctx, "T"), Enum(ctx, "Tree"), Enum(ctx, "Forest")
    tree.set_body((t, Instance(ctx, forest, t)))
    forest.set_body((ctx.pointer(Instance(ctx, tree, t)), t))
    assert x86.alloc_size(Instance(ctx, tree, ctx.i128)) == 48
    assert x86.alloc_size(Instance(ctx, forest, ctx.i8)) == 16


@pytest.mark.no_cover
def test_depth_and_sharing_cost_only_the_types_themselves(ctx):
    for depth, width in ((DEEP // 5, 1), (200, 2)):
        result = ts.substitute(nested(ctx.i8, depth, width), {ctx.i8: ctx.i16})
        assert result is nested(ctx.i16, depth, width)


def test_an_invalid_result_is_named_and_nothing_is_made(ctx):
    root = ctx.literal([Box(ctx, ctx.i8), ctx.vector(ctx.i8, 2)])
    with pytest.raises(ts.InvalidTypeError, match=r"in <2 x i8>, a vector's element cannot be"):
        ts.substitute(root, {ctx.i8: ctx.literal([])})
    assert ctx.types(Box) == [Box(ctx, ctx.i8)]


def test_a_new_type_is_verified(ctx):
    class Small(Parametric, kind="test.small"):
        item: ts.IntegerType

        def verify(self):
            if self.item.width > 8:
                raise OverflowError

    with pytest.raises(OverflowError):
        ts.substitute(Box(ctx, Small(ctx, ctx.i8)), {ctx.i8: ctx.i16})
    with pytest.raises(OverflowError):  # Here it is the last step, and the only one to undo.
        ts.substitute(Small(ctx, ctx.i8), {ctx.i8: ctx.i16})
    assert len(ctx.types(Parametric)) == 2


def test_wrong_arguments(ctx):
    other = ts.Context()
    for t, mapping, error, message in [
        ([ctx.i8], {}, TypeError, "must be a Type, not list"),
        (ctx.i8, [(ctx.i8, ctx.i1)], TypeError, "the mapping must be a Mapping"),
        (ctx.i8, {"T": ctx.i1}, TypeError, "each key of the mapping"),
        (ctx.i8, {ctx.i1: 3}, TypeError, "each value of the mapping"),
        (ctx.i8, {other.i8: ctx.i1}, ts.ContextMismatchError, "different contexts"),
        (ctx.i8, {ctx.i8: other.i1}, ts.ContextMismatchError, "different contexts"),
    ]:
        with pytest.raises(error, match=message):
            ts.substitute(t, mapping)
