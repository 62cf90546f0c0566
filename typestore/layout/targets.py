"""The data layouts that clang 22 uses for well-known targets."""

from __future__ import annotations

import platform
import re
import sys
from typing import NamedTuple

from typestore.errors import UnsupportedTypeError

_VENDOR = "(?:(?:unknown|pc|none|ibm|redhat|suse|alpine|conda|)-)?"
_VERSION = r"(?:\d[\d.]*)?"
_LINUX = f"{_VENDOR}linux(?:-gnu|-musl)?"
_ELF = (
    f"(?:{_LINUX}|{_VENDOR}(?:(?:linux-android|freebsd){_VERSION}|none|elf|(?:none|unknown)-elf))"
)
_MSVC = f"{_VENDOR}windows(?:-msvc{_VERSION})?"
_MINGW = f"(?:w64-|{_VENDOR})(?:mingw32|windows-gnu)"
_APPLE = f"apple-(?:darwin|macosx?|ios){_VERSION}(?:-simulator)?"
_WASM = f"(?:-{_VENDOR}(?:unknown|wasi|wasip[12]))?"
_X86_64 = "(?:x86_64|amd64)"
_ARM64 = "(?:aarch64|arm64)"
_ARM32 = "(?:arm|(?:arm|thumb)v(?:6|6m|7|7a|7l|7m|7em))"


class Target(NamedTuple):
    triple: str
    spellings: str
    layout: str


TARGETS = (
    Target(
        "x86_64-unknown-linux-gnu",
        f"{_X86_64}-{_ELF}",
        "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128",
    ),
    Target(
        "x86_64-unknown-linux-gnux32",
        f"{_X86_64}-{_VENDOR}linux-gnux32",
        "e-m:e-p:32:32-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128",
    ),
    Target(
        "x86_64-pc-windows-msvc",
        f"{_X86_64}-(?:{_MSVC}|{_MINGW})",
        "e-m:w-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128",
    ),
    Target(
        "x86_64-apple-macosx",
        f"{_X86_64}-{_APPLE}",
        "e-m:o-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128",
    ),
    Target(
        "i386-unknown-linux-gnu",
        f"i[3-6]86-{_ELF}",
        "e-m:e-p:32:32-p270:32:32-p271:32:32-p272:64:64-i128:128-f64:32:64-f80:32-n8:16:32-S128",
    ),
    Target(
        "i686-pc-windows-msvc",
        f"i[3-6]86-{_MSVC}",
        "e-m:x-p:32:32-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32-a:0:32"
        "-S32",
    ),
    Target(
        "i686-pc-windows-gnu",
        f"i[3-6]86-{_MINGW}",
        "e-m:x-p:32:32-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:32-n8:16:32-a:0:32-S32",
    ),
    Target(
        "aarch64-unknown-linux-gnu",
        f"{_ARM64}-{_ELF}",
        "e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32",
    ),
    Target(
        "aarch64-pc-windows-msvc",
        f"{_ARM64}-(?:{_MSVC}|{_MINGW})",
        "e-m:w-p270:32:32-p271:32:32-p272:64:64-p:64:64-i32:32-i64:64-i128:128-n32:64-S128-Fn32",
    ),
    Target(
        "arm64-apple-macosx",
        f"(?:{_ARM64}|arm64e)-{_APPLE}",
        "e-m:o-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-n32:64-S128-Fn32",
    ),
    Target(
        "armv7-unknown-linux-gnueabihf",
        f"{_ARM32}-{_VENDOR}(?:linux-(?:gnu|musl|android)|none-)eabi(?:hf)?",
        "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64",
    ),
    Target("riscv32-unknown-elf", f"riscv32(?:-{_ELF})?", "e-m:e-p:32:32-i64:64-n32-S128"),
    Target(
        "riscv64-unknown-linux-gnu",
        f"riscv64(?:-{_ELF})?",
        "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
    ),
    Target(
        "powerpc64le-unknown-linux-gnu",
        f"(?:powerpc|ppc)64le-{_LINUX}",
        "e-m:e-Fn32-i64:64-i128:128-n32:64-S128-v256:256:256-v512:512:512",
    ),
    Target(
        "s390x-unknown-linux-gnu",
        f"s390x-{_LINUX}",
        "E-m:e-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64",
    ),
    Target(
        "loongarch64-unknown-linux-gnu",
        f"loongarch64-{_LINUX}",
        "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
    ),
    Target(
        "mips-unknown-linux-gnu", f"mips-{_LINUX}", "E-m:m-p:32:32-i8:8:32-i16:16:32-i64:64-n32-S64"
    ),
    Target(
        "mipsel-unknown-linux-gnu",
        f"mipsel-{_LINUX}",
        "e-m:m-p:32:32-i8:8:32-i16:16:32-i64:64-n32-S64",
    ),
    Target(
        "wasm32-unknown-unknown",
        f"wasm32{_WASM}",
        "e-m:e-p:32:32-p10:8:8-p20:8:8-i64:64-i128:128-n32:64-S128-ni:1:10:20",
    ),
    Target(
        "wasm32-unknown-emscripten",
        f"wasm32-{_VENDOR}emscripten",
        "e-m:e-p:32:32-p10:8:8-p20:8:8-i64:64-i128:128-f128:64-n32:64-S128-ni:1:10:20",
    ),
    Target(
        "wasm64-unknown-unknown",
        f"wasm64{_WASM}",
        "e-m:e-p:64:64-p10:8:8-p20:8:8-i64:64-i128:128-n32:64-S128-ni:1:10:20",
    ),
    Target(
        "nvptx64-nvidia-cuda",
        "nvptx64(?:-nvidia-cuda|-unknown-unknown)?",
        "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64",
    ),
    Target(
        "amdgcn-amd-amdhsa",
        "amdgcn(?:-(?:amd|unknown)?-amd(?:hsa|pal))?",
        "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32"
        "-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128"
        "-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9",
    ),
    Target(
        "avr-unknown-unknown",
        "avr(?:-none|-unknown-unknown)?",
        "e-P1-p:16:8-i8:8-i16:8-i32:8-i64:8-f32:8-f64:8-n8:16-a:8",
    ),
    Target(
        "spirv64-unknown-unknown",
        "spirv64(?:-unknown-unknown)?",
        "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024"
        "-n8:16:32:64-G1",
    ),
)


def layout_of(triple: str) -> str:
    for target in TARGETS:
        if re.fullmatch(target.spellings, triple, re.ASCII):
            return target.layout
    raise UnsupportedTypeError(
        f"the target {triple[:80]!a} is not known; give its layout string instead, or use "
        f"one of these: {', '.join(target.triple for target in TARGETS)}"
    )


def host_triple() -> str:
    """The target of this interpreter, which may be a 32-bit program on a 64-bit machine."""
    machine = platform.machine().lower()
    if sys.maxsize < 2**32:
        narrower = {"x86_64": "i686", "amd64": "i686", "x86": "i686", "aarch64": "armv7"}
        machine = narrower.get(machine, machine)
    system = sys.platform.rstrip("0123456789")
    if system in ("linux", "android"):
        is_arm32 = machine.startswith("armv")
        return "armv7-unknown-linux-gnueabihf" if is_arm32 else f"{machine}-unknown-linux-gnu"
    vendored = {"darwin": "apple-darwin", "ios": "apple-ios", "win": "pc-windows-msvc"}
    return f"{machine}-{vendored.get(system, f'unknown-{system}')}"
