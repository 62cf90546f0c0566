"""The checks of the arguments that the helpers share. Each raises before anything is emitted."""

from __future__ import annotations

from typing import Any, NoReturn

from llvmlite import ir

from typestore.layout.base import Layout, require_layout
from typestore.support.arguments import as_integer, require, show_int

_MAX_ALIGN = 2**32


def module_of(builder: Any) -> ir.Module:
    if not isinstance(builder, ir.IRBuilder):
        require(builder, ir.IRBuilder, "the builder")
    if builder._block is None:
        raise ValueError("the builder is in no block; call its position_at_end(block) first")
    return builder._block.parent.parent


def check_access(layout: Layout, pointer: Any, align: int | None, place: str) -> int:
    """Gives all that is known of the pointer's alignment."""
    if not isinstance(layout, Layout):
        require_layout(layout)
    if not isinstance(getattr(pointer, "type", None), ir.PointerType):
        require_pointer(pointer, place)
    known: int = getattr(pointer, "pointee_align", 1)
    if align is None:
        return known
    if type(align) is not int:
        align = as_integer(align, "align")
    if not 0 < align <= _MAX_ALIGN or align & (align - 1):
        raise ValueError(f"align must be a power of two from 1 to 2**32, not {show_int(align)}")
    return align if align > known else known


def require_pointer(value: object, place: str, wanted: str = "a pointer") -> None:
    if not isinstance(getattr(value, "type", None), ir.PointerType):
        refuse_value(value, place, wanted)


def refuse_value(value: object, place: str, wanted: str) -> NoReturn:
    found = getattr(value, "type", None)
    if not isinstance(value, ir.Value) or not isinstance(found, ir.Type):
        raise TypeError(f"{place} must be an llvmlite value, not {type(value).__name__}")
    raise TypeError(f"{place} must be {wanted}, not a value of type {found!s:.80}")
