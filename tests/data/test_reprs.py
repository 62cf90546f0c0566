"""Ranges, packing, discriminants and the never type, and which values stay in registers."""

import random

import pytest
import xxhash
from llvmlite import ir

import typestore as ts
from tests.data.rust import TRIPLES, from_json, in_registers, measured, repr_form
from tests.data.test_layout import extent, option, placed
from tests.data.values import IS_LONG
from tests.support import cases
from typestore import c, data
from typestore.formats import llvm
from typestore.interop.llvmlite import declare_c

X86, WASM = map(ts.DataLayout.for_target, ["x86_64-linux-gnu", "wasm32"])
COLLECTED = ts.DataLayout(f"{X86}-ni:1")


def passing(t, layout):
    return data.lower_call(t.context.function(t, [t]), layout).arguments[0]


def check_registers(t, layout, scalars):
    if scalars is None or any(isinstance(it, data.Union) for it in ts.walk(t)):
        return
    found = passing(t, layout)
    assert found.mode in ("value", "pieces", "ignored"), t
    pointers = [isinstance(it.type, ts.PointerType) for it in found.pieces]
    assert sum(pointers) >= scalars.count("pointer"), t


def test_the_corpus_has_rustcs_sizes_and_registers_and_never_changes(ctx):
    digest = xxhash.xxh64()
    for case in cases("rust_reprs"):
        t = from_json(ctx, case["type"])
        for triple, expected in case["layouts"].items():
            layout = ts.DataLayout.for_target(triple)
            assert extent(t, layout) == (expected["size"], expected["align"]), case["id"]
            check_registers(t, layout, expected["scalars"])
            signature = data.lower_call(ctx.function(t, [t]), layout).type
            digest.update(repr((placed(t, layout), str(signature))).encode())
    assert digest.hexdigest() == "27b9cf36d1077d01"  # Compiled code depends on it. Never update it.


@pytest.mark.parametrize("triple", TRIPLES)
def test_generated_types_have_rustcs_sizes_and_registers(ctx, triple, tmp_path):
    layout, rng = ts.DataLayout.for_target(triple), random.Random(triple)
    types = [from_json(ctx, repr_form(rng, 3)) for _ in range(3000 if IS_LONG else 120)]
    types += [option(it, others) for it in types[::3] for others in (1, 130)]
    expected = zip(
        measured(types, triple, tmp_path), in_registers(types, triple, tmp_path), strict=True
    )
    for t, (size_and_align, scalars) in zip(types, expected, strict=True):
        assert extent(t, layout) == size_and_align, t
        check_registers(t, layout, scalars)


def enum(ctx, *variants, **options):
    named = [[(f"f{at}", t) for at, t in enumerate(it)] for it in variants]
    return data.Enum(ctx, list(zip("ABCD", named, strict=False)), **options)


def test_the_form_of_one_or_two_scalars_is_those_scalars(ctx):
    ref, far, never = data.Ref(ctx, ctx.i32), ctx.pointer(address_space=1), data.Enum(ctx, [])
    forms = {
        option(ref): "ptr",
        option(data.Ref(ctx, ctx.i8, 1)): "ptr addrspace(1)",
        option(ctx.i1): "i8",
        option(ctx.f64): "{ i64, double }",
        option(data.Struct(ctx, [("items", ref), ("count", ctx.i64)])): "{ ptr, i64 }",
        enum(ctx, [far], [far], []): "{ i64, ptr addrspace(1) }",
        enum(ctx, [ctx.i64], [ctx.ptr]): "{ i64, ptr }",
        enum(ctx, [ctx.f32], [ctx.i32]): "{ i32, i32 }",
        enum(ctx, [ctx.i32], [never]): "i32",
        enum(ctx, [], [], values=[0, 1000]): "i16",
        data.Union(ctx, [("a", ctx.ptr), ("b", ctx.i64)]): "ptr",
        data.Vector(ctx, data.Int(ctx, 32, False), 4): "<4 x i32>",
        never: "{}",
    }
    assert {t: llvm.format_type(t, layout=X86) for t in forms} == forms


def test_a_pointer_in_any_variant_is_a_pointer_field(ctx):
    far, many = ctx.pointer(address_space=1), ctx.array(ctx.ptr, 10**9)
    tagged = {"tag": data.Int(ctx, 8)}
    forms = {
        enum(
            ctx, [ctx.i32, ctx.literal([ctx.ptr])], [ctx.f64] * 3, **tagged
        ): "{ i8, [7 x i8], i64, ptr, double }",
        enum(
            ctx, [far, ctx.i8], [far, ctx.i64], **tagged
        ): "{ i8, [7 x i8], ptr addrspace(1), i64 }",
        data.Union(ctx, [("a", many), ("b", ctx.i8)]): "{ [1000000000 x ptr] }",
    }
    assert {t: llvm.format_type(t, layout=COLLECTED) for t in forms} == forms


