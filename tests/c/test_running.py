"""Generated calls run from llvmlite to C and from C to llvmlite, and every scalar must arrive."""

import os

import pytest

from tests.c.clang import drawn_calls, in_batches
from tests.c.programs import Case, execute, losses, runnable, sources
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
}


@pytest.mark.parametrize(
    ("triple", "level"), [*[(it, "-O0") for it in MACHINES], ("x86_64-unknown-linux-gnu", "-O2")]
)
def test_every_scalar_arrives(triple, level, tmp_path):
    abi, is_linux = c.Abi.for_target(triple), "linux" in triple
    # `va_arg` is compiled to the target's own way, so it cannot move to another system.
    drawn = [it for it in drawn_calls(triple) if is_linux or not it[0].variadic]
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


def test_a_bit_field_whose_type_covers_a_float_on_risc_v(ctx, tmp_path):
    abi, cases = c.Abi.for_target("riscv64-linux-gnu"), []
    for number, (name, packed) in enumerate([("long", False), ("long", True), ("int", True)]):
        record = c.Record(ctx, f"R{number}")
        members = [
            c.Member("a", c.Scalar(ctx, name), bits=7),
            c.Member("b", c.Scalar(ctx, "float")),
        ]
        record.define(members, packed=packed)
        function = c.Function(ctx, c.Scalar(ctx, "void"), [record])
        cases.append(Case(abi, number, function, (), directions=[("c", "ours")]))
    printed = execute(cases, tmp_path, "riscv64")
    assert len(printed) == 6 and not any(losses(cases, printed).values())
