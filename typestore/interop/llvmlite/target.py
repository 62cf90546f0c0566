"""Tells an llvmlite module what LLVM must know of a C target, and otherwise would guess."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from llvmlite import ir

from typestore.c import Abi
from typestore.c.abi import layout_of
from typestore.layout.base import Layout
from typestore.layout.data_layout import DataLayout

# LLVM's default for RISC-V has no float registers. Linux has RV64GC and its ABI, LP64D.
_RISC_V_FEATURES = '"target-features"="+m,+a,+f,+d,+c"'


def prepare(module: ir.Module, target: Abi | Layout) -> None:
    """Fills in what the module leaves unsaid. It costs nothing the second time."""
    layout = layout_of(target)
    # On Windows, llvmlite's JIT has ELF's layout, and aborts on a module that has another.
    is_windows = "m:w" in str(layout) or "m:x" in str(layout)
    if not module.data_layout and isinstance(layout, DataLayout) and not is_windows:
        module.data_layout = str(layout)
    is_risc_v = isinstance(target, Abi) and target.triple.startswith("riscv")
    if is_risc_v and "add_global" not in vars(module):
        _use_float_registers(module)


def _use_float_registers(module: ir.Module) -> None:
    flags = module.add_named_metadata("llvm.module.flags")
    if not any('!"target-abi"' in str(flag) for flag in flags.operands):
        flags.add(module.add_metadata([ir.IntType(32)(1), "target-abi", "lp64d"]))
    # Features belong to a function, and two that differ in them pass a `double` differently.
    # So every function gets them, also one that is added later.
    for function in module.functions:
        _add_features(function)
    module.add_global = partial(_add_global, module.add_global)


def _add_global(add: Callable[[ir.GlobalValue], None], value: ir.GlobalValue) -> None:
    add(value)
    if isinstance(value, ir.Function):
        _add_features(value)


def _add_features(function: ir.Function) -> None:
    if not any(it.startswith('"target-features"') for it in function.attributes):
        function.attributes.update([_RISC_V_FEATURES])
