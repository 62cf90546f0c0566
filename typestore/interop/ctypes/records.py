"""Gives a ctypes class the members of a `TypeLayout`, each at its offset.

ctypes takes no offsets, so they are reached with padding, `_pack_` and empty arrays. Those extra
fields are `_alignment`, and others with an `@` in their names. What ctypes makes of them is checked
before a class is changed.
"""

from __future__ import annotations

import ctypes
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from typestore.description.type_layout import MemberLayout, TypeLayout, visible_members
from typestore.exporting import Mismatch
from typestore.interop.ctypes.instances import align_instances, empty_class
from typestore.interop.ctypes.scalars import ALIGNED_TO, INTEGERS
from typestore.interop.records import field_names, unused
from typestore.layout.base import Layout
from typestore.layout.measuring import align_to
from typestore.types.types import Type
from typestore.values.bits import read_bits, write_bits

_RESERVED = {
    *("_fields_", "_pack_", "_align_", "_layout_", "_anonymous_", "_abstract_", "_swappedbytes_"),
    *("_b_base_", "_b_needsfree_", "_type_", "_length_", "_as_parameter_", "_check_retval_"),
    *("_llvm_name_", "_lease_", "_in_order_"),
    *("__pointer_type__", "__del__", "__getattr__", "__slots__", "__weakref__"),
    *(name for it in (ctypes.Structure, type, int, list, property) for name in dir(it)),
}


class _Field(NamedTuple):
    """`offset` is in bits, and `bits` is the width of one of ctypes' own bit-fields."""

    name: str
    c_type: Any
    offset: int
    bits: int = 0
    is_anonymous: bool = False


def complete(made: Any, found: TypeLayout, layout: Layout, classes: Mapping[Type, Any]) -> None:
    """Sets the fields of a `Structure` or a `Union`, or raises Mismatch and leaves it empty."""
    visible = visible_members(found.members, layout.type_layout)
    for name in (*visible, *[it.name for it in found.variants]):
        if name in _RESERVED and name[0] == name[-1] == "_":
            raise Mismatch(f"ctypes keeps the name {name!r} for itself")
    names = field_names(found.members, visible)
    fields = []
    for name, it in zip(names, found.members, strict=True):
        if not it.is_bit_field:
            fields.append(_Field(name, classes[it.type], it.offset_in_bits, 0, it.is_anonymous))
        else:
            is_number = it.size_in_bits and not _is_boolean(it, layout)
            integer = INTEGERS.get(_size_and_sign(it, layout)) if is_number else None
            fields.append(_Field(name, integer, it.offset_in_bits, it.size_in_bits))
    for variant in found.variants:
        inside = empty_class("variant", False)
        complete(inside, TypeLayout(found.size, found.align, variant.members), layout, classes)
        fields.append(_Field(variant.name, inside, 0))
    if found.tag is not None:
        name = unused(found.tag.name or "tag", {it.name for it in fields})
        fields.append(_Field(name, classes[found.tag.type], found.tag.offset_in_bits))

    is_union = issubclass(made, ctypes.Union)
    try:  # ctypes' own bit-fields are right only in simple cases.
        attributes = _attributes(fields, found.size, found.align, is_union)
    except (Mismatch, TypeError, ValueError):
        whole = [it._replace(c_type=None, bits=0) if it.bits else it for it in fields]
        attributes = _attributes(whole, found.size, found.align, is_union)
    for name, value in attributes.items():
        setattr(made, name, value)
    for name, it in visible.items():
        if it.is_bit_field and name not in vars(made):
            setattr(made, name, _bit_field(it, layout))
    order = [name for name, it in zip(names, found.members, strict=True) if not it.is_padding]
    if order != [it[0] for it in attributes["_fields_"]]:
        made._in_order_ = order
    align_instances(made)
    # Before 3.13, a union's class does not notice that it has changed, but for this attribute.
    made.__abstractmethods__ = frozenset()


def add_names(made: Any, old: TypeLayout, new: TypeLayout | None) -> bool:
    """`_fields_` is final, so a name that a field has got since is a second way to it."""
    if new is None or new.llvm_type is None or new.llvm_type is not old.llvm_type:
        return False
    pairs = list(zip(old.members, new.members, strict=False))
    if any(
        was._replace(name=now.name) != now or was.name not in (None, now.name) for was, now in pairs
    ):
        return False
    order = getattr(made, "_in_order_", [it[0] for it in getattr(made, "_fields_", ())])
    added = {now.name: it for (was, now), it in zip(pairs, order, strict=False) if was != now}
    if not order or any(hasattr(made, name) for name, it in added.items() if name and name != it):
        return False
    for name, field in added.items():
        setattr(made, name or field, getattr(made, field))
    return True


