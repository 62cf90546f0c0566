"""Prints one table: typestore beside each peer that is installed."""

from __future__ import annotations

import argparse
import platform
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import typestore
from benchmarks import commands, inputs, lineup
from benchmarks.lineup import OURS, Contender
from benchmarks.report import duration, print_table, ratio
from benchmarks.workload import FROM_LISTS, Results

_OTHER = "other"
# The long rows vary little, so they are measured in fewer rounds.
_LONG_ROUNDS = 3


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--rounds", type=int, default=11)
    parser.add_argument("--count", type=int, default=20_000, help="structs in the struct rows")
    parser.add_argument("--module", type=Path, help="the .ll file to read (default: <regex>)")
    parser.add_argument("--structs-only", action="store_true", help="leave the other rows out")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        long_rounds = 0 if arguments.structs_only else _LONG_ROUNDS
        if long_rounds:
            inputs.prepare(folder, arguments.module)

        def run(contender: Contender, number: int) -> Results:
            return contender(arguments.count, folder if number < long_rounds else None)

        runs: dict[str, Callable[[int], Results]] = {
            title: partial(run, contender) for title, contender in lineup.contenders(folder).items()
        }
        figures = lineup.in_turns(runs, arguments.rounds)
        if long_rounds:
            programs = {OURS: commands.ours, _OTHER: commands.theirs}
            timed = lineup.in_turns({k: partial(_call, v, folder) for k, v in programs.items()}, 3)
            figures[OURS] |= timed[OURS]
            text = figures[OURS]["read 100,000 structs as text"]
            figures[_OTHER] = timed[_OTHER] | {"load them from an archive": text}
    _report(figures)


def _call(measure: Callable[[Path], Results], folder: Path, _: int) -> Results:
    return measure(folder)


def _report(figures: dict[str, Results]) -> None:
    ours = figures[OURS]

    def cell(title: str, row: str) -> str:
        theirs = figures[title].get(row)
        if theirs is None:
            return ""
        shown = f"{theirs:.0f} B" if row.startswith("bytes") else duration(theirs)
        peer = f"{commands.PEERS[row]}: " if title == _OTHER else ""
        return shown if title == OURS else f"{peer}{shown} ({ratio(ours[row] / theirs)})"

    def mean(title: str, suffix: str) -> str:
        if title in (OURS, lineup.PURE) or not figures[title].keys() >= set(lineup.STRUCT_ROWS):
            return ""
        return f"({ratio(lineup.mean_ratio(ours, figures[title], suffix))})"

    rows = [
        [row, *(cell(title, row) for title in figures)] for row in ours if FROM_LISTS not in row
    ]
    rows[len(lineup.STRUCT_ROWS) : 0] = [
        ["geometric mean of those four", *(mean(title, "") for title in figures)],
        ["the same, if we are given lists", *(mean(title, FROM_LISTS) for title in figures)],
    ]
    build = "compiled" if typestore.COMPILED else "NOT compiled"
    print(f"Python {platform.python_version()}, typestore {build}. In brackets: ours / theirs.\n")
    print_table([["", *figures], *rows])


main()
