"""The layouts of `typestore.data`: against rustc, and as they must stay."""

from dataclasses import replace
from itertools import pairwise

import pytest
import xxhash
from hypothesis import given, settings
from llvmlite import ir

import typestore as ts
from tests.data.rust import TRIPLES, from_json, measured
from tests.data.values import drawn_types
from tests.support import cases
from tests.test_growth import growth
from typestore import c, data
from typestore.interop.llvmlite import debug_type, load_variant, member_address, store_variant
from typestore.kinds import Identified, Parametric
from typestore.strategies import data_layouts, data_types


def option(t, others=1):
    nones = [(f"None{at or ''}", []) for at in range(others)]
    return data.Enum(t.context, [*nones, ("Some", [("value", t)])])


def extent(t, layout):
    return layout.alloc_size(t), layout.abi_align(t)


def placed(t, layout):
    """All that compiled code depends on."""
    found = layout.type_layout(t)
    places = [it.offset_in_bits // 8 for it in found.all_members]
    tag = found.tag and found.tag.size_in_bits
    return found.size, places, tag, [it.tag_value for it in found.variants]


def test_the_corpus_has_rustcs_sizes_and_its_offsets_never_change(ctx):
    digest = xxhash.xxh64()
    for case in cases("sum_types"):
        t = from_json(ctx, case["type"])
        for triple, expected in case["layouts"].items():
            layout = ts.DataLayout.for_target(triple)
            assert extent(t, layout) == tuple(expected), case["id"]
            digest.update(repr(placed(t, layout)).encode())
    assert digest.hexdigest() == "9316e90d4b00fd79"  # Compiled code depends on it. Never update it.


@pytest.mark.parametrize("triple", TRIPLES)
def test_generated_types_have_rustcs_sizes(triple, tmp_path):
    layout, types = ts.DataLayout.for_target(triple), list(drawn_types())
    for number, t in enumerate(drawn_types()):  # Whether the bytes fit tells where the niche is.
        room = (
            t.context.array(t.context.i1, 0),
            t.context.array(data.Int(t.context, 8), number % 24),
        )
        types.append(
            data.Enum(t.context, [("A", [("a", t)]), ("B", list(zip("ab", room, strict=True)))])
        )
    for t, expected in zip(types, measured(types, triple, tmp_path), strict=True):
        assert extent(t, layout) == expected, t


X86, S390X, I686, WASM = "x86_64-linux-gnu", "s390x-linux-gnu", "i686-linux-gnu", "wasm32"
MIXED = {"struct": ["u8", "u64", "bool", "u16", "ref"], "reorder": True, "align": None}
SHAPE = {"enum": [["f64"], ["u32", "u8"], []], "tag": None}
BEHIND = {"enum": [["u16"], ["u64", "u32", "bool"], []], "tag": None}
PINNED = [
    (MIXED, X86, (24, [18, 0, 19, 16, 8], None, [])),
    (MIXED, I686, (16, [14, 0, 15, 12, 8], None, [])),
    (MIXED, WASM, (16, [14, 0, 15, 12, 8], None, [])),
    (SHAPE, X86, (16, [0, 8, 4, 1], 8, [0, 1, 2])),
    (SHAPE, I686, (12, [0, 4, 4, 1], 8, [0, 1, 2])),
    (BEHIND, S390X, (16, [0, 2, 8, 4, 1], 8, [0, 1, 2])),
    ({"enum": [[], ["u32"]], "tag": None}, S390X, (8, [0, 4], 32, [0, 1])),
    ({"enum": [[], ["bool"], []], "tag": None}, X86, (1, [0, 0], 8, [2, None, 4])),
    ({"enum": [["u32"], ["u32", "ref"]], "tag": None}, WASM, (8, [0, 4, 4, 0], 32, [0, None])),
    ({"enum": [["u8", "u32"]], "tag": None}, X86, (8, [4, 0], None, [None])),
    ({"enum": [["u8"], ["u8", "u64"]], "tag": "u16"}, I686, (16, [0, 4, 4, 8], 16, [0, 1])),
]


@pytest.mark.parametrize(("form", "triple", "expected"), PINNED)
def test_a_released_layout_never_changes(ctx, form, triple, expected):
    assert placed(from_json(ctx, form), ts.DataLayout.for_target(triple)) == expected


@settings(max_examples=settings().max_examples // 2)
@given(data_types(), data_layouts())
def test_on_any_layout_members_are_aligned_and_apart(t, layout):
    found = layout.type_layout(t)
    for members, value in [it[1:] for it in found.variants] or [(found.members, None)]:
        used = [*members, *[found.tag] * (value not in (None, -1))]
        spans = sorted((it.offset_in_bits, it.size_in_bits) for it in used if it.size_in_bits)
        is_apart = all(sum(one) <= other[0] for one, other in pairwise(spans))
        assert is_apart or found.category == "union"
        for it in members:
            align = it.align or layout.abi_align(it.type)
            assert it.offset_in_bits // 8 % align == 0 == found.align % align
    assert found.size % found.align == 0


class Char(Parametric, kind="test.data.char"):
    def lower_for(self, layout):
        whole = layout.type_layout(data.Int(self.context, 32, False))
        return replace(whole, unused_values=range(0x110000, 2**32))


class Named(Identified[ts.Type], kind="test.data.named"):
    name: str

    def lower(self):
        return self.body


class Overlaid(Parametric, kind="test.data.overlaid"):
    lender: int | None = None

    def lower_for(self, layout):
        members = [("flag", self.context.i1, 0, 8), ("all", self.context.i16, 0, 16)]
        members = [ts.MemberLayout(*it) for it in members]
        return ts.TypeLayout(2, 2, members, niche_member=self.lender)


def record(ctx, name, *members, union=False):
    made = c.Record(ctx, name, union)
    made.define(members)
    return made


def test_a_niche_is_found_through_every_family_of_types(ctx, x86):
    flag, named = c.Scalar(ctx, "_Bool"), Named(ctx, "n")
    named.set_body(ctx.literal([ctx.i32, data.Ref(ctx, named)], packed=True))
    number = c.Member("n", c.Scalar(ctx, "int"))
    with_niche = [
        *(Char(ctx), named, ctx.define("S", [ctx.i64, ctx.array(ctx.literal([ctx.i1]), 3)])),
        record(ctx, "a", number, c.Member("flags", c.Array(ctx, flag, 2))),
    ]
    without = [
        *(ctx.ptr, ctx.vector(ctx.i1, 8), ctx.array(ctx.i1, 0), data.Int(ctx, 1, False)),
        *(data.Union(ctx, [("a", ctx.i1)]), Overlaid(ctx), Overlaid(ctx, 0)),
        record(ctx, "b", c.Member("bit", flag, bits=1)),
        record(ctx, "c", number, c.Member("rest", c.Array(ctx, flag, None))),
        record(ctx, "d", c.Member("flag", flag), union=True),
    ]
    for t in (*with_niche, *without):
        assert (x86.alloc_size(option(t)) == x86.alloc_size(t)) == (t in with_niche), t
    assert x86.pack(option(Char(ctx)), ("None", {})) == (0x110000).to_bytes(4, "little")
    with pytest.raises(ts.InvalidTypeError, match="niche_member is not the position"):
        x86.alloc_size(Overlaid(ctx, 2))


def test_a_niche_and_a_tag_hold_only_so_many_variants(ctx, x86):
    assert [x86.alloc_size(option(ctx.i1, it)) for it in (254, 255, 256)] == [1, 2, 4]
    assert [x86.alloc_size(option(data.Ref(ctx, ctx.i8), it)) for it in (1, 2)] == [8, 16]


def test_a_ref_lowers_nothing_behind_it(ctx, x86):
    class Never(Parametric, kind="test.data.never"):
        def lower(self):
            raise AssertionError

    t = option(data.Ref(ctx, Never(ctx)))
    assert x86.type_layout(t).member("Some.value").size_in_bits == 8 * x86.alloc_size(t) == 64


def test_a_struct_follows_the_rules_of_a_buffer(ctx):
    fields = [("a", ctx.vector(ctx.f32, 3)), ("b", data.Int(ctx, 32, False))]
    t = data.Struct(ctx, [*fields, ("c", ctx.array(ctx.f32, 2))])
    found = [placed(t, ts.BufferLayout(it))[:2] for it in ("std140", "std430", "scalar")]
    assert found == [(48, [0, 12, 16]), (32, [0, 12, 16]), (24, [0, 12, 16])]


@pytest.mark.parametrize("is_nested", [False, True])
def test_an_array_with_no_count_stays_last_when_fields_are_moved(ctx, x86, is_nested):
    tail = c.Array(ctx, ctx.i32, None)
    tail = data.Struct(ctx, [("n", ctx.i32), ("rest", tail)]) if is_nested else tail
    fields = [("len", ctx.i16), ("items", tail)]
    assert placed(data.Struct(ctx, fields, reorder=True), x86)[1] == [0, 4]
    assert placed(data.Enum(ctx, [("only", fields)]), x86)[1] == [0, 4]


def test_asking_for_the_offsets_of_a_wide_struct_again_costs_a_lookup(x86):
    def work(size):
        ctx = ts.Context()
        t = data.Struct(ctx, [(f"f{at}", ctx.i32) for at in range(size)])
        assert [x86.struct_layout(t).offsets[at] for at in range(size)][-1] == 4 * size - 4
        assert x86.struct_layout(t) is x86.struct_layout(t)

    assert growth(work) < 4.3


def test_a_subclass_can_change_the_layout_that_it_inherits(ctx, x86):
    class Marked(data.Struct, kind="test.data.marked"):
        def lower_for(self, layout):
            found = super().lower_for(layout)
            return replace(found, members=[replace(it, name="x") for it in found.members])

    assert x86.type_layout(Marked(ctx, [("a", ctx.i32)])).member("x").size_in_bits == 32
    variant = x86.type_layout(option(ctx.i8)).variants[0]
    assert replace(variant, name="Nothing") == ts.VariantLayout("Nothing", (), 0)


def test_a_ref_on_an_amd_gpu_leaves_zero_to_be_an_address_of_the_stack(ctx):
    gpu = ts.DataLayout.for_target("amdgcn-amd-amdhsa")
    assert placed(option(data.Ref(ctx, ctx.i8, 5)), gpu) == (4, [0, 0], 32, [2**32 - 1, None])
    assert placed(option(data.Ref(ctx, ctx.i8, 1)), gpu) == (8, [0, 0], 64, [0, None])


def many(count):
    return [(f"V{at}", []) for at in range(count)]


BAD = [
    (lambda x: data.Struct(x, [("a", x.i8), ("a", x.i8)]), "a struct has 2 fields named 'a'"),
    (lambda x: data.Union(x, [("a", x.i8), ("a", x.f32)]), "a union has 2 fields named 'a'"),
    (lambda x: data.Enum(x, [("A", [("a", x.i8)] * 2)]), "variant 'A' has 2 fields named 'a'"),
    (lambda x: data.Enum(x, [("A", []), ("A", [])]), "an enum has 2 variants named 'A'"),
    (lambda x: data.Enum(x, [], data.Int(x, 8)), "no variants has no value, and so no tag"),
    (lambda x: data.Enum(x, many(3), values=[1, 2, 1]), "'V0' and 'V2' both have the value 1"),
    (lambda x: data.Enum(x, many(2), values=[1]), "1 values for 2 variants"),
    (lambda x: data.Enum(x, many(2), data.Int(x, 8), [0, 128]), "'V1' has the value 128, which"),
    (lambda x: data.Enum(x, many(2), data.Int(x, 8, False), [-1, 0]), "'V0' has the value -1"),
    (lambda x: data.Enum(x, many(2), values=[0, 2**128]), "'V1' needs more than 128 bits"),
    (lambda x: data.Enum(x, many(2), values=[-1, 2**127]), "too far apart"),
    (lambda x: data.Enum(x, many(2), data.Int(x, 8, valid=(0, 1))), "tag cannot have `valid`"),
    (lambda x: data.Int(x, 8, valid=(2, 1)), "low end, 2, is above its high end, 1"),
    (lambda x: data.Int(x, 8, valid=(0, 128)), "cannot hold in 8 bits"),
    (lambda x: data.Int(x, 8, False, (-1, 1)), "cannot hold in 8 bits"),
    (lambda x: data.Struct(x, [], pack=3), "pack must be a power of two"),
    (lambda x: data.Union(x, [], pack=0), "pack must be a power of two"),
    (lambda x: data.Struct(x, [], align=8, pack=2), "a struct cannot have both pack and align"),
    (lambda x: data.Union(x, [], align=8, pack=2), "a union cannot have both pack and align"),
    (lambda x: data.Ref(x, x.i8, -1), "address space must be from 0"),
    (lambda x: data.Vector(x, x.i8, 0), "count must be from 1"),
    (lambda x: data.Vector(x, x.literal([]), 2), "holds numbers or pointers"),
    (lambda x: data.Enum(x, [("", [])]), "the name of variant 0 of an enum is empty"),
    (lambda x: data.Enum(x, many(257), data.Int(x, 8, False)), "257 variants.* only 256"),
    (lambda x: data.Enum(x, many(129), data.Int(x, 8)), "129 variants.* only 128"),
    (lambda x: data.Enum(x, many(2), data.Int(x, 3)), "whole bytes, not i3"),
    (lambda x: data.Struct(x, [("a", x.void)]), "field 'a' of a struct cannot be void"),
    (lambda x: data.Struct(x, [], align=3), "power of two"),
    (lambda x: data.Int(x, 0), "from 1 to"),
]
WRONG_CLASS = [
    (lambda x: data.Struct(x, [x.i8]), r"field 0 of a struct must be \(name, type\)"),
    (lambda x: data.Struct(x, [(x.i8, "a")]), "the name of field 0"),
    (lambda x: data.Struct(x, "ab"), "must be a list"),
    (lambda x: data.Enum(x, ["A", "B"]), r"variant 0 of an enum must be \(name, fields\)"),
    (lambda x: data.Enum(x, [("A", x.i8)]), "the fields of variant 'A'"),
    (lambda x: data.Enum(x, many(1), x.i8), "tag must be an? Int"),
    (lambda x: data.Int(x, True), "bits must be of class int"),
    (lambda x: data.Int(x, 8, valid=1), "valid must be a pair"),
    (lambda x: data.Enum(x, many(1), values=["1"]), "the value of variant 'V0'"),
    (lambda x: data.Ref(x, None), "the pointee"),
]


@pytest.mark.parametrize(("make", "message"), BAD + WRONG_CLASS)
def test_bad_arguments(ctx, make, message):
    with pytest.raises(ts.InvalidTypeError if (make, message) in BAD else TypeError, match=message):
        make(ctx)


def test_a_tag_as_wide_as_a_pointer_may_be_too_narrow_on_one_target(ctx, x86):
    t = data.Enum(ctx, many(129), data.Int(ctx, None))
    assert x86.alloc_size(t) == 8
    with pytest.raises(ts.InvalidTypeError, match="only 128"):
        ts.DataLayout("p:8:8").alloc_size(t)


def test_an_enum_that_holds_itself(ctx, x86):
    t = Named(ctx, "List")
    t.set_body(option(data.Struct(ctx, [("rest", t)], reorder=True)))
    with pytest.raises(ts.UnsizedTypeError, match=r"'List'.* → .*holds itself by value"):
        x86.alloc_size(t)
    assert not t.is_sized


DOUBLINGS = {
    "struct": lambda t: data.Struct(t.context, [("a", t), ("b", t)], reorder=True),
    "union": lambda t: data.Union(t.context, [("a", t), ("b", t)]),
    "enum": lambda t: data.Enum(t.context, [("A", [("a", t), ("b", t)]), ("B", [("a", t)])]),
}


@pytest.mark.parametrize("kind", DOUBLINGS)
def test_fifty_doublings(ctx, x86, kind):
    t = ctx.i1
    for _ in range(50):
        t = DOUBLINGS[kind](t)
    assert x86.alloc_size(t) == (1 if kind == "union" else 2**50)
    assert len(str(t)) < 400
    with pytest.raises(ts.LimitError if kind == "union" else ts.InvalidValueError):
        x86.unpack(t, b"\0")


def test_the_work_for_an_enum_grows_as_its_variants_do(x86):
    def work(size):
        ctx, module = ts.Context(), ir.Module(context=ir.Context())
        # A wide integer takes more work than a narrow one, so each size has the same mix.
        fields = [
            [("a", data.Int(ctx, 129 + at)), ("b", data.Int(ctx, 1 + at % 50))]
            for at in range(size)
        ]
        t = data.Enum(ctx, [(f"V{at}", it) for at, it in enumerate(fields)])
        function = ir.Function(module, ir.FunctionType(ir.VoidType(), [ir.PointerType()]), "f")
        builder, (pointer,) = ir.IRBuilder(function.append_basic_block()), function.args
        debug_type(module, x86, t)
        for name, _ in t.variants:
            assert x86.unpack(t, x86.pack(t, (name, {})))[0] == name
            store_variant(builder, x86, t, pointer, name)
            member_address(builder, x86, t, pointer, f"{name}.a")
            load_variant(builder, x86, t, pointer)

    assert growth(work) < 4.3


def test_a_type_that_a_subclass_adds_to_its_key_takes_no_room(ctx, x86):
    def marked(base):
        class Marked(base, kind=f"test.marked.{base.__name__}"):
            marker: ts.Type | None = None

        return Marked

    u8, marker = data.Int(ctx, 8, False), ctx.array(ctx.i64, 9)
    fields = [("a", u8), ("b", ctx.i16)]
    for base, parts, options in [
        (data.Struct, fields, {}),
        (data.Union, fields, {}),
        (data.Enum, [("A", fields), ("B", [])], {"tag": u8}),
    ]:
        plain, derived = (
            base(ctx, parts, **options),
            marked(base)(ctx, parts, **options, marker=marker),
        )
        assert x86.type_layout(derived) == x86.type_layout(plain)
    record = marked(c.Record)(ctx, "r", marker=marker)
    record.define([c.Member("a", c.Scalar(ctx, "char")), c.Member("b", c.Scalar(ctx, "short"))])
    assert x86.struct_layout(record).offsets == (0, 2) and x86.alloc_size(record) == 4


@pytest.mark.parametrize(
    "width, change, message",
    [
        (32, {"unused_values": range(-1, 0)}, "a negative number in unused_values"),
        (8, {"unused_values": range(3, -2, -1)}, "a negative number in unused_values"),
        (20, {"valid": (0, 2**20)}, "a number in `valid` or `enumerators` that it cannot hold"),
    ],
)
def test_a_kind_cannot_promise_numbers_that_its_type_lacks(ctx, x86, width, change, message):
    class Number(Parametric, kind="test.promising"):
        def lower_for(self, layout):
            return replace(layout.type_layout(ctx.integer(width)), **change)

    with pytest.raises(ts.InvalidTypeError, match=message):
        x86.alloc_size(Number(ctx))
