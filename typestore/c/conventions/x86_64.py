"""x86-64 System V: Linux and the BSDs.

A value of up to 16 bytes is cut into two *eightbytes*. Each goes in an integer register or an SSE
register, as `eightbytes.py` decides. If the registers that are left cannot take both, the whole
value goes on the stack.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from typing import ClassVar

import typestore as ts
from typestore.c.contents import contents, only_scalar
from typestore.c.convention import Convention
from typestore.c.conventions.eightbytes import Class, classify, has_data
from typestore.c.lowering import fields_of, lower
from typestore.c.model import DataModel
from typestore.c.passing import Passing, Piece
from typestore.kinds import memoized


class SystemV(Convention):
    triple = "x86_64-unknown-linux-gnu"
    architectures: ClassVar[tuple[str, ...]] = ("x86_64", "amd64")
    long_double = "x86_fp80"

    def result(self, t: ts.Type) -> Passing:
        if not self.is_aggregate(t):
            return self.extended(t)
        classes, fp80 = classify(t, self), t.context.f80
        if classes[0] is Class.COMPLEX_X87:
            return Passing(t, "pieces", (Piece(fp80), Piece(fp80, 16)))
        if classes[0] is Class.X87:
            return self.coerced(t, fp80)
        return self.sret(t) if Class.MEMORY in classes else _in_registers(t, self)

    def arguments(self, types: Sequence[ts.Type], fixed: int, has_sret: bool) -> list[Passing]:
        free_integers, free_sse, passings = 6 - has_sret, 8, []
        for t in types:
            classes = classify(t, self)
            integers, sse = classes.count(Class.INTEGER), classes.count(Class.SSE)
            fits = Class.MEMORY not in classes and classes[0] not in (Class.X87, Class.COMPLEX_X87)
            if fits and integers == 1 and contents(t, self).size == 16:
                # An unnamed `__int128` bit-field has no class, but makes clang pass an `i128`.
                is_pair = _in_registers(t, self).pieces[0].type is t.context.i128
                integers, sse = (2, 0) if is_pair else (integers, sse)
            fits = fits and integers <= free_integers and sse <= free_sse
            if fits:
                free_integers, free_sse = free_integers - integers, free_sse - sse
            if not self.is_aggregate(t):
                passings.append(self.extended(t))
            elif fits:
                passings.append(_in_registers(t, self))
            else:
                passings.append(self._on_the_stack(t, free_integers))
        return passings

    def _on_the_stack(self, t: ts.Type, free_integers: int) -> Passing:
        size, align = contents(t, self).size, max(contents(t, self).align, 8)
        if not free_integers and align == 8 and 0 < size <= 8:
            return self.coerced(t, t.context.integer(8 * size))
        return self.byval(t, align)


@memoized
def _in_registers(t: ts.Type, model: DataModel) -> Passing:
    context, layout, classes = t.context, model.layout, classify(t, model)
    if classes[1] is Class.SSE_UP:
        whole = context.f128 if only_scalar(t, model) else context.vector(context.f64, 2)
        return Passing(t, "pieces", (Piece(whole),))
    is_array = contents(t, model).category == "array"
    fields = [Piece(lower(t, model))] if is_array else fields_of(t, model)[0]
    pieces = [
        Piece((_integer_at if it is Class.INTEGER else _floats_at)(t, model, fields, at), at)
        for it, at in ((classes[0], 0), (classes[1], 8))
        if it is not Class.NONE
    ]
    if len(pieces) == 2:
        low, high = pieces[0].type, pieces[1].type
        if low is context.i128:
            del pieces[1]
        elif layout.alloc_size(low) < 8 and layout.abi_align(high) < 8:
            # In the LLVM struct of both, the second must start at byte 8.
            pieces[0] = Piece(context.f64 if low is context.f32 else context.i64)
    return Passing(t, "pieces" if pieces else "ignored", tuple(pieces))


def _integer_at(t: ts.Type, model: DataModel, fields: list[Piece], offset: int) -> ts.Type:
    """The field that is there, if no data follows it in the eightbyte; else all the bytes."""
    context, field = t.context, _field_at(fields, model.layout, offset)
    if field in (context.ptr, context.i64, context.i128):
        return field
    if field in (context.i8, context.i16, context.i32):
        end = offset + model.layout.alloc_size(field)
        if not has_data(t, model, end, offset + 8):
            return field
    return context.integer(8 * min(contents(t, model).size - offset, 8))


def _floats_at(t: ts.Type, model: DataModel, fields: list[Piece], offset: int) -> ts.Type:
    context = t.context
    if _field_at(fields, model.layout, offset) is not context.f32:
        return context.f64
    has_room = contents(t, model).size > offset + 4
    second = _field_at(fields, model.layout, offset + 4) if has_room else None
    if not isinstance(second, ts.FloatType):
        return context.f32
    return context.vector(context.f32, 2) if second is context.f32 else context.f64


def _field_at(fields: list[Piece], layout: ts.Layout, offset: int) -> ts.Type | None:
    """The scalar of its LLVM type that starts at this offset."""
    held, start = [it for it in fields if it.offset <= offset][-1]
    offset -= start
    while True:
        if isinstance(held, ts.StructType) and held.body:
            offsets = layout.struct_layout(held).offsets
            index = bisect_right(offsets, offset) - 1
            held, offset = held.body[index], offset - offsets[index]
        elif isinstance(held, ts.ArrayType) and (size := layout.alloc_size(held.element)):
            held, offset = held.element, offset % size
        else:
            return None if offset else held
