"""The toy's types. All are typestore types, so two of them are equal only if they are one object.

Numbers, pointers, arrays, tuples and structs are LLVM's. The others are kinds of the toy's own.
"""

from __future__ import annotations

from collections.abc import Sequence

import typestore as ts
from toy.lexer import CompileError, Token
from typestore.kinds import Identified, Parametric

LAYOUT = ts.DataLayout.host()
MAX_COPIED_BYTES = 16_384


class Closure(Parametric, kind="toy.closure"):
    """`fn(params) -> result`. It is stored as the addresses of a function and an environment."""

    result: ts.Type
    params: tuple[ts.Type, ...]

    def lower(self) -> ts.StructType:
        ctx = self.context
        return ctx.literal([ctx.pointer(signature(self.result, self.params)), ctx.ptr])


class Callback(Parametric, kind="toy.callback"):
    """A function as a parameter of an `extern fn`. C takes only an address, and no environment."""

    function: Closure

    def lower(self) -> ts.Type:
        return self.context.ptr


class TypeParameter(Parametric, kind="toy.parameter"):
    """The `T` in `struct List<T> { ... }`."""

    name: str


# Whether the struct is packed, and the name and type of each field.
_Body = tuple[bool, tuple[tuple[str, ts.Type], ...]]


class GenericStruct(Identified[_Body], kind="toy.struct"):
    """A template such as `List<T>`, or an instance of it such as `List<int>`."""

    name: str
    args: tuple[ts.Type, ...]

    def lower(self) -> ts.StructType | None:
        """An instance is stored as a named struct, since only a named one can point to itself."""
        if self.body is None or isinstance(self.args[0], TypeParameter):
            return None
        packed, fields = self.body
        names, types = [name for name, _ in fields], [of for _, of in fields]
        return self.context.define(show(self), types, packed=packed, field_names=names)


def builtin_types(ctx: ts.Context) -> dict[str, ts.Type]:
    named = {"int": ctx.i64, "float": ctx.f64, "bool": ctx.i1, "f32": ctx.f32}
    return {**named, "i8": ctx.i8, "i16": ctx.i16, "i32": ctx.i32}


def signature(result: ts.Type, params: Sequence[ts.Type]) -> ts.FunctionType:
    """Every function takes an environment first, so that any function can be a closure."""
    ctx = result.context
    return ctx.function(result, [ctx.ptr, *params])


def closure_type(function: ts.FunctionType) -> Closure:
    return Closure(function.context, function.result, function.params[1:])


def as_struct(of: ts.Type) -> ts.StructType | None:
    """The LLVM struct that has the fields of a struct, a tuple or a generic struct."""
    if isinstance(of, GenericStruct):
        return of.lower()
    return of if isinstance(of, ts.StructType) else None


def is_number(of: ts.Type) -> bool:
    return isinstance(of, ts.IntegerType | ts.FloatType) and of.width > 1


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
    match of:
        case Closure(result=result, params=params):
            returns = "" if result is of.context.void else f" -> {show(result)}"
            return f"fn({', '.join(map(show, params))}){returns}"
        case Callback():
            return f"extern {show(of.function)}"
        case GenericStruct(name=name, args=args):
            return f"{name}<{', '.join(map(show, args))}>"
        case TypeParameter():
            return of.name
        case ts.StructType():
            return of.name or f"({', '.join(map(show, of.body))})"
        case ts.ArrayType():
            return f"[{of.count}]{show(of.element)}"
        case ts.PointerType():
            return f"*{show(of.pointee)}" if of.pointee else "null"
    names = {builtin: name for name, builtin in builtin_types(of.context).items()}
    return names.get(of, "nothing")
