"""`type_layout` agrees with the other questions, and finds members by their paths."""

import pytest
from hypothesis import given

import typestore as ts
from typestore import c, strategies
from typestore.formats import llvm


@given(strategies.structs(sized=True), strategies.data_layouts())
def test_it_says_what_struct_layout_says(struct, layout):
    for part in filter(lambda it: it.is_sized, ts.walk(struct)):
        found = layout.type_layout(part, vscale=2)
        assert (found.size, found.align) == (
            layout.alloc_size(part, vscale=2),
            layout.abi_align(part),
        )
        if isinstance(part, ts.StructType):
            placed = layout.struct_layout(part, vscale=2)
            assert [it.offset_in_bits for it in found.members] == [8 * it for it in placed.offsets]
            assert found.holes == placed.holes
            assert tuple(it.type for it in found.members) == part.body


@pytest.mark.parametrize(
    ("text", "category", "more"),
    [
        ("i1", "boolean", {"unused_values": range(2, 256)}),
        ("i24", "integer", {"is_signed": True, "size": 4}),
        ("half", "float", {}),
        ("ptr", "pointer", {"element": None}),
        ("[3 x i24]", "array", {"count": 3, "stride": 4}),
        ("<3 x i16>", "vector", {"count": 3, "stride": 2, "size": 8}),
        ("<3 x i1>", "vector", {"stride": 0}),
        ('target("spirv.Image")', "opaque", {}),
    ],
)
def test_each_of_llvms_types(ctx, x86, text, category, more):
    found = x86.type_layout(llvm.parse_type(ctx, text))
    assert found.category == category and {it: getattr(found, it) for it in more} == more
    assert (found.members, found.variants, found.tag, found.holes) == ((), (), None, ())


def test_a_buffer_s_rules(ctx):
    t = llvm.parse_type(ctx, "{ <3 x float>, float, [2 x float] }")
    found = ts.BufferLayout("std140").type_layout(t)
    assert [it[2:4] for it in found.members] == [(0, 96), (96, 32), (128, 256)]
    assert found.member("2.1")[2:4] == (256, 32)


def test_a_path_sees_through_anonymous_members(ctx, x86):
    int_, inner, either, outer = (
        c.Scalar(ctx, "int"),
        c.Record(ctx, "inner"),
        c.Record(ctx, "either", union=True),
        c.Record(ctx, "outer"),
    )
    inner.define([c.Member("a.b", int_), c.Member(None, int_, bits=9), c.Member("f", int_, bits=3)])
    either.define([c.Member("in", c.Array(ctx, inner, 2)), c.Member("whole", int_)])
    outer.define([c.Member("first", c.Scalar(ctx, "char")), c.Member(None, either)])
    found = x86.type_layout(outer)
    assert found.member("whole")[:5] == ("whole", int_, 32, 32, False)
    assert found.member("in.1.f")[:5] == ("f", int_, 32 + 64 + 41, 3, True)
    assert [it.name for it in found.members] == ["first", None] and found.holes == ((1, 3),)
    assert x86.type_layout(inner).holes == ((4, 1), (6, 2))
    assert x86.type_layout(inner).member("a.b").offset_in_bits == 0
    for path in ("", "in.2", "in.0.g", "first.x", "whole.", "9"):
        with pytest.raises(ts.InvalidIndexError, match="no member named"):
            found.member(path)
    with pytest.raises(ts.InvalidIndexError, match="it has 'first', 'in', 'whole'"):
        found.member("frist")


def test_a_name_that_comes_later_is_seen(ctx, x86):
    struct = ctx.define("s", [ctx.i8])
    assert x86.type_layout(struct).members[0].name is None
    ctx.define("s", [ctx.i8], field_names=["x"])
    assert x86.type_layout(struct).member("x").type is ctx.i8
