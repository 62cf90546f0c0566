"""A global variable that starts with a Python value."""

from __future__ import annotations

from typing import Any

from llvmlite import ir

from typestore.c import Abi
from typestore.c.abi import layout_for
from typestore.errors import InvalidValueError, RedefinitionError
from typestore.interop.llvmlite.exporting import to_llvmlite
from typestore.interop.llvmlite.memory import address_of
from typestore.interop.llvmlite.target import set_target
from typestore.layout.base import Layout
from typestore.support.arguments import require
from typestore.types.types import Type
from typestore.values.packing import Symbol, pack
from typestore.values.walking import place

_BYTE = ir.IntType(8)


def define_global(module: Any, layout: Abi | Layout, t: Type, name: str, value: object) -> Any:
    """An aligned `ir.GlobalVariable` that holds `layout.pack(t, value)`.

    A pointer in the value may be a global or a function of the module, or a constant `gep` of one.
    If the module has declared a variable of this name, that one gets the value, and so it can point
    at itself.
    """
    require(module, ir.Module, "the module")
    require(t, Type, "the type")
    require(name, str, "the name")
    target = layout_for(t, layout)
    made = module.globals.get(name)
    if made is not None and not (isinstance(made, ir.GlobalVariable) and made.initializer is None):
        raise RedefinitionError(f"the module already has {name[:80]!r}; use another name")
    data, symbols = pack(target, t, value, ir.Value)
    pieces, end = [], 0
    for symbol in symbols:
        _check(symbol, module, target)
        pieces += [*_plain(data[end : symbol.offset]), symbol.value]
        end = symbol.offset + symbol.size
    pieces += _plain(data[end:])
    # No type of LLVM's has a constant for each value of a union, but bytes and pointers do.
    initializer = ir.LiteralStructType([it.type for it in pieces], packed=True)(pieces)
    held = to_llvmlite(t, module.context, layout=target)
    set_target(module, layout)
    if made is None:
        made = ir.GlobalVariable(module, initializer.type, name)
    made.value_type, made.initializer = initializer.type, initializer
    made.align = max(made.align or 1, target.abi_align(t))
    made.linkage = "" if made.linkage == "external" else made.linkage
    if not made.addrspace:
        made.type = address_of(held)
    made._clear_string_cache()  # llvmlite has no public way.
    return made


def _plain(data: bytes) -> list[Any]:
    contents = bytearray(data) if data.strip(b"\0") else None
    return [ir.ArrayType(_BYTE, len(data))(contents)] if data else []


def _check(symbol: Symbol, module: Any, layout: Layout) -> None:
    value, where = symbol.value, place(symbol.path)
    if not isinstance(value, ir.GlobalValue | ir.Constant):
        raise TypeError(f"{where} must be a global or a constant, not {type(value).__name__}")
    if isinstance(value, ir.GlobalValue) and value.parent is not module:
        raise InvalidValueError(f"{where} is {value.name[:80]!r} of another module")
    is_null = isinstance(value, ir.Constant) and value.constant is None
    if is_null and 0 in layout.type_layout(symbol.type).unused_values:
        raise InvalidValueError(f"{where} is null, which {symbol.type:.80} never holds")
    wanted = to_llvmlite(symbol.type, module.context, layout=layout)
    space = getattr(wanted, "addrspace", 0)
    if not isinstance(value.type, ir.PointerType) or value.type.addrspace != space:
        raise TypeError(
            f"{where} must be a pointer in address space {space}, not a {value.type!s:.80}"
        )
