"""x86-64 System V: Linux and the BSDs.

A value of up to 16 bytes is cut into two *eightbytes*. Each goes in an integer register or an SSE
register, as `eightbytes.py` decides. If the registers that are left cannot take both, the whole
value goes on the stack.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence

import typestore as ts
from typestore.c.convention import BARE_METAL, UNIX, Convention, is_aggregate
from typestore.c.conventions.eightbytes import Class, classify, has_data
from typestore.c.lowering import lower
from typestore.c.passing import Passing, Piece
from typestore.c.types import CType


class SystemV(Convention):
    triple = "x86_64-unknown-linux-gnu"
    spellings = rf"(x86_64|amd64)-({UNIX}|{BARE_METAL})"
    long_double = "x86_fp80"

    def result(self, t: CType) -> Passing:
        if not is_aggregate(t):
            return self.extended(t)
        classes, fp80 = classify(self, t), self.context.f80
        if classes[0] is Class.COMPLEX_X87:
            return Passing(t, "pieces", (Piece(fp80), Piece(fp80, 16)))
        if classes[0] is Class.X87:
            return self.coerced(t, fp80)
        return self.sret(t) if Class.MEMORY in classes else self._in_registers(t, classes)

    def arguments(self, types: Sequence[CType], fixed: int, has_sret: bool) -> list[Passing]:
        free_integers, free_sse, passings = 6 - has_sret, 8, []
        for t in types:
            classes = classify(self, t)
            integers, sse = classes.count(Class.INTEGER), classes.count(Class.SSE)
            fits = integers + sse + classes.count(Class.NONE) == 2
            fits = fits and integers <= free_integers and sse <= free_sse
            if fits:
                free_integers, free_sse = free_integers - integers, free_sse - sse
            if not is_aggregate(t):
                passings.append(self.extended(t))
            elif fits:
                passings.append(self._in_registers(t, classes))
            else:
                passings.append(self._on_the_stack(t, free_integers))
        return passings

    def _on_the_stack(self, t: CType, free_integers: int) -> Passing:
        size, align = self.size_of(t), max(self.align_of(t), 8)
        if not free_integers and align == 8 and 0 < size <= 8:
            return self.coerced(t, self.context.integer(8 * size))
        return self.byval(t, align)

    def _in_registers(self, t: CType, classes: tuple[Class, Class]) -> Passing:
        context = self.context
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

    def _integer_at(self, t: CType, offset: int) -> ts.Type:
        """The field that is there, if no data follows it in the eightbyte; else all the bytes."""
        context, field = self.context, self._field_at(t, offset)
        if field in (context.ptr, context.i64, context.i128):
            return field
        if field in (context.i8, context.i16, context.i32):
            end = offset + self.layout.alloc_size(field)
            if not has_data(self, t, end, offset + 8):
                return field
        return context.integer(8 * min(self.size_of(t) - offset, 8))

    def _floats_at(self, t: CType, offset: int) -> ts.Type:
        context = self.context
        if self._field_at(t, offset) is not context.f32:
            return context.f64
        second = self._field_at(t, offset + 4) if self.size_of(t) > offset + 4 else None
        if not isinstance(second, ts.FloatType):
            return context.f32
        return context.vector(context.f32, 2) if second is context.f32 else context.f64

    def _field_at(self, t: CType, offset: int) -> ts.Type | None:
        """The scalar of its LLVM type that starts at this offset."""
        held = lower(self, t)
        while True:
            if isinstance(held, ts.StructType) and held.body:
                offsets = self.layout.struct_layout(held).offsets
                index = bisect_right(offsets, offset) - 1
                held, offset = held.body[index], offset - offsets[index]
            elif isinstance(held, ts.ArrayType) and (size := self.layout.alloc_size(held.element)):
                held, offset = held.element, offset % size
            else:
                return None if offset else held
