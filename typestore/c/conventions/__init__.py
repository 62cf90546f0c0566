"""The targets whose calling convention is known. A new one is a row of `_ROWS`."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from typestore.c.convention import Convention
from typestore.c.conventions.aarch64 import AArch64
from typestore.c.conventions.arm import Arm
from typestore.c.conventions.i686 import I686
from typestore.c.conventions.ppc64le import PowerPC64
from typestore.c.conventions.riscv import RiscV
from typestore.c.conventions.wasm32 import Wasm32
from typestore.c.conventions.x86_64 import SystemV
from typestore.c.conventions.x86_64_windows import Windows
from typestore.c.data_models import DataModel
from typestore.errors import UnsupportedTypeError
from typestore.layout.targets import target_named


class _Row(NamedTuple):
    triple: str
    """One of its targets, for messages."""
    architectures: str
    """A pattern for the architecture as it is spelled."""
    systems: str
    """A pattern for "system-environment-format"."""
    convention: Callable[[DataModel], Convention]


_X86_64, _AARCH64 = "x86_64|amd64", "aarch64|arm64"
_LINUX, _FREEBSD, _BARE = "linux-(gnu|musl|)-elf", "freebsd-(gnu|musl|)-elf", "-(gnu|musl|)-elf"
_ANDROID, _APPLE = "(linux|freebsd|)-(android|ohos)-elf", "(darwin|macos|ios)-(simulator|)-macho"
_MSVC = "windows-msvc-coff"
_CORTEX_M = r"(thumb|arm)v(6m|7e?m|8m\.base|8m\.main|8\.1m\.main)"
_APPLE_X86 = partial(SystemV, splits_long_double=True, has_old_vector_rule=True)

_ROWS = [
    _Row("x86_64-unknown-linux-gnu", _X86_64, f"{_LINUX}|{_BARE}", SystemV),
    _Row("x86_64-unknown-linux-android", _X86_64, "linux-(android|ohos)-elf", SystemV),
    _Row("x86_64-unknown-freebsd", _X86_64, _FREEBSD, partial(SystemV, has_old_vector_rule=True)),
    _Row("x86_64-apple-darwin", _X86_64, _APPLE, _APPLE_X86),
    _Row("x86_64h-apple-darwin", "x86_64h", _APPLE, partial(_APPLE_X86, has_avx=True)),
    _Row("x86_64-pc-windows-msvc", _X86_64, _MSVC, Windows),
    _Row("x86_64-w64-windows-gnu", _X86_64, "windows-gnu-coff", Windows),
    _Row("i686-unknown-linux-gnu", "i[3-6]86", _LINUX, I686),
    _Row("aarch64-unknown-linux-gnu", _AARCH64, f"{_LINUX}|{_FREEBSD}|{_BARE}", AArch64),
    _Row("aarch64-unknown-linux-android", _AARCH64, _ANDROID, partial(AArch64, least_vector=2)),
    _Row("arm64-apple-darwin", _AARCH64, _APPLE, partial(AArch64, system="apple")),
    _Row("aarch64-pc-windows-msvc", _AARCH64, _MSVC, partial(AArch64, system="windows")),
    _Row(
        "armv7-unknown-linux-gnueabihf",
        "arm|armv7[al]?|thumbv7(a|neon|)",
        "linux-(gnueabihf|gnueabihft64|musleabihf)-elf",
        Arm,
    ),
    _Row("thumbv7em-unknown-none-eabi", _CORTEX_M, "-eabi-elf", partial(Arm, has_floats=False)),
    _Row("thumbv7em-unknown-none-eabihf", r"(thumb|arm)v(7em|8m\.main)", "-eabihf-elf", Arm),
    _Row(
        "thumbv8.1m.main-unknown-none-eabihf",
        r"(thumb|arm)v8\.1m\.main",
        "-eabihf-elf",
        partial(Arm, has_half_arithmetic=True),
    ),
    _Row("riscv64-unknown-linux-gnu", "riscv64(gc)?", f"{_LINUX}|{_FREEBSD}", RiscV),
    _Row("riscv32-unknown-linux-gnu", "riscv32(gc)?", _LINUX, RiscV),
    # Without an operating system, clang's default has no float registers.
    _Row("riscv32-unknown-elf", "riscv32(im?a?c?)?", "--elf", partial(RiscV, float_size=0)),
    _Row("powerpc64le-unknown-linux-gnu", "(powerpc|ppc)64le", f"{_LINUX}|{_FREEBSD}", PowerPC64),
    _Row("wasm32-unknown-unknown", "wasm32", "(wasi|)-(gnu|musl|)-wasm", Wasm32),
    _Row("wasm32-unknown-emscripten", "wasm32", "emscripten--wasm", Wasm32),
]
TRIPLES = [row.triple for row in _ROWS]


def convention_of(triple: str) -> Callable[[DataModel], Convention]:
    """What makes the convention of a target. One that has no row is an error."""
    try:
        parts = target_named(triple).parts
    except UnsupportedTypeError:
        pass
    else:
        system = f"{parts.system}-{parts.environment}-{parts.object_format}"
        for row in _ROWS:
            is_named = re.fullmatch(row.architectures, parts.spelled_architecture)
            if is_named and re.fullmatch(row.systems, system):
                return row.convention
    raise UnsupportedTypeError(
        f"the C ABI of {triple[:80]!a} is not known; use one of these: {', '.join(TRIPLES)}"
    )
