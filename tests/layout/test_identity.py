"""Which triples are one target, and how a target is spelled for LLVM."""

import ctypes
import json
import re

import typestore as ts
from tests.support import ROOT, run
from typestore import c
from typestore.layout.targets import target_named

ONE_TARGET_TO_A_LINE = """
x86_64-linux-gnu x86_64-unknown-linux-gnu amd64-pc-linux-gnu x86_64-redhat-linux x86_64-linux
x86_64-linux-musl x86_64-alpine-linux-musl
x86_64-linux-android x86_64-unknown-linux-android29
x86_64-unknown-freebsd amd64-freebsd14.1
x86_64-pc-windows-msvc x86_64-windows x86_64-pc-win32
x86_64-w64-windows-gnu x86_64-w64-mingw32 x86_64-pc-windows-gnullvm
x86_64-pc-cygwin
i686-linux-gnu i386-pc-linux-gnu
arm64-apple-darwin aarch64-apple-macosx14.0 arm64-macos
arm64-apple-ios aarch64-apple-ios17
aarch64-apple-ios-sim arm64-apple-ios-simulator
arm64e-apple-darwin
x86_64-apple-darwin
x86_64h-apple-darwin
aarch64-unknown-none aarch64-none-elf aarch64
aarch64-unknown-none-softfloat
armv7-linux-gnueabihf armv7a-unknown-linux-gnueabihf armv7l-linux-gnueabihf
armv7-linux-gnueabi
thumbv7em-none-eabi thumbv7em-unknown-none-eabi
thumbv6m-none-eabi
riscv64-linux-gnu riscv64gc-unknown-linux-gnu
riscv32-unknown-elf riscv32imac-unknown-none-elf
riscv32imafc-unknown-none-elf
wasm32 wasm32-unknown-unknown
wasm32-wasi wasm32-unknown-wasip1
"""


def test_layouts_are_equal_if_they_are_one_target():
    lines = [line.split() for line in ONE_TARGET_TO_A_LINE.strip().splitlines()]
    groups = [{ts.DataLayout.for_target(it) for it in line} for line in lines]
    assert [line for line, group in zip(lines, groups, strict=True) if len(group) > 1] == []
    assert len(set().union(*groups)) == len(lines)


def test_two_targets_with_one_layout_string_share_no_answer(ctx):
    targets = map(ts.DataLayout.for_target, ["x86_64-pc-windows-msvc", "x86_64-w64-windows-gnu"])
    sizes = {it: it.alloc_size(c.Scalar(ctx, "long double")) for it in targets}
    assert list(sizes.values()) == [8, 16] and len({str(it) for it in sizes}) == 1


def test_a_triple_is_spelled_as_llvm_normalizes_it():
    of_rustc = json.loads((ROOT / "tests/layout/rustc_targets.json").read_text())
    listed = [it for names in of_rustc.values() for it in names.split()]
    # LLVM would misread these names of rustc's, so they are changed.
    changed = re.compile(r"riscv\d\d[a-z]|wasm32v1|-sim$|neon|uclibc|newlib|uefi")
    triples = [it for it in ONE_TARGET_TO_A_LINE.split() + listed if not changed.search(it)]
    folder = run("llvm-config-22", "--libdir").decode().strip()
    normalize = ctypes.CDLL(f"{folder}/libLLVM.so").LLVMNormalizeTargetTriple
    normalize.restype = ctypes.c_char_p
    asked = [normalize(it.encode()).decode() for it in triples]
    assert [target_named(it).triple for it in triples] == asked
    assert target_named("riscv64gc-unknown-linux-gnu").triple == "riscv64-unknown-linux-gnu"
