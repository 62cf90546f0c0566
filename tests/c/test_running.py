"""Generated calls run from llvmlite to C and from C to llvmlite, and every scalar must arrive."""

import os
import re

import pytest

from tests.c.clang import drawn_calls, in_batches
from tests.c.drawing import seeded_calls
from tests.c.programs import execute, execute_with_llvmlite, linux_on, losses, runnable, sources
from tests.c.source import FLAGS
from tests.support import run
from typestore import c

# Windows and Apple code runs on Linux: the IR of both halves is compiled for that machine.
MACHINES = {
    "x86_64-unknown-linux-gnu": "x86_64",
    "aarch64-unknown-linux-gnu": "aarch64",
    "riscv64-unknown-linux-gnu": "riscv64",
    "x86_64-pc-windows-msvc": "x86_64",
    "arm64-apple-darwin": "aarch64",
    "i686-unknown-linux-gnu": "i686",
    "armv7-unknown-linux-gnueabihf": "armv7",
    "x86_64-unknown-linux-android": "x86_64",
    "x86_64-apple-darwin": "x86_64",
    "x86_64-w64-windows-gnu": "x86_64",
    "aarch64-pc-windows-msvc": "aarch64",
    "powerpc64le-unknown-linux-gnu": "powerpc64le",
    "riscv32-unknown-linux-gnu": "riscv32",
    "riscv32-unknown-elf": "riscv32-unknown-elf",
    "thumbv7em-none-eabi": "thumbv7em-none-eabi",
    "thumbv7em-none-eabihf": "thumbv7em-none-eabihf",
}


@pytest.mark.parametrize(
    ("triple", "level"), [*[(it, "-O0") for it in MACHINES], ("x86_64-unknown-linux-gnu", "-O2")]
)
def test_every_scalar_arrives(triple, level, tmp_path):
    abi, is_native = c.Abi.for_target(triple, "clang"), not re.search("windows|apple", triple)
    # `va_arg` is compiled to the target's own way, so it cannot move to another system.
    drawn = [it for it in drawn_calls(triple) if is_native or not it[0].variadic]
    if os.environ.get("HYPOTHESIS_PROFILE") != "long":
        drawn = drawn[:: 3 if "linux-gnu" in triple and level == "-O0" else 8]
    lines = 0
    for some in in_batches(drawn):
        batch = runnable(abi, some)
        printed = execute(batch, tmp_path, MACHINES[triple], level)
        lost = losses(batch, printed)
        assert not any(lost.values()), lost
        lines += len(printed)
    assert lines > 300


def test_the_webassembly_halves_link(tmp_path):
    """wasm-ld compares the signature of each call with that of its callee."""
    abi = c.Abi.for_target("wasm32-unknown-unknown")
    in_c, ours = sources(runnable(abi, drawn_calls()[::8]))
    for name, language, text in (("theirs.o", FLAGS, in_c), ("ours.o", ["-xir", "-w"], ours)):
        run("clang-22", "--target=wasm32", *language, "-c", "-", "-o", tmp_path / name, input=text)
    options = ["--no-entry", "--allow-undefined", "--export-all", "--fatal-warnings"]
    run("wasm-ld-22", *options, *tmp_path.glob("*.o"), "-o", tmp_path / "program.wasm")


@pytest.mark.parametrize("machine", dict.fromkeys(MACHINES.values()))
def test_vectors_atomics_enums_and_small_floats_arrive_through_llvmlite(machine, tmp_path):
    abi = c.Abi.for_target(linux_on(machine), "clang")
    features = ["nested", "array", "union", "enum", "vector", "atomic"]
    cases = runnable(abi, seeded_calls(abi.triple, 30, features=features))
    clang = ["clang-22", f"--target={abi.triple}", *FLAGS]
    clang += ["-mcx16"] * (machine == "x86_64")  # Or an atomic of 16 bytes needs libatomic.
    printed = execute_with_llvmlite(cases, tmp_path, machine, clang)
    assert len(printed) > 500 and not any(losses(cases, printed).values())
