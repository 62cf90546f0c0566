"""How a GPU holds the toy's types."""

from __future__ import annotations

from functools import cache

import typestore as ts
from toy.toy_types import LAYOUT, Closure, as_struct

BUFFER_LAYOUT = ts.BufferLayout("std430")
_MAX_BYTES = 2**31


@cache
def why_not_on_gpu(of: ts.Type) -> str | None:
    if isinstance(of, Closure):
        return "a closure"
    if isinstance(of, ts.PointerType):
        return "a pointer"
    if reason := next(filter(None, map(why_not_on_gpu, (as_struct(of) or of).children)), None):
        return reason
    if LAYOUT.alloc_size(of) == 0:
        return "an empty array, struct or tuple"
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
