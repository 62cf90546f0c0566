"""Compiled code reads what `define_global` and `store_variant` wrote, on several machines."""

import ctypes
import platform
import random
import struct
import subprocess

import pytest
from llvmlite import binding, ir

import typestore as ts
from tests.data.values import IS_LONG, drawn_types, parts, with_values
from tests.support import run, tool
from typestore import data
from typestore.interop.llvmlite import (
    alloca,
    define_global,
    load_member,
    load_variant,
    member_address,
    store_member,
    store_variant,
    to_llvmlite,
)
from typestore.kinds import Parametric

I32 = ir.IntType(32)
# For each machine: Linux's `exit`, its number, and the registers of that and of the status.
EXITS = {
    "x86_64": ("syscall", 60, "rax", "rdi"),
    "i386": ("int $0x80", 1, "eax", "ebx"),
    "aarch64": ("svc 0", 93, "x8", "x0"),
    "s390x": ("svc 0", 1, "r1", "r2"),
    "riscv64": ("ecall", 93, "a7", "a0"),
    "powerpc": ("sc", 1, "r0", "r3"),
}
RUNTIME = """
typedef __SIZE_TYPE__ size;
void *memcpy(volatile char *to, const char *from, size n) {
    while (n--) to[n] = from[n];
    return (void *)to;
}
void *memset(volatile char *to, int byte, size n) { while (n--) to[n] = byte; return (void *)to; }
int first_failure(void);
#ifdef __x86_64__
__attribute__((force_align_arg_pointer))
#endif
void _start(void) {
    long result = first_failure();
    register long number __asm__("%(2)s") = %(1)s, status __asm__("%(3)s") = result;
    __asm__ volatile("%(0)s" :: "r"(number), "r"(status));
}
"""


def new_function(module, name, result=I32, params=()):
    return ir.IRBuilder(
        ir.Function(module, ir.FunctionType(result, params), name).append_basic_block()
    )


def address(builder, layout, t, pointer, path):
    return member_address(builder, layout, t, pointer, ".".join(path)) if path else pointer


def as_constant(value, held, builder):
    if isinstance(held, ir.PointerType):
        return builder.inttoptr(ir.IntType(64)(value), held)
    if isinstance(held, ir.VectorType):
        return held([as_constant(it, held.element, builder) for it in value])
    return held(value)


def all_are_there(builder, layout, t, value, pointer):
    result = ir.IntType(1)(1)
    for path, inner, wanted in parts(t, value, layout):
        if isinstance(wanted, str):
            found = load_variant(builder, layout, inner, address(builder, layout, t, pointer, path))
            wanted = [it.name for it in layout.type_layout(inner).variants].index(wanted)
        else:
            found = load_member(builder, layout, t, pointer, ".".join(path))
        if isinstance(wanted, float):
            code = "f" if found.type == ir.FloatType() else "d"
            wanted = int.from_bytes(struct.pack(f">{code}", wanted))
            found = builder.bitcast(found, ir.IntType(8 * struct.calcsize(code)))
        if isinstance(wanted, list):
            found = builder.extract_element(found, I32(len(wanted) - 1))
            wanted = wanted[-1]
        is_same = builder.icmp_unsigned("==", found, as_constant(wanted, found.type, builder))
        result = builder.and_(result, is_same)
    return result


def store_all(builder, layout, t, value, pointer, rng):
    """In any order, so a variant is marked before, among or after its members."""
    every = list(parts(t, value, layout))
    for path, inner, it in rng.sample(every, len(every)):
        if isinstance(it, str):
            store_variant(builder, layout, inner, address(builder, layout, t, pointer, path), it)
        else:
            held = to_llvmlite(inner, builder.module.context, layout=layout)
            store_member(
                builder, layout, t, pointer, ".".join(path), as_constant(it, held, builder)
            )


