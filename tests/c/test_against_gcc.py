"""A call between our code and gcc's arrives whole or is refused. So does a record's layout."""

import os

import pytest
from llvmlite import ir

import typestore as ts
from tests.c.clang import in_batches
from tests.c.drawing import PLAIN, Records, seeded_calls
from tests.c.gcc import gcc_for, gcc_takes, laid_out_otherwise, lost_with_gcc
from tests.c.programs import linux_on, readable
from tests.support import require_libclang, run
from typestore import c, data
from typestore.c.conventions import TRIPLES
from typestore.c.disputes import layout_dispute
from typestore.c.source import records_of
from typestore.interop.llvmlite import alloca, call_c, declare_c
from typestore.strategies.c_types import FEATURES

LINUX = ["x86_64", "aarch64", "riscv64", "i686", "armv7"]
MINGW, MSVC, CORTEX_M = "x86_64-w64-windows-gnu", "x86_64-pc-windows-msvc", "thumbv7em-none-eabi"
X86 = c.Abi.for_target("x86_64-linux-gnu")
SCALE = 20 if os.environ.get("HYPOTHESIS_PROFILE") == "long" else 1


def abis(machine):
    """The default one, and the one that refuses nothing."""
    return [c.Abi.for_target(linux_on(machine), it) for it in (None, "clang")]


def drawn_for_gcc(machine, count):
    abi, features = abis(machine)[0], [it for it in (*FEATURES, "unnamed") if it != "enum"]
    calls = seeded_calls(abi.triple, count * SCALE, features=features)
    return [(f, readable(abi, extra)) for f, extra in calls if gcc_takes(machine, f, extra)]


@pytest.mark.parametrize("machine", LINUX)
def test_every_generated_call_arrives_or_is_refused(machine, tmp_path):
    abi, drawn = abis(machine)[0], drawn_for_gcc(machine, 80)
    allowed = [(f, extra) for f, extra in drawn if not abi.lower_call(f, extra=extra).dispute]
    assert len(drawn) / 2 < len(allowed) < len(drawn)
    for batch in in_batches(allowed):
        assert [it.in_c() for it in lost_with_gcc(machine, abi, batch, tmp_path)] == []


@pytest.mark.parametrize("machine", [*LINUX, MINGW])
def test_every_generated_layout_is_gccs_or_is_in_dispute(machine, tmp_path):
    abi = abis(machine)[0]
    records = records_of([function for function, _ in drawn_for_gcc(machine, 250)])
    agreed = [it for it in records if not layout_dispute(it, abi)]
    assert len(agreed) > 0.9 * len(records) > 200
    assert laid_out_otherwise(machine, abi, agreed, tmp_path) == set()


def wrong_calls(r, machine):
    padded_float, crowd = r("float", r.bits("int", 8)), ["double"] * 8
    atomic = r(c.Atomic(r.ctx, r.type("float")))
    return {
        "x86_64": lambda: [
            r.taken(r(r.bits("char", 8))),
            r.taken(r("int", r.array("int", None))),
            r.taken(padded_float),
            r.taken(r(r.bits("int", 32), r.bits("int", 32), "long")),
            r.taken(r(r.array(padded_float, 2))),
            r.taken(r("float", r.bits("int", 0), union=True)),
            r.taken(r("float", r.array("int", 0), "float")),
            r.taken(r(r.array(r("short", "char", packed=True), 2))),
            r.taken(r("char", r(r.bits("int", 3, "b")), packed=True)),
            r.taken(r("char", r.bits("int", 20, "b", align=2), "long", "long")),
            r.taken(atomic),
            c.Function(r.ctx, r("double", r.bits("int", 8), "float"), []),
        ],
        "aarch64": lambda: [r.taken(r(r.bits("char", 8))), r.taken(atomic)],
        "riscv64": lambda: [
            r.taken(r("float", r.bits("int", 0), "float")),
            r.taken(r("float", "float", r.array("float", 0))),
            r.taken(r(r(union=True), "double", "int")),
            r.taken(r(r.array(r(), 1), "double", "int")),
            r.taken(atomic),
        ],
        "armv7": lambda: [
            r.taken(r(r.bits("char", 8))),
            r.taken(r("double", packed=True), *crowd, "float"),
            r.taken(r(r.aligned("float _Complex", 8)), *crowd, "float"),
            r.taken(r(r.array("long long", 0)), "int"),
            r.taken(r(r.array(r(), 1), "double", "double"), *crowd[1:]),
        ],
        "i686": lambda: [
            r.taken(r(r.bits("char", 8))),
            r.taken(r("int", "float", union=True, align=8)),
            r.taken(r("__float128"), "int"),
        ],
    }[machine]()


@pytest.mark.parametrize("machine", LINUX)
def test_calls_that_gcc_misreads_are_refused(ctx, machine, tmp_path):
    abi, with_clang = abis(machine)
    r = Records(ctx)
    functions = wrong_calls(r, machine)
    if machine == "x86_64":  # Other targets lack these floats.
        functions.append(r.taken(r("__float128", r.array("double", 2), union=True)))
        functions.append(r.taken(r("float", r.array(r("char", r("char", "_Float16")), 2))))
    lost = lost_with_gcc(machine, with_clang, [(it, ()) for it in functions], tmp_path)
    assert [it.function for it in lost] == functions
    for function in functions:
        with pytest.raises(ts.UnsupportedTypeError, match=r'gcc may .*compiler="clang"'):
            declare_c(ir.Module(context=ir.Context()), abi.lower_call(function), "f")


