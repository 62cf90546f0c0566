"""Which target a triple means, and which one this interpreter is."""

import pickle
import platform
import sys
import sysconfig
from contextlib import suppress
from itertools import product

import pytest

import typestore as ts
from tests.c.clang import TRIPLES, disagreements
from tests.c.drawing import Records
from tests.support import run
from typestore import c
from typestore.c import conventions
from typestore.c.data_models import model_of

X86, WINDOWS, AARCH64, APPLE, RISC_V, WASM = TRIPLES[:6]
ANDROID, INTEL_MAC, MINGW, ARM_WINDOWS, I686, ARMV7 = TRIPLES[6:12]
_UNIX = [
    vendor + system
    for vendor in ("", "-", "pc-", "unknown-", "alpine-", "none-", "w64-", "apple-")
    for system in ("linux", "linux-gnu", "linux-musl", "freebsd", "freebsd14.1")
]
_BARE = [a + b for a in ("", "unknown-", "pc-", "none-") for b in ("none", "elf", "none-elf")]
_APPLE = product(("darwin", "macos", "macosx", "ios"), ("", "14.0.1"), ("", "-simulator"))
_WINDOWS = product(("", "pc-", "unknown-"), ("windows",), ("", "-msvc", "-msvc19.38.0"))
RELEASED = {
    X86: (["x86_64", "amd64"], _UNIX + _BARE),
    WINDOWS: (["x86_64", "amd64"], [*map("".join, _WINDOWS)]),
    AARCH64: (["aarch64", "arm64"], [*_UNIX, *_BARE, "linux-android", "unknown-linux-android21"]),
    APPLE: (["aarch64", "arm64"], ["apple-" + "".join(it) for it in _APPLE]),
    RISC_V: (["riscv64", "riscv64gc"], _UNIX),
    WASM: (["wasm32"], ["unknown", "wasi", "wasip1", "unknown-wasip2", "unknown-unknown"]),
}


@pytest.mark.parametrize("triple", RELEASED)
def test_the_spellings_of_the_second_release(triple):
    spellings = ["-".join(it) for it in product(*RELEASED[triple])]
    found = {type(c.Abi.for_target(it)._convention) for it in spellings}
    assert found == {type(c.Abi.for_target(triple)._convention)}


@pytest.mark.parametrize(
    ("spelling", "triple"),
    [
        *[(it, it) for it in TRIPLES],
        ("x86_64-alpine-linux-musl", X86),
        ("x86_64-pc-win32", WINDOWS),
        ("x86_64-android-linux", ANDROID),
        ("x86_64-linux-android30", ANDROID),
        ("aarch64-linux-android", AARCH64),
        ("arm64-apple-ios17.0-simulator", APPLE),
        ("wasm32", WASM),
        ("x86_64-w64-mingw32", MINGW),
        ("x86_64-apple-macosx13.0", INTEL_MAC),
        ("arm64-pc-win32", ARM_WINDOWS),
        ("i386-linux-musl", I686),
        ("arm-linux-gnueabihf", ARMV7),
    ],
)
def test_a_spelling_means_what_it_means_to_clang(ctx, spelling, triple):
    abi, names = c.Abi.for_target(spelling), ["char", "long", "long double"]
    options = [f"--target={spelling}", "-w", "-xc", "-S", "-emit-llvm", "-o-", "-"]
    source = "".join(f"{name} v{n};" for n, name in enumerate(names))
    module = run("clang-22", *options, input=source).decode()
    assert f'target datalayout = "{abi.layout}"' in module
    assert abi.triple == run("clang-22", f"--target={abi.triple}", "-dumpmachine").decode().strip()
    assert abi == ts.DataLayout.for_target(spelling)
    assert type(abi._convention) is type(c.Abi.for_target(triple)._convention)
    for n, name in enumerate(names):
        held = ts.DataLayout.for_target(spelling).type_layout(c.Scalar(ctx, name)).llvm_type
        assert f"global {held} 0" in next(it for it in module.splitlines() if f"@v{n} " in it)
    assert pickle.loads(pickle.dumps(abi)) is abi is c.Abi.for_target(abi.triple)


@pytest.mark.parametrize(
    "triple",
    [
        *("i686-pc-windows-msvc", "i686-linux-android", "aarch64-w64-windows-gnu", "i686-freebsd"),
        *("armv7-linux-gnueabi", "armv7-linux-androideabi", "armebv7-linux-gnueabihf"),
        *("x86_64-linux-gnux32", "x86_64-pc-cygwin", "x86_64-pc-windows-msvc-elf", "x86_64-uefi"),
        *("arm64e-apple-ios", "arm64ec-pc-windows-msvc", "aarch64_be-linux-gnu", "", "nonsense"),
        *("aarch64-unknown-none-softfloat", "aarch64-linux-gnu_ilp32"),
        *("riscv64-unknown-elf", "riscv64imac-linux-gnu", "riscv32imafc-unknown-none-elf"),
        *("riscv32e-unknown-none-elf", "powerpc64-linux-gnu", "thumbv6m-none-eabihf", "wasm64"),
    ],
)
def test_any_other_target_is_refused_with_the_list(triple):
    with pytest.raises(ts.UnsupportedTypeError, match=", ".join(conventions.TRIPLES)):
        c.Abi.for_target(triple)


