import contextlib

import numpy as np
import pytest
from hypothesis import given

import typestore as ts
from tests.support import nested
from typestore import c, data, strategies
from typestore.formats import llvm
from typestore.interop.numpy import from_dtype, to_dtype


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("{ i16, { double, double } }", 24),
        ("{ i8, i128 }", 32),
        ("{ i32, {} }", 4),
        ("{ i8, [3 x {}], { {} }, [0 x i16], [2 x [0 x i8]] }", 2),
        ("<{ i8, i64, i16 }>", 11),
        ("{ i1, <{ i32 }>, [2 x [3 x half]], i64 }", 32),
    ],
)
def test_known_structs_both_ways(ctx, x86, text, size):
    t = llvm.parse_type(ctx, text)
    assert np.zeros(2, to_dtype(t, x86)).copy().nbytes == 2 * size
    assert from_dtype(ctx, to_dtype(t, x86), x86) is t


@given(strategies.structs(sized=True), strategies.data_layouts())
def test_a_struct_has_llvms_offsets_or_is_refused(struct, layout):
    for part in ts.walk(struct):
        with contextlib.suppress(ts.UnsupportedTypeError):
            if isinstance(part, ts.StructType) and part.is_sized:
                dtype, placed = to_dtype(part, layout), layout.struct_layout(part)
                assert tuple(dtype.fields[name][1] for name in dtype.names) == placed.offsets
                back = layout.struct_layout(from_dtype(ts.Context(), dtype, layout))
                assert (back.offsets, back.size) == (placed.offsets, placed.size)


def test_another_targets_order_and_alignment(ctx):
    t = llvm.parse_type(ctx, "{ i16, double, ptr }")
    layout = ts.DataLayout("E-p:32:32-f64:32")
    assert to_dtype(t, layout).descr == [("f0", ">i2"), ("", "|V2"), ("f1", ">f8"), ("f2", ">u4")]
    assert str(from_dtype(ctx, to_dtype(t, layout), layout)) == "{ i16, double, i32 }"


def test_field_names(ctx, x86):
    dtype = np.dtype([("tag", "S3"), ("z", "c16"), ("text", "U2"), ("when", "M8[s]")], align=True)
    struct = from_dtype(ctx, dtype, x86)
    assert llvm.format_body(struct) == "{ [3 x i8], { double, double }, [2 x i32], i64 }"
    assert to_dtype(struct, x86).names == dtype.names
    assert from_dtype(ctx, dtype, x86) is struct
    one, other = (from_dtype(ctx, [(name, "i1")], x86) for name in "xy")
    assert (one.name, other.field("y").index) == ("dtype(x)", 0)


def test_refusals(ctx, x86):
    for dtype, reason in [
        ([("a", ">i4")], "foreign byte order"),
        ("O", "no counterpart"),
        ({"names": ["a", "b"], "formats": ["i1", "i1"], "offsets": [0, 5]}, r"offsets \(0, 5\)"),
        ({"names": ["a", "b"], "formats": ["i4", "i1"], "offsets": [0, 1]}, "overlap"),
        ({"names": ["a", "b"], "formats": ["i1", "i1"], "offsets": [1, 0]}, "out of order"),
    ]:
        with pytest.raises(ts.UnsupportedTypeError, match=reason):
            from_dtype(ctx, dtype, x86)
    assert not ctx.structs
    for text in ("i24", 'target("spirv.Image")', "<8 x i1>"):
        with pytest.raises(ts.UnsupportedTypeError, match="field 1 → "):
            to_dtype(llvm.parse_type(ctx, f"{{ i8, {text} }}"), x86)
    with contextlib.suppress(ts.UnsupportedTypeError):  # Older versions of numpy count to 2**31.
        assert to_dtype(ctx.literal([ctx.array(ctx.i8, 2**32)]), x86).itemsize == 2**32
    with pytest.raises(ts.UnsizedTypeError):
        to_dtype(ctx.identified("s"), x86)
    with pytest.raises(ts.LimitError):
        to_dtype(nested(ctx.i8, 5000), x86)


