"""Values in memory, through an llvmlite `IRBuilder`: stack slots, loads, stores and copies.

A record, an enum, a complex number or an array is represented by its address. Any other value has
the type `abi.lower(t)`, or its LLVM form under a layout. An address that the user gives may be
unaligned, since it may point into a packed record. Sizes and offsets are written in bytes, so that
they do not depend on the module's data layout.
"""

from __future__ import annotations

from typing import Any

from llvmlite import ir

from typestore.c import Abi
from typestore.c.abi import layout_of
from typestore.c.checks import require
from typestore.c.contents import AGGREGATES, require_count
from typestore.interop.llvmlite.exporting import to_llvmlite
from typestore.interop.llvmlite.target import set_target
from typestore.layout.base import Layout
from typestore.types.types import Type

_BIT, _BYTE, _INDEX, _POINTER = ir.IntType(1), ir.IntType(8), ir.IntType(64), ir.PointerType()


def alloca(ir_builder: Any, abi: Abi | Layout, t: Type, *, name: str = "") -> Any:
    """A stack slot for a value, in the function's entry block, with the type's alignment.

    `alloca(builder, abi, div_t)` is the address of an uninitialized `div_t`.
    """
    return Memory(ir_builder, abi).slot(t, name)


def require_pointer(value: Any, place: str, wanted: str = "a pointer") -> None:
    _require_type(value, _POINTER, place, wanted)


def _require_type(value: Any, expected: Any, place: str, wanted: str) -> None:
    found = getattr(value, "type", None)
    if not isinstance(value, ir.Value) or not isinstance(found, ir.Type):
        raise TypeError(f"{place} must be an llvmlite value, not {type(value).__name__}")
    if found != expected:
        raise TypeError(f"{place} must be {wanted}, not a value of type {found!s:.80}")


def address_of(pointee: ir.Type) -> ir.PointerType:
    """llvmlite 0.45 would write the address of a `ptr` as `ptr*`, which LLVM refuses."""
    return _POINTER if type(pointee) is ir.PointerType else ir.PointerType(pointee)


class _Slot(ir.AllocaInstr):  # type: ignore[misc]  # llvmlite has no annotations
    """It has its value's type for `load` and `store`, but a record's room is counted in bytes."""

    def __init__(self, block: ir.Block, held: ir.Type, size: int, align: int, name: str) -> None:
        super().__init__(block, held, None, name)
        self.type, self.align = address_of(held), align
        self._room = ir.ArrayType(_BYTE, size) if isinstance(held, ir.Aggregate) else held

    def descr(self, buf: list[str]) -> None:
        metadata = self._stringify_metadata(leading_comma=True)
        buf.append(f"alloca {self._room}, align {self.align}{metadata}")


class Memory:
    """Emits the instructions that move values, at a builder's position."""

    def __init__(self, ir_builder: Any, target: Abi | Layout) -> None:
        require(ir_builder, ir.IRBuilder, "the builder")
        self.builder, self.target, self.layout = ir_builder, target, layout_of(target)
        if ir_builder.block is None:
            raise ValueError("the builder is in no block; call its position_at_end(block) first")

    def type_of(self, t: Type) -> Any:
        form = self.target.lower(t) if isinstance(self.target, Abi) else t
        return to_llvmlite(form, self.builder.module.context, layout=self.layout)

    def is_held_by_address(self, t: Type) -> bool:
        return self.layout.type_layout(t).category in (*AGGREGATES, "enum")

    def is_bool(self, t: Type) -> bool:
        return self.layout.type_layout(t).category == "boolean"

    def require_value(self, value: Any, t: Type, place: str) -> None:
        held = self.type_of(t)
        if self.is_held_by_address(t):
            require_pointer(value, place, f"the address of {t:.80}")
        elif not (self.is_bool(t) and isinstance(value, ir.Value) and value.type == _BIT):
            _require_type(value, held, place, f"of type {held} (for {t:.80})")

    def in_register(self, value: Any, t: Type) -> Any:
        """The same value, but an `i1` for a boolean."""
        is_wide = self.is_bool(t) and value.type != _BIT
        return self.builder.icmp_unsigned("!=", value, value.type(0)) if is_wide else value

    def resized(self, integer: Any, to: ir.IntType, is_signed: bool = False) -> Any:
        extend = self.builder.sext if is_signed else self.builder.zext
        return (extend if to.width > integer.type.width else self.builder.trunc)(integer, to)

    def slot(self, t: Type, name: str = "") -> Any:
        found = require_count(self.layout.type_layout(t))
        return self._alloca(self.type_of(t), self.layout.alloc_size(t), found.align, name)

    def bytes_slot(self, size: int) -> Any:
        return self._alloca(ir.ArrayType(_BYTE, size), size, 16, "")

    def at(self, address: Any, offset: int, pointee: Any) -> Any:
        """The address that is `offset` bytes further on, as a pointer to an llvmlite type."""
        set_target(self.builder.module, self.target)
        moved = self.builder.gep(address, [_INDEX(offset)], source_etype=_BYTE)
        moved.type = address_of(pointee)
        return moved

    def load(self, address: Any, offset: int, held: Any, align: int = 1) -> Any:
        return self.builder.load(self.at(address, offset, held), align=align, typ=held)

    def store(self, value: Any, address: Any, offset: int, align: int = 1) -> None:
        self.builder.store(value, self.at(address, offset, value.type), align=align)

    def write(self, value: Any, t: Type, address: Any, offset: int = 0) -> None:
        """Stores a value, or copies it if it is represented by its address."""
        size = self.layout.type_layout(t).size
        if self.is_bool(t):  # To store an `i1` would leave the other bits unspecified.
            value = self.resized(self.in_register(value, t), ir.IntType(8 * size))
        if not self.is_held_by_address(t):
            self.store(value, address, offset)
        elif size:
            copy = self.builder.module.declare_intrinsic(
                "llvm.memcpy", [_POINTER, _POINTER, _INDEX]
            )
            self.builder.call(copy, [self.at(address, offset, _BYTE), value, _INDEX(size), _BIT(0)])

    def read(self, t: Type, address: Any, offset: int = 0) -> Any:
        """Loads a value, or gives its address if it is represented by that."""
        held = self.type_of(t)
        if self.is_bool(t):
            stored = ir.IntType(8 * self.layout.type_layout(t).size)
            return self.resized(self.load(address, offset, stored), held)
        return (self.at if self.is_held_by_address(t) else self.load)(address, offset, held)

    def _alloca(self, held: Any, size: int, align: int, name: str) -> Any:
        set_target(self.builder.module, self.target)
        entry = self.builder.function.entry_basic_block
        slot = _Slot(entry, held, size, align, name)
        if self.builder.block is entry:
            self.builder._insert(slot)  # llvmlite has no public way.
        else:
            # llvmlite's `goto_entry_block` would move the builder to the end of its own block.
            entry.instructions.insert(len(entry.instructions) - entry.is_terminated, slot)
        return slot