@pytest.mark.parametrize(
    ("system", "machine", "build", "triple"),
    [
        ("win32", "ARM64", "win-amd64", WINDOWS),
        ("android", "x86_64", "android-24-x86_64", ANDROID),
        ("android", "aarch64", "android-24-arm64_v8a", "aarch64-linux-android"),
        ("ios", "iPhone13,2", "ios-13.0-arm64-iphoneos", "arm64-apple-ios"),
        ("win32", "ARM64", "win-arm64", ARM_WINDOWS),
        ("win32", "ARM64", "mingw_x86_64_ucrt_gnu", MINGW),
        ("darwin", "x86_64", "macosx-10.13-universal2", INTEL_MAC),
        ("freebsd14", "amd64", "freebsd-14.1-amd64", "x86_64-freebsd"),
    ],
)
def test_the_host(monkeypatch, system, machine, build, triple):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", system)
        patch.setattr(platform, "machine", lambda: machine)
        patch.setattr(sysconfig, "get_platform", lambda: build)
        abi, layout = c.Abi.host(), ts.DataLayout.host()
    assert abi.layout == layout == ts.DataLayout.for_target(triple)


def test_an_abi_is_its_target_and_its_compiler(ctx):
    abi, with_clang = c.Abi.for_target("amd64-freebsd14"), c.Abi.for_target(X86, compiler="clang")
    assert (abi.triple, abi.compiler) == ("amd64-unknown-freebsd14", None)
    assert len({abi, abi.layout, c.Abi.for_target("x86_64-freebsd13")}) == 1
    assert len({abi, with_clang, with_clang.layout}) == 3
    assert with_clang != with_clang.layout != with_clang != c.Abi.for_target(X86) != 1
    assert type(abi.layout) is ts.DataLayout and abi.alloc_size(c.Scalar(ctx, "long")) == 8
    assert pickle.loads(pickle.dumps(with_clang)) is with_clang is eval(repr(with_clang), vars(c))
    call = with_clang.lower_call(c.Function(ctx, ctx.i8, []))
    assert call.layout is pickle.loads(pickle.dumps(call)).layout is with_clang
    with pytest.raises(ts.UnsupportedTypeError, match="must be None or 'clang', not 'gcc'"):
        c.Abi.host("gcc")
    with pytest.raises(TypeError, match="get an Abi from"):
        c.Abi("e")


ARCHITECTURES = """x86_64 x86_64h i386 i686 aarch64 arm armv7 thumbv7 thumbv6m thumbv7m thumbv7em
thumbv8m.base thumbv8m.main thumbv8.1m.main riscv32 riscv64 powerpc64le wasm32"""
SYSTEMS = """none linux freebsd netbsd openbsd solaris fuchsia haiku darwin ios tvos windows uefi
ps4 wasi emscripten"""
ENVIRONMENTS = "unknown gnu musl android ohos msvc eabi eabihf gnueabihf musleabihf simulator"


def telling_calls(abi):
    """Some that the systems of one architecture differ on."""
    r, model = Records(ctx := ts.Context()), model_of(abi)
    values = [*map(r.type, ["int", "char", "long double", "float _Complex"]), r(), r("char")]
    values += [r("float", "float"), r("double", "int"), r("long double", "long", union=True)]
    values += [r("long", "long", align=16), r("double", "double", align=16)]
    values += [ctx.vector(ctx.i8, 2), ctx.vector(ctx.i64, 1), ctx.vector(ctx.f32, 3)]
    for name, t in [("_Float16", ctx.f16), ("__bf16", ctx.bf16)]:
        if model.has_scalar(name):
            values += [r(name, name), ctx.vector(t, 4), r(ctx.vector(t, 4))]
    calls = [(c.Function(ctx, it, [it]), ()) for it in values]
    return [*calls, (c.Function(ctx, r.type("void"), values[:1], True), values[1:])]


@pytest.mark.parametrize("architecture", ARCHITECTURES.split())
def test_every_system_has_clangs_convention_or_is_refused(architecture):
    known = {}
    for system, environment in product(SYSTEMS.split(), ENVIRONMENTS.split()):
        with suppress(ts.UnsupportedTypeError):
            abi = c.Abi.for_target(f"{architecture}-unknown-{system}-{environment}")
            known.setdefault(abi, abi.triple)
    assert known
    for abi, triple in known.items():
        assert disagreements(triple, telling_calls(abi)) == [], triple


def test_a_value_for_an_avx_register_is_refused(ctx):
    wide = ctx.vector(ctx.f32, 8)
    with pytest.raises(ts.UnsupportedTypeError, match="AVX register"):
        c.Abi.for_target("x86_64h-apple-darwin").lower_call(c.Function(ctx, ctx.void, [wide]))
