"""Stage 5: statements, functions and closures to SSA, in one pass."""

from __future__ import annotations

from dataclasses import dataclass

import typestore as ts
from toy.definitions import Namespace, function_type, resolve
from toy.expressions import ExpressionEmitter
from toy.lexer import CompileError, Token
from toy.parser import Node
from toy.ssa import Block, Constant, Function, Global, Literal, Parameter, Unit, Value, pointee
from toy.toy_types import category, show, signature, size_of


def initial_value(unit: Unit, variable: Global, node: Node) -> Value:
    # It is emitted into a function that is thrown away, and must have needed no instruction.
    unused = Function(unit.ctx.pointer(signature(unit.ctx.void, [])), variable.name, node.token)
    emitter = FunctionEmitter(Namespace(unit, unit), unused)
    emitter.is_initializer = True
    if node.kind == "none":
        return emitter.zero(pointee(variable), variable.name, variable.place)
    value = emitter.typed(node, pointee(variable))
    if not isinstance(value, Constant):
        raise CompileError(node.token, "a global's initializer must be a constant")
    return value


@dataclass
class _Loop:
    test: Block
    done: Block
    has_break: bool = False


class FunctionEmitter(ExpressionEmitter):
    _loop: _Loop | None = None

    def emit(self, node: Node) -> None:
        _, body, *params = node.parts
        first = self.start(self.new_block("body"))
        for index, param in enumerate(params, start=1):
            if param.token.text in self.scopes[0]:
                raise CompileError(param.token, f"two parameters are called {param.token.text}")
            value = Parameter(self.function.signature.params[index], index)
            self.declare(param.token, value, index)
        returns = self._statement(body)
        result = self.function.signature.result
        if result is not self.ctx.void and not returns:
            raise CompileError(
                node.token, f"this function can end without returning {show(result)}"
            )
        self.add("return", self.ctx.void, *([] if result is self.ctx.void else [Literal(result)]))
        self.block, self.place = self.entry, None
        self.jump(first)

    def closure(self, node: Node) -> Value:
        """Emits the body, which finds what to capture, and only then builds the environment."""
        ctx = self.ctx
        name = self.function.new_name(f"{self.function.name}.closure")
        function = Function(ctx.pointer(function_type(self.names, node)), name, node.token)
        self.unit.symbols[name] = function
        inner = FunctionEmitter(self.names, function, outer=self)
        inner.emit(node)
        assert inner.environment is not None
        struct = inner.environment.finish()

        environment: Value = Literal(ctx.ptr)
        if inner.captures:
            memory = self.allocate(struct, node.token)
            for field, source in inner.captures.items():
                captured = self.load(source, node.token)
                self.store(captured, self.field_address(memory, str(field.name), field.type))
            environment = self.add("cast", ctx.ptr, memory)
        return self.closure_of(function, environment)

    def _statement(self, node: Node) -> bool:
        """Emits it, and tells whether it never goes on to the next statement."""
        ctx, token = self.ctx, node.token
        self.place = token
        match node.kind, node.parts:
            case "none", _:
                pass
            case "block", statements:
                with self.scope():
                    returns = [self._statement(statement) for statement in statements]
                return any(returns)
            case "let", [written, initial]:
                self.declare(token, self._initial(token, written, initial))
            case "assign", [target, source]:
                address = self.address(target, must_be_variable=True)
                self.store(self.typed(source, pointee(address)), address)
            case "if", [condition, *arms]:
                return self._if(condition, arms)
            case "match", [subject, *arms]:
                return self._match(token, self.base(subject), arms)
            case "while", [condition, body]:
                return self._while(condition, body)
            case "break" | "continue", _:
                if self._loop is None:
                    raise CompileError(token, f"this {token.text} is not in a loop")
                self._loop.has_break |= node.kind == "break"
                self.jump(self._loop.done if node.kind == "break" else self._loop.test)
                self.start(self.new_block("unreachable"))
                return True
            case "return", values:
                result = self.function.signature.result
                if bool(values) == (result is ctx.void):
                    raise CompileError(token, f"this function must return {show(result)}")
                self.add("return", ctx.void, *[self.typed(value, result) for value in values])
                self.start(self.new_block("unreachable"))
                return True
            case "print", items:
                self.add("print", ctx.void, *[self._printable(item) for item in items])
            case _:
                self.value(node)
        return False

    def _initial(self, name: Token, written: Node, initial: Node) -> Value:
        if written.kind == "none":
            if initial.kind == "none":
                raise CompileError(name, f"{name.text} needs a type or a value")
            return self.value(initial)
        wanted = resolve(self.names, written)
        size_of(wanted, self.layout, written.token)
        if initial.kind == "none":
            return self.zero(wanted, name.text, name)
        return self.typed(initial, wanted)

    def _if(self, condition: Node, arms: list[Node]) -> bool:
        blocks, join = [self.new_block("then"), self.new_block("else")], self.new_block("join")
        self.branch(self.typed(condition, self.ctx.i1), *blocks)
        returns = []
        for arm, block in zip(arms, blocks, strict=True):
            self.start(block)
            returns.append(self._statement(Node("block", arm.token, (arm,))))
            self.jump(join)
        self.start(join)
        return all(returns)

    def _match(self, keyword: Token, address: Value, arms: list[Node]) -> bool:
        """Tests the arms in turn. They cover every variant, so the last needs no test."""
        ctx, enum = self.ctx, pointee(address)
        if category(enum, self.layout) != "enum":
            raise CompileError(keyword, f"match needs an enum, found {show(enum)}")
        left = {it.name: at for at, it in enumerate(self.layout.type_layout(enum).variants)}
        found, join, returns = self.add("variant", ctx.i32, address), self.new_block("join"), []
        for arm in arms:
            (pattern, body), name, otherwise = arm.parts, arm.token.text, self.new_block("else")
            is_default = name == "_" and not pattern.parts
            fields = {} if is_default else self.fields_of(enum, pattern)
            if not (left if is_default else name in left):
                raise CompileError(arm.token, "the arms before this one leave nothing for it")
            position = Literal(ctx.i32, left.pop(name, None))
            if is_default:
                left.clear()
            self.place = keyword
            if left:
                then = self.new_block("then")
                self.branch(
                    self.add("compare", ctx.i1, found, position, detail="=="), then, otherwise
                )
                self.start(then)
            with self.scope():
                self._bind(keyword, pattern, address, fields)
                returns.append(self._statement(body))
            self.jump(join)
            if left:
                self.start(otherwise)
        if left:
            raise CompileError(keyword, f"this match has no arm for {', '.join(left)}")
        self.start(join)
        return all(returns)

    def _bind(
        self, keyword: Token, pattern: Node, address: Value, fields: dict[str, ts.Type]
    ) -> None:
        """Each name of a pattern gets a copy of its field."""
        for part, (path, of) in zip(pattern.parts, fields.items(), strict=True):
            name = part.token
            if name.text in self.scopes[-1]:
                raise CompileError(name, f"this pattern has {name.text} twice")
            if name.text != "_":
                self.declare(name, self.load(self.field_address(address, path, of), keyword))

    def _while(self, condition: Node, body: Node) -> bool:
        test, first, done = map(self.new_block, ("test", "loop", "done"))
        self.jump(test)
        self.start(test)
        self.branch(self.typed(condition, self.ctx.i1), first, done)
        self.start(first)
        outer = self._loop
        self._loop = loop = _Loop(test, done)
        self._statement(body)
        self._loop = outer
        self.jump(test)
        self.start(done)
        return condition.kind == "true" and not loop.has_break

    def _printable(self, node: Node) -> Value:
        if node.kind == "string":
            return Literal(self.ctx.ptr, node.token.text[1:-1])
        value = self.value(node)
        if isinstance(value, Literal) and isinstance(value.value, str):
            return value
        is_plain = category(value.type, self.layout) in ("integer", "float", "boolean")
        if not is_plain or self.layout.alloc_size(value.type) > 8:
            raise CompileError(node.token, f"{show(value.type)} cannot be printed")
        return value
