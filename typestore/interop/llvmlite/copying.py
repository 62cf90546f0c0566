"""Copies a record or an enum from one address to another."""

from __future__ import annotations

from math import gcd
from typing import NamedTuple

from llvmlite import ir

from typestore.engine.memos import memoized
from typestore.interop.llvmlite.instructions import (
    BIT,
    INDEX,
    POINTER,
    Invocation,
    Load,
    Store,
    at_offset,
    pointer_in,
)
from typestore.interop.llvmlite.ir_types import IrType
from typestore.interop.llvmlite.processors import processor_of
from typestore.layout.base import Layout
from typestore.layout.data_layout import DataLayout
from typestore.layout.llvm_form import LlvmForms
from typestore.types.types import PointerType, Type

# A type with more scalars is copied as bytes. The second limit is for one with a far pointer.
_FEW_PARTS, _MOST_PARTS = 8, 1024
# The \01 keeps it apart from a `memcpy` that the user declares. The symbol is the same.
_LIBRARY_COPY = "\01memcpy"


class _Part(NamedTuple):
    """One scalar, or with no `scalar` a run of bytes."""

    offset: int
    size: int
    scalar: IrType | None = None

    @property
    def is_pointer(self) -> bool:
        return self.scalar is not None and isinstance(self.scalar.form, PointerType)

    @property
    def is_far_pointer(self) -> bool:
        return self.scalar is not None and bool(getattr(self.scalar.form, "address_space", 0))


def copy(
    builder: ir.IRBuilder,
    layout: Layout,
    t: Type,
    source: tuple[ir.Value, int],
    destination: tuple[ir.Value, int],
) -> None:
    """Each address comes with its alignment."""
    parts, avoids_intrinsics = _plan(t, layout)
    for offset, size, scalar in parts:
        start, to = [at_offset(builder, it, offset) for it, _ in (source, destination)]
        start_align, to_align = [gcd(align, offset) for _, align in (source, destination)]
        if scalar is not None:
            Store(
                builder, Load(builder, start, scalar.of(builder.module), start_align), to, to_align
            )
        elif avoids_intrinsics and not (start.type.addrspace or to.type.addrspace):
            count = ir.IntType(8 * layout.store_size(t.context.ptr))(size)
            builder.call(_library_copy(builder.module, count.type), [to, start, count])
        else:
            types = [pointer_in(to.type.addrspace), pointer_in(start.type.addrspace), INDEX]
            callee = builder.module.declare_intrinsic("llvm.memcpy", types)
            words = [(), [f"align {to_align}"], [f"align {start_align}"], (), ()]
            Invocation(builder, callee.ftype, [callee, to, start, INDEX(size), BIT(0)], words)


def _library_copy(module: ir.Module, count: ir.IntType) -> ir.Function:
    if _LIBRARY_COPY not in module.globals:
        signature = ir.FunctionType(POINTER, [POINTER, POINTER, count])
        ir.Function(module, signature, _LIBRARY_COPY).attributes.add("nobuiltin")
    return module.globals[_LIBRARY_COPY]


@memoized
def _plan(t: Type, layout: Layout) -> tuple[list[_Part], bool]:
    """LLVM turns a short `memcpy` into integers, in which a collector would not find a pointer."""
    parts = _parts(t, layout) if isinstance(layout, DataLayout) else []
    avoids_intrinsics = processor_of(getattr(layout, "_target", None)).warns_of_intrinsics
    is_in_registers = len(parts) <= 2 and any(it.is_pointer for it in parts)
    if is_in_registers or avoids_intrinsics or any(it.is_far_pointer for it in parts):
        return parts, avoids_intrinsics
    size = layout.type_layout(t).size
    return [_Part(0, size)] if size else [], False


@memoized
def _parts(t: Type, layout: Layout) -> list[_Part]:
    """Those of its LLVM form, which cover every byte that it uses."""
    form = LlvmForms(layout).of(t)
    found = layout.type_layout(form)
    whole = [_Part(0, found.size)] if found.size else []
    if found.category == "struct":
        inside = [(it.offset_in_bits // 8, it.type) for it in found.members]
    elif found.category == "array":
        assert found.element is not None and found.count is not None
        if not found.size or found.count > _limit(_parts(found.element, layout)):
            return whole
        inside = [(at * found.stride, found.element) for at in range(found.count)]
    else:
        size = layout.store_size(form)
        if found.category in ("integer", "boolean"):  # With the bits that fill its last byte.
            form = t.context.integer(8 * size)
        elif isinstance(form, PointerType):
            form = t.context.pointer(address_space=form.address_space)
        return [_Part(0, size, IrType(form, layout))]
    parts = [
        part._replace(offset=offset + part.offset)
        for offset, inner in inside
        for part in _parts(inner, layout)
    ]
    return parts if len(parts) <= _limit(parts) else whole


def _limit(parts: list[_Part]) -> int:
    return _MOST_PARTS if any(it.is_far_pointer for it in parts) else _FEW_PARTS
