"""How a value of each type is held in llvmlite, and how it is loaded and stored.

A record, an enum, a complex number or an array is held by its address. Any other value has its
LLVM form under a layout, and the type `abi.lower(t)` under an `Abi`.
"""

from __future__ import annotations

from abc import abstractmethod
from typing import Any

from llvmlite import ir

from typestore.c import Abi
from typestore.description.naming import naming_of
from typestore.description.type_layout import TypeLayout
from typestore.engine.memos import memoized
from typestore.engine.questions import answers_about, ask
from typestore.interop.llvmlite import facts
from typestore.interop.llvmlite.checks import refuse_value, require_pointer
from typestore.interop.llvmlite.copying import copy
from typestore.interop.llvmlite.exporting import to_llvmlite
from typestore.interop.llvmlite.instructions import (
    BIT,
    BYTE,
    Load,
    Offset,
    Slot,
    Store,
    at_offset,
    known_align,
    moved_to,
    resized,
)
from typestore.interop.llvmlite.ir_types import IrType, LazyAddress, address_of
from typestore.interop.llvmlite.target import spaces_of
from typestore.layout.base import Layout
from typestore.layout.scalars import pointee_align
from typestore.types.types import Type

_BY_ADDRESS = frozenset(["struct", "union", "enum", "complex", "array"])


def holding_of(t: Type, layout: Layout) -> Holding:
    answers = answers_about(t, (Holding, layout._key, type(layout) is Abi))
    known: Holding | None = answers.final.get(t)
    if known is not None:
        return known
    found = layout.type_layout(t)
    if found.category in _BY_ADDRESS:  # There is nothing to work out.
        return Aggregate(t, layout, found)
    return ask(answers, t, _SCALARS.get(found.category, Scalar), (t, layout, found))


@memoized
def is_atomic(t: Type) -> bool:
    return naming_of(t).atomic is not None


