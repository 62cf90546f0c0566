"""The `clang` bindings, with the calls that they lack.

The bindings may be older or newer than the library, and raise on a kind that they have not heard
of. So kinds are compared as the numbers that libclang's stable interface gives them.
"""

from __future__ import annotations

import ctypes
import os
from collections.abc import Container
from ctypes import POINTER, c_char_p, c_int, c_longlong, c_size_t, c_uint, c_ulonglong, c_void_p
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

from typestore.interop.clang.installation import ADVICE, find_library, resource_folder

try:
    from clang import cindex
except ImportError as error:
    raise ImportError(
        "C headers are read with libclang's Python bindings; pip install 'typestore[headers]'"
    ) from error

__all__ = ["cindex"]

Cursor: TypeAlias = cindex.Cursor
ClangType: TypeAlias = cindex.Type

STRUCT, UNION, ENUM, FIELD, ENUMERATOR, FUNCTION, VARIABLE, PARAMETER = 2, 3, 5, 6, 7, 8, 9, 10
TYPEDEF, OTHER_ATTRIBUTE, PACKED, ALIGNED, MACRO = 20, 400, 408, 441, 501
RECORDS = (STRUCT, UNION)

_CONTINUE, _RECURSE = 1, 2
_TERSE_OUTPUT = 17
_INTEGER_RESULT, _FLOAT_RESULT = 1, 2
_EXTERNAL_LINKAGE = 4


class _String(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("flags", c_uint))


_Visitor = ctypes.CFUNCTYPE(c_int, Cursor, Cursor, c_void_p)
_PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "visitChildren": (c_uint, Cursor, _Visitor, c_void_p),
    "getCString": (c_char_p, _String),
    "disposeString": (None, _String),
    "getCursorSpelling": (_String, Cursor),
    "getTypeSpelling": (_String, ClangType),
    "getDiagnosticSpelling": (_String, cindex.Diagnostic),
    "getFileName": (_String, cindex.File),
    "getFileContents": (c_void_p, cindex.TranslationUnit, cindex.File, POINTER(c_size_t)),
    "getCanonicalCursor": (Cursor, Cursor),
    "getCursorType": (ClangType, Cursor),
    "getFunctionTypeCallingConv": (c_int, ClangType),
    "getAddressSpace": (c_uint, ClangType),
    "getCursorTLSKind": (c_int, Cursor),
    "getCursorLinkage": (c_int, Cursor),
    "getCursorVisibility": (c_int, Cursor),
    "Cursor_getMangling": (_String, Cursor),
    "Cursor_isAnonymous": (c_uint, Cursor),
    "Cursor_isFunctionInlined": (c_uint, Cursor),
    "Cursor_hasAttrs": (c_uint, Cursor),
    "Cursor_isAnonymousRecordDecl": (c_uint, Cursor),
    "Cursor_isMacroFunctionLike": (c_uint, Cursor),
    "Cursor_Evaluate": (c_void_p, Cursor),
    "EvalResult_getKind": (c_int, c_void_p),
    "EvalResult_isUnsignedInt": (c_uint, c_void_p),
    "EvalResult_getAsUnsigned": (c_ulonglong, c_void_p),
    "EvalResult_getAsLongLong": (c_longlong, c_void_p),
    "EvalResult_getAsDouble": (ctypes.c_double, c_void_p),
    "getEnumConstantDeclValue": (c_longlong, Cursor),
    "Type_getValueType": (ClangType, ClangType),
    "EvalResult_dispose": (None, c_void_p),
    "getCursorPrintingPolicy": (c_void_p, Cursor),
    "PrintingPolicy_setProperty": (None, c_void_p, c_int, c_uint),
    "PrintingPolicy_dispose": (None, c_void_p),
    "getCursorPrettyPrinted": (_String, Cursor, c_void_p),
    "getTranslationUnitTargetInfo": (c_void_p, cindex.TranslationUnit),
    "TargetInfo_getTriple": (_String, c_void_p),
    "TargetInfo_dispose": (None, c_void_p),
}


