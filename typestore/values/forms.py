"""Turns the rarer forms of a value into the dicts, lists, tuples and bytes that the loop packs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from numbers import Complex
from typing import Any

from typestore.errors import InvalidValueError
from typestore.values import numpy_values, refusals
from typestore.values.numpy_values import Copy, InRecord, is_numpy
from typestore.values.paths import Path, place
from typestore.values.plans import ARRAY, MAX_BYTES, OPAQUE, Plan

LEFT_OUT: Any = object()
_BYTES = (bytes, bytearray)


def number(plan: Plan, value: Any, path: Path) -> Any:
    return numpy_values.number(plan, value, path) if is_numpy(value) else value


def chosen_variant(plan: Plan, value: Any, path: Path) -> tuple[Plan, Any]:
    assert plan.tags is not None
    if not plan.choices:
        raise refusals.no_value(path)
    if is_numpy(value):
        value = numpy_values.variant(plan, value, path)
    if not (isinstance(value, tuple | list) and len(value) == 2 and isinstance(value[0], str)):
        raise TypeError(f"{place(path)} must be a pair: a variant's name, and its members")
    return plan.choices[plan.tags.named(value[0], path).name], value[1]


def chosen_lines(plan: Plan, value: Any, path: Path) -> tuple[Plan, Any]:
    """The plan of a matrix's columns or of its rows, and those."""
    assert plan.default is not None
    key = "columns"
    if is_numpy(value) and numpy_values.is_in_memory_order(value):
        value = numpy_values.unwrapped(plan, value)
        key = "columns" if plan.default is plan.choices["columns"] else "rows"
    elif isinstance(value, Mapping) and len(value) == 1 and next(iter(value)) in plan.choices:
        ((key, value),) = value.items()
    elif is_numpy(value) or isinstance(value, Mapping):
        given = "this dict" if isinstance(value, Mapping) else "a numpy array"
        raise InvalidValueError(
            f"{place(path)} is a matrix, and {given} does not say whether it holds the columns or "
            'the rows; give {"columns": a} or {"rows": a}'
        )
    lines = plan.choices[key]
    if (length := _length(value, "a sequence", path)) != lines.count:
        raise refusals.wrong_length(lines.count, key, length, path)
    return lines, value


def plain(plan: Plan, value: Any, is_open: bool, may_copy: bool, path: Path) -> Any:
    """For an array, a record or an opaque type. It may also give a `Copy`."""
    path = refusals.inside(plan, path)
    if plan.kind == OPAQUE:
        if not isinstance(value, _BYTES):
            raise TypeError(f"{place(path)} must be bytes, not {type(value).__name__}")
        if len(value) != plan.stored:
            raise refusals.wrong_length(plan.stored, "bytes", len(value), path)
        return Copy(value, plan.count)
    if plan.kind == ARRAY:
        return _elements(plan, value, is_open, may_copy, path)
    if plan.is_complex and isinstance(value, Complex):
        return value.real, value.imag
    if is_numpy(value) and numpy_values.is_record(value):
        return numpy_values.members(plan, value, may_copy)
    if isinstance(value, Mapping):
        return dict(value)
    if (length := _length(value, "a dict or a sequence", path)) > len(plan.parts):
        raise refusals.wrong_length(len(plan.parts), "members", length, path)
    return _items(value.array if isinstance(value, InRecord) else value, path)


def union_members(plan: Plan, items: Sequence[Any], path: Path) -> list[Any]:
    """Only a union's sequence may be short, or have None for a member that is not given."""
    missing = len(plan.parts) - len(items)
    if missing < 0 or not plan.is_union:
        path = refusals.inside(plan, path)
        raise refusals.wrong_length(len(plan.parts), "members", len(items), path)
    return [LEFT_OUT if it is None else it for it in items] + [LEFT_OUT] * missing


def size_for(plan: Plan, count: int, is_open: bool, path: Path) -> int:
    """The bytes of an array with this many elements."""
    if count != plan.count and (plan.count or not is_open):
        raise refusals.wrong_length(plan.count, "elements", count, path)
    size = count * plan.stride // 8
    if size > MAX_BYTES and not plan.count:
        raise refusals.too_many_bytes(size, path)
    return size


def _elements(plan: Plan, value: Any, is_open: bool, may_copy: bool, path: Path) -> Any:
    scalar = plan.parts[0].plan.scalar
    is_bytes = isinstance(value, _BYTES) or (isinstance(value, memoryview) and value.format == "B")
    if is_bytes and scalar and (scalar.category, scalar.width) == ("integer", 8):
        if plan.is_bytes:
            return bytes(value)
        filled = bytes(value).ljust(plan.count, b"\0")
        return memoryview(filled).cast("b" if scalar.is_signed else "B").tolist()
    if is_numpy(value):
        value = numpy_values.unwrapped(plan, value)
    count = _length(value, "a sequence", path)
    size_for(plan, count, is_open, path)
    if not plan.stride and count > MAX_BYTES // 64:
        raise refusals.too_many_parts(MAX_BYTES // 64, path)
    if is_numpy(value):
        return numpy_values.elements(plan, value, may_copy, path)
    return _items(value, path)


def _items(sequence: Any, path: Path) -> list[Any]:
    if not isinstance(sequence, memoryview):
        return list(sequence)
    try:
        return sequence.tolist()
    except NotImplementedError:
        raise TypeError(
            f"{place(path)} is a memoryview of the format {sequence.format[:40]!r}, which Python "
            "cannot read; give a list or a numpy array"
        ) from None


def _length(value: Any, wanted: str, path: Path) -> int:
    value = value.array if isinstance(value, InRecord) else value
    is_sequence = isinstance(value, Sequence) and not isinstance(value, str)
    if not (is_sequence or (is_numpy(value) and value.shape)):
        raise TypeError(f"{place(path)} must be {wanted}, not {type(value).__name__}")
    return len(value)
