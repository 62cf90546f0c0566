"""`load_member` and its like with a layout, any type and a path, on both byte orders."""

import re

import pytest
from llvmlite import ir

import typestore as ts
from tests.c.programs import optimized
from typestore import c
from typestore.interop.llvmlite import alloca, load_member, member_address, store_member
from typestore.kinds import Parametric

I1, I8, I16, I32, I64 = map(ir.IntType, (1, 8, 16, 32, 64))
TRIPLES = ["x86_64-linux-gnu", "powerpc64-linux-gnu", "mips-linux-gnu"]


class Flags(Parametric, kind="test.members.flags"):
    """`struct { int a : 3, b : 11, c : 18; }`."""

    def lower_for(self, layout):
        places = {"a": (0, 3), "b": (3, 11), "c": (14, 18)}
        t = self.context.i32
        return ts.TypeLayout(4, 4, [ts.MemberLayout(n, t, *it, True) for n, it in places.items()])


class Maybe(Parametric, kind="test.members.maybe"):
    def lower_for(self, layout):
        ctx = self.context
        some = ts.VariantLayout("Some", [ts.MemberLayout("value", ctx.i16, 16, 16)], 1)
        tag, none = ts.MemberLayout("tag", ctx.i8, 0, 8), ts.VariantLayout("None", [], 0)
        return ts.TypeLayout(4, 2, category="enum", tag=tag, variants=[none, some])


def new_builder(result=I32):
    module = ir.Module(context=ir.Context())
    return ir.IRBuilder(ir.Function(module, ir.FunctionType(result, []), "f").append_basic_block())


def folded(builder, value, triple):
    builder.ret(value)
    return int(re.search(r"ret i\d+ (-?\d+)", str(optimized(str(builder.module), triple)[0]))[1])


@pytest.mark.parametrize("triple", TRIPLES)
@pytest.mark.parametrize("read", ["a", "b", "c", None])
def test_bit_fields_lie_where_c_puts_them(ctx, triple, read):
    layout, b, t = ts.DataLayout.for_target(triple), new_builder(), Flags(ctx)
    slot, values = alloca(b, layout, t), {"a": 2, "b": -700, "c": 0x12345}
    b.store(I32(-1), b.bitcast(slot, I32.as_pointer()))
    for name, value in values.items():
        store_member(b, layout, t, slot, name, I32(value))
    if read:
        assert folded(b, load_member(b, layout, t, slot, read), triple) == values[read]
        return
    middle = -700 % 2**11
    big, little = 2 << 29 | middle << 18 | 0x12345, 2 | middle << 3 | 0x12345 << 14
    word = b.load(b.bitcast(slot, I32.as_pointer()))
    assert folded(b, word, triple) == (big if layout.is_big_endian else little)


@pytest.mark.parametrize("triple", TRIPLES)
def test_a_path_goes_through_structs_arrays_and_variants(ctx, triple):
    layout, b = ts.DataLayout.for_target(triple), new_builder(I16)
    t = ctx.define("outer", [ctx.i1, ctx.array(Maybe(ctx), 3)], field_names=["flag", "items"])
    slot, one = alloca(b, layout, t), alloca(b, layout, Maybe(ctx))
    store_member(b, layout, Maybe(ctx), one, "Some.value", I16(77))
    store_member(b, layout, t, slot, "items.2", one)
    store_member(b, layout, t, slot, "flag", I1(1))
    flag = load_member(b, layout, t, slot, "flag")
    assert flag.type == I1
    value = b.load(member_address(b, layout, t, slot, "items.2.Some.value"))
    assert folded(b, b.add(value, b.zext(flag, I16)), triple) == 78


def test_the_keywords(ctx):
    abi, b, t = c.Abi.for_target(TRIPLES[0]), new_builder(I8), c.Record(ctx, "S")
    t.define([c.Member("x", c.Scalar(ctx, "_Bool"))])
    slot = alloca(builder=b, layout=abi, t=t, name="slot")
    place = {"builder": b, "t": t, "pointer": slot, "path": "x"}
    store_member(**place, layout=abi.layout, value=I8(6))
    assert folded(b, load_member(**place, layout=abi), abi.triple) == 1


def test_a_bad_path_or_layout_emits_nothing(ctx):
    layout, b, t = ts.DataLayout.for_target(TRIPLES[0]), new_builder(), c.Record(ctx, "S")
    t.define([c.Member(None, c.Scalar(ctx, "int"), bits=0), c.Member("x", c.Scalar(ctx, "int"))])
    slot = alloca(b, layout, t)
    before = str(b.module)
    for act, error, message in [
        (lambda: load_member(b, layout, t, slot, "x.y"), IndexError, "no member named 'y'"),
        (lambda: load_member(b, layout, t, slot, "0"), IndexError, "holds no value"),
        (lambda: load_member(b, "x86_64", t, slot, "x"), TypeError, "must be a DataLayout"),
        (lambda: store_member(b, layout, t, slot, "x", I64(1)), TypeError, "of type i32"),
        (lambda: alloca(b, layout, ctx.identified("later")), ts.UnsizedTypeError, "no body"),
    ]:
        with pytest.raises(error, match=message):
            act()
        assert str(b.module) == before


@pytest.mark.parametrize("triple", TRIPLES)
def test_the_empty_path_is_the_whole_value(ctx, triple):
    layout, b, t = ts.DataLayout.for_target(triple), new_builder(I16), Maybe(ctx)
    first, second, number = alloca(b, layout, t), alloca(b, layout, t), alloca(b, layout, ctx.i16)
    store_member(b, layout, ctx.i16, number, "", I16(300))
    store_member(b, layout, t, first, "Some.value", load_member(b, layout, ctx.i16, number, ""))
    store_member(b, layout, t, second, "", load_member(b, layout, t, first, ""))
    store_member(b, layout, t, first, "Some.value", I16(1))
    assert folded(b, load_member(b, layout, t, second, "Some.value"), triple) == 300