@pytest.mark.parametrize("triple", ["x86_64-linux-gnu", "s390x-linux-gnu"])
def test_unions_and_packed_records_both_ways(ctx, triple):
    layout = ts.DataLayout.for_target(triple)
    fields = [("a", ctx.i8), ("b", ctx.i64), ("c", ctx.array(ctx.i8, 9))]
    unnamed = [(None, it) for _, it in fields]
    types = [data.Struct(ctx, it, pack=pack) for it in (fields, unnamed) for pack in (2, 4)]
    types += [data.Union(ctx, fields, pack=pack) for pack in (None, 1, 2, 4)]
    for t in types:
        assert from_dtype(ctx, to_dtype(t, layout), layout) is t
        outer = ctx.literal([ctx.i8, t, ctx.i64])
        assert from_dtype(ctx, to_dtype(outer, layout), layout) is outer


def test_a_union_that_numpy_made(ctx, x86):
    dtype = np.dtype({"names": ["real", "bits"], "formats": ["f4", "i4"], "offsets": [0, 0]})
    t = from_dtype(ctx, dtype, x86)
    assert x86.unpack(t, np.float32(1)) == {"real": 1.0, "bits": 0x3F800000}


@pytest.mark.parametrize("triple", ["x86_64-linux-gnu", "s390x-linux-gnu"])
def test_numpy_reads_ranges_vectors_discriminants_and_never(ctx, triple):
    layout, u32, never = (
        ts.DataLayout.for_target(triple),
        data.Int(ctx, 32, False),
        data.Enum(ctx, []),
    )
    vector = data.Vector(ctx, u32, 3)
    fields = [
        ("char", data.Int(ctx, 32, False, valid=(1, 0x10FFFF)), 65),
        ("one", vector, [1, 2, 2**31]),
        ("two", ctx.array(vector, 2), [[1, 2, 3], [4, 5, 6]]),
        ("code", data.Enum(ctx, [("A", []), ("B", [])], values=[-1000, 7]), ("A", {})),
        ("ok", data.Enum(ctx, [("Ok", [("n", u32)]), ("No", [("e", never)])]), ("Ok", {"n": 9})),
    ]
    t = data.Struct(ctx, [it[:2] for it in fields], pack=2)
    packed = layout.pack(t, [it[2] for it in fields])
    (seen,) = np.frombuffer(packed, to_dtype(t, layout))
    assert (seen["char"], seen["code"]["tag"], seen["ok"]["Ok"]["n"]) == (65, -1000, 9)
    assert [seen["one"].tolist(), seen["two"]["value"].tolist()] == [fields[1][2], fields[2][2]]
    assert layout.pack(t, seen) == packed
    assert to_dtype(vector, layout).itemsize == 16 and to_dtype(never, layout).itemsize == 0


@pytest.mark.parametrize("triple", ["x86_64-linux-gnu", "aarch64_be-linux-gnu"])
def test_numpy_reads_the_rest_of_cs_types(ctx, triple):
    layout, int_ = ts.DataLayout.for_target(triple), c.Scalar(ctx, "int")
    three, t = c.Record(ctx, "three"), c.Record(ctx, "R")
    three.define([c.Member("s", c.Array(ctx, c.Scalar(ctx, "char"), 3))])
    quad = c.Scalar(ctx, "__float128" if "x86" in triple else "long double")
    fields = [
        ("e", c.Enum(ctx, "e", [("LOW", -2)], int_), -2),
        ("a", c.Atomic(ctx, three), {"s": b"abc"}),
        ("v", data.Vector(ctx, int_, 4), [1, 2, 3, -4]),
        ("h", c.Scalar(ctx, "_Float16"), 1.5),
        ("b", c.Scalar(ctx, "__bf16"), 1.0),
        ("q", quad, 1.0),
    ]
    t.define([c.Member(name, kind) for name, kind, _ in fields])
    packed = layout.pack(t, [it[2] for it in fields])
    assert layout.unpack(t, packed) == {name: value for name, _, value in fields}
    (seen,) = np.frombuffer(packed, to_dtype(t, layout))
    assert (seen["e"], seen["a"]["s"].tobytes(), seen["v"][3], seen["h"]) == (-2, b"abc", -4, 1.5)
    assert seen["b"]["bits"] == 0x3F80
    assert seen["q"]["high64"] == 0x3FFF << 48 if seen["q"].dtype.names else seen["q"] == 1
    assert (
        layout.pack(t, seen)
        == layout.pack(
            t, {name: seen[name] for name in "ehbq"} | {"a": {"s": b"abc"}, "v": seen["v"]}
        )
        == packed
    )
