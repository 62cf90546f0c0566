"""Where gcc 12 passes a record otherwise than clang does, on x86-64 System V."""

from __future__ import annotations

from collections.abc import Iterator

import typestore as ts
from typestore.c.calls import Call
from typestore.c.contents import AGGREGATES, contents, element_of, is_empty, is_flexible
from typestore.c.conventions.eightbytes import Class, classify, merged
from typestore.c.model import DataModel
from typestore.c.passing import Passing
from typestore.c.placing import round_up
from typestore.c.types import Record, is_void
from typestore.kinds import memoized

# The class of each eightbyte that a part touches, or None for memory.
_Words = tuple[str, ...] | None


def differences(model: DataModel, call: Call) -> Iterator[str]:
    """A sentence for each value on which they differ. Only the first is sure: it moves the rest."""
    result = call.result
    if not is_void(result.type) and (found := _difference(model, result, None)):
        yield f"the result, {result.type:.80}, {found}"
    free = {Class.INTEGER: 6 - (result.mode == "reference"), Class.SSE: 8}
    for position, passing in enumerate(call.arguments):
        if found := _difference(model, passing, free):
            yield f"argument {position}, {passing.type:.80}, {found}"
        for it in _taken(classify(passing.type, model), free) or ():
            if it in free:
                free[it] -= 1


def _difference(model: DataModel, passing: Passing, free: dict[str, int] | None) -> str | None:
    """`free` counts the registers that are left for an argument, and is None for the result."""
    t = passing.type
    if contents(t, model).category not in ("struct", "union", "array"):
        return None
    if moved := _moved_bit_field(t, model):
        return f"holds {moved:.80}, whose bit-fields gcc lays out otherwise than clang"
    clangs, gccs = _taken(classify(t, model), free), _taken(_words(t, model, 0), free)
    # gcc gives a record with no data its registers, but never any memory.
    if gccs is None and is_empty(t, model, True):
        gccs = ()
    # No value follows a result, so one more register for its padding does no harm.
    if free is None and clangs is not None and gccs and gccs[: len(clangs)] == clangs:
        gccs = clangs
    if clangs != gccs:
        return f"goes {_route(clangs)} with clang, but {_route(gccs)} with gcc"
    if passing.mode == "pieces" and _data_bytes(t, model) - _passed_bytes(model, passing):
        return "has bytes that gcc passes and clang leaves out"
    return None


def _taken(words: _Words, free: dict[str, int] | None) -> _Words:
    """The same classes without those of padding at the end, or None if it goes in memory."""
    if words is None or Class.MEMORY in words:
        return None
    if free and any(words.count(it) > free.get(it, 0) for it in words if it is not Class.NONE):
        return None
    while words and words[-1] is Class.NONE:
        words = words[:-1]
    return words


def _route(words: _Words) -> str:
    if words is None:
        return "in memory"
    names = [it for it in words if it in (Class.INTEGER, Class.SSE, Class.X87)]
    return f"in {' and '.join(names)}" if names else "nowhere"


@memoized
def _words(t: ts.Type, model: DataModel, offset: int) -> _Words:
    """gcc's classes for a part at this byte offset, from the eightbyte that it starts in.

    Unlike clang, gcc skips a flexible array, counts an unnamed bit-field as an integer, looks only
    at the first element of an array, and asks only scalars to be aligned.
    """
    found = contents(t, model)
    count = (offset % 8 + found.size + 7) // 8
    if count > 2 or (found.category not in AGGREGATES and offset % found.align):
        return None
    if found.category not in AGGREGATES:
        if found.category == "float":
            return (Class.X87, Class.X87_UP) if found.size == 16 else (Class.SSE,)
        return (Class.INTEGER,) * count
    if not count:
        return (Class.NONE,)
    words = [Class.NONE] * count
    if element := element_of(found):
        if (first := _words(element, model, offset)) is None:
            return None
        words = [first[index % len(first)] for index in range(count)]
    for member in found.members:
        start = 8 * (offset % 8) + member.offset_in_bits
        part: _Words = ()
        if held := _classified_as(member, t, model):
            part = _words(held, model, (offset + member.offset_in_bits // 8) % 64)
        elif member.size_in_bits:
            part = (Class.INTEGER,) * ((start % 64 + member.size_in_bits + 63) // 64)
        if part is None:
            return None
        for index, it in zip(range(start // 64, count), part, strict=False):
            words[index] = merged(words[index], it)
    if Class.MEMORY in words or (words[-1] is Class.X87_UP and words[0] is not Class.X87):
        return None
    return tuple(words)


def _classified_as(member: ts.MemberLayout, owner: ts.Type, model: DataModel) -> ts.Type | None:
    """A bit-field counts as a plain integer in a union, or if it has the size and place of one."""
    if not member.is_bit_field:
        return None if is_flexible(contents(member.type, model)) else member.type
    width = max(8, 1 << (member.size_in_bits - 1).bit_length())
    is_packed = isinstance(owner, Record) and owner.packed
    is_plain = width == member.size_in_bits and member.offset_in_bits % width == 0 and not is_packed
    is_union = contents(owner, model).category == "union"
    return owner.context.integer(width) if is_union or is_plain else None


@memoized
def _data_bytes(t: ts.Type, model: DataModel) -> set[int]:
    """The offsets of the bytes that are not padding, in a value of up to 16 bytes."""
    found, used = contents(t, model), set[int]()
    if found.category not in AGGREGATES:
        return set(range(model.layout.store_size(t)))
    if (element := element_of(found)) and found.size and found.stride:
        starts = range(0, found.size, found.stride)
        return {start + it for start in starts for it in _data_bytes(element, model)}
    for member in found.members:
        bit = member.offset_in_bits
        if not member.is_bit_field:
            used |= {bit // 8 + it for it in _data_bytes(member.type, model)}
        elif not member.is_padding:
            used |= {*range(bit // 8, (bit + member.size_in_bits + 7) // 8)}
    return used


def _passed_bytes(model: DataModel, passing: Passing) -> set[int]:
    return {at + it for held, at in passing.pieces for it in range(model.layout.store_size(held))}


@memoized
def _moved_bit_field(t: ts.Type, model: DataModel) -> Record | None:
    """The record, in or equal to this one, in which gcc puts an `aligned` bit-field elsewhere.

    Only a C record says which attributes it was declared with.
    """
    found, end = contents(t, model), 0
    for part in filter(None, [element_of(found), *[it.type for it in found.members]]):
        if inner := _moved_bit_field(part, model):
            return inner
    if not isinstance(t, Record) or t.union:
        return None
    for member, placed in zip(t.members, found.members, strict=True):
        unit = 8 * contents(member.type, model).size
        if member.bits and member.align:
            start = round_up(end, 8 * min(member.align, t.pack or member.align))
            if not t.packed and not t.pack and start % unit + member.bits > unit:
                start = round_up(start, unit)
            if start != placed.offset_in_bits:
                return t
        end = placed.offset_in_bits + placed.size_in_bits
    return None
