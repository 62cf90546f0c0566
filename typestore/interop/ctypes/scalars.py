"""The scalars that ctypes and LLVM have in common on this machine."""

from __future__ import annotations

import ctypes
import platform
import sys
from functools import cache
from typing import Any

from typestore.description.type_layout import TypeLayout
from typestore.exporting import Mismatch
from typestore.interop.ctypes.instances import empty_class
from typestore.types.types import IntegerType


def _record(name: str, *fields: tuple[str, Any]) -> Any:
    order = [it for it, _ in fields if it != "_alignment"]
    made = empty_class(name, False, _in_order_=order, __module__=__name__)
    made._fields_ = fields
    return made


# ctypes has no 128-bit integer. The empty array gives these the alignment of LLVM's.
_LOW_HALF = (("_alignment", ctypes.c_longdouble * 0), ("low64", ctypes.c_uint64))
Int128 = _record("Int128", *_LOW_HALF, ("high64", ctypes.c_int64))
UInt128 = _record("UInt128", *_LOW_HALF, ("high64", ctypes.c_uint64))


def _long_double() -> str:
    if ctypes.sizeof(ctypes.c_longdouble) == ctypes.sizeof(ctypes.c_double):
        return "double"
    machine = platform.machine().lower()
    if machine in ("x86_64", "amd64", "i386", "i486", "i586", "i686"):
        return "fp128" if hasattr(sys, "getandroidapilevel") else "x86_fp80"
    return "ppc_fp128" if machine.startswith("ppc") else "fp128"


LONG_DOUBLE = _long_double()

_FLOATS = {LONG_DOUBLE: ctypes.c_longdouble, "float": ctypes.c_float, "double": ctypes.c_double}
_SIGNED = (ctypes.c_int8, ctypes.c_int16, ctypes.c_int32, ctypes.c_int64)
_UNSIGNED = (ctypes.c_uint8, ctypes.c_uint16, ctypes.c_uint32, ctypes.c_uint64)
# By size and sign.
INTEGERS: dict[tuple[int, bool], Any] = {
    (ctypes.sizeof(it), it in _SIGNED): it for it in (*_SIGNED, *_UNSIGNED)
}
ALIGNED_TO: dict[int, Any] = {ctypes.alignment(it): it for it in (ctypes.c_longdouble, *_UNSIGNED)}


def scalar_class(found: TypeLayout, is_text: bool) -> Any:
    """`is_text` asks for C's plain `char`, which ctypes gives as bytes."""
    held = found.llvm_type
    if found.category == "boolean":
        return ctypes.c_bool
    if found.is_character and is_text:
        return ctypes.c_char
    if found.category == "complex" and held is not None and str(held.children[0]) in _FLOATS:
        return _complex_class(str(held.children[0]))
    if isinstance(held, IntegerType) and held.width == 8 * found.size:
        if held.width == 128 and sys.byteorder == "little":
            return Int128 if found.is_signed else UInt128
        if (found.size, found.is_signed) in INTEGERS:
            return INTEGERS[found.size, found.is_signed]
    if found.category == "float" and str(held) in _FLOATS:
        return _FLOATS[str(held)]
    raise Mismatch("ctypes has no such type")


@cache
def _complex_class(part: str) -> Any:
    name = part if part in ("float", "double") else "long double"
    return _record(f"{name} _Complex", ("real", _FLOATS[part]), ("imag", _FLOATS[part]))
