"""Which target a triple means, and which one this interpreter is."""

import pickle
import platform
import sys
import sysconfig
from itertools import product

import pytest

import typestore as ts
from tests.c.clang import TRIPLES
from tests.support import run
from typestore import c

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
    conventions = {type(c.Abi.for_target(it)._convention) for it in spellings}
    assert conventions == {type(c.Abi.for_target(triple)._convention)}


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
    assert abi.triple == triple and f'target datalayout = "{abi.layout}"' in module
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
        *("aarch64-unknown-none-softfloat", "aarch64-linux-gnu_ilp32", "wasm32-emscripten"),
        *("riscv64-unknown-elf", "riscv64imac-linux-gnu"),
    ],
)
def test_any_other_target_is_refused_with_the_list(triple):
    with pytest.raises(ts.UnsupportedTypeError, match=", ".join(TRIPLES)):
        c.Abi.for_target(triple)


@pytest.mark.parametrize(
    ("system", "machine", "build", "triple"),
    [
        ("win32", "ARM64", "win-amd64", WINDOWS),
        ("android", "x86_64", "android-24-x86_64", ANDROID),
        ("android", "aarch64", "android-24-arm64_v8a", AARCH64),
        ("ios", "iPhone13,2", "ios-13.0-arm64-iphoneos", APPLE),
        ("win32", "ARM64", "win-arm64", ARM_WINDOWS),
        ("win32", "ARM64", "mingw_x86_64_ucrt_gnu", MINGW),
        ("darwin", "x86_64", "macosx-10.13-universal2", INTEL_MAC),
        ("freebsd14", "amd64", "freebsd-14.1-amd64", X86),
    ],
)
def test_the_host(monkeypatch, system, machine, build, triple):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", system)
        patch.setattr(platform, "machine", lambda: machine)
        patch.setattr(sysconfig, "get_platform", lambda: build)
        abi, layout = c.Abi.host(), ts.DataLayout.host()
    assert (abi.triple, abi.layout) == (triple, layout)
