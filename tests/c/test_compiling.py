"""Our IR through llvmlite's own optimizer and code generator, with no option set by the user."""

import re

import pytest
from llvmlite import ir

from tests.c.clang import TRIPLES, WITHOUT_INT128, drawn_calls
from tests.c.programs import Case, execute_with_llvmlite, linux_on, losses, optimized, runnable
from tests.c.source import FLAGS
from typestore import c
from typestore.interop.llvmlite import (
    alloca,
    call_c,
    declare_c,
    gep,
    load_member,
    member_address,
    parameters_c,
    return_c,
    store_member,
)

RISC_V = c.Abi.for_target("riscv64-linux-gnu")


@pytest.fixture
def module():
    return ir.Module(context=ir.Context())


def record_of(ctx, *names):
    record = c.Record(ctx, "_".join(names).replace(" ", "_"))
    record.define([c.Member(f"m{n}", c.Scalar(ctx, it)) for n, it in enumerate(names)])
    return record


def define(module, abi, name, result, *params):
    call = abi.lower_call(c.Function(result.context, result, params))
    return call, ir.IRBuilder(declare_c(module, call, name).append_basic_block())


@pytest.mark.parametrize("keeps_layout", [True, False])
@pytest.mark.parametrize("triple", TRIPLES)
def test_a_member_keeps_its_value_in_a_slot_and_through_a_call(ctx, module, triple, keeps_layout):
    abi, long = c.Abi.for_target(triple), c.Scalar(ctx, "long long")
    record = record_of(ctx, "int", "long long", "int", "long long")
    inner, builder = define(module, abi, "inner", long, record)
    (it,), callee = parameters_c(builder, inner), builder.function
    return_c(builder, inner, load_member(builder, abi, record, it, "m3"))
    callee.linkage = "internal"
    outer, builder = define(module, abi, "outer", long)
    slot = alloca(builder, abi, record)
    store_member(builder, abi, record, slot, "m3", ir.IntType(64)(42))
    return_c(builder, outer, call_c(builder, inner, callee, [slot]))
    if not keeps_layout:
        module.data_layout = ""
    assert "ret i64 42" in str(optimized(str(module), triple)[0])


def test_gep_agrees_with_c_in_a_module_that_had_no_layout(ctx, module):
    abi, record = c.Abi.for_target("x86_64-linux-gnu"), record_of(ctx, "int", "long")
    call, builder = define(module, abi, "f", c.Scalar(ctx, "long"))
    slot = alloca(builder, abi, record)
    store_member(builder, abi, record, slot, "m1", ir.IntType(64)(42))
    return_c(builder, call, builder.load(gep(builder, abi.lower(record), slot, [0, 1])))
    assert "ret i64 42" in str(optimized(str(module), abi.triple)[0])


@pytest.mark.parametrize("machine", ["x86_64", "aarch64", "riscv64", "i686", "armv7"])
def test_every_scalar_arrives_after_llvmlites_optimizer(ctx, machine, tmp_path):
    abi = c.Abi.for_target(linux_on(machine), "clang")
    # LLVM's default layout makes each of these smaller than it is in C.
    names = [("int", "long"), ("long", "char"), ("int", "long", "long"), ("char", "__int128")]
    records = [record_of(ctx, *it) for it in names[: 3 if abi.triple in WITHOUT_INT128 else 4]]
    cases = [Case(abi, 1000 + n, c.Function(ctx, it, [it, it]), ()) for n, it in enumerate(records)]
    cases += runnable(abi, drawn_calls(abi.triple)[2::10])
    clang = ["clang-22", f"--target={abi.triple}", *FLAGS]
    printed = execute_with_llvmlite(cases, tmp_path, machine, clang)
    assert len(printed) > 300 and not any(losses(cases, printed).values())


def test_all_functions_of_a_risc_v_module_use_float_registers(ctx, module):
    """The user's own must too, or ours could not call them."""
    signature = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()])
    double = c.Scalar(ctx, "double")
    ir.Function(module, signature, "before")
    declare_c(module, RISC_V.lower_call(c.Function(ctx, double, [double])), "ours")
    ir.Function(module, signature, "after")
    for function in module.functions:
        builder = ir.IRBuilder(function.append_basic_block())
        builder.ret(builder.fadd(function.args[0], function.args[0]))
    compiled, machine = optimized(str(module), RISC_V.triple)
    assert len(re.findall(r"fadd\.d\s+fa0, fa0, fa0", machine.emit_assembly(compiled))) == 3


def test_risc_v_options_that_the_user_gave_are_kept(ctx, module):
    module.add_named_metadata("llvm.module.flags", [ir.IntType(32)(1), "target-abi", "lp64d"])
    own = ir.Function(module, ir.FunctionType(ir.VoidType(), []), "own")
    own.attributes.update(['"target-features"="+d,+v"'])
    declare_c(module, RISC_V.lower_call(c.Function(ctx, c.Scalar(ctx, "void"), [])), "f")
    assert own.attributes == {'"target-features"="+d,+v"'}
    assert str(optimized(str(module), RISC_V.triple, 0)[0]).count("target-abi") == 1


def test_the_address_of_a_pointer_is_valid_ir(ctx, module):
    """llvmlite 0.45 writes it as `ptr*`, unless it is kept from that."""
    abi, node = c.Abi.for_target("x86_64-linux-gnu"), c.Record(ctx, "node")
    pointer = c.Pointer(ctx, node)
    node.define([c.Member("next", pointer)])
    call, builder = define(module, abi, "f", pointer, pointer)
    (it,), slot = parameters_c(builder, call), alloca(builder, abi, pointer)
    builder.store(load_member(builder, abi, node, it, "next"), slot)
    builder.store(it, member_address(builder, abi, node, it, "next"))
    store_member(builder, abi, node, it, "next", it)
    return_c(builder, call, builder.load(slot))
    assert "load ptr" in str(optimized(str(module), abi.triple)[0])
