"""`python -m benchmarks.scaling`: how the costs grow with size, and shrink with threads."""

from __future__ import annotations

import argparse
import gc
import statistics
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import typestore as ts
from benchmarks import graphs, lineup, workload
from benchmarks.contenders import ours
from benchmarks.lineup import CPP, OURS, STRUCT_ROWS, Contender
from benchmarks.report import duration, print_table, ratio
from benchmarks.workload import Results

_COUNTS = (10_000, 100_000, 1_000_000)


def sizes(plot: Path | None) -> None:
    """The struct rows beside MLIR's C++, and the garbage collector's share of ours."""
    with tempfile.TemporaryDirectory() as scratch:
        found = lineup.contenders(Path(scratch))
        titles = [title for title in (OURS, CPP) if title in found]
        figures = {
            count: lineup.in_turns({it: partial(_run, found[it], count) for it in titles}, 5)
            for count in _COUNTS
        }
    rows = [["structs", *STRUCT_ROWS, "mean", "collector's share"]]
    for count, by_title in figures.items():
        mine, theirs = by_title[OURS], by_title.get(CPP)
        cells = [
            duration(mine[row]) + (f" ({ratio(mine[row] / theirs[row])})" if theirs else "")
            for row in STRUCT_ROWS
        ]
        mean = f"({ratio(lineup.mean_ratio(mine, theirs))})" if theirs else ""
        rows.append([f"{count:,}", *cells, mean, f"{_collector_share(count):.0%}"])
    print_table(rows)
    if plot is not None:
        _plot(figures, plot)


def _run(contender: Contender, count: int, _: int) -> Results:
    return contender(count, False)


def _collector_share(count: int) -> float:
    """Of the time to make new literals."""
    ctx = ts.Context()
    bodies = workload.bodies(count, ctx.integer)
    moments: list[float] = []
    gc.collect()
    gc.callbacks.append(lambda *_: moments.append(time.perf_counter()))
    start = time.perf_counter()
    for body in bodies:
        ctx.literal(body)
    total = time.perf_counter() - start
    gc.callbacks.pop()
    return (sum(moments[1::2]) - sum(moments[::2])) / total


def _plot(figures: dict[int, dict[str, Results]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 2.8), layout="constrained")
    for axes, row in zip(figure.subplots(1, len(STRUCT_ROWS)), STRUCT_ROWS, strict=True):
        for title in figures[_COUNTS[0]]:
            axes.plot(
                _COUNTS, [1e9 * figures[count][title][row] for count in _COUNTS], "o-", label=title
            )
        axes.set(title=row, xscale="log", xlabel="structs", ylim=(0, None))
    figure.axes[0].set(ylabel="ns per call")
    figure.axes[0].legend()
    figure.savefig(path, metadata={"Date": None})


def threads() -> None:
    """Calls per second on one context, as a multiple of one thread's."""

    def seconds(count: int, repeated: bool) -> float:
        ctx = ts.Context()
        bodies = workload.bodies(400_000, ctx.integer)
        work = partial(_make_each, ctx)
        if repeated:
            work(bodies)
            # A hit is so quick that one pass would mostly time the threads' start.
            bodies *= 8
        with ThreadPoolExecutor(count) as pool:
            shares = [bodies[at::count] for at in range(count)]
            return workload.once(lambda: list(pool.map(work, shares)))

    has_gil = getattr(sys, "_is_gil_enabled", lambda: True)()
    rows = [[f"threads, GIL {'on' if has_gil else 'off'}", "1", "2", "4", "8"]]
    for row, repeated in (("new literal", False), ("repeated literal", True)):
        times = [min(seconds(count, repeated) for _ in range(3)) for count in (1, 2, 4, 8)]
        rows.append([row, *(ratio(times[0] / it) for it in times)])
    print_table(rows)


def _make_each(ctx: ts.Context, bodies: list[tuple[ts.Type, ...]]) -> None:
    for body in bodies:
        ctx.literal(body)


def growth() -> None:
    """Time, and peak memory with the graph, at 100,000 types as multiples of those at 10,000."""
    rows = [["time, memory", *graphs.SHAPES]]
    for operation, prepare in graphs.OPERATIONS.items():
        cells = []
        for shape in graphs.SHAPES.values():
            sizes = [partial(prepare, shape, count) for count in (10_000, 100_000)]
            # The sizes take turns, so that a change in the machine's speed falls on both.
            rounds = [[workload.once(make()) for make in sizes] for _ in range(3)]
            small, large = (statistics.median(times) for times in zip(*rounds, strict=True))
            least, most = map(_peak_memory, sizes)
            cells.append(f"{large / small:.1f}, {most / least:.1f} ({duration(large)})")
        rows.append([operation, *cells])
    print_table(rows)


def verifier() -> None:
    """The toy's verifier on a function of 10,000 blocks, beside one of 1,000."""
    sys.path.insert(0, str(Path(__file__).parent.parent / "examples"))
    from toy.declarations import Program
    from toy.lexer import Token
    from toy.verifier import verify

    jobs = []
    with tempfile.TemporaryDirectory() as scratch:
        for blocks in (1_000, 10_000):
            path = Path(scratch, "long.toy")
            branches = "if (x < 5) { x = x + 1; }\n" * (blocks // 3)
            path.write_text(f"fn main() {{ let x = 0; {branches} }}")
            unit = Program().compile(path, Token("", "", "", 1, 1))
            jobs.append(partial(verify, unit, ""))
    rounds = [[workload.once(job) for job in jobs] for _ in range(15)]
    times = [statistics.median(samples) for samples in zip(*rounds, strict=True)]
    print_table(
        [
            ["1,000 blocks", "10,000 blocks", "ratio"],
            [*map(duration, times), ratio(times[1] / times[0])],
        ]
    )


def _peak_memory(prepare: Callable[[], Callable[[], object]]) -> int:
    gc.collect()
    tracemalloc.start()
    prepare()()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scaling", description=__doc__)
    parser.add_argument("table", choices=("sizes", "threads", "growth", "verifier"))
    parser.add_argument("--plot", type=Path, help="with sizes, also draw them (needs matplotlib)")
    arguments = parser.parse_args()
    ours.structs(500)
    tables = {"threads": threads, "growth": growth, "verifier": verifier}
    tables.get(arguments.table, partial(sizes, arguments.plot))()


if __name__ == "__main__":
    main()
