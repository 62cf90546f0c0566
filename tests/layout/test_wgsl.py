"""WGSL's rules, against shaders that run on a Vulkan driver."""

import pickle
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import typestore as ts
from tests.data.values import IS_LONG, value_of
from tests.layout.shaders import Placed, Spaced, random_struct
from tests.support import require_vulkan
from typestore import data
from typestore.formats import llvm

WGSL = ts.BufferLayout("wgsl")


def declare(t, lines):
    """Its WGSL. It uses no offset or size that the layout gives, so those are being tested."""
    if isinstance(t, data.Matrix):
        return f"mat{t.columns}x{t.rows}<{declare(t.element, lines)}>"
    if isinstance(t, data.Struct):
        # As the manual says: on the first member, and on each member that holds the struct.
        members = [
            f"{attribute(t if at == 0 else it)}{name}: {declare(it, lines)}"
            for at, (name, it) in enumerate(t.fields)
        ]
        lines.append(f"struct S{len(lines)} {{ {', '.join(members)} }}")
        return f"S{len(lines) - 1}"
    if isinstance(t, ts.ArrayType):
        return f"array<{declare(t.element, lines)}{f', {t.count}' * bool(t.count)}>"
    if isinstance(t, data.Int | ts.FloatType):
        return {"half": "f16", "float": "f32"}.get(str(t), str(t))
    return f"vec{t.count}<{declare(t.element, lines)}>"


def raised(t):
    if isinstance(t, data.Struct):
        return max([t.align or 0, *[raised(it) for _, it in t.fields]])
    return raised(t.element) if isinstance(t, ts.ArrayType) else 0


def attribute(t):
    return f"@align({raised(t)}) " * bool(raised(t))


def numbers(value, path):
    if isinstance(value, dict):
        return [it for name, part in value.items() for it in numbers(part, f"{path}.{name}")]
    if isinstance(value, list):
        return [it for at, part in enumerate(value) for it in numbers(part, f"{path}[{at}]")]
    return [(path, value)]


def job(t, value, space="storage", layout=WGSL):
    """A shader that copies out each number, and the bytes that it should give."""
    lines, parts = [], numbers(value, "given")
    name = declare(t, lines)
    lines = ["enable f16;", *lines, f"@group(0) @binding(0) var<{space}> given: {name};"]
    lines.append("@group(0) @binding(1) var<storage, read_write> out: array<u32>;")
    lines.append("@compute @workgroup_size(1) fn main() {")
    wanted = b""
    for at, (path, number) in enumerate(parts):
        is_float = isinstance(number, float)
        lines.append(f"out[{at}] = bitcast<u32>({f'f32({path})' if is_float else path});")
        wanted += (np.float32(number) if is_float else np.uint32(number % 2**32)).tobytes()
    content = layout.pack(t, value)
    content += bytes(-len(content) % 64)
    return ("\n".join([*lines, "}"]), content, len(wanted)), wanted


def launch(jobs):
    require_vulkan()
    command = [sys.executable, Path(__file__).with_name("run_wgsl.py")]
    given = pickle.dumps([it for it, _ in jobs])
    return pickle.loads(subprocess.run(command, input=given, stdout=-1, check=True).stdout)


def test_a_shader_reads_what_was_packed(ctx):
    rng, jobs = random.Random(25), []
    scalars = [ctx.f32, ctx.f16, data.Int(ctx, 32), data.Int(ctx, 32, False)]
    while len(jobs) < (400 if IS_LONG else 30):
        t = random_struct(rng, scalars, 3, aligns=[None, None, None, 16, 32])
        value = value_of(t, WGSL, rng)
        if len(jobs) % 3 == 0:
            tail = rng.choice(t.fields)[1]
            t = data.Struct(ctx, [*t.fields, ("rest", ctx.array(tail, 0))], align=t.align)
            value["rest"] = [value_of(tail, WGSL, rng) for _ in range(2)]
        if len(numbers(value, "")) <= 80:
            jobs.append(job(t, value))
    for ((code, *_), wanted), found in zip(jobs, launch(jobs), strict=True):
        assert found == wanted, code


