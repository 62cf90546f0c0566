"""A member of C's `_Atomic` is loaded and stored in one step, as C does it."""

from __future__ import annotations

from math import gcd
from typing import Any

from llvmlite import ir

from typestore.errors import UnsupportedTypeError
from typestore.interop.llvmlite.holdings import Holding, Pointer
from typestore.interop.llvmlite.instructions import Load, Store, at_offset

_ORDERING = "seq_cst"


def check_atomic(holding: Holding, place: str) -> None:
    if holding.found.size.bit_count() != 1:
        raise UnsupportedTypeError(
            f"{place} is an atomic of {holding.found.size} bytes, for which LLVM has no "
            "instruction; give its member_address to C's __atomic_load or __atomic_store"
        )


def load_atomic(builder: Any, holding: Holding, pointer: Any, offset: int) -> ir.Value:
    address, align = at_offset(builder, pointer, offset), gcd(holding.found.align, offset)
    loaded = builder.load_atomic(address, _ORDERING, align, typ=_unit(holding, builder.module))
    if isinstance(holding, Pointer):
        return holding.from_register(builder, loaded)
    slot = holding.slot(builder, "", holding.found.size)
    Store(builder, loaded, slot, slot.align)
    return holding.read(builder, slot, 0, slot.align)


def store_atomic(builder: Any, holding: Holding, value: Any, pointer: Any, offset: int) -> None:
    if isinstance(holding, Pointer):
        stored = holding.in_register(builder, value)
    else:
        slot = holding.slot(builder, "", holding.found.size)
        holding.write(builder, value, slot, 0, slot.align)
        stored = Load(builder, slot, _unit(holding, builder.module), slot.align)
    address, align = at_offset(builder, pointer, offset), gcd(holding.found.align, offset)
    # llvmlite's `store_atomic` takes only a pointer with a pointee.
    builder._insert(ir.StoreAtomicInstr(builder.block, stored, address, _ORDERING, align))


def _unit(holding: Holding, module: ir.Module) -> ir.Type:
    is_pointer = isinstance(holding, Pointer)
    return holding.type_in(module) if is_pointer else ir.IntType(8 * holding.found.size)
