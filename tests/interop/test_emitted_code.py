"""What LLVM makes of the helpers' code: alignments, ranges, address spaces and globals."""

import gc
import re
import weakref

import pytest
from llvmlite import ir

import typestore as ts
from tests.c.programs import optimized
from tests.support import run
from typestore import c, data
from typestore.c.types import declaration
from typestore.interop import llvmlite as emit

I8, I32, I64, POINTER = ir.IntType(8), ir.IntType(32), ir.IntType(64), ir.PointerType()
RISC_V = ts.DataLayout.for_target("riscv64-linux-gnu")
X86 = ts.DataLayout.for_target("x86_64-linux-gnu")


@pytest.fixture
def module():
    return ir.Module(context=ir.Context())


def define(module, layout, result, *params, name="f"):
    call = data.lower_call(result.context.function(result, params), layout)
    builder = ir.IRBuilder(emit.declare_c(module, call, name).append_basic_block())
    return builder, call, emit.parameters_c(builder, call)


def instructions(module):
    compiled, machine = optimized(str(module), module.triple)
    return re.findall(r"^\t([a-z]+)", machine.emit_assembly(compiled), re.MULTILINE)


def after(passes, module):
    return run("opt-22", "-S", f"-passes={passes}", input=str(module)).decode()


def option_of(t):
    return data.Enum(t.context, [("None", []), ("Some", [("value", t)])])


@pytest.fixture
def pair(ctx):
    return data.Struct(ctx, [("a", ctx.i32), ("b", ctx.i64)])


def test_a_member_behind_a_ref_takes_one_load_on_risc_v(ctx, module, pair):
    builder, call, (ref,) = define(module, RISC_V, ctx.i64, data.Ref(ctx, pair))
    emit.return_c(builder, call, emit.load_member(builder, RISC_V, pair, ref, "b"))
    assert instructions(module) == ["ld", "ret"]


def test_a_ref_within_a_parameter_is_aligned_too(ctx, module, pair):
    outer = data.Struct(ctx, [("n", ctx.i8), ("inner", pair)])
    either = data.Enum(ctx, [("A", [("to", data.Ref(ctx, outer))]), ("B", [("n", ctx.ptr)])])
    builder, call, (given,) = define(module, RISC_V, ctx.i64, either)
    ref = emit.load_member(builder, RISC_V, either, given, "A.to")
    inner = emit.load_member(builder, RISC_V, outer, ref, "inner")
    emit.return_c(builder, call, emit.load_member(builder, RISC_V, pair, inner, "b"))
    assert instructions(module) == ["ld", "ret"]


def test_llvm_is_told_of_a_loaded_ref(ctx, module):
    holder = data.Struct(ctx, [("to", data.Ref(ctx, ctx.i64))])
    builder, call, (pointer,) = define(module, X86, ctx.i1, ctx.ptr)
    ref = emit.load_member(builder, X86, holder, pointer, "to")
    is_odd = builder.icmp_unsigned("!=", builder.and_(builder.ptrtoint(ref, I64), I64(7)), I64(0))
    is_null = builder.icmp_unsigned("==", ref, POINTER(None))
    emit.return_c(builder, call, builder.or_(is_odd, is_null))
    assert "ret i1 false" in after("default<O2>", module)


def test_a_ref_is_aligned_once_its_pointee_has_a_body(ctx, module):
    later = ctx.identified("later")
    holder = data.Struct(ctx, [("to", data.Ref(ctx, later))])
    builder, _, (pointer,) = define(module, X86, ctx.void, ctx.ptr)
    assert "!align" not in str(emit.load_member(builder, X86, holder, pointer, "to"))
    later.set_body([ctx.i32])
    assert "!align !{i64 4}" in str(emit.load_member(builder, X86, holder, pointer, "to"))


