"""Stage 5: expressions to SSA, checking their types on the way."""

from __future__ import annotations

from contextlib import suppress

import typestore as ts
from toy.conversions import ConversionEmitter
from toy.definitions import resolve
from toy.lexer import CompileError, Token
from toy.parser import Node, integer
from toy.ssa import Address, Block, Constant, Function, Literal, Value, pointee
from toy.toy_types import (
    Closure,
    Instance,
    category,
    check_copyable,
    closure_type,
    is_number,
    points_at,
    show,
    signature,
    size_of,
)
from typestore import c, data


class ExpressionEmitter(ConversionEmitter):
    # A global's first value is never copied, so it can have any size.
    is_initializer = False

    def closure(self, node: Node) -> Value:
        """A closure has statements in it, so the emitter of statements provides this."""
        raise NotImplementedError

    def typed(self, node: Node, wanted: ts.Type) -> Value:
        return self.convert(self.value(node, wanted), wanted, node.token)

    def value(self, node: Node, hint: ts.Type | None = None) -> Value:
        """`hint` is the type that is wanted, which aggregates, strings and addresses take on."""
        ctx, token = self.ctx, node.token
        match node.kind, node.parts:
            case "int", _:
                return self.integer(integer(token), token)
            case "float", _:
                return Literal(ctx.f64, float(token.text))
            case "true" | "false", _:
                return Literal(ctx.i1, int(node.kind == "true"))
            case "null", _:
                return Literal(ctx.ptr)
            case "string", _:
                if not (isinstance(hint, c.Pointer) and str(hint.pointee) in ("char", "i8")):
                    raise CompileError(
                        token, "a string can only be printed, or be a *i8 or a char *"
                    )
                return Literal(hint, token.text[1:-1])
            case "sizeof", [of]:
                return Literal(ctx.i64, size_of(resolve(self.unit, of), self.layout, of.token))
            case "&" | "new", [operand]:
                if node.kind == "&":
                    address = self.address(operand, must_be_variable=True)
                else:
                    held = self.value(operand, points_at(hint))
                    memory = self.add("new", self.pointer_to(held.type, token), at=token)
                    address = self.store(held, memory)
                wanted = data.Ref if isinstance(hint, data.Ref) else c.Pointer
                return self.cast(address, wanted(ctx, pointee(address)), token)
            case "!", [operand]:
                return self._binary("==", self.typed(operand, ctx.i1), Literal(ctx.i1, 0), token)
            case "-", [operand]:
                return self._negated(self.value(operand), token)
            case "binary", [left, right]:
                return self._binary(token.text, self.value(left), self.value(right), token)
            case "logical", [left, right]:
                decided = Node("true" if token.text == "||" else "false", token)
                arms = (decided, right) if token.text == "||" else (right, decided)
                return self._choice(left, arms, ctx.i1)
            case "choice", [condition, if_true, if_false]:
                return self._choice(condition, (if_true, if_false), hint)
            case "cast", [operand, to]:
                return self.cast(self.value(operand), resolve(self.unit, to), token)
            case "call", [callee, *arguments]:
                return self._call(callee, arguments)
            case "closure", _:
                return self.closure(node)
            case "tuple" | "array" | "struct" | "enum", _:
                make = {"struct": self._struct, "enum": self._enum}.get(node.kind, self._sequence)
                whole = make(node, hint)
                if not self.is_initializer:
                    check_copyable(whole.type, self.layout, token)
                return whole
            case "name", _:
                match self.look_up(token):
                    case Function() as function:
                        return self.closure_of(function, Literal(ctx.ptr))
                    case Literal(value=int(number)):
                        return self.integer(number, token)
        return self.load(self.address(node), token)

    def closure_of(self, function: Function, environment: Value) -> Value:
        items = {"code": function, "environment": environment}
        return self.aggregate(closure_type(function.signature), items)

    def address(self, node: Node, must_be_variable: bool = False) -> Value:
        token = node.token
        match node.kind, node.parts:
            case "name", _ if not isinstance(found := self.look_up(token), Function | Literal):
                if found is None:
                    raise CompileError(
                        token, f"there is no variable or function called {token.text}"
                    )
                return found
            case "*", [operand]:
                address = self.value(operand)
                if not points_at(address.type):
                    raise CompileError(token, f"expected a pointer, found {show(address.type)}")
                return address
            case "field", [operand]:
                base = self.base(operand, must_be_variable)
                return self.field_address(base, token.text, self._field(pointee(base), token))
            case "index", [operand, index]:
                return self._element(self.base(operand, must_be_variable), index, token)
        if must_be_variable:
            raise CompileError(token, "this is not a variable, so it has no address")
        return self.spill(self.value(node), token)

    def _function(self, node: Node) -> Function | None:
        symbol = self.look_up(node.token) if node.kind == "name" else None
        return symbol if isinstance(symbol, Function) else None

    def base(self, node: Node, must_be_variable: bool = False) -> Value:
        """The address of what stands before `.` or `[`. One pointer is followed without a `*`."""
        is_stored = node.kind in ("name", "*", "field", "index")
        base = self.address(node, must_be_variable and is_stored)
        if points_at(pointee(base)):
            base = self.load(base, node.token)
        elif must_be_variable and not is_stored:
            raise CompileError(node.token, "this is not a variable, so it has no address")
        size_of(pointee(base), self.layout, node.token)
        return base

    def _field(self, of: ts.Type, name: Token) -> ts.Type:
        if category(of, self.layout) in ("struct", "union"):
            with suppress(ts.InvalidIndexError):
                member = self.layout.type_layout(of).member(name.text)
                if member.is_bit_field:
                    raise CompileError(
                        name, f"{name.text} is a bit-field, which the toy cannot use"
                    )
                if member.name == name.text or (isinstance(of, ts.StructType) and of.is_literal):
                    return member.type
        raise CompileError(name, f"{show(of)} has no field {name.text}")

    def _element(self, base: Value, node: Node, place: Token) -> Value:
        of = pointee(base)
        array, index = self.layout.type_layout(of), self.value(node)
        if array.category != "array" or array.element is None:
            raise CompileError(place, f"expected an array, found {show(of)}")
        if category(index.type, self.layout) != "integer":
            raise CompileError(node.token, f"expected an integer, found {show(index.type)}")
        result = self.pointer_to(array.element, place)
        if isinstance(index, Literal) and isinstance(index.value, int) and array.count is not None:
            if not 0 <= index.value < array.count:
                raise CompileError(node.token, f"{show(of)} has no element {index.value}")
            if isinstance(base, Constant):
                return Address(result, base, str(index.value))
        return self.add("element", result, base, self.cast(index, self.ctx.i64, place))

    def _negated(self, value: Value, place: Token) -> Value:
        match value:
            case Literal(value=float(real)):
                return Literal(value.type, -real)
            case Literal(value=int(number)) if value.type is not self.ctx.i1:
                return self.integer(-number, place)
        is_integer = category(value.type, self.layout) == "integer"
        if is_integer and not self.layout.type_layout(value.type).is_signed:
            raise CompileError(place, f"- does not work on {show(value.type)}, which has no sign")
        return self._binary("*", value, Literal(self.ctx.i64, -1), place)

    def _binary(self, operator: str, left: Value, right: Value, place: Token) -> Value:
        of = self.common_type(left, right)
        left, right = self.convert(left, of, place), self.convert(right, of, place)
        is_scalar = category(of, self.layout) in ("boolean", "pointer")
        if not (is_number(of, self.layout) or (is_scalar and operator in ("==", "!="))):
            raise CompileError(place, f"{place.text} does not work on {show(of)}")
        if operator in ("+", "-", "*", "/", "%"):
            return self.add("arithmetic", of, left, right, detail=operator)
        return self.add("compare", self.ctx.i1, left, right, detail=operator)

    def _choice(self, condition: Node, arms: tuple[Node, Node], hint: ts.Type | None) -> Value:
        blocks, join = [self.new_block("then"), self.new_block("else")], self.new_block("join")
        self.branch(self.typed(condition, self.ctx.i1), *blocks)
        ends: dict[Block, Value] = {}
        for arm, block in zip(arms, blocks, strict=True):
            self.start(block)
            value = self.typed(arm, hint) if hint else self.value(arm)
            ends[self.block] = value
        of, values = self.common_type(*ends.values()), []
        self.pointer_to(of, condition.token)
        for end, value in ends.items():
            self.block = end
            values.append(self.convert(value, of, arms[1].token))
            self.jump(join)
        self.start(join)
        phi = self.add("phi", of, *values)
        phi.blocks = list(ends)
        return phi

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
            size_of(called.result, self.layout, token)
        values = self._arguments(arguments, called.params[1:], token)
        return self.add("call", called.result, code, environment, *values, at=token)

    def _open(self, closure: Value, place: Token) -> tuple[Value, Value]:
        if not isinstance(closure.type, Closure):
            raise CompileError(place, f"expected a function, found {show(closure.type)}")
        code = self.ctx.pointer(signature(closure.type.result, closure.type.params))
        return (
            self.add("extract", code, closure, detail=0),
            self.add("extract", self.ctx.ptr, closure, detail=1),
        )

    def _arguments(
        self, nodes: list[Node], params: tuple[ts.Type, ...], place: Token
    ) -> list[Value]:
        if len(nodes) != len(params):
            raise CompileError(place, f"expected {len(params)} arguments, found {len(nodes)}")
        return [self.typed(node, param) for node, param in zip(nodes, params, strict=True)]

    def _sequence(self, node: Node, hint: ts.Type | None) -> Value:
        ctx, parts = self.ctx, node.parts
        is_tuple = node.kind == "tuple"
        wanted = hint.body if isinstance(hint, ts.StructType) and hint.is_literal else ()
        if is_tuple and len(wanted) == len(parts):
            items = self._arguments([*parts], wanted, node.token)
        elif is_tuple:
            items = [self.value(part) for part in parts]
        elif isinstance(hint, ts.ArrayType):
            element, items = hint.element, [self.typed(part, hint.element) for part in parts]
        elif parts:
            first = self.value(parts[0])
            element, items = first.type, [first, *[self.typed(it, first.type) for it in parts[1:]]]
        else:
            raise CompileError(node.token, "an empty array needs a type")
        for item, part in zip(items, parts, strict=True):
            self.pointer_to(item.type, part.token)
        of = ctx.literal([it.type for it in items]) if is_tuple else ctx.array(element, len(items))
        return self.aggregate(of, {str(position): it for position, it in enumerate(items)})

    def _named_type(self, node: Node, hint: ts.Type | None) -> ts.Type:
        """Where an `Option<int>` is wanted, `Option` is enough."""
        is_wanted = isinstance(hint, Instance) and hint.template.name == node.token.text
        of = hint if hint and is_wanted and not node.parts else resolve(self.unit, node)
        size_of(of, self.layout, node.token)
        return of

    def _struct(self, node: Node, hint: ts.Type | None) -> Value:
        """A field that is left out is zero."""
        of = self._named_type(node.parts[0], hint)
        if category(of, self.layout) not in ("struct", "union"):
            raise CompileError(node.token, f"{show(of)} is not a struct")
        given: dict[str, Value] = {}
        for part in node.parts[1:]:
            if part.token.text in given:
                raise CompileError(part.token, f"the field {part.token.text} is given twice")
            given[part.token.text] = self.typed(part.parts[0], self._field(of, part.token))
        for member in self.layout.type_layout(of).members:
            if member.name not in given:
                self.zero(member.type, f"the field {member.name}", node.token)
        return self.aggregate(of, given)

    def _enum(self, node: Node, hint: ts.Type | None) -> Value:
        of, variant = self._named_type(node.parts[0], hint), node.parts[1]
        fields = self.fields_of(of, variant)
        values = self._arguments([*variant.parts], (*fields.values(),), variant.token)
        return self.aggregate(of, dict(zip(fields, values, strict=True)), variant.token.text)

    def fields_of(self, enum: ts.Type, variant: Node) -> dict[str, ts.Type]:
        """The path and type of each field of a variant, for which the node must have one part."""
        name = variant.token.text
        for found in self.layout.type_layout(enum).variants:
            if found.name == name:
                if (count := len(found.members)) != len(variant.parts):
                    problem = f"has {count} field{'s' * (count != 1)}, not {len(variant.parts)}"
                    raise CompileError(variant.token, f"{name} {problem}")
                return {f"{name}.{it.name}": it.type for it in found.members}
        raise CompileError(variant.token, f"{show(enum)} has no variant {name}")
