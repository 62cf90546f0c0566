"""Types to and from numpy dtypes, with LLVM's sizes and offsets for any layout, or not at all."""

from __future__ import annotations

import contextlib
from typing import Any, TypeAlias

import numpy as np

from typestore.description.type_layout import TypeLayout, visible_members
from typestore.errors import UnsupportedTypeError
from typestore.exporting import require_size
from typestore.graph.linking import link
from typestore.interop.records import (
    Unfolding,
    data_record,
    field_names,
    given_names,
    packing_for,
    unused,
)
from typestore.layout.base import Layout, require_layout
from typestore.layout.buffer_layout import BufferLayout
from typestore.layout.data_layout import DataLayout
from typestore.support.arguments import as_name, require
from typestore.support.traversal import postorder, postorder_by_id
from typestore.types.context import Context
from typestore.types.paths import path_to
from typestore.types.primitives import keyword_types
from typestore.types.transaction import transact
from typestore.types.types import Type
from typestore.values.numpy_values import raw_fields
from typestore.values.scalars import Scalar, scalar_of

__all__ = ["from_dtype", "to_dtype"]

_DType: TypeAlias = "np.dtype[np.generic]"

_FLOATS = {2: "half", 4: "float", 8: "double"}
_LONG_DOUBLE = {63: "x86_fp80", 112: "fp128", 105: "ppc_fp128"}.get(np.finfo(np.longdouble).nmant)
# numpy 1 gives an aligned record with no fields the alignment 0, and crashes dividing by it.
_CAN_ALIGN_EMPTY = np.dtype([], align=True).alignment > 0


def to_dtype(t: Type, layout: Layout) -> np.dtype[Any]:
    """The dtype with the layout's size, offsets and byte order for a type, and its names and signs.

    LLVM's integers are signed, and a pointer is an unsigned integer. An `i128` is `low64` and
    `high64`. The fields of a union overlap, as do an enum's tag and variants. Where an array's
    elements are further apart than their size, each is a record whose one field is `value`.

    >>> import typestore as ts
    >>> to_dtype(ts.Context().i16, ts.DataLayout("E"))
    dtype('>i2')
    """
    require_layout(layout)
    require(t, Type, "the type")
    require_size(t, layout)

    def parts(node: Type) -> list[Type]:
        found = layout.type_layout(node)
        if found.category in ("array", "vector") and found.element is not None:
            return [found.element]
        return [it.type for it in found.all_members if not it.is_bit_field]

    unfolding = Unfolding("numpy")
    dtypes: dict[Type, _DType] = {}
    for node in postorder([t], parts):
        unfolding.admit(node, parts(node))
        found = layout.type_layout(node)
        try:
            dtypes[node] = _dtype(node, found, layout, dtypes)
            if isinstance(layout, BufferLayout) or found.category == "vector":
                dtypes[node] = _padded(dtypes[node], found.size if node is t else 0)
            elif dtypes[node].itemsize != found.size:
                raise ValueError(f"numpy gives it {dtypes[node].itemsize} bytes, not {found.size}")
        except (OverflowError, TypeError, ValueError) as error:
            raise UnsupportedTypeError(
                f"cannot convert {path_to([t], node, parts)}: {error}"
            ) from None
    return dtypes[t]


def _dtype(t: Type, found: TypeLayout, layout: Layout, dtypes: dict[Type, _DType]) -> _DType:
    if found.category in ("struct", "union", "enum"):
        return _record(found, layout, dtypes)
    if found.category in ("array", "vector") and found.element is not None:
        element = _padded(dtypes[found.element], found.stride)
        if element.itemsize > found.stride:
            raise ValueError("its elements lie closer together than numpy can put them")
        base, shape = element.subdtype or (element, ())
        return np.dtype((base, (found.count or 0, *shape)))
    if found.category == "complex":
        part = dtypes[found.members[0].type]
        if part.kind == "f" and 2 < part.itemsize == found.size // 2:
            return np.dtype(f"{_byte_order(layout)}c{found.size}")
        return _record(found, layout, dtypes)
    if found.category == "opaque":
        raise ValueError("numpy has no such type")
    return _number(scalar_of(t, found, layout), _byte_order(layout))


def _number(scalar: Scalar, order: str) -> _DType:
    size = scalar.bits // 8
    if scalar.category == "boolean" and size == 1:
        return np.dtype(np.bool_)
    if scalar.keyword in _FLOATS.values():
        return np.dtype(f"{order}f{size}")
    if scalar.keyword and scalar.keyword == _LONG_DOUBLE and np.dtype(f"{order}i2").isnative:
        return np.dtype(np.longdouble)
    if raw := raw_fields(scalar):
        return np.dtype(raw)
    is_whole = scalar.width == scalar.bits or scalar.category == "boolean"
    if is_whole and size in (1, 2, 4, 8):
        return np.dtype(f"{order}{'i' if scalar.is_signed else 'u'}{size}")
    raise ValueError("numpy has no such type")