def test_a_function_stays_declared_when_a_pointee_gets_its_body(ctx, module):
    later = ctx.identified("later")
    builder, early, _ = define(module, X86, ctx.void, data.Ref(ctx, later))
    later.set_body([ctx.i64])
    late = data.lower_call(early.function, X86)
    assert emit.declare_c(module, late, "f") is builder.function
    emit.call_c(builder, late, builder.function, emit.parameters_c(builder, late))
    emit.call_c(builder, early, emit.declare_c(module, late, "g"), builder.function.args)
    emit.return_c(builder, late)
    assert "call void @f(ptr nonnull align 8" in after("verify", module)
    other = data.lower_call(ctx.function(ctx.void, [data.Ref(ctx, ctx.i8)]), X86)
    with pytest.raises(ts.RedefinitionError):
        emit.declare_c(module, other, "g")


def test_a_declared_function_keeps_no_context_alive(module):
    ctx = ts.Context()
    call = data.lower_call(ctx.function(ctx.array(ctx.i64, 9), [data.Ref(ctx, ctx.i32)]), X86)
    emit.declare_c(module, call, "f")
    context = weakref.ref(ctx)
    del ctx, call
    gc.collect()
    assert context() is None and "f" in module.globals


def test_a_slot_while_another_builder_is_in_the_entry_block(ctx, module):
    entry, call, _ = define(module, X86, ctx.void)
    body = ir.IRBuilder(entry.append_basic_block())
    body.store(entry.add(I32(1), I32(2)), emit.alloca(body, X86, ctx.i32))
    emit.return_c(body, call)
    entry.branch(body.block)
    assert re.search(r"add .*\n.* alloca .*\n +br ", after("verify", module))


@pytest.mark.parametrize(("valid", "outside"), [((1, 9), 10), ((-3, 4), -4), ((5, 127), 0)])
def test_llvm_is_told_of_a_range(ctx, module, valid, outside):
    holder = data.Struct(ctx, [("n", data.Int(ctx, 8, True, valid))])
    for name, number in (("outside", outside), ("low", valid[0]), ("high", valid[1])):
        builder, call, (pointer,) = define(module, X86, ctx.i1, ctx.ptr, name=name)
        found = emit.load_member(builder, X86, holder, pointer, "n")
        emit.return_c(builder, call, builder.icmp_signed("==", found, I8(number)))
    assert re.findall(r"ret i1 (\S)", after("default<O2>", module)) == ["f", "%", "%"]


def test_a_match_on_every_variant_needs_no_default(ctx, module):
    t = data.Enum(ctx, [(name, []) for name in "ABC"])
    builder, call, (pointer,) = define(module, X86, ctx.i1, ctx.ptr)
    found = emit.load_variant(builder, X86, t, pointer)
    emit.return_c(builder, call, builder.icmp_unsigned(">", found, I32(2)))
    assert "ret i1 false" in after("default<O2>", module)


@pytest.mark.parametrize(
    ("align", "wanted"), [(None, [1] * 7), (4, [4] * 7), (64, [8, 8, 8, 16, 16, 16, 16])]
)
def test_align_is_what_the_caller_knows(ctx, module, align, wanted):
    bits = c.Record(ctx, "bits")
    bits.define([c.Member("low", c.Scalar(ctx, "int"), bits=3)])
    t = data.Struct(ctx, [("a", ctx.i64), ("b", ctx.i64), ("bits", bits)])
    enum, b = data.Enum(ctx, [("A", []), ("B", [])]), define(module, X86, ctx.void, ctx.ptr)[0]
    place, known = (b, X86, t, b.function.args[0]), {"align": align}
    emit.store_member(*place, "b", emit.load_member(*place, "b", **known), **known)
    emit.load_variant(b, X86, enum, emit.member_address(*place, "b", **known))
    emit.store_member(*place, "bits.low", emit.load_member(*place, "bits.low", **known), **known)
    emit.store_variant(b, X86, enum, place[3], "B", align=align and min(align, 16))
    assert [*map(int, re.findall(r", align (\d+)", str(module)))] == wanted


