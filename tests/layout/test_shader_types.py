"""Matrices, signs and explicit layouts in GPU buffers, against glslang and spirv-val."""

import random
import re

import numpy as np
import pytest

import typestore as ts
from tests.data.values import unpack_fixed, value_of
from tests.layout.shaders import Alias, IntVector, Placed, Spaced, random_struct
from tests.layout.test_buffers import GLSL, RULES, validated
from tests.support import run
from typestore import data
from typestore.formats import spirv
from typestore.interop.numpy import to_dtype

STD430 = ts.BufferLayout("std430")


def glsl(blocks, rules):
    """A block's order of matrices also holds in the structs within it."""
    lines = ["#version 450"]
    for extension in ("scalar_block_layout", "shader_explicit_arithmetic_types"):
        lines.append(f"#extension GL_EXT_{extension} : require")

    def number(t):
        if isinstance(t, data.Int):
            return ("u" * (not t.signed) + f"int{t.bits}_t", f"{t}vec")
        return GLSL[str(t)]

    def member(name, t):
        while isinstance(t, ts.ArrayType):
            t, name = t.element, f"{name}[{t.count or ''}]"
        if isinstance(t, data.Struct):
            text = body(t)
            lines.append(f"struct S{len(lines)} {text};")
            return f"S{len(lines) - 1} {name};"
        if isinstance(t, data.Matrix):
            return f"{number(t.element)[1][:-3]}mat{t.columns}x{t.rows} {name};"
        if isinstance(t, ts.VectorType | IntVector):
            return f"{number(t.element)[1]}{t.count} {name};"
        return f"{number(t)[0]} {name};"

    def body(struct):
        return "{ " + " ".join([member(*it) for it in struct.fields]) + " }"

    for at, (root, row_major) in enumerate(blocks):
        text, order = body(root), "row_major" if row_major else "column_major"
        lines.append(f"layout({rules}, {order}, binding = {at}) buffer B{at} {text} b{at};")
    return "\n".join([*lines, "void main() {}\n"])


def declared(binary):
    """For each binding, a tree of its types, with their names, offsets, strides and orders."""
    text = run("spirv-dis", "--raw-id", binary).decode()
    found = {it: rest.split() for it, rest in re.findall(r"(%\d+) = (.*)", text)}
    strides, notes = dict(re.findall(r"(%\d+) ArrayStride (\d+)", text)), {}
    for struct, at, note in re.findall(r"OpMember\w+ (%\d+) (\d+) (.*)", text):
        notes.setdefault((struct, int(at)), set()).add(note)

    def tree(result):
        opcode, *operands = found[result]
        if opcode == "OpTypeStruct":
            return [(notes[result, at], tree(it)) for at, it in enumerate(operands)]
        parts = [tree(it) if it.startswith("%") else it for it in operands]
        return (opcode, *parts, *filter(None, [strides.get(result)]))

    bindings = re.findall(r"(%\d+) Binding (\d+)", text)
    return {int(number): tree(found[found[it][1]][2]) for it, number in bindings}


def compiled(source, folder):
    (folder / "a.comp").write_text(source)
    run("glslangValidator", "--target-env", "vulkan1.1", "-o", folder / "a.spv", folder / "a.comp")
    return declared(folder / "a.spv")


def blocks_with_matrices(ctx, count):
    rng, blocks = random.Random(25), []
    integers = [data.Int(ctx, *it) for it in [(8,), (16, False), (32,), (32, False), (64,)]]
    for at in range(count):
        t = random_struct(rng, [ctx.f16, ctx.f32, ctx.f64, *integers], 3, row_major=at % 2 == 1)
        if at % 5 == 0:
            t = data.Struct(ctx, [*t.fields, ("rest", ctx.array(t.fields[0][1], 0))])
        blocks.append((t, at % 2 == 1))
    return blocks


@RULES
def test_matrices_signs_and_names_are_glslangs(ctx, rules, tmp_path):
    blocks = blocks_with_matrices(ctx, 120)
    theirs = compiled(glsl(blocks, rules), tmp_path)
    assert len(theirs) == 120 and min(map(str(theirs).count, ["RowMajor", "ColMajor"])) > 50
    assert declared(validated([t for t, _ in blocks], rules, tmp_path)) == theirs


@RULES
def test_explicit_offsets_and_alignments_are_glslangs(ctx, rules, tmp_path):
    by_rows, by_columns = [data.Matrix(ctx, ctx.f32, 2, 3, it) for it in (True, False)]
    fields = [("a", ctx.f32, 4), ("b", by_rows, 32), ("c", ctx.array(by_columns, 0), 128)]
    inner = data.Struct(ctx, [("x", ctx.f32)], align=64)
    roots = [Placed(ctx, fields, 128, 16), data.Struct(ctx, [("a", ctx.f32), ("b", inner)])]
    source = f"""#version 450
        #extension GL_EXT_scalar_block_layout : require
        struct Inner {{ float x; }};
        layout({rules}, binding = 0) buffer A {{
            layout(offset = 4) float a;
            layout(offset = 32, row_major) mat2x3 b;
            layout(offset = 128) mat2x3 c[];
        }} first;
        layout({rules}, binding = 1) buffer B {{ float a; layout(align = 64) Inner b; }} second;
        void main() {{}}"""
    assert declared(validated(roots, rules, tmp_path)) == compiled(source, tmp_path)


