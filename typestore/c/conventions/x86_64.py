"""x86-64 System V: every system but Windows.

A value of up to 16 bytes is cut into two *eightbytes*. Each goes in an integer register or an SSE
register, as `eightbytes.py` decides. If the registers that are left cannot take both, the whole
value goes on the stack.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace

from typestore.c.contents import AGGREGATES, contents, only_scalar
from typestore.c.conventions.eightbytes import ByEightbytes, Class, Classes, classify, has_data
from typestore.c.data_models import DataModel
from typestore.c.features import WIDE_VECTOR, features
from typestore.c.lowering import fields_of, lower
from typestore.c.passing import Passing, Piece
from typestore.errors import UnsupportedTypeError
from typestore.kinds import memoized
from typestore.layout.base import Layout
from typestore.types.structs import StructType
from typestore.types.types import ArrayType, FloatType, Type, VectorType


@dataclass(frozen=True, eq=False)
class SystemV(ByEightbytes):
    has_avx: bool = False

    def result(self, t: Type) -> Passing:
        classes, fp80 = self._classify(t), t.context.f80
        if not self.is_aggregate(t):
            is_coerced = self._is_small_vector(t) and Class.MEMORY not in classes
            return _in_registers(t, self) if is_coerced else self.extended(t)
        if classes[0] is Class.COMPLEX_X87:
            return self.as_fields(t)
        if classes[0] is Class.X87:
            return self.coerced(t, fp80)
        return self.sret(t) if Class.MEMORY in classes else _in_registers(t, self)

    def arguments(self, types: Sequence[Type], fixed: int, has_sret: bool) -> list[Passing]:
        free_integers, free_sse, passings = 6 - has_sret, 8, []
        for t in types:
            classes, found = self._classify(t), self.contents(t)
            integers, sse = classes.count(Class.INTEGER), classes.count(Class.SSE)
            fits = Class.MEMORY not in classes and classes[0] not in (Class.X87, Class.COMPLEX_X87)
            if fits and integers == 1 and found.size == 16:
                # An unnamed `__int128` bit-field has no class, but makes clang pass an `i128`.
                is_pair = _in_registers(t, self).pieces[0].type is t.context.i128
                integers, sse = (2, 0) if is_pair else (integers, sse)
            fits = fits and integers <= free_integers and sse <= free_sse
            if fits:
                free_integers, free_sse = free_integers - integers, free_sse - sse
            is_odd_vector = found.category == "vector" and found.size != 16
            if found.category not in AGGREGATES and not is_odd_vector:
                passings.append(self.extended(t))
            elif fits:
                passings.append(_in_registers(t, self))
            else:
                passings.append(self._on_the_stack(t, free_integers))
        return passings

    def with_every_byte(self, passing: Passing) -> Passing:
        """clang picks a union's floats by one member, though another may have data after them."""
        model, double, pieces = self.model, passing.type.context.f64, list(passing.pieces)
        for index, (held, offset) in enumerate(pieces):
            if isinstance(held, FloatType | VectorType):
                end = offset + model.layout.store_size(held)
                if end < offset + 8 and has_data(passing.type, model, end, offset + 8):
                    pieces[index] = Piece(double, offset)
        return passing if (*pieces,) == passing.pieces else replace(passing, pieces=(*pieces,))

    def _classify(self, t: Type) -> Classes:
        if self.has_avx and self.contents(t).size == 32 and WIDE_VECTOR in features(t, self.model):
            raise UnsupportedTypeError(
                f"{t:.80} may go in an AVX register on {self.model.triple}, and typestore has no "
                "rule for those; pass a pointer"
            )
        return classify(t, self)

    def _is_small_vector(self, t: Type) -> bool:
        found = self.contents(t)
        return found.category == "vector" and found.size < 16

    def _on_the_stack(self, t: Type, free_integers: int) -> Passing:
        size, align = self.contents(t).size, max(self.contents(t).align, 8)
        if not free_integers and align == 8 and 0 < size <= 8:
            return self.as_integer(t)
        return self.byval(t, align)


@memoized
def _in_registers(t: Type, rules: SystemV) -> Passing:
    context, model, classes = t.context, rules.model, classify(t, rules)
    layout = model.layout
    if classes[1] is Class.SSE_UP:
        scalar = only_scalar(t, model)
        whole = context.vector(context.f64, 2) if scalar is None else lower(scalar, model)
        return Passing(t, "pieces", (Piece(whole),))
    has_fields = contents(t, model).category not in ("array", "vector")
    fields = fields_of(t, model)[0] if has_fields else [Piece(lower(t, model))]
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
            pieces[0] = Piece(context.f64 if classes[0] is Class.SSE else context.i64)
    return Passing(t, "pieces" if pieces else "ignored", tuple(pieces))


def _integer_at(t: Type, model: DataModel, fields: list[Piece], offset: int) -> Type:
    """The field that is there, if no data follows it in the eightbyte; else all the bytes."""
    context, field = t.context, _field_at(fields, model.layout, offset)
    if field in (context.ptr, context.i64, context.i128):
        return field
    if field in (context.i8, context.i16, context.i32):
        end = offset + model.layout.alloc_size(field)
        if not has_data(t, model, end, offset + 8):
            return field
    return context.integer(8 * min(contents(t, model).size - offset, 8))


def _floats_at(t: Type, model: DataModel, fields: list[Piece], offset: int) -> Type:
    """The small floats that its LLVM type has in this eightbyte, or else a `double`."""
    context, room = t.context, contents(t, model).size - offset
    halves = (context.f16, context.bf16)

    def float_at(start: int) -> Type | None:
        field = _field_at(fields, model.layout, offset + start) if start < room else None
        return field if isinstance(field, FloatType) else None

    first, last = float_at(0), float_at(4)
    if first is context.f128:  # Half of one, in a union. clang 22 takes it for an integer.
        return context.i64
    if first is not context.f32 and first not in halves:
        return context.f64
    second = (float_at(2) if first in halves else None) or last
    if second is None:
        return first
    if first in halves and second in halves:
        return context.vector(first, 2 if last is None else 4)
    if first in halves or second in halves:
        return context.vector(context.f16, 4)
    return context.vector(context.f32, 2) if second is context.f32 else context.f64


def _field_at(fields: list[Piece], layout: Layout, offset: int) -> Type | None:
    """The scalar of its LLVM type that starts at this offset."""
    held, start = [it for it in fields if it.offset <= offset][-1]
    offset -= start
    while True:
        if isinstance(held, StructType) and held.body:
            offsets = layout.struct_layout(held).offsets
            index = bisect_right(offsets, offset) - 1
            held, offset = held.body[index], offset - offsets[index]
        elif isinstance(held, ArrayType) and (size := layout.alloc_size(held.element)):
            held, offset = held.element, offset % size
        else:
            return None if offset else held
