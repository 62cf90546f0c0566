"""Types to and from numpy dtypes, with LLVM's sizes and offsets for any layout, or not at all."""

from __future__ import annotations

import contextlib
from typing import Any

import numpy as np

from typestore.engine.storage import shape_of
from typestore.errors import UnsupportedTypeError
from typestore.graph.linking import link
from typestore.interop.records import Unfolding, field_names, given_names, packing_for
from typestore.layout.base import Layout, require_layout
from typestore.layout.buffer_layout import BufferLayout
from typestore.layout.data_layout import DataLayout, specification_of
from typestore.support.arguments import as_name, require
from typestore.support.traversal import postorder
from typestore.types.context import Context
from typestore.types.llvm_form import llvm_children, llvm_form, require_lowering
from typestore.types.paths import path_to
from typestore.types.primitives import keyword_types
from typestore.types.structs import StructType
from typestore.types.transaction import transact
from typestore.types.types import SequenceType, Type

__all__ = ["from_dtype", "to_dtype"]

_FLOATS = {2: "half", 4: "float", 8: "double"}
_POINTER_BITS = (8, 16, 32, 64)
_LONG_DOUBLE = {63: "x86_fp80", 112: "fp128", 105: "ppc_fp128"}.get(np.finfo(np.longdouble).nmant)
# numpy 1 gives an aligned record with no fields the alignment 0, and crashes dividing by it.
_CAN_ALIGN_EMPTY = np.dtype([], align=True).alignment > 0


def to_dtype(t: Type, layout: DataLayout | BufferLayout) -> np.dtype[Any]:
    """The dtype with the layout's size, offsets and byte order for a type.

    Integers are signed, and a pointer is an unsigned integer. An `i128` is `low64` and `high64`.
    In a GPU buffer, an array's elements may be further apart than their size. Each is then a
    record whose one field is `value`.

    >>> import typestore as ts
    >>> to_dtype(ts.Context().i16, ts.DataLayout("E"))
    dtype('>i2')
    """
    require_layout(layout)
    require(t, Type, "the type")
    t = llvm_form(t)
    require_lowering([t], [t], _held)
    layout.alloc_size(t)
    unfolding = Unfolding("numpy", {})
    dtypes: dict[Type, np.dtype[Any]] = {}
    for node in postorder([t], _held):
        unfolding.admit(node, _held(node))
        try:
            dtypes[node] = _dtype(node, layout, dtypes)
            size, wanted = dtypes[node].itemsize, layout.alloc_size(node)
            if isinstance(layout, BufferLayout):
                dtypes[node] = _padded(dtypes[node], wanted if node is t else 0)
            elif size != wanted:
                raise ValueError(f"numpy gives it {size} bytes, and LLVM {wanted}")
        except (OverflowError, TypeError, ValueError) as error:
            raise UnsupportedTypeError(
                f"cannot convert {path_to([t], node, _held)}: {error}"
            ) from None
    return dtypes[t]


def _held(node: Type) -> tuple[Type, ...]:
    return llvm_children(node) if isinstance(node, StructType | SequenceType) else ()


def _dtype(node: Type, layout: Layout, dtypes: dict[Type, np.dtype[Any]]) -> np.dtype[Any]:
    order = _byte_order(layout)
    if isinstance(node, StructType):
        return _record(node, layout, dtypes)
    if isinstance(node, SequenceType):
        element = dtypes[node.element]
        if isinstance(layout, BufferLayout):
            element = _padded(element, layout.offset_of(node, [0, 1]))
        elif layout.store_size(node) != element.itemsize * node.count:
            raise ValueError("its elements lie closer together than numpy can put them")
        base, shape = element.subdtype or (element, ())
        return np.dtype((base, (node.count, *shape)))
    match shape_of(node):
        case ("integer", 1):
            return np.dtype(np.bool_)
        case ("integer", 8 | 16 | 32 | 64 as width):
            return np.dtype(f"{order}i{width // 8}")
        case ("integer", 128):
            return _halves(order)
        case ("pointer", _) if (
            isinstance(layout, DataLayout) and layout.size_in_bits(node) in _POINTER_BITS
        ):
            return np.dtype(f"{order}u{layout.store_size(node)}")
        case ("float", keyword) if keyword in _FLOATS.values():
            return np.dtype(f"{order}f{layout.store_size(node)}")
        case ("float", keyword) if keyword == _LONG_DOUBLE and np.dtype(f"{order}i2").isnative:
            return np.dtype(np.longdouble)
    raise ValueError("numpy has no such type")


def _record(struct: StructType, layout: Layout, dtypes: dict[Type, np.dtype[Any]]) -> np.dtype[Any]:
    placed = layout.struct_layout(struct)
    description: Any = {
        "names": field_names(struct),
        "formats": [dtypes[field] for field in llvm_children(struct)],
        "offsets": list(placed.offsets),
        "itemsize": placed.size,
    }
    made: np.dtype[Any] = np.dtype(description)
    if not struct.is_packed and (struct.body or _CAN_ALIGN_EMPTY):
        # numpy refuses the flag where the target aligns less strictly than this machine.
        with contextlib.suppress(ValueError):
            made = np.dtype(description, align=True)
    return made


