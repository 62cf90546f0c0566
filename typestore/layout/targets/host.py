"""The target of the running interpreter."""

from __future__ import annotations

import platform
import re
import sys
import sysconfig

from typestore.errors import UnsupportedTypeError
from typestore.layout.specification import Specification
from typestore.layout.targets.layouts import layout_of

# A machine can run programs of another width or byte order, so its name gives only the family.
# Each row has the architectures for 32 bits little- and big-endian, then for 64 bits.
_FAMILIES = {
    r"x86|amd64|i\d86|i86pc": ("i686", None, "x86_64", None),
    "arm|aarch64|iphone|ipad": ("armv7", "armebv7", "aarch64", "aarch64_be"),
    "ppc|powerpc|macppc": ("powerpcle", "powerpc", "powerpc64le", "powerpc64"),
    "mips": ("mipsel", "mips", "mips64el", "mips64"),
    "sparc|sun4": ("sparcel", "sparc", None, "sparcv9"),
    "riscv": ("riscv32", None, "riscv64", None),
    "loongarch": ("loongarch32", None, "loongarch64", None),
    "wasm": ("wasm32", None, "wasm64", None),
}
# These environments have 32-bit pointers on a 64-bit architecture.
_NARROW_POINTERS = ("x32", "abin32", "_ilp32")
# Windows on ARM also runs x86 programs, and tells them the real machine.
_WINDOWS_BUILDS = {"win32": "x86", "win-amd64": "amd64", "win-arm64": "arm64", "win-arm32": "arm"}
_SYSTEMS = {
    "aix": "ibm-aix",
    "android": "unknown-linux-android",
    "cygwin": "pc-cygwin",
    "darwin": "apple-darwin",
    "ios": "apple-ios",
    "sunos": "unknown-solaris",
    "win": "pc-windows-msvc",
}


def host_triple() -> str:
    """The triple of this interpreter. Its pointer width and byte order are the interpreter's."""
    bits, is_big_endian = sys.maxsize.bit_length() + 1, sys.byteorder == "big"
    system = _system()
    has_wide_registers = bits == 64 or system.endswith(_NARROW_POINTERS)
    triple = f"{_architecture(has_wide_registers, is_big_endian)}-{system}"
    found = Specification(layout_of(triple))
    if (found.pointer(0).bits, found.is_big_endian) != (bits, is_big_endian):
        raise UnsupportedTypeError(
            f"no known target fits this Python, which is {bits}-bit and {sys.byteorder}-endian on "
            f"{platform.machine()!a}. Give a triple or a layout string"
        )
    return triple


def _architecture(is_64_bit: bool, is_big_endian: bool) -> str:
    machine = _WINDOWS_BUILDS.get(sysconfig.get_platform()) or platform.machine().lower()
    if sysconfig.get_platform().startswith("mingw_"):  # Such as mingw_x86_64_ucrt_gnu.
        machine = sysconfig.get_platform().removeprefix("mingw_")
    if sys.platform.startswith("aix"):
        machine = "powerpc"  # AIX gives a serial number as the machine's name
    for family, members in _FAMILIES.items():
        if re.match(family, machine):
            return members[2 * is_64_bit + is_big_endian] or machine
    return machine


def _system() -> str:
    name = sys.platform.rstrip("0123456789")
    if sysconfig.get_platform().startswith("mingw"):
        return "w64-windows-gnu"
    if name != "linux":
        return _SYSTEMS.get(name, f"unknown-{name}")
    # Such as x86_64-linux-gnux32: the environment that this Python was built for.
    built_for = sysconfig.get_config_var("MULTIARCH") or ""
    return f"unknown-linux-{built_for.partition('-linux-')[2] or 'gnu'}"
