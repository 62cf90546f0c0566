"""The rows in which a reader is timed beside LLVM's own. Run: python -m benchmarks.readers"""

from __future__ import annotations

import compileall
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import typestore as ts
from benchmarks import lineup, workload
from benchmarks.report import duration, print_table, ratio
from benchmarks.workload import Results, each_pair, once
from typestore.formats import mlir

STRUCTS = 100_000
MLIR_TYPE = "read an MLIR type"
READ = "read a module of 100,000 structs"
LINK = "link two such modules"
DEBUG = "read a C++ module's debug types"
LAYOUT = "lay out that module"
PEERS = {
    MLIR_TYPE: "mlir::parseType",
    READ: "llvm-as",
    LINK: "llvm-link",
    DEBUG: "llvm-as",
    LAYOUT: "llvm-as",
}

_SCALARS = ("i8", "i16", "i32", "i64", "float", "double", "ptr")
_CPP = """
#include <regex>
#include "llvm/IR/IRBuilder.h"
bool matches(const char *pattern, const char *text) {
  return std::regex_search(text, std::regex(pattern));
}
llvm::Value *twice(llvm::IRBuilder<> &builder, llvm::Value *x) { return builder.CreateAdd(x, x); }
"""
_READ_FILE = (
    "import sys, typestore as ts, {0}; {0}.{1}(ts.Context(), open(sys.argv[1], 'rb').read())"
)


def prepare(folder: Path) -> None:
    """Writes the inputs. The C++ module needs clang and LLVM's headers."""
    definitions = "".join(_definitions())
    for name in ("first", "second"):
        uses = (f"@{name}{at} = external global %struct.s{at}\n" for at in range(STRUCTS))
        (folder / f"{name}.ll").write_text(definitions + "".join(uses))
    if shutil.which("clang-22") and shutil.which("llvm-config-22"):
        headers = subprocess.check_output(["llvm-config-22", "--includedir"], text=True).strip()
        flags = ["-x", "c++", "-w", "-g", "-fstandalone-debug", "-S", "-emit-llvm", f"-I{headers}"]
        command = ["clang-22", *flags, "-", "-o", str(folder / "debug.ll")]
        subprocess.run(command, input=_CPP, text=True, check=True)
    # As pip does when it installs a package.
    compileall.compile_dir(Path(ts.__file__).parent, quiet=1)


def ours(inputs: Path) -> Results:
    """The rows that are whole programs, timed from start to exit."""
    first, second, debug = inputs / "first.ll", inputs / "second.ll", inputs / "debug.ll"
    python = sys.executable
    results = {
        READ: _time(
            python, "-c", _READ_FILE.format("typestore.formats.llvm", "parse_module"), first
        ),
        LINK: _time(python, "-m", "typestore", "link", first, second, "-o", inputs / "both.tsa"),
    }
    if debug.exists():
        program = _READ_FILE.format("typestore.debuginfo", "parse_llvm")
        results[DEBUG] = _time(python, "-c", program, debug)
        results[LAYOUT] = _time(python, "-m", "typestore", "layout", debug)
    return results


def theirs(inputs: Path) -> Results:
    first, second, debug = inputs / "first.ll", inputs / "second.ll", inputs / "debug.ll"
    output, results = inputs / "output.bc", {}
    if shutil.which("llvm-as-22") and shutil.which("llvm-link-22"):
        results[READ] = _time("llvm-as-22", first, "-o", output)
        results[LINK] = _time("llvm-link-22", first, second, "-o", output)
        if debug.exists():
            results[DEBUG] = results[LAYOUT] = _time("llvm-as-22", debug, "-o", output)
    return results


def _definitions() -> list[str]:
    """Five fields each: scalars, arrays, and structs that are defined earlier."""
    chance = random.Random(22)

    def field(at: int) -> str:
        kind = chance.random()
        if kind < 0.1 and at:
            return f"%struct.s{chance.randrange(at)}"
        scalar = chance.choice(_SCALARS)
        return f"[{chance.randrange(1, 65)} x {scalar}]" if kind > 0.9 else scalar

    bodies = (", ".join(field(at) for _ in range(5)) for at in range(STRUCTS))
    return [f"%struct.s{at} = type {{ {body} }}\n" for at, body in enumerate(bodies)]


def _time(*command: str | Path) -> float:
    return once(lambda: subprocess.check_call(command, stdout=subprocess.DEVNULL))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        prepare(folder)
        cpp = lineup.contenders(folder).get(lineup.CPP)
        contexts, texts = [ts.Context()] * 2000, [workload.MLIR_TEXT] * 2000
        runs = {
            "ours": lambda _: (
                ours(folder) | {MLIR_TYPE: each_pair(mlir.parse_type, contexts, texts)}
            ),
            "theirs": lambda _: theirs(folder) | (cpp(500, None) if cpp else {}),
        }
        figures = lineup.in_turns(runs, 5)
    rows = [["", "typestore", "peer", "its time", "ours / theirs"]]
    for row, peer in PEERS.items():
        if row in figures["theirs"]:
            mine, other = figures["ours"][row], figures["theirs"][row]
            rows.append([row, duration(mine), peer, duration(other), ratio(mine / other)])
    print_table(rows)


if __name__ == "__main__":
    main()
