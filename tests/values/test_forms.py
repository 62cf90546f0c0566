"""Offsets, open arrays, bytes, matrices, and members that are left out or not valid."""

import array
import ctypes
import mmap
import threading
from collections import OrderedDict, deque, namedtuple
from dataclasses import replace

import numpy as np
import pytest

import typestore as ts
from tests.support import nested
from typestore import c, data
from typestore.kinds import Parametric
from typestore.values.pieces import pieces_of

BIG = ts.DataLayout.for_target("s390x-linux-gnu")


def refused(match):
    return pytest.raises(ts.InvalidValueError, match=match)


def option(t):
    return data.Enum(t.context, [("None", []), ("Some", [("value", t)])])


@pytest.fixture
def packet(ctx):
    return data.Struct(ctx, [("id", ctx.i64), ("n", ctx.i16), ("items", ctx.array(ctx.i16, 0))])


def test_a_tail_keeps_its_zeros(x86, packet):
    for items in ([1, 0, 0], [0, 0, 0], [1, 0, 0, 0, 0]):
        assert x86.unpack(packet, x86.pack(packet, {"items": items}))["items"] == items
    assert x86.unpack(packet, x86.pack(packet, {"items": [1]}))["items"] == [1, 0, 0]
    assert x86.unpack(packet, bytes(19))["items"] == [0] * 4


def test_count_and_offset(ctx, packet):
    packed = b"xyz" + BIG.pack(packet, (7, 5, [1, 2, 3, 4, 0]))
    for count in range(6):
        wanted = {"id": 7, "n": 5, "items": [1, 2, 3, 4, 0][:count]}
        assert BIG.unpack(packet, packed, np.int8(3), count=count) == wanted
        assert BIG.unpack(packet, packed[: 13 + 2 * count], 3, count=count) == wanted
    assert BIG.unpack(packet, packed, offset=3) == wanted
    assert BIG.unpack(ctx.literal([ctx.i8, packet]), bytes(40), count=1)[1]["items"] == [0]
    for t, offset, count, message in [
        (packet, 3, 6, "a count of 6 takes 22 bytes, but the data has only 20"),
        (packet, 3, 10**30, "but the data has only 20"),
        (packet, 3, -1, "cannot be negative"),
        (packet, 8, None, "takes 16 bytes, but the data has only 15"),
        (ctx.i8, 0, 0, "i8 ends in no open array"),
        *[(ctx.i8, it, None, "must be from 0 to 23") for it in (-1, 24, 2**61, 2**70, -(2**70))],
    ]:
        with refused(message):
            BIG.unpack(t, packed, offset, count=count)
    for options in ({"offset": 1.0}, {"offset": None}, {"count": True}):
        with pytest.raises(TypeError, match="must be an int"):
            BIG.unpack(packet, packed, **options)
    empties = ctx.array(ctx.literal([]), 0)
    assert BIG.unpack(empties, BIG.pack(empties, [(), ()]), count=2) == [{}, {}]
    with pytest.raises(ts.LimitError, match="parts"):
        BIG.unpack(empties, b"", count=10**30)
    with pytest.raises(ts.LimitError, match="parts"):
        BIG.pack(empties, range(2**40))


def test_any_buffer_is_read_and_let_go(ctx, x86):
    for given in (array.array("b", [0, 0, 1, 0]), np.int8([0, 9, 0, 9, 1, 9, 0, 9])[::2]):
        assert x86.unpack(ctx.i16, given, 2) == 1
    with mmap.mmap(-1, 16) as mapped:  # It cannot be closed while it is viewed.
        mapped[9] = 2
        with refused("holds 2") as kept:
            x86.unpack(ctx.i1, mapped, 9)
    assert kept.value and mapped.closed


