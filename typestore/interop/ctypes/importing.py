"""Makes the type for a ctypes class."""

from __future__ import annotations

import ctypes
import sys
from typing import Any

from typestore.errors import UnsupportedTypeError
from typestore.graph.linking import link
from typestore.interop.ctypes.derived import FUNCTION, POINTER, RECORDS, SIMPLE
from typestore.interop.ctypes.scalars import LONG_DOUBLE, Int128
from typestore.interop.records import data_record, given_names, packing_for
from typestore.layout.data_layout import DataLayout
from typestore.support.arguments import require
from typestore.support.traversal import cycles, postorder
from typestore.types.context import Context
from typestore.types.primitives import keyword_types
from typestore.types.structs import StructType
from typestore.types.transaction import transact
from typestore.types.types import PointerType, Type

_DATA = SIMPLE.__mro__[1]
_FLOATS = {"f": "float", "d": "double", "g": LONG_DOUBLE}
_NATIVE_ORDER = "__ctype_le__" if sys.byteorder == "little" else "__ctype_be__"
_FOREIGN_ORDER = "__ctype_be__" if sys.byteorder == "little" else "__ctype_le__"


def from_ctypes(ctx: Context, c_type: Any) -> Type:
    """The type of a ctypes class; `void` for None.

    A `Structure` becomes a struct of its name, with its field names. It is added as `link` would
    add it, so it is renamed if a different struct has that name. A `Union` becomes a `data.Union`,
    and a `Structure` with an alignment that no LLVM struct has a `data.Struct`.
    """
    require(ctx, Context, "the context")
    if c_type is not None and not (isinstance(c_type, type) and issubclass(c_type, _DATA)):
        given = repr(c_type) if isinstance(c_type, type) else f"a {type(c_type).__name__} object"
        raise TypeError(f"expected a ctypes class, not {given}")
    importer = _Importer()
    converted = importer.convert(c_type)
    return link(ctx, importer.scratch)[converted]


class _Importer:
    def __init__(self) -> None:
        self.scratch = Context()
        self._layout = DataLayout.host()
        self._types: dict[type | None, Type] = {None: self.scratch.void, Int128: self.scratch.i128}

    def convert(self, root: type | None) -> Type:
        reached = list(postorder([root], _parts))
        named = {it: self.scratch.fresh(name) for it in reached if (name := _name(it)) is not None}
        self._types.update(named)

        def needed_first(c_type: type | None) -> list[type | None]:
            is_indirect = c_type is not None and issubclass(c_type, POINTER | FUNCTION)
            return [part for part in _parts(c_type) if not (is_indirect and part in named)]

        def is_cut(c_type: type | None) -> bool:
            return c_type in self._types and c_type not in named

        # Only a struct with a name can lead back to itself.
        for group in list(cycles(reached, needed_first)):
            pointers = [it for it in group if it and issubclass(it, POINTER | FUNCTION)]
            self._types.update(dict.fromkeys(pointers, self.scratch.ptr))
        for c_type in postorder(reached, lambda it: [] if is_cut(it) else needed_first(it)):
            if c_type is not None and c_type in named:
                self._define(c_type, named[c_type])
            elif c_type not in self._types:
                self._types[c_type] = self._make(c_type)
        return self._types[root]

    def _make(self, c_type: Any) -> Type:
        scratch = self.scratch
        parts = [self._types[part] for part in _parts(c_type)]
        if c_type in (ctypes.Array, ctypes.Union, SIMPLE):
            raise _refusal(c_type, "is abstract")
        if _is_beyond_llvm(c_type):
            return self._data_record(c_type, parts)
        if issubclass(c_type, ctypes.Structure):
            return scratch.literal(parts, packed=self._packing(c_type, parts))
        if issubclass(c_type, ctypes.Array):
            return scratch.array(parts[0], c_type._length_)
        if issubclass(c_type, FUNCTION):
            return scratch.pointer(scratch.function(parts[0], parts[1:])) if parts else scratch.ptr
        if issubclass(c_type, POINTER):
            is_typed = parts and not (
                isinstance(parts[0], PointerType) and parts[0].pointee is None
            )
            return scratch.pointer(parts[0]) if is_typed else scratch.ptr
        if issubclass(c_type, SIMPLE):
            return self._scalar(c_type)
        raise _refusal(c_type, "is abstract")

    def _data_record(self, c_type: type, parts: list[Type]) -> Type:
        fields = [(entry[0], t) for (_, entry), t in zip(_entries(c_type), parts, strict=True)]
        placed, align = _placed(c_type), max(ctypes.alignment(c_type), 1)
        is_union = issubclass(c_type, ctypes.Union)
        made = data_record(
            self.scratch, self._layout, fields, placed, is_union=is_union, align=align
        )
        if made is None:
            raise _refusal(
                c_type,
                f"has offsets {placed[0][:20]}, size {placed[1]} and alignment {align}, which no "
                "`pack` or `align` gives those fields; describe it with typestore.c.Record",
            )
        return made

    def _scalar(self, c_type: Any) -> Type:
        scratch, code = self.scratch, c_type._type_
        for base in c_type.__mro__:
            if vars(base).get(_FOREIGN_ORDER) is base is not getattr(base, _NATIVE_ORDER):
                raise _refusal(c_type, "has a foreign byte order, which no LLVM type can say")
        if code in _FLOATS:
            return keyword_types(scratch)[_FLOATS[code]]
        if code in "PO":
            return scratch.ptr
        if code in "zZ":
            character = ctypes.c_char if code == "z" else ctypes.c_wchar
            return scratch.pointer(scratch.integer(8 * ctypes.sizeof(character)))
        if code not in "?cubBhHiIlLqQ":
            raise _refusal(c_type, "has no counterpart in LLVM")
        return scratch.integer(1 if code == "?" else 8 * ctypes.sizeof(c_type))

    def _define(self, c_type: type, struct: StructType) -> None:
        if hasattr(c_type, "_fields_"):
            fields = [self._types[part] for part in _parts(c_type)]
            packed = self._packing(c_type, fields)
            names = given_names([entry[0] for _, entry in _entries(c_type)])
            transact(self.scratch, lambda it: it.set_body(struct, fields, packed, names))

    def _packing(self, c_type: type, fields: list[Type]) -> bool:
        placed, is_packed = _placed(c_type), getattr(c_type, "_pack_", 0) == 1
        return packing_for(self.scratch, self._layout, fields, placed, is_packed, c_type.__name__)


