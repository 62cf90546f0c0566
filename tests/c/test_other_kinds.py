"""LLVM's types and users' kinds in C: each is laid out and passed as its twin in C is."""

import re
from dataclasses import replace
from itertools import count, product
from random import Random

import pytest
from llvmlite import ir

import typestore as ts
from tests.c.clang import TRIPLES, drawn_calls
from tests.c.programs import optimized
from typestore import c
from typestore.formats import llvm
from typestore.interop import llvmlite as interop
from typestore.kinds import Parametric

X86 = c.Abi.for_target(TRIPLES[0])
NAMES = {"i1": "_Bool", "i8": "signed char", "i16": "short", "i32": "int", "i64": "long long"}
every_target = pytest.mark.parametrize("triple", TRIPLES)
_numbers = count()


class Mirror(Parametric, kind="test.other.mirror"):
    """The layout of a C type, from a kind that C knows nothing about."""

    of: ts.Type

    def lower_for(self, layout):
        found, ctx = layout.type_layout(self.of), self.context
        members = [it._replace(type=Mirror(ctx, it.type)) for it in found.members]
        if found.category == "struct" and all(it.size_in_bits for it in members):
            members.reverse()
        element = Mirror(ctx, found.element) if found.category == "array" else None
        return replace(found, members=members, element=element)


class Tagged(Parametric, kind="test.other.tagged"):
    """An enum with the offsets of `struct { tag; union { struct { ... } ...; }; }`."""

    twin: c.Record

    def lower_for(self, layout):
        found, variants = layout.type_layout(self.twin), []
        tag, union = found.members
        for n, it in enumerate(union.type.members):
            members = [
                found.member(f"{union.name}.{it.name}.{field.name}") for field in it.type.members
            ]
            variants.append(ts.VariantLayout(it.name, members, n))
        variants.append(ts.VariantLayout("Empty", [], len(variants)))
        return ts.TypeLayout(found.size, found.align, category="enum", tag=tag, variants=variants)


class Option(Parametric, kind="test.other.option"):
    """Its tag is the first bytes of the item."""

    item: ts.Type
    tag: ts.Type

    def lower_for(self, layout):
        size, align = layout.alloc_size(self.item), layout.abi_align(self.item)
        some = ts.VariantLayout("Some", [ts.MemberLayout("value", self.item, 0, 8 * size)], None)
        tag = ts.MemberLayout(None, self.tag, 0, 8 * layout.alloc_size(self.tag))
        variants = [ts.VariantLayout("None", [], 2), some]
        return ts.TypeLayout(size, align, category="enum", tag=tag, variants=variants)


def record(types, union=False, **options):
    made = c.Record(types[0].context, f"T{next(_numbers)}", union)
    made.define([c.Member(f"m{n}", t) for n, t in enumerate(types)], **options)
    return made


def drawn_pair(ctx, random, depth=2):
    """An LLVM type and its twin."""
    if depth and random.random() < 0.25 * depth + 0.1:
        pairs = [drawn_pair(ctx, random, depth - 1) for _ in range(random.choice([1, 1, 2, 2, 3]))]
        if random.random() < 0.25:
            (t, twin), length = pairs[0], random.randint(1, 3)
            pairs[0] = ctx.array(t, length), c.Array(ctx, twin, length)
        (fields, twins), packed = zip(*pairs, strict=True), random.random() < 0.15
        return ctx.literal(fields, packed=packed), record(twins, packed=packed)
    name = random.choice([*NAMES, "ptr", *["float", "double"] * 3])
    if name == "ptr":
        return ctx.pointer(ctx.i32), c.Pointer(ctx, ctx.i32)
    return llvm.parse_type(ctx, name), c.Scalar(ctx, NAMES.get(name, name))


def spelled(t):
    """With no names, and with `byval` and `sret` left to the size."""
    return (
        [t.is_packed, *map(spelled, t.body)]
        if isinstance(t, ts.StructType)
        else ([t.count, spelled(t.element)] if isinstance(t, ts.ArrayType) else str(t))
    )


def route(abi, result, params, extra=()):
    function = c.Function(result.context, result, params, bool(extra))
    call = abi.lower_call(function, extra=extra)
    return [
        (
            it.mode,
            [(spelled(piece.type), piece.offset) for piece in it.pieces],
            [re.sub(r"^(sret|byval)\(.*", r"\1", text) for text in it.attributes],
            it.pieces and (abi.size_of(it.type), abi.align_of(it.type)),
        )
        for it in (call.result, *call.arguments)
    ]


@every_target
def test_llvms_types_travel_as_their_twins(ctx, triple):
    abi, random = c.Abi.for_target(triple), Random(1)
    for _ in range(15):
        ours, twins = zip(*[drawn_pair(ctx, random) for _ in range(9)], strict=True)
        expected = route(abi, twins[0], twins[1:7], twins[7:])
        assert route(abi, ours[0], ours[1:7], ours[7:]) == expected, ours
        assert abi.offsets_in_bits(record(ours)) == abi.offsets_in_bits(record(twins))
        assert spelled(abi.lower(record(ours))) == spelled(abi.lower(record(twins)))


