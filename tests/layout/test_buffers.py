"""GPU buffers, against glslang and spirv-val."""

import pickle
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import typestore as ts
from tests.sample_kinds import Box, Tensor
from tests.support import DEEP, examples, nested, run
from typestore.formats import llvm, spirv
from typestore.interop.numpy import to_dtype

RULES = pytest.mark.parametrize("rules", ["std140", "std430", "scalar"])
GLSL = {
    **{f"i{bits}": (f"int{bits}_t", f"i{bits}vec") for bits in (8, 16, 32, 64)},
    "half": ("float16_t", "f16vec"),
    "float": ("float", "vec"),
    "double": ("double", "dvec"),
}
NUMBERS = st.sampled_from(list(GLSL))


def struct_of(parts):
    return st.lists(parts, min_size=1, max_size=5).map(lambda it: f"{{ {', '.join(it)} }}")


SPELLINGS = struct_of(
    st.recursive(
        NUMBERS | st.builds("<{} x {}>".format, st.integers(2, 4), NUMBERS),
        lambda inner: struct_of(inner) | st.builds("[{} x {}]".format, st.integers(1, 3), inner),
        max_leaves=6,
    )
)


def drawn(ctx):
    roots = [llvm.parse_type(ctx, it) for it in examples(SPELLINGS)]
    open_ended = [ctx.literal([*it.body, ctx.array(it.body[0], 0)]) for it in roots[::10]]
    return roots + open_ended


def glsl(roots, rules):
    names = {}

    def member(t, number):
        counts = ""
        while isinstance(t, ts.ArrayType):
            t, counts = t.element, f"{counts}[{t.count or ''}]"
        if isinstance(t, ts.VectorType):
            return f"{GLSL[str(t.element)][1]}{t.count} m{number}{counts};"
        return f"{names.get(t) or GLSL[str(t)][0]} m{number}{counts};"

    def body(struct):
        return "{ " + " ".join(member(it, at) for at, it in enumerate(struct.body)) + " }"

    lines = ["#version 450"]
    for extension in ("scalar_block_layout", "shader_explicit_arithmetic_types"):
        lines.append(f"#extension GL_EXT_{extension} : require")
    for t in ts.walk(*(it for root in roots for it in root.body)):
        if isinstance(t, ts.StructType):
            names[t] = f"S{len(names)}"
    # A struct's spelling is longer than that of any struct in it.
    lines += [f"struct {names[t]} {body(t)};" for t in sorted(names, key=lambda t: len(str(t)))]
    for at, root in enumerate(roots):
        lines.append(f"layout({rules}, binding = {at}) buffer B{at} {body(root)} b{at};")
    return "\n".join([*lines, "void main() {}\n"])


def decorated(binary):
    """For each binding, a tree of the offsets and strides in its buffer."""
    text = run("spirv-dis", "--raw-id", binary).decode()
    found = {it: rest.split() for it, rest in re.findall(r"(%\d+) = (.*)", text)}
    offsets = {
        (it, int(n)): int(at) for it, n, at in re.findall(r"(%\d+) (\d+) Offset (\d+)", text)
    }
    strides = dict(re.findall(r"(%\d+) ArrayStride (\d+)", text))

    def tree(result):
        opcode, *operands = found[result]
        if opcode == "OpTypeStruct":
            return [(offsets[result, at], tree(it)) for at, it in enumerate(operands)]
        return (int(strides[result]), tree(operands[0])) if "Array" in opcode else None

    bindings = re.findall(r"(%\d+) Binding (\d+)", text)
    return {int(number): tree(found[found[it][1]][2]) for it, number in bindings}


def ours(t, layout):
    if isinstance(t, ts.StructType):
        offsets = layout.struct_layout(t).offsets
        assert offsets == tuple(layout.offset_of(t, [0, at]) for at in range(len(offsets)))
        return [(offset, ours(it, layout)) for offset, it in zip(offsets, t.body, strict=True)]
    if isinstance(t, ts.ArrayType):
        return layout.offset_of(t, [0, 1]), ours(t.element, layout)
    return None


