"""`python -m benchmarks.instructions`: machine instructions after -O2, ours beside rustc's.

rustc optimizes its own code and `opt` ours. The same `llc` then compiles both.
"""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from pathlib import Path

import typestore as ts
from benchmarks.report import print_table
from benchmarks.small_functions import Functions

TOOLS = ("rustc", "opt-22", "llc-22")
# Our triple, rustc's, and the processor that rustc assumes.
TARGETS = {
    "x86-64": ("x86_64-unknown-linux-gnu", "x86_64-unknown-linux-gnu", "x86-64"),
    "RISC-V 64": ("riscv64-unknown-linux-gnu", "riscv64gc-unknown-linux-gnu", "generic-rv64"),
    "wasm32": ("wasm32-unknown-unknown", "wasm32-unknown-unknown", "generic"),
}


def our_code(target: str) -> str:
    triple, _, cpu = TARGETS[target]
    module = Functions(ts.DataLayout.for_target(triple)).module
    return _run("opt-22", "-O2", "-S", f"-mcpu={cpu}", text=str(module))


def rustcs_code(target: str) -> str:
    source = Path(__file__).with_suffix(".rs").read_text()
    options = ["--edition=2021", "--crate-type=lib", "-Copt-level=2", "-Cpanic=abort"]
    options += ["-Zmerge-functions=disabled", "--emit=llvm-ir=-", f"--target={TARGETS[target][1]}"]
    return _run("rustc", *options, "-", text=source)


def count(code: str) -> dict[str, int]:
    """Each function's instructions, which are the indented lines that are no directive."""
    assembly = _run("llc-22", "-O2", "--relocation-model=pic", text=code)
    bodies = re.findall(r"^([a-z_]+):(.*?)^\s*(?:\.Lfunc_end|end_function)", assembly, re.M | re.S)
    return {name: len(re.findall(r"^\t[a-z]", body, re.M)) for name, body in bodies}


def _run(*command: str, text: str) -> str:
    # Lets a stable rustc take `no_core`.
    env = os.environ | {"RUSTC_BOOTSTRAP": "1"}
    return subprocess.check_output(command, input=text, text=True, env=env)


def main() -> None:
    if absent := [it for it in TOOLS if shutil.which(it) is None]:
        print(f"Instructions are not counted, for lack of {', '.join(absent)}.\n")
        return
    columns = [(count(our_code(it)), count(rustcs_code(it))) for it in TARGETS]
    names = list(columns[0][0])
    rows = [["instructions: ours / rustc's", *TARGETS]]
    for name in names:
        rows.append([name.replace("_", " "), *(f"{a[name]} / {b[name]}" for a, b in columns)])
    totals = [" / ".join(str(sum(it[name] for name in names)) for it in pair) for pair in columns]
    print_table([*rows, ["all", *totals]])


if __name__ == "__main__":
    main()