def _padded(dtype: np.dtype[Any], size: int) -> np.dtype[Any]:
    if dtype.itemsize >= size:
        return dtype
    description: Any = {"names": ["value"], "formats": [dtype], "itemsize": size}
    padded: np.dtype[Any] = np.dtype(description)
    return padded


def _byte_order(layout: Layout) -> str:
    return (
        ">"
        if isinstance(layout, DataLayout) and specification_of(str(layout)).is_big_endian
        else "<"
    )


def _halves(order: str) -> np.dtype[Any]:
    halves = [("low64", f"{order}u8"), ("high64", f"{order}i8")]
    return np.dtype(halves if order == "<" else halves[::-1])


def from_dtype(ctx: Context, dtype: Any, layout: DataLayout) -> Type:
    """The type that has the dtype's size and offsets under the layout.

    Only an identified struct can hold field names, so a record with names becomes one, called
    after them: `dtype(x, y)`. A record with numpy's default names becomes a literal.
    """
    require(ctx, Context, "the context")
    require(layout, DataLayout, "the layout")
    try:
        root = np.dtype(dtype)
    except (SyntaxError, ValueError) as error:
        raise TypeError(f"expected a dtype, or what numpy makes one of: {error}") from None
    try:
        converted = _Importer(layout, trust_flags=True).convert(root)
    except UnsupportedTypeError:
        # A record with offsets of its own may be aligned, and yet not say so.
        converted = _Importer(layout, trust_flags=False).convert(root)
    return link(ctx, converted.context)[converted]


class _Importer:
    """Goes by `id`, since to hash a dtype is to unfold it."""

    def __init__(self, layout: DataLayout, trust_flags: bool) -> None:
        self._scratch = Context()
        self._layout = layout
        self._trust_flags = trust_flags
        self._dtypes: dict[int, np.dtype[Any]] = {}
        self._types: dict[int, Type] = {}
        self._records: dict[object, Type] = {}

    def convert(self, root: np.dtype[Any]) -> Type:
        self._dtypes[id(root)] = root
        for key in postorder([id(root)], self._parts):
            dtype = self._dtypes[key]
            made = self._types[key] = self._make(
                dtype, [self._types[it] for it in self._parts(key)]
            )
            size = self._layout.alloc_size(made)
            if size != dtype.itemsize:
                raise _refusal(dtype, f"has {dtype.itemsize} bytes, and in this layout {size}")
        return self._types[id(root)]

    def _parts(self, key: int) -> list[int]:
        dtype = self._dtypes[key]
        parts = [dtype.subdtype[0]] if dtype.subdtype else [dtype[n] for n in dtype.names or ()]
        self._dtypes.update({id(part): part for part in parts})
        return [id(part) for part in parts]

    def _make(self, dtype: np.dtype[Any], parts: list[Type]) -> Type:
        scratch, order = self._scratch, _byte_order(self._layout)
        if dtype.subdtype:
            made = parts[0]
            for count in reversed(dtype.shape):
                made = scratch.array(made, count)
            return made
        if dtype.names is not None:
            is_wide = parts == [scratch.i64, scratch.i64] and dtype == _halves(order)
            return scratch.i128 if is_wide else self._record(dtype, dtype.names, parts)
        if dtype.kind in "iufcmMU" and dtype.str[0] not in ("|", order):
            raise _refusal(dtype, "has a foreign byte order for this layout")
        if dtype.kind in "iumMb":
            return scratch.integer(1 if dtype.kind == "b" else 8 * dtype.itemsize)
        if dtype.kind in "SVU":
            width = 4 if dtype.kind == "U" else 1
            return scratch.array(scratch.integer(8 * width), dtype.itemsize // width)
        keyword = _FLOATS.get(dtype.itemsize // (2 if dtype.kind == "c" else 1), _LONG_DOUBLE)
        if dtype.kind not in "fc" or keyword is None:
            raise _refusal(dtype, "has no counterpart in LLVM")
        real = keyword_types(scratch)[keyword]
        return real if dtype.kind == "f" else scratch.literal([real, real])

    def _record(self, dtype: Any, names: tuple[str, ...], fields: list[Type]) -> Type:
        scratch, where = self._scratch, dtype.fields
        placed = (tuple([where[name][1] for name in names]), dtype.itemsize)
        has_flag = self._trust_flags and (bool(fields) or _CAN_ALIGN_EMPTY)
        prefer_packed = has_flag and not dtype.isalignedstruct
        title = f"dtype({', '.join(names)})"
        packed = packing_for(scratch, self._layout, fields, placed, prefer_packed, f"{title!r:.80}")
        named = given_names(names)
        if not named:
            return scratch.literal(fields, packed=packed)
        key = (names, packed, *fields)
        if key not in self._records:
            struct = self._records[key] = scratch.fresh(as_name(title))
            transact(scratch, lambda it: it.set_body(struct, fields, packed, named))
        return self._records[key]


def _refusal(dtype: np.dtype[Any], reason: str) -> UnsupportedTypeError:
    return UnsupportedTypeError(f"the dtype {dtype.str!r} {reason}")
