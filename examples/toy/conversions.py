"""Stage 5: when a value of one type can stand for one of another."""

from __future__ import annotations

import typestore as ts
from toy.alignment import is_packed_member
from toy.emitter import Emitter
from toy.lexer import CompileError, Token
from toy.ssa import Address, Aggregate, CallbackAddress, Constant, Function, Literal, Value
from toy.toy_types import Closure, category, is_number, points_at, show
from typestore import c, data

_NUMBERS = ("integer", "float", "boolean")


class ConversionEmitter(Emitter):
    def integer(self, number: int, place: Token) -> Value:
        """A literal is an `int`, unless only a `u64` can hold it."""
        of = self.ctx.i64 if number < 2**63 else data.Int(self.ctx, 64, signed=False)
        return self._number(number, of, place)

    def convert(self, value: Value, wanted: ts.Type, place: Token) -> Value:
        """The conversions that need no `as`."""
        if value.type is wanted:
            return value
        match value, wanted:
            case Literal(), c.Pointer() if value.type is self.ctx.ptr:
                return Literal(wanted)
            case Value(type=Closure() as given), c.Pointer(pointee=c.Function() as prototype):
                if self._can_call(prototype, given):
                    return _callback(value, wanted, place)
            case Literal(value=int(number) | float(number)), _ if value.type is not self.ctx.i1:
                if category(wanted, self.layout) == "float":
                    return self._number(float(number), wanted, place)
                if category(wanted, self.layout) == "integer" and isinstance(number, int):
                    return self._number(number, wanted, place)
        if self._fits(value.type, wanted):
            return self.cast(value, wanted, place)
        raise CompileError(place, f"expected {show(wanted)}, found {show(value.type)}")

    def common_type(self, left: Value, right: Value) -> ts.Type:
        """A literal takes the type of the other side, and so does a reference."""
        is_loose = left.type in (self.ctx.i64, self.ctx.ptr) or not isinstance(right, Literal)
        gives_way = (isinstance(left, Literal) and is_loose) or isinstance(left.type, data.Ref)
        return right.type if gives_way else left.type

    def cast(self, value: Value, to: ts.Type, place: Token) -> Value:
        if value.type is to:
            return value
        source, target = category(value.type, self.layout), category(to, self.layout)
        if source == target == "pointer":
            needs_align = isinstance(to, data.Ref) and not isinstance(value, Literal)
            if needs_align and points_at(value.type) and is_packed_member(value, self.layout):
                raise CompileError(
                    place, f"this lies in a packed struct, and a {show(to)} must be aligned"
                )
            if isinstance(value, Literal):
                if isinstance(to, data.Ref) and value.value is None:
                    raise CompileError(place, f"a {show(to)} cannot be null")
                return Literal(to, value.value)
            if isinstance(value, Constant):
                return Address(to, value, "")
        elif source == target == "boolean":
            if isinstance(value, Literal):
                return Literal(to, value.value)
        elif not (source in _NUMBERS and is_number(to, self.layout)):
            raise CompileError(place, f"{show(value.type)} cannot be cast to {show(to)}")
        return self.add("cast", to, value)

    def _number(self, number: float, of: ts.Type, place: Token) -> Value:
        try:
            self.layout.pack(of, number)
        except ts.InvalidValueError:
            raise CompileError(place, f"{number} does not fit in {show(of)}") from None
        return Literal(of, number)

    def _fits(self, given: ts.Type, wanted: ts.Type) -> bool:
        """Whether the bits of the one can be read as the other."""
        if isinstance(given, c.Pointer | data.Ref) and isinstance(wanted, c.Pointer):
            pointees = given.pointee, wanted.pointee
            return c.Scalar(self.ctx, "void") in pointees or self._are_alike(*pointees)
        return self._are_alike(given, wanted)

    def _are_alike(self, *pair: ts.Type) -> bool:
        """One of C's numbers is like any number of its size and sign, on this target."""
        if all(isinstance(it, c.Pointer) for it in pair):
            return self._fits(*pair)
        is_from_c = any(isinstance(it, c.Scalar | c.Enum) for it in pair)
        if is_from_c and all(category(it, self.layout) in _NUMBERS for it in pair):
            a, b = map(self.layout.type_layout, pair)
            return (a.category, a.size, a.is_signed) == (b.category, b.size, b.is_signed)
        return pair[0] is pair[1] or {*pair} == {self.ctx.void, c.Scalar(self.ctx, "void")}

    def _can_call(self, prototype: c.Function, function: Closure) -> bool:
        if prototype.variadic or len(prototype.params) != len(function.params):
            return False
        given, wanted = (function.result, *prototype.params), (prototype.result, *function.params)
        return all(map(self._fits, given, wanted))


def _callback(closure: Value, wanted: ts.Type, place: Token) -> Value:
    match closure:
        case Aggregate(items={"code": Function() as function}):
            return CallbackAddress(wanted, function)
    raise CompileError(
        place,
        "C cannot call a closure; pass a function's name, or a `fn(...) { ... }` that "
        "uses no outer local variable",
    )
