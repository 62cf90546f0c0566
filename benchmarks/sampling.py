"""Finds the share of a job's CPU time that passes inside typestore, in either build.

Python's profilers give a compiled function's time to its caller. So at each tick of the CPU timer
a native handler first records the native stack, and Python's handler then reads Python's. A tick is
typestore's if either has a frame of it. That includes all that it calls, such as a kind's `lower`.
"""

from __future__ import annotations

import ctypes
import os
import signal
import traceback
from collections import Counter
from collections.abc import Callable
from functools import cache
from types import FrameType
from typing import Any

import llvmlite
from llvmlite import binding

import typestore

_DEPTH, _MOST_TICKS, _INTERVAL = 64, 100_000, 0.002
_OURS, _LLVMLITE = (os.path.dirname(str(it.__file__)) + os.sep for it in (typestore, llvmlite))
# The last call is a jump, so the stack has no frame of the JIT's, which could not be unwound.
_HANDLER = """
define i32 @on_tick(i32 %signal) {{
    %tick = load i64, ptr inttoptr (i64 {count} to ptr)
    %next = add i64 %tick, 1
    store i64 %next, ptr inttoptr (i64 {count} to ptr)
    %slot = urem i64 %tick, {most}
    %stack = getelementptr [{depth} x ptr], ptr inttoptr (i64 {stacks} to ptr), i64 %slot
    call i32 inttoptr (i64 {wake_python} to ptr)(i32 %signal)
    %depth = tail call i32 inttoptr (i64 {backtrace} to ptr)(ptr %stack, i32 {depth})
    ret i32 %depth
}}
"""


def ticks_by_owner(job: Callable[[], object]) -> Counter[str]:
    """How many ticks fell in "typestore", in "llvmlite" outside of that, and in the "rest"."""
    libc, count = ctypes.CDLL(None), ctypes.c_int64()
    stacks = ((ctypes.c_void_p * _DEPTH) * _MOST_TICKS)()
    # Its first call loads a library, which a signal handler must not.
    libc.backtrace((ctypes.c_void_p * 1)(), 1)
    owners: list[str] = []

    def on_tick(_: int, frame: FrameType | None) -> None:
        files = [it.f_code.co_filename for it, _ in traceback.walk_stack(frame)]
        owners.extend([_owner(files)] * (count.value - len(owners)))

    handler = _HANDLER.format(
        count=ctypes.addressof(count),
        stacks=ctypes.addressof(stacks),
        most=_MOST_TICKS,
        depth=_DEPTH,
        wake_python=ctypes.cast(ctypes.pythonapi.PyErr_SetInterruptEx, ctypes.c_void_p).value,
        backtrace=ctypes.cast(libc.backtrace, ctypes.c_void_p).value,
    )
    with _compiled(handler) as engine:
        before = signal.signal(signal.SIGPROF, on_tick)
        libc.signal(signal.SIGPROF, ctypes.c_void_p(engine.get_function_address("on_tick")))
        signal.setitimer(signal.ITIMER_PROF, _INTERVAL, _INTERVAL)
        try:
            job()
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
            signal.signal(signal.SIGPROF, before)
    if len(owners) > _MOST_TICKS:
        raise OverflowError(f"the job took over {_MOST_TICKS:,} ticks")
    return Counter(
        "typestore" if _owner([_file_at(it) for it in stack if it]) == "typestore" else owner
        for owner, stack in zip(owners, stacks, strict=False)
    )


def _owner(files: list[str]) -> str:
    if any(it.startswith(_OURS) for it in files):
        return "typestore"
    return "llvmlite" if any(it.startswith(_LLVMLITE) for it in files) else "rest"


@cache
def _file_at(address: int) -> str:
    # `Dl_info` is four pointers, and the first is the file's name.
    found = (ctypes.c_char_p * 4)()
    ctypes.CDLL(None).dladdr(ctypes.c_void_p(address), found)
    return os.fsdecode(found[0] or b"")


def _compiled(text: str) -> Any:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    machine = binding.Target.from_default_triple().create_target_machine(jit=True)
    engine = binding.create_mcjit_compiler(binding.parse_assembly(text), machine)
    engine.finalize_object()
    return engine
