"""A header is read for one target, and what it gave is right on another or is an error there."""

import pickle

import pytest

import typestore as ts
from tests.c.test_data_models import TRIPLES
from typestore import c, data
from typestore.formats import archive
from typestore.interop.clang import parse_header
from typestore.interop.clang.targets import usual_triple

X86, ARM = map(c.Abi.for_target, ("x86_64-linux-gnu", "armv7-linux-gnueabihf"))
TEXT = """
    #include <stdint.h>
    struct r { uint64_t id; int64_t t; };
    typedef char word[sizeof(long)];
    typedef uint64_t *cursor, lanes __attribute__((vector_size(16)));
    typedef _Atomic uint64_t counter;
    enum wide { HIGH = 1LL << 40 };
    uint64_t f(uint64_t);
    extern int64_t v;
"""


def read(text, abi=X86, flags=("-ffreestanding",), ctx=None):
    return parse_header(ctx or ts.Context(), text, abi, flags=flags)


@pytest.mark.parametrize(
    ("triple", "condition"),
    [
        ("x86_64-freebsd", "__FreeBSD__"),
        ("amd64-apple-darwin", "__APPLE__"),
        ("aarch64-linux-android24", "__ANDROID_API__ == 24"),
        ("wasm32-wasi", "__wasi__"),
        ("arm64-apple-ios15", "__ENVIRONMENT_IPHONE_OS_VERSION_MIN_REQUIRED__ == 150000"),
        ("arm64-apple-macosx14", "__ENVIRONMENT_MAC_OS_X_VERSION_MIN_REQUIRED__ == 140000"),
        ("arm-linux-gnueabihf", "__ARM_PCS_VFP"),
        ("riscv32imafc-unknown-none-elf", "__riscv_float_abi_single"),
        ("avr", "__AVR__"),
    ],
)
def test_the_target_that_was_asked_for(triple, condition):
    text = f"#if {condition}\nstruct s {{ char a[3]; }};\n#endif"
    layout = ts.DataLayout.for_target(triple)
    assert layout.alloc_size(read(text, layout).types["struct s"]) == 3


@pytest.mark.parametrize(
    "name", ["struct r", "uint64_t", "word", "cursor", "lanes", "counter", "enum wide", "v"]
)
def test_a_type_is_an_error_on_another_target(name):
    header = read(TEXT)
    t = header.variables[name] if name == "v" else header.types[name]
    holder = t.context.identified("holder")
    holder.set_body([t])
    stored = archive.loads(archive.dumps(t.context))
    linked = ts.Context()
    ts.link(linked, stored)
    copies = [it.structs["holder"].body[0] for it in (stored, linked)]
    for it in (t, pickle.loads(pickle.dumps(t)), *copies):
        assert ts.DataLayout.for_target("amd64-pc-linux").alloc_size(it) == X86.size_of(t)
        for other in (ARM, ts.DataLayout.for_target("x86_64-freebsd")):
            with pytest.raises(ts.UnsupportedTypeError, match="read from a header for x86_64"):
                other.alloc_size(it)


def test_a_prototype_is_an_error_on_another_target():
    function = read(TEXT).functions["f"]
    assert X86.lower_call(function).declaration("f") == "declare i64 @f(i64)"
    with pytest.raises(ts.UnsupportedTypeError, match="read from a header for x86_64"):
        ARM.lower_call(function)
    assert ARM.size_of(read(TEXT, ARM).types["struct r"]) == 16


def test_types_by_hand_stay_the_same_everywhere(ctx):
    record, long = c.Record(ctx, "r"), c.Scalar(ctx, "long")
    record.define([c.Member("id", c.Scalar(ctx, "unsigned long")), c.Member("t", long)])
    header = read(TEXT, ctx=ctx)
    assert header.types["struct r"] is record and header.types["int64_t"].name == "long"
    assert (ARM.size_of(record), ARM.size_of(long)) == (8, 4)


def test_a_text_that_means_the_same_everywhere_gives_types_with_no_target(ctx):
    header = read("struct s { long a[2], b : 3; }; long f(void);", flags=[], ctx=ctx)
    assert ARM.size_of(header.types["struct s"]) == 12
    assert header.functions["f"] is c.Function(ctx, c.Scalar(ctx, "long"), [])


@pytest.mark.parametrize(
    "members",
    [
        "__UINT64_TYPE__ a;",
        "char a[(-1UL >> 31) & 3];",
        "int a : sizeof(long);",
        "char a __attribute__((aligned));",
        "struct lone { int a; }; int b;",
    ],
)
def test_what_makes_a_text_depend_on_the_target(members):
    assert read(f"struct s {{ {members} }};", flags=[]).types["struct s"].target is not None


