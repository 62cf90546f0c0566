"""Stage 5: elements and slices. Each takes the address of an array, or of a slice."""

from __future__ import annotations

import typestore as ts
from toy.conversions import ConversionEmitter
from toy.lexer import CompileError, Token
from toy.ssa import Address, Constant, Literal, Value, pointee
from toy.toy_types import Slice, category, show, size_of, usize
from typestore import data

# A value, and the place to blame for it.
Index = tuple[Value, Token]


class SliceEmitter(ConversionEmitter):
    def length(self, base: Value, place: Token) -> Value:
        of, int_ = pointee(base), self.ctx.i64
        if isinstance(of, Slice):
            stored = self.load(self.field_address(base, "length", usize(self.ctx)), place)
            return self.cast(stored, int_, place)
        self._element_type(of, place)
        if (count := self.layout.type_layout(of).count) is None:
            raise CompileError(place, f"{show(of)} has no length")
        return Literal(int_, count)

    def element(self, base: Value, index: Index, place: Token) -> Value:
        of = pointee(base)
        result = self.pointer_to(self._element_type(of, place), place)
        position = self._position(index)
        if isinstance(of, Slice):
            self.add(
                "check", self.ctx.void, position, self.length(base, place), detail="<", at=place
            )
            return self._offset(base, position, place)
        count = self.layout.type_layout(of).count
        if (known := _known(index[0])) is not None and count is not None:
            if not 0 <= known < count:
                raise CompileError(index[1], f"{show(of)} has no element {known}")
            if isinstance(base, Constant):
                return Address(result, base, str(known))
        return self.add("element", result, base, position)

    def slice(self, base: Value, low: Index | None, high: Index | None, place: Token) -> Value:
        """`base[low:high]`. It is a constant if all three are."""
        ctx, of = self.ctx, pointee(base)
        element, length = self._element_type(of, place), self.length(base, place)
        start = self._position(low) if low else Literal(ctx.i64, 0)
        stop = self._position(high) if high else length
        for lesser, greater in ((stop, length), (start, stop)):
            a, b = _known(lesser), _known(greater)
            if a is None or b is None:
                self.add("check", ctx.void, lesser, greater, detail="<=", at=place)
            elif not 0 <= a <= b:
                raise CompileError(place, f"this slice of {show(of)} needs 0 <= {a} <= {b}")
        first, last, items = _known(start), _known(stop), data.Ref(ctx, element)
        if isinstance(of, Slice) or first is None or last is None:
            count: Value = self.add("arithmetic", ctx.i64, stop, start, detail="-")
            count, address = self.cast(count, usize(ctx), place), self._offset(base, start, place)
        else:
            count = self.convert(Literal(ctx.i64, last - first), usize(ctx), place)
            is_inside = first < last and first < (_known(length) or 0)
            address = self.element(base, (start, place), place) if is_inside else base
        parts = {"items": self.cast(address, items, place), "length": count}
        return self.aggregate(Slice(ctx, element), parts)

    def _offset(self, base: Value, position: Value, place: Token) -> Value:
        of = pointee(base)
        items = data.Ref(self.ctx, self._element_type(of, place))
        if isinstance(of, Slice):
            first = self.load(self.field_address(base, "items", items), place)
        else:
            first = self.cast(base, items, place)
        return self.add("offset", items, first, position)

    def _element_type(self, of: ts.Type, place: Token) -> ts.Type:
        if isinstance(of, Slice):
            size_of(of.element, self.layout, place)
            return of.element
        found = self.layout.type_layout(of)
        if found.category != "array" or found.element is None:
            raise CompileError(place, f"expected an array or a slice, found {show(of)}")
        return found.element

    def _position(self, index: Index) -> Value:
        value, place = index
        if category(value.type, self.layout) != "integer":
            raise CompileError(place, f"expected an integer, found {show(value.type)}")
        return self.cast(value, self.ctx.i64, place)


def _known(value: Value) -> int | None:
    return value.value if isinstance(value, Literal) and isinstance(value.value, int) else None
