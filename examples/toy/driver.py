"""Runs the stages in order, and the program that comes out."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from llvmlite import binding

from toy.backend import to_llvm
from toy.declarations import Program
from toy.gpu.kernels import Kernel, find_kernels
from toy.lexer import CompileError, Token
from toy.simplify import bypass_empty_blocks
from toy.ssa import Function, Unit, pointee
from toy.thread_locals import lower_thread_locals
from toy.toy_types import signature
from toy.verifier import verify
from typestore import c

PASSES: list[Callable[[Unit], None]] = [bypass_empty_blocks, lower_thread_locals]
_NEEDS_MAIN = "a program needs a `fn main()` with no parameters or result"


@dataclass
class Compiled:
    """A program in SSA form, after the passes. The last unit is the file that was asked for."""

    units: list[Unit]
    kernels: list[Kernel]


def compile_to_ssa(
    path: Path, abi: c.Abi | None = None, *, expensive_checks: bool = False
) -> Compiled:
    start = Token("", "", str(path), 1, 1)
    program = Program(abi)
    root = program.compile(path, start)
    main = root.symbols.get("main")
    is_defined = isinstance(main, Function) and not main.c_name
    is_main = main and is_defined and pointee(main) is signature(root.ctx.void, [])
    if not (is_main or (root.exports and main is None)):
        raise CompileError(main.place if main else start, _NEEDS_MAIN)
    kernels = find_kernels(program.units)
    for unit in program.units:
        verify(unit, "emission")
        for run_pass in PASSES:
            run_pass(unit)
            if expensive_checks:
                verify(unit, run_pass.__name__)
    return Compiled(program.units, kernels)


def compile_file(
    path: Path, abi: c.Abi | None = None, *, expensive_checks: bool = False, debug: bool = False
) -> str:
    """The whole program as LLVM IR, for a target or else for this machine."""
    return to_llvm(compile_to_ssa(path, abi, expensive_checks=expensive_checks).units, debug=debug)


def check_runnable(program: Compiled) -> None:
    """The JIT would crash on a library, or on a C function that this process does not have."""
    root = program.units[-1]
    if "main" not in root.symbols:
        raise CompileError(root.start, _NEEDS_MAIN)
    for symbol in root.symbols.values():
        if symbol.c_name and not hasattr(ctypes.CDLL(None), symbol.c_name):
            raise CompileError(
                symbol.place,
                f"no loaded library has {symbol.c_name}; to use another library, "
                "compile the output of `emit` with clang",
            )


def run(text: str) -> None:
    """Compiles the IR to native code, and calls its `main`."""
    with jit(text) as engine:
        run_main(engine)


def jit(text: str) -> Any:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    module = binding.parse_assembly(text)
    module.verify()
    machine = binding.Target.from_triple(module.triple).create_target_machine(jit=True)
    engine = binding.create_mcjit_compiler(module, machine)
    engine.finalize_object()
    return engine


def run_main(engine: Any) -> None:
    ctypes.CFUNCTYPE(ctypes.c_int32)(engine.get_function_address("main"))()