def program(cases, layout):
    """It reads each value from a global, from a copy of its LLVM form, and from stores."""
    module, rng = ir.Module(context=ir.Context()), random.Random(0)
    main, failure = new_function(module, "first_failure"), I32(0)
    for number, (t, value) in reversed(list(enumerate(cases, 1))):
        builder = new_function(module, f"check{number}", ir.IntType(1))
        given = define_global(module, layout, t, f"value{number}", value)
        given.global_constant = number % 2 == 0
        copy, built = alloca(builder, layout, t), alloca(builder, layout, t)
        builder.store(builder.load(given, typ=to_llvmlite(t, module.context, layout=layout)), copy)
        store_all(builder, layout, t, value, built, rng)
        one, two, three = [
            all_are_there(builder, layout, t, value, it) for it in (given, copy, built)
        ]
        builder.ret(builder.and_(builder.and_(one, two), three))
        failure = main.select(main.call(builder.function, []), failure, I32(number))
    main.ret(failure)
    return str(module)


def status_of(text, machine, level, folder, in_c=""):
    (folder / "ours.ll").write_text(text)
    (folder / "runtime.c").write_text(
        RUNTIME % {str(at): it for at, it in enumerate(EXITS[machine])} + in_c
    )
    options = ["-static", "-nostdlib", "-ffreestanding", "--ld-path=ld.lld-22", "-w", level]
    files = [folder / "ours.ll", folder / "runtime.c", "-o", folder / "program"]
    run("clang-22", f"--target={machine}-linux-gnu", *options, *files)
    emulator = (
        [] if machine == platform.machine() else [tool(f"qemu-{machine.replace('powerpc', 'ppc')}")]
    )
    return subprocess.run([*emulator, folder / "program"], check=False).returncode


RUNS = [("x86_64", "-O0"), ("x86_64", "-O2"), ("s390x", "-O0"), ("s390x", "-O2"), ("i386", "-O2")]
RUNS += [("aarch64", "-O2"), ("powerpc", "-O2"), ("powerpc", "-O0")] * IS_LONG


@pytest.mark.parametrize(("machine", "level"), RUNS)
def test_generated_values_are_read_back(machine, level, tmp_path):
    layout = ts.DataLayout.for_target(f"{machine}-linux-gnu")
    cases = with_values(drawn_types()[RUNS.index((machine, level)) :: 8], layout)
    assert 15 < len(cases) < 256
    status = status_of(program(cases, layout), machine, level, tmp_path)
    assert status == 0, cases[status - 1]


def test_a_wrong_value_would_be_noticed(ctx, tmp_path):
    layout, t = ts.DataLayout.for_target("s390x-linux-gnu"), data.Struct(ctx, [("a", ctx.i16)])
    text = program([(t, {"a": 0x4142})], layout)
    assert status_of(text.replace('c"AB"', 'c"BA"'), "s390x", "-O0", tmp_path) == 1


def compiled(module):
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    parsed = binding.parse_assembly(str(module))
    parsed.verify()
    machine = binding.Target.from_default_triple().create_target_machine()
    engine = binding.create_mcjit_compiler(parsed, machine)
    engine.finalize_object()
    return engine


def test_a_pointer_may_be_a_global_a_function_or_the_variable_itself(ctx):
    layout, module = ts.DataLayout.host(), ir.Module(context=ir.Context())
    link = data.Enum(ctx, [("End", []), ("Next", [("to", data.Ref(ctx, ctx.i8))])])
    fields = [("flag", ctx.i1), ("call", ctx.ptr), ("links", ctx.array(link, 3)), ("at", ctx.ptr)]
    t = data.Struct(ctx, fields, align=64)
    answer = new_function(module, "answer")
    answer.ret(I32(42))
    text = define_global(module, layout, ctx.array(ctx.i8, 3), "text", b"\xffi\0")
    itself = ir.GlobalVariable(module, ir.IntType(8), "node")
    assert "external" in str(module)
    links = [("Next", {"to": itself}), ("End", {}), ("Next", {"to": text})]
    value = {"call": answer.function, "links": links, "at": text.gep([I32(0), I32(1)])}
    assert define_global(module, layout, t, "node", value) is itself
    with compiled(module) as engine:
        node, start = map(engine.get_global_value_address, ("node", "text"))
        assert node % 64 == 0 and ctypes.string_at(start) == b"\xffi"
        assert layout.unpack(t, ctypes.string_at(node, 64)) == {
            "flag": False,
            "call": engine.get_function_address("answer"),
            "links": [("Next", {"to": node}), ("End", {}), ("Next", {"to": start})],
            "at": start + 1,
        }


