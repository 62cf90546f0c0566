"""Triples, against clang and rustc."""

import json
import os
import platform
import random
import re
import subprocess
import sys
import sysconfig

import pytest

import typestore as ts
from tests.support import ROOT, run, tool
from typestore.layout.targets import parse_triple
from typestore.layout.targets.triples import ARCHITECTURES

# One triple for each rule, and for each way to spell one.
TRIPLES = """
    x86_64 x86_64-amazon-linux amd64-unknown-freebsd14.1 x86_64-linux-muslx32 x86_64-w64-mingw32
    x86_64h-apple-ios17.0-simulator x86_64-unknown-uefi x86_64-pc-windows-msvc19.33.0-elf
    x86_64-apple-macosx-10.9 x86_64-elfiamcu linux-x86_64 i386-apple-darwin9 i386-pc-win32
    i686-pc-cygwin i686-windows-itanium i686-pc-windows-elf i386-pc-elfiamcu i586-linux-android21
    i386-macho aarch64-none-elf aarch64_be-linux-gnu_ilp32 arm64ec-pc-windows-msvc arm64e-apple-ios
    arm64_32-apple-watchos thumbv8m.main-none-eabi armv7a-linux-androideabi21 armv6-unknown-netbsd
    armebv7-netbsd-eabihf armv7s-apple-ios armv7k-apple-watchos armv7em-apple-darwin
    armv7-apple-darwin-eabi armv7-apple-none-macho thumbv7-windows-msvc powerpc-unknown-openbsd
    powerpc-ibm-aix7.2.0.0 powerpc64-ibm-aix ppcle-linux ppc64le-linux-gnu powerpc64-linux-gnu
    powerpc64-linux-musl powerpc64-unknown-freebsd12 powerpc64-unknown-freebsd13.2 ppc64-openbsd
    powerpc64-scei-lv2 mips-linux-gnu mipsisa32r6el-linux-gnu mips64-linux-gnuabin32 mipsn32el
    mips64el-unknown-openbsd riscv32 riscv64-linux-android s390x-ibm-linux s390x-ibm-zos sparc
    sparcel sparc64-sun-solaris2.11 bpf bpfeb wasm32-wasip1-threads wasm32-emscripten wasm64 spir
    spir64 spirv1.6-vulkan1.3-compute spirv32 spirv64-intel spirv64-amd-amdhsa amdgcn--amdpal r600
    nvptx nvptx64-nvidia-cuda dxil-pc-shadermodel6.3-library arc avr csky hexagon lanai loongarch32
    loongarch64 m68k msp430 tce tcele ve xcore xtensa
"""
VENDORS = "unknown pc apple ibm amd intel suse amazon w64 none"
SYSTEMS = """
    linux none unknown darwin9 macosx10.15 ios9.0 watchos windows win32 mingw32 cygwin freebsd12.2
    freebsd netbsd9 openbsd dragonfly solaris aix zos fuchsia haiku hurd rtems wasi emscripten
    cuda amdhsa ps4 lv2 liteos redox
"""
ENVIRONMENTS = """
    gnu gnueabi gnueabihf gnux32 gnuabi64 gnuabin32 gnu_ilp32 musl musleabihf android24 msvc
    itanium ohos elf
"""


def clangs_layout(*flags):
    """None if clang refuses the target."""
    command = [tool("clang-22"), *flags, "-w", "-S", "-emit-llvm", "-xc", os.devnull, "-o-"]
    printed = subprocess.run(command, capture_output=True, text=True).stdout
    found = re.search('^target datalayout = "(.*)"', printed, re.MULTILINE)
    return found and found[1]


def for_target(triple):
    return clangs_layout(f"--target={triple}", "-nogpulib", "-nogpuinc")


def test_each_rule_gives_the_layout_that_clang_gives():
    assert {parse_triple(it).architecture for it in TRIPLES.split()} == set(ARCHITECTURES)
    ours = {triple: str(ts.DataLayout.for_target(triple)) for triple in TRIPLES.split()}
    assert ours == {triple: for_target(triple) for triple in TRIPLES.split()}


