"""Every helper tells the module its target, so LLVM's tools need no options and guess nothing."""

import re

import pytest
from llvmlite import binding, ir

import typestore as ts
from tests.c.programs import optimized
from tests.support import run
from typestore import c, data
from typestore.interop import llvmlite as emit

I32, I64, POINTER = ir.IntType(32), ir.IntType(64), ir.PointerType()
WINDOWS = ["x86_64-pc-windows-msvc", "x86_64-w64-mingw32", "aarch64-windows", "i686-windows-msvc"]


@pytest.fixture
def module():
    return ir.Module(context=ir.Context())


def builder_in(module, result=I64):
    function = ir.Function(module, ir.FunctionType(result, [POINTER]), "f")
    return ir.IRBuilder(function.append_basic_block())


def helpers(ctx, builder, layout):
    pair, (p,) = ctx.define("pair", [ctx.i32, ctx.i64]), builder.function.args
    enum, module = data.Enum(ctx, [("A", []), ("B", [])]), builder.module
    call = data.lower_call(ctx.function(ctx.void, []), layout)
    return {
        "gep": lambda: emit.gep(builder, pair, p, [0, 1], layout=layout),
        "alloca": lambda: emit.alloca(builder, layout, pair),
        "load_member": lambda: emit.load_member(builder, layout, pair, p, "1"),
        "store_member": lambda: emit.store_member(builder, layout, pair, p, "1", I64(1)),
        "member_address": lambda: emit.member_address(builder, layout, pair, p, "1"),
        "load_variant": lambda: emit.load_variant(builder, layout, enum, p),
        "store_variant": lambda: emit.store_variant(builder, layout, enum, p, "B"),
        "define_global": lambda: emit.define_global(module, layout, pair, "g", (1, 2)),
        "debug_type": lambda: emit.debug_type(module, layout, pair),
        "declare_c": lambda: emit.declare_c(module, call, "h"),
        "call_c": lambda: emit.call_c(builder, call, p, []),
    }


@pytest.mark.parametrize("kind", [ts.DataLayout, c.Abi])
def test_every_helper_tells_the_module(ctx, kind):
    layout = kind.for_target("riscv64-linux-gnu")
    for name in helpers(ctx, builder_in(ir.Module()), layout):
        module = ir.Module(context=ir.Context())
        helpers(ctx, builder_in(module), layout)[name]()
        assert (module.triple, module.data_layout) == ("riscv64-unknown-linux-gnu", str(layout)), (
            name
        )
        assert '"lp64d"' in str(module) and "+d" in str(module.globals["f"]), name


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("triple", "x86_64-windows-msvc", "the module's triple is x86_64-windows-msvc"),
        ("triple", "pdp11", "the module's triple is pdp11"),
        ("data_layout", "e", "places values otherwise"),
        ("data_layout", "nonsense", "places values otherwise"),
    ],
)
def test_every_helper_refuses_a_module_of_another_target(ctx, module, field, value, message):
    builder = builder_in(module)
    setattr(module, field, value)
    before = str(module)
    for name, act in helpers(ctx, builder, ts.DataLayout.for_target("x86_64-linux-gnu")).items():
        with pytest.raises(ts.UnsupportedTypeError, match=message):
            act()
        assert str(module) == before, name


@pytest.mark.parametrize(
    ("first", "second"),
    [("x86_64-linux-gnu", "x86_64-freebsd"), ("riscv32imafc-none-elf", "riscv32-none-elf")],
)
def test_a_second_target_is_refused(ctx, module, first, second):
    emit.define_global(module, ts.DataLayout.for_target(first), ctx.i8, "a", 1)
    emit.define_global(module, ts.DataLayout(module.data_layout), ctx.i8, "b", 1)
    emit.define_global(module, ts.DataLayout.for_target(first), ctx.i8, "c", 1)
    with pytest.raises(ts.UnsupportedTypeError, match="one target"):
        emit.define_global(module, ts.DataLayout.for_target(second), ctx.i8, "d", 1)


@pytest.mark.parametrize("triple", ["x86_64-linux-gnu", *WINDOWS])
def test_gep_has_the_targets_offset_after_either_optimizer(ctx, module, triple):
    builder, layout = builder_in(module), ts.DataLayout.for_target(triple)
    address = emit.gep(
        builder, ctx.literal([ctx.i32, ctx.i64]), POINTER(None), [0, 1], layout=layout
    )
    builder.ret(builder.ptrtoint(address, I64))
    assert "ret i64 8" in run("opt-22", "-O2", "-S", input=str(module)).decode()
    assert "ret i64 8" in str(optimized(str(module), module.triple)[0])


