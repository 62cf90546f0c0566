import math
import re
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given
from llvmlite import binding, ir

import typestore as ts
from tests.support import DEEP, examples, nested, observable, read, run, shared
from typestore import strategies
from typestore.interop.llvmlite import from_llvmlite, gep, to_llvmlite


@pytest.fixture(params=["typed pointers", "opaque pointers"])
def builder(request, monkeypatch):
    is_typed = request.param == "typed pointers"
    monkeypatch.setattr(ir.types, "ir_layer_typed_pointers_enabled", is_typed)
    module = ir.Module(context=ir.Context())
    signature = ir.FunctionType(ir.VoidType(), [ir.PointerType(addrspace=1), ir.IntType(32)])
    return ir.IRBuilder(ir.Function(module, signature, "f").append_basic_block())


@given(strategies.types())
def test_generated_types_both_ways(t):
    module = ir.Module(context=ir.Context())
    made = to_llvmlite(t, module.context)
    assert from_llvmlite(t.context, made) is t
    assert ts.equivalent(from_llvmlite(ts.Context(), made), t)
    assert made == to_llvmlite(t, module.context) or t is t.context.label
    binding.parse_assembly(
        f'{module}\n%user = type {{ target("t", {made}) }}', binding.create_context()
    )


def test_real_modules():
    for path in shared("real/*.ll"):
        ctx, module = read(path.read_bytes()), ir.Module(context=ir.Context())
        for number, struct in enumerate(ctx.structs.values()):
            made = to_llvmlite(struct, module.context)
            assert type(made) is ir.IdentifiedStructType and from_llvmlite(ctx, made) is struct
            ir.GlobalVariable(module, made, f"g{number}")
        run("llvm-as-22", input=str(module))


@pytest.mark.parametrize("other", ["{ ptr }", "{ i32* }", "<{ i8* }>", "{}"])
def test_a_clash_is_refused_and_registers_nothing(other):
    context = ir.Context()
    made = to_llvmlite(read(f"%s = type {other}").structs["s"], context)
    ctx = read("%s = type { i8* }\n%outer = type { %s }")
    with pytest.raises(ts.RedefinitionError, match="in the llvmlite context"):
        to_llvmlite(ctx.structs["outer"], context)
    assert list(context.identified_types) == ["s"]
    outer = context.get_identified_type("new")
    outer.set_body(made)
    before = observable(ctx)
    with pytest.raises(ts.RedefinitionError):
        from_llvmlite(ctx, outer)
    assert observable(ctx) == before
    assert to_llvmlite(read(f"%s = type {other}").structs["s"], context) is made


def test_a_load_through_gep_reads_just_the_element(ctx, builder):
    pointer, index = builder.function.args
    with ts.StructBuilder(ctx, "Env", packed=True) as env:
        raw = env.add(ctx.ptr)
        builder.load(gep(builder, env.type, pointer, [0, raw]), "raw")
        pairs = env.add(ctx.array(ctx.literal([ctx.i8, ctx.define("Late", [ctx.f80])]), 4))
        address = gep(
            builder, env.type, pointer, [0, pairs, index, ir.IntType(64)(1), 0], inbounds=True
        )
        builder.store(builder.load(address, "wide"), address)
    text = disassembled(builder)
    assert "%Env = type <{ ptr, [4 x { i8, %Late }] }>" in text
    assert "%raw = load ptr, ptr addrspace(1)" in text and "%wide = load x86_fp80," in text


def disassembled(builder):
    builder.ret_void()
    return run("llvm-dis-22", input=run("llvm-as-22", input=str(builder.module))).decode()


def test_every_field_can_be_addressed_loaded_and_spilled(builder):
    ctx = read(
        "%P = type { void (%P)*, void (%P)**, [2 x i8 (%P) addrspace(1)*], <2 x void (%P)*>, ptr }"
    )
    pointer, index = builder.function.args
    paths = [(ctx.structs["P"], [0, 2, index]), (ctx.structs["P"], [0, 3, 1])]
    for t in ts.walk(ctx.structs["P"], *examples(strategies.structs(ctx, sized=True))):
        if isinstance(t, ts.StructType) and t.is_sized:
            paths += [(t, [index, field]) for field in t.fields]
    for source, indices in paths:
        address = gep(builder, source, pointer, indices)
        value = builder.load(address)
        builder.store(value, address)
        builder.store(address, builder.alloca(address.type))
        if hasattr(value.type, "pointee"):
            builder.store(value, builder.alloca(value.type))
    assert disassembled(builder).count(" = load ") == len(paths) > 300


def vector_of(*numbers):
    return ir.VectorType(ir.IntType(64), len(numbers))(list(numbers))


