"""Times defining a C record and asking its size, beside a plain class and beside clang."""

from __future__ import annotations

import resource
import shutil
import subprocess
from collections.abc import Callable
from functools import partial

import typestore as ts
from benchmarks import plain
from benchmarks.report import duration, print_table, ratio
from benchmarks.workload import Job, least_in_turns
from typestore import c
from typestore.c.source import enum_definitions

COUNT = 5000
LINUX, WINDOWS = "x86_64-unknown-linux-gnu", "x86_64-pc-windows-msvc"
# The types that stand for the plain class's four integers.
Leaves = Callable[[ts.Context], list[ts.Type]]


def _integers(ctx: ts.Context) -> list[ts.Type]:
    return [c.Scalar(ctx, it) for it in ("char", "short", "int", "long long")]


def _newer_types(ctx: ts.Context) -> list[ts.Type]:
    number = c.Scalar(ctx, "int")
    mode = c.Enum(ctx, "mode", [("OFF", 0), ("ON", 7)], number)
    return [mode, c.Atomic(ctx, number), ctx.vector(ctx.f32, 4), c.Scalar(ctx, "_Float16")]


# The target, the members' types, and the width of the bit-field that each `int` then is.
ROWS: dict[str, tuple[str, Leaves, int | None]] = {
    "define a C record, and its size": (LINUX, _integers, None),
    "of enums, atomics, vectors and _Float16": (LINUX, _newer_types, None),
    "by MSVC's rules": (WINDOWS, _integers, None),
    "with bit-fields": (LINUX, _integers, 3),
}


def ours(triple: str, make_leaves: Leaves, bits: int | None, shapes: list[plain.Shape]) -> Job:
    ctx, abi, made = ts.Context(), c.Abi.for_target(triple), list[c.Record]()
    leaves = dict(zip(plain.WIDTHS, make_leaves(ctx), strict=True))

    def job() -> None:
        for shape in shapes:
            record = c.Record(ctx, shape[0][0])
            record.define(
                [
                    c.Member(name, leaves[it], bits=bits)
                    if bits and it == 32
                    else c.Member(name, leaves[it] if it > 0 else made[-1 - it])
                    for name, it in shape
                ]
            )
            abi.size_of(record)
            made.append(record)

    return job


def by_hand(shapes: list[plain.Shape]) -> Job:
    plain.Struct.table = {}
    return partial(plain.sizes, shapes)


def clang(triple: str, make_leaves: Leaves, bits: int | None, shapes: list[plain.Shape]) -> float:
    """Its processor time to read and measure the records, without that of its start."""
    leaves = dict(zip(plain.WIDTHS, make_leaves(ts.Context()), strict=True))
    lines = enum_definitions(leaves.values())
    for number, shape in enumerate(shapes):
        members = "".join(
            f"{leaves[it] if it > 0 else f'struct s{-1 - it}'} {name}"
            + (f" : {bits};" if bits and it == 32 else ";")
            for name, it in shape
        ).replace("<4 x float>", "float __attribute__((vector_size(16)))")
        lines.append(f"struct s{number} {{ {members} }}; char a{number}[sizeof(struct s{number})];")
    whole, start = (min(_compile(triple, it) for _ in range(3)) for it in ("\n".join(lines), ""))
    return whole - start


def _compile(triple: str, source: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = ["clang-22", f"--target={triple}", "-xc", "-fsyntax-only", "-"]
    subprocess.run(command, input=source.encode(), check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    drawn, table = plain.shapes(COUNT), [["", "typestore", "plain class", "clang"]]
    for title, row in ROWS.items():
        own, *peers = least_in_turns([partial(ours, *row, drawn), partial(by_hand, drawn)], 7)
        peers += [clang(*row, drawn)] if shutil.which("clang-22") else []
        cells = [f"{duration(it / COUNT)} ({ratio(own / it)})" for it in peers]
        table.append([title, duration(own / COUNT), *cells, *["absent"] * (2 - len(cells))])
    print_table(table)


if __name__ == "__main__":
    main()
