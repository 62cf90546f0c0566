"""A global variable that starts with a Python value."""

from __future__ import annotations

from typing import Any

from llvmlite import ir

from typestore.errors import InvalidValueError, RedefinitionError
from typestore.interop.llvmlite.global_align import global_align
from typestore.interop.llvmlite.holdings import holding_of
from typestore.interop.llvmlite.instructions import BYTE, pointer_in
from typestore.interop.llvmlite.target import check_target, set_target, spaces_of
from typestore.layout.base import Layout
from typestore.layout.scalars import held_as, pointee_align
from typestore.support.arguments import require
from typestore.types.types import Type
from typestore.values.paths import place
from typestore.values.pieces import Symbol, pieces_of


def define_global(module: Any, layout: Layout, t: Type, name: str, value: object) -> Any:
    """An `ir.GlobalVariable` that holds `layout.pack(t, value)`, aligned as clang would align it.

    A pointer in the value may be a global or a function of the module, or a constant `gep` of one.
    If the module has declared a variable of this name, that one gets the value, and so it can point
    at itself.
    """
    require(module, ir.Module, "the module")
    require(t, Type, "the type")
    require(name, str, "the name")
    check_target(module, layout)
    made = module.globals.get(name)
    if made is not None and not (isinstance(made, ir.GlobalVariable) and made.initializer is None):
        raise RedefinitionError(f"the module already has {name[:80]!r}; use another name")
    fields, size = [], 0
    for piece in pieces_of(layout, t, value, ir.Value):
        if isinstance(piece, Symbol):
            fields.append(_address(piece, module, layout))
            size += piece.size
        else:
            count = piece if isinstance(piece, int) else len(piece)
            fields.append(ir.ArrayType(BYTE, count)(None if count is piece else bytearray(piece)))
            size += count
    # No type of LLVM's has a constant for each value of a union, but bytes and pointers do.
    initializer = ir.LiteralStructType([it.type for it in fields], packed=True)(fields)
    space = spaces_of(layout).variables if made is None else made.addrspace
    # A plain `load` of it gives what `to_llvmlite` does, also under an `Abi`.
    address = holding_of(t, getattr(layout, "layout", layout)).address_in(module, space)
    set_target(module, layout)
    if made is None:
        made = ir.GlobalVariable(module, initializer.type, name, space)
    made.type, made.value_type, made.initializer = address, initializer.type, initializer
    made.align = max(made.align or 1, global_align(t, layout, size))
    made.linkage = "" if made.linkage == "external" else made.linkage
    made._clear_string_cache()  # llvmlite has no public way.
    return made


def _address(symbol: Symbol, module: ir.Module, layout: Layout) -> ir.Value:
    """The constant for one pointer, in that pointer's address space."""
    value, where, found = symbol.value, place(symbol.path), layout.type_layout(symbol.type)
    if not isinstance(value, ir.GlobalValue | ir.Constant):
        raise TypeError(f"{where} must be a global or a constant, not {type(value).__name__}")
    if isinstance(value, ir.GlobalValue) and value.parent is not module:
        raise InvalidValueError(f"{where} is {value.name[:80]!r} of another module")
    if isinstance(value, ir.Constant) and value.constant is None and 0 in found.unused_values:
        raise InvalidValueError(f"{where} is null, which {symbol.type:.80} never holds")
    align = pointee_align(found, layout)
    if isinstance(value, ir.GlobalVariable) and (value.align or align) < align:
        raise InvalidValueError(
            f"{where} is {value.name[:80]!r}, which is aligned to {value.align}, but "
            f"{symbol.type:.80} needs {align}; raise its `align`"
        )
    spaces, own = spaces_of(layout), getattr(value.type, "addrspace", -1)
    own = spaces.functions if isinstance(value, ir.Function) else own
    wanted = getattr(held_as(found, layout), "address_space", 0)
    if own != wanted and (wanted or own not in spaces):
        raise TypeError(
            f"{where} must be a pointer in address space {wanted}, not a {value.type!s:.80}"
        )
    text = value.get_reference()
    if own != wanted:
        text = f"addrspacecast ({pointer_in(own)} {text} to {pointer_in(wanted)})"
    return ir.FormattedConstant(pointer_in(wanted), text)
