"""Makes the ctypes class for a C type."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from typing import Any

from typestore.c import Abi, Array, CType, Function, Pointer, Record, Scalar
from typestore.c.scalars import COMPLEX_PARTS
from typestore.c.types import brief, is_void, parts_of
from typestore.engine.memos import Cache, Memo
from typestore.engine.uniquer import lock_of
from typestore.errors import UnsupportedTypeError
from typestore.formats.printable import printable
from typestore.interop.ctypes.c_functions import check_passing
from typestore.interop.ctypes.c_records import Mismatch, complete
from typestore.interop.ctypes.derived import function_class, pointer_class
from typestore.interop.ctypes.scalars import Int128, UInt128
from typestore.interop.records import Unfolding
from typestore.support.traversal import postorder, postorder_outside

_SCALARS: dict[str, Any] = {
    "void": None,
    "_Bool": ctypes.c_bool,
    "char": ctypes.c_char,
    "signed char": ctypes.c_byte,
    "unsigned char": ctypes.c_ubyte,
    "short": ctypes.c_short,
    "unsigned short": ctypes.c_ushort,
    "int": ctypes.c_int,
    "unsigned int": ctypes.c_uint,
    "long": ctypes.c_long,
    "unsigned long": ctypes.c_ulong,
    "long long": ctypes.c_longlong,
    "unsigned long long": ctypes.c_ulonglong,
    "__int128": Int128,
    "unsigned __int128": UInt128,
    "float": ctypes.c_float,
    "double": ctypes.c_double,
    "long double": ctypes.c_longdouble,
}
_SCALARS |= {
    name: type(name, (ctypes.Structure,), {"_fields_": [("real", half), ("imag", half)]})
    for name, part in COMPLEX_PARTS.items()
    for half in [_SCALARS[part]]
}


def c_to_ctypes(t: CType) -> Any:
    abi, context = Abi.host(), t.context
    with lock_of(context):
        exporter = _EXPORTERS.of(context).setdefault(abi, _Exporter(abi))
        settled = _SETTLED.of(context)
        if t not in settled:
            reached = postorder_outside(settled, [t], parts_of)
            exporter.export(reached)
            _SETTLED.keep(context, dict.fromkeys(reached), parts_of)
        if t in exporter.refusals:
            if isinstance(t, Record):
                abi.size_of(t)  # An incomplete record is an UnsizedTypeError.
            culprit, reason = exporter.refusals[t]
            held = "" if culprit is t else f", which holds {brief(culprit)}"
            raise UnsupportedTypeError(f"cannot convert {brief(t)}{held}: {reason}")
        return exporter.classes[t]


class _Exporter:
    """A class's fields are final, and a pointer to it may exist before them. So each type is first
    tried as a throwaway class, in which every pointer is a `c_void_p`."""

    def __init__(self, abi: Abi) -> None:
        self.classes: dict[CType, Any] = {}
        self.refusals: dict[CType, tuple[CType, str]] = {}
        self._abi = abi
        self._trials: dict[CType, Any] = {}
        self._unfolding = Unfolding("ctypes", {})

    def export(self, reached: list[CType]) -> None:
        new = set(reached)

        def in_order(needs: Callable[[CType], list[CType]]) -> list[CType]:
            return list(postorder(reached, lambda t: [it for it in needs(t) if it in new]))

        for t in in_order(_needed_first):
            if isinstance(t, Record) and t.body is not None:
                self._abi.size_of(t)
            self._unfolding.admit(t, _needed_first(t))
        for t in in_order(_held_by_value):
            if t not in self._trials:
                self.refusals.pop(t, None)
                self._attempt(t, self._try)
        for t in reached:
            if isinstance(t, Record) and t not in self.classes:
                self.classes[t] = _incomplete_class(t)
                # A pointer class copies the description of its pointee, so it is made early.
                pointer_class(t.context, self.classes[t])
        for t in in_order(_needed_first):
            if t not in self.refusals:
                self._attempt(t, self._convert)

    def _attempt(self, t: CType, step: Callable[[CType], None]) -> None:
        for part in _held_by_value(t):
            if part in self.refusals:
                self.refusals[t] = self.refusals[part]
                return
        try:
            step(t)
        except Mismatch as mismatch:
            self.refusals[t] = (t, str(mismatch))
        except (AttributeError, OverflowError, TypeError, ValueError) as error:
            self.refusals[t] = (t, f"ctypes says: {error}")

    def _try(self, t: CType) -> None:
        made: Any = None
        if isinstance(t, Record):
            if t.body is None:
                raise Mismatch("it is incomplete; define it first")
            made = _incomplete_class(t)
            complete(made, self._abi, t, self._trials)
        elif isinstance(t, Function):
            check_passing(self._abi, t, self._trials)
        else:
            made = ctypes.c_void_p if isinstance(t, Pointer) else self._make(t, self._trials)
        self._trials[t] = made

    def _convert(self, t: CType) -> None:
        if not isinstance(t, Record):
            if t not in self.classes:
                self.classes[t] = self._make(t, self.classes)
        elif not hasattr(self.classes[t], "_fields_"):
            complete(self.classes[t], self._abi, t, self.classes)

    def _make(self, t: Scalar | Pointer | Array | Function, classes: dict[CType, Any]) -> Any:
        if isinstance(t, Scalar):
            return _SCALARS[t.name]
        if isinstance(t, Array):
            return classes[t.element] * (t.count or 0)
        if isinstance(t, Function):
            result, *params = [classes[it] for it in parts_of(t)]
            return function_class(t.context, result, tuple(params))
        to = t.pointee
        if is_void(to) or _is_array_of_records(to):
            return ctypes.c_void_p
        if to in self.refusals and not isinstance(to, Record):
            return ctypes.c_void_p
        return classes[to] if isinstance(to, Function) else pointer_class(t.context, classes[to])


_EXPORTERS: Cache[Abi, _Exporter] = Cache()
_SETTLED: Memo[CType, None] = Memo("ctypes of C")


def _held_by_value(t: CType) -> list[CType]:
    return [] if isinstance(t, Pointer) else parts_of(t)


def _needed_first(t: CType) -> list[CType]:
    """A pointer or a signature can use a record's class before it has fields; an array cannot."""
    if not isinstance(t, Pointer | Function):
        return parts_of(t)
    return [it for it in parts_of(t) if not isinstance(it, Record) and not _is_array_of_records(it)]


def _is_array_of_records(t: CType) -> bool:
    element = t
    while isinstance(element, Array):
        element = element.element
    return element is not t and isinstance(element, Record)


def _incomplete_class(record: Record) -> Any:
    base, tag = (ctypes.Union, "union") if record.union else (ctypes.Structure, "struct")
    return type(printable(record.name), (base,), {"_llvm_name_": f"{tag}.{record.name}"})
