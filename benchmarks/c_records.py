"""Times defining a C record and asking its size, beside a plain class and beside clang."""

from __future__ import annotations

import random
import resource
import shutil
import subprocess
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import typestore as ts
from benchmarks.report import duration, print_table, ratio
from benchmarks.workload import Job, least_in_turns
from typestore import c
from typestore.c.source import declaration, enum_definitions

COUNT = 5000
LINUX, WINDOWS = "x86_64-unknown-linux-gnu", "x86_64-pc-windows-msvc"
_NAMES = [f"m{number}" for number in range(7)]
# For each record, its name, the positions of its members' types, and that of an earlier record.
Shape = tuple[str, list[int], int]
Leaves = Callable[[ts.Context], list[ts.Type]]


def _scalars(ctx: ts.Context) -> list[ts.Type]:
    numbers = [c.Scalar(ctx, it) for it in ("char", "short", "int", "long", "float", "double")]
    return [*numbers, c.Pointer(ctx, numbers[0]), c.Array(ctx, numbers[2], 4)]


def _newer_types(ctx: ts.Context) -> list[ts.Type]:
    number = c.Scalar(ctx, "int")
    mode = c.Enum(ctx, "mode", [("OFF", 0), ("ON", 7)], number)
    newer = [mode, c.Atomic(ctx, number), ctx.vector(ctx.f32, 4), c.Scalar(ctx, "_Float16")]
    return [*newer, *_scalars(ctx)[:4]]


def _integers(ctx: ts.Context) -> list[ts.Type]:
    return [c.Scalar(ctx, it) for it in ("char", "short", "int", "long") * 2]


# The target, the types of the members, and the width of the second member if it is a bit-field.
ROWS: dict[str, tuple[str, Leaves, int | None]] = {
    "define a C record, and its size": (LINUX, _scalars, None),
    "with enums, atomics, vectors and _Float16": (LINUX, _newer_types, None),
    "by MSVC's rules": (WINDOWS, _scalars, None),
    "with a bit-field": (LINUX, _integers, 3),
}


def shapes() -> list[Shape]:
    """Each has 3 to 7 members. The first is an earlier record."""
    draw = random.Random(0)
    return [
        (f"S{n}", [draw.randrange(8) for _ in range(draw.randint(2, 6))], draw.randrange(n + 1))
        for n in range(COUNT)
    ]


def ours(triple: str, make_leaves: Leaves, bits: int | None, drawn: Sequence[Shape]) -> Job:
    ctx, abi = ts.Context(), c.Abi.for_target(triple)
    leaves = make_leaves(ctx)
    made = leaves[:1]

    def job() -> None:
        for name, positions, earlier in drawn:
            record = c.Record(ctx, name)
            types = [made[earlier], *[leaves[at] for at in positions]]
            members = [c.Member(_NAMES[at], t) for at, t in enumerate(types)]
            if bits:
                members[1] = c.Member(_NAMES[1], types[1], bits=bits)
            record.define(members)
            abi.size_of(record)
            made.append(record)

    return job


def plain(drawn: Sequence[Shape]) -> Job:
    table: dict[object, Any] = {}

    class Struct:
        __slots__ = ("align", "fields", "offsets", "size")

        def __new__(cls, fields: tuple[tuple[str, Any], ...]) -> Any:
            made = table.get(fields)
            if made is None:
                made = table[fields] = object.__new__(cls)
                end, largest, offsets = 0, 1, []
                for _, t in fields:
                    end = (end + t.align - 1) & -t.align
                    offsets.append(end)
                    end, largest = end + t.size, max(largest, t.align)
                made.fields, made.offsets, made.align = fields, tuple(offsets), largest
                made.size = (end + largest - 1) & -largest
            return made

    leaves: list[Any] = [object.__new__(Struct) for _ in range(8)]
    for leaf, size in zip(leaves, (1, 2, 4, 8, 4, 8, 8, 16), strict=True):
        leaf.size = leaf.align = size
    made = leaves[:1]

    def job() -> None:
        for _, positions, earlier in drawn:
            types = [made[earlier], *[leaves[at] for at in positions]]
            made.append(Struct(tuple([(_NAMES[at], t) for at, t in enumerate(types)])))

    return job


def clang(triple: str, make_leaves: Leaves, bits: int | None, drawn: Sequence[Shape]) -> float:
    """Its processor time to read and measure the records, without that of its start."""
    leaves = make_leaves(ts.Context())
    vector = "float __attribute__((vector_size(16)))"
    lines = enum_definitions(leaves)
    for name, positions, earlier in drawn:
        first = f"struct S{earlier - 1} m0" if earlier else declaration(leaves[0], "m0")
        others = [declaration(leaves[it], _NAMES[at]) for at, it in enumerate(positions, 1)]
        others[0] += f" : {bits}" if bits else ""
        members = "; ".join([first, *others]).replace("<4 x float>", vector)
        lines.append(f"struct {name} {{ {members}; }}; char size{name}[sizeof(struct {name})];")
    whole, start = (min(_compile(triple, it) for _ in range(3)) for it in ("\n".join(lines), ""))
    return whole - start


def _compile(triple: str, source: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = ["clang-22", f"--target={triple}", "-xc", "-fsyntax-only", "-"]
    subprocess.run(command, input=source.encode(), check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    drawn, table = shapes(), [["", "typestore", "plain class", "clang"]]
    for title, row in ROWS.items():
        own, *peers = least_in_turns([partial(ours, *row, drawn), partial(plain, drawn)], 7)
        peers += [clang(*row, drawn)] if shutil.which("clang-22") else []
        cells = [f"{duration(it / COUNT)} ({ratio(own / it)})" for it in peers]
        table.append([title, duration(own / COUNT), *cells, *["absent"] * (2 - len(cells))])
    print_table(table)


if __name__ == "__main__":
    main()
