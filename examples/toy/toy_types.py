"""Stage 3: the toy's types, which are typestore's own. To compare two is to ask `is`."""

from __future__ import annotations

from collections.abc import Sequence

import typestore as ts
from toy.lexer import CompileError, Token
from toy.parser import Node

LAYOUT = ts.DataLayout.host()
MAX_COPIED_BYTES = 16_384


def builtin_types(ctx: ts.Context) -> dict[str, ts.Type]:
    named = {"int": ctx.i64, "float": ctx.f64, "bool": ctx.i1, "f32": ctx.f32}
    return {**named, "i8": ctx.i8, "i16": ctx.i16, "i32": ctx.i32}


def signature(result: ts.Type, params: Sequence[ts.Type]) -> ts.FunctionType:
    """Every function takes an environment first, so that any function can be a closure."""
    ctx = result.context
    return ctx.function(result, [ctx.ptr, *params])


def closure_type(function: ts.FunctionType) -> ts.StructType:
    ctx = function.context
    return ctx.literal([ctx.pointer(function), ctx.ptr])


def closure_signature(of: ts.Type) -> ts.FunctionType | None:
    """No tuple can be taken for a closure, since the toy cannot spell a function pointer."""
    first = of.body[0] if isinstance(of, ts.StructType) and of.body else None
    pointee = first.pointee if isinstance(first, ts.PointerType) else None
    return pointee if isinstance(pointee, ts.FunctionType) else None


def is_number(of: ts.Type) -> bool:
    return isinstance(of, ts.IntegerType | ts.FloatType) and of.width > 1


def resolve(ctx: ts.Context, node: Node) -> ts.Type:
    """The type that a node spells. Every struct was declared first, so order does not matter."""
    parts = [resolve(ctx, part) for part in node.parts]
    match node.kind:
        case "none":
            return ctx.void
        case "pointer":
            return ctx.pointer(parts[0])
        case "tuple":
            return parts[0] if len(parts) == 1 else ctx.literal(parts)
        case "array":
            return ctx.array(parts[0], integer(node.token))
        case "closure":
            return closure_type(signature(parts[0], parts[1:]))
    found = builtin_types(ctx).get(node.token.text) or ctx.structs.get(node.token.text)
    if found is None:
        raise CompileError(node.token, f"there is no type called {node.token.text}")
    return found


def integer(token: Token) -> int:
    if len(token.text) > 30 or int(token.text) >= 2**63:
        raise CompileError(token, "this number is too large")
    return int(token.text)


def size_of(of: ts.Type, place: Token) -> int:
    """Also the check for use by value. The library's message has the path to the cause."""
    try:
        size = LAYOUT.alloc_size(of)
    except (ts.UnsizedTypeError, ts.LimitError) as error:
        raise CompileError(place, f"{show(of)} cannot be used by value: {error}") from None
    return size


def check_copyable(of: ts.Type, place: Token) -> None:
    """LLVM moves an aggregate one scalar at a time, and aborts on a very large one."""
    if size_of(of, place) > MAX_COPIED_BYTES:
        raise CompileError(place, f"{show(of)} is too large to copy; use a pointer to it")


def show(of: ts.Type) -> str:
    """A type as the toy spells it."""
    if function := closure_signature(of):
        result = "" if function.result is of.context.void else f" -> {show(function.result)}"
        return f"fn({', '.join(map(show, function.params[1:]))}){result}"
    if isinstance(of, ts.StructType):
        return of.name or f"({', '.join(map(show, of.body))})"
    if isinstance(of, ts.ArrayType):
        return f"[{of.count}]{show(of.element)}"
    if isinstance(of, ts.PointerType):
        return f"*{show(of.pointee)}" if of.pointee else "null"
    names = {builtin: name for name, builtin in builtin_types(of.context).items()}
    return names.get(of, "nothing")
