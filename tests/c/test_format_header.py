"""`format_header` against clang, gcc and `parse_header`."""

import ctypes
import re
from functools import cache

import pytest
from hypothesis import given, settings

import typestore as ts
from tests.c.written_headers import GCC, STRICT, Placed, can_be_written, check, placed_at_random
from tests.support import nested, require_libclang, run
from typestore import c, data, strategies
from typestore.c import format_header
from typestore.c.writing.identifiers import is_identifier
from typestore.formats import llvm
from typestore.interop.clang import parse_header
from typestore.kinds import Parametric
from typestore.strategies.c_types import FEATURES

X86 = c.Abi.for_target("x86_64-linux-gnu")
HOST = c.Abi.host()
TRIPLES = [*GCC, "x86_64-pc-windows-msvc", "arm64-apple-darwin", "wasm32-unknown-unknown"]
ODD_NAMES = [
    *("List<u8>", "List_u8", "List<u8", "int", "int_", "*/", "", "9", "é", "a b", "a-b", "main"),
    *("x; int y", '"); int z; //', "\n#error", "??/", "\\", "linux", "__LINE__", "_Bool", "tag"),
    *(
        "__attribute__",
        "__int128",
        "__builtin_trap",
        "TARGET_OS",
        "TARGET OS",
        "TARGET-OS",
        "printf",
        "size_t",
        "f1",
        "_padding",
    ),
]


@pytest.fixture(autouse=True)
def _libclang():
    require_libclang()


def option(t):
    return data.Enum(t.context, [("None", []), ("Some", [("value", t)])])


def compiles(text, *more):
    for compiler in ("clang-22", "gcc"):
        run(compiler, *STRICT, *more, "-fsyntax-only", "-", input=text)


def examples(strategy):
    found = []
    settings(max_examples=2 * settings().max_examples)(given(strategy)(lambda t: found.append(t)))()
    return found


@cache
def drawn():
    ctx = ts.Context()
    leaves = [ctx.i1, ctx.f32, ctx.f64, data.Ref(ctx, ctx.i8), ctx.i8, ctx.i16, ctx.i32, ctx.i64]
    families = {
        "C": examples(
            strategies.c_records(ctx, abi=c.Abi.for_target("i686-linux-gnu"), features=FEATURES)
        ),
        "data": examples(strategies.data_types(ctx, leaves=leaves, max_depth=2)),
        "LLVM": examples(strategies.structs(ctx, sized=True)),
        "kinds": [placed_at_random(ctx, seed) for seed in range(len(TRIPLES) * 8)],
    }
    return {name: list(dict.fromkeys(types)) for name, types in families.items()}


@pytest.mark.parametrize("triple", TRIPLES)
def test_generated_types_compile_are_passed_as_lowered_and_read_back(triple):
    abi, declarations = c.Abi.for_target(triple), {}
    for family, types in drawn().items():
        types = types[TRIPLES.index(triple) :: len(TRIPLES)]
        written = [t for t in types if can_be_written(t, abi)]
        assert len(written) >= {"data": 0.75, "LLVM": 0.1}.get(family, 0.5) * len(types)
        for number, t in enumerate(written):
            function = c.Function(t.context, t, [t, t.context.f64, t])
            declarations[f"{family}{number}"] = t
            if can_be_written(function, abi):
                declarations[f"pass_{family}{number}"] = function
    assert sum(name.startswith("pass_") for name in declarations) > len(declarations) / 3
    check(declarations, abi)


@pytest.mark.parametrize("triple", TRIPLES)
def test_what_c_would_pass_otherwise_has_a_form_for_prototypes(ctx, triple):
    reference = data.Ref(ctx, ctx.i32)
    pair = data.Struct(ctx, [("ok", ctx.i1), ("x", ctx.f32)])
    types = [option(reference), option(ctx.i1), option(pair), ctx.array(ctx.f32, 3)]
    types += [data.Enum(ctx, [("Only", [("x", ctx.f32), ("y", ctx.f32)])]), option(ctx.f64)]
    types += [
        data.Struct(ctx, [("x", ctx.f32)], align=16),
        option(data.Struct(ctx, [("p", reference)])),
    ]
    types += [option(data.Struct(ctx, [("p", reference), ("n", data.Int(ctx, 32, valid=(0, 9)))]))]
    declarations = {f"T{n}": t for n, t in enumerate(types)}
    declarations |= {f"f{n}": ctx.function(t, [t]) for n, t in enumerate(types)}
    check(declarations, c.Abi.for_target(triple, "clang"))