def test_generated_triples_have_the_layout_that_clang_gives():
    is_long = os.environ.get("HYPOTHESIS_PROFILE") == "long"
    choices, count, compared = random.Random(None if is_long else 0), 3000 if is_long else 80, 0
    architectures = [it.partition("-")[0] for it in TRIPLES.split() if not it.startswith("linux")]
    for _ in range(count):
        rest = [choices.choice(it.split()) for it in (VENDORS, SYSTEMS, ENVIRONMENTS)]
        kept = [part for part in rest if choices.random() < 0.7]
        triple = "-".join([choices.choice(architectures), *kept])
        # We refuse x32 on Apple's systems, since clang ignores it on some of them.
        if not re.search("(darwin|os).*x32", triple) and (expected := for_target(triple)):
            assert str(ts.DataLayout.for_target(triple)) == expected, triple
            compared += 1
    assert compared > count / 2


@pytest.mark.parametrize("triple", ["thumbv7-apple-ios9.0.0", "thumbv7k-apple-watchos2.0.0"])
def test_a_triple_that_clang_writes_but_its_driver_does_not_read(triple):
    command = ["-cc1", "-triple", triple, "-emit-llvm", "-xc", os.devnull, "-o", "-"]
    assert f'"{ts.DataLayout.for_target(triple)}"' in run("clang-22", *command).decode()


def test_every_recorded_target():
    recorded = json.loads((ROOT / "tests/corpus/targets.json").read_text())
    assert {triple: str(ts.DataLayout.for_target(triple)) for triple in recorded} == recorded


def test_every_target_of_rustc():
    """The file has `rustc --print all-target-specs-json` of rustc 1.95, grouped by layout."""
    recorded = json.loads((ROOT / "tests/layout/rustc_targets.json").read_text())
    layouts = {triple: layout for layout, triples in recorded.items() for triple in triples.split()}
    assert len(layouts) > 300
    for triple, layout in layouts.items():
        ours = str(ts.DataLayout.for_target(triple))
        # rustc adds a stack alignment for s390x. Where else the two differ, clang decides.
        assert ours == layout.replace("E-S64-", "E-") or ours == for_target(triple), triple
        assert ours == layout or triple.startswith(("s390x", "xtensa", "powerpc64-wrs")), triple


@pytest.mark.parametrize(
    ("triple", "reason"),
    [
        ("", "no architecture"),
        ("x86", "no architecture"),
        ("vax-dec-ultrix", "no architecture"),
        ("riscv64be", "no architecture"),
        ("riscv128gc-unknown-linux-gnu", "no architecture"),
        ("kalimba-unknown-unknown-spirv", "no architecture"),
        ("x86_64-linux-gnux23", "'gnux23' is not an environment"),
        ("aarch64-unknown-linux-ilp32", "'ilp32' is not an environment"),
        ("i686-pc-windows-gnuu", "'gnuu' is not an environment"),
        ("powerpc-apple-darwin", "does not go with ppc"),
        ("arm64_32-linux-gnu", "does not go with aarch64_32"),
        ("mips-linux-gnuabin32", "does not go with mips"),
        ("spir64-unknown-linux", "does not go with spir64"),
        ("wasm32-unknown-freebsd", "does not go with wasm32"),
        ("riscv64-unknown-uefi", "does not go with riscv64"),
    ],
)
def test_a_target_that_clang_refuses_is_never_guessed(triple, reason):
    with pytest.raises(ts.UnsupportedTypeError, match=reason) as caught:
        ts.DataLayout.for_target(triple)
    assert len(str(caught.value)) < 200
    assert not triple or for_target(triple) is None


@pytest.mark.parametrize(
    "triple",
    [
        "x86_64-windows-gnu-elf",
        "x86_64-apple-visionos-gnux32",
        "armv7-apple-watchos-eabihf",
        "armv7-pc-windows-macho",
        "\x1b[2J" * 10**5,
        "x86_64-linux-" + "\x1b" * 10**5,
    ],
    ids=range(6),
)
def test_a_triple_with_no_one_meaning_gets_a_short_and_printable_error(triple):
    with pytest.raises(ts.UnsupportedTypeError) as caught:
        ts.DataLayout.for_target(triple)
    assert len(str(caught.value)) < 500 and str(caught.value).isprintable()