def test_an_atomic_that_gcc_returns_in_x87_registers_is_refused(ctx):
    """A program that makes this call crashes."""
    atomic = c.Atomic(ctx, c.Scalar(ctx, "long double _Complex"))
    assert "`_Atomic`" in X86.lower_call(c.Function(ctx, atomic, [])).dispute


def test_a_packed_long_double_is_refused_on_aarch64(ctx):
    """LLVM's code has it elsewhere on the stack than gcc's, but only at -O0."""
    r, abi = Records(ctx), abis("aarch64")[0]
    assert "packed" in abi.lower_call(r.taken(r("long double", packed=True))).dispute


def test_a_member_aligned_to_16_is_refused_on_i686(ctx):
    """gcc aligns the argument if a typedef gave that, and a record does not say what gave it."""
    r = Records(ctx)
    assert "`aligned`" in abis("i686")[0].lower_call(r.taken(r(r.aligned("int", 16)))).dispute


def test_calls_that_windows_compilers_may_misread_are_refused(ctx):
    r, mingw = Records(ctx), c.Abi.for_target(MINGW)
    for it in ["_Float16", "__float128", r("int", r.array("int", None)), ctx.vector(ctx.i32, 2)]:
        assert "gcc may pass" in mingw.lower_call(r.taken(it)).dispute
    assert not mingw.lower_call(r.taken(ctx.vector(ctx.f32, 4), "long double")).dispute


def test_a_union_of_which_clang_leaves_bytes_out_arrives_whole(ctx, tmp_path):
    r = Records(ctx)
    union = r(r("float", "double"), r("float", "float", "float"), r.array("double", 2), union=True)
    function = c.Function(ctx, union, [union] * 3)
    call = X86.lower_call(function)
    assert [str(it.type) for it in call.result.pieces] == ["float", "double"]
    assert lost_with_gcc("x86_64", X86, [(function, ())] * 4, tmp_path) == []
    plain = X86.lower_call(r.taken(r("float", "double")))
    assert plain.emitted is plain and call.emitted is not call


@pytest.mark.parametrize("compiler", [None, "clang"])
def test_a_bit_field_whose_type_covers_a_float_is_always_refused_on_risc_v(ctx, compiler):
    r, abi = Records(ctx), c.Abi.for_target("riscv64-linux-gnu", compiler)
    for name, packed in [("long", False), ("long", True), ("int", True)]:
        record = r(r.bits(name, 16, "a"), "float", packed=packed)
        assert "covers the float" in abi.lower_call(r.taken(record)).dispute
        assert "covers the float" in abi.lower_call(c.Function(ctx, record, [])).dispute
    assert abi.lower_call(r.taken(r(r.bits("int", 16, "a"), "float"))).dispute is None


def test_layouts_that_gcc_has_otherwise_are_in_dispute(ctx, tmp_path):
    r = Records(ctx)
    wrong = {
        "x86_64": [
            r("char", r.bits("int", 20, "b", align=2)),
            r(c.Atomic(ctx, r(r.array("char", 3)))),
        ],
        "i686": [r("char", ctx.vector(ctx.i16, 4))],
        MINGW: [
            r("char", r.bits("int", 3, "b"), union=True),
            r("char", r.bits("int", 3, "b"), packed=True),
        ],
    }
    for machine, records in wrong.items():
        abi, with_clang = abis(machine)
        assert laid_out_otherwise(machine, abi, records, tmp_path) == set(records)
        for it in records:
            assert "gcc may lay it out otherwise" in layout_dispute(r(r.array(it, 2)), abi)
            assert layout_dispute(it, abi.layout) and not layout_dispute(it, with_clang)


@pytest.mark.parametrize(
    "machine, typedef, members",
    [
        ("x86_64", "int t __attribute__((aligned(1)))", "t a:32; char b;"),
        ("armv7", "long long t __attribute__((aligned(4)))", "t a:64; int b;"),
        (MINGW, "unsigned t __attribute__((aligned(1)))", "char c; t a;"),
        (MINGW, "int t", "char c; t a:3 __attribute__((packed)); char z;"),
    ],
)
def test_a_record_is_skipped_if_only_gcc_heeds_an_attribute(machine, typedef, members):
    require_libclang()
    from typestore.interop.clang import parse_header

    (abi, with_clang), source = abis(machine), f"typedef {typedef}; struct s {{ {members} }};"
    size = with_clang.size_of(parse_header(ts.Context(), source, with_clang).types["struct s"])
    differs = f'{source} _Static_assert(sizeof(struct s) != {size}, "");'
    run(*gcc_for(machine), "-fsyntax-only", "-", input=differs)
    assert "gcc may lay it out" in parse_header(ts.Context(), source, abi).skipped["struct s"]


