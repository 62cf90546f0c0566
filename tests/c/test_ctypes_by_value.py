"""Records that libffi may take for something else arrive or are refused, here and on AArch64."""

import os
import subprocess
import sys
from pathlib import Path

from tests.c.by_value import functions
from tests.c.ctypes_calls import HOST, callees
from tests.c.source import FLAGS, declare, definitions
from tests.support import ROOT, missing, run, tool
from typestore import c

DRAWN = 1000 if os.environ.get("HYPOTHESIS_PROFILE") == "long" else 5


def check(python, abi, folder, *options):
    """In a process of its own, since a wrong call may crash."""
    called, library = functions(DRAWN), folder / "c.so"
    text = callees(abi, list(called))
    run("clang-22", *FLAGS, *options, "-shared", "-fPIC", "-", "-o", library, input=text)
    command = [python, "-m", "tests.c.by_value", library, str(DRAWN)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    found = [*done.stdout.split(), f"crashed: {done.stderr}"]
    failures = [
        f"{outcome}: {definitions([it])}{declare(it, 'f')}"
        for (it, is_needed), outcome in zip(called.items(), found, strict=False)
        if outcome != "right" and (is_needed or outcome != "refused")
    ]
    assert not failures, "\n".join(failures)


def test_on_this_machine(tmp_path):
    check(sys.executable, HOST, tmp_path)


def test_on_aarch64(tmp_path, monkeypatch):
    python = Path(os.environ.get("ARM64_PYTHON", ROOT / ".arm64-python/python"))
    if not python.exists():
        missing("a Python for arm64, which .ci/arm64-python fetches,")
    tool("qemu-aarch64")
    monkeypatch.setenv("QEMU_SET_ENV", "LD_PRELOAD=libgcc_s.so.1")  # It compares long doubles.
    abi = c.Abi.for_target("aarch64-unknown-linux-gnu")
    check(python, abi, tmp_path, f"--target={abi.triple}", "-nostdlib", "--ld-path=ld.lld-22")