@pytest.mark.parametrize(
    ("align", "error"), [(0, ValueError), (3, ValueError), (2**33, ValueError), ("8", TypeError)]
)
def test_a_bad_align_is_refused(ctx, module, pair, align, error):
    builder, _, (pointer,) = define(module, X86, ctx.void, ctx.ptr)
    with pytest.raises(error, match="align"):
        emit.load_member(builder, X86, pair, pointer, "b", align=align)
    assert not builder.block.instructions


def test_a_variant_with_no_value_cannot_be_stored(ctx, module):
    never = data.Enum(ctx, [])
    t = data.Enum(ctx, [("Err", [("why", never)]), ("Ok", [("value", ctx.i32)])])
    builder, call, (pointer,) = define(module, X86, never, ctx.ptr)
    with pytest.raises(ts.InvalidValueError, match="never type"):
        emit.store_variant(builder, X86, t, pointer, "Err")
    assert emit.load_variant(builder, X86, t, pointer).constant == 1
    emit.load_variant(builder, X86, never, emit.load_member(builder, X86, t, pointer, "Err.why"))
    emit.return_c(builder, call, emit.call_c(builder, call, builder.function, [pointer]))
    assert "ret void" in after("verify", module)


def test_no_call_passes_a_number_in_a_collected_pointers_place(ctx, module):
    managed = data.Ref(ctx, ctx.i64, address_space=1)
    result = data.Enum(ctx, [("Ok", [("to", managed)]), ("Error", [("code", ctx.i64)])])
    call = data.lower_call(ctx.function(result, []), X86)
    module.data_layout = f"{X86}-ni:1"
    builder, _, (pointer,) = define(module, X86, ctx.void, ctx.ptr)
    with pytest.raises(ts.TypeStoreError, match=r"'Ok\.to'.* same bytes as 'Error\.code'"):
        emit.declare_c(module, call, "g")
    with pytest.raises(ts.TypeStoreError, match=r"'Ok\.to'.* same bytes as 'Error\.code'"):
        emit.call_c(builder, call, pointer, [])
    assert not builder.block.instructions


@pytest.mark.parametrize("shape", ["option", "either", "wide"])
def test_a_moving_collector_relocates_the_pointer(ctx, module, shape):
    """A value is copied from one object to another, and the collector runs in between."""
    managed = data.Ref(ctx, ctx.i64, address_space=1)
    t = {
        "option": option_of(managed),
        "either": data.Enum(ctx, [(it, [("value", managed)]) for it in "AB"]),
        "wide": data.Struct(ctx, [("value", managed), ("rest", ctx.array(ctx.i64, 20))]),
    }[shape]
    box, far = data.Struct(ctx, [("it", t)]), ctx.pointer(address_space=1)
    b, call, (source, destination) = define(module, X86, ctx.void, far, far)
    b.function.attributes.update(['gc "statepoint-example"'])
    slot = emit.alloca(b, X86, box)
    emit.store_member(b, X86, box, slot, "it", emit.load_member(b, X86, box, source, "it"))
    collect = data.lower_call(ctx.function(ctx.void, []), X86)
    emit.call_c(b, collect, emit.declare_c(module, collect, "collect"), [])
    emit.store_member(b, X86, box, destination, "it", emit.load_member(b, X86, box, slot, "it"))
    emit.return_c(b, call)
    text = after("function(sroa,instcombine),rewrite-statepoints-for-gc", module)
    (stored,) = re.findall(r"store ptr addrspace\(1\) (\S+),", text)
    assert re.search(rf"{stored} = call .*gc\.relocate", text) and "inttoptr" not in text