def test_other_containers(ctx, x86):
    t = data.Struct(ctx, [("x", ctx.i8), ("y", ctx.array(ctx.i8, 2))])
    pair = namedtuple("pair", "x y")
    for value in (
        OrderedDict(y=range(2, 4), x=1),
        pair(1, deque([2, 3])),
        {"y": [2, 3], "x": True},
    ):
        assert x86.pack(t, value) == b"\1\2\3"
    with refused("needs 2 members, not 3"):
        x86.pack(t, range(3))
    assert x86.pack(option(ctx.i1), ["Some", [True]]) == b"\1"
    assert x86.pack(data.Union(ctx, t.fields), [None, [5, 6]]) == b"\5\6"


@pytest.mark.parametrize("name", ["char", "signed char", "unsigned char"])
@pytest.mark.parametrize("triple", ["x86_64-linux-gnu", "aarch64-linux-gnu"])
def test_short_bytes_are_filled_and_plain_char_gives_bytes(ctx, name, triple):
    layout, t = ts.DataLayout.for_target(triple), c.Record(ctx, "R")
    text, rest = [c.Array(ctx, c.Scalar(ctx, name), it) for it in (6, None)]
    t.define([c.Member("text", text), c.Member("rest", rest)])
    shown = bytes if name == "char" else list
    for form in (bytes, bytearray, memoryview):
        packed = layout.pack(t, {"text": form(b"ab"), "rest": form(b"c\0")})
        assert packed == b"ab\0\0\0\0c\0"
    assert layout.unpack(t, packed) == {"text": shown(b"ab\0\0\0\0"), "rest": shown(b"c\0")}
    assert layout.unpack(ctx.array(text, 1), packed) == [shown(packed[:6])]
    with refused("text of struct R needs 6 elements, not 7"):
        layout.pack(t, {"text": b"1234567"})
    with refused("needs 6 elements, not 2"):
        layout.pack(t, {"text": [1, 2]})


def test_a_memoryview_of_any_shape(ctx):
    rows = memoryview(bytes(range(6))).cast("B", (2, 3))
    assert BIG.pack(ctx.array(ctx.array(ctx.i8, 3), 2), rows) == bytes(range(6))
    swapped = memoryview((ctypes.c_int16.__ctype_be__ * 2)())
    with pytest.raises(TypeError, match="is a memoryview of the format '>h'"):
        BIG.pack(ctx.array(ctx.i16, 2), swapped)


def test_short_bytes_are_still_checked_and_spaced(ctx, x86):
    spaced = ts.BufferLayout("std140").pack(ctx.array(ctx.i8, 3), b"\xff\1")
    assert spaced[::16] == b"\xff\1\0"
    with refused(r"\[1\] of .* is 0"):
        x86.pack(ctx.array(data.Int(ctx, 8, False, valid=(1, 255)), 2), b"a")
    with refused("contradicts"):
        x86.pack(data.Union(ctx, [("n", ctx.i16), ("s", ctx.array(ctx.i8, 2))]), [0x161, b"a"])


@pytest.mark.parametrize("row_major", [False, True])
@pytest.mark.parametrize("layout", [BIG, ts.BufferLayout("std140")], ids=["cpu", "gpu"])
def test_a_matrix_says_whether_it_is_columns_or_rows(ctx, layout, row_major):
    t, a = data.Matrix(ctx, ctx.f32, 2, 2, row_major), np.float32([[1, 2], [3, 4]])
    for value in ({"rows": a}, {"rows": a.tolist()}, {"columns": a.T}, list(a.T), ((1, 3), (2, 4))):
        assert layout.unpack(t, layout.pack(t, value)) == [[1, 3], [2, 4]]
    for outer, value in [
        *[(t, it) for it in (a, {}, {"cols": a}, {"rows": a, "columns": a})],
        (ctx.literal([t]), [a]),
        (ctx.array(t, 1), a[None]),
        (ctx.array(ctx.array(t, 1), 1), a[None, None]),
        (ctx.array(ctx.literal([t]), 1), a[None, None]),
    ]:
        with refused(r'give \{"columns": a\} or \{"rows": a\}'):
            layout.pack(outer, value)
    with refused("needs 3 rows, not 2"):
        layout.pack(data.Matrix(ctx, ctx.f32, 2, 3, row_major), {"rows": a})


