"""Making a language's types and asking for their sizes, beside a plain class that does the same."""

from __future__ import annotations

import argparse
import gc
import tracemalloc
from collections.abc import Callable
from functools import partial

import typestore as ts
from benchmarks import generics, plain
from benchmarks.plain import WIDTHS, Shape
from benchmarks.report import duration, print_table, ratio
from benchmarks.workload import Job, least_in_turns
from typestore import data
from typestore.kinds import Identified

LAYOUT = ts.DataLayout.for_target("x86_64-linux-gnu")
Fields = list[tuple[str, ts.Type]]


def _three_variants(ctx: ts.Context, fields: Fields) -> ts.Type:
    return data.Enum(ctx, [("A", fields[0::3]), ("B", fields[1::3]), ("C", fields[2::3])])


def sizes(make: Callable[[ts.Context, Fields], ts.Type], structs: list[Shape]) -> list[int]:
    ctx = ts.Context()
    integers: dict[int, ts.Type] = {it: data.Int(ctx, it) for it in WIDTHS}
    made: list[ts.Type] = []
    found = []
    for shape in structs:
        t = make(ctx, [(name, integers[it] if it > 0 else made[-1 - it]) for name, it in shape])
        made.append(t)
        found.append(LAYOUT.alloc_size(t))
    return found


class Definition(Identified[Fields], kind="benchmark.struct"):
    name: str

    def lower(self) -> ts.Type:
        return data.Struct(self.context, self.body, True)


def _defined(ctx: ts.Context, fields: Fields) -> ts.Type:
    made = Definition(ctx, fields[0][0])
    made.set_body(fields)
    return made


ROWS: dict[str, Callable[[ts.Context, Fields], ts.Type]] = {
    "make a `data.Struct`, and its size": data.Struct,
    "the same, with `reorder`": lambda ctx, fields: data.Struct(ctx, fields, True),
    "a `data.Enum` of those fields in three variants, and its size": _three_variants,
}


def _peak_megabytes(job: Job) -> float:
    gc.collect()
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def _ready(job: Job) -> Job:
    plain.Struct.table = {}
    return job


def main(count: int = 20_000, rounds: int = 7, least: int = 3, most: int = 7) -> None:
    structs = plain.shapes(count, least, most)
    assert sizes(data.Struct, structs) == plain.sizes(structs), "the contenders disagree"
    jobs = [partial(plain.sizes, structs), *[partial(sizes, it, structs) for it in ROWS.values()]]
    theirs, *ours = least_in_turns([partial(_ready, it) for it in jobs], rounds)
    rows = [
        [title, duration(mine / count), f"{duration(theirs / count)} ({ratio(mine / theirs)})"]
        for title, mine in zip(ROWS, ours, strict=True)
    ]
    print_table([["", "typestore", "plain class"], *rows])


def memory(count: int = 50_000) -> None:
    structs, program = plain.shapes(count), generics.generate(count)
    jobs: dict[str, tuple[Job, Job]] = {
        "structs": (partial(sizes, data.Struct, structs), partial(plain.sizes, structs)),
        "definitions": (partial(sizes, _defined, structs), partial(plain.sizes, structs)),
        "generic definitions": (
            partial(generics.with_typestore, program),
            partial(generics.by_hand, generics.plain_classes, program),
        ),
    }
    rows = []
    for title, pair in jobs.items():
        ours, theirs = map(_peak_megabytes, pair)
        shown = f"{theirs:.0f} MB ({ratio(ours / theirs)})"
        rows.append([f"peak memory, {count:,} {title} laid out", f"{ours:.0f} MB", shown])
    print_table([["", "typestore", "plain classes"], *rows])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.describing", description=__doc__)
    parser.add_argument("--count", type=int, default=20_000, help="types in each row")
    parser.add_argument("--fields", type=int, nargs=2, default=(3, 7), metavar=("LEAST", "MOST"))
    parser.add_argument("--memory", action="store_true", help="measure the memory instead")
    arguments = parser.parse_args()
    memory() if arguments.memory else main(arguments.count, 7, *arguments.fields)
