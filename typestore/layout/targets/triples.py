"""Splits a target triple into its parts, as clang 22 does. The names of rustc are read too."""

from __future__ import annotations

import re
from typing import NamedTuple

from typestore.errors import UnsupportedTypeError
from typestore.support.arguments import require

_ARM_VERSION = r"(?:v\d[\w.]*)"
_RISCV_EXTENSIONS = r"(?:[ieg][mafdqcbv]*|a2[0-3])?"
_WITH_ONE_SPELLING = (
    "amdgcn|arc|avr|csky|hexagon|lanai|loongarch32|loongarch64|m68k|msp430|nvptx|nvptx64|r600"
    "|sparc|sparcel|spir|spir64|tce|tcele|ve|wasm64|xcore|xtensa"
)

# LLVM's name for each architecture, and a pattern of its spellings. The first match counts.
ARCHITECTURES = {
    "x86_64": "x86_64h?|amd64",
    "x86": "i[3-9]86",
    "aarch64_be": f"aarch64_be{_ARM_VERSION}?",
    "aarch64_32": "aarch64_32|arm64_32",
    "aarch64": f"(?:aarch64|arm64){_ARM_VERSION}?|aarch64_lfi|arm64ec?",
    "armeb": f"(?:arm|thumb)(?:eb{_ARM_VERSION}?|{_ARM_VERSION}eb)|xscaleeb",
    "arm": f"(?:arm|thumb){_ARM_VERSION}?|xscale",
    "ppc": "powerpc(?:spe)?|ppc(?:32)?",
    "ppcle": "powerpcle|ppc(?:32)?le",
    "ppc64": "powerpc64|ppc64|ppu",
    "ppc64le": "powerpc64le|ppc64le",
    "mips": "mips(?:eb|allegrex|isa32r6|r6)?",
    "mipsel": "mips(?:allegrex|isa32r6|r6)?el",
    "mips64": "mips(?:64(?:eb|r6)?|isa64r6|n32(?:r6)?)",
    "mips64el": "mips(?:64(?:r6)?|isa64r6|n32(?:r6)?)el",
    "riscv32": f"riscv32{_RISCV_EXTENSIONS}",
    "riscv64": f"riscv64{_RISCV_EXTENSIONS}",
    "systemz": "s390x|systemz",
    "sparcv9": "sparcv9|sparc64",
    "bpfel": "bpf(?:el|_le)?",
    "bpfeb": "bpf(?:eb|_be)",
    "wasm32": "wasm32(?:v1)?",
    "spirv": r"spirv(?:1\.[56])?",
    "spirv32": r"spirv32(?:v1\.[0-6])?",
    "spirv64": r"spirv64(?:v1\.[0-6])?",
    "dxil": r"dxil(?:v1\.\d)?",
    **{name: name for name in _WITH_ONE_SPELLING.split("|")},
}

_VENDORS = "apple|pc|scei|sie|fsl|ibm|img|mti|nvidia|csr|amd|mesa|suse|oe|intel|meta"
APPLE_SYSTEMS = "darwin|macos|ios|tvos|watchos|bridgeos|driverkit|xros|visionos"
_OTHER_SYSTEMS = (
    "aix|amdhsa|amdpal|cheriotrtos|cuda|cygwin|dragonfly|elfiamcu|emscripten|freebsd|fuchsia"
    "|haiku|hermit|hurd|kfreebsd|linux|liteos|lv2|managarm|mesa3d|mingw|msys|netbsd|nvcl|openbsd"
    "|ps4|ps5|rtems|serenity|shadermodel|solaris|uefi|vulkan|wasi|win32|windows|zos"
)
_ENVIRONMENTS = (
    "eabi|eabihf|gnu|gnut64|gnuabin32|gnuabi64|gnueabi|gnueabit64|gnueabihf|gnueabihft64|gnuf32"
    "|gnuf64|gnusf|gnux32|gnu_ilp32|musl|muslabin32|muslabi64|musleabi|musleabihf|muslf32|muslsf"
    "|muslx32|muslwali|android|androideabi(?:hf)?|code16|coreclr|cygnus|itanium|llvm|macabi"
    "|mlibc|msvc|mtia|ohos|opencl|pauthtest|simulator|pixel|vertex|geometry|hull|domain|compute"
    "|library|raygeneration|intersection|anyhit|closesthit|miss|callable|mesh|amplification"
    "|rootsignature"
)
_OBJECT_FORMATS = ("coff", "elf", "goff", "macho", "spirv", "wasm", "xcoff")

# Environments that only rustc knows, and the one that LLVM gets in their place.
_RUST_ENVIRONMENTS = {
    **dict.fromkeys(["gnullvm", "gnuspe", "gnuasan", "gnuabiv2", "gnuabiv2hf", "uclibc"], "gnu"),
    **dict.fromkeys(["freestanding", "spe", "sgx", "qnx", "qnx710_iosock"], ""),
    "muslspe": "musl",
    "softfloat": "softfloat",  # It has the same layout, but passes floats in other registers.
    "newlibeabihf": "eabihf",
    "sim": "simulator",
    "uclibceabi": "gnueabi",
    "uclibceabihf": "gnueabihf",
}
_WINDOWS_ENVIRONMENTS = {"mingw": "gnu", "cygwin": "cygnus", "msys": "cygnus"}
_WINDOWS = ("windows", "win32", *_WINDOWS_ENVIRONMENTS)
_VERSION = r"(?:\d[\d.]*)?"
_NO_NAME = re.compile(f"none|(?:unknown)?{_VERSION}", re.ASCII)