@pytest.mark.parametrize("count", [1, 2000])
def test_a_collector_finds_null_in_another_variants_pointers(ctx, module, count):
    far = ctx.pointer(address_space=1)
    fields = [("first", far), ("rest", ctx.array(far, count))]
    t = data.Enum(ctx, [("Few", fields[:1]), ("Many", fields)], tag=data.Int(ctx, 64))
    b, call, (given,) = define(module, X86, ctx.i1, far)
    slot = emit.alloca(b, X86, t)
    emit.store_member(b, X86, t, slot, f"Many.rest.{count - 1}", given)
    emit.store_member(b, X86, t, slot, "Few.first", given)
    emit.store_variant(b, X86, t, slot, "Few")
    kept, other = [
        emit.load_member(b, X86, t, slot, it) for it in ("Few.first", f"Many.rest.{count - 1}")
    ]
    is_null = b.icmp_unsigned("==", other, other.type(None))
    emit.return_c(b, call, b.and_(is_null, b.icmp_unsigned("==", kept, given)))
    assert "ret i1 true" in after("default<O2>", module)


@pytest.mark.parametrize("name", ["int", "_Bool", "double", "long double", "pointer", "record"])
def test_an_atomic_member_is_moved_in_one_step(ctx, module, name):
    abi, record, three = (
        c.Abi.for_target("x86_64-linux-gnu"),
        c.Record(ctx, "r"),
        c.Record(ctx, "t"),
    )
    three.define([c.Member(it, c.Scalar(ctx, "char")) for it in "xyz"])
    inner = {"pointer": c.Pointer(ctx, record), "record": three}.get(name) or c.Scalar(ctx, name)
    record.define([c.Member(it, c.Atomic(ctx, inner)) for it in "ab"])
    b, call, (pointer,) = define(module, abi, ctx.void, ctx.ptr)
    emit.store_member(b, abi, record, pointer, "b", emit.load_member(b, abi, record, pointer, "a"))
    emit.return_c(b, call)
    found = re.findall(r"(load|store) atomic .* seq_cst, align (\d+)", after("default<O2>", module))
    size = str(abi.size_of(record) // 2)
    assert found == [("load", size), ("store", size)][name == "record" :]


def test_an_atomic_that_llvm_cannot_move_is_refused(ctx, module):
    wide = data.Struct(ctx, [(it, ctx.i64) for it in "xyz"])
    t, (b, _, (pointer,)) = (
        data.Struct(ctx, [("a", c.Atomic(ctx, wide))]),
        define(module, X86, ctx.void, ctx.ptr),
    )
    with pytest.raises(ts.UnsupportedTypeError, match=r"'a' of .* an atomic of 24 bytes"):
        emit.store_member(b, X86, t, pointer, "a", pointer)


def test_slots_globals_and_calls_on_amdgpu(ctx, module, pair):
    layout, ref = ts.DataLayout.for_target("amdgcn-amd-amdhsa"), data.Ref(ctx, ctx.i8)
    wide = data.Struct(ctx, [("pair", pair), ("rest", ctx.array(ctx.i64, 9)), ("to", ref)])
    byte = emit.define_global(module, layout, ctx.i8, "byte", 1)
    first = emit.define_global(module, layout, wide, "first", {"to": byte})
    b, call, (given, _) = define(module, layout, wide, wide, ref)
    slot, local = emit.alloca(b, layout, wide), emit.alloca(b, layout, ctx.i8)
    assert (slot.type.addrspace, first.addrspace) == (5, 1)
    emit.store_member(
        b, layout, wide, slot, "pair", emit.load_member(b, layout, wide, first, "pair")
    )
    emit.store_member(b, layout, wide, slot, "to", local)
    emit.call_c(b, call, b.function, [given, byte])
    emit.return_c(b, call, emit.call_c(b, call, b.function, [slot, local]))
    assert run("llc-22", "-O1", "-mcpu=gfx900", input=str(module))


def test_a_function_in_a_global_and_in_a_call_on_avr(ctx, module):
    layout, code = ts.DataLayout.for_target("avr"), ctx.pointer(address_space=1)
    early = ir.Function(module, ir.FunctionType(ir.VoidType(), []), "early")
    t = data.Struct(ctx, [("code", code), ("any", ctx.ptr)])
    table = emit.define_global(module, layout, t, "table", {"code": early, "any": early})
    b, call, _ = define(module, layout, ctx.void)
    for name in ("code", "any"):
        emit.call_c(b, call, emit.load_member(b, layout, t, table, name), [])
    emit.store_member(b, layout, t, table, "code", b.function)
    emit.return_c(b, call)
    text = run("llc-22", "-O1", "-mcpu=atmega328p", input=str(module)).decode()
    assert "pm(early)" in text and "pm_lo8(f)" in text and text.count("icall") == 2


GLOBAL_TARGETS = ["x86_64-linux-gnu", "x86_64-windows-msvc", "i686-linux-gnu", "wasm32", "hexagon"]
GLOBAL_TARGETS += ["aarch64-linux-gnu", "aarch64-windows-msvc", "s390x-linux-gnu", "msp430"]


@pytest.mark.parametrize("triple", GLOBAL_TARGETS)
def test_a_global_is_aligned_as_by_clang(ctx, module, triple):
    layout, types = ts.DataLayout.for_target(triple), []
    for name in ("char", "short", "float", "long long", "double _Complex"):
        types += [
            c.Scalar(ctx, name),
            *[c.Array(ctx, c.Scalar(ctx, name), n) for n in (1, 4, 8, 16)],
        ]
    lines = [f"{declaration(t, f'g{n}')};" for n, t in enumerate(types)]
    lines.append("struct { char bytes[64]; } record;")
    types.append(data.Struct(ctx, [("bytes", ctx.array(ctx.i8, 64))]))
    options = [f"--target={triple}", "-xc", "-S", "-emit-llvm", "-o-", "-"]
    theirs = re.findall(r"align (\d+)", run("clang-22", *options, input="\n".join(lines)).decode())
    values = [layout.unpack(t, bytes(layout.alloc_size(t))) for t in types]
    pairs = enumerate(zip(types, values, strict=True))
    ours = [emit.define_global(module, layout, t, f"g{n}", it).align for n, (t, it) in pairs]
    assert ours == [*map(int, theirs)]


def test_a_global_of_mostly_zeros_is_short(ctx, module):
    room = ctx.array(ctx.i8, 2**25)
    t = data.Struct(ctx, [("used", ctx.i32), ("room", room), ("last", ctx.i16)])
    variable = emit.define_global(module, X86, t, "arena", {"used": 1, "last": 7})
    variable.global_constant = True
    builder, call, _ = define(module, X86, ctx.i16)
    emit.return_c(builder, call, emit.load_member(builder, X86, t, variable, "last"))
    assert len(str(module)) < 2000 and "ret i16 7" in after("default<O2>", module)


def test_the_functions_that_return_twice_are_clangs(ctx, module):
    names = ["setjmp", "_setjmp", "_setjmpex", "sigsetjmp", "__sigsetjmp", "savectx", "getcontext"]
    names += ["vfork", "longjmp", "fork", "qsetjmp", "swapcontext"]
    call = c.Abi.for_target("x86_64-linux-gnu").lower_call(
        c.Function(ctx, c.Scalar(ctx, "int"), [])
    )
    source = "typedef long jmp_buf[8], sigjmp_buf[8]; typedef struct it ucontext_t;"
    source += "".join(f"int {it}(); void *use_{it} = {it};" for it in names)
    text = run("clang-22", "-w", "-xc", "-S", "-emit-llvm", "-o-", "-", input=source).decode()
    ours = [it for it in names if "returns_twice" in emit.declare_c(module, call, it).attributes]
    assert ours == re.findall(r"returns_twice\ndeclare \S+ @(\w+)", text)


@pytest.mark.parametrize("machine", ["x86_64", "aarch64"])
def test_setjmp_on_windows_needs_the_frame_that_clang_adds(ctx, module, machine):
    abi = c.Abi.for_target(f"{machine}-pc-windows-msvc")
    source = "int _setjmpex(void *); int f(void *state) { return _setjmpex(state); }"
    text = run(
        "clang-22", "-target", abi.triple, "-xc", "-S", "-emit-llvm", "-o-", "-", input=source
    )
    (frame,) = re.findall(r"= call ptr @(llvm\.\w+)", text.decode())
    short, whole = (abi.lower_call(c.Function(ctx, ctx.i32, [ctx.ptr] * n)) for n in (1, 2))
    builder, _, (state,) = define(module, abi, ctx.void, ctx.ptr)
    by_hand = ir.Function(module, ir.FunctionType(I32, [state.type]), "_setjmp")
    with pytest.raises(ts.UnsupportedTypeError, match=f"second parameter.*{frame}"):
        emit.declare_c(module, short, "_setjmpex")
    with pytest.raises(ts.UnsupportedTypeError, match=f"second parameter.*{frame}"):
        emit.call_c(builder, short, by_hand, [state])
    assert "returns_twice" in emit.declare_c(module, whole, "_setjmpex").attributes


def test_a_plain_load_and_cast_work_on_a_records_address(ctx, module, pair):
    named = ctx.define("named", [ctx.i8, ctx.i64])
    builder, call, _ = define(module, X86, ctx.i64)
    slot = emit.alloca(builder, X86, named)
    builder.store(I64(5), builder.gep(slot, [I32(0), I32(1)]))
    builder.store(I8(1), builder.bitcast(slot, I8.as_pointer()))
    emit.return_c(builder, call, builder.extract_value(builder.load(slot), 1))
    assert emit.from_llvmlite(ctx, slot.type) is ctx.pointer(named)
    assert "ret i64 5" in after("default<O2>", module)


def test_a_call_keeps_what_the_user_adds_and_what_its_result_promises(ctx, module):
    ref = data.Ref(ctx, ctx.i64)
    builder, call, (given,) = define(module, X86, ref, ref)
    builder.function.calling_convention = "fastcc"
    first = emit.call_c(builder, call, builder.function, [given])
    first.tail, first.arg_attributes[0] = "tail", ir.values.ArgumentAttributes("noundef")
    first.attributes.add("nounwind")
    emit.return_c(builder, call, emit.call_c(builder, call, given, [first]))
    text = after("verify", module)
    assert "tail call fastcc nonnull align 8 ptr @f(ptr noundef nonnull align 8 %.1) #" in text
    assert "= call nonnull align 8 ptr %.1(" in text


def test_cs_enums_vectors_and_small_floats_in_a_global(ctx, module):
    abi, record = c.Abi.for_target("x86_64-linux-gnu"), c.Record(ctx, "r")
    sign = c.Enum(ctx, "sign", [("MINUS", -1), ("PLUS", 1)], c.Scalar(ctx, "int"))
    members = [c.Member("bits", sign, bits=2), c.Member("whole", sign)]
    members += [
        c.Member(f"m{it}", c.Scalar(ctx, it)) for it in ("_Float16", "__bf16", "__float128")
    ]
    record.define([*members, c.Member("lanes", data.Vector(ctx, c.Scalar(ctx, "short"), 4))])
    value = {"bits": -1, "whole": 1, "m_Float16": 2.0, "m__bf16": 4.0, "m__float128": 8.0}
    given = emit.define_global(module, abi, record, "given", value | {"lanes": [0, 0, 16, 0]})
    given.global_constant = True
    b, call, _ = define(module, abi, ctx.i32)
    slot = emit.alloca(b, abi, record)
    for name in (*value, "lanes"):
        emit.store_member(b, abi, record, slot, name, emit.load_member(b, abi, record, given, name))
    total = b.sext(b.extract_element(emit.load_member(b, abi, record, slot, "lanes"), I32(2)), I32)
    for name in value:
        found = emit.load_member(b, abi, record, slot, name)
        total = b.add(total, found if found.type == I32 else b.fptosi(found, I32))
    emit.return_c(b, call, total)
    assert "ret i32 30" in after("default<O2>", module)
