"""Values arrive through ctypes or are refused, here and in other machines' Pythons under qemu."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.c.by_value import calls
from tests.c.ctypes_calls import HOST, callees
from tests.c.ctypes_hosts import SOURCE
from tests.c.source import FLAGS, declare, definitions
from tests.support import ROOT, missing, run, tool
from typestore import c

IS_LONG = os.environ.get("HYPOTHESIS_PROFILE") == "long"
DRAWN = int(os.environ.get("DRAWN_RECORDS", 1000 if IS_LONG else 5))
# By Debian's name: the target, and qemu's name.
MACHINES = {
    "arm64": ("aarch64-linux-gnu", "aarch64"),
    "armhf": ("armv7-linux-gnueabihf", "arm"),
    "riscv64": ("riscv64-linux-gnu", "riscv64"),
    "i386": ("i686-linux-gnu", "i386"),
    "ppc64el": ("powerpc64le-linux-gnu", "ppc64le"),
}


def run_on(machine, source, folder, module, *arguments):
    """Runs a module on a library, in a process of its own, since a wrong call may crash."""
    python, abi, options = sys.executable, HOST, []
    if machine != "here":
        default = ROOT / f".{machine}-python/python"
        python = Path(os.environ.get(f"{machine.upper()}_PYTHON", default))
        if not python.exists():
            missing(f"a Python for {machine}, which .ci/foreign-python fetches,")
        tool(f"qemu-{MACHINES[machine][1]}")
        abi = c.Abi.for_target(MACHINES[machine][0])
        options = [f"--target={abi.triple}", "-nostdlib", "--ld-path=ld.lld-22"]
    library = folder / "c.so"
    run(
        "clang-22",
        *FLAGS,
        *options,
        "-O1",
        "-shared",
        "-fPIC",
        "-",
        "-o",
        library,
        input=source(abi),
    )
    environment = os.environ | {"QEMU_SET_ENV": "LD_PRELOAD=libgcc_s.so.1"}  # For long doubles.
    command = [python, "-m", module, library, *arguments]
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("machine", ["here", *(MACHINES if IS_LONG else ["arm64"])])
def test_records_that_libffi_may_take_for_something_else(machine, tmp_path):
    called = calls(DRAWN)
    done = run_on(
        machine, lambda abi: callees(abi, called), tmp_path, "tests.c.by_value", str(DRAWN)
    )
    found = [*done.stdout.split(), f"crashed: {done.stderr}"]
    is_strict = machine in ("here", "arm64")
    failures = [
        f"{outcome}: {definitions([it])}{declare(it, 'f')}"
        for ((it, _), is_needed), outcome in zip(called.items(), found, strict=False)
        if outcome != "right" and ((is_needed and is_strict) or outcome != "refused")
    ]
    assert not failures, "\n".join(failures)


@pytest.mark.parametrize("machine", ["here", *(MACHINES if IS_LONG else ["armhf", "riscv64"])])
def test_small_integers_variadic_calls_and_alignment(machine, tmp_path):
    done = run_on(machine, lambda abi: SOURCE, tmp_path, "tests.c.ctypes_hosts")
    assert done.stdout == "passed\n", done.stderr
