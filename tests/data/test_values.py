"""`pack` and `unpack`."""

import math
import random
import re
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import typestore as ts
from tests.data.values import drawn_types, holds, unpack_fixed, value_of, with_values
from tests.support import nested, run
from typestore import c, data, strategies
from typestore.formats import llvm
from typestore.interop.numpy import to_dtype
from typestore.values import floats

BIG = ts.DataLayout.for_target("s390x-linux-gnu")


def check_round_trip(t, value, layout):
    packed = layout.pack(t, value)
    found = unpack_fixed(layout, t, packed)
    assert len(packed) == layout.alloc_size(t) and holds(found, value)
    assert layout.pack(t, found) == packed
    assert not any(b"".join(packed[at:][:size] for at, size in layout.type_layout(t).holes))


@pytest.mark.parametrize("triple", ["x86_64-linux-gnu", "wasm32", "powerpc-linux-gnu"])
def test_generated_values_survive(triple):
    layout = ts.DataLayout.for_target(triple)
    for t, value in with_values(drawn_types(), layout):
        check_round_trip(t, value, layout)


@settings(max_examples=settings().max_examples // 2)
@given(strategies.c_records(), st.sampled_from(["x86_64-linux-gnu", "x86_64-windows-msvc"]))
def test_values_of_c_records_survive(t, triple):
    layout = c.Abi.for_target(triple).layout
    check_round_trip(t, value_of(t, layout, random.Random(0)), layout)


CONSTANTS = [
    ("i1", "true", True),
    ("i20", "-3", -3),
    ("i72", "-2", -2),
    ("half", "0xH0001", 2**-24),
    ("bfloat", "-1.5", -1.5),
    ("float", "0x7FF0000000000000", math.inf),
    ("double", "0.1", 0.1),
    ("fp128", "0xLA0000000000000003FFB999999999999", 0.1),
    ("ppc_fp128", "0xM3FF80000000000000000000000000000", 1.5),
    ("x86_fp80", "0xK3FFBCCCCCCCCCCCCD000", 0.1),
    ("<3 x i1>", "<i1 1, i1 1, i1 0>", [True, True, False]),
    ("<9 x i1>", f"<{'i1 0, ' * 7}i1 1, i1 0>", [*[False] * 7, True, False]),
    ("<3 x i5>", "<i5 1, i5 -2, i5 7>", [1, -2, 7]),
    ("<3 x i16>", "<i16 1, i16 -2, i16 3>", [1, -2, 3]),
    ("[2 x i24]", "[i24 -1, i24 258]", [-1, 258]),
    ("<{ i8, ptr }>", "<{ i8 1, ptr inttoptr (i32 258 to ptr) }>", (1, 258)),
]


@pytest.mark.parametrize("triple", ["x86_64-linux-gnu", "powerpc64-linux-gnu"])
def test_the_bytes_are_those_that_llvm_emits(ctx, triple, tmp_path):
    layout = ts.DataLayout.for_target(triple)
    rows = [it for it in CONSTANTS if "x86" in triple or it[0] != "x86_fp80"]
    t, value = ctx.literal([llvm.parse_type(ctx, it[0]) for it in rows]), [it[2] for it in rows]
    text = f"@v = global {t} {{ {', '.join(f'{kind} {it}' for kind, it, _ in rows)} }}"
    run("llc-22", "-filetype=obj", "-mtriple", triple, "-o", tmp_path / "a.o", input=text)
    emitted = run("llvm-objcopy-22", "-Obinary", "-j.data", tmp_path / "a.o", "-")
    assert layout.pack(t, value).hex(" ") == emitted.hex(" ")
    assert layout.unpack(t, emitted) == tuple(value)


@given(st.floats(), st.sampled_from(["f16", "f32", "f64", "f80", "f128", "ppc_f128"]))
def test_floats_are_rounded_as_python_rounds_them(number, name):
    t, code = getattr(ts.Context(), name), {"f16": "e", "f32": "f"}.get(name, "d")
    try:
        (wanted,) = struct.unpack(f">{code}", struct.pack(f">{code}", number))
    except OverflowError:
        with pytest.raises(ts.InvalidValueError, match="does not fit"):
            BIG.pack(t, number)
    else:
        for given_as in (number, floats.exact(number)):
            assert repr(BIG.unpack(t, BIG.pack(t, given_as))) == repr(wanted)


def test_a_wide_float_takes_an_exact_number_and_gives_the_nearest_float(ctx, x86):
    assert x86.pack(ctx.f80, 2**64 - 1)[:8] == b"\xff" * 8
    assert BIG.pack(ctx.ppc_f128, 2**80 + 1) == struct.pack(">dd", 2**80, 1)
    assert x86.unpack(ctx.f128, x86.pack(ctx.f128, -(10**400))) == -math.inf


def test_bit_fields_and_anonymous_members_lie_where_clang_puts_them(ctx, tmp_path):
    int_, inner, t = c.Scalar(ctx, "int"), c.Record(ctx, "inner", True), c.Record(ctx, "R")
    inner.define([c.Member("f", c.Scalar(ctx, "float")), c.Member("n", int_)])
    bits = [("a", int_, 3), (None, int_, 2), ("b", c.Scalar(ctx, "_Bool"), 1), ("c", int_, 20)]
    members = [c.Member(name, kind, bits=width) for name, kind, width in bits]
    t.define([*members, c.Member(None, inner), c.Member("z", c.Scalar(ctx, "float _Complex"))])
    text = """struct { int a:3, :2; _Bool b:1; int c:20; union { float f; int n; };
        float _Complex z; } v = { -4, 1, 70000, { 2 }, 1 + 3i };"""
    run(
        "clang-22",
        "--target=x86_64-linux-gnu",
        "-w",
        "-xc",
        "-c",
        "-",
        "-o",
        tmp_path / "o",
        input=text,
    )
    emitted = run("llvm-objcopy-22", "-Obinary", "-j.data", tmp_path / "o", "-")
    layout, value = c.Abi.for_target("x86_64-linux-gnu").layout, {"a": -4, "b": True, "c": 70000}
    assert layout.pack(t, {**value, "f": 2, "z": 1 + 3j}) == emitted
    assert layout.pack(t, [-4, 1, 70000, [2], (1, 3)]) == emitted
    assert layout.unpack(t, emitted) == {**value, "f": 2.0, "n": 2**30, "z": 1 + 3j}
    with pytest.raises(ts.InvalidValueError, match=r"a of struct R is 4, .* from -4 to 3"):
        layout.pack(t, {"a": 4})


def test_a_union_gives_the_members_that_are_valid_and_takes_those_that_agree(ctx, x86):
    fields = [("flag", ctx.i1), ("wide", ctx.f128), ("bytes", ctx.array(ctx.i8, 2)), ("f", ctx.f32)]
    t = data.Union(ctx, fields)
    packed = x86.pack(t, {"bytes": b"\7\1"})
    assert list(x86.unpack(t, packed)) == ["wide", "bytes", "f"]
    assert x86.pack(t, x86.unpack(t, packed)) == packed
    for value in ({"flag": True, "bytes": [2, 0]}, {"f": 1.1, "bytes": [2, 0]}):
        with pytest.raises(ts.InvalidValueError, match="contradicts another member"):
            x86.pack(t, value)


@pytest.mark.parametrize(("rules", "stride"), [("std140", 16), ("std430", 16), ("scalar", 12)])
def test_a_run_time_array_takes_any_length(ctx, rules, stride):
    layout, points = ts.BufferLayout(rules), ctx.array(ctx.vector(ctx.f32, 3), 0)
    t = data.Struct(ctx, [("count", data.Int(ctx, 32, False)), ("points", points)])
    start = layout.struct_layout(t).offsets[1]
    for count in (0, 1, 5):
        value = np.arange(3.0 * count).reshape(count, 3)
        packed = layout.pack(t, {"count": count, "points": value})
        assert len(packed) == start + stride * count
        assert layout.unpack(t, packed) == {"count": count, "points": value.tolist()}
    assert struct.unpack_from("<3f", packed, start + stride) == (3, 4, 5)


def test_only_an_array_at_the_very_end_takes_any_length(ctx, x86):
    rest = ctx.array(ctx.i8, 0)
    t = ctx.literal([ctx.i64, ctx.i8, rest])
    for items in ([], [1, 2], [*range(20)]):
        assert x86.unpack(t, x86.pack(t, (1, 2, items)), count=len(items)) == (1, 2, items)
    inner = ctx.literal([rest])
    for t, value in [
        (ctx.literal([inner, ctx.i8]), ([[1]], 0)),
        (ctx.array(inner, 1), [[[1]]]),
        (data.Union(ctx, [("b", rest)]), {"b": [1]}),
    ]:
        with pytest.raises(ts.InvalidValueError, match="needs 0 elements, not 1"):
            x86.pack(t, value)


def test_numpy_values(ctx, x86):
    fields = [("on", ctx.i1), ("at", ctx.array(ctx.f32, 2)), ("n", data.Int(ctx, 64, False))]
    t = ctx.array(data.Struct(ctx, fields, reorder=True), 2)
    rows = np.array([(True, [1, 2], 2**63), (False, [3, 4], 5)], to_dtype(t.element, BIG))
    wanted = [{"on": True, "at": [1, 2], "n": 2**63}, {"on": False, "at": [3, 4], "n": 5}]
    assert x86.pack(t, rows) == x86.pack(t, rows[["n", "on", "at"]]) == x86.pack(t, wanted)
    assert BIG.unpack(t, rows) == wanted
    assert x86.pack(ctx.array(ctx.i16, 2), np.arange(4)[::2]) == b"\0\0\2\0"
    with pytest.raises(ts.InvalidValueError, match=r"\[1\] of .* is 300"):
        x86.pack(ctx.array(ctx.i8, 2), np.array([1, 300]))
    with pytest.raises(TypeError, match=r"\[0\] of .* must be an int, not float"):
        x86.pack(ctx.array(ctx.i8, 1), np.array([1.5]))


@pytest.fixture
def scene(ctx):
    link = [("to", data.Ref(ctx, ctx.i8)), ("weight", ctx.f16)]
    light = data.Enum(ctx, [("Off", []), ("On", link)])
    state = data.Enum(ctx, [("A", []), ("B", [("level", data.Int(ctx, 8, False))])])
    names = ["state", "flag", "lights"]
    return ctx.define("Scene", [state, ctx.i1, ctx.array(light, 2)], field_names=names)


OFF = ("Off", {})


@pytest.mark.parametrize(
    ("value", "error", "message"),
    [
        ({"state": ("B", [256])}, ts.InvalidValueError, "state.B.level of %Scene is 256, which"),
        ({"state": ("B", [-1])}, ts.InvalidValueError, "must be from 0 to 255"),
        ({"state": ("B", [10**5000])}, ts.InvalidValueError, "does not fit"),
        ({"state": ("B", [1.0])}, TypeError, "state.B.level of %Scene must be an int, not float"),
        ({"state": ("C", {})}, ts.InvalidValueError, "state of %Scene cannot be the variant 'C'"),
        ({"state": "A"}, TypeError, "state of %Scene must be a pair"),
        ({"state": ("A", {"level": 1})}, ts.InvalidValueError, "state.A of %Scene has no member"),
        ({"flag": 2}, ts.InvalidValueError, "flag of %Scene is 2"),
        ({"lights": [OFF]}, ts.InvalidValueError, "lights of %Scene needs 2 elements, not 1"),
        ({"lights": "ab"}, TypeError, "lights of %Scene must be a sequence, not str"),
        ({"lights": [OFF, ("On", [0, 1])]}, ts.InvalidValueError, "lights[1].On.to of %Scene is 0"),
        ({"lights": [OFF, ("On", [8, 1e9])]}, ts.InvalidValueError, "does not fit in a half"),
        ({"lights": [OFF, ("On", [8, "1"])]}, TypeError, "weight of %Scene must be a float"),
        ({"light": []}, ts.InvalidValueError, "no member 'light'; it has 'state', 'flag'"),
        ([OFF], ts.InvalidValueError, "the value of %Scene needs 3 members, not 1"),
        (None, TypeError, "must be a dict or a sequence"),
    ],
)
def test_a_bad_value_is_refused_with_its_path(scene, x86, value, error, message):
    with pytest.raises(error, match=re.escape(message)):
        x86.pack(scene, value)


def test_a_missing_member_cannot_turn_one_variant_into_another(ctx, x86):
    inner = data.Struct(ctx, [("to", data.Ref(ctx, ctx.i8)), ("n", ctx.i64)])
    t = data.Enum(ctx, [("None", []), ("Some", [("value", inner)])])
    for value in ({}, {"value": {"n": 1}}):
        with pytest.raises(ts.InvalidValueError, match=r"^Some.value.to of .* is left out"):
            x86.pack(t, ("Some", value))


def test_bad_data_is_refused_with_its_path(ctx, scene, x86):
    zeros = x86.pack(scene, {})
    assert zeros == bytes(40) and x86.unpack(scene, zeros + b"more")["lights"] == [OFF, OFF]
    maybe = data.Enum(ctx, [("A", []), ("B", [("b", ctx.i1)]), ("C", [])])
    for t, given_bytes, message in [
        (scene, zeros[:39], "takes 40 bytes, but the data has only 39, so 'lights' is cut off"),
        (scene, b"\2" + zeros[1:], "state of %Scene has the tag 2, which is that of no variant"),
        (scene, b"\0\0\7" + zeros[3:], "flag of %Scene holds 7"),
        (maybe, b"\5", "has the tag 5"),
        (maybe, b"\3", "B.b of .* holds 3"),
    ]:
        with pytest.raises(ts.InvalidValueError, match=message):
            x86.unpack(t, given_bytes)
    with pytest.raises(TypeError, match="bytes or a buffer, not str"):
        x86.unpack(ctx.i8, "a")
    with pytest.raises(ts.UnsizedTypeError):
        x86.pack(ctx.identified("Later"), {})


def test_a_target_type_is_its_bytes(ctx, x86):
    t = ctx.literal([ctx.i8, ctx.target("spirv.Image")])
    assert x86.unpack(t, x86.pack(t, (1, b"abcdefgh"))) == (1, b"abcdefgh")


@pytest.mark.no_cover
def test_depth_is_no_limit(ctx, x86):
    t, value = nested(ctx.i8, 1500), 7
    for _ in range(1500):
        value = [value]
    assert x86.pack(t, x86.unpack(t, x86.pack(t, value))) == b"\7"
    with pytest.raises(
        TypeError, match=r"^0.0.0.0.0.0 [.]{3} .0.0.0.0.0.0 of .{80} must be an int"
    ):
        x86.pack(t, [value])


def test_what_is_too_large_is_refused(ctx, x86):
    with pytest.raises(ts.LimitError, match="the limit is 1,073,741,824"):
        x86.pack(nested(ctx.i8, 50, 2), {})
    for t in (nested(ctx.literal([]), 50, 2), ctx.array(ctx.literal([]), 2**60)):
        with pytest.raises(ts.LimitError, match="parts"):
            x86.unpack(t, b"")
    with pytest.raises(ts.LimitError):
        x86.pack(ctx.array(ctx.i64, 0), range(2**40))
