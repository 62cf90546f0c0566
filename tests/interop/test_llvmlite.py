import pytest
from hypothesis import given
from llvmlite import binding, ir

import typestore as ts
from tests.support import DEEP, nested, observable, read, run, shared
from typestore import strategies
from typestore.interop.llvmlite import from_llvmlite, gep, to_llvmlite


@pytest.fixture
def builder():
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
    builder.ret_void()
    text = run("llvm-dis-22", input=run("llvm-as-22", input=str(builder.module))).decode()
    assert "%Env = type <{ ptr, [4 x { i8, %Late }] }>" in text
    assert "%raw = load ptr, ptr addrspace(1)" in text and "%wide = load x86_fp80," in text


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