def test_the_host_is_clangs_default():
    assert str(ts.DataLayout.host()) == clangs_layout()


def host_layout(monkeypatch, system, machine, bits, order, build):
    with monkeypatch.context() as patch:
        patch.setattr(sysconfig, "get_config_var", {"MULTIARCH": build}.get)
        patch.setattr(sysconfig, "get_platform", lambda: build)
        patch.setattr(sys, "platform", system)
        patch.setattr(sys, "maxsize", 2 ** (bits - 1) - 1)
        patch.setattr(sys, "byteorder", order)
        patch.setattr(platform, "machine", lambda: machine)
        return ts.DataLayout.host()


@pytest.mark.parametrize(
    ("system", "machine", "bits", "order", "build", "triple"),
    [
        ("darwin", "arm64", 64, "little", "darwin", "arm64-apple-darwin"),
        ("ios", "iPhone13,2", 64, "little", "", "arm64-apple-ios"),
        ("win32", "AMD64", 64, "little", "win-amd64", "x86_64-pc-windows-msvc"),
        ("win32", "AMD64", 32, "little", "win32", "i686-pc-windows-msvc"),
        ("win32", "ARM64", 32, "little", "win32", "i686-pc-windows-msvc"),
        ("win32", "ARM64", 64, "little", "win-amd64", "x86_64-pc-windows-msvc"),
        ("freebsd14", "amd64", 64, "little", "", "x86_64-unknown-freebsd"),
        ("aix", "00F9C1964C00", 64, "big", "", "powerpc64-ibm-aix"),
        ("sunos5", "sun4v", 32, "big", "", "sparc-sun-solaris"),
        ("emscripten", "wasm32", 32, "little", "wasm32-emscripten", "wasm32-emscripten"),
        ("linux", "x86_64", 32, "little", "i386-linux-gnu", "i386-linux-gnu"),
        ("linux", "x86_64", 32, "little", "x86_64-linux-gnux32", "x86_64-linux-gnux32"),
        ("linux", "i686", 64, "little", "", "x86_64-linux-gnu"),
        ("linux", "aarch64", 32, "little", "arm-linux-gnueabihf", "armv7-linux-gnueabihf"),
        ("linux", "aarch64", 64, "big", "", "aarch64_be-linux-gnu"),
        ("linux", "armv7b", 32, "big", "", "armeb-linux-gnueabi"),
        ("linux", "mips", 32, "little", "", "mipsel-linux-gnu"),
        ("linux", "mips64", 32, "little", "", "mipsel-linux-gnu"),
        ("linux", "mips64", 32, "big", "mips64-linux-gnuabin32", "mips64-linux-gnuabin32"),
        ("linux", "ppc64le", 32, "little", "", "powerpcle-linux-gnu"),
        ("linux", "ppc64", 64, "big", "powerpc64-linux-musl", "powerpc64-linux-musl"),
        ("linux", "riscv64", 32, "little", "", "riscv32-linux-gnu"),
        ("linux", "s390x", 64, "big", "s390x-linux-gnu", "s390x-linux-gnu"),
    ],
)
def test_other_hosts(monkeypatch, system, machine, bits, order, build, triple):
    found = host_layout(monkeypatch, system, machine, bits, order, build)
    assert str(found) == str(ts.DataLayout.for_target(triple))


@pytest.mark.parametrize(
    ("machine", "bits", "order"),
    [("s390x", 32, "big"), ("x86_64", 64, "big"), ("riscv64", 64, "big")],
)
def test_a_host_that_no_target_fits_is_an_error(monkeypatch, machine, bits, order):
    with pytest.raises(ts.UnsupportedTypeError, match=f"{bits}-bit and {order}-endian"):
        host_layout(monkeypatch, "linux", machine, bits, order, "")
