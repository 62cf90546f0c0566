"""Prints typestore's times beside those of each peer that is installed."""

from __future__ import annotations

import argparse
import platform
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import typestore
from benchmarks import (
    c_calls,
    c_records,
    commands,
    describing,
    emitting,
    exporting,
    headers,
    inference,
    inputs,
    instructions,
    kinds,
    lineup,
    values,
    whole_job,
)
from benchmarks.lineup import OTHER_KINDS, OURS, STRUCT_ROWS, Contender
from benchmarks.report import duration, print_table, ratio
from benchmarks.workload import FROM_LISTS, Results

# The long rows vary little, so they are measured in fewer rounds.
_LONG_ROUNDS = 3


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--rounds", type=int, default=11)
    parser.add_argument("--count", type=int, default=20_000, help="types in each row of calls")
    parser.add_argument("--module", type=Path, help="the .ll file to read (default: <regex>)")
    parser.add_argument("--structs-only", action="store_true", help="leave the long rows out")
    arguments = parser.parse_args()
    build = "compiled" if typestore.COMPILED else "NOT compiled"
    print(f"Python {platform.python_version()}, typestore {build}. In brackets: ours / theirs.\n")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        long_rounds = 0 if arguments.structs_only else _LONG_ROUNDS
        inputs.prepare_module(folder, arguments.module)
        if long_rounds:
            inputs.prepare(folder)

        def run(contender: Contender, number: int) -> Results:
            return contender(arguments.count, number < long_rounds)

        contenders = lineup.contenders(folder).items()
        _print_calls(
            lineup.in_turns({title: partial(run, it) for title, it in contenders}, arguments.rounds)
        )
        if long_rounds:
            _print_commands(commands.rows(folder) + headers.rows())
            c_calls.main()
            kinds.main(arguments.count, arguments.rounds)
            for path in (describing, c_records, exporting, emitting, values, inference):
                path.main()
            describing.memory()
            whole_job.main()
            instructions.main()


def _print_calls(figures: dict[str, Results]) -> None:
    ours = figures[OURS]

    def cell(title: str, row: str) -> str:
        theirs = figures[title].get(row)
        if theirs is None:
            return ""
        shown = f"{theirs:.0f} B" if row.startswith("bytes") else duration(theirs)
        return shown if title == OURS else f"{shown} ({ratio(ours[row] / theirs)})"

    def lines(rows: Sequence[str]) -> list[list[str]]:
        return [[row, *(cell(title, row) for title in figures)] for row in rows]

    def mean(label: str, rows: Sequence[str], suffix: str = "") -> list[str]:
        return [label] + [
            f"({ratio(lineup.mean_ratio(ours, theirs, rows, suffix))})"
            if title not in (OURS, lineup.PURE) and theirs.keys() >= set(rows)
            else ""
            for title, theirs in figures.items()
        ]

    rest = [row for row in ours if FROM_LISTS not in row and row not in STRUCT_ROWS + OTHER_KINDS]
    print_table(
        [
            ["", *figures],
            *lines(STRUCT_ROWS),
            mean("geometric mean of those four", STRUCT_ROWS),
            mean("the same, if we are given lists", STRUCT_ROWS, FROM_LISTS),
            *lines(OTHER_KINDS),
            mean("geometric mean of those four", OTHER_KINDS),
            *lines(rest),
        ]
    )


def _print_commands(rows: list[commands.Row]) -> None:
    runs = {OURS: lambda _: commands.ours(rows), "peer": lambda _: commands.theirs(rows)}
    ours, theirs = lineup.in_turns(runs, 5).values()
    table = [["", OURS, "peer", "its time"]]
    for row in rows:
        mine, other = ours[row.title], theirs[row.title]
        table.append(
            [row.title, duration(mine), row.peer, f"{duration(other)} ({ratio(mine / other)})"]
        )
    print_table(table)


main()
