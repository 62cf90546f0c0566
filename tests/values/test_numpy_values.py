"""A numpy array that is laid out as its type is copied. Any other gives the same bytes."""

import random
import sys

import numpy as np
import pytest

import typestore as ts
from tests.data.values import drawn_types, value_of
from tests.support import collector_off
from typestore import c, data
from typestore.interop.numpy import to_dtype
from typestore.values import numpy_values

BIG = ts.DataLayout.for_target("s390x-linux-gnu")
LITTLE = ts.DataLayout.for_target("x86_64-linux-gnu")


@collector_off()
def calls_in(layout, t, value):
    """Compiled code makes no calls that Python sees, but a walked array is at least listed."""
    events = []
    sys.setprofile(lambda _, event, function: events.append(getattr(function, "__name__", "")))
    try:
        layout.pack(t, value)
    finally:
        sys.setprofile(None)
    assert "tolist" not in events
    return len(events)


@pytest.mark.parametrize(
    "layout",
    [LITTLE, BIG, *map(ts.BufferLayout, ("std140", "scalar"))],
    ids=["little", "big", "std140", "scalar"],
)
def test_the_right_dtype_is_copied_with_zero_in_its_padding(ctx, layout):
    fields = [("at", ctx.vector(ctx.f32, 3)), ("n", data.Int(ctx, 16, valid=(-1, 9)))]
    fields += [("turn", data.Matrix(ctx, ctx.f32, 2, 3, True)), ("ids", ctx.array(ctx.i32, 2))]
    particle = data.Struct(ctx, fields)
    t = data.Struct(ctx, [("count", ctx.i32), ("items", ctx.array(particle, 0))])
    one = {"at": [1, 2, 3], "n": 4, "turn": [[5, 6, 7], [8, 9, 10]], "ids": [11, 12]}
    full = {"at": [-0.1] * 3, "n": -1, "turn": [[-0.1] * 3] * 2, "ids": [-1, -1]}
    pairs = zip(layout.pack(particle, one), layout.pack(particle, full), strict=True)
    dirty = bytes([it if used else 0xAA for it, used in pairs])
    array = np.frombuffer(dirty * 400, to_dtype(particle, layout))
    assert layout.pack(t, {"items": array[::2]}) == layout.pack(t, {"items": [one] * 200})
    assert calls_in(layout, t, {"items": array}) < 2 * calls_in(layout, t, {"items": array[:4]})
    array = array.copy()
    array["n"][300] = 10
    with pytest.raises(ts.InvalidValueError, match=r"^items\[300\].n of .* is 10"):
        layout.pack(t, {"items": array})


def test_numbers_text_and_anonymous_members_are_copied(ctx):
    inner, t = c.Record(ctx, "inner", True), c.Record(ctx, "R")
    inner.define([c.Member("f", c.Scalar(ctx, "float")), c.Member("b", c.Scalar(ctx, "_Bool"))])
    text, pair = c.Array(ctx, c.Scalar(ctx, "char"), 4), c.Scalar(ctx, "float _Complex")
    t.define([c.Member("s", text), c.Member(None, inner), c.Member("z", pair)])
    fields = {"s": ("S4", 0), "f": ("<f4", 4), "b": ("?", 4), "z": ("<c8", 8)}
    records = np.frombuffer(LITTLE.pack(t, {"s": b"ab", "f": 0.1, "z": 1j}) * 50, np.dtype(fields))
    for element, array in [(t, records), (ctx.array(ctx.f64, 3), np.ones((50, 3), "<f8"))]:
        whole = ctx.array(element, 0)
        assert LITTLE.pack(whole, array) == array.tobytes()
        assert calls_in(LITTLE, whole, array) < 2 * calls_in(LITTLE, whole, array[:2])


@pytest.mark.parametrize("layout", [LITTLE, BIG], ids=["little", "big"])
def test_generated_types_come_back_from_numpy(layout):
    rng = random.Random(0)
    for t in [it for it in drawn_types()[:80] if layout.alloc_size(it)]:
        whole = t.context.array(t, 2)
        packed = layout.pack(whole, [value_of(t, layout, rng) for _ in range(2)])
        array = np.frombuffer(packed, to_dtype(t, layout))
        assert layout.pack(whole, array) == packed
        assert layout.pack(t, array[1]) == packed[layout.alloc_size(t) :]


