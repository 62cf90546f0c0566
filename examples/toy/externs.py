"""Stage 7, calls to and from C. `typestore.c` knows how the target's C passes a value of any type.

A C function gets an ordinary toy function that calls it. A toy function that is passed to C gets a
C function that calls it.
"""

from __future__ import annotations

from typing import Any

from llvmlite import ir

import typestore as ts
from toy.lexer import CompileError, Token
from toy.ssa import Function
from typestore import c
from typestore.interop.llvmlite import (
    alloca,
    call_c,
    declare_c,
    gep,
    parameters_c,
    return_c,
    to_llvmlite,
)


def lower_call(abi: c.Abi, prototype: c.Function | ts.FunctionType, place: Token) -> c.Call:
    try:
        return abi.lower_call(prototype)
    except ts.TypeStoreError as error:
        raise CompileError(place, f"{place.text} cannot be a C function: {error}") from None


def call_of(abi: c.Abi, function: Function) -> c.Call:
    """How C passes the function's values. It knows nothing of the environment."""
    own = function.signature
    return lower_call(abi, own.context.function(own.result, own.params[1:]), function.place)


def define_extern(wrapper: Any, abi: c.Abi, function: Function) -> None:
    """Gives `wrapper`, which is the function in LLVM, a body that calls C."""
    call, module, own = call_of(abi, function), wrapper.module, function.signature
    builder = ir.IRBuilder(wrapper.append_basic_block())
    if function.c_name in module.globals:
        # It is declared already, maybe with other types.
        callee = gep(builder, own.context.i8, module.globals[function.c_name], [0])
    else:
        callee = declare_c(module, call, function.c_name)
    given = zip(wrapper.args[1:], own.params[1:], strict=True)
    result = call_c(builder, call, callee, [to_memory(builder, abi, *it) for it in given])
    if result is None:
        builder.ret_void()
    else:
        builder.ret(_from_memory(builder, abi, result, own.result))


def define_callback(target: Any, abi: c.Abi, function: Function) -> Any:
    """The C function that calls `target`, which is the function in LLVM."""
    call, own = call_of(abi, function), function.signature
    callback = declare_c(target.module, call, f"callback.{target.name}")
    if not callback.blocks:
        builder = ir.IRBuilder(callback.append_basic_block())
        given = zip(parameters_c(builder, call), own.params[1:], strict=True)
        arguments = [_from_memory(builder, abi, *it) for it in given]
        result = builder.call(target, [ir.PointerType()(None), *arguments])
        is_void = own.result is own.context.void
        return_c(builder, call, None if is_void else to_memory(builder, abi, result, own.result))
    return callback


def _is_held_by_address(of: ts.Type, abi: c.Abi) -> bool:
    """LLVM's type does not tell: an enum such as `Option<&int>` is a plain `ptr` there."""
    return abi.type_layout(of).category in ("struct", "union", "enum", "array", "complex")


def to_memory(builder: Any, abi: c.Abi, value: Any, of: ts.Type) -> Any:
    """The library takes an aggregate as its address."""
    if not _is_held_by_address(of, abi):
        return value
    slot = alloca(builder, abi.layout, of)
    builder.store(value, slot)
    return slot


def _from_memory(builder: Any, abi: c.Abi, value: Any, of: ts.Type) -> Any:
    """The library gives an aggregate as its address, and a `bool` as a byte."""
    held = to_llvmlite(of, builder.module.context, layout=abi.layout)
    if _is_held_by_address(of, abi):
        return builder.load(value, typ=held, align=1)
    return builder.trunc(value, held) if of is of.context.i1 else value
