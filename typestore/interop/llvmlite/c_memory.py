"""C values in memory, through an llvmlite `IRBuilder`: stack slots, loads, stores and copies.

A record, a complex number or an array is represented by its address, and any other value by an
llvmlite value of the type `abi.lower(t)`. An address that the user gives may be unaligned, since
it may point into a packed record. Sizes and offsets are written in bytes, so that they do not
depend on the module's data layout.
"""

from __future__ import annotations

from typing import Any

from llvmlite import ir

from typestore.c import Abi, Array, CType, Scalar
from typestore.c.checks import require
from typestore.c.convention import is_aggregate
from typestore.c.types import brief
from typestore.interop.llvmlite.c_target import prepare
from typestore.interop.llvmlite.exporting import to_llvmlite

_BYTE, _INDEX, _POINTER = ir.IntType(8), ir.IntType(64), ir.PointerType()


def alloca_c(ir_builder: Any, abi: Abi, t: CType, *, name: str = "") -> Any:
    """A stack slot for a C value, in the function's entry block, with C's alignment.

    `alloca_c(builder, abi, div_t)` is the address of an uninitialized `div_t`.
    """
    return Memory(ir_builder, abi).slot(t, name)


def is_held_by_address(t: CType) -> bool:
    return is_aggregate(t) or isinstance(t, Array)


def is_bool(t: CType) -> bool:
    return isinstance(t, Scalar) and t.name == "_Bool"


def require_pointer(value: Any, place: str, wanted: str = "a pointer") -> None:
    _require_type(value, _POINTER, place, wanted)


def _require_type(value: Any, expected: Any, place: str, wanted: str) -> None:
    found = getattr(value, "type", None)
    if not isinstance(value, ir.Value) or not isinstance(found, ir.Type):
        raise TypeError(f"{place} must be an llvmlite value, not {type(value).__name__}")
    if found != expected:
        raise TypeError(f"{place} must be {wanted}, not a value of type {found!s:.80}")


def _address_of(pointee: ir.Type) -> ir.PointerType:
    """llvmlite 0.45 would write the address of a `ptr` as `ptr*`, which LLVM refuses."""
    return _POINTER if type(pointee) is ir.PointerType else ir.PointerType(pointee)


class _Slot(ir.AllocaInstr):  # type: ignore[misc]  # llvmlite has no annotations
    """It has its value's type for `load` and `store`, but a record's room is counted in bytes."""

    def __init__(self, block: ir.Block, held: ir.Type, size: int, align: int, name: str) -> None:
        super().__init__(block, held, None, name)
        self.type, self.align = _address_of(held), align
        self._room = ir.ArrayType(_BYTE, size) if isinstance(held, ir.Aggregate) else held

    def descr(self, buf: list[str]) -> None:
        metadata = self._stringify_metadata(leading_comma=True)
        buf.append(f"alloca {self._room}, align {self.align}{metadata}")


class Memory:
    """Emits the instructions that move C values, at a builder's position."""

    def __init__(self, ir_builder: Any, abi: Abi) -> None:
        require(ir_builder, ir.IRBuilder, "the builder")
        require(abi, Abi, "the ABI")
        if ir_builder.block is None:
            raise ValueError("the builder is in no block; call its position_at_end(block) first")
        self.builder = ir_builder
        self.abi = abi

    def type_of(self, t: CType) -> Any:
        return to_llvmlite(self.abi.lower(t), self.builder.module.context)

    def require_value(self, value: Any, t: CType, place: str) -> None:
        held = self.type_of(t)
        if is_held_by_address(t):
            require_pointer(value, place, f"the address of {brief(t)}")
        else:
            _require_type(value, held, place, f"of type {held} ({brief(t)} in C)")

    def slot(self, t: CType, name: str = "") -> Any:
        size = self.abi.size_of(t)
        return self._alloca(self.type_of(t), size, self.abi.align_of(t), name)

    def bytes_slot(self, size: int) -> Any:
        return self._alloca(ir.ArrayType(_BYTE, size), size, 16, "")

    def at(self, address: Any, offset: int, pointee: Any) -> Any:
        """The address that is `offset` bytes further on, as a pointer to an llvmlite type."""
        prepare(self.builder.module, self.abi)
        moved = self.builder.gep(address, [_INDEX(offset)], source_etype=_BYTE)
        moved.type = _address_of(pointee)
        return moved

    def load(self, address: Any, offset: int, held: Any, align: int = 1) -> Any:
        return self.builder.load(self.at(address, offset, held), align=align, typ=held)

    def store(self, value: Any, address: Any, offset: int, align: int = 1) -> None:
        self.builder.store(value, self.at(address, offset, value.type), align=align)

    def write(self, value: Any, t: CType, address: Any, offset: int = 0) -> None:
        """Stores a C value, or copies it if it is represented by its address."""
        if not is_held_by_address(t):
            self.store(value, address, offset)
        elif size := self.abi.size_of(t):
            copy = self.builder.module.declare_intrinsic(
                "llvm.memcpy", [_POINTER, _POINTER, _INDEX]
            )
            target = self.at(address, offset, _BYTE)
            self.builder.call(copy, [target, value, _INDEX(size), ir.IntType(1)(0)])

    def read(self, t: CType, address: Any, offset: int = 0) -> Any:
        """Loads a C value, or gives its address if it is represented by that."""
        access = self.at if is_held_by_address(t) else self.load
        return access(address, offset, self.type_of(t))

    def _alloca(self, held: Any, size: int, align: int, name: str) -> Any:
        prepare(self.builder.module, self.abi)
        entry = self.builder.function.entry_basic_block
        slot = _Slot(entry, held, size, align, name)
        if self.builder.block is entry:
            self.builder._insert(slot)  # noqa: SLF001  # llvmlite has no public way.
        else:
            # llvmlite's `goto_entry_block` would move the builder to the end of its own block.
            entry.instructions.insert(len(entry.instructions) - entry.is_terminated, slot)
        return slot