def test_a_gap_between_floats_keeps_their_registers(ctx):
    t = Placed(ctx, 16, 4, [("x", ctx.f32, 0, None), ("y", ctx.f32, 96, None)])
    declarations = {"T": t, "f": ctx.function(t, [t])}
    assert "_padding" not in check(declarations, c.Abi.for_target(X86.triple, "clang"))
    assert "float _padding[2];" in check(declarations, X86).split("#else")[1]
    with pytest.raises(ts.UnsupportedTypeError, match=r"result → .* pass a pointer"):
        format_header(declarations, c.Abi.for_target("riscv64-linux-gnu", "clang"))


def test_gcc_passes_records_with_gaps_in_the_registers_of_lower_call(ctx, tmp_path):
    """clang's callers are those of `lower_call`, as the other tests show."""
    types = [placed_at_random(ctx, seed) for seed in range(150)]
    functions = {
        n: ctx.function(t, [t, ctx.i32, ctx.f64]) for n, t in enumerate(types) if t.size <= 16
    }
    functions = {n: it for n, it in functions.items() if can_be_written(it, HOST)}
    declarations = {f"f{n}": it for n, it in functions.items()}
    header = format_header(declarations | {f"T{n}": types[n] for n in functions}, HOST)
    callees, checks = header, ""
    for n in functions:
        same = " && ".join(f"x.{it[0]} == y.{it[0]}" for it in types[n].members)
        callees += (
            f"T{n} f{n}(T{n} x, int i, double d) {{ return i == 5 && d == 6 ? x : (T{n}){{0}}; }}"
        )
        checks += f"{{ T{n} x; __builtin_memset(&x, 65, sizeof x); T{n} y = f{n}(x, 5, 6);"
        checks += f"if (!({same})) return {n + 1}; }}"
    run(
        "gcc",
        "-xc",
        "-O1",
        "-w",
        "-Wno-psabi",
        "-Wno-packed-bitfield-compat",
        "-c",
        "-",
        "-o",
        tmp_path / "f.o",
        input=callees,
    )
    caller = f"{header} int check(void) {{ {checks} return 0; }}"
    run(
        "clang-22",
        "-shared",
        "-fPIC",
        tmp_path / "f.o",
        "-xc",
        "-",
        "-o",
        tmp_path / "c.so",
        input=caller,
    )
    assert len(functions) > 40 and ctypes.CDLL(str(tmp_path / "c.so")).check() == 0


def test_a_union_that_clang_would_cut_short_is_refused(ctx):
    with_a_hole, floats = ctx.literal([ctx.f32, ctx.f64]), ctx.array(ctx.f32, 2)
    union = data.Union(ctx, [("a", with_a_hole), ("b", floats)])
    with pytest.raises(ts.UnsupportedTypeError, match="leave out some of its bytes"):
        format_header({"f": ctx.function(union, [])}, X86)


def test_a_record_that_gcc_would_lay_out_otherwise_is_spelled_out(ctx):
    moved = c.Record(ctx, "moved")
    char, int_ = c.Scalar(ctx, "char"), c.Scalar(ctx, "int")
    moved.define([c.Member("c", char), c.Member("b", int_, bits=20, align=2)])
    assert "b : 20;" in check({"moved": moved}, X86)