def test_vectors_of_indices_and_of_pointers(ctx, builder):
    pointer, _ = builder.function.args
    pair = ctx.literal([ctx.ptr, ctx.f64])
    pairs = gep(builder, pair, pointer, [vector_of(0, 3)])
    scalable = to_llvmlite(ctx.vector(ctx.i32, 4, scalable=True), builder.module.context)
    for addresses in (
        gep(builder, pair, pairs, [0, 1]),
        gep(builder, pair, pointer, [0, vector_of(1, 1)]),
    ):
        builder.load(builder.extract_element(addresses, ir.IntType(32)(1)))
    addresses = gep(builder, pair, pointer, [scalable(2), 0])
    builder.store(addresses, builder.alloca(addresses.type))
    text = disassembled(builder)
    assert text.count("load double") == 2 and "store <vscale x 4 x ptr addrspace(1)>" in text
    with pytest.raises(TypeError, match="one value for all"):
        scalable([1, 2, 3, 4])


@pytest.mark.parametrize("keyword", ["bfloat", "x86_fp80", "fp128", "ppc_fp128"])
def test_float_constants_are_rounded_as_llvm_rounds(keyword):
    module = ir.Module(context=ir.Context())
    t = to_llvmlite(read(f"%s = type {{ {keyword} }}").structs["s"].body[0], module.context)
    numbers = [0.0, -0.0, 1.5, -0.1, 1e-40, 5e-324, 3.4e38, 1e300, math.inf, -math.inf, math.nan]
    numbers += [1 + 2**-8, 1 + 3 * 2**-8, 2 - 2**-9, 0, 3, 2**63 + 1, 2**65 + 3, -(2**100) - 1]
    for number in numbers:
        function = ir.Function(module, ir.FunctionType(t, []), module.get_unique_name("f"))
        builder = ir.IRBuilder(function.append_basic_block())
        if isinstance(number, int):
            builder.ret(builder.sitofp(ir.IntType(128)(number), t))
        else:
            convert = builder.fptrunc if keyword == "bfloat" else builder.fpext
            builder.ret(convert(ir.DoubleType()(number), t))
    folded = run("opt-22", "-S", "-passes=instsimplify", input=str(module), warns=True).decode()
    assert [str(t(number)) for number in numbers] == re.findall(r"ret (.*)", folded)
    assert t(Decimal("0.1")) == t(Fraction(1, 10)) and t(10**5000) == t(math.inf)
    assert t(t(1.5).get_reference()) == t(1.5)
    module.declare_intrinsic("llvm.fabs", [t])
    ir.GlobalVariable(module, ir.VectorType(t, 2), "g").initializer = ir.VectorType(t, 2)(0.1)
    run("llvm-as-22", input=str(module))
    with pytest.raises(TypeError, match="must be a number"):
        str(t(1j))


def test_gep_refusals(ctx, builder):
    pointer, index = builder.function.args
    pair = ctx.literal([ctx.i8, ctx.i8])
    for source, base, indices, error in [
        (pair, pointer, [0, index], ts.InvalidIndexError),
        (pair, pointer, [0, 2], ts.InvalidIndexError),
        (pair, pointer, [2**63], ts.InvalidIndexError),
        (pair, pointer, [pointer], TypeError),
        (pair, index, [0], TypeError),
        (ctx.identified("s"), pointer, [0], ts.UnsizedTypeError),
        (pair, pointer, [0, vector_of(0, 1)], ts.InvalidIndexError),
        (pair, pointer, [vector_of(0, 1, 2), vector_of(1, 1)], ts.InvalidIndexError),
        (ctx.literal([ctx.vector(ctx.i8, 1, scalable=True)]), pointer, [0], ts.InvalidIndexError),
    ]:
        with pytest.raises(error):
            gep(builder, source, base, indices)
    assert not builder.block.instructions


@pytest.mark.no_cover
def test_unnamed_structs_depth_and_doubling():
    ctx, module = read('%0 = type {}\n%"0" = type { %0 }'), ir.Module(context=ir.Context())
    for t in (ctx.structs["0"], nested(ctx.i8, DEEP), nested(ctx.i8, 50, width=2)):
        assert from_llvmlite(ctx, to_llvmlite(t, module.context)) is t
    assert set(read(str(module)).structs) == set(ctx.structs)
    with pytest.raises(ts.UnsupportedTypeError, match="cannot hold"):
        to_llvmlite(ctx.identified(""), module.context)
    with pytest.raises(ts.UnsupportedTypeError, match="own types"):
        from_llvmlite(ctx, ir.Type())


def test_an_argument_that_cannot_be_printed_is_still_a_type_error(ctx, builder):
    with pytest.raises(TypeError, match="pointer type, not int"):
        gep(builder, ctx.i8, 10**5000, [0])
    with pytest.raises(TypeError, match="must be a number, not list"):
        to_llvmlite(ctx.f128, ir.Context()).format_constant([10**5000])
