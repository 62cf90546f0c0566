"""Stage 5: expressions to SSA, checking their types on the way."""

from __future__ import annotations

from contextlib import suppress

import typestore as ts
from toy.definitions import resolve
from toy.generics import GenericEmitter
from toy.lexer import CompileError, Token
from toy.parser import Node, integer
from toy.ssa import Block, Function, Literal, Value, pointee
from toy.toy_types import (
    Closure,
    Instance,
    Slice,
    Template,
    category,
    check_copyable,
    closure_type,
    is_number,
    parameters_in,
    points_at,
    show,
    signature,
    size_of,
)
from typestore import c, data


class ExpressionEmitter(GenericEmitter):
    # A global's first value is never copied, so it can have any size.
    is_initializer = False

    def closure(self, node: Node) -> Value:
        """A closure has statements in it, so the emitter of statements provides this."""
        raise NotImplementedError

    def typed(self, node: Node, wanted: ts.Type) -> Value:
        return self.convert(self.value(node, wanted), wanted, node.token)

    def argument(self, node: Node, pattern: ts.Type) -> Value:
        if not parameters_in(pattern):
            return self.value(node, pattern)
        if node.kind in ("&", "new"):
            return self._address_of(node, None, isinstance(pattern, data.Ref))
        return self.value(node)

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
                return Literal(ctx.i64, size_of(resolve(self.names, of), self.layout, of.token))
            case "&" | "new", _:
                return self._address_of(node, points_at(hint), isinstance(hint, data.Ref))
            case "slice", [operand, *bounds]:
                base = self.base(operand, must_be_variable=True)
                low, high = [None if it.kind == "none" else self._index(it) for it in bounds]
                return self.slice(base, low, high, token)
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
                return self.cast(self.value(operand), resolve(self.names, to), token)
            case "call", [callee, *arguments]:
                return self._call(callee, arguments, hint)
            case "closure", _:
                return self.closure(node)
            case "tuple" | "array" | "struct" | "enum", _:
                make = {"struct": self._struct, "enum": self._enum}.get(node.kind, self._sequence)
                whole = make(node, hint)
                if not self.is_initializer:
                    check_copyable(whole.type, self.layout, token)
                return whole
            case "name", _ if generic := self.generic(node):
                template, pattern = self.template_of(generic), self.pattern_of(generic)
                instance, _ = self.infer(template, [], token, pattern, hint)
                return self.closure_of(self.instantiate(generic, instance, token), Literal(ctx.ptr))
            case "name", _:
                match self.look_up(token):
                    case Function() as function:
                        return self.closure_of(function, Literal(ctx.ptr))
                    case Literal(value=int(number)):
                        return self.integer(number, token)
                    case Literal() as constant:
                        return constant
        return self.load(self.address(node), token)

    def _address_of(self, node: Node, hint: ts.Type | None, is_reference: bool) -> Value:
        """`&x` or `new x`."""
        if node.kind == "&":
            address = self.address(node.parts[0], must_be_variable=True)
        else:
            held = self.value(node.parts[0], hint)
            address = self.store(held, self.allocate(held.type, node.token))
        wanted = data.Ref if is_reference else c.Pointer
        return self.cast(address, wanted(self.ctx, pointee(address)), node.token)

    def closure_of(self, function: Function, environment: Value) -> Value:
        items = {"code": function, "environment": environment}
        return self.aggregate(closure_type(function.signature), items)

    def address(self, node: Node, must_be_variable: bool = False) -> Value:
        token = node.token
        match node.kind, node.parts:
            case "name", _ if self.generic(node):
                pass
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
                return self.element(self.base(operand, must_be_variable), self._index(index), token)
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
        elif must_be_variable and not is_stored and not isinstance(pointee(base), Slice):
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

    def _index(self, node: Node) -> tuple[Value, Token]:
        return self.value(node), node.token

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

    def _call(self, callee: Node, arguments: list[Node], hint: ts.Type | None) -> Value:
        ctx, token = self.ctx, callee.token
        if generic := self.generic(callee):
            template, pattern = self.template_of(generic), self.pattern_of(generic)
            _check_count(arguments, len(pattern.params), token)
            given = list(zip(arguments, pattern.params, strict=True))
            instance, values = self.infer(template, given, token, pattern.result, hint)
            made = self.instantiate(generic, instance, token)
            return self.add(
                "call", made.signature.result, made, Literal(ctx.ptr), *values, at=token
            )
        is_free = callee.kind == "name" and not (
            self.local(token.text) or token.text in self.names.home.symbols
        )
        if is_free and token.text == "len":
            _check_count(arguments, 1, token)
            return self.length(self.base(arguments[0]), arguments[0].token)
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
        for of in [called.result] * (called.result is not ctx.void) + [*called.params]:
            size_of(of, self.layout, token)
        values = self._arguments(arguments, called.params[1:], token)
        return self.add("call", called.result, code, environment, *values, at=token)

    def _open(self, closure: Value, place: Token) -> tuple[Value, Value]:
        if not isinstance(closure.type, Closure):
            raise CompileError(place, f"expected a function, found {show(closure.type)}")
        code = self.ctx.pointer(signature(closure.type.result, closure.type.params))
        return (
            self.add("extract", code, closure, detail="code"),
            self.add("extract", self.ctx.ptr, closure, detail="environment"),
        )

    def _arguments(
        self, nodes: list[Node], params: tuple[ts.Type, ...], place: Token
    ) -> list[Value]:
        _check_count(nodes, len(params), place)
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

    def _construct(
        self, named: Node, variant: Token, given: dict[str | int, Node], hint: ts.Type | None
    ) -> tuple[ts.Type, list[Value] | None]:
        """A struct's or an enum's type. If it takes the given fields to infer it, their values."""
        template, values = None if named.parts else self.names.template(named.token.text), None
        if template and isinstance(hint, Instance) and hint.template is template:
            of: ts.Type = hint
        elif template and template.parameters:
            pairs = _with_patterns(template, variant, given)
            of, values = self.infer(template, pairs, named.token)
        else:
            of = resolve(self.names, named)
        size_of(of, self.layout, named.token)
        return of, values

    def _struct(self, node: Node, hint: ts.Type | None) -> Value:
        """A field that is left out is zero."""
        named, *parts = node.parts
        nodes: dict[str | int, Node] = {}
        for part in parts:
            if part.token.text in nodes:
                raise CompileError(part.token, f"the field {part.token.text} is given twice")
            nodes[part.token.text] = part.parts[0]
        of, values = self._construct(named, named.token, nodes, hint)
        if category(of, self.layout) not in ("struct", "union"):
            raise CompileError(node.token, f"{show(of)} is not a struct")
        types = [self._field(of, it.token) for it in parts]
        values = values or self._arguments([*nodes.values()], (*types,), node.token)
        given = {it.token.text: value for it, value in zip(parts, values, strict=True)}
        for member in self.layout.type_layout(of).members:
            if member.name not in given:
                self.zero(member.type, f"the field {member.name}", node.token)
        return self.aggregate(of, given)

    def _enum(self, node: Node, hint: ts.Type | None) -> Value:
        named, variant = node.parts
        of, values = self._construct(named, variant.token, dict(enumerate(variant.parts)), hint)
        fields = self.fields_of(of, variant)
        values = values or self._arguments([*variant.parts], (*fields.values(),), variant.token)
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


def _check_count(nodes: list[Node], count: int, place: Token) -> None:
    if len(nodes) != count:
        raise CompileError(place, f"expected {count} arguments, found {len(nodes)}")


def _with_patterns(
    template: Template, variant: Token, given: dict[str | int, Node]
) -> list[tuple[Node, ts.Type]]:
    """Each node with its field's type. One with no field is refused once the type is known."""
    fields = dict(template.body or ()).get(variant.text)
    if fields is None:
        raise CompileError(variant, f"{template} has no variant {variant.text}")
    patterns = {key: of for at, (name, of) in enumerate(fields) for key in (at, name)}
    return [(node, patterns[key]) for key, node in given.items() if key in patterns]
