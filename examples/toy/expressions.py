"""Stage 5: expressions to SSA, checking their types on the way."""

from __future__ import annotations

import typestore as ts
from toy.emitter import Emitter
from toy.lexer import CompileError, Token
from toy.parser import Node, integer
from toy.ssa import Address, Constant, Function, Literal, Value, pointee
from toy.structs import resolve
from toy.toy_types import (
    Closure,
    as_struct,
    check_copyable,
    closure_type,
    is_number,
    show,
    size_of,
)


class ExpressionEmitter(Emitter):
    def closure(self, node: Node) -> Value:
        """A closure has statements in it, so the emitter of statements provides this."""
        raise NotImplementedError

    def typed(self, node: Node, wanted: ts.Type) -> Value:
        return self.convert(self.value(node, wanted), wanted, node.token)

    def value(self, node: Node, hint: ts.Type | None = None) -> Value:
        """`hint` is the type that is wanted, which the items of a tuple or an array take on."""
        ctx, token = self.ctx, node.token
        match node.kind, node.parts:
            case "int", _:
                return Literal(ctx.i64, integer(token))
            case "float", _:
                return Literal(ctx.f64, float(token.text))
            case "true" | "false", _:
                return Literal(ctx.i1, int(node.kind == "true"))
            case "null", _:
                return Literal(ctx.ptr)
            case "string", _:
                raise CompileError(token, "a string can only be printed")
            case "sizeof", [of]:
                return Literal(ctx.i64, size_of(resolve(self.unit, of), of.token))
            case "&", [operand]:
                return self.address(operand, must_be_variable=True)
            case "new", [operand]:
                held = self.value(operand)
                memory = self.add("new", self.pointer_to(held.type, token), at=token)
                return self.store(held, memory)
            case "!", [operand]:
                return self._binary("==", self.typed(operand, ctx.i1), Literal(ctx.i1, 0), token)
            case "-", [operand]:
                negated = self.value(operand)
                if (
                    isinstance(negated, Literal)
                    and isinstance(negated.value, int | float)
                    and is_number(negated.type)
                ):
                    return Literal(negated.type, -negated.value)
                return self._binary("*", negated, Literal(ctx.i64, -1), token)
            case "binary", [left, right]:
                return self._binary(token.text, self.value(left), self.value(right), token)
            case "logical", [left, right]:
                decided = Node("true" if token.text == "||" else "false", token)
                arms = (decided, right) if token.text == "||" else (right, decided)
                return self._choice(left, arms, ctx.i1)
            case "choice", [condition, if_true, if_false]:
                return self._choice(condition, (if_true, if_false), hint)
            case "cast", [operand, to]:
                return self._cast(self.value(operand), resolve(self.unit, to), token)
            case "call", [callee, *arguments]:
                return self._call(callee, arguments)
            case "closure", _:
                return self.closure(node)
            case "tuple" | "array", _:
                sequence = self._sequence(node, hint)
                check_copyable(sequence.type, token)
                return sequence
            case "struct", _:
                return self._struct(node)
            case "name", _ if function := self._function(node):
                return self.aggregate(
                    closure_type(function.signature), [function, Literal(ctx.ptr)]
                )
        return self.load(self.address(node), token)

    def address(self, node: Node, must_be_variable: bool = False) -> Value:
        token = node.token
        match node.kind, node.parts:
            case "name", _ if not self._function(node):
                found = self.local(token.text) or self.unit.symbols.get(token.text)
                if found is None:
                    raise CompileError(
                        token, f"there is no variable or function called {token.text}"
                    )
                return found
            case "*", [operand]:
                pointer = self.value(operand)
                if not isinstance(pointer.type, ts.PointerType) or not pointer.type.pointee:
                    raise CompileError(token, f"expected a pointer, found {show(pointer.type)}")
                return pointer
            case "field", [operand]:
                base = self._base(operand, must_be_variable)
                return self.field_address(base, _find_field(pointee(base), token))
            case "index", [operand, index]:
                return self._element(self._base(operand, must_be_variable), index, token)
        if must_be_variable:
            raise CompileError(token, "this is not a variable, so it has no address")
        return self.spill(self.value(node), token)

    def _function(self, node: Node) -> Function | None:
        symbol = self.unit.symbols.get(node.token.text) if node.kind == "name" else None
        return symbol if isinstance(symbol, Function) and not self.local(symbol.name) else None

    def _base(self, node: Node, must_be_variable: bool) -> Value:
        """The address of what stands before `.` or `[`. One pointer is followed without a `*`."""
        is_stored = node.kind in ("name", "*", "field", "index")
        base = self.address(node, must_be_variable and is_stored)
        if isinstance(pointee(base), ts.PointerType):
            base = self.load(base, node.token)
        elif must_be_variable and not is_stored:
            raise CompileError(node.token, "this is not a variable, so it has no address")
        size_of(pointee(base), node.token)
        return base

    def _element(self, base: Value, node: Node, place: Token) -> Value:
        array = pointee(base)
        if not isinstance(array, ts.ArrayType):
            raise CompileError(place, f"expected an array, found {show(array)}")
        index, result = self.typed(node, self.ctx.i64), self.ctx.pointer(array.element)
        if isinstance(index, Literal) and isinstance(index.value, int):
            if not 0 <= index.value < array.count:
                raise CompileError(node.token, f"{show(array)} has no element {index.value}")
            if isinstance(base, Constant):
                return Address(result, base, index.value)
        return self.add("element", result, base, index)

    def _unify(self, left: Value, right: Value, place: Token) -> tuple[Value, Value]:
        is_loose = left.type is self.ctx.i64 or not isinstance(right, Literal)
        if isinstance(left, Literal) and (is_loose or left.type is self.ctx.ptr):
            return self.convert(left, right.type, place), right
        return left, self.convert(right, left.type, place)

    def _binary(self, operator: str, left: Value, right: Value, place: Token) -> Value:
        left, right = self._unify(left, right, place)
        is_scalar = isinstance(left.type, ts.IntegerType | ts.PointerType)
        if not (is_number(left.type) or (is_scalar and operator in ("==", "!="))):
            raise CompileError(place, f"{place.text} does not work on {show(left.type)}")
        if operator in ("+", "-", "*", "/", "%"):
            return self.add("arithmetic", left.type, left, right, detail=operator)
        return self.add("compare", self.ctx.i1, left, right, detail=operator)

    def _choice(self, condition: Node, arms: tuple[Node, Node], hint: ts.Type | None) -> Value:
        blocks, join = [self.new_block("then"), self.new_block("else")], self.new_block("join")
        self.branch(self.typed(condition, self.ctx.i1), *blocks)
        values, ends = [], []
        for arm, block in zip(arms, blocks, strict=True):
            self.start(block)
            values.append(self.typed(arm, hint) if hint else self.value(arm))
            ends.append(self.block)
            self.jump(join)
        self.start(join)
        if_true, if_false = self._unify(values[0], values[1], arms[1].token)
        phi = self.add("phi", if_true.type, if_true, if_false)
        self.pointer_to(phi.type, condition.token)
        phi.blocks = ends
        return phi

    def _cast(self, value: Value, to: ts.Type, place: Token) -> Value:
        are_pointers = isinstance(value.type, ts.PointerType) and isinstance(to, ts.PointerType)
        are_numbers = is_number(to) and (is_number(value.type) or value.type is self.ctx.i1)
        if not (are_pointers or are_numbers):
            raise CompileError(place, f"{show(value.type)} cannot be cast to {show(to)}")
        return value if value.type is to else self.add("cast", to, value)

    def _call(self, callee: Node, arguments: list[Node]) -> Value:
        ctx, token = self.ctx, callee.token
        is_free = callee.kind == "name" and not (
            self.local(token.text) or token.text in self.unit.symbols
        )
        if is_free and token.text == "thread_id":
            self._arguments(arguments, (), token)
            return self.add("thread_id", ctx.i64, at=token)
        if is_free and token.text == "launch":
            kernel = self._function(arguments[0]) if len(arguments) == 2 else None
            if kernel is None or not kernel.is_kernel:
                raise CompileError(token, "launch takes the name of a `kernel fn`, and a count")
            return self.add("launch", ctx.void, kernel, self.typed(arguments[1], ctx.i64), at=token)
        if is_free and token.text == "run_on":
            task_type = Closure(ctx, ctx.void, ())
            thread, task = self._arguments(arguments, (ctx.i64, task_type), token)
            code, environment = self._open(task, token)
            previous = self.add("thread_id", ctx.i64)
            self.add("switch_thread", ctx.void, thread)
            self.add("call", ctx.void, code, environment)
            return self.add("switch_thread", ctx.void, previous)
        if function := self._function(callee):
            code, environment = function, Literal(ctx.ptr)
        else:
            code, environment = self._open(self.value(callee), token)
        called = pointee(code)
        assert isinstance(called, ts.FunctionType)
        if called.result is not ctx.void:
            size_of(called.result, token)
        values = self._arguments(arguments, called.params[1:], token)
        return self.add("call", called.result, code, environment, *values, at=token)

    def _open(self, closure: Value, place: Token) -> tuple[Value, Value]:
        if not isinstance(closure.type, Closure):
            raise CompileError(place, f"expected a function, found {show(closure.type)}")
        code, environment = closure.type.lower().body
        return self.add("extract", code, closure, detail=0), self.add(
            "extract", environment, closure, detail=1
        )

    def _arguments(
        self, nodes: list[Node], params: tuple[ts.Type, ...], place: Token
    ) -> list[Value]:
        if len(nodes) != len(params):
            raise CompileError(place, f"expected {len(params)} arguments, found {len(nodes)}")
        return [self.typed(node, param) for node, param in zip(nodes, params, strict=True)]

    def _sequence(self, node: Node, hint: ts.Type | None) -> Value:
        ctx, parts = self.ctx, node.parts
        if node.kind == "tuple":
            if isinstance(hint, ts.StructType) and hint.is_literal and len(hint.body) == len(parts):
                return self.aggregate(hint, self._arguments([*parts], hint.body, node.token))
            items = [self.value(part) for part in parts]
        elif isinstance(hint, ts.ArrayType):
            items = [self.typed(part, hint.element) for part in parts]
            return self.aggregate(ctx.array(hint.element, len(items)), items)
        elif parts:
            items = [self.value(parts[0])]
            items += [self.typed(part, items[0].type) for part in parts[1:]]
        else:
            raise CompileError(node.token, "an empty array needs a type")
        for item, part in zip(items, parts, strict=True):
            self.pointer_to(item.type, part.token)
        if node.kind == "tuple":
            return self.aggregate(ctx.literal([item.type for item in items]), items)
        return self.aggregate(ctx.array(items[0].type, len(items)), items)

    def _struct(self, node: Node) -> Value:
        """A field that is left out is zero."""
        of = resolve(self.unit, node.parts[0])
        check_copyable(of, node.token)
        struct = as_struct(of)
        if struct is None:
            raise CompileError(node.token, f"{show(of)} is not a struct")
        given: dict[int, Value] = {}
        for part in node.parts[1:]:
            field = _find_field(of, part.token)
            if field.index in given:
                raise CompileError(part.token, f"the field {field.name} is given twice")
            given[field.index] = self.typed(part.parts[0], field.type)
        return self.aggregate(of, [given.get(it.index) or Literal(it.type) for it in struct.fields])


def _find_field(of: ts.Type, name: Token) -> ts.Field:
    if struct := as_struct(of):
        for field in struct.fields:
            if name.text == (field.name or str(field.index)):
                return field
    raise CompileError(name, f"{show(of)} has no field {name.text}")
