"""Gives a ctypes class the members of a C record, and checks where ctypes puts them."""

from __future__ import annotations

import ctypes
from collections.abc import Mapping
from typing import Any

from typestore.c import Abi, CType, Member, Record
from typestore.c.members import named_members
from typestore.c.types import is_anonymous, place_of

_SIGNED = (ctypes.c_int8, ctypes.c_int16, ctypes.c_int32, ctypes.c_int64)
_UNSIGNED = (ctypes.c_uint8, ctypes.c_uint16, ctypes.c_uint32, ctypes.c_uint64)
_ALIGNED_TO = {ctypes.alignment(it): it for it in (ctypes.c_longdouble, *_UNSIGNED)}


class Mismatch(Exception):
    """ctypes would not agree with C. The text is the reason."""


def complete(made: Any, abi: Abi, record: Record, classes: Mapping[CType, Any]) -> None:
    """Sets the fields of a `Structure` or `Union`, or raises Mismatch and leaves it spoiled."""
    taken = named_members(abi, record)
    for name in taken:
        if name.startswith("_") and name.endswith("_") and len(name) > 2:
            raise Mismatch(f"ctypes reserves names such as {name!r}")

    def unused(name: str) -> str:
        while name in taken:
            name += "0"
        return name

    fields: list[tuple[Any, ...]] = []
    names: list[str] = []
    for position, member in enumerate(record.members):
        stem = "_anonymous" if is_anonymous(member) else "_padding"
        names.append(member.name or unused(f"{stem}{position}"))
        if aligner := _aligner(abi, member):
            fields.append((unused(f"_before{position}"), aligner))
        if member.bits is None:
            fields.append((names[-1], classes[member.type]))
        elif member.bits:
            fields.append((names[-1], _bit_field_class(abi, member), member.bits))
    if record.align in _ALIGNED_TO:
        fields.append((unused("_alignment"), _ALIGNED_TO[record.align] * 0))

    if pack := 1 if record.packed else record.pack:
        made._pack_, made._layout_ = pack, "ms"
    made._align_ = abi.align_of(record)  # Python 3.13 and later read it.
    named = list(zip(names, record.members, strict=True))
    made._anonymous_ = [name for name, member in named if is_anonymous(member)]
    made._fields_ = fields
    _check(made, abi, record, names)
    initialized = [name for name, member in named if member.name or is_anonymous(member)]
    if len(initialized) < len(fields):
        made.__init__ = _initializer(initialized)


def _aligner(abi: Abi, member: Member) -> Any:
    """An empty array that moves a member to where C puts it, or None."""
    align = abi.align_of(member.type) if member.bits == 0 else member.align
    return _ALIGNED_TO[align] * 0 if align in _ALIGNED_TO else None


def _bit_field_class(abi: Abi, member: Member) -> Any:
    """A plain integer class: ctypes takes no `c_char` here, and ignores the width of a `c_bool`."""
    for integer in _SIGNED if abi.is_signed(member.type) else _UNSIGNED:
        if ctypes.sizeof(integer) == abi.size_of(member.type):
            return integer
    label = "an unnamed member" if member.name is None else f"member {member.name[:80]!r}"
    raise Mismatch(f"{label} is a bit-field of a 128-bit type, which ctypes does not have")


def _check(made: Any, abi: Abi, record: Record, names: list[str]) -> None:
    placed = zip(names, record.members, abi.offsets_in_bits(record), strict=True)
    for position, (name, member, wanted) in enumerate(placed):
        if member.name is None and member.bits is not None:
            continue
        field, place = getattr(made, name), place_of(record, member, position)
        # The low half of a bit-field's `size` is its offset in the integer that holds it.
        bit = field.size & 0xFFFF if member.bits else 0
        if 8 * field.offset + bit != wanted:
            raise Mismatch(
                f"ctypes puts {place} at bit {8 * field.offset + bit}, and C at {wanted}"
            )
        unit = abi.size_of(member.type) if member.bits else 0
        if (
            bit + (member.bits or 0) > 8 * unit
            or not 0 <= field.offset <= ctypes.sizeof(made) - unit
        ):
            raise Mismatch(f"ctypes would read the wrong bytes for {place}")
    found = ctypes.sizeof(made), max(ctypes.alignment(made), 1)
    if found != (abi.size_of(record), abi.align_of(record)):
        raise Mismatch(
            f"ctypes gives it size {found[0]} and alignment {found[1]}, "
            f"and C size {abi.size_of(record)} and alignment {abi.align_of(record)}"
        )


def _initializer(names: list[str]) -> Any:
    """An `__init__` whose positional arguments skip padding, as a C initializer's do."""

    def initialize(self: Any, /, *values: Any, **named: Any) -> None:
        if len(values) > len(names):
            raise TypeError("too many initializers")
        for name, value in dict(**dict(zip(names, values, strict=False)), **named).items():
            setattr(self, name, value)

    return initialize
