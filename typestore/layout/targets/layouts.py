"""The data layout string that clang 22 uses for each target."""

from __future__ import annotations

import re
from collections.abc import Callable

from typestore.layout.targets.triples import Triple, parse_triple, unknown_target

_MIXED_POINTERS = "p270:32:32-p271:32:32-p272:64:64"
_GPU_VECTORS = "v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024"
_TCE = (
    "p:32:32:32-i1:8:8-i8:8:32-i16:16:32-i32:32:32-i64:32:32-f32:32:32-f64:32:32-v64:32:32"
    "-v128:32:32-v256:32:32-v512:32:32-v1024:32:32-a0:0:32-n32"
)
# The three calling standards of 32-bit ARM, which also set its alignments.
_AAPCS = "i64:64-v128:64:128-a:0:32-n32-S64"
_AAPCS16 = "i64:64-a:0:32-n32-S128"
_APCS = "f64:32:64-v64:32:64-v128:32:128-a:0:32-n32-S32"
_ARM_M_PROFILE = re.compile(r"v(?:6s?m|7e?m|8m\.base|8m\.main|8\.1m\.main)$")

# The architectures that have one layout, whatever the rest of the triple says.
_FIXED = {
    "amdgcn": "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32"
    f"-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-{_GPU_VECTORS}-v2048:2048"
    "-n32:64-S32-A5-G1-ni:7:8:9",
    "arc": "e-m:e-p:32:32-i1:8:32-i8:8:32-i16:16:32-i32:32:32-f32:32:32-i64:32-f64:32-a:0:32-n32",
    "avr": "e-P1-p:16:8-i8:8-i16:8-i32:8-i64:8-f32:8-f64:8-n8:16-a:8",
    "bpfeb": "E-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
    "bpfel": "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
    "csky": "e-m:e-S32-p:32:32-i32:32:32-i64:32:32-f32:32:32-f64:32:32-v64:32:32-v128:32:32"
    "-a:0:32-Fi32-n32",
    "dxil": "e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64"
    "-v48:16:16-v96:32:32-v192:64:64",
    "hexagon": "e-m:e-p:32:32:32-a:0-n16:32-i64:64:64-i32:32:32-i16:16:16-i1:8:8-f32:32:32"
    "-f64:64:64-v32:32:32-v64:64:64-v512:512:512-v1024:1024:1024-v2048:2048:2048",
    "lanai": "E-m:e-p:32:32-i64:64-a:0:32-n32-S64",
    "loongarch32": "e-m:e-p:32:32-i64:64-n32-S128",
    "loongarch64": "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
    "m68k": "E-m:e-p:32:16:32-i8:8:8-i16:16:16-i32:16:32-n8:16:32-a:0:16-S16",
    "msp430": "e-m:e-p:16:16-i32:16-i64:16-f32:16-f64:16-a:8-n8:16-S16",
    "nvptx": "e-p:32:32-p6:32:32-p7:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64",
    "nvptx64": "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64",
    "r600": f"e-m:e-p:32:32-i64:64-{_GPU_VECTORS}-v2048:2048-n32:64-S32-A5-G1",
    "sparc": "E-m:e-p:32:32-i64:64-i128:128-f128:64-n32-S64",
    "sparcel": "e-m:e-p:32:32-i64:64-i128:128-f128:64-n32-S64",
    "sparcv9": "E-m:e-i64:64-i128:128-n32:64-S128",
    "spirv": f"e-i64:64-{_GPU_VECTORS}-n8:16:32:64-G10",
    "tce": f"E-{_TCE}",
    "tcele": f"e-{_TCE}",
    "ve": "e-m:e-i64:64-n32:64-S128-" + "-".join(f"v{64 << n}:64:64" for n in range(9)),
    "xcore": "e-m:e-p:32:32-i1:8:32-i8:8:32-i16:16:32-i64:32-f64:32-a:0:32-n32",
    "xtensa": "e-m:e-p:32:32-i8:8:32-i16:16:32-i64:64-n32",
}
_BIG_ENDIAN = ("aarch64_be", "armeb", "mips", "mips64", "ppc", "ppc64")
_WITH_MACH_O_AND_COFF = ("x86", "x86_64", "arm", "aarch64", "aarch64_32")
_WITHOUT_OBJECT_FILES = ("amdgcn", "r600", "nvptx", "nvptx64", "spir")