def test_floats_whose_pragma_pack_an_aligned_hides_are_skipped_on_arm(ctx):
    require_libclang()
    from typestore.interop.clang import parse_header

    source = "#pragma pack(4)\nstruct s { double a, b, c; } __attribute__((aligned(8)));"
    abi, with_clang = abis("armv7")
    assert "`#pragma pack`" in parse_header(ctx, source, abi).skipped["struct s"]
    assert with_clang.size_of(parse_header(ctx, source, with_clang).types["struct s"]) == 24


def test_layouts_in_dispute_with_compilers_that_are_not_run_here(ctx):
    r, msvc, cortex_m = Records(ctx), c.Abi.for_target(MSVC), c.Abi.for_target(CORTEX_M)
    for it in [r(), r(r.array("int", 0)), r("int", align=2), r(r.aligned("double", 4))]:
        assert "MSVC may" in layout_dispute(it, msvc) and not layout_dispute(it, X86)
    assert not layout_dispute(r(r.aligned("int", 4), r.bits("int", 3), align=16), msvc)
    small, large = [c.Enum(ctx, "e", [("A", it)], r.type("int")) for it in (7, 2**20)]
    assert "an enum of small values" in layout_dispute(r(small), cortex_m)
    assert cortex_m.lower_call(r.taken(c.Pointer(ctx, small))).dispute
    assert not cortex_m.lower_call(r.taken(small, r(large))).dispute


def test_a_layout_behind_a_pointer_counts_once_it_is_defined(ctx):
    r, odd = Records(ctx), c.Record(ctx, "odd")
    pointer, node = c.Pointer(ctx, odd), c.Record(ctx, "node")
    node.define([c.Member("next", c.Pointer(ctx, node)), c.Member("odd", pointer)])
    holders = [pointer, c.Pointer(ctx, pointer), c.Pointer(ctx, node), node, r.taken(pointer)]
    holders += [ctx.pointer(ctx.literal([odd])), data.Ref(ctx, data.Struct(ctx, [("it", odd)]))]
    calls = [X86.lower_call(c.Function(ctx, pointer, []))]
    calls += [X86.lower_call(r.taken(it)) for it in holders]
    assert [it.dispute for it in calls] == [None] * len(calls)
    declare_c(ir.Module(context=ir.Context()), calls[0], "f")
    odd.define([r.bits("int", 20, "b", align=2)])
    for call in calls:
        with pytest.raises(ts.UnsupportedTypeError, match="struct odd has an `aligned` bit-field"):
            declare_c(ir.Module(context=ir.Context()), call, "f")


def test_a_refusal_names_the_value_and_comes_before_any_change(ctx):
    r, module = Records(ctx), ir.Module(context=ir.Context())
    record, int_ = r("float", r.bits("int", 8)), c.Scalar(ctx, "int")
    variadic = c.Function(ctx, int_, [int_], variadic=True)
    callee = declare_c(module, X86.lower_call(variadic), "f")
    builder = ir.IRBuilder(callee.append_basic_block())
    arguments, before = [callee.args[0], alloca(builder, X86, record)], str(module)
    with pytest.raises(ts.UnsupportedTypeError, match="argument 1, struct R1, has an unnamed bit"):
        call_c(builder, X86.lower_call(variadic, extra=[record]), callee, arguments)
    assert str(module) == before


@pytest.mark.parametrize("triple", [it for it in TRIPLES if "-linux-gnu" in it or "msvc" in it])
def test_plain_records_unions_and_named_bit_fields_are_not_refused(triple):
    abi = c.Abi.for_target(triple)
    for function, extra in seeded_calls(triple, 60, features=[*PLAIN, "bit-field"]):
        dispute = abi.lower_call(function, extra=extra).dispute
        is_quad = "i686" in triple and "128-bit float" in str(dispute)
        assert not dispute or is_quad or ("riscv" in triple and "covers the float" in dispute)


@pytest.mark.parametrize(
    "triple",
    [
        *("arm64-apple-ios", "x86_64-apple-darwin", "x86_64-freebsd", "aarch64-linux-android"),
        *("wasm32-wasi", "wasm32-unknown-emscripten"),
    ],
)
def test_nothing_is_refused_where_clang_is_the_platforms_compiler(ctx, triple):
    abi = c.Abi.for_target(triple)
    assert not any(abi.lower_call(it).dispute for it in wrong_calls(Records(ctx), "x86_64"))


def test_real_prototypes_are_not_refused(ctx):
    names = "stdlib stdio signal pthread search complex netdb unistd sys/socket sys/epoll"
    names += " arpa/inet netinet/ip netinet/tcp sys/timex sys/inotify linux/bpf zlib"
    headers = [f"{it}.h" for it in names.split()]
    require_libclang(*headers)
    from typestore.interop.clang import parse_header

    text = "".join(f"#include <{it}>\n" for it in headers)
    functions = parse_header(ctx, text, c.Abi.host("clang"), flags=["-D_GNU_SOURCE"]).functions
    refused = [name for name, it in functions.items() if c.Abi.host().lower_call(it).dispute]
    assert len(functions) > 1000 * max(len(refused), 1), refused
