"""Finds the contenders that are installed, and runs them in turns."""

from __future__ import annotations

import importlib.util
import json
import os
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import typestore
from benchmarks import trace, workload
from benchmarks.workload import Results

OURS, PURE, CPP, CPP_SINGLE = "typestore", "pure build", "MLIR C++", "C++, no locks"
STRUCT_ROWS = ("new literal", "repeated literal", "define a named struct", "find by name")
OTHER_KINDS = ("new array", "repeated array", "new function", "repeated function")

_HERE = Path(__file__).parent
_PEERS = {
    "MLIR Python": ("jaxlib", "with_mlir"),
    "llvmlite": ("llvmlite", "with_llvmlite"),
    "xDSL": ("xdsl", "with_xdsl"),
}

# Takes the number of structs, and whether the rows that take long are wanted too.
Contender = Callable[[int, bool], Results]


def contenders(scratch: Path) -> dict[str, Contender]:
    """The scratch folder may hold the files of `inputs.prepare`."""
    package = Path(typestore.__file__).parent
    compiled = shutil.ignore_patterns("*.so", "*.pyd", "*.sources")
    shutil.copytree(package, scratch / "pure" / "typestore", ignore=compiled)
    found: dict[str, Contender] = {
        OURS: partial(_python, "ours", package.parent, scratch),
        PURE: partial(_python, "ours", scratch / "pure", scratch),
    }
    if program := _build_cpp(scratch):
        found[CPP] = partial(_cpp, program, "threads")
        found[CPP_SINGLE] = partial(_cpp, program, "single")
    else:
        print(f"{CPP} is left out: it needs libmlir-22-dev and a C++ compiler", file=sys.stderr)
    for title, (library, module) in _PEERS.items():
        if importlib.util.find_spec(library):
            found[title] = partial(_python, module, package.parent, scratch)
        else:
            print(f"{title} is left out: {library} is not installed", file=sys.stderr)
    return found


def in_turns(runs: dict[str, Callable[[int], Results]], rounds: int) -> dict[str, Results]:
    """The median of each row. Taking turns spreads the machine's moods over all alike."""
    samples: dict[str, dict[str, list[float]]] = {title: {} for title in runs}
    for number in range(rounds):
        print(f"round {number + 1} of {rounds}", end="\r", file=sys.stderr)
        for title, run in runs.items():
            for row, figure in run(number).items():
                samples[title].setdefault(row, []).append(figure)
    return {
        title: {row: statistics.median(figures) for row, figures in rows.items()}
        for title, rows in samples.items()
    }


def mean_ratio(
    ours: Results, theirs: Results, rows: Sequence[str] = STRUCT_ROWS, suffix: str = ""
) -> float:
    return statistics.geometric_mean(ours[row + suffix] / theirs[row] for row in rows)


def _python(module: str, home: Path, inputs: Path, count: int, is_long: bool) -> Results:
    arguments = [module, str(count), str(inputs), "all" if is_long else "short"]
    command = [sys.executable, "-P", "-m", "benchmarks.contenders", *arguments]
    path = os.pathsep.join([str(home), str(_HERE.parent)])
    results: Results = json.loads(
        subprocess.check_output(command, env={**os.environ, "PYTHONPATH": path})
    )
    return results


def _cpp(program: Path, mode: str, count: int, is_long: bool) -> Results:
    widths = "\n".join(" ".join(map(str, body)) for body in workload.widths(count))
    arguments = [mode, workload.MLIR_TEXT, str(program.parent / trace.FILE)]
    printed = subprocess.check_output([program, *arguments], input=widths, text=True)
    results: Results = json.loads(printed)
    return results


def _build_cpp(scratch: Path) -> Path | None:
    if not (shutil.which("llvm-config-22") and shutil.which("c++")):
        return None
    prefix = Path(subprocess.check_output(["llvm-config-22", "--prefix"], text=True).strip())
    if not (prefix / "include/mlir").exists():
        return None
    program, library = scratch / "mlir", prefix / "lib"
    flags = ["-O2", "-DNDEBUG", "-std=c++17", "-fno-rtti", "-w", f"-I{prefix / 'include'}"]
    links = [f"-L{library}", f"-Wl,-rpath,{library}", "-lMLIR", "-lLLVM"]
    subprocess.check_call(["c++", *flags, _HERE / "contenders/mlir.cpp", *links, "-o", program])
    return program