def layout_of(text: str) -> str:
    """The layout string for a triple. A target that has none is an UnsupportedTypeError."""
    triple = parse_triple(text)
    architecture = triple.architecture
    layout = _FIXED.get(architecture) or _RULES[architecture](triple)
    if layout is None or not _can_be_built(triple):
        raise unknown_target(text, f"that system or environment does not go with {architecture}")
    return layout


def _can_be_built(triple: Triple) -> bool:
    if triple.system == "uefi":
        return triple.architecture in ("x86_64", "tce")
    is_windows_coff = triple.system == "windows" and triple.object_format == "coff"
    if triple.object_format == "macho" or is_windows_coff:
        return triple.architecture in _WITH_MACH_O_AND_COFF + _WITHOUT_OBJECT_FILES
    return True


def _byte_order(triple: Triple) -> str:
    return "E" if triple.architecture in _BIG_ENDIAN else "e"


def _mangling(triple: Triple) -> str:
    if triple.object_format == "coff" and triple.system in ("windows", "uefi"):
        return "m:x" if triple.architecture == "x86" else "m:w"
    return {"macho": "m:o", "goff": "m:l", "xcoff": "m:a"}.get(triple.object_format, "m:e")


def _x86_64(triple: Triple) -> str | None:
    pointer = "-p:32:32" if triple.environment in ("gnux32", "muslx32") else ""
    if pointer and triple.is_apple_system:
        return None
    start = f"e-{_mangling(triple)}{pointer}-{_MIXED_POINTERS}-i64:64-i128:128"
    if triple.system == "elfiamcu":
        return f"{start}-f128:32-n8:16:32:64-a:0:32-S32"
    return f"{start}-f80:128-n8:16:32:64-S128"


def _x86(triple: Triple) -> str:
    start = f"e-{_mangling(triple)}-p:32:32-{_MIXED_POINTERS}"
    if triple.system == "elfiamcu":
        return f"{start}-i64:32-f64:32-f128:32-n8:16:32-a:0:32-S32"
    if triple.system == "windows":
        f80 = 128 if triple.environment in ("msvc", "") else 32
        return f"{start}-i64:64-i128:128-f80:{f80}-n8:16:32-a:0:32-S32"
    return f"{start}-i128:128-f64:32:64-f80:{128 if triple.is_apple_system else 32}-n8:16:32-S128"


def _aarch64(triple: Triple) -> str | None:
    end = "i64:64-i128:128-n32:64-S128-Fn32"
    if triple.architecture == "aarch64_32":
        is_apple = triple.is_apple_system and triple.object_format == "macho"
        return f"e-m:o-p:32:32-{_MIXED_POINTERS}-{end}" if is_apple else None
    if triple.object_format == "macho":
        return f"e-m:o-{_MIXED_POINTERS}-{end}"
    if triple.object_format == "coff":
        return f"e-m:w-{_MIXED_POINTERS}-p:64:64-i32:32-{end}"
    pointer = "-p:32:32" if triple.environment == "gnu_ilp32" else ""
    return f"{_byte_order(triple)}-m:e{pointer}-{_MIXED_POINTERS}-i8:8:32-i16:16:32-{end}"


def _arm(triple: Triple) -> str | None:
    alignments = _mach_o_arm_abi(triple) if triple.object_format == "macho" else _arm_abi(triple)
    return alignments and f"{_byte_order(triple)}-{_mangling(triple)}-p:32:32-Fi8-{alignments}"


def _arm_abi(triple: Triple) -> str:
    is_eabi = "eabi" in triple.environment or triple.environment in ("android", "ohos")
    return _APCS if triple.system == "netbsd" and not is_eabi else _AAPCS


def _mach_o_arm_abi(triple: Triple) -> str | None:
    name, system = triple.spelled_architecture, triple.system
    if system == "windows":
        return None
    if not system or _ARM_M_PROFILE.search(name):
        return _AAPCS
    is_watch = name.endswith("v7k")
    if triple.environment in ("eabi", "eabihf"):
        # On other systems, clang's answer depends on a floating-point option.
        return _AAPCS if system in ("darwin", "macos", "ios", "tvos") and not is_watch else None
    return _AAPCS16 if is_watch else _APCS


