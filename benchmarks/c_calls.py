"""Times `lower_call` for a new and a repeated signature, beside asking clang for the same."""

from __future__ import annotations

import itertools
import shutil
import subprocess

import typestore as ts
from benchmarks.lineup import in_turns
from benchmarks.report import duration, print_table, ratio
from benchmarks.workload import Results, each
from typestore import c

TRIPLE = "x86_64-unknown-linux-gnu"
NEW, REPEATED = "lower a new C call", "lower the same C call again"
ALONE, BATCHED = "clang, a process for each", "clang, one process for all"

# Each signature is `struct S f(struct S, int)`, with a struct of three of these that is new too.
_SCALARS = ["char", "short", "int", "long", "float", "double", "unsigned int", "_Bool"]
_BODIES = list(itertools.product(_SCALARS, repeat=3))


def ours() -> Results:
    ctx, abi, functions = ts.Context(), c.Abi.for_target(TRIPLE), []
    for number, body in enumerate(_BODIES):
        record = c.Record(ctx, f"S{number}")
        record.define([c.Member(f"m{n}", c.Scalar(ctx, name)) for n, name in enumerate(body)])
        functions.append(c.Function(ctx, record, [record, c.Scalar(ctx, "int")]))
    return {NEW: each(abi.lower_call, functions), REPEATED: each(abi.lower_call, functions * 200)}


def clang() -> Results:
    """Seconds for each signature, from the start of clang to its exit. Empty without clang."""
    if not shutil.which("clang-22"):
        return {}
    sources = [
        f"struct S{n} {{ {first} m0; {second} m1; {third} m2; }};"
        f"struct S{n} f{n}(struct S{n}, int); void *use{n} = f{n};"
        for n, (first, second, third) in enumerate(_BODIES)
    ]
    batched = each(_compile, ["\n".join(sources)]) / len(sources)
    return {ALONE: each(_compile, sources[:5]), BATCHED: batched}


def _compile(source: str) -> None:
    command = ["clang-22", f"--target={TRIPLE}", "-xc", "-S", "-emit-llvm", "-o-", "-"]
    subprocess.run(command, input=source.encode(), stdout=subprocess.DEVNULL, check=True)


def main() -> None:
    figures = in_turns({"typestore": lambda _: ours(), "clang": lambda _: clang()}, 7)
    peers = figures["clang"]
    rows = [
        [row, duration(own), *[f"{duration(it)} ({ratio(own / it)})" for it in peers.values()]]
        for row, own in figures["typestore"].items()
    ]
    print_table([["", "typestore", *peers], *rows])


if __name__ == "__main__":
    main()