def test_a_uniform_is_read_right_or_does_not_compile(ctx):
    rng, scalars = random.Random(26), [ctx.f32, ctx.f32, data.Int(ctx, 32, False)]
    types = [random_struct(rng, scalars, 2, aligns=[None, 16]) for _ in range(24)]
    types = [it for it in types if WGSL.alloc_size(it) <= 256]
    small = data.Struct(ctx, [("m", data.Matrix(ctx, ctx.f32, 2, 2)), ("x", ctx.f32)])
    close = data.Struct(ctx, [("a", ctx.array(ctx.f32, 2))])
    padded = data.Struct(ctx, [("value", ctx.f32)], align=16)
    types += [close, small, data.Struct(ctx, [("x", ctx.f32), ("a", ctx.array(padded, 2))])]
    jobs = [job(t, value_of(t, WGSL, rng), "uniform") for t in types]
    mistaken = job(small, value_of(small, WGSL, rng), "uniform", ts.BufferLayout("std140"))
    *results, by_std140 = launch([*jobs, mistaken])
    for ((code, *_), wanted), found in zip(jobs, results, strict=True):
        assert found == wanted or (isinstance(found, str) and "Uniform" in found), code
    assert [isinstance(it, bytes) for it in results[-3:]] == [False, True, True]
    assert sum(isinstance(it, bytes) for it in results) > 10
    assert isinstance(by_std140, bytes) and by_std140 != mistaken[1]


def test_the_specification_s_table(ctx):
    # By rows: the alignment, and the sizes with 2, 3 and 4 columns.
    table = {2: (8, 16, 24, 32), 3: (16, 32, 48, 64), 4: (16, 32, 48, 64)}
    for element, share in ((ctx.f32, 1), (ctx.f16, 2)):
        for rows, (align, *sizes) in table.items():
            vector = ctx.vector(element, rows)
            assert WGSL.abi_align(vector) * share == align
            assert WGSL.store_size(vector) * share == 4 * rows
            for columns, size in enumerate(sizes, 2):
                found = WGSL.type_layout(data.Matrix(ctx, element, columns, rows))
                assert (found.align * share, found.size * share) == (align, size)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        *[
            (lambda x, it=it: llvm.parse_type(x, it), "an integer must have 32 bits")
            for it in ("i1", "i8", "i16", "i64", "<2 x i16>", "[2 x i8]")
        ],
        (lambda x: data.Int(x, 64), "an integer must have 32 bits"),
        (lambda x: x.f64, "a float must be a half or a float"),
        (lambda x: x.ptr, "holds no pointers; hold an index$"),
        (lambda x: data.Matrix(x, x.f64, 2, 2), "a float must be a half or a float"),
        (lambda x: data.Matrix(x, x.i32, 2, 2), "a matrix must hold floats"),
        (lambda x: data.Matrix(x, data.Int(x, 32), 2, 2), "a matrix must hold floats"),
        (lambda x: data.Matrix(x, x.f32, 2, 2, True), "stores a matrix by columns"),
        (lambda x: Spaced(x, x.f32, 2, 16, 16), "its stride must be 4"),
        (lambda x: Placed(x, [("a", x.f64, 0)], 8, 8), "a half or a float"),
        (lambda x: data.Enum(x, [("A", []), ("B", [])]), "a shader has no enums"),
    ],
)
def test_what_wgsl_has_no_type_for_is_refused(ctx, make, reason):
    outer = ctx.define("outer", [ctx.f32, make(ctx)])
    for call in (WGSL.alloc_size, lambda t: WGSL.pack(t, {})):
        with pytest.raises(ts.UnsupportedTypeError, match=f"^%outer field 1 → .*wgsl .*{reason}"):
            call(outer)