def test_a_refused_global_leaves_the_module_as_it_was(ctx, x86):
    module, t = ir.Module(context=ir.Context()), data.Struct(ctx, [("p", ctx.ptr), ("n", ctx.i8)])
    taken = define_global(module, x86, ctx.i32, "taken", 1)
    far = ir.GlobalVariable(module, I32, "far", addrspace=1)
    foreign = ir.GlobalVariable(ir.Module(), I32, "foreign")
    local = new_function(module, "f", params=[ir.PointerType()]).function.args[0]
    before = str(module)
    for name, value, error, message in [
        ("taken", {}, ts.RedefinitionError, "already has 'taken'"),
        ("f", {}, ts.RedefinitionError, "already has 'f'"),
        ("new", {"n": 999}, ts.InvalidValueError, "n of struct .* is 999"),
        ("new", {"n": taken}, TypeError, "n of .* must be an int"),
        ("new", {"p": foreign}, ts.InvalidValueError, "p of .* another module"),
        ("new", {"p": far}, TypeError, "address space 0"),
        ("new", {"p": I32(1)}, TypeError, "must be a pointer"),
        ("new", {"p": local}, TypeError, "a global or a constant"),
    ]:
        with pytest.raises(error, match=message):
            define_global(module, x86, t, name, value)
    with pytest.raises(ts.InvalidValueError, match="only member given"):
        define_global(module, x86, data.Union(ctx, t.fields), "new", {"p": taken, "n": 0})
    with pytest.raises(ts.InvalidValueError, match="is null, which &i8 never holds"):
        define_global(module, x86, data.Ref(ctx, ctx.i8), "new", ir.PointerType()(None))
    with pytest.raises(ts.InvalidValueError, match="aligned to 4, but &i64 needs 8"):
        define_global(module, x86, data.Ref(ctx, ctx.i64), "new", taken)
    assert str(module) == before


class Coded(Parametric, kind="test.data.coded"):
    """An enum of one byte, with these tag values."""

    values: tuple

    def lower_for(self, layout):
        variants = [ts.VariantLayout(f"V{at}", (), it) for at, it in enumerate(self.values)]
        tag = ts.MemberLayout(None, self.context.i8, 0, 8)
        return ts.TypeLayout(1, 1, category="enum", variants=variants, tag=tag)


@pytest.mark.parametrize(
    "values",
    [(9, 200, 3), (255, 0, 1), (None, 0, 1), (6, 5, None, 7), (5, None, 7, 6), (*range(256),)],
)
def test_the_tag_values_of_a_users_enum_may_be_any(ctx, values):
    layout, module, t = ts.DataLayout.host(), ir.Module(context=ir.Context()), Coded(ctx, values)
    builder = new_function(module, "load", params=[ir.PointerType()])
    builder.ret(load_variant(builder, layout, t, builder.function.args[0]))
    builder = new_function(module, "store", params=[ir.PointerType()])
    store_variant(builder, layout, t, builder.function.args[0], "V2")
    builder.ret(I32(0))
    with compiled(module) as engine:
        signature = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_char_p)
        load, store = [signature(engine.get_function_address(it)) for it in ("load", "store")]
        for tag in range(256) if None in values else values:
            position = values.index(tag if tag in values else None)
            assert load(bytes([tag])) == position
            assert layout.unpack(t, layout.pack(t, (f"V{position}", {})))[0] == f"V{position}"
        cell = ctypes.create_string_buffer(bytes([values[1] or 0]))
        store(cell)
        assert load(cell) == 2


def test_only_an_enum_has_variants(ctx, x86):
    builder = new_function(ir.Module(context=ir.Context()), "f", params=[ir.PointerType()])
    (pointer,), t = builder.function.args, data.Enum(ctx, [("A", []), ("B", [])])
    with pytest.raises(ts.InvalidTypeError, match="i32 is not an enum"):
        load_variant(builder, x86, ctx.i32, pointer)
    with pytest.raises(ts.InvalidValueError, match="variant 'C'; it has 'A', 'B'"):
        store_variant(builder, x86, t, pointer, "C")
    with pytest.raises(TypeError, match="the enum's address"):
        load_variant(builder, x86, t, I32(0))
    assert not builder.block.instructions
