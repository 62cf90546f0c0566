import gc
import pickle
import weakref

import pytest
from hypothesis import given
from hypothesis import strategies as st

import typestore as ts
from tests.support import DEEP, nested, read
from typestore import strategies
from typestore.formats import llvm


@pytest.mark.parametrize(
    ("text", "size", "other", "other_size"),
    [
        ("{ i16, { double, double } }", 24, "e-p:32:32-f64:32:64", 20),
        ("{ i8, i128 }", 32, "e-i64:64", 24),
        ("<{ i8, i64, i16 }>", 11, "a:64", 11),
    ],
)
def test_known_sizes(ctx, x86, text, size, other, other_size):
    t = llvm.parse_type(ctx, text)
    assert (x86.alloc_size(t), ts.DataLayout(other).alloc_size(t)) == (size, other_size)


def test_holes_and_the_way_back_from_an_offset(ctx, x86):
    t = llvm.parse_type(ctx, "{ i8, [0 x i16], [2 x { i24, i8 }], <2 x i16>, <8 x i1>, i64, i8 }")
    assert x86.struct_layout(t) == ts.StructLayout(
        (0, 2, 4, 20, 24, 32, 40), 48, 8, ((1, 3), (25, 7), (41, 7))
    )
    assert x86.struct_layout(t) is x86.struct_layout(t)
    found = [x86.indices_at(t, offset) for offset in (0, 2, 14, 15, 16, 17, 22, 24, 47)]
    assert found == [(0, 0), None, (0, 2, 1, 0), None, (0, 2, 1, 1), None, (0, 3, 1), (0, 4), None]
    for outside in (-1, 48):
        with pytest.raises(ts.InvalidIndexError, match=f"byte {outside} is outside"):
            x86.indices_at(t, outside)


@given(strategies.data_layouts(), strategies.structs(sized=True), st.data())
def test_fields_and_holes_fill_a_struct_and_indices_lead_back(layout, struct, data):
    placed = layout.struct_layout(struct)
    assert sum(map(layout.alloc_size, struct.body)) + sum(n for _, n in placed.holes) == placed.size
    assert all(layout.indices_at(struct, offset) is None for offset, _ in placed.holes)
    if placed.size:
        offset = data.draw(st.integers(0, placed.size - 1))
        if indices := layout.indices_at(struct, offset):
            wrap = 2 ** layout._specification.pointer(0).index_bits
            within = (offset - layout.offset_of(struct, indices)) % wrap
            assert within < layout.store_size(ts.indexed_type(struct, indices))


def test_offsets_wrap_to_the_signed_index_width(ctx):
    layout = ts.DataLayout("p1:64:64:64:16")
    array = ctx.array(ctx.i32, 2)
    assert layout.offset_of(array, []) == 0
    assert layout.offset_of(array, [-1, 100]) == 392
    assert layout.offset_of(array, [4096], address_space=1) == -32768
    assert layout.offset_of(array, [2**60]) == -(2**63)


def test_a_scalable_size_needs_vscale(ctx, x86):
    vector = ctx.vector(ctx.i32, 4, scalable=True)
    pair = ctx.literal([vector, vector])
    assert x86.struct_layout(pair, vscale=1).size == 32
    assert x86.struct_layout(pair, vscale=3) == ts.StructLayout((0, 48), 96, 16, ())
    assert (x86.size_in_bits(vector, vscale=2), x86.alloc_size(ctx.i8, vscale=2)) == (256, 1)
    assert x86.offset_of(pair, [0, 0, 3]) == 12
    for query in (x86.alloc_size, x86.struct_layout, lambda t: x86.offset_of(t, [0, 1])):
        with pytest.raises(ts.UnsizedTypeError, match="vscale="):
            query(pair)
    with pytest.raises(ValueError, match="vscale must be from 1"):
        x86.alloc_size(vector, vscale=0)


