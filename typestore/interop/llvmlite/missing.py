"""The types that llvmlite has no class for, or would print in a form that LLVM 22 refuses."""

from __future__ import annotations

from llvmlite import ir

from typestore.engine.storage import Shape
from typestore.interop.llvmlite.floats import INTRINSIC_NAMES, format_float
from typestore.support.ropes import Rope


class OtherType(ir.Type):  # type: ignore[misc]  # llvmlite has no annotations
    """A kind that llvmlite has no class for, such as a target type or `token`."""

    def __init__(self, shape: Shape, children: tuple[ir.Type, ...], text: str | Rope) -> None:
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


class OtherFloatType(OtherType):
    """`bfloat`, `x86_fp80`, `fp128` or `ppc_fp128`."""

    def __init__(self, keyword: str) -> None:
        super().__init__(("float", keyword), (), keyword)
        self.intrinsic_name = INTRINSIC_NAMES[keyword]

    def format_constant(self, value: float | str) -> str:
        return value if isinstance(value, str) else format_float(str(self), value)


class ScalableVectorType(OtherType):
    """`<vscale x count x element>`. Its constants have one value in every element."""

    def __init__(self, element: ir.Type, count: int) -> None:
        text = f"<vscale x {count} x {element}>"
        super().__init__(("vector", count, True), (element,), text)
        self.element = element
        self.count = count

    def wrap_constant_value(self, value: object) -> object:
        if isinstance(value, list | tuple):
            raise TypeError(f"a constant of {self} takes one value for all elements, not a list")
        is_whole = value is None or value is ir.Undefined or isinstance(value, str)
        return value if is_whole or isinstance(value, ir.Value) else self.element(value)

    def format_constant(self, value: ir.Value | str) -> str:
        return value if isinstance(value, str) else f"splat ({value.type} {value.get_reference()})"


def printed_as(ir_type: ir.Type, text: str) -> ir.Type:
    """The same object, of llvmlite's own class, but printed as LLVM 22 needs it."""
    ir_type._to_string = text.__str__  # llvmlite has no public way.
    return ir_type


def pointer_to(pointee: ir.Type, address_space: int, is_printable: bool) -> ir.PointerType:
    """A pointer that knows its pointee, for `load` and `store`, even if it cannot print it.

    It then prints as a pointer to `i8` does, which LLVM reads as `ptr`. If it printed `ptr` in
    llvmlite's typed mode, a pointer to it would print `ptr*`, which LLVM refuses.
    """
    pointer = ir.PointerType(ir.IntType(8), address_space)
    pointer.pointee = pointee
    if is_printable:
        return pointer
    return printed_as(pointer, str(ir.PointerType(ir.IntType(8), address_space)))