def _power(triple: Triple) -> str:
    is_64_bit, is_aix = "64" in triple.architecture, triple.system == "aix"
    if is_aix or (triple.architecture == "ppc64" and not _is_elf_v2(triple)):
        function_pointers = "Fi64" if is_64_bit else "Fi32"
    else:
        function_pointers = "Fn32"
    parts = [_byte_order(triple), _mangling(triple)]
    if not is_64_bit or triple.system == "lv2":
        parts.append("p:32:32")
    parts += [function_pointers, "i64:64-i128:128-n32:64" if is_64_bit else "i64:64-n32"]
    if is_aix:
        parts.append("f64:32:64")
    if is_64_bit and triple.system in ("aix", "linux"):
        parts.append("S128-v256:256:256-v512:512:512")
    return "-".join(parts)


def _is_elf_v2(triple: Triple) -> bool:
    """Whether a big-endian 64-bit PowerPC system calls functions without descriptors."""
    if triple.system == "freebsd" and not 0 < triple.system_version < 13:
        return True
    has_musl = triple.environment.startswith(("musl", "ohos"))
    return has_musl or triple.system in ("openbsd", "liteos")


def _mips(triple: Triple) -> str | None:
    order, integers = _byte_order(triple), "i8:8:32-i16:16:32-i64:64"
    is_n32 = triple.environment.endswith("abin32")
    if "64" in triple.architecture:
        return f"{order}-m:e{'-p:32:32' if is_n32 else ''}-{integers}-i128:128-n32:64-S128"
    return None if is_n32 else f"{order}-m:m-p:32:32-{integers}-n32-S64"


def _riscv(triple: Triple) -> str:
    bits = int(triple.architecture.removeprefix("riscv"))
    # The embedded base, `riscv32e`, aligns its stack to one register.
    stack = bits if triple.spelled_architecture.startswith(f"riscv{bits}e") else 128
    integers = "i64:64-i128:128-n32:64" if bits == 64 else "i64:64-n32"
    return f"e-m:e-p:{bits}:{bits}-{integers}-S{stack}"


def _systemz(triple: Triple) -> str:
    pointer = "-p1:32:32" if triple.system == "zos" else ""
    return f"E-{_mangling(triple)}{pointer}-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64"


def _wasm(triple: Triple) -> str | None:
    bits = triple.architecture.removeprefix("wasm")
    systems = ("", "wasi", "emscripten", "linux") if bits == "32" else ("", "wasi", "emscripten")
    if triple.system not in systems or triple.object_format != "wasm":
        return None
    f128 = "-f128:64" if triple.system == "emscripten" else ""
    return f"e-m:e-p:{bits}:{bits}-p10:8:8-p20:8:8-i64:64-i128:128{f128}-n32:64-S128-ni:1:10:20"


def _spir(triple: Triple) -> str | None:
    """SPIR, and SPIR-V with physical pointers."""
    architecture = triple.architecture
    start = f"e{'' if architecture.endswith('64') else '-p:32:32'}-i64:64-{_GPU_VECTORS}"
    if architecture == "spirv64" and triple.system == "amdhsa":
        if triple.vendor == "amd":
            return f"{start}-n32:64-S32-G1-P4-A0"
    elif triple.system or triple.environment:
        return None
    if not architecture.startswith("spirv"):
        return f"{start}-G1"
    is_intel = architecture == "spirv64" and triple.vendor == "intel"
    return f"{start}-n8:16:32:64-G1{'-P9-A0' if is_intel else ''}"


_RULES: dict[str, Callable[[Triple], str | None]] = {
    "x86": _x86,
    "x86_64": _x86_64,
    "systemz": _systemz,
    **dict.fromkeys(["aarch64", "aarch64_be", "aarch64_32"], _aarch64),
    **dict.fromkeys(["arm", "armeb"], _arm),
    **dict.fromkeys(["ppc", "ppcle", "ppc64", "ppc64le"], _power),
    **dict.fromkeys(["mips", "mipsel", "mips64", "mips64el"], _mips),
    **dict.fromkeys(["riscv32", "riscv64"], _riscv),
    **dict.fromkeys(["wasm32", "wasm64"], _wasm),
    **dict.fromkeys(["spir", "spir64", "spirv32", "spirv64"], _spir),
}
