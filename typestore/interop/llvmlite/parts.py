"""The scalars of a type's LLVM form, for code that must move each pointer as a pointer."""

from __future__ import annotations

from typing import NamedTuple

from typestore.engine.memos import memoized
from typestore.interop.llvmlite.ir_types import IrType
from typestore.layout.base import Layout
from typestore.layout.llvm_form import LlvmForms
from typestore.layout.scalars import held_as
from typestore.types.types import PointerType, Type, VectorType

# A type with more scalars is one run of bytes. The second limit is for one that `is_far`.
_FEW, _MOST = 8, 1024


class Part(NamedTuple):
    """One scalar, or with no `scalar` a run of bytes."""

    offset: int
    size: int
    scalar: IrType | None = None
    is_far: bool = False
    """Whether it has a pointer outside address space 0, where a collector may keep its objects."""


@memoized
def parts_of(t: Type, layout: Layout) -> list[Part]:
    """They cover every byte that it uses."""
    form = LlvmForms(layout, needs_pointees=False).of(t)
    found = layout.type_layout(form)
    if not found.size:
        return []
    if found.category == "struct":
        inside = [(it.offset_in_bits // 8, it.type) for it in found.members]
    elif found.category == "array":
        assert found.element is not None and found.count is not None
        inside = [(at * found.stride, found.element) for at in range(min(found.count, _MOST + 1))]
    else:
        size, held = layout.store_size(form), held_as(found, layout)
        if found.category in ("integer", "boolean"):  # With the bits that fill its last byte.
            held = t.context.integer(8 * size)
        lane = held.element if isinstance(held, VectorType) else held
        is_far = isinstance(lane, PointerType) and lane.address_space != 0
        return [Part(0, size, IrType(held, layout), is_far)]
    inner = {it: parts_of(it, layout) for it in dict.fromkeys([it for _, it in inside])}
    is_far = any(part.is_far for parts in inner.values() for part in parts)
    if sum([len(inner[it]) for _, it in inside]) > (_MOST if is_far else _FEW):
        return [Part(0, found.size, None, is_far)]
    return [part._replace(offset=at + part.offset) for at, it in inside for part in inner[it]]
