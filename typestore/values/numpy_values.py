"""numpy's arrays and records as values. One that is laid out as its type is copied, not walked.

numpy is imported only once one of its values has been met.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from typestore.values.paths import Path
from typestore.values.plans import ARRAY, ENUM, MATRIX, RECORD, SCALAR, Plan
from typestore.values.scalars import Scalar
from typestore.values.unpacking import unpack_planned

_NUMPY_FLOATS = ("half", "float", "double")
# numpy 1 has at most 32 dimensions. A deeper value is walked down to where it is shallow.
_MAX_DEPTH = 30


class Copy(NamedTuple):
    """The bytes of a value, and its number of elements or members."""

    data: Any
    count: int  # type: ignore[assignment]


class InRecord(NamedTuple):
    """An array within a record. There a matrix is in the order of memory, as `to_dtype` has it."""

    array: Any


def is_numpy(value: object) -> bool:
    is_array = hasattr(type(value), "__array_interface__") and hasattr(value, "dtype")
    return is_array or type(value) is InRecord


def is_record(value: Any) -> bool:
    return type(value) is not InRecord and value.dtype.names is not None and not value.shape


def is_in_memory_order(value: Any) -> bool:
    return type(value) is InRecord or value.dtype.names == ("value",)


def raw_fields(scalar: Scalar) -> list[tuple[str, str]]:
    """The record that stands for a number which numpy has no type for: one of 128 bits, or a
    `bfloat`."""
    order = ">" if scalar.is_big_endian else "<"
    if scalar.keyword == "bfloat":
        return [("bits", f"{order}u2")]
    halves = [("low64", f"{order}u8"), ("high64", f"{order}{'i' if scalar.is_signed else 'u'}8")]
    return halves[:: -1 if scalar.is_big_endian else 1] if scalar.width == 128 else []


def unwrapped(plan: Plan, value: Any) -> Any:
    """Without the record of one field, `value`, in which `to_dtype` pads a part."""
    array = value.array if type(value) is InRecord else value
    if array.shape or not _is_padded(plan, array.dtype):
        return value
    return _field(array, "value")


def number(plan: Plan, value: Any, path: Path) -> Any:
    """A Python number, or a `Copy` of the bits that numpy has no number for."""
    value = unwrapped(plan, value)
    if type(value) is InRecord or value.shape:
        return value.array if type(value) is InRecord else value
    match = _Match()
    if not is_record(value) or match.mask(plan, _as_array(value), 0, True) is None:
        return value.item()
    data = value.tobytes()
    return Copy(data, 0) if match.is_valid else unpack_planned(plan, data, 0, None, path)


def variant(plan: Plan, value: Any, path: Path) -> Any:
    """The pair for a record that is laid out as the enum, or else the value as it is."""
    match = _Match()
    is_same = is_record(value) and match.mask(plan, _as_array(value), 0, True) is not None
    if is_same and not match.has_wide_float:
        return unpack_planned(plan, value.tobytes(), 0, None, path)
    return value


def members(plan: Plan, value: Any, may_copy: bool) -> Any:
    record = _as_array(unwrapped(plan, value))
    match = _Match()
    mask = match.mask(plan, record, 0, True) if may_copy and plan.name is None else None
    if mask is not None and match.is_valid:
        return Copy(_masked(record, mask), plan.count)
    fields = {name: _field(record, name) for name in record.dtype.names}
    return list(fields.values()) if plan.is_tuple else fields


def elements(plan: Plan, value: Any, may_copy: bool, path: Path) -> Any:
    """For an array that is known to have the right length."""
    is_in_record = type(value) is InRecord
    array, element = _as_array(value.array if is_in_record else value), plan.parts[0].plan
    match = _Match()
    mask = match.mask(element, array, 1, is_in_record) if len(array) else None
    if mask is not None and 8 * len(mask) == plan.stride:
        if match.is_valid and may_copy:
            return Copy(_masked(array, mask), len(array))
        if match.has_enum and not match.has_wide_float:  # Only a tag says which bytes are used.
            return unpack_planned(
                plan, array.tobytes(), 0, None if plan.count else len(array), path
            )
    if array.dtype.names is None and not element.has_matrix:
        return array.tolist()
    return [InRecord(it) if is_in_record and it.shape else it for it in array]


class _Match:
    """Compares a dtype with a plan, and checks all the numbers of each field at once."""

    def __init__(self) -> None:
        self.is_valid, self.has_enum = True, False
        # Such a one would be rounded if it were unpacked and packed again.
        self.has_wide_float = False
        self._depth = 0

    def mask(self, plan: Plan, array: Any, rank: int, is_in_record: bool) -> bytes | None:
        """0xFF for each byte of an item that is used, and 0 for padding; or None if numpy's layout
        is another. The items are what is left after the first `rank` dimensions."""
        if self._depth == _MAX_DEPTH or array.dtype.hasobject or hasattr(array, "_mask"):
            return None
        self._depth += 1
        found, dtype = None, array.dtype
        if array.ndim == rank and _is_padded(plan, dtype):
            inner = self.mask(plan, array["value"], rank, True)
            if inner is not None and not dtype.fields["value"][1]:
                found = inner.ljust(dtype.itemsize, b"\0")
        elif plan.kind == MATRIX and plan.default and (is_in_record or dtype.names):
            found = self.mask(plan.default, array, rank, True)
        elif plan.kind == ARRAY:
            found = self._array(plan, array, rank, is_in_record)
        elif array.ndim == rank and plan.kind == SCALAR:
            found = self._scalar(plan, array)
        elif array.ndim == rank and plan.kind == RECORD:
            found = self._record(plan, array, rank)
        elif array.ndim == rank and plan.kind == ENUM:
            found = self._enum(plan, array, rank)
        self._depth -= 1
        return found

    def _array(self, plan: Plan, array: Any, rank: int, is_in_record: bool) -> bytes | None:
        if array.ndim == rank:
            is_text = plan.is_bytes and array.dtype.kind == "S" and array.itemsize == plan.count
            return b"\xff" * plan.count if is_text else None
        if array.shape[rank] != plan.count:
            return None
        if not plan.count:
            return b""
        inner = self.mask(plan.parts[0].plan, array, rank + 1, is_in_record)
        return None if inner is None or 8 * len(inner) != plan.stride else inner * plan.count

    def _scalar(self, plan: Plan, array: Any) -> bytes | None:
        scalar, dtype = plan.scalar, array.dtype
        assert scalar is not None
        if dtype.names is not None:
            if dtype.descr != raw_fields(scalar) or not dtype.names:
                return None
            self.is_valid &= scalar.takes_any_bits
            self.has_wide_float |= scalar.keyword is not None and scalar.bits > 64
        elif not _is_same_number(scalar, dtype):
            return None
        elif array.size and not scalar.takes_any_bits:
            self.is_valid &= scalar.keyword is None and _are_valid(scalar, array)
        return b"\xff" * int(dtype.itemsize)

    def _record(self, plan: Plan, array: Any, rank: int) -> bytes | None:
        dtype = array.dtype
        if plan.is_complex and dtype.kind == "c":
            halves = [self.mask(it.plan, array.real, rank, True) for it in plan.parts]
            is_same = all(halves) and 4 * dtype.itemsize == plan.parts[1].offset
            return b"\xff" * int(dtype.itemsize) if is_same else None
        names, keys = dtype.names, plan.keys
        if names is None or len(names) != len(keys):
            return None
        name_of = dict(zip(keys, names if plan.is_tuple else keys, strict=True))
        mask = bytearray(dtype.itemsize)
        return bytes(mask) if self._fields(plan, array, rank, name_of, 0, mask) else None

    def _fields(
        self,
        plan: Plan,
        array: Any,
        rank: int,
        name_of: dict[Any, Any],
        start: int,
        mask: bytearray,
    ) -> bool:
        was_valid, had_enum, fields = self.is_valid, self.has_enum, array.dtype.fields
        for part in plan.parts:
            offset = start + part.offset
            if part.is_anonymous:
                self._depth += 1
                is_same = self._depth < _MAX_DEPTH and self._fields(
                    part.plan, array, rank, name_of, offset, mask
                )
                self._depth -= 1
                if not is_same:
                    return False
                continue
            name = name_of[part.key]
            if name not in fields or 8 * fields[name][1] != offset:
                return False
            inner = self.mask(part.plan, array[name], rank, True)
            if inner is None:
                return False
            span = slice(offset // 8, offset // 8 + len(inner))
            mask[span] = (int.from_bytes(mask[span]) | int.from_bytes(inner)).to_bytes(len(inner))
        if plan.is_union:  # Its bytes need be no value of any one member.
            self.is_valid, self.has_enum = was_valid, had_enum
        return True

    def _enum(self, plan: Plan, array: Any, rank: int) -> bytes | None:
        fields, variants = array.dtype.fields or {}, plan.choices
        tags = [it for name, it in fields.items() if name not in variants]
        if len(tags) != len(plan.parts) or len(fields) != len(tags) + len(variants) or not fields:
            return None
        for (dtype, offset, *_), tag in zip(tags, plan.parts, strict=True):
            assert tag.plan.scalar is not None
            scalar = tag.plan.scalar._replace(is_signed=dtype.kind == "i")
            is_same = _is_same_number(scalar, dtype) or 8 * dtype.itemsize == scalar.bits == 128
            if 8 * offset != tag.offset or not is_same:
                return None
        for name, it in variants.items():
            if fields[name][1] or self.mask(it, array[name], rank, True) is None:
                return None
        self.is_valid, self.has_enum = False, True
        return b"\xff" * int(array.itemsize)


def _is_same_number(scalar: Scalar, dtype: Any) -> bool:
    if scalar.keyword is not None:
        kind = "f" if scalar.keyword in _NUMPY_FLOATS else "?"
    elif scalar.category == "boolean":
        kind = "b"
    else:
        kind = "?" if scalar.width != scalar.bits else "i" if scalar.is_signed else "u"
    order = "|" if scalar.bits == 8 else ">" if scalar.is_big_endian else "<"
    return bool(dtype.str == f"{order}{kind}{scalar.bits // 8}") and not scalar.bits % 8


def _are_valid(scalar: Scalar, array: Any) -> bool:
    numbers = array.view("u1") if array.dtype.kind == "b" else array
    low, high = scalar.valid_run()
    is_aligned = scalar.align == 1 or not (numbers.astype("u8") % scalar.align).any()
    return is_aligned and low <= int(numbers.min()) and int(numbers.max()) <= high


def _is_padded(plan: Plan, dtype: Any) -> bool:
    if dtype.names != ("value",):
        return False
    if plan.kind not in (RECORD, ENUM):
        return True
    inner = dtype["value"]
    return inner.names is not None and bool(dtype.itemsize > plan.size == inner.itemsize)


def _field(record: Any, name: str) -> Any:
    found = _as_array(record)[name]
    return InRecord(found) if found.shape else found[()]


def _as_array(value: Any) -> Any:
    """The rows of a `numpy.matrix` are matrices again, but a masked array must keep its mask."""
    import numpy as np

    return value if hasattr(value, "_mask") else np.asarray(value)


def _masked(array: Any, mask: bytes) -> Any:
    """Its bytes with zero in the padding, but for that at the end, which may be another part's."""
    import numpy as np

    if not mask:
        return b""
    # As opaque items, a strided array is copied whole and not field by field.
    items = array.view(f"V{array.itemsize}") if array.dtype.names else array
    data = np.ascontiguousarray(items).reshape(-1).view("u1")
    if 0 in mask:
        lanes = "u8" if len(mask) % 8 == 0 else "u1"
        rows = data.view(lanes).reshape(-1, len(np.frombuffer(mask, lanes)))
        data = (rows & np.frombuffer(mask, lanes)).reshape(-1).view("u1")
    return data.data[: len(data) - len(mask) + len(mask.rstrip(b"\0"))]