@cache
def load() -> Path | None:
    """Loads libclang, unless the program has chosen one itself. Gives its resource folder."""
    config = cindex.Config
    # PyPI's `libclang` presets the folder of its own copy, which is no choice of the program's.
    bundled = Path(os.path.realpath(cindex.__file__)).parent / "native"
    is_chosen = config.library_file or Path(config.library_path or bundled) != bundled
    if not (config.loaded or is_chosen):
        config.set_library_file(str(find_library(bundled)))
        config.set_compatibility_check(False)
    try:
        cindex.conf.lib  # noqa: B018  # The property loads it.
    except cindex.LibclangError as error:
        cause = str(error).partition(". To provide")[0]
        raise ImportError(f"libclang could not be loaded ({cause}); {ADVICE}") from None
    return resource_folder(Path(cindex.conf.get_filename()))


class _Calls:
    """libclang's functions without their prefix. Their prototypes are apart from the bindings'."""

    def __getattr__(self, name: str) -> Any:
        function = cindex.conf.lib[f"clang_{name}"]
        function.restype, *function.argtypes = _PROTOTYPES[name]
        setattr(self, name, function)
        return function


calls = _Calls()


def text_of(string: _String) -> str:
    data = calls.getCString(string) or b""
    calls.disposeString(string)
    return data.decode("utf-8", "surrogateescape")


def kind_of(it: Cursor | ClangType) -> int:
    kind: int = it._kind_id
    return kind


def name_of(cursor: Cursor) -> str:
    return text_of(calls.getCursorSpelling(cursor))


def identity_of(cursor: Cursor) -> int:
    """The same number for each declaration of one thing."""
    address: int = calls.getCanonicalCursor(cursor).data[0]
    return address


def has_symbol(cursor: Cursor) -> bool:
    return bool(calls.getCursorLinkage(cursor) == _EXTERNAL_LINKAGE)


def children(parent: Cursor, enter: Container[int] = ()) -> list[tuple[int, Cursor, int]]:
    """Each child with its kind and its parent's address, and the children of the kinds in `enter`.

    It takes a fifth of the time of the bindings' `get_children`.
    """
    found, unit = [], parent._tu

    def visit(child: Cursor, holder: Cursor, _: object) -> int:
        child._tu, kind = unit, child._kind_id
        found.append((kind, child, holder.data[0]))
        return _RECURSE if kind in enter else _CONTINUE

    calls.visitChildren(parent, _Visitor(visit), None)
    return found


def printed(declaration: Cursor) -> str:
    """As clang would write it, with its attributes, without macros and without a body."""
    policy = calls.getCursorPrintingPolicy(declaration)
    calls.PrintingPolicy_setProperty(policy, _TERSE_OUTPUT, 1)
    text = text_of(calls.getCursorPrettyPrinted(declaration, policy))
    calls.PrintingPolicy_dispose(policy)
    return text


def number_in(variable: Cursor) -> int | float | None:
    """The value of its initializer, if that is a number. It is cut or rounded to 64 bits."""
    result, value = calls.Cursor_Evaluate(variable), None
    if result and calls.EvalResult_getKind(result) == _INTEGER_RESULT:
        is_unsigned = calls.EvalResult_isUnsignedInt(result)
        read = calls.EvalResult_getAsUnsigned if is_unsigned else calls.EvalResult_getAsLongLong
        value = read(result)
    elif result and calls.EvalResult_getKind(result) == _FLOAT_RESULT:
        value = calls.EvalResult_getAsDouble(result)
    calls.EvalResult_dispose(result)
    return value


def triple_of(unit: cindex.TranslationUnit) -> str:
    target = calls.getTranslationUnitTargetInfo(unit)
    triple = text_of(calls.TargetInfo_getTriple(target))
    calls.TargetInfo_dispose(target)
    return triple


def path_of(file: cindex.File) -> str:
    return os.fsdecode(text_of(calls.getFileName(file)).encode("utf-8", "surrogateescape"))


def contents_of(unit: cindex.TranslationUnit, file: cindex.File) -> bytes:
    """As clang read it, whatever has become of the file since."""
    size = c_size_t()
    address = calls.getFileContents(unit, file, size)
    return ctypes.string_at(address, size.value) if address else b""