def test_what_cannot_be_zero_cannot_be_left_out(ctx, x86):
    ref = data.Ref(ctx, ctx.i8)
    for inner, path in [
        (ref, "m"),
        (data.Int(ctx, 8, valid=(1, 5)), "m"),
        (ctx.array(data.Struct(ctx, [("n", ctx.i8), ("to", ref)]), 2), r"m\[0\].to"),
        (data.Enum(ctx, [("A", []), ("B", [])], values=[1, 2]), "m"),
        (data.Enum(ctx, [("A", [("to", ref)]), ("B", [])], data.Int(ctx, 8)), "m"),
        (data.Matrix(ctx, data.Int(ctx, 8, valid=(1, 5)), 2, 2), r"m\[0\]\[0\]"),
    ]:
        t = data.Struct(ctx, [("n", ctx.i8), ("m", inner)])
        with refused(f"^{path} of .* is left out"):
            x86.pack(t, {"n": 1})
    with refused("has no member 'mm'"):
        x86.pack(t, {"n": 1, "mm": 1})
    for inner in (
        option(ref),
        ctx.array(ref, 0),
        ctx.ptr,
        data.Union(ctx, [("r", ref), ("n", ctx.i8)]),
    ):
        assert not any(x86.pack(data.Struct(ctx, [("m", inner)]), {}))


@pytest.mark.parametrize(
    ("bits", "signed", "low", "high"),
    [
        (32, False, 1, 0x10FFFF),
        (8, True, -3, 3),
        (16, True, -9, -2),
        (128, False, 5, 2**100),
        (20, True, -1, 6),
    ],
)
def test_a_number_outside_its_range_is_refused_both_ways(ctx, bits, signed, low, high):
    t, plain = data.Int(ctx, bits, signed, valid=(low, high)), data.Int(ctx, bits, signed)
    for number in (low, high):
        for value in (("Some", {"value": number}), ("None", {})):
            assert BIG.unpack(option(t), BIG.pack(option(t), value)) == value
    for number in (low - 1, high + 1):
        with refused(rf"^\[1\] of .* is {number}, .* from {low} to {high}"):
            BIG.pack(ctx.array(t, 2), [low, number])
        with refused(rf"^\[1\] of .* holds {number}, which .* never holds"):
            BIG.unpack(ctx.array(t, 2), BIG.pack(ctx.array(plain, 2), [low, number]))


def test_a_ref_is_aligned_once_its_pointee_has_a_size(ctx, x86):
    later = ctx.identified("Later")
    t = option(data.Ref(ctx, later))
    packed = x86.pack(t, ("Some", [4]))
    later.set_body([ctx.i64])
    with refused(r"^Some.value of .* is 4, .* must be aligned to 8"):
        x86.pack(t, ("Some", [4]))
    with refused("holds 4, .* must be aligned to 8"):
        x86.unpack(t, packed)
    assert x86.unpack(t, x86.pack(t, ("Some", [2**64 - 8])))[1] == {"value": 2**64 - 8}


@pytest.mark.parametrize("has_tag", [False, True])
def test_the_never_type_has_no_value(ctx, x86, has_tag):
    never = data.Enum(ctx, [])
    variants = [("Ok", [("n", ctx.i8)]), ("Err", [("e", never)])]
    t = data.Enum(ctx, variants, data.Int(ctx, 8) if has_tag else None)
    assert x86.unpack(t, x86.pack(t, ("Ok", [5]))) == ("Ok", {"n": 5})
    with refused("never type"):
        x86.pack(t, ("Err", {}))
    if has_tag:
        with refused("never type|that of no variant"):
            x86.unpack(t, b"\1\0")
    for empty in (never, data.Struct(ctx, [("n", ctx.i8), ("e", never)]), ctx.array(never, 1)):
        with refused("never type"):
            x86.pack(empty, {})
        with refused("never type"):
            x86.unpack(empty, bytes(8))
    assert x86.unpack(ctx.array(never, 0), b"") == []


