"""What concerns one family in one output, or a few."""

import ctypes
import pickle
import re
import subprocess
import sys

import numpy as np
import pytest
from llvmlite import ir

import typestore as ts
from tests.data.rust import from_json
from tests.outputs.families import FALSE_KINDS, Later, Placed, Word, of_users
from tests.outputs.outputs import HOST, OUTPUTS
from tests.sample_kinds import Box
from tests.support import cases, run
from typestore import c, data, debuginfo
from typestore.formats import archive, spirv
from typestore.interop.ctypes import to_ctypes
from typestore.interop.llvmlite import gep
from typestore.interop.numpy import to_dtype

X86, WASM = map(ts.DataLayout.for_target, ("x86_64-linux-gnu", "wasm32"))


def test_gep_goes_by_the_order_of_declaration(ctx, x86):
    inner = data.Struct(ctx, [("a", ctx.i8), ("b", ctx.i64), ("c", ctx.i16)], reorder=True)
    t = data.Struct(ctx, [("x", ctx.i8), ("y", ctx.array(inner, 2))], reorder=True, align=64)
    module = ir.Module(context=ir.Context())
    module.data_layout = str(x86)
    function = ir.Function(module, ir.FunctionType(ir.IntType(64), []), "f")
    builder = ir.IRBuilder(function.append_basic_block())
    found = gep(builder, t, ir.PointerType()(None), [1, 1, 1, 2], layout=x86)
    builder.ret(builder.ptrtoint(found, ir.IntType(64)))
    offset = 64 + x86.type_layout(t).member("y.1.c").offset_in_bits // 8
    assert offset == x86.offset_of(t, [1, 1, 1, 2]) == 88
    assert b"ret i64 88" in run(
        "opt-22", "-S", "-passes=instcombine", "-mtriple=x86_64", input=str(module)
    )


def test_archives_and_pickles_open_with_no_import_of_data(x86, tmp_path):
    ctx = ts.Context()
    held = ctx.define("Held", [from_json(ctx, it["type"]) for it in cases("sum_types")[:40]])
    assert ts.equivalent(archive.loads(archive.dumps(ctx)).structs["Held"], held)
    (tmp_path / "held").write_bytes(pickle.dumps((x86, held)))
    script = (
        "import pickle, sys; layout, t = pickle.load(sys.stdin.buffer); print(layout.alloc_size(t))"
    )
    with (tmp_path / "held").open() as file:
        assert int(
            subprocess.check_output([sys.executable, "-c", script], stdin=file)
        ) == x86.alloc_size(held)


def test_a_reordered_struct_is_a_buffer(ctx):
    layout, vec4 = ts.BufferLayout("std430"), ctx.vector(ctx.f32, 4)
    fields = [("n", data.Int(ctx, 32, False)), ("color", vec4), ("scale", ctx.f32)]
    t = data.Struct(ctx, fields, reorder=True)
    text = spirv.format_module([t], buffer_layout=layout)
    run(
        "spirv-val",
        "--target-env",
        "vulkan1.2",
        "-",
        input=run("spirv-as", "--target-env", "vulkan1.2", "-", "-o", "-", input=text),
    )
    assert (
        sorted(map(int, re.findall(r"Offset (\d+)", text)))
        == sorted(layout.struct_layout(t).offsets)
        == [0, 16, 20]
    )


def test_a_command_opens_an_archive_that_holds_them(ctx, tmp_path):
    maybe = data.Enum(ctx, [("None", []), ("Some", [("value", data.Ref(ctx, ctx.i8))])])
    ctx.define("Held", [data.Int(ctx, None, False), maybe])
    archive.save(ctx, tmp_path / "a.types")
    command = [sys.executable, "-m", "typestore", "layout", tmp_path / "a.types", "--target=wasm32"]
    shown = subprocess.check_output(command, text=True)
    assert "8 bytes" in shown and "usize" in shown


def test_refusals_name_their_real_cause(ctx):
    byte = data.Int(ctx, 8)
    enum = data.Enum(ctx, [("a", [("x", byte)]), ("b", [("y", ctx.i32)])], byte)
    with pytest.raises(ts.UnsupportedTypeError, match="overlap, as an enum's variants do"):
        to_ctypes(ctx.function(ctx.void, [enum]))
    with pytest.raises(ts.InvalidTypeError, match=r"of LLVM's own, such as ctx\.i32"):
        ctx.vector(data.Int(ctx, 32), 2)


@pytest.mark.parametrize("name", ["LLVM", "MLIR", "SPIR-V", "llvmlite"])
def test_a_writer_with_no_layout_says_that_it_needs_one(ctx, name):
    with pytest.raises(ts.UnsupportedTypeError, match=r"%s field 0 → usize depends .* layout="):
        OUTPUTS[name](ctx.define("s", [Word(ctx)]), None)


