import contextlib

import numpy as np
import pytest
from hypothesis import given

import typestore as ts
from tests.support import nested
from typestore import strategies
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
        ({"names": ["a", "b"], "formats": ["i4", "i1"], "offsets": [0, 0]}, "overlap"),
        ({"names": ["a", "b"], "formats": ["i1", "i1"], "offsets": [1, 0]}, "out of order"),
    ]:
        with pytest.raises(ts.UnsupportedTypeError, match=reason):
            from_dtype(ctx, dtype, x86)
    assert not ctx.structs
    for text in ("i24", "bfloat", "<3 x float>", "<8 x i1>", "[4294967296 x i8]"):
        with pytest.raises(ts.UnsupportedTypeError, match="field 1 → "):
            to_dtype(llvm.parse_type(ctx, f"{{ i8, {text} }}"), x86)
    with pytest.raises(ts.UnsizedTypeError):
        to_dtype(ctx.identified("s"), x86)
    with pytest.raises(ts.LimitError):
        to_dtype(nested(ctx.i8, 5000), x86)
