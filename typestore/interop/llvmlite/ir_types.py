"""llvmlite's types within a plan. A plan serves every module, but a named struct does not."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

from llvmlite import ir

from typestore.interop.llvmlite.exporting import to_llvmlite
from typestore.interop.llvmlite.instructions import BYTE, pointer_in
from typestore.layout.base import Layout
from typestore.layout.llvm_form import LlvmForms
from typestore.support.traversal import breadth_first, children_of
from typestore.types.structs import is_identified
from typestore.types.types import Type

_NO_STRUCTS = ir.Context()
_TypedPointer = type(ir.PointerType(BYTE))


class IrType:
    """`fixed` is the type in every module, or None if it reaches a named struct."""

    __slots__ = ("_layout", "fixed", "form")

    def __init__(self, t: Type, layout: Layout) -> None:
        self.form, self._layout = LlvmForms(layout).of(t), layout
        is_named = any(map(is_identified, breadth_first([self.form], children_of)))
        self.fixed = None if is_named else self._in(_NO_STRUCTS)

    def of(self, module: ir.Module) -> ir.Type:
        return self._in(module.context) if self.fixed is None else self.fixed

    def _in(self, context: ir.Context) -> ir.Type:
        return to_llvmlite(self.form, context, layout=self._layout)


def address_of(pointee: ir.Type, space: int) -> ir.PointerType:
    """llvmlite 0.45 would write the address of a `ptr` as `ptr*`, which LLVM refuses."""
    return pointer_in(space) if type(pointee) is ir.PointerType else ir.PointerType(pointee, space)


class LazyAddress(_TypedPointer):  # type: ignore[misc, valid-type]  # llvmlite has no annotations
    """The type of a record's address. Few uses need the record's own type, which may be large."""

    is_opaque = False

    def __new__(cls, *arguments: object) -> LazyAddress:
        return object.__new__(cls)

    def __init__(self, find: Callable[[ir.Module], ir.Type], module: ir.Module, space: int) -> None:
        self._find, self._module, self.addrspace = find, module, space

    @cached_property
    def pointee(self) -> ir.Type:
        return self._find(self._module)

    def _to_string(self) -> str:
        """LLVM reads any pointer as `ptr`."""
        return str(ir.PointerType(BYTE, self.addrspace))
