"""The scalars that ctypes and LLVM have in common on this machine."""

from __future__ import annotations

import ctypes
import platform
from typing import Any


class Int128(ctypes.Structure):
    """ctypes has no 128-bit integer. The empty array gives this one the alignment of LLVM's."""

    _fields_ = (
        ("_alignment", ctypes.c_longdouble * 0),
        ("low64", ctypes.c_uint64),
        ("high64", ctypes.c_int64),
    )


class UInt128(ctypes.Structure):
    """The same for `unsigned __int128`."""

    _fields_ = (
        ("_alignment", ctypes.c_longdouble * 0),
        ("low64", ctypes.c_uint64),
        ("high64", ctypes.c_uint64),
    )


def _long_double() -> str:
    if ctypes.sizeof(ctypes.c_longdouble) == ctypes.sizeof(ctypes.c_double):
        return "double"
    machine = platform.machine().lower()
    if machine in ("x86_64", "amd64", "i386", "i486", "i586", "i686"):
        return "x86_fp80"
    return "ppc_fp128" if machine.startswith("ppc") else "fp128"


LONG_DOUBLE = _long_double()

BY_SHAPE: dict[tuple[str, object], Any] = {
    ("integer", 1): ctypes.c_bool,
    ("integer", 8): ctypes.c_int8,
    ("integer", 16): ctypes.c_int16,
    ("integer", 32): ctypes.c_int32,
    ("integer", 64): ctypes.c_int64,
    ("float", LONG_DOUBLE): ctypes.c_longdouble,
    ("float", "float"): ctypes.c_float,
    ("float", "double"): ctypes.c_double,
    ("special", "void"): None,
}
if ctypes.c_int16.__ctype_le__ is ctypes.c_int16:
    BY_SHAPE["integer", 128] = Int128
