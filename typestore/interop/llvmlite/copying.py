"""Copies a record or an enum from one address to another."""

from __future__ import annotations

from math import gcd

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
from typestore.interop.llvmlite.parts import Part, parts_of
from typestore.interop.llvmlite.processors import processor_of
from typestore.layout.base import Layout
from typestore.layout.data_layout import DataLayout
from typestore.types.types import PointerType, Type

# The \01 keeps it apart from a `memcpy` that the user declares. The symbol is the same.
_LIBRARY_COPY = "\01memcpy"


def copy(
    builder: ir.IRBuilder,
    layout: Layout,
    t: Type,
    source: tuple[ir.Value, int],
    destination: tuple[ir.Value, int],
) -> None:
    """Each address comes with its alignment."""
    parts, avoids_intrinsics = _plan(t, layout)
    for offset, size, scalar, _ in parts:
        start, to = [at_offset(builder, it, offset) for it, _ in (source, destination)]
        start_align, to_align = [gcd(align, offset) for _, align in (source, destination)]
        if scalar is not None:
            value = Load(builder, start, scalar.of(builder.module), start_align)
            Store(builder, value, to, to_align)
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
def _plan(t: Type, layout: Layout) -> tuple[list[Part], bool]:
    """LLVM turns a short `memcpy` into integers, in which a collector would not find a pointer."""
    parts = parts_of(t, layout) if isinstance(layout, DataLayout) else []
    avoids_intrinsics = processor_of(getattr(layout, "_target", None)).warns_of_intrinsics
    forms = [it.scalar.form for it in parts if it.scalar is not None]
    is_in_registers = len(parts) <= 2 and any(isinstance(it, PointerType) for it in forms)
    if is_in_registers or avoids_intrinsics or any(it.is_far for it in parts):
        return parts, avoids_intrinsics
    size = layout.type_layout(t).size
    return [Part(0, size)] if size else [], False
