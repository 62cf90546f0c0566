"""How a GPU holds the toy's types."""

from __future__ import annotations

from functools import cache

import typestore as ts
from toy.toy_types import Closure, Instance, Slice
from typestore import c, data

BUFFER_LAYOUT = ts.BufferLayout("std430")
_MAX_BYTES = 2**31


def as_struct(of: ts.Type) -> ts.StructType | None:
    """The LLVM struct that has the fields of a struct, a tuple or a generic struct."""
    held = of.lower() if isinstance(of, Instance) else of
    return held if isinstance(held, ts.StructType) else None


def position_of(of: ts.Type, path: str) -> int:
    """SPIR-V selects a field by its position."""
    struct = as_struct(of)
    return struct.field(path).index if struct and not struct.is_literal else int(path)


@cache
def why_not_on_gpu(of: ts.Type) -> str | None:
    match as_struct(of) or of:
        case Closure():
            return "a closure"
        case Slice():
            return "a slice"
        case Instance():
            return "an enum"
        case data.Int():
            return "an unsigned integer"
        case c.Pointer() | data.Ref() | ts.PointerType():
            return "a pointer"
        case _ if isinstance(of, c.CType | data.Vector):
            return "a type from a header"
        case ts.StructType(body=()) | ts.ArrayType(count=0):
            return "an empty array, struct or tuple"
    if reason := next(filter(None, map(why_not_on_gpu, (as_struct(of) or of).children)), None):
        return reason
    return "2 GiB or more" if BUFFER_LAYOUT.alloc_size(on_gpu(of)) >= _MAX_BYTES else None


@cache
def on_gpu(of: ts.Type) -> ts.Type:
    """A buffer has no `bool`, no packing and, in `wgpu`, no `i8` or `i16`: those become `i32`."""
    ctx = of.context
    if struct := as_struct(of):
        return ctx.literal([on_gpu(field) for field in struct.body])
    if isinstance(of, ts.ArrayType):
        return ctx.array(on_gpu(of.element), of.count)
    return ctx.i32 if isinstance(of, ts.IntegerType) and of.width < 32 else of