@pytest.mark.parametrize("compiler", ["clang-22", "gcc"])
def test_c_fills_values_that_we_unpack(ctx, tmp_path, compiler):
    u8 = data.Int(ctx, 8, False)
    shape = data.Enum(
        ctx, [("Dot", []), ("Ring", [("r", ctx.f32)]), ("Box", [("w", u8), ("h", ctx.f64)])]
    )
    scene = data.Struct(ctx, [("id", u8), ("shape", shape), ("seen", option(ctx.i1))], reorder=True)
    fill = ctx.function(ctx.void, [data.Ref(ctx, scene)])
    text = format_header(
        {"Shape": shape, "Seen": option(ctx.i1), "Scene": scene, "Scene::fill": fill}, HOST
    )
    text += """void Scene_fill(Scene *it) {
        it->id = 200; it->seen.tag = Seen_None;
        it->shape.tag = Shape_Box; it->shape.Box.w = 7; it->shape.Box.h = 2.5;
    }"""
    run(compiler, *STRICT, "-O2", "-shared", "-fPIC", "-", "-o", tmp_path / "c.so", input=text)
    buffer = ctypes.create_string_buffer(HOST.alloc_size(scene))
    ctypes.CDLL(str(tmp_path / "c.so"))["Scene::fill"](buffer)
    wanted = {"id": 200, "shape": ("Box", {"w": 7, "h": 2.5}), "seen": ("None", {})}
    assert HOST.unpack(scene, buffer.raw) == wanted


def test_any_name_becomes_a_distinct_identifier(ctx, tmp_path):
    fields = [(name, ctx.i8) for name in ODD_NAMES if name]
    types = {
        name: data.Struct(ctx, [(None, ctx.array(ctx.i8, n + 1)), *fields])
        for n, name in enumerate(ODD_NAMES)
    }
    types["E"] = data.Enum(ctx, [(name, [(name, ctx.i8)]) for name, _ in fields])
    types["C"] = c.Enum(ctx, "*/", [(name, 1) for name, _ in fields], c.Scalar(ctx, "int"))
    text = format_header(types, X86)
    compiles(text)
    read = parse_header(ts.Context(), text, X86).types
    sizes = {name: X86.size_of(t) - len(fields) for name, t in read.items() if " " not in name}
    assert set(sizes.values()) >= set(range(1, len(ODD_NAMES) + 1))
    assert (sizes["List_u8"], sizes["int_"]) == (2, 5)

    text = format_header(dict.fromkeys(ODD_NAMES, ctx.function(ctx.i32, [ctx.f32])), X86)
    read = parse_header(ts.Context(), text, X86)
    assert set(read.symbols.values()) >= {name for name, _ in fields}
    text += "".join(f"void *use{n} = (void *){it};\n" for n, it in enumerate(read.functions))
    run("gcc", *STRICT, "-c", "-", "-o", tmp_path / "c.o", input=text)


def test_no_macro_of_a_compiler_is_taken_for_an_identifier():
    commands = [[it] for it in GCC.values()] + [["clang-22", f"--target={it}"] for it in TRIPLES]
    for command in commands:
        macros = re.findall(
            r"#define (\w+)", run(*command, "-dM", "-E", "-xc", "-", input="").decode()
        )
        assert not list(filter(is_identifier, macros))


def test_cycles_and_incomplete_records(ctx):
    text = """%A = type { %B*, i32 (%A, %B)*, [2 x %A]*, %H*, i24* }
        %B = type { %A, [3 x %A]*, %Odd* }\n%H = type opaque\n%Odd = type { i24 }"""
    llvm.parse_module(ctx, text)
    text = check({"B": ctx.structs["B"]}, X86)
    for line in ("struct B *f0;", "int (*f1)(struct A, struct B);", "struct A (*f1)[3];"):
        assert line in text
    assert "void *f2;" in text and "void *f4;" in text and "\nstruct Odd;" in text
    compiles(
        format_header({"H": ctx.structs["H"], "U": c.Record(ctx, "u", True), "V": ctx.void}, X86)
    )
    compiles(format_header({}, X86))


def test_a_generic_that_grows_is_cut(ctx):
    class Nest(Parametric, kind="test.header.nest"):
        item: ts.Type

        def lower(self):
            larger = Nest(self.context, self.context.literal([self.item] * 2))
            return self.context.literal([self.item, self.context.pointer(larger)])

    assert check({"Nest": Nest(ctx, ctx.i8)}, X86).count("void *f1;") == 1