def test_a_non_integral_pointer_shares_its_bytes_with_nothing_else(ctx):
    far = ctx.pointer(address_space=1)
    inner = data.Struct(ctx, [("object", far)])
    for other in (ctx.i64, ctx.ptr, ctx.array(ctx.i32, 3)):
        t = enum(ctx, [inner], [other])
        with pytest.raises(ts.UnsupportedTypeError, match=r"'A.f0.object'.* same bytes as 'B.f0"):
            llvm.format_type(t, layout=COLLECTED)
        assert "ptr" in llvm.format_type(t, layout=X86)
    with pytest.raises(ts.UnsupportedTypeError, match="same bytes"):
        passing(enum(ctx, [far], [ctx.i32]), WASM)
    nullable = option(data.Struct(ctx, [("a", data.Ref(ctx, ctx.i8, 1)), ("b", ctx.array(far, 3))]))
    assert llvm.format_type(nullable, layout=COLLECTED) == "{ [4 x ptr addrspace(1)] }"


def test_how_each_shape_of_value_is_passed(ctx):
    u8, ref = data.Int(ctx, 8, False), data.Ref(ctx, ctx.i64)
    spelled = {
        ctx.i1: "i1 zeroext",
        ref: "ptr nonnull align 8",
        data.Ref(ctx, ctx.identified("unknown")): "ptr nonnull",
        option(ref): "ptr",
        option(ctx.f32): "i32 range(i32 0, 2), float",
        data.Int(ctx, 32, False, (0, 0x10FFFF)): "i32 range(i32 0, 1114112)",
        data.Struct(ctx, []): "",
        ctx.array(u8, 3): "i24",
        ctx.array(ctx.i32, 3): "i64, i32",
        ctx.array(ctx.ptr, 3): "ptr noalias align 8",
        data.Vector(ctx, ctx.f32, 4): "<4 x float>",
        data.Vector(ctx, ctx.f32, 8): "ptr noalias align 32",
        c.Scalar(ctx, "double _Complex"): "double, double",
    }
    for t, expected in spelled.items():
        call = data.lower_call(ctx.function(ctx.void, [t]), X86)
        assert call.declaration("f") == f"declare void @f({expected})"
    returns = data.lower_call(c.Function(ctx, ctx.literal([ctx.ptr] * 3), []), X86)
    assert returns.declaration("f") == "declare void @f(ptr noalias sret([24 x i8]) align 8)"


def test_a_narrow_integer_is_extended_only_where_registers_are_compared_whole(ctx):
    u8, u32 = data.Int(ctx, 8, False), data.Int(ctx, 32, False)
    function = ctx.function(u32, [u8, data.Int(ctx, 16), ctx.i64])
    riscv = data.lower_call(function, ts.DataLayout.for_target("riscv64-linux-gnu"))
    assert riscv.declaration("f") == "declare signext i32 @f(i8 zeroext, i16 signext, i64)"
    assert data.lower_call(function, X86).declaration("f") == "declare i32 @f(i8, i16, i64)"


def test_a_refs_alignment_follows_a_body_that_is_set_later(ctx):
    later = ctx.identified("later")
    function = ctx.function(ctx.void, [data.Ref(ctx, later)])
    assert data.lower_call(function, X86).arguments[0].attributes == ("nonnull",)
    later.set_body([ctx.i32])
    assert data.lower_call(function, X86).arguments[0].attributes == ("nonnull", "align 4")


def test_what_has_no_such_call_is_refused(ctx):
    plain = ctx.function(ctx.void, [ctx.i8])
    with pytest.raises(ts.UnsupportedTypeError, match="for_target"):
        data.lower_call(plain, COLLECTED)
    with pytest.raises(ts.UnsupportedTypeError, match="variadic"):
        data.lower_call(ctx.function(ctx.void, [], variadic=True), X86)
    with pytest.raises(ts.UnsizedTypeError, match=r"parameter 1 cannot be passed: %s has no body"):
        data.lower_call(ctx.function(ctx.void, [ctx.i8, ctx.identified("s")]), X86)
    with pytest.raises(ts.UnsizedTypeError, match="ends in an array with no count"):
        passing(data.Struct(ctx, [("n", ctx.i8), ("rest", c.Array(ctx, ctx.i8, None))]), X86)
    with pytest.raises(TypeError, match="the function"):
        data.lower_call(ctx.i8, X86)


@pytest.mark.parametrize(
    "triples",
    [
        ("riscv32imac-none-elf", "riscv32i-none-elf"),
        ("arm64-apple-macosx14", "arm64-apple-macosx11"),
    ],
)
@pytest.mark.parametrize("target_of", [ts.DataLayout.for_target, c.Abi.for_target])
def test_a_module_is_told_the_spelling_that_was_asked_for(ctx, triples, target_of):
    def told(triple, ctx, target_of):
        module = ir.Module(context=ir.Context())
        declare_c(module, data.lower_call(ctx.function(ctx.void), target_of(triple)), "f")
        return str(module)

    alone = [told(it, ts.Context(), ts.DataLayout.for_target) for it in triples]
    assert [told(it, ctx, target_of) for it in triples] == alone and alone[0] != alone[1]


def test_a_call_follows_the_non_integral_spaces_of_its_module(ctx):
    module, far = ir.Module(context=ir.Context()), data.Ref(ctx, ctx.i8, 1)
    module.data_layout = str(COLLECTED)
    declare_c(module, data.lower_call(ctx.function(option(far), [far]), X86), "fine")
    mixed = data.lower_call(ctx.function(ctx.void, [enum(ctx, [far], [ctx.i64])]), X86)
    with pytest.raises(ts.UnsupportedTypeError, match=r"'A.f0'.* same bytes as 'B.f0'"):
        declare_c(module, mixed, "mixed")
    assert "mixed" not in module.globals
