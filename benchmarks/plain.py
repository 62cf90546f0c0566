"""What a compiler's author would write by hand, and the structs that both sides are given."""

from __future__ import annotations

import random
from typing import Any, ClassVar, Self

# For each field, its name and a number: an integer's width, or -1 - n for the n-th struct.
Shape = list[tuple[str, int]]
WIDTHS = (8, 16, 32, 64)


def shapes(count: int, least: int = 3, most: int = 7) -> list[Shape]:
    """Structs that all differ. Each but the first holds an earlier one."""
    chance, made = random.Random(31), []
    for number in range(count):
        fields = [chance.choice(WIDTHS) for _ in range(chance.randint(least, most))]
        if number:
            fields[chance.randrange(len(fields))] = -1 - chance.randrange(number)
        made.append([(f"f{at}" if at else f"s{number}", it) for at, it in enumerate(fields)])
    return made


class Int:
    __slots__ = ("align", "size")

    def __init__(self, bits: int) -> None:
        self.size = self.align = bits // 8


class Struct:
    """It interns itself in a dict, and places its fields in a loop."""

    __slots__ = ("align", "fields", "offsets", "size")
    table: ClassVar[dict[object, Any]] = {}

    fields: tuple[tuple[str, Int | Struct], ...]
    offsets: list[int]
    size: int
    align: int

    def __new__(cls, fields: list[tuple[str, Int | Struct]]) -> Self:
        key = tuple(fields)
        found: Self | None = cls.table.get(key)
        if found is None:
            found = cls.table[key] = object.__new__(cls)
            offsets, end, align = [], 0, 1
            for _, t in key:
                end += -end % t.align
                offsets.append(end)
                end += t.size
                align = max(align, t.align)
            found.fields, found.offsets = key, offsets
            found.size, found.align = end + -end % align, align
        return found


def sizes(structs: list[Shape]) -> list[int]:
    """Makes each struct, and gives its size."""
    Struct.table = {}
    integers = {it: Int(it) for it in WIDTHS}
    made: list[Struct] = []
    found = []
    for shape in structs:
        t = Struct([(name, integers[it] if it > 0 else made[-1 - it]) for name, it in shape])
        made.append(t)
        found.append(t.size)
    return found