def test_one_context_holds_a_record_for_one_target(ctx):
    text = "#include <stddef.h>\nstruct s { int a; };"
    first = read(text, ctx=ctx).types["struct s"]
    assert read(text, c.Abi.for_target("amd64-pc-linux"), ctx=ctx).types["struct s"] is first
    with pytest.raises(ts.RedefinitionError, match="as a header has it on x86_64"):
        read(text, ARM, ctx=ctx)


def test_each_target_has_one_stored_spelling():
    for triple in [*TRIPLES, "riscv32imafc-none-elf", "x86_64-windows-elf", "arm64e-apple-ios"]:
        layout = ts.DataLayout.for_target(triple)
        assert ts.DataLayout.for_target(usual_triple(layout)) == layout
    same = ["arm64-apple-darwin", "aarch64-apple-macosx14"]
    assert {usual_triple(ts.DataLayout.for_target(it)) for it in same} == {"aarch64-apple-macos"}


@pytest.mark.parametrize(
    ("triple", "refused", "allowed"),
    [
        ("riscv64-linux-gnu", "-march=rv64imac", "-march=rv64gc_zba -mabi=lp64d"),
        ("riscv64-linux-gnu", "-mabi=lp64f", "-mcmodel=medany"),
        ("x86_64-linux-gnu", "-mavx", "-msse4.2 -D __AVX__"),
        ("x86_64-linux-gnu", "-march=skylake-avx512", "-march=x86-64-v2 -D__AVX__"),
        (
            "x86_64-linux-gnu",
            "-Xclang -target-feature -Xclang +avx",
            "-O2 --include-directory . -w",
        ),
        ("x86_64-linux-gnu", "-mno-sse2", "-mno-red-zone"),
        ("i686-linux-gnu", "-msse2", "-mtune=generic"),
        ("aarch64-linux-gnu", "-march=armv8-a+nofp", "-mcpu=cortex-a72"),
        ("armv7-linux-gnueabihf", "-mfloat-abi=softfp", "-mthumb -mfloat-abi=hard"),
        ("thumbv7em-none-eabi", "-mfloat-abi=hard", "-mcpu=cortex-m4 -mfloat-abi=soft"),
        ("powerpc64le-linux-gnu", "-mno-altivec", "-mcpu=power9"),
        ("wasm32-wasi", "-msimd128", "-mbulk-memory"),
    ],
)
def test_flags_that_change_how_values_are_passed(triple, refused, allowed):
    layout = ts.DataLayout.for_target(triple)
    with pytest.raises(ts.UnsupportedTypeError, match=r"changes how values are passed|the target"):
        read("", layout, refused.split())
    assert "f" in read("void f(void);", layout, allowed.split()).functions


def test_a_record_in_dispute_is_skipped_unless_clang_built_both_sides():
    text = "struct s { char a; int b : 20 __attribute__((aligned(2))); }; void f(struct s *);"
    header = read(text)
    assert 'compiler="clang"' in header.skipped["struct s"]
    assert header.functions["f"].params[0].pointee.body is None
    assert read(text, c.Abi.for_target(X86.triple, "clang")).types["struct s"].members


def test_a_member_whose_typedef_is_aligned_puts_a_call_in_dispute_on_i686():
    abi = c.Abi.for_target("i686-linux-gnu")
    text = "typedef int t __attribute__((aligned(16))); struct s { t a; }; void f(int, struct s);"
    assert "gcc may pass it otherwise" in abi.lower_call(read(text, abi).functions["f"]).dispute


def test_a_layout_string_is_no_target(ctx):
    with pytest.raises(TypeError, match="a layout with no triple"):
        parse_header(ctx, "", ts.DataLayout(str(X86)))


def test_a_prototype_or_a_callback_is_lowered_only_for_its_own_target(ctx):
    text = "#include <stdint.h>\nuint64_t f(int64_t); typedef int64_t (*callback)(int64_t);"
    own, other = map(c.Abi.for_target, ["x86_64-linux-gnu", "armv7-linux-gnueabihf"])
    header = parse_header(ctx, text, own, flags=["-ffreestanding"])
    for function in (header.functions["f"], header.types["callback"].pointee):
        assert data.lower_call(function, own).declaration("f") == "declare i64 @f(i64)"
        for lower in (other.lower_call, lambda it: data.lower_call(it, other)):
            with pytest.raises(ts.UnsupportedTypeError, match="was read from a header for x86_64"):
                lower(function)