def validated(roots, rules, folder):
    text = spirv.format_module(roots, buffer_layout=ts.BufferLayout(rules))
    run("spirv-as", "--target-env", "vulkan1.1", "-", "-o", folder / "ours.spv", input=text)
    options = ["--scalar-block-layout"] * (rules == "scalar")
    run("spirv-val", "--target-env", "vulkan1.1", *options, folder / "ours.spv")
    return folder / "ours.spv"


@RULES
def test_offsets_and_strides_are_glslangs(ctx, rules, tmp_path):
    roots, layout = drawn(ctx), ts.BufferLayout(rules)
    assert len(roots) > 100
    (tmp_path / "a.comp").write_text(glsl(roots, rules))
    options = ["--target-env", "vulkan1.1", "-o", tmp_path / "theirs.spv"]
    run("glslangValidator", *options, tmp_path / "a.comp")
    theirs = decorated(tmp_path / "theirs.spv")
    assert dict(enumerate(ours(it, layout) for it in roots)) == theirs
    assert decorated(validated(roots, rules, tmp_path)) == theirs


@RULES
def test_any_root_can_be_a_buffer(ctx, rules, tmp_path):
    inner = ctx.define('in"ner', [ctx.i8, ctx.f16], field_names=["a", "b"])
    roots = [inner, ctx.define("outer", [inner, Box(ctx, inner)]), ctx.f32, ctx.array(inner, 0)]
    trees = decorated(validated([*roots, inner], rules, tmp_path))
    assert trees[0] == trees[4] == [(0, None), (2, None)] and trees[2] == [(0, None)]
    assert decorated(validated([], rules, tmp_path)) == {}


def numbers_in(t, layout):
    if not t.children:
        return [(0, layout.alloc_size(t))]
    parts = t.body if isinstance(t, ts.StructType) else [t.element] * t.count
    return [
        (layout.offset_of(t, [0, at]) + offset, size)
        for at, part in enumerate(parts)
        for offset, size in numbers_in(part, layout)
    ]


def fill(array):
    for name in array.dtype.names or ():
        fill(array[name])
    if not array.dtype.names:
        array[...] = np.frombuffer(b"\x11" * array.itemsize, array.dtype)[0]


@RULES
@given(spelling=SPELLINGS)
def test_a_dtype_has_each_number_at_its_offset(rules, spelling):
    t, layout = llvm.parse_type(ts.Context(), spelling), ts.BufferLayout(rules)
    for root in (t, *t.body):
        expected = bytearray(layout.alloc_size(root))
        for offset, size in numbers_in(root, layout):
            assert not any(expected[offset : offset + size])
            expected[offset : offset + size] = b"\x11" * size
        data = bytearray(len(expected))
        fill(np.frombuffer(data, to_dtype(root, layout)))
        assert data == expected


def test_a_field_in_the_padding_of_another_is_not_overwritten(ctx):
    t = llvm.parse_type(ctx, "{ { double, float }, float, [2 x { double, i8 }], i8 }")
    old, new = np.zeros((2, 1), to_dtype(t, ts.BufferLayout("scalar")))
    old["f1"], old["f3"] = 1.5, 7
    old["f0"], old["f2"] = new["f0"], new["f2"]
    assert (old["f1"], old["f3"]) == (1.5, 7)


@pytest.mark.parametrize(
    ("spelling", "sizes"),
    [
        ("float", [(4, 4), (4, 4), (4, 4)]),
        ("<3 x float>", [(16, 16), (16, 16), (12, 4)]),
        ("[3 x float]", [(48, 16), (12, 4), (12, 4)]),
        ("{ <3 x float>, float }", [(16, 16), (16, 16), (16, 4)]),
        ("{ double, float }", [(16, 16), (16, 8), (16, 8)]),
        ("{ half }", [(16, 16), (2, 2), (2, 2)]),
    ],
)
def test_sizes_and_alignments(ctx, spelling, sizes):
    t, layouts = (
        llvm.parse_type(ctx, spelling),
        map(ts.BufferLayout, ["std140", "std430", "scalar"]),
    )
    assert [(it.alloc_size(t), it.abi_align(t)) for it in layouts] == sizes


