"""Stage 7, calls to and from C. `typestore.c` knows how this machine's C passes each value.

An `extern fn` becomes an ordinary toy function that calls the C one. A toy function that is passed
to C gets a C function that calls it.
"""

from __future__ import annotations

from functools import cache
from typing import Any

from llvmlite import ir

import typestore as ts
from toy.lexer import CompileError, Token
from toy.toy_types import LAYOUT, Callback, Closure, as_struct, builtin_types, show
from typestore import c
from typestore.interop.llvmlite import (
    call_c,
    declare_c,
    gep,
    parameters_c,
    return_c,
    to_llvmlite,
)

_SCALARS = {
    "bool": "_Bool",
    "i8": "signed char",
    "i16": "short",
    "i32": "int",
    "int": "long long",
    "f32": "float",
    "float": "double",
}


def check_extern(function: Closure, place: Token) -> None:
    try:
        _lower(function)
    except (ts.UnsupportedTypeError, ts.UnsizedTypeError, ts.LimitError) as error:
        raise CompileError(place, f"{place.text} cannot be a C function: {error}") from None


def define_extern(wrapper: Any, function: Closure, name: str) -> None:
    """Gives the toy function `wrapper` a body that calls the C function `name`."""
    call, module = _lower(function), wrapper.module
    builder = ir.IRBuilder(wrapper.append_basic_block())
    if name in module.globals:
        # The backend has declared it for its own use, maybe with other types.
        callee = gep(builder, function.context.i8, module.globals[name], [0])
    else:
        callee = declare_c(module, call, name)
    given = zip(wrapper.args[1:], function.params, strict=True)
    result = call_c(builder, call, callee, [_to_c(builder, *it) for it in given])
    if function.result is function.context.void:
        builder.ret_void()
    else:
        builder.ret(_from_c(builder, result, function.result))


def define_callback(target: Any, function: Closure) -> Any:
    """The C function that calls the toy function `target`."""
    call = _lower(function)
    callback = declare_c(target.module, call, f"callback.{target.name}")
    if not callback.blocks:
        builder = ir.IRBuilder(callback.append_basic_block())
        given = zip(parameters_c(builder, call), function.params, strict=True)
        no_environment = ir.PointerType()(None)
        result = builder.call(target, [no_environment, *[_from_c(builder, *it) for it in given]])
        is_void = function.result is function.context.void
        return_c(builder, call, None if is_void else _to_c(builder, result, function.result))
    return callback


def _to_c(builder: Any, value: Any, of: ts.Type) -> Any:
    """The library takes a struct as its address, and a `_Bool` as an `i8`."""
    if as_struct(of):
        slot = builder.alloca(value.type)
        builder.store(value, slot)
        return slot
    return builder.zext(value, ir.IntType(8)) if of is of.context.i1 else value


def _from_c(builder: Any, value: Any, of: ts.Type) -> Any:
    held = to_llvmlite(of, builder.module.context)
    if as_struct(of):
        return builder.load(gep(builder, of, value, [0]), typ=held, align=1)
    return builder.trunc(value, held) if of is of.context.i1 else value


def _lower(function: Closure) -> c.Call:
    return c.Abi.host().lower_call(_prototype(function))


def _prototype(function: Closure) -> c.Function:
    for of in (function.result, *function.params):
        if isinstance(of, ts.ArrayType):
            raise ts.UnsupportedTypeError(f"C passes no array by value; use *{show(of)}")
    result, params = _c_type(function.result), [_c_type(it) for it in function.params]
    return c.Function(result.context, result, params)


@cache
def _c_context(ctx: ts.Context) -> ts.Context:
    """C's types are kept apart from a file's own, which its importers link."""
    return ts.Context()


@cache
def _c_type(of: ts.Type) -> c.CType:
    """The C type with the same layout."""
    ctx = _c_context(of.context)
    void = c.Scalar(ctx, "void")
    if of is of.context.void:
        return void
    if of in builtin_types(of.context).values():
        return c.Scalar(ctx, _SCALARS[show(of)])
    if isinstance(of, ts.PointerType):
        return c.Pointer(ctx, void)
    if isinstance(of, Callback):
        return c.Pointer(ctx, _prototype(of.function))
    if LAYOUT.alloc_size(of) == 0:
        raise ts.UnsupportedTypeError(f"C has no type of size 0, such as {show(of)}")
    if isinstance(of, ts.ArrayType):
        return c.Array(ctx, _c_type(of.element), of.count)
    struct = as_struct(of)
    if struct is None:
        raise ts.UnsupportedTypeError(f"the closure {show(of)} can only be one of its parameters")
    record = c.Record(ctx, show(of))
    members = [c.Member(it.name or f"_{it.index}", _c_type(it.type)) for it in struct.fields]
    record.define(members, packed=struct.is_packed)
    return record
