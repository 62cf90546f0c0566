"""`data.Matrix` on a CPU, its values and its picture. tests/layout has it in GPU buffers."""

import ctypes
import re
from dataclasses import replace

import numpy as np
import pytest

import typestore as ts
from tests.support import examples
from typestore import c, data, debuginfo, strategies
from typestore.formats import archive, llvm, mlir
from typestore.interop.ctypes import to_ctypes
from typestore.interop.numpy import to_dtype
from typestore.kinds import Parametric

ORDERS = pytest.mark.parametrize("row_major", [False, True])


@ORDERS
def test_on_a_cpu_it_is_an_array_of_arrays(ctx, x86, row_major):
    t, (outer, inner) = data.Matrix(ctx, ctx.f32, 2, 3, row_major), (3, 2) if row_major else (2, 3)
    plain = ctx.array(ctx.array(ctx.f32, inner), outer)
    for text in (llvm, mlir):
        assert text.format_type(t, layout=x86) == text.format_type(plain)
    assert to_dtype(t, x86) == to_dtype(plain, x86)
    assert to_ctypes(t) is ctypes.c_float * inner * outer
    assert f"count: {inner}" in debuginfo.format_llvm([debuginfo.describe(t, x86)])
    assert x86.offset_of(t, [0, 1, 1]) == 4 * inner + 4
    held = ctx.define("Held", [t])
    assert ts.equivalent(archive.loads(archive.dumps(ctx)).structs["Held"], held)


@pytest.mark.parametrize("triple", ["x86_64-linux-gnu", "aarch64-linux-gnu"])
def test_it_is_passed_to_c_as_its_arrays_are(ctx, triple):
    def call(t):
        record = data.Struct(ctx, [("m", t)])
        return (
            c.Abi.for_target(triple).lower_call(c.Function(ctx, record, [record])).declaration("f")
        )

    assert call(data.Matrix(ctx, ctx.f32, 2, 2)) == call(ctx.array(ctx.array(ctx.f32, 2), 2))


@ORDERS
@pytest.mark.parametrize("triple", ["x86_64", "s390x-linux-gnu"])
def test_its_value_is_its_columns(ctx, triple, row_major):
    layout, numbers = ts.DataLayout.for_target(triple), np.array([[1, 2], [3, 4], [5, 255]])
    t = data.Matrix(ctx, data.Int(ctx, 8, False), 2, 3, row_major)
    packed = layout.pack(t, {"rows": numbers})
    assert packed == bytes([1, 2, 3, 4, 5, 255] if row_major else [1, 3, 5, 2, 4, 255])
    assert layout.unpack(t, packed) == numbers.T.tolist()
    for value, message in [
        ({"columns": numbers}, "needs 2 columns, not 3"),
        ([[1, 2, 3], [4, 5]], r"^\[1\] of mat2x3<u8.* needs 3 elements, not 2"),
        ([[1, 2, 3], [4, 5, -1]], r"^\[1\]\[2\] of .* is -1"),
    ]:
        with pytest.raises(ts.InvalidValueError, match=message):
            layout.pack(t, value)


@ORDERS
def test_a_numpy_matrix_is_packed_as_an_array_is(ctx, x86, row_major):
    t, numbers = data.Matrix(ctx, ctx.f32, 2, 2, row_major), [[1.0, 2.0], [3.0, 4.0]]
    with pytest.warns(PendingDeprecationWarning):
        old = np.matrix(numbers)
    assert x86.pack(t, {"columns": old}) == x86.pack(t, numbers)


def test_bad_arguments(ctx, x86):
    for arguments in [(ctx.f32, 1, 2), (ctx.f32, 2, 5), (ctx.ptr, 2, 2), (ctx.void, 2, 2)]:
        with pytest.raises(ts.InvalidTypeError, match="a matrix"):
            data.Matrix(ctx, *arguments)
    for arguments in [("f32", 2, 2), (ctx.f32, "2", 2), (ctx.f32, 2, 2, 1)]:
        with pytest.raises(TypeError, match=r"must be (of class|a Type|a bool)"):
            data.Matrix(ctx, *arguments)
    with pytest.raises(ts.UnsizedTypeError, match="a matrix holds numbers, not &float"):
        x86.alloc_size(data.Matrix(ctx, data.Ref(ctx, ctx.f32), 2, 2))


def test_only_an_array_of_arrays_can_call_itself_a_matrix(ctx, x86):
    class Claimed(Parametric, kind="test.data.claimed"):
        held: ts.Type
        order: str

        def lower_for(self, layout):
            return replace(layout.type_layout(self.held), matrix=self.order)

    line = ctx.array(ctx.f32, 2)
    for arguments in [(ctx.f32, "row_major"), (line, "row_major"), (ctx.array(line, 2), "rows")]:
        with pytest.raises(ts.InvalidTypeError, match=r"returned a TypeLayout .*matrix"):
            x86.alloc_size(Claimed(ctx, *arguments))


def test_the_picture_has_its_lines_and_the_padding_between_them(ctx):
    fields = [("a", data.Matrix(ctx, ctx.f32, 2, 3)), ("b", data.Matrix(ctx, ctx.f32, 4, 2, True))]
    t = data.Struct(ctx, [*fields, ("n", data.Int(ctx, 32, False))])
    assert re.findall("<title>(.*?)<", ts.draw_layout(t, ts.BufferLayout("std430")).svg) == [
        "a: column 0 of mat2x3&lt;float&gt;, 12 bytes at 0",
        "a: column 1 of mat2x3&lt;float&gt;, 12 bytes at 16",
        "padding, 4 bytes at 12",
        "padding, 4 bytes at 28",
        "b: row 0 of mat4x2&lt;float, row_major&gt;, 16 bytes at 32",
        "b: row 1 of mat4x2&lt;float, row_major&gt;, 16 bytes at 48",
        "n: u32, 4 bytes at 64",
        "padding, 12 bytes at 68",
    ]


def test_a_strategy_draws_it():
    assert any("row_major" in str(t) for t in examples(strategies.data_types(max_depth=1)))