@pytest.mark.parametrize(
    "spelling",
    [
        *("i1", "ptr", "i24", "i128", "bfloat", "fp128", "<1 x float>", "<8 x i32>", "{}"),
        *("<vscale x 2 x i32>", "<{ i32 }>", "%never", 'target("spirv.Image")', "<2 x i1>"),
    ],
)
def test_a_type_with_no_layout_is_refused_with_its_path(ctx, spelling):
    ctx.opaque("never")
    outer = ctx.define("outer", [ctx.f32, ctx.literal([llvm.parse_type(ctx, spelling)])])
    layout = ts.BufferLayout("std430")
    for call in (
        layout.alloc_size,
        layout.struct_layout,
        lambda t: layout.offset_of(t, [0, 0]),
        lambda t: to_dtype(t, layout),
        lambda t: spirv.format_module([t], buffer_layout=layout),
    ):
        with pytest.raises(ts.UnsupportedTypeError, match=r"^%outer field 1 → .* no std430 layout"):
            call(outer)


@pytest.mark.parametrize("spelling", ["{ [0 x i8], i8 }", "{ { [0 x i8] } }", "[2 x [0 x i8]]"])
def test_an_open_ended_array_must_come_last(ctx, spelling):
    with pytest.raises(ts.UnsupportedTypeError, match="last field of the outermost struct"):
        ts.BufferLayout("scalar").alloc_size(llvm.parse_type(ctx, spelling))


def test_other_bad_input(ctx):
    layout, looped = ts.BufferLayout("std140"), ctx.identified("looped")
    looped.set_body([ctx.array(looped, 2)])
    with pytest.raises(ts.TypeStoreError, match="holds itself"):
        layout.alloc_size(looped)
    with pytest.raises(ts.UnsupportedTypeError, match=r"Tensor\.lower\(\) returns None"):
        layout.alloc_size(ctx.literal([Tensor(ctx, ctx.i8)]))
    with pytest.raises(ts.UnsupportedTypeError, match="use one of std140, std430, scalar, wgsl"):
        ts.BufferLayout("std420")
    with pytest.raises(ts.UnsupportedTypeError, match="only 32 bits"):
        spirv.format_module([ctx.array(ctx.i8, 2**28)], buffer_layout=layout)
    with pytest.raises(ts.LimitError):
        layout.alloc_size(ctx.array(ctx.i8, 2**60))


def test_a_builder_s_fields_have_offsets_before_the_body_is_set(ctx):
    builder = ts.StructBuilder(ctx, "growing")
    builder.add(ctx.vector(ctx.f32, 3))
    assert ts.BufferLayout("std140").offset_of(builder.type, [0, builder.add(ctx.f32)]) == 12


def test_it_is_a_value():
    layout = ts.BufferLayout("std430")
    assert pickle.loads(pickle.dumps(layout)) == layout != ts.BufferLayout("scalar")
    assert repr(layout) == "BufferLayout('std430')"


@pytest.mark.no_cover
def test_deep_and_wide_types(ctx):
    layout = ts.BufferLayout("std430")
    assert layout.alloc_size(nested(ctx.f32, DEEP)) == 4
    assert layout.alloc_size(nested(ctx.f32, 50, 2)) == 4 * 2**50


@RULES
def test_a_data_layout_with_the_name_of_buffer_rules_is_refused(rules):
    with pytest.raises(ts.ParseError, match=rf"use BufferLayout\('{rules}'\)"):
        ts.DataLayout(rules)


@pytest.mark.parametrize("triple", ["s390x", "systemz", "sparc-sun-solaris", "spirv64"])
def test_a_triple_that_llvm_accepts_as_a_layout_string_is_refused(triple):
    with pytest.raises(ts.ParseError, match=r"DataLayout.for_target\(\)"):
        ts.DataLayout(triple)


@pytest.mark.parametrize("text", ["s0:64:64", "something-e", "e-s390x"])
def test_any_other_part_that_llvm_ignores_still_reads(text):
    assert str(ts.DataLayout(text)) == text


def test_a_refusal_lasts_only_until_the_missing_body_is_set(ctx):
    layout, inner = ts.BufferLayout("std430"), ctx.identified("inner")
    outer = ctx.define("outer", [ctx.i32, ctx.array(inner, 2)])
    for _ in range(2):
        with pytest.raises(ts.UnsupportedTypeError, match=r"%outer field 1 → .* it has no body"):
            layout.alloc_size(outer)
    inner.set_body([ctx.f64])
    assert layout.alloc_size(outer) == 24