@pytest.mark.parametrize(
    ("text", "path"),
    [
        ("%Outer", "%Outer field 2 → %Handle has no body"),
        ("{ [2 x %Handle] }", "{ [2 x %Handle] } field 0 → [2 x %Handle] element → %Handle has no"),
        ("void ()", "void () has no size"),
        ('{ target("x") }', 'field 0 → target("x") is a target type with no layout'),
        ("{ i8, <vscale x 1 x i8> }", "holds a scalable type, but not as vectors all of one type"),
        ("{ %Self }", "field 0 → %Self holds itself"),
    ],
)
def test_an_unsized_type_names_the_path(x86, text, path):
    ctx = read("%Handle = type opaque\n%Outer = type { i8, %Handle*, %Handle }")
    ctx.define("Self", [ctx.identified("Self")])
    with pytest.raises(ts.UnsizedTypeError) as caught:
        x86.alloc_size(llvm.parse_type(ctx, text))
    assert path in str(caught.value)


def test_an_answer_is_never_stale_and_keeps_no_context_alive(x86):
    ctx = read("%Handle = type opaque\n%Outer = type { i8, %Handle }")
    with pytest.raises(ts.UnsizedTypeError):
        x86.alloc_size(ctx.structs["Outer"])
    ctx.define("Handle", [ctx.i64])
    assert x86.alloc_size(ctx.structs["Outer"]) == 16
    watch = weakref.ref(ctx)
    del ctx
    gc.collect()
    assert watch() is None


def test_bad_indices(ctx, x86):
    t = llvm.parse_type(ctx, "{ i8*, <4 x i1> }")
    foreign = ctx.literal([ctx.i8]).fields[0]
    for indices, message in [
        ([0, 2], "index 1 is 2, but .* has 2 fields"),
        ([0, -1], "index 1 is -1"),
        ([0, 0, 0], "index 2 goes into i8\\*, which has no elements; load the pointer first"),
        ([0, 1, 1], "not whole bytes"),
        ([0, foreign], "index 1 is <Field 0 of { i8 }: i8>, but it goes into"),
        ([t.fields[0]], "put a 0 before it"),
    ]:
        with pytest.raises(ts.InvalidIndexError, match=message):
            x86.offset_of(t, indices)
    for call in (
        lambda: x86.offset_of(t, [0, True]),
        lambda: x86.alloc_size("i8"),
        lambda: x86.struct_layout(ctx.i8),
        lambda: ts.DataLayout(None),
    ):
        with pytest.raises(TypeError):
            call()


def test_a_size_past_64_bits_is_refused(ctx, x86):
    largest = ctx.array(ctx.i8, 2**61 - 1)
    assert x86.size_in_bits(largest) == 2**64 - 8
    huge = ctx.i16
    for _ in range(20_000):
        huge = ctx.array(huge, 2**64 - 1)
    for t in (ctx.literal([largest, ctx.i8]), huge):
        for query in (x86.size_in_bits, x86.alloc_size, lambda it: x86.offset_of(it, [0])):
            with pytest.raises(ts.LimitError, match=r"2\*\*64 bits"):
                query(t)
    assert (x86.abi_align(huge), x86.alloc_size(ctx.array(huge, 0))) == (2, 0)
    builder = ts.StructBuilder(ctx, "s")
    *_, last = [builder.add(largest) for _ in range(3)]
    with pytest.raises(ts.LimitError):
        x86.offset_of(builder.type, [0, last])


@pytest.mark.no_cover
def test_depth_and_doubling(ctx, x86):
    assert x86.alloc_size(nested(ctx.i8, 50, width=2)) == 2**50
    assert x86.indices_at(nested(ctx.i16, DEEP), 1) == (0,) * (DEEP + 1)


def test_a_layout_is_a_value(x86):
    again = pickle.loads(pickle.dumps(x86))
    assert (again, hash(again), repr(again)) == (x86, hash(x86), repr(x86))
    assert eval(repr(x86), vars(ts)) == x86
    assert x86 != ts.DataLayout("") and x86 != str(x86)


@pytest.mark.parametrize("triple", ["x86_64-linux-gnu", "wasm32", "s390x-ibm-linux"])
def test_a_triple_in_place_of_a_layout_is_sent_to_for_target(triple):
    with pytest.raises(ts.ParseError, match="for_target"):
        ts.DataLayout(triple)


def test_a_malformed_string_says_where_and_why():
    with pytest.raises(ts.ParseError, match=r"'i64:12' .* 8 times a power of two") as caught:
        ts.DataLayout("e-p:32:32-i64:12")
    assert caught.value.column == 11 and "for_target" not in str(caught.value)
    with pytest.raises(ts.ParseError, match="must be a number"):
        ts.DataLayout(f"i{'9' * 5_000_000}:8")