@every_target
def test_a_users_kind_travels_as_the_c_type_with_its_layout(triple):
    abi = c.Abi.for_target(triple)
    for function, extra in drawn_calls(triple)[::10]:
        ctx, result = function.context, function.result
        mirrors = [Mirror(ctx, it) for it in (*function.params, *extra)]
        if any(abi.size_of(it.of) % abi.align_of(it.of) for it in mirrors):
            continue  # Only MSVC's empty records are so.
        fixed, mirror = len(function.params), Mirror(ctx, result)
        mirror = ctx.void if abi.lower(result) is ctx.void else mirror
        found = route(abi, mirror, mirrors[:fixed], mirrors[fixed:])
        assert found == route(abi, result, function.params, extra)


@every_target
def test_an_enum_travels_as_a_struct_of_a_tag_and_a_union(ctx, triple):
    abi, random = c.Abi.for_target(triple), Random(2)
    for _ in range(25):
        variants = [
            record([drawn_pair(ctx, random, 0)[1] for _ in range(random.randint(1, 3))])
            for _ in range(random.randint(1, 3))
        ]
        twin = record([random.choice([ctx.i8, ctx.i32]), record(variants, union=True)])
        enum = Tagged(ctx, twin)
        assert route(abi, enum, [enum] * 5) == route(abi, twin, [twin] * 5)


@every_target
def test_a_tag_in_a_member_is_no_member(ctx, triple):
    abi = c.Abi.for_target(triple)
    word, byte = ctx.integer(8 * abi.size_of(ctx.ptr)), c.Scalar(ctx, "unsigned char")

    def declared(t):
        return abi.lower_call(c.Function(ctx, t, [t])).declaration("f")

    assert declared(Option(ctx, ctx.ptr, word)) == "declare ptr @f(ptr)"
    assert declared(Option(ctx, ctx.literal([ctx.ptr]), word)) == "declare ptr @f(ptr)"
    # An `i1` could not carry the tag's third value.
    assert declared(Option(ctx, ctx.literal([ctx.i1]), byte)) == declared(byte)
    pair = Option(ctx, ctx.literal([ctx.i1, ctx.f32]), byte)
    assert "i1" not in re.findall(r"\w+", str(abi.lower_call(c.Function(ctx, pair, [pair])).type))


@every_target
def test_a_scalar_that_c_lacks_is_refused_where_it_would_decide(ctx, triple):
    abi, odd = c.Abi.for_target(triple), [ctx.vector(ctx.ptr, 2), ctx.integer(24)]
    odd += [ctx.vector(ctx.i1, 8), ctx.f80 if "powerpc" in triple else ctx.ppc_f128]
    for t in [*odd, ctx.integer(7), ctx.pointer(address_space=1)]:
        for function in (c.Function(ctx, t, []), c.Function(ctx, ctx.void, [t])):
            with pytest.raises(ts.UnsupportedTypeError, match=f"{re.escape(str(t))} is none of"):
                abi.lower_call(function)
        large = ctx.literal([t, ctx.array(ctx.i32, 40)])
        assert abi.lower_call(c.Function(ctx, large, [])).result.mode == "reference"
    # Only these look for vectors in a record.
    if re.match("x86_64(?!.*windows)|aarch64|arm|.*eabihf|powerpc", triple):
        with pytest.raises(ts.UnsupportedTypeError, match="is none of"):
            abi.lower_call(c.Function(ctx, ctx.void, [ctx.literal(odd[:1])]))


class Falsy(Parametric, kind="test.other.falsy"):
    item: ts.Type

    def lower(self):
        return self.item

    def __bool__(self):
        return False


@every_target
def test_a_kind_that_is_false_travels_as_what_it_lowers_to(ctx, triple):
    abi = c.Abi.for_target(triple)
    for item, length in product([ctx.f32, ctx.i32, ctx.ptr, ctx.vector(ctx.f32, 4)], [1, 2, 9]):
        ours, twin = [record([c.Array(ctx, it, length)]) for it in (Falsy(ctx, item), item)]
        assert route(abi, ours, [ours, Falsy(ctx, item)]) == route(abi, twin, [twin, item])
    option = Option(ctx, Falsy(ctx, ctx.ptr), ctx.integer(8 * abi.size_of(ctx.ptr)))
    assert abi.lower_call(c.Function(ctx, option, [])).type.result is ctx.ptr