_ARCHITECTURE = re.compile(
    "|".join(f"(?P<{name}>{pattern})" for name, pattern in ARCHITECTURES.items()), re.ASCII
)
# Any text may follow a system, as in `mingw32`. Only a version may follow an environment.
_SYSTEM = re.compile(rf"({APPLE_SYSTEMS}|{_OTHER_SYSTEMS})\D*(\d{{0,9}})", re.ASCII)
_ENVIRONMENT = re.compile(f"({_ENVIRONMENTS}|{'|'.join(_RUST_ENVIRONMENTS)}){_VERSION}", re.ASCII)


class Triple(NamedTuple):
    """The parts of a triple, by LLVM's names. A part that is missing or unknown is empty."""

    architecture: str
    spelled_architecture: str
    vendor: str = ""
    system: str = ""
    system_version: int = 0
    environment: str = ""
    object_format: str = ""

    @property
    def is_apple_system(self) -> bool:
        return self.system in APPLE_SYSTEMS.split("|")


def unknown_target(text: str, reason: str) -> UnsupportedTypeError:
    return UnsupportedTypeError(
        f"the target {text[:60]!a} is not known: {reason}. Give a triple such as "
        "x86_64-linux-gnu, or a layout string"
    )


def starts_with_architecture(text: str) -> bool:
    return _ARCHITECTURE.fullmatch(text.partition("-")[0]) is not None


def parse_triple(text: str) -> Triple:
    """The parts of a triple. They may come in any order, and only the architecture is needed.

    >>> found = parse_triple("amd64-pc-win32")
    >>> found.architecture, found.system, found.environment
    ('x86_64', 'windows', 'msvc')
    """
    require(text, str, "the triple")
    words = text.split("-")
    # After the first word, `spirv` is the object format.
    candidates = [words[0], *(word for word in words if word not in _OBJECT_FORMATS)]
    found = next(filter(None, map(_ARCHITECTURE.fullmatch, candidates)), None)
    if found is None or found.lastgroup is None:
        raise unknown_target(text, "it names no architecture that clang 22 has")
    words.remove(found[0])
    triple = Triple(found.lastgroup, found[0])
    if not words and found[0].startswith("mipsn32"):
        words = ["gnuabin32"]
    for position, word in enumerate(words):
        extended = _with_part(triple, word)
        if extended is None and not _is_ignored(triple, word, position):
            raise unknown_target(text, f"{word[:30]!a} is not an environment that clang 22 has")
        triple = extended or triple
    if triple.object_format and not _is_format_in_place(triple, text.split("-")):
        raise unknown_target(
            text, "write its parts as architecture-vendor-system-environment-format"
        )
    return _with_defaults(triple)


def _with_part(triple: Triple, word: str) -> Triple | None:
    if word in _VENDORS.split("|") and not triple.vendor:
        return triple._replace(vendor=word)
    if (system := _SYSTEM.match(word)) and not triple.system:
        return triple._replace(system=system[1], system_version=int(system[2] or 0))
    if (environment := _ENVIRONMENT.fullmatch(word)) and not triple.environment:
        return triple._replace(environment=_RUST_ENVIRONMENTS.get(environment[1], environment[1]))
    if word in _OBJECT_FORMATS and not triple.object_format:
        return triple._replace(object_format=word)
    return None


def place_of(word: str) -> int | None:
    """0 for a vendor, 1 for a system, 2 for an environment and 3 for an object format."""
    fits = word in _VENDORS.split("|"), _SYSTEM.match(word), _ENVIRONMENT.fullmatch(word)
    return next((at for at, it in enumerate([*fits, word in _OBJECT_FORMATS]) if it), None)


def _is_ignored(triple: Triple, word: str, position: int) -> bool:
    """Whether clang lets an unknown word stand here, as it does for a vendor and a system."""
    if _NO_NAME.fullmatch(word) or triple.architecture.startswith("wasm"):
        return True
    if triple.system in _WINDOWS:
        return not re.match(_ENVIRONMENTS, word)
    return position < 2 and not (triple.system or triple.environment or triple.object_format)


def _is_format_in_place(triple: Triple, words: list[str]) -> bool:
    """clang drops or misreads an object format that has an environment and is out of place."""
    if not triple.environment:
        return True
    return words[-1] == triple.object_format and (len(words) == 5 or triple.system not in _WINDOWS)


def _with_defaults(triple: Triple) -> Triple:
    """Gives Windows one name, and fills in the object format."""
    architecture, system, environment = triple.architecture, triple.system, triple.environment
    if system in _WINDOWS_ENVIRONMENTS:
        system, environment = "windows", _WINDOWS_ENVIRONMENTS[system]
    elif system in _WINDOWS:
        system = "windows"
        if not environment and triple.object_format in ("", "coff"):
            environment = "msvc"
    elif system == "uefi" and architecture in ("x86", "aarch64"):
        # Only rustc has these two, and it builds them as Windows programs.
        system, environment = "windows", "gnu" if architecture == "x86" else "msvc"
    triple = triple._replace(system=system, environment=environment)
    return triple._replace(object_format=triple.object_format or _default_format(triple))


def _default_format(triple: Triple) -> str:
    architecture, system = triple.architecture, triple.system
    if architecture in ("x86", "x86_64", "arm", "aarch64", "aarch64_32"):
        if system in ("windows", "uefi"):
            return "coff"
        return "macho" if triple.is_apple_system else "elf"
    if architecture in ("ppc", "ppc64"):
        return "xcoff" if system == "aix" else "macho" if triple.is_apple_system else "elf"
    if architecture == "systemz" and system == "zos":
        return "goff"
    return "wasm" if architecture.startswith("wasm") else "elf"
