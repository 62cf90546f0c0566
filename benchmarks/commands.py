"""The rows in which whole programs are timed, from start to exit, each beside a peer."""

from __future__ import annotations

import compileall
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import typestore
from benchmarks.workload import Results, each

Command = Sequence[str | Path]


class Row(NamedTuple):
    title: str
    ours: Command
    theirs: Command
    times: int = 1

    @property
    def peer(self) -> str:
        return "python -c pass" if self.theirs[0] == sys.executable else str(self.theirs[0])


def rows(inputs: Path) -> list[Row]:
    """Those whose inputs and peers are here."""
    # As pip does when it installs a package.
    compileall.compile_dir(Path(typestore.__file__).parent, quiet=1)
    python, command = sys.executable, [sys.executable, "-m", "typestore"]
    first, second, debug, clique = (
        inputs / f"{name}.ll" for name in ("first", "second", "debug", "clique")
    )
    units = sorted(inputs.glob("unit*.ll")) or [inputs / "unit.ll"]

    def read(module: str, function: str, path: Path) -> Command:
        call = f"{module}.{function}(typestore.Context(), open(sys.argv[1], 'rb').read())"
        return [python, "-c", f"import sys, {module}; {call}", path]

    def llvm(tool: str, *paths: Path) -> Command:
        return [f"{tool}-22", *paths, "-o", str(inputs / "output.bc")]

    def link(*paths: Path) -> Command:
        return [*command, "link", *paths, "-o", str(inputs / "linked.tsa")]

    found = [
        Row("import typestore", [python, "-c", "import typestore"], [python, "-c", "pass"], 10),
        Row(
            "read a module of 100,000 structs",
            read("typestore.formats.llvm", "parse_module", first),
            llvm("llvm-as", first),
        ),
        Row("link two such modules", link(first, second), llvm("llvm-link", first, second)),
        Row("link 200 small C++ modules", link(*units), llvm("llvm-link", *units)),
        Row(
            "read a large C++ module's debug types",
            read("typestore.debuginfo", "parse_llvm", debug),
            llvm("llvm-as", debug),
        ),
        Row("lay out that module", [*command, "layout", debug], llvm("llvm-as", debug)),
        Row(
            "read a clique's debug types",
            read("typestore.debuginfo", "parse_llvm", clique),
            ["mlir-translate-22", "--import-llvm", "--mlir-print-debuginfo", clique],
        ),
    ]
    return [
        row
        for row in found
        if shutil.which(row.theirs[0])
        and all(it.exists() for it in row.theirs if isinstance(it, Path))
    ]


def ours(of: Sequence[Row]) -> Results:
    return {row.title: _time(row.ours, row.times) for row in of}


def theirs(of: Sequence[Row]) -> Results:
    return {row.title: _time(row.theirs, row.times) for row in of}


def _time(command: Command, times: int) -> float:
    return each(lambda it: subprocess.run(it, capture_output=True, check=True), [command] * times)