@every_target
def test_an_atomic_is_passed_whole_but_is_no_variadic_argument(ctx, triple):
    abi, atomic = c.Abi.for_target(triple), c.Atomic(ctx, ctx.array(ctx.i32, 2))
    function = c.Function(ctx, ctx.void, [atomic], True)
    [passing] = abi.lower_call(function).arguments
    assert passing.mode == "byval" or abi.alloc_size(passing.pieces[0].type) == 8
    with pytest.raises(ts.InvalidTypeError, match="give the type of that value"):
        abi.lower_call(function, extra=[atomic])


def test_a_kind_is_passed_on_the_only_target_where_it_has_a_size(ctx):
    class Handle(Parametric, kind="test.other.handle"):
        def lower_for(self, layout):
            return ctx.i32 if "wasm32" in str(layout.triple) else None

    wasm, function = c.Abi.for_target("wasm32"), c.Function(ctx, Handle(ctx), [Handle(ctx)])
    assert wasm.lower_call(function).declaration("f") == "declare i32 @f(i32)"
    assert wasm.is_signed(Handle(ctx))
    with pytest.raises(ts.UnsizedTypeError, match="argument 0 holds"):
        X86.lower_call(function)


def test_members_that_overlap_lose_no_byte(ctx):
    class Overlaid(Parametric, kind="test.other.overlaid"):
        def lower_for(self, layout):
            places = [(ctx.f64, 0, 64), (ctx.f32, 32, 32), (ctx.f32, 96, 32)]
            return ts.TypeLayout(16, 8, [ts.MemberLayout(None, *it) for it in places])

    passing = X86.lower_call(c.Function(ctx, Overlaid(ctx), [])).result
    assert passing.pieces == ((ctx.f64, 0), (ctx.f64, 8))


def test_bit_fields_of_other_integers(ctx):
    byte, flags = Mirror(ctx, c.Scalar(ctx, "unsigned char")), c.Record(ctx, "flags")
    members = [("a", ctx.i32, 3), ("b", byte, 7), ("c", ctx.i1, 1)]
    flags.define([c.Member(name, t, bits=bits) for name, t, bits in members])
    assert (X86.offsets_in_bits(flags), X86.size_of(flags)) == ((0, 8, 15), 4)
    assert [X86.is_signed(t) for _, t, _ in members] == [True, False, False]
    for t, bits, message in [
        (ctx.i8, 9, "from 1 to 8"),
        (ctx.f32, 3, "must be an integer"),
        (byte, 9, "has 8 bits"),
        (Mirror(ctx, ctx.f32), 3, "is no integer"),
    ]:
        bad = c.Record(ctx, f"T{next(_numbers)}")
        with pytest.raises(ts.InvalidTypeError, match=f"member 'x' .*{message}"):
            bad.define([c.Member("x", t, bits=bits)])
            X86.size_of(bad)


def test_a_type_with_no_size_is_no_member(ctx):
    later = ctx.identified("later")
    for t in (later, c.Array(ctx, later, 2), ctx.label, ctx.vector(ctx.i8, 4, scalable=True)):
        with pytest.raises(ts.UnsizedTypeError, match=r"member 'm0' .* no fixed size"):
            record([t])
    function = c.Function(ctx, ctx.void, [c.Pointer(ctx, later), later])
    with pytest.raises(ts.UnsizedTypeError, match="argument 1 holds %later"):
        X86.lower_call(function)
    later.set_body([ctx.i64] * 3)
    declaration = X86.lower_call(function).declaration("f")
    assert declaration == "declare void @f(ptr, ptr byval(%later) align 8)"


@every_target
def test_fifty_doublings_of_a_struct_with_no_name(ctx, triple):
    t = ctx.f32
    for _ in range(50):
        t = ctx.literal([t, t])
    call = c.Abi.for_target(triple).lower_call(c.Function(ctx, t, []))
    assert call.result.attributes[0] == f"sret([{4 * 2**50} x i8])"


@every_target
def test_a_call_with_such_types_keeps_its_values(ctx, triple):
    abi, module = c.Abi.for_target(triple), ir.Module(context=ir.Context())
    pair, option = ctx.literal([ctx.i1, ctx.i32]), Option(ctx, ctx.i1, ctx.i8)
    inner = abi.lower_call(ctx.function(option, [pair, option, ctx.i1]))
    b = ir.IRBuilder(interop.declare_c(module, inner, "inner").append_basic_block())
    interop.return_c(b, inner, interop.parameters_c(b, inner)[1])
    callee, outer = b.function, abi.lower_call(ctx.function(ctx.i32, []))
    b = ir.IRBuilder(interop.declare_c(module, outer, "outer").append_basic_block())
    slots, byte = [interop.alloca(b, abi, t) for t in (pair, option)], ir.IntType(8)
    b.store(byte(2), slots[1])
    result = interop.call_c(b, inner, callee, [*slots, ir.IntType(1)(1)])
    interop.return_c(b, outer, b.zext(b.load(result, typ=byte), ir.IntType(32)))
    assert "ret i32 2" in str(optimized(str(module), triple)[0])
