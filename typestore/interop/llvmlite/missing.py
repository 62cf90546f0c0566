"""What llvmlite cannot say by itself."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from llvmlite import ir

if TYPE_CHECKING:
    from typestore.core.nodes import Shape
    from typestore.core.ropes import Rope


class OtherType(ir.Type):  # type: ignore[misc]  # llvmlite has no annotations
    """A kind that llvmlite has no class for: `x86_fp80`, a target type, a scalable vector."""

    def __init__(self, shape: Shape, children: tuple[Any, ...], text: str | Rope) -> None:
        self.shape = shape
        self.children = children
        self._text = text

    def _to_string(self) -> str:
        # Written only now, since to write each level of a deep type would take quadratic time.
        return str(self._text)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, OtherType) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(self.shape)


def printed_as(ir_type: Any, text: str) -> Any:
    """The same object, of llvmlite's own class, but printed as LLVM 22 needs it."""
    ir_type._to_string = text.__str__
    return ir_type


def pointer_to(pointee: Any, address_space: int, is_printable: bool) -> Any:
    """A pointer that knows its pointee, for `load` and `store`, even if it prints as `ptr`."""
    pointer = ir.PointerType(ir.IntType(8), address_space)
    pointer.pointee = pointee
    if is_printable:
        return pointer
    return printed_as(pointer, str(ir.PointerType(addrspace=address_space)))