def test_discriminants(ctx):
    t = data.Enum(ctx, [("A", []), ("B", []), ("C", [])], values=[-2, 0, 1000])
    for name, packed in [("A", b"\xff\xfe"), ("B", b"\0\0"), ("C", b"\x03\xe8")]:
        assert BIG.pack(t, (name, {})) == packed and BIG.unpack(t, packed) == (name, {})
    for value in (("None", {}), ("Some", {"value": ("A", {})})):
        assert BIG.unpack(option(t), BIG.pack(option(t), value)) == value
    with refused("has the tag -1, which is that of no variant"):
        BIG.unpack(t, b"\xff\xff")


class Careless(Parametric, kind="test.values.careless"):
    """An enum whose tag lies in a member that may have any value."""

    def lower_for(self, layout):
        found = layout.type_layout(option(self.context.i1))
        number = ts.MemberLayout("n", self.context.i8, 0, 8)
        return replace(found, variants=[found.variants[0], ts.VariantLayout("N", [number], None)])


def test_a_member_cannot_give_the_tag_another_variants_value(ctx, x86):
    t = Careless(ctx)
    both = data.Union(ctx, [("e", t), ("n", ctx.i8)])
    assert x86.pack(t, ("N", [1])) == x86.pack(both, [("N", [1]), 1]) == b"\1"
    for outer, value in [(t, ("N", [2])), (t, ("N", [3])), (both, [("N", [2]), 2])]:
        with refused("N of .* would not be read as that variant"):
            x86.pack(outer, value)


def test_a_field_that_is_named_later_is_a_key_from_then_on(ctx, x86):
    plain = ctx.define("S", [ctx.i8])
    assert x86.unpack(plain, b"\1") == (1,)
    other = ts.Context()
    other.define("S", [other.i8], field_names=["x"])
    ts.link(ctx, other)
    assert x86.unpack(plain, b"\1") == {"x": 1}


@pytest.mark.no_cover
def test_a_deep_value_needs_no_stack_to_pack_fail_or_be_freed():
    def work():
        t, value = nested(data.Ref(ctx := ts.Context(), ctx.i8), 3000), 8
        for _ in range(3000):
            value = [value]
        BIG.pack(t, value)
        for call, given in [(BIG.pack, {}), (BIG.unpack, bytes(8))]:
            with refused("never holds|left out"):
                call(t, given)
        done.append(True)

    done, size = [], threading.stack_size(512 * 1024)
    try:
        thread = threading.Thread(target=work)
        thread.start()
        thread.join()
    finally:
        threading.stack_size(size)
    assert done


def test_threads_share_a_plan(ctx):
    t = ctx.array(option(data.Struct(ctx, [("a", ctx.i32), ("b", ctx.i1)])), 20)
    results = []

    def work(number):
        value = [("Some", {"value": {"a": number, "b": True}}), ("None", {})] * 10
        results.append(all(BIG.unpack(t, BIG.pack(t, value)) == value for _ in range(30)))

    threads = [threading.Thread(target=work, args=[it]) for it in range(4)]
    for step in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            step(thread)
    assert results == [True] * 4


def test_a_long_run_of_zeros_is_one_piece(ctx, x86):
    t = ctx.literal([ctx.i8, ctx.array(ctx.i8, 2**25 - 1), ctx.ptr, ctx.i16, ctx.i16, ctx.i32])
    first, zeros, symbol, last = pieces_of(x86, t, {0: 1, 2: "name", 4: 7}, str)
    assert (first, zeros, last) == (b"\1", 2**25 - 1, b"\0\0\7" + bytes(5))
    assert (symbol.offset, symbol.size, symbol.value) == (2**25, 8, "name")


def test_a_union_may_use_the_spare_bits_of_a_narrow_integer(ctx):
    t = data.Union(ctx, [("narrow", ctx.integer(20)), ("all", ctx.i32), ("flag", ctx.i1)])
    assert BIG.pack(t, BIG.unpack(t, b"\xf1\2\3\4")) == b"\xf1\2\3\4"
    with refused("^flag of .* contradicts"):
        BIG.pack(t, {"flag": True, "all": 3 << 24})
