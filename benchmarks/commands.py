"""The rows in which whole programs are timed, from start to exit."""

from __future__ import annotations

import compileall
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import typestore
from benchmarks.workload import Results, each

PEERS = {
    "import typestore": "python -c pass",
    "link 200 modules": "llvm-link",
    "read a clique's debug types": "mlir-translate",
    "load them from an archive": "our text reader",
}


def ours(inputs: Path) -> Results:
    # As pip does when it installs a package.
    compileall.compile_dir(Path(typestore.__file__).parent, quiet=1)
    results = {"import typestore": _time([sys.executable, "-c", "import typestore"], 10)}
    if units := sorted(inputs.glob("unit*.ll")):
        link = [sys.executable, "-m", "typestore", "link"]
        results["link 200 modules"] = _time([*link, *units, "-o", inputs / "linked.tsa"])
    return results


def theirs(inputs: Path) -> Results:
    results = {"import typestore": _time([sys.executable, "-c", "pass"], 10)}
    units, clique = sorted(inputs.glob("unit*.ll")), inputs / "clique.ll"
    if units and shutil.which("llvm-link-22"):
        results["link 200 modules"] = _time(["llvm-link-22", *units, "-o", inputs / "linked.bc"])
    if clique.exists() and shutil.which("mlir-translate-22"):
        translate = ["mlir-translate-22", "--import-llvm", "--mlir-print-debuginfo"]
        results["read a clique's debug types"] = _time([*translate, clique])
    return results


def _time(command: Sequence[str | Path], times: int = 1) -> float:
    return each(lambda it: subprocess.check_call(it, stdout=subprocess.DEVNULL), [command] * times)