def _record(found: TypeLayout, layout: Layout, dtypes: dict[Type, _DType]) -> _DType:
    visible = visible_members(found.members, layout.type_layout)
    fields: dict[str, tuple[_DType, int]] = {}

    def add(name: str, dtype: _DType, offset: int) -> None:
        if name in fields:
            raise ValueError(f"it has two members named {name[:80]!r}")
        fields[name] = (dtype, offset)

    for name, it in zip(field_names(found.members, visible), found.members, strict=True):
        if it.is_anonymous:
            inner, named = dtypes[it.type], visible_members([it], layout.type_layout)
            for own, (dtype, offset, *_) in (inner.fields or {}).items():
                outer = own if own in named else unused(f"{name}_{own}", visible)
                add(outer, dtype, it.offset_in_bits // 8 + offset)
        elif not it.is_bit_field:
            add(name, dtypes[it.type], it.offset_in_bits // 8)
        elif not it.is_padding:
            raise ValueError(f"its member {name[:80]!r} is a bit-field, which numpy lacks")
    if found.tag is not None:
        name = unused(found.tag.name or "tag", {*fields, *[it.name for it in found.variants]})
        add(name, dtypes[found.tag.type], found.tag.offset_in_bits // 8)
    for variant in found.variants:
        if variant.is_inhabited:
            inside = TypeLayout(found.size, found.align, variant.members)
            add(variant.name, _record(inside, layout, dtypes), 0)
    description: Any = {
        "names": list(fields),
        "formats": [dtype for dtype, _ in fields.values()],
        "offsets": [offset for _, offset in fields.values()],
        "itemsize": found.size,
    }
    made: _DType = np.dtype(description)
    if not getattr(found.llvm_type, "is_packed", False) and (fields or _CAN_ALIGN_EMPTY):
        # numpy refuses the flag where the target aligns less strictly than this machine.
        with contextlib.suppress(ValueError):
            made = np.dtype(description, align=True)
    return made


def _padded(dtype: _DType, size: int) -> _DType:
    if dtype.itemsize >= size:
        return dtype
    description: Any = {"names": ["value"], "formats": [dtype], "itemsize": size}
    padded: _DType = np.dtype(description)
    return padded


def _byte_order(layout: Layout) -> str:
    return ">" if layout.is_big_endian else "<"


def from_dtype(ctx: Context, dtype: Any, layout: DataLayout) -> Type:
    """The type that has the dtype's size and offsets under the layout.

    Only an identified struct can hold field names, so a record with names becomes one, called
    after them: `dtype(x, y)`. A record with numpy's default names becomes a literal. One
    that no LLVM struct matches becomes a `data.Union`, or a `data.Struct` with `pack` or `align`.
    """
    require(ctx, Context, "the context")
    require(layout, DataLayout, "the layout")
    try:
        root = np.dtype(dtype)
    except (SyntaxError, ValueError) as error:
        raise TypeError(f"expected a dtype, or what numpy makes one of: {error}") from None
    # A record with offsets of its own may be aligned, and yet not say so. LLVM's types come first.
    for trust_flags, may_use_data in [(True, False), (False, False), (False, True)]:
        with contextlib.suppress(UnsupportedTypeError):
            converted = _Importer(layout, trust_flags, may_use_data).convert(root)
            break
    else:
        converted = _Importer(layout, True, True).convert(root)
    return link(ctx, converted.context)[converted]


class _Importer:
    """Goes by `id`, since to hash a dtype is to unfold it."""

    def __init__(self, layout: DataLayout, trust_flags: bool, may_use_data: bool) -> None:
        self._scratch = Context()
        self._layout = layout
        self._trust_flags, self._may_use_data = trust_flags, may_use_data
        wide = Scalar(self._scratch.i128, "integer", layout.is_big_endian, 128, 128, True)
        self._i128 = np.dtype(raw_fields(wide))
        self._records: dict[object, Type] = {}

    def convert(self, root: _DType) -> Type:
        types: dict[int, Type] = {}
        for dtype in postorder_by_id(types, [root], _parts):
            types[id(dtype)] = self._make(dtype, [types[id(it)] for it in _parts(dtype)])
            size = self._layout.alloc_size(types[id(dtype)])
            if size != dtype.itemsize:
                raise _refusal(dtype, f"has {dtype.itemsize} bytes, and in this layout {size}")
        return types[id(root)]

    def _make(self, dtype: _DType, parts: list[Type]) -> Type:
        scratch, order = self._scratch, _byte_order(self._layout)
        if dtype.subdtype:
            made = parts[0]
            for count in reversed(dtype.shape):
                made = scratch.array(made, count)
            return made
        if dtype.names is not None:
            is_wide = parts == [scratch.i64, scratch.i64] and dtype == self._i128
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

    def _record(self, dtype: _DType, names: tuple[str, ...], fields: list[Type]) -> Type:
        scratch, where = self._scratch, dtype.fields
        assert where is not None
        placed = (tuple([where[name][1] for name in names]), dtype.itemsize)
        has_flag = self._trust_flags and (bool(fields) or _CAN_ALIGN_EMPTY)
        prefer_packed = has_flag and not dtype.isalignedstruct
        title = f"dtype({', '.join(names)})"
        named, what = given_names(names), f"{title!r:.80}"
        try:
            packed = packing_for(scratch, self._layout, fields, placed, prefer_packed, what)
        except UnsupportedTypeError:
            if not self._may_use_data:
                raise
            pairs = [*zip(names, fields, strict=True)]
            is_union = len(names) > 1 and not any(placed[0])
            found = data_record(scratch, self._layout, pairs, placed, is_union=is_union)
            if found is None:
                raise
            return found
        if not named:
            return scratch.literal(fields, packed=packed)
        key = (names, packed, *fields)
        if key not in self._records:
            struct = self._records[key] = scratch.fresh(as_name(title))
            transact(scratch, lambda it: it.set_body(struct, fields, packed, named))
        return self._records[key]


def _parts(dtype: np.dtype[Any]) -> list[_DType]:
    return [dtype.subdtype[0]] if dtype.subdtype else [dtype[name] for name in dtype.names or ()]


def _refusal(dtype: _DType, reason: str) -> UnsupportedTypeError:
    return UnsupportedTypeError(f"the dtype {dtype.str!r} {reason}")
