"""Generated structs, unions and enums in every output."""

import ctypes
import pickle
import re
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from llvmlite import binding, ir

import typestore as ts
from tests.data.rust import from_json
from tests.data.values import drawn_types, parts, with_values
from tests.support import cases, run
from typestore import data, debuginfo
from typestore.formats import archive, llvm, mlir, spirv
from typestore.interop.ctypes import to_ctypes
from typestore.interop.llvmlite import gep, to_llvmlite
from typestore.interop.numpy import to_dtype

HOST = ts.DataLayout.host()
TRIPLES = [
    "x86_64-linux-gnu",
    "i686-linux-gnu",
    "wasm32",
    "s390x-linux-gnu",
    "armv7-linux-gnueabihf",
]


@pytest.mark.parametrize("triple", TRIPLES)
def test_the_llvm_form_has_the_same_size_and_alignment(triple):
    layout, context = ts.DataLayout.for_target(triple), ir.Context()
    target = binding.create_target_data(str(layout))
    for t in drawn_types()[TRIPLES.index(triple) :: 2]:
        wanted, form = (
            (layout.alloc_size(t), layout.abi_align(t)),
            to_llvmlite(t, context, layout=layout),
        )
        assert (
            form.get_abi_size(target, context),
            form.get_abi_alignment(target, context),
        ) == wanted
        for text in (llvm, mlir):
            again = text.parse_type(ts.Context(), text.format_type(t, layout=layout))
            assert (layout.alloc_size(again), layout.abi_align(again)) == wanted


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


def check_reading(t, value, layout, whole, enter):
    for path, inner, wanted in parts(t, value, layout):
        found = whole
        for step in path:
            found = found[int(step)] if step.isdigit() else enter(found, step)
        if isinstance(wanted, str):
            (tag,) = [
                it.tag_value for it in layout.type_layout(inner).variants if it.name == wanted
            ]
            if tag is not None and layout.type_layout(inner).tag.size_in_bits <= 64:
                assert enter(found, "tag") == tag
        elif isinstance(found, ctypes._Pointer):
            assert ctypes.cast(found, ctypes.c_void_p).value == wanted
        elif layout.alloc_size(inner) <= 8:
            assert found == wanted, (t, path)


def test_ctypes_reads_what_was_packed():
    types = [t for t in drawn_types() if HOST.abi_align(t) <= 16]
    for t, value in with_values(types, HOST):
        made = to_ctypes(t)
        assert (ctypes.sizeof(made), ctypes.alignment(made) or 1) == (
            HOST.alloc_size(t),
            HOST.abi_align(t),
        )
        check_reading(t, value, HOST, made.from_buffer_copy(HOST.pack(t, value)), getattr)


@pytest.mark.parametrize("triple", ["x86_64-linux-gnu", "i686-linux-gnu", "s390x-linux-gnu"])
def test_numpy_reads_what_was_packed(triple):
    layout = ts.DataLayout.for_target(triple)
    for t, value in with_values(drawn_types(), layout):
        dtype = to_dtype(t, layout)
        assert dtype.itemsize == layout.alloc_size(t)
        if dtype.itemsize:
            whole = np.frombuffer(layout.pack(t, value), dtype)[0]
            check_reading(t, value, layout, whole, lambda it, name: it[name])


def test_debug_types_are_read_by_llvm(x86):
    roots = [debuginfo.describe(t, x86) for t in drawn_types()[:80]]
    assert [it.size_in_bits for it in roots] == [8 * x86.alloc_size(t) for t in drawn_types()[:80]]
    run("opt-22", "-passes=verify", "-disable-output", input=debuginfo.format_llvm(roots))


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


def test_pictures_show_every_name(x86):
    for t in drawn_types()[:40]:
        found, picture = x86.type_layout(t), ts.draw_layout(t, x86).svg
        shown = "".join(ElementTree.fromstring(picture).itertext())
        used = [it.name for it in found.all_members if it.size_in_bits and it.name]
        assert all(name in shown for name in used), t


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
