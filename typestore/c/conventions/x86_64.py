"""x86-64 System V: Linux and the BSDs.

A value of up to 16 bytes is cut into two *eightbytes*. Each goes in an integer register or an SSE
register, as `eightbytes.py` decides. If the registers that are left cannot take both, the whole
value goes on the stack.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence

import typestore as ts
from typestore.c.contents import contents, only_scalar
from typestore.c.convention import Convention
from typestore.c.conventions.eightbytes import Class, classify, has_data
from typestore.c.lowering import lower
from typestore.c.passing import Passing, Piece


class SystemV(Convention):
    triple = "x86_64-unknown-linux-gnu"
    architectures = ("x86_64", "amd64")
    long_double = "x86_fp80"

    def result(self, t: ts.Type) -> Passing:
        if not self.is_aggregate(t):
            return self.extended(t)
        classes, fp80 = classify(t, self), t.context.f80
        if classes[0] is Class.COMPLEX_X87:
            return Passing(t, "pieces", (Piece(fp80), Piece(fp80, 16)))
        if classes[0] is Class.X87:
            return self.coerced(t, fp80)
        return self.sret(t) if Class.MEMORY in classes else self._in_registers(t, classes)

    def arguments(self, types: Sequence[ts.Type], fixed: int, has_sret: bool) -> list[Passing]:
        free_integers, free_sse, passings = 6 - has_sret, 8, []
        for t in types:
            classes = classify(t, self)
            integers, sse = classes.count(Class.INTEGER), classes.count(Class.SSE)
            fits = Class.MEMORY not in classes and classes[0] not in (Class.X87, Class.COMPLEX_X87)
            fits = fits and integers <= free_integers and sse <= free_sse
            if fits:
                free_integers, free_sse = free_integers - integers, free_sse - sse
            if not self.is_aggregate(t):
                passings.append(self.extended(t))
            elif fits:
                passings.append(self._in_registers(t, classes))
            else:
                passings.append(self._on_the_stack(t, free_integers))
        return passings

    def _on_the_stack(self, t: ts.Type, free_integers: int) -> Passing:
        size, align = contents(t, self).size, max(contents(t, self).align, 8)
        if not free_integers and align == 8 and 0 < size <= 8:
            return self.coerced(t, t.context.integer(8 * size))
        return self.byval(t, align)

    def _in_registers(self, t: ts.Type, classes: tuple[Class, Class]) -> Passing:
        context = t.context
        if classes[1] is Class.SSE_UP:
            whole = context.f128 if only_scalar(t, self) else context.vector(context.f64, 2)
            return self.coerced(t, whole)
        pieces = [
            Piece(self._integer_at(t, at) if it is Class.INTEGER else self._floats_at(t, at), at)
            for it, at in zip(classes, (0, 8), strict=True)
            if it is not Class.NONE
        ]
        if len(pieces) == 2:
            low, high = pieces[0].type, pieces[1].type
            if low is context.i128:
                del pieces[1]
            elif max(self.layout.alloc_size(low), self.layout.abi_align(high)) < 8:
                # In the LLVM struct of both, the second must start at byte 8.
                pieces[0] = Piece(context.f64 if low is context.f32 else context.i64)
        return Passing(t, "pieces" if pieces else "ignored", tuple(pieces))

    def _integer_at(self, t: ts.Type, offset: int) -> ts.Type:
        """The field that is there, if no data follows it in the eightbyte; else all the bytes."""
        context, field = t.context, self._field_at(t, offset)
        if field in (context.ptr, context.i64, context.i128):
            return field
        if field in (context.i8, context.i16, context.i32):
            end = offset + self.layout.alloc_size(field)
            if not has_data(t, self, end, offset + 8):
                return field
        return context.integer(8 * min(contents(t, self).size - offset, 8))

    def _floats_at(self, t: ts.Type, offset: int) -> ts.Type:
        context = t.context
        if self._field_at(t, offset) is not context.f32:
            return context.f64
        second = self._field_at(t, offset + 4) if contents(t, self).size > offset + 4 else None
        if not isinstance(second, ts.FloatType):
            return context.f32
        return context.vector(context.f32, 2) if second is context.f32 else context.f64

    def _field_at(self, t: ts.Type, offset: int) -> ts.Type | None:
        """The scalar of its LLVM type that starts at this offset."""
        held = lower(t, self)
        while True:
            if isinstance(held, ts.StructType) and held.body:
                offsets = self.layout.struct_layout(held).offsets
                index = bisect_right(offsets, offset) - 1
                held, offset = held.body[index], offset - offsets[index]
            elif isinstance(held, ts.ArrayType) and (size := self.layout.alloc_size(held.element)):
                held, offset = held.element, offset % size
            else:
                return None if offset else held