class Holding:
    """Each `align` is that of the address `offset` bytes after `pointer`."""

    __slots__ = ("found", "layout", "t")

    def __init__(self, t: Type, layout: Layout, found: TypeLayout) -> None:
        self.t, self.layout, self.found = t, layout, found

    @abstractmethod
    def type_in(self, module: ir.Module) -> ir.Type: ...

    @abstractmethod
    def address_in(self, module: ir.Module, space: int) -> ir.PointerType: ...

    @abstractmethod
    def takes(self, value: Any, module: ir.Module) -> bool: ...

    @abstractmethod
    def refuse(self, value: object, module: ir.Module, place: str) -> None: ...

    @abstractmethod
    def read(self, builder: ir.IRBuilder, pointer: Any, offset: int, align: int) -> ir.Value: ...

    @abstractmethod
    def write(self, builder: Any, value: Any, pointer: Any, offset: int, align: int) -> None: ...

    def in_register(self, builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
        """A value that it takes, as a call passes it."""
        return value

    def from_register(self, builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
        return value

    def address(self, builder: ir.IRBuilder, pointer: Any, offset: int, align: int) -> ir.Value:
        result = self.address_in(builder._block.parent.parent, pointer.type.addrspace)
        return Offset(builder, pointer, offset, result, align)

    def slot(self, builder: Any, name: str = "", least_size: int = 0, least_align: int = 1) -> Slot:
        module, size = builder.module, self.layout.alloc_size(self.t)
        is_bytes = isinstance(self, Aggregate) or least_size > 0
        room = ir.ArrayType(BYTE, max(size, least_size)) if is_bytes else self.type_in(module)
        result = self.address_in(module, spaces_of(self.layout).slots)
        return Slot(builder, room, result, max(self.found.align, least_align), name)

    def _in_memory(self) -> Type:
        return self.layout.lower(self.t) if isinstance(self.layout, Abi) else self.t


class Aggregate(Holding):
    __slots__ = ()

    def type_in(self, module: ir.Module) -> ir.Type:
        return to_llvmlite(self._in_memory(), module.context, layout=self.layout)

    def address_in(self, module: ir.Module, space: int) -> ir.PointerType:
        return LazyAddress(self.type_in, module, space)

    def takes(self, value: Any, module: ir.Module) -> bool:
        return isinstance(getattr(value, "type", None), ir.PointerType)

    def refuse(self, value: object, module: ir.Module, place: str) -> None:
        require_pointer(value, place, f"the address of {self.t:.80}")

    read = Holding.address

    def write(self, builder: Any, value: Any, pointer: Any, offset: int, align: int) -> None:
        destination = at_offset(builder, pointer, offset), align
        copy(builder, self.layout, self.t, (value, known_align(value)), destination)


class Scalar(Holding):
    __slots__ = ("_addresses", "facts", "held", "is_atomic")

    def __init__(self, t: Type, layout: Layout, found: TypeLayout) -> None:
        super().__init__(t, layout, found)
        self.held, self.is_atomic = IrType(self._in_memory(), layout), is_atomic(t)
        self._addresses: dict[int, ir.PointerType] = {}
        self.facts: facts.Facts = {}
        if isinstance(self.held.fixed, ir.IntType):
            bits = self.held.fixed.width
            if found.valid is not None:
                self.facts = facts.range_facts(found.valid[0], found.valid[1] + 1, bits)
            elif bits == 8 * layout.store_size(t):
                self.facts = facts.unused_facts(found.unused_values, bits)

    def type_in(self, module: ir.Module) -> ir.Type:
        return self.held.of(module)

    def address_in(self, module: ir.Module, space: int) -> ir.PointerType:
        if self.held.fixed is None:
            return address_of(self.held.of(module), space)
        if space not in self._addresses:
            self._addresses[space] = address_of(self.held.fixed, space)
        return self._addresses[space]

    def takes(self, value: Any, module: ir.Module) -> bool:
        if not isinstance(value, ir.Value):
            return False
        return bool(value.type is self.held.fixed or value.type == self.held.of(module))

    def refuse(self, value: object, module: ir.Module, place: str) -> None:
        refuse_value(value, place, f"of type {self.type_in(module)!s:.80} (for {self.t:.80})")

    def read(self, builder: ir.IRBuilder, pointer: Any, offset: int, align: int) -> ir.Value:
        held = self.held.fixed or self.held.of(builder.module)
        return Load(builder, at_offset(builder, pointer, offset), held, align, self.facts)

    def write(self, builder: Any, value: Any, pointer: Any, offset: int, align: int) -> None:
        Store(builder, self.in_register(builder, value), at_offset(builder, pointer, offset), align)


class Boolean(Scalar):
    """It is an `i1` in a register. To store that would leave the other bits unspecified."""

    __slots__ = ("_stored",)

    def __init__(self, t: Type, layout: Layout, found: TypeLayout) -> None:
        super().__init__(t, layout, found)
        self._stored = ir.IntType(8 * found.size)
        self.facts = facts.unused_facts(found.unused_values, 8) if found.size == 1 else {}

    def takes(self, value: Any, module: ir.Module) -> bool:
        return isinstance(value, ir.Value) and value.type in (BIT, self._stored)

    def in_register(self, builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
        return value if value.type == BIT else builder.icmp_unsigned("!=", value, value.type(0))

    def from_register(self, builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
        return resized(builder, value, self.held.fixed)

    def read(self, builder: ir.IRBuilder, pointer: Any, offset: int, align: int) -> ir.Value:
        stored = Load(builder, at_offset(builder, pointer, offset), self._stored, align, self.facts)
        return self.from_register(builder, stored)

    def write(self, builder: Any, value: Any, pointer: Any, offset: int, align: int) -> None:
        stored = resized(builder, self.in_register(builder, value), self._stored)
        Store(builder, stored, at_offset(builder, pointer, offset), align)


class Pointer(Scalar):
    """One of space 0 also takes a slot, a global or a function, wherever the target keeps those."""

    __slots__ = ("_pointee_align", "_space", "_spaces")

    def __init__(self, t: Type, layout: Layout, found: TypeLayout) -> None:
        super().__init__(t, layout, found)
        self._space: int = getattr(self.held.form, "address_space", 0)
        self._spaces = () if self._space else tuple(filter(None, spaces_of(layout)))
        self._pointee_align = pointee_align(found, layout)
        self.facts = facts.pointer_facts(0 in found.unused_values, self._pointee_align)

    def takes(self, value: Any, module: ir.Module) -> bool:
        if super().takes(value, module):
            return True
        return getattr(getattr(value, "type", None), "addrspace", 0) in self._spaces

    def in_register(self, builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
        return moved_to(builder, value, self._space)

    def from_register(self, builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
        # LLVM forgets a load's metadata when it takes the value from a register instead.
        value.pointee_align = self._pointee_align
        return value

    def read(self, builder: ir.IRBuilder, pointer: Any, offset: int, align: int) -> ir.Value:
        return self.from_register(builder, super().read(builder, pointer, offset, align))


_SCALARS: dict[str, type[Scalar]] = {"boolean": Boolean, "pointer": Pointer}
