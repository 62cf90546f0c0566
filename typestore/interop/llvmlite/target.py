"""Tells an llvmlite module its target, which LLVM would otherwise guess."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from llvmlite import ir

from typestore.errors import ParseError, UnsupportedTypeError
from typestore.interop.llvmlite.processors import Processor, processor_of
from typestore.layout.base import Layout, require_layout
from typestore.layout.data_layout import DataLayout, specification_of
from typestore.layout.llvm_form import LlvmForms
from typestore.layout.targets import Target, target_named
from typestore.types.types import Type

_NO_TRIPLE = ("", "unknown-unknown-unknown")
_I32 = ir.IntType(32)
# What LLVM does with a flag when it links two modules: they must agree, or both lists are kept.
_MUST_AGREE, _IS_JOINED = _I32(1), _I32(6)


class Spaces(NamedTuple):
    """The address spaces in which a target keeps these."""

    slots: int = 0
    variables: int = 0
    functions: int = 0


def spaces_of(layout: Layout) -> Spaces:
    if not isinstance(layout, DataLayout):
        return Spaces()
    found = layout._specification
    return Spaces(found.alloca_space, found.global_space, found.program_space)


def set_target(module: ir.Module, layout: Layout) -> None:
    """Gives the module the layout's triple, data layout and flags. A repeated call is one lookup.

    A module of another target is refused, and left as it was.
    """
    if getattr(module, "_typestore_told", None) == (layout._key, module.triple, module.data_layout):
        return
    check_target(module, layout)
    if isinstance(layout, DataLayout):
        target = layout._target
        module.data_layout = module.data_layout or _text_for_llvmlite(layout)
        if target is not None:
            is_unset = module.triple in _NO_TRIPLE
            module.triple = (target if is_unset else target_named(module.triple)).triple
            module._typestore_target = target
        _adapt(module, processor_of(target), spaces_of(layout).functions)
    module._typestore_told = (layout._key, module.triple, module.data_layout)


def check_target(module: ir.Module, layout: Layout) -> None:
    """The refusals of `set_target` alone, for a caller that has more to check before a change."""
    require_layout(layout)
    if not isinstance(layout, DataLayout):
        return
    if layout._target is not None and not _is_for(module, layout._target):
        raise UnsupportedTypeError(
            f"the target is {layout.triple}, but the module's triple is {module.triple:.80}; "
            "use one target for a module"
        )
    if module.data_layout and _essentials(module.data_layout) != _essentials(str(layout)):
        raise UnsupportedTypeError(
            f"the module's data layout, {module.data_layout[:200]!r}, places values otherwise than "
            f"{layout!r}; leave it empty, and it is filled in"
        )


def check_collected_pointers(module: ir.Module, layout: DataLayout, types: Iterable[Type]) -> None:
    """A module may make more address spaces non-integral than its target does, for a collector."""
    if "-ni:" in module.data_layout:
        own = layout._with_text(module.data_layout)
        if own._specification.non_integral - layout._specification.non_integral:
            for t in types:
                LlvmForms(own, needs_pointees=False).of(t)


def _is_for(module: ir.Module, target: Target) -> bool:
    if module.triple in _NO_TRIPLE:
        return True
    # A triple as LLVM normalizes it may say less than the target did, as for `riscv32imafc`.
    earlier: Target | None = getattr(module, "_typestore_target", None)
    if earlier is not None and earlier.triple == module.triple:
        return earlier.name == target.name
    if module.triple == target.triple:
        return True
    try:
        own = target_named(module.triple)
    except UnsupportedTypeError:
        return False
    return own.name in (target.name, _for_the_jit(target).name)


def _for_the_jit(target: Target) -> Target:
    """On Windows, llvmlite's JIT loads ELF, and aborts on a module with another data layout.

    That layout places every value alike, and a machine that writes an object file sets its own.
    """
    is_coff = target.parts.system == "windows" and target.parts.object_format == "coff"
    return target_named(f"{target.triple}-elf") if is_coff else target


def _text_for_llvmlite(layout: DataLayout) -> str:
    if layout._target is None:
        return re.sub("m:[wx]", "m:e", str(layout))
    return _for_the_jit(layout._target).layout


def _essentials(text: str) -> object:
    """What two layouts of one target share. LLVM's versions differ in the rest, such as `i128`."""
    try:
        found = specification_of(text)
    except ParseError:
        return None
    pointer = found.pointer(0)
    numbers = [found.integers[bits] for bits in (16, 32, 64)] + [found.floats[64]]
    return found.is_big_endian, pointer.bits, [it.abi for it in (pointer.alignment, *numbers)]


def _adapt(module: ir.Module, processor: Processor, function_space: int) -> None:
    if isinstance(module.add_global, _Adapter) or not (processor.features or function_space):
        return
    if processor.abi:
        _add_flag(module, _MUST_AGREE, "target-abi", processor.abi)
        _add_flag(module, _IS_JOINED, "riscv-isa", [processor.instruction_set])
    module.add_global = adapter = _Adapter(module.add_global, processor.features, function_space)
    for function in module.functions:
        adapter.adapt(function)


def _add_flag(module: ir.Module, linking: ir.Constant, name: str, value: object) -> None:
    flags = module.add_named_metadata("llvm.module.flags")
    if not any(f'!"{name}"' in str(flag) for flag in flags.operands):
        flags.add(module.add_metadata([linking, name, value]))


@dataclass(frozen=True)
class _Adapter:
    """Stands in for `add_global`, so that it also sees the functions that the user adds later.

    Features belong to a function, and two that differ in them pass a `double` differently.
    """

    add_global: Callable[[ir.GlobalValue], None]
    features: str
    space: int

    def __call__(self, value: ir.GlobalValue) -> None:
        self.add_global(value)
        if isinstance(value, ir.Function):
            self.adapt(value)

    def adapt(self, function: ir.Function) -> None:
        has_its_own = any(it.startswith('"target-features"') for it in function.attributes)
        if self.features and not has_its_own:
            function.attributes.update([f'"target-features"="{self.features}"'])
        # LLVM puts a function in that space, but llvmlite would not say so where it is used.
        if self.space:
            function.type = ir.PointerType(function.ftype, self.space)