def test_a_sign_and_a_name_reach_every_output(ctx):
    struct = ctx.define("s", [Word(ctx)], field_names=["n"])
    assert to_ctypes(struct)(-1).n == 2**64 - 1 and to_dtype(struct, WASM)["n"] == np.dtype("<u4")
    inner = debuginfo.describe(struct, WASM).members[0].fields["baseType"]
    assert (inner.name, inner.fields["encoding"]) == ("usize", "DW_ATE_unsigned")
    assert str(ctx.array(Box(ctx, Word(ctx)), 2)) == "[2 x test.box<usize>]"


def test_ctypes_refuses_a_function_and_not_the_struct_that_points_at_it(ctx):
    function = ctx.function(ctx.void, [ctx.literal([ctx.i8, ctx.f64], packed=True)])
    assert to_ctypes(ctx.literal([ctx.pointer(function)]))._fields_ == [("f0", ctypes.c_void_p)]
    with pytest.raises(ts.UnsupportedTypeError, match="packing"):
        to_ctypes(function)


def test_ctypes_passes_a_packed_struct_whose_fields_have_their_usual_offsets(ctx):
    pair = ctx.literal([ctx.i32, ctx.i32], packed=True)
    divide = to_ctypes(c.Function(ctx, pair, [ctx.i32, ctx.i32]))(("div", ctypes.CDLL(None)))
    assert (divide(17, 5).f0, divide(17, 5).f1) == (3, 2)


def test_ctypes_says_that_a_struct_behind_a_pointer_lacks_its_size(ctx):
    later = ctx.identified("later")
    pointers = [ctx.pointer(ctx.array(later, 2)), ctx.pointer(ctx.function(ctx.void, [later]))]
    for pointer in pointers:
        with pytest.raises(ts.UnsizedTypeError, match="later"):
            to_ctypes(pointer)
    later.set_body([ctx.i32])
    assert ctypes.c_void_p not in map(to_ctypes, pointers)


@pytest.mark.skipif(HOST.triple != "x86_64-unknown-linux-gnu", reason="a fault of libffi on x86-64")
def test_ctypes_counts_the_registers_of_arguments_that_are_like_the_result(ctx):
    pair = ctx.literal([ctx.i64, ctx.f64])
    for result in (ctx.void, ctx.i64, ctx.f64, pair):
        with pytest.raises(ts.UnsupportedTypeError, match="the last integer register"):
            to_ctypes(ctx.function(result, [ctx.f64, *[ctx.i64] * 5, pair]))


def test_explicit_offsets_may_overlap_in_ctypes_and_numpy(ctx):
    t = Placed(ctx, 16, 8, (("b", ctx.i32, 9), ("a", ctx.i16, 0), ("over", ctx.i8, 10)))
    value = to_ctypes(t)(0x01020304, 7)
    assert bytes(value) == bytes([7, *[0] * 8, 4, 3, 2, 1, 0, 0, 0]) and value.over == 3
    assert ctypes.alignment(value) == 8
    assert np.frombuffer(bytes(value), to_dtype(t, HOST)).tolist() == [(0x01020304, 7, 3)]


def test_a_pointer_that_is_written_as_ptr_on_a_cycle_holds_an_address(ctx):
    node, leaf = Later(ctx, "node"), Later(ctx, "leaf")
    leaf.set_body(ctx.literal([ctx.i16]))
    node.set_body(ctx.literal([ctx.pointer(node), ctx.pointer(leaf)]))
    value = to_ctypes(node)(1234, ctypes.pointer(to_ctypes(leaf)(7)))
    assert (value.f0, value.f1[0].f0) == (1234, 7)


def written(t, layout):
    function = t.context.function(t, [t, t.context.f64])
    calls = [
        c.Abi.for_target(layout.triple).lower_call(function),
        data.lower_call(function, layout),
    ]
    return [
        *[OUTPUTS[name](t, layout) for name in ("LLVM", "MLIR")],
        *[it.declaration("f") for it in calls],
        OUTPUTS["header"](t, layout).count(";"),
        debuginfo.format_llvm([debuginfo.describe(t, layout)]).count("\n"),
    ]


@pytest.mark.parametrize("how", FALSE_KINDS)
@pytest.mark.parametrize(
    "triple", ["x86_64-linux-gnu", "aarch64-linux-gnu", "riscv64-linux-gnu", "wasm32"]
)
def test_a_kind_that_is_false_is_written_and_passed_as_its_twin(how, triple):
    layout = ts.DataLayout.for_target(triple)
    twins, false = of_users(ts.Context()), of_users(ts.Context(), FALSE_KINDS[how])
    assert not false["placed"]
    for name, t in false.items():
        assert written(t, layout) == written(twins[name], layout), name
