"""Runs the stages that only kernels go through."""

from __future__ import annotations

import ctypes
import os
import sys
from typing import Any

from llvmlite import binding

from toy.backend import to_llvm
from toy.driver import Compiled, jit, run, run_main
from toy.gpu import DeviceError
from toy.gpu.shader import to_spirv
from toy.gpu.structurizer import structurize
from toy.runtime import LAUNCH
from toy.simplify import bypass_empty_blocks
from toy.verifier import verify


def structurize_kernels(program: Compiled, *, expensive_checks: bool = False) -> None:
    """Changes the kernels, and the functions that they call. The CPU can still run them."""

    def check(after: str) -> None:
        for unit in program.units if expensive_checks else ():
            verify(unit, after)

    for kernel in program.kernels:
        for function in kernel.functions.values():
            if not function.is_structured:
                structurize(function)
    check("structurize")
    for unit in program.units:
        bypass_empty_blocks(unit)
    check("bypass_empty_blocks")


def compile_shader(program: Compiled, *, expensive_checks: bool = False) -> str:
    structurize_kernels(program, expensive_checks=expensive_checks)
    return to_spirv(program.kernels)


def run_on_vulkan(program: Compiled, *, expensive_checks: bool = False) -> None:
    """Runs `main` on the CPU, where each `launch` calls back into Python."""
    try:
        from toy.gpu.vulkan import Vulkan
    except ImportError as error:
        raise DeviceError(f"{error}; run `pip install numpy wgpu`") from None
    structurize_kernels(program, expensive_checks=expensive_checks)
    if not program.kernels:
        run(to_llvm(program.units))
        return
    vulkan = Vulkan(program.kernels)

    def address_of(name: str) -> Any:
        return engine.get_global_value_address(f"toy.{name}")

    def launch(code: int, count: int) -> None:
        try:
            vulkan.launch(kernel_at[code], count, address_of)
        except Exception as error:
            # An exception cannot pass through native code, and the program must not go on.
            ctypes.CDLL(None).fflush(None)
            print(f"{kernel_at[code].function.place}: error: {error}", file=sys.stderr, flush=True)
            os._exit(2)

    callback = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64)(launch)
    binding.add_symbol(LAUNCH, ctypes.cast(callback, ctypes.c_void_p).value)
    with jit(to_llvm(program.units, define_launch=False)) as engine:
        kernel_at = {address_of(it.function.name): it for it in program.kernels}
        run_main(engine)