@pytest.mark.parametrize("rules", ["std140", "std430", "scalar", "wgsl"])
def test_any_users_type_can_be_a_buffer(ctx, rules, tmp_path):
    matrix, unsigned = data.Matrix(ctx, Alias(ctx, ctx.f32), 3, 2), data.Int(ctx, 32, False)
    fields = [("a", unsigned), ("b", matrix), ("c", ctx.f32), ("rest", ctx.array(ctx.f32, 0))]
    roots = [matrix, unsigned, ctx.array(matrix, 0), data.Struct(ctx, fields, reorder=True)]
    roots.append(Spaced(ctx, ctx.vector(ctx.f32, 4), None, 16 if rules == "wgsl" else 48, 16))
    trees = declared(validated(roots, rules, tmp_path))
    assert trees[1] == [({"Offset 0"}, ("OpTypeInt", "32", "0"))]
    assert trees[0][0][0] == trees[2][0][0] and "ColMajor" in trees[0][0][0]
    assert "Offset 0" in trees[3][1][0] and trees[3][3][1][0] == "OpTypeRuntimeArray"
    assert trees[4][0][1][-1] == ("16" if rules == "wgsl" else "48")


def test_a_kind_that_lowers_to_llvms_types_is_written_as_they_are(ctx):
    def module(number):
        parts = [ctx.array(it, 2) for it in (number, ctx.i32)]
        root = ctx.literal([*parts, *[ctx.literal([it]) for it in parts]])
        return spirv.format_module([root], buffer_layout=STD430)

    assert module(Alias(ctx, ctx.i32)) == module(ctx.i32) and "OpTypeInt 32 1" not in module(
        ctx.i32
    )


@pytest.mark.parametrize("align", [None, 64])
@RULES
def test_a_struct_s_run_time_array_is_as_in_llvms_struct(ctx, rules, align):
    layout, rest = ts.BufferLayout(rules), ctx.array(ctx.vector(ctx.f32, 3), 0)
    t = data.Struct(ctx, [("n", ctx.i32), ("rest", rest)], align=align)
    value = {"n": 7, "rest": [[1.0, 2.0, 3.0]] * 6}
    assert layout.pack(t, value) == layout.pack(ctx.literal([ctx.i32, rest]), [*value.values()])
    assert layout.unpack(t, layout.pack(t, value)) == value
    assert "Uniform" not in spirv.format_module([t], buffer_layout=layout)
    for outer in (ctx.array(t, 2), ctx.literal([t]), data.Struct(ctx, [("t", t)], align=128)):
        with pytest.raises(ts.UnsupportedTypeError, match="last field of the outermost struct"):
            layout.alloc_size(outer)


def vec4(ctx):
    return ctx.vector(ctx.f32, 4)


LAST = "an array of no elements can only be the last"
BROKEN = [
    (lambda x: Placed(x, [("a", vec4(x), 4)], 32, 16), "member 'a' is at byte 4, which is not a"),
    (
        lambda x: Placed(x, [("a", x.f32, 12), ("b", vec4(x), 0)], 16, 16),
        "member 'a' starts at byte 12, inside member 'b'",
    ),
    (lambda x: Placed(x, [("a", x.array(x.f32, 0), 4), ("b", x.f32, 0)], 4, 4), LAST),
    (lambda x: Placed(x, [("a", x.f32, 4), ("b", x.array(x.f32, 0), 0)], 8, 4), LAST),
    (lambda x: Placed(x, [("a", x.f32, 0), ("b", x.array(x.f32, 0), 0)], 4, 4), LAST),
    (lambda x: Placed(x, [("a", vec4(x), 0)], 16, 4), "it is aligned to 4, and must be .* 16"),
    (lambda x: Placed(x, [("a", vec4(x), 0)], 20, 16), "its size, 20, must be a multiple"),
    (lambda x: Placed(x, [], 4, 4), "a struct must have a field"),
    (lambda x: Spaced(x, vec4(x), 4, 20, 16), "its stride, 20, must be a multiple of 16"),
    (lambda x: Spaced(x, x.array(x.f32, 0), 2, 4, 4), LAST),
    (lambda x: data.Union(x, [("a", x.f32)]), "a shader has no unions"),
    (lambda x: data.Matrix(x, x.i32, 2, 2), "a matrix must hold floats"),
]


@pytest.mark.parametrize(("make", "reason"), BROKEN)
def test_a_layout_that_breaks_the_rules_is_refused_with_its_path(ctx, make, reason):
    outer = ctx.define("outer", [ctx.f32, make(ctx)])
    for call in (
        STD430.alloc_size,
        lambda t: to_dtype(t, STD430),
        lambda t: spirv.format_module([t], buffer_layout=STD430),
    ):
        with pytest.raises(ts.UnsupportedTypeError, match=f"^%outer field 1 → .*layout: {reason}"):
            call(outer)


@RULES
def test_numpy_and_unpack_read_what_was_packed(ctx, rules):
    layout, rng = ts.BufferLayout(rules), random.Random(1)

    def plain(t, held):
        """As `unpack` gives it."""
        if isinstance(t, data.Struct):
            return {name: plain(it, held[name]) for name, it in t.fields}
        held = held["value"] if held.dtype.names == ("value",) else held
        if isinstance(t, ts.ArrayType):
            return [plain(t.element, it) for it in held]
        return (held.T if getattr(t, "row_major", False) else held).tolist()

    for t, _ in blocks_with_matrices(ctx, 40):
        value = value_of(t, layout, rng)
        packed = layout.pack(t, value)
        record = np.frombuffer(packed, to_dtype(t, layout))[0]
        assert unpack_fixed(layout, t, packed) == value == plain(t, record)
        assert layout.pack(t, record) == packed