def _placed(c_type: type) -> tuple[tuple[int, ...], int]:
    offsets = tuple([vars(owner)[entry[0]].offset for owner, entry in _entries(c_type)])
    return offsets, ctypes.sizeof(c_type)


def _is_beyond_llvm(c_type: type) -> bool:
    """Whether it is a union, or is aligned neither as its fields are nor as a packed struct is."""
    if not issubclass(c_type, RECORDS) or not hasattr(c_type, "_fields_"):
        return False
    natural = max([ctypes.alignment(entry[1]) for _, entry in _entries(c_type)], default=0)
    return issubclass(c_type, ctypes.Union) or ctypes.alignment(c_type) not in (1, natural)


def _name(c_type: type | None) -> str | None:
    if c_type in (None, Int128, ctypes.Union) or not (c_type and issubclass(c_type, RECORDS)):
        return None
    name: str | None = vars(c_type).get("_llvm_name_", c_type.__name__)
    return None if _is_beyond_llvm(c_type) else name


def _entries(c_type: type) -> list[tuple[type, tuple[str, type]]]:
    """Each entry of `_fields_` with its class, those of base classes first."""
    bases = reversed(c_type.__mro__)
    entries = [(base, entry) for base in bases for entry in vars(base).get("_fields_", ())]
    for _, entry in entries:
        if len(entry) > 2:
            raise _refusal(
                c_type,
                f"has the bit-field {entry[0]!r}; LLVM has no bit-fields, so describe it with "
                "typestore.c.Record and Member(..., bits=)",
            )
    if len({(base, entry[0]) for base, entry in entries}) < len(entries):
        raise _refusal(c_type, "has two fields of one name, so their offsets cannot be told")
    return entries


def _parts(c_type: object) -> list[type | None]:
    if c_type is None or c_type is Int128:
        return []
    if not (isinstance(c_type, type) and issubclass(c_type, _DATA)):
        raise UnsupportedTypeError(f"{c_type!r:.80}, in a function's signature, is no ctypes class")
    if issubclass(c_type, RECORDS):
        return [entry[1] for _, entry in _entries(c_type)]
    if issubclass(c_type, FUNCTION):
        params = getattr(c_type, "_argtypes_", None)
        return [] if params is None else [getattr(c_type, "_restype_", None), *params]
    has_part = issubclass(c_type, ctypes.Array | POINTER) and hasattr(c_type, "_type_")
    return [c_type._type_] if has_part else []  # type: ignore[attr-defined]


def _refusal(c_type: type, reason: str) -> UnsupportedTypeError:
    return UnsupportedTypeError(f"the ctypes class {c_type.__name__!r} {reason}")