def _attributes(fields: Sequence[_Field], size: int, align: int, is_union: bool) -> dict[str, Any]:
    """What to set on an empty class, in this order. A field with no class is plain bytes."""
    given = [it for it in fields if it.c_type is not None]
    if is_union:
        given = [_moved_to_the_start(it) for it in given]
    else:
        given.sort(key=lambda it: (it.offset, _end(it) > it.offset))
        if any(_end(one) > other.offset for one, other in pairwise(given)):
            given = [_anonymous(given, size, 1, True)]
    whole = [it for it in given if not it.bits]
    pack = min([align, *[it.offset // 8 & -it.offset // 8 for it in whole if _is_unaligned(it)]])
    if pack < align:
        given, pack = [_anonymous(given, size, pack, False)], align
    entries, end = [], 0
    for it in given:
        start = align_to(-(-end // 8), min(pack, _alignment(it.c_type)))
        if not it.bits and not is_union and start < it.offset // 8:
            entries.append((f"@{end}", ctypes.c_uint8 * (it.offset // 8 - -(-end // 8))))
        entries.append(it[:2] + (it.bits,) * bool(it.bits))  # type: ignore[arg-type]
        end = max(end, _end(it))
    # libffi must not take it for a plain list of members, even if no byte is left to fill.
    if align_to(-(-end // 8), align) < size or len(given) < len(fields):
        entries.append(("@end", ctypes.c_uint8 * (size if is_union else size - -(-end // 8))))
    natural = max([_alignment(it.c_type) for it in given], default=1)
    attributes: dict[str, Any] = {"_pack_": pack, "_layout_": "ms"} if natural > align else {}
    if natural < align and align in ALIGNED_TO:
        entries.append((unused("_alignment", {it.name for it in fields}), ALIGNED_TO[align] * 0))
    elif natural < align:
        attributes["_align_"] = align  # Python 3.13 and later read it.
    if anonymous := [it.name for it in given if it.is_anonymous]:
        attributes["_anonymous_"] = anonymous
    attributes["_fields_"] = entries
    trial = type("trial", (ctypes.Union if is_union else ctypes.Structure,), attributes)
    _check(trial, given, size, align)
    return attributes


def _check(trial: Any, fields: Sequence[_Field], size: int, align: int) -> None:
    for name, c_type, offset, bits, _ in fields:
        placed, unit = getattr(trial, name), ctypes.sizeof(c_type)
        # The low half of a bit-field's `size` is its offset in the integer that holds it.
        bit = placed.size & 0xFFFF if bits else 0
        is_inside = bit + bits <= 8 * unit and 0 <= placed.offset <= size - unit
        if 8 * placed.offset + bit != offset or not is_inside:
            raise Mismatch(f"ctypes cannot put {name[:80]!r} at bit {offset}")
    if (ctypes.sizeof(trial), _alignment(trial)) != (size, align):
        raise Mismatch(
            f"it has size {size} and alignment {align}, but this Python's ctypes gives it "
            f"size {ctypes.sizeof(trial)} and alignment {_alignment(trial)}"
        )


def _anonymous(fields: Sequence[_Field], size: int, align: int, is_union: bool) -> _Field:
    base = ctypes.Union if is_union else ctypes.Structure
    inside = type("inside", (base,), _attributes(fields, size, align, is_union))
    return _Field(f"@inside {fields[0].name}", inside, 0, 0, True)


def _moved_to_the_start(field: _Field) -> _Field:
    return _anonymous([field], -(-_end(field) // 8), 1, False) if field.offset else field


def _end(field: _Field) -> int:
    return field.offset + (field.bits or 8 * ctypes.sizeof(field.c_type))


def _alignment(c_type: Any) -> int:
    return max(ctypes.alignment(c_type), 1)


def _is_unaligned(field: _Field) -> bool:
    return bool(field.offset // 8 % _alignment(field.c_type))


def _size_and_sign(member: MemberLayout, layout: Layout) -> tuple[int, bool]:
    inner = layout.type_layout(member.type)
    return inner.size, inner.is_signed


def _is_boolean(member: MemberLayout, layout: Layout) -> bool:
    """C stores 1 in it for any number but 0, where ctypes would keep the lowest bit."""
    return layout.type_layout(member.type).category == "boolean"


def _bit_field(member: MemberLayout, layout: Layout) -> property:
    is_signed, is_boolean = _size_and_sign(member, layout)[1], _is_boolean(member, layout)
    is_big_endian = layout.is_big_endian
    start, bit = divmod(member.offset_in_bits, 8)
    place, length = (bit, member.size_in_bits, is_big_endian), (bit + member.size_in_bits + 7) // 8

    def read(self: Any) -> int:
        return read_bits(
            ctypes.string_at(ctypes.addressof(self) + start, length), *place, is_signed
        )

    def write(self: Any, value: int) -> None:
        data = bytearray(ctypes.string_at(ctypes.addressof(self) + start, length))
        write_bits(data, *place, int(bool(value)) if is_boolean else value)
        ctypes.memmove(ctypes.addressof(self) + start, bytes(data), length)

    return property(read, write, doc=f"A bit-field of {member.size_in_bits} bits.")
