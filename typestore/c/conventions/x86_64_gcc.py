"""Where gcc 12 passes a record otherwise than clang does, on x86-64 System V."""

from __future__ import annotations

from collections.abc import Iterator

from typestore.c.calls import Call
from typestore.c.conventions.eightbytes import Class, classify, merged
from typestore.c.measuring import is_padding, measure, placed
from typestore.c.model import DataModel, Steps, recursive
from typestore.c.passing import Passing
from typestore.c.placing import round_up
from typestore.c.types import Array, CType, Member, Record, Scalar, brief, is_flexible

# The class of each eightbyte that a part touches, or None for memory.
_Words = tuple[Class, ...] | None
_REGISTERS = {
    Class.INTEGER: "an integer register",
    Class.SSE: "an SSE register",
    Class.X87: "an x87 register",
}


def differences(model: DataModel, call: Call) -> Iterator[str]:
    """A sentence for each value on which they differ. Only the first is sure: it moves the rest."""
    result = call.result
    if isinstance(result.type, Record) and (found := _difference(model, result, None)):
        yield f"the result, {brief(result.type)}, {found}"
    free = {Class.INTEGER: 6 - (result.mode == "reference"), Class.SSE: 8}
    for position, passing in enumerate(call.arguments):
        if isinstance(passing.type, Record) and (found := _difference(model, passing, free)):
            yield f"argument {position}, {brief(passing.type)}, {found}"
        for it in _taken(classify(model, passing.type), free) or ():
            if it in free:
                free[it] -= 1


def _difference(model: DataModel, passing: Passing, free: dict[Class, int] | None) -> str | None:
    """`free` counts the registers that are left for an argument, and is None for the result."""
    t = passing.type
    if moved := _moved_bit_field(model, t):
        return f"holds {brief(moved)}, whose bit-fields gcc lays out otherwise than clang"
    clangs, gccs = _taken(classify(model, t), free), _taken(_words(model, (t, 0)), free)
    # gcc gives a record with no data its registers, but never any memory.
    if gccs is None and _has_no_data(model, t):
        gccs = ()
    # No value follows a result, so one more register for its padding does no harm.
    if free is None and clangs is not None and gccs and gccs[: len(clangs)] == clangs:
        gccs = clangs
    if clangs != gccs:
        return f"goes {_route(clangs)} with clang, but {_route(gccs)} with gcc"
    if passing.mode == "pieces" and _data_bytes(model, t) - _passed_bytes(model, passing):
        return "has bytes that gcc passes and clang leaves out"
    return None


def _taken(words: _Words, free: dict[Class, int] | None) -> _Words:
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
    names = [_REGISTERS[it] for it in words if it in _REGISTERS]
    return f"in {' and '.join(names)}" if names else "nowhere"


@recursive
def _words(model: DataModel, where: tuple[CType, int]) -> Steps[tuple[CType, int], _Words]:
    """gcc's classes for a part at this byte offset, from the eightbyte that it starts in.

    Unlike clang, gcc skips a flexible array, counts an unnamed bit-field as an integer, looks only
    at the first element of an array, and asks only scalars to be aligned.
    """
    t, offset = where
    size, align = measure(model, t)[:2]
    count = (offset % 8 + size + 7) // 8
    if count > 2:
        return None
    if not isinstance(t, Array | Record):
        low, high = classify(model, t)
        # A `float _Complex` can lie across two eightbytes.
        return None if offset % align else (low, high if size == 16 else low)[:count]
    if not count:
        return (Class.NONE,)
    words = [Class.NONE] * count
    if isinstance(t, Array):
        element = yield t.element, offset
        if element is None:
            return None
        words = [element[index % len(element)] for index in range(count)]
    for member, bit in placed(model, t) if isinstance(t, Record) else ():
        assert isinstance(t, Record)
        start, held = 8 * (offset % 8) + bit, _classified_as(t, member, bit)
        part: _Words = ()
        if held is not None:
            part = yield held, (offset + bit // 8) % 64
        elif member.bits:
            part = (Class.INTEGER,) * ((start % 64 + member.bits + 63) // 64)
        if part is None:
            return None
        for index, it in zip(range(start // 64, count), part, strict=False):
            words[index] = merged(words[index], it)
    if Class.MEMORY in words or (words[-1] is Class.X87_UP and words[0] is not Class.X87):
        return None
    return tuple(words)


def _classified_as(record: Record, member: Member, bit: int) -> CType | None:
    """A bit-field counts as a plain integer in a union, or if it has the size and place of one."""
    if member.bits is None:
        return None if is_flexible(member.type) else member.type
    integers = {8: "char", 16: "short", 32: "int", 64: "long", 128: "__int128"}
    width = min(it for it in integers if it >= member.bits)
    is_plain = width == member.bits and bit % width == 0 and not record.packed
    return Scalar(record.context, integers[width]) if record.union or is_plain else None


@recursive
def _has_no_data(model: DataModel, t: CType) -> Steps[CType, bool]:
    if isinstance(t, Array):
        return not t.count or (yield t.element)
    if not isinstance(t, Record):
        return False
    for member in t.members:
        if not is_padding(member) and not (yield member.type):
            return False
    return True


@recursive
def _data_bytes(model: DataModel, t: CType) -> Steps[CType, set[int]]:
    """The offsets of the bytes that are not padding, in a value of up to 16 bytes."""
    size, found = measure(model, t).size, set[int]()
    if isinstance(t, Array) and size:
        element = yield t.element
        starts = range(0, size, measure(model, t.element).size)
        return {start + it for start in starts for it in element}
    if not isinstance(t, Record):
        return set(range(10 if classify(model, t)[0] is Class.X87 else size))
    for member, bit in placed(model, t):
        if member.bits is None:
            found |= {bit // 8 + it for it in (yield member.type)}
        elif not is_padding(member):
            found |= {*range(bit // 8, (bit + member.bits + 7) // 8)}
    return found


def _passed_bytes(model: DataModel, passing: Passing) -> set[int]:
    return {at + it for held, at in passing.pieces for it in range(model.layout.store_size(held))}


@recursive
def _moved_bit_field(model: DataModel, t: CType) -> Steps[CType, Record | None]:
    """The record, in or equal to this one, in which gcc puts an `aligned` bit-field elsewhere."""
    if isinstance(t, Array):
        return (yield t.element)
    if not isinstance(t, Record):
        return None
    end = 0
    for member, bit in placed(model, t):
        if inner := (yield member.type):
            return inner
        unit = 8 * measure(model, member.type).size
        if member.bits and member.align and not t.union:
            start = round_up(end, 8 * min(member.align, t.pack or member.align))
            if not t.packed and not t.pack and start % unit + member.bits > unit:
                start = round_up(start, unit)
            if start != bit:
                return t
        end = bit + (unit if member.bits is None else member.bits)
    return None