def test_the_text_grows_no_faster_than_the_types(ctx):
    callback, hollow = ctx.ptr, None
    for level in range(50):
        callback = ctx.pointer(ctx.function(callback, [callback] * 2))
        members, hollow = [c.Member(None, hollow)] * 2 if hollow else [], c.Record(ctx, f"h{level}")
        hollow.define(members)
    types = {"wide": nested(ctx.i8, 50, 2), "deep": nested(ctx.i8, 1100), "callback": callback}
    assert len(format_header({**types, "hollow": hollow}, X86)) < 1_000_000


def test_enums_vectors_and_atomics_are_read_back_as_they_were(ctx):
    source = """enum colour { RED, BLUE = 7 }; enum __attribute__((packed)) small { A = -1 };
        enum wide { FAR = 1ULL << 63 }; typedef float v4 __attribute__((vector_size(16)));
        struct s { enum colour a, b : 3; enum small c; enum wide d; v4 e; _Atomic(long) f;
            _Float16 g; __float128 h; _Atomic(struct s *) i; double _Complex j; };"""
    t = parse_header(ctx, source, X86).types["struct s"]
    text = check({"s": t}, X86)
    back = parse_header(ts.Context(), text, X86).types["struct s"]
    assert ts.fingerprint(back) == ts.fingerprint(t)
    with pytest.raises(ts.UnsupportedTypeError, match="was read from a header for"):
        format_header({"s": t}, c.Abi.for_target("x86_64-freebsd"))


def test_tags_of_every_size_and_sign(ctx):
    variants, values = [("Low", []), ("High", [("x", ctx.f32)])], [-(2**100), 2**63]
    enum = data.Enum(ctx, variants, data.Int(ctx, 128), values)
    text = check({"E": enum, "Never": data.Enum(ctx, [])}, X86)
    text += "int f(void) { return E_Low == -((__int128)1 << 100) && E_High == 1ULL << 63; }"
    assert b"ret i32 1" in run(
        "clang-22", *STRICT, "-O1", "-S", "-emit-llvm", "-", "-o", "-", input=text
    )


def test_a_target_needs_no_calling_convention(ctx):
    t = data.Struct(ctx, [("a", ctx.i8), ("b", option(ctx.i32)), ("c", ctx.ptr)])
    for triple in ("avr", "powerpc-linux-gnu"):
        text = format_header(
            {"T": t, "f": ctx.function(ctx.i16, [t])}, ts.DataLayout.for_target(triple)
        )
        run("clang-22", f"--target={triple}", *STRICT, "-w", "-fsyntax-only", "-", input=text)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("{ i8, [2 x { i24 }] }", r"member 1 → .* element → .* member 0 → i24: C has no such"),
        ("ptr addrspace(1)", "another address space"),
        ("<3 x float>", "no room between elements"),
        ("void (...)", "needs a parameter"),
        ("<2 x ptr>", "holds numbers"),
        ("<vscale x 2 x i8>", "only at run time"),
        ("void (i8, ppc_fp128)", "parameter 1 → ppc_fp128"),
    ],
)
def test_what_c_cannot_express_is_an_error_with_the_path(ctx, text, reason):
    with pytest.raises(ts.UnsupportedTypeError, match=f"cannot write 'it' in C: .*{reason}"):
        format_header({"it": llvm.parse_type(ctx, text)}, X86)


def test_bad_input(ctx):
    for declarations, target, error in [
        ([ctx.i8], X86, TypeError),
        ({1: ctx.i8}, X86, TypeError),
        ({"a": "i8"}, X86, TypeError),
        ({"a": ctx.i8}, "x86_64-linux-gnu", TypeError),
        ({"a": ctx.i8}, ts.DataLayout("e"), ts.UnsizedTypeError),
        ({"a": ctx.i8, "b": ts.Context().i8}, X86, ts.ContextMismatchError),
        ({"a": ctx.literal([ctx.identified("later")])}, X86, ts.UnsizedTypeError),
        ({"a": ctx.array(ctx.i8, 2**31)}, c.Abi.for_target("wasm32"), ts.UnsupportedTypeError),
    ]:
        with pytest.raises(error):
            format_header(declarations, target)
