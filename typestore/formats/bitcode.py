"""Turns LLVM bitcode into text, with the LLVM inside llvmlite.

LLVM aborts or crashes on much bad bitcode, so it runs in a child process.
"""

from __future__ import annotations

import atexit
import os
import pickle
import subprocess
import sys
import tempfile
from contextlib import suppress
from importlib.util import find_spec

from typestore.errors import ParseError
from typestore.formats.input_text import check_input_length
from typestore.formats.printable import printable

_PROGRAM = os.path.join(os.path.dirname(os.path.abspath(__file__)), "disassembler.py")
# The head of the identification block, which comes before each module.
_MODULE_START = b"\x35\x14\x00\x00"


class _Child:
    def __init__(self) -> None:
        self.log = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self.process = subprocess.Popen(
            [sys.executable, "-P", _PROGRAM],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.log,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        )

    def ask(self, data: bytes) -> tuple[bool, str, str]:
        """Whether it read the data, the text or else the reason, and what LLVM printed."""
        assert self.process.stdin and self.process.stdout
        try:
            pickle.dump(data, self.process.stdin)
            self.process.stdin.flush()
            is_text, answer = pickle.load(self.process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            is_text, answer = False, "the reader crashed"
        self.log.seek(0)
        printed = self.log.read(2**16).decode(errors="replace").strip().split("\n")
        self.log.seek(0)
        self.log.truncate()
        # LLVM gives the cause first, and Python last. A failed assertion tells a user nothing.
        cause = printed[-1 if printed[0].startswith("Traceback") else 0]
        return is_text, answer, "" if "Assertion" in cause else cause

    def stop(self) -> None:
        with suppress(OSError), self.log, self.process:
            self.process.kill()


# To start one takes longer than to read most files, so those that did well are used again.
_idle: list[_Child] = []


@atexit.register
def _stop_idle() -> None:
    while _idle:
        _idle.pop().stop()


def _take_child() -> _Child:
    with suppress(IndexError):
        # After a fork, `poll` calls the parent's children ended, so none is shared.
        while (child := _idle.pop()).process.poll() is not None:
            child.stop()
        return child
    return _Child()


def disassemble(data: bytes, name: str) -> tuple[str, str]:
    """The text, and why LLVM has dropped the debug types if it has. `name` is for messages."""
    if find_spec("llvmlite") is None:
        raise ParseError(
            f"{name}: this is LLVM bitcode, which needs llvmlite; run "
            "`pip install 'typestore[llvmlite]'`, or turn it into text with llvm-dis"
        )
    child, is_text = _take_child(), False
    try:
        is_text, answer, printed = child.ask(data)
    finally:
        (_idle.append if is_text else _Child.stop)(child)
    printed = printable(printed[:200])
    if is_text:
        check_input_length(len(answer))
        return answer, printed
    if answer == "Expected a single module" and data.count(_MODULE_START) > 1:
        raise ParseError(
            f"{name}: this bitcode holds several modules, as split LTO output does; "
            "take out the main one with `llvm-modextract -n 0 FILE -o OUT`"
        )
    raise ParseError(
        f"{name}: llvmlite cannot read this bitcode: {printed or printable(answer[:200])}; it is "
        "damaged or invalid, or else from a newer LLVM, whose llvm-dis turns it into text"
    )