def test_another_dtype_is_converted_by_name(ctx):
    t = data.Struct(ctx, [("a", ctx.i16), ("m", data.Matrix(ctx, ctx.f32, 2, 2, True))])
    wanted = LITTLE.pack(t, {"a": 1, "m": {"rows": [[2, 3], [4, 5]]}})
    for fields in (
        [("a", "<i2"), ("m", "<f4", (2, 2))],
        [("m", "<f4", (2, 2)), ("a", "<i4")],
        to_dtype(t, BIG),
    ):
        array = np.zeros(1, fields)
        array["a"], array["m"] = 1, [[2, 3], [4, 5]]
        assert LITTLE.pack(ctx.array(t, 1), array) == wanted
    swapped = np.array([(1, 2)], [("y", "i1"), ("x", "i1")])
    assert (
        LITTLE.pack(ctx.array(data.Struct(ctx, [("x", ctx.i8), ("y", ctx.i8)]), 1), swapped)
        == b"\2\1"
    )


def test_a_copy_is_checked(ctx):
    choice = data.Enum(ctx, [("A", []), ("B", [("n", ctx.i8)])])
    for element, array, message in [
        (data.Ref(ctx, ctx.i32), np.uint64([4, 0]), "is 0"),
        (data.Ref(ctx, ctx.i32), np.uint64([4, 6]), "aligned to 4"),
        (ctx.i8, np.uint8([1, 200]), "is 200"),
        (choice, np.frombuffer(b"\0\0\2\0", to_dtype(choice, LITTLE)), "has the tag 2"),
    ]:
        with pytest.raises(ts.InvalidValueError, match=rf"^\[1\] of .*{message}"):
            LITTLE.pack(ctx.array(element, 2), array)
    assert LITTLE.pack(ctx.array(ctx.i1, 2), np.uint8([0, 7]).view(bool)) == b"\0\1"
    with pytest.raises(TypeError, match=r"^\[1\] of .* must be an int"):
        LITTLE.pack(ctx.array(ctx.i8, 2), np.ma.array(np.int8([1, 2]), mask=[0, 1]))
    with pytest.raises(TypeError, match="must be a pair"):
        BIG.pack(choice, np.zeros((), [("tag", "i1"), ("A", "i1")]))


def test_a_deep_record_is_walked_down_to_where_it_is_shallow(ctx):
    t = ctx.i16
    for _ in range(numpy_values._MAX_DEPTH + 5):
        t = ctx.literal([t])
    assert BIG.pack(t, np.frombuffer(b"\1\2", to_dtype(t, BIG))[0]) == b"\1\2"


def test_a_wide_float_keeps_every_bit(ctx):
    choice = data.Enum(ctx, [("A", []), ("B", [])])
    t = ctx.array(data.Struct(ctx, [("q", ctx.f128), ("e", choice)]), 1)
    packed = BIG.pack(t, [{"q": 2**100 + 1, "e": ("B", {})}])
    assert BIG.pack(t, np.frombuffer(packed, to_dtype(t.element, BIG))) == packed


@pytest.mark.parametrize(
    "fields",
    [
        {"n": ("<u2", 0), "xs": (("i1", 2), 2), "z": ("<c8", 4)},
        {"n": ("<i2", 2), "xs": (("i1", 2), 0), "z": ("<c8", 4)},
        {"n": ("<i2", 0), "xs": (("<i2", 2), 2), "z": ("<c8", 6)},
        {"n": ("<i2", 0), "xs": (("i1", 2), 2), "z": ("<c16", 4)},
        {"n": ("<i2", 0), "xs": (("i1", 2), 2), "z": (">c8", 4)},
    ],
)
def test_a_dtype_that_differs_in_one_thing_is_not_copied(ctx, fields):
    members = [("n", ctx.i16), ("xs", ctx.array(ctx.i8, 2)), ("z", c.Scalar(ctx, "float _Complex"))]
    t, array = ctx.array(data.Struct(ctx, members), 2), np.zeros(2, fields)
    array["n"], array["xs"], array["z"] = 1, (2, 3), 4 + 5j
    assert LITTLE.pack(t, array) == LITTLE.pack(t, [(1, (2, 3), 4 + 5j)] * 2)
