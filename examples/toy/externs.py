"""Stage 7, calls to and from C. The library knows both conventions, so a bridge converts nothing.

A C function gets an ordinary toy function that calls it. A toy function that is exported, or passed
to C, gets a C function that calls it.
"""

from __future__ import annotations

import re
from typing import Any

from llvmlite import ir

import typestore as ts
from toy.lexer import CompileError, Token
from toy.ssa import Function
from typestore import c, data
from typestore.interop.llvmlite import call_c, declare_c, parameters_c, return_c

NULL = ir.PointerType()(None)


def lower_call(abi: c.Abi, prototype: c.Function | ts.FunctionType, place: Token) -> c.Call:
    try:
        call = abi.lower_call(prototype)
        problem = call.dispute
    except ts.TypeStoreError as error:
        problem = str(error)
    if problem:
        # The library's advice names its own argument.
        problem = re.sub(r"Abi.for_target\(.*", "--compiler clang", problem)
        raise CompileError(place, f"{place.text} cannot be a C function: {problem}")
    return call


def prototype_of(function: Function) -> ts.FunctionType:
    """C knows nothing of the environment."""
    own = function.signature
    return own.context.function(own.result, own.params[1:])


def call_of(abi: c.Abi, function: Function) -> c.Call:
    return lower_call(abi, prototype_of(function), function.place)


def untyped(symbol: Any) -> Any:
    return ir.FormattedConstant(NULL.type, symbol.get_reference())


def call_by_name(builder: Any, call: c.Call, name: str, arguments: list[Any]) -> Any:
    try:
        callee = declare_c(builder.module, call, name)
    except ts.RedefinitionError:
        # As in C, two files may declare one function with different types.
        callee = untyped(builder.module.globals[name])
    return call_c(builder, call, callee, arguments)


def define_extern(wrapper: Any, abi: c.Abi, function: Function) -> None:
    """Gives `wrapper`, which is the function in LLVM, a body that calls C."""
    own = data.lower_call(function.signature, abi.layout)
    builder = ir.IRBuilder(wrapper.append_basic_block())
    _, *arguments = parameters_c(builder, own)
    result = call_by_name(builder, call_of(abi, function), function.c_name, arguments)
    return_c(builder, own, result)


def define_for_c(target: Any, abi: c.Abi, function: Function, name: str) -> Any:
    """The C function of this name that calls `target`, which is the function in LLVM."""
    call, own = call_of(abi, function), data.lower_call(function.signature, abi.layout)
    bridge = declare_c(target.module, call, name)
    if not bridge.blocks:
        builder = ir.IRBuilder(bridge.append_basic_block())
        result = call_c(builder, own, target, [NULL, *parameters_c(builder, call)])
        return_c(builder, call, result)
    return bridge