@pytest.mark.parametrize("triple", WINDOWS)
@pytest.mark.parametrize("is_told_by_hand", [False, True])
def test_a_windows_module_has_the_layout_of_llvmlites_jit(ctx, module, triple, is_told_by_hand):
    """There, `create_target_machine` adds `-elf`, and the JIT aborts on any other layout."""
    layout = ts.DataLayout.for_target(triple)
    binding.initialize_all_targets()
    target = binding.Target.from_triple(f"{layout._target.triple}-elf")
    jit = str(target.create_target_machine(codemodel="small").target_data)
    if is_told_by_hand:
        module.triple, module.data_layout = target.triple, jit
    emit.define_global(module, layout, ctx.i8, "g", 1)
    assert module.data_layout == jit


def test_a_layout_string_gives_no_triple(ctx, module):
    emit.define_global(module, ts.DataLayout("e-m:w-i64:64"), ctx.i8, "g", 1)
    assert (module.triple, module.data_layout) == ("unknown-unknown-unknown", "e-m:e-i64:64")


@pytest.mark.parametrize(
    ("triple", "name", "register"),
    [
        ("x86_64-windows-msvc", "i32", "%edx"),
        ("armv7-linux-gnueabihf", "f64", "d1"),
        ("armv6-linux-gnueabihf", "f64", "d1"),
        ("armv6hl-linux-gnueabihf", "f64", "d1"),
        ("thumbv6-linux-gnueabihf", "f64", "d1"),
        ("thumbv7neon-unknown-linux-gnueabihf", "f64", "d1"),
        ("thumbv7em-none-eabihf", "f32", "s1"),
        ("thumbv8m.main-none-eabihf", "f32", "s1"),
        ("thumbv7em-none-eabi", "f32", "r1"),
        ("riscv64-linux-gnu", "f64", "fa1"),
        ("riscv32-linux-gnu", "f64", "fa1"),
        ("riscv32imafc-unknown-none-elf", "f32", "fa1"),
        ("riscv32-unknown-elf", "f32", "a1"),
    ],
)
@pytest.mark.parametrize("sets_triple", [False, True])
def test_the_second_parameter_is_in_its_register(ctx, module, triple, name, register, sets_triple):
    module.triple, t = triple if sets_triple else "", getattr(ctx, name)
    call = data.lower_call(ctx.function(t, [t, t]), ts.DataLayout.for_target(triple))
    builder = ir.IRBuilder(emit.declare_c(module, call, "second").append_basic_block())
    emit.return_c(builder, call, emit.parameters_c(builder, call)[1])
    compiled, machine = optimized(str(module), module.triple)
    assert register in re.findall(r"%?\w+", machine.emit_assembly(compiled))


@pytest.mark.parametrize("level", [0, 2])
def test_risc_v_compiles_without_a_word(ctx, module, capfd, tmp_path, level):
    abi = c.Abi.for_target("riscv64-linux-gnu")
    records = [data.Struct(ctx, [("a", ctx.array(ctx.f64, count))]) for count in (2, 3, 40)]
    call = abi.lower_call(c.Function(ctx, records[2], records))
    builder = ir.IRBuilder(emit.declare_c(module, call, "f").append_basic_block())
    callee, given = emit.declare_c(module, call, "g"), emit.parameters_c(builder, call)
    emit.return_c(builder, call, emit.call_c(builder, call, callee, given))
    compiled, machine = optimized(str(module), module.triple, level)
    (tmp_path / "f.o").write_bytes(machine.emit_object(compiled))
    assert capfd.readouterr().err == ""
    assert "RVC, double-float ABI" in run("llvm-readelf-22", "-h", tmp_path / "f.o").decode()


def test_a_disputed_call_is_refused_unless_clang_built_both_sides(ctx, module):
    record = c.Record(ctx, "odd")
    record.define([c.Member(None, c.Scalar(ctx, "char"), bits=8)])
    function, builder = c.Function(ctx, c.Scalar(ctx, "void"), [record]), builder_in(module)
    call, before = c.Abi.for_target("x86_64-linux-gnu").lower_call(function), str(module)
    (pointer,) = builder.function.args
    with pytest.raises(ts.UnsupportedTypeError, match="clang"):
        emit.declare_c(module, call, "g")
    with pytest.raises(ts.UnsupportedTypeError, match="clang"):
        emit.call_c(builder, call, pointer, [pointer])
    assert str(module) == before
    emit.declare_c(module, c.Abi.for_target("x86_64-linux-gnu", "clang").lower_call(function), "g")


def test_a_dispute_that_comes_with_a_later_body_is_noticed(ctx, module):
    record, builder = c.Record(ctx, "later"), builder_in(module)
    function = c.Function(ctx, c.Scalar(ctx, "void"), [c.Pointer(ctx, record)])
    call, (pointer,) = (
        c.Abi.for_target("x86_64-w64-mingw32").lower_call(function),
        builder.function.args,
    )
    emit.call_c(builder, call, pointer, [pointer])
    record.define([c.Member("a", c.Scalar(ctx, "int"), bits=3, align=8)])
    with pytest.raises(ts.UnsupportedTypeError, match="later"):
        emit.call_c(builder, call, pointer, [pointer])
