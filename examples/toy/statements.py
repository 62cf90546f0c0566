"""Stage 5: statements, functions and closures to SSA, in one pass."""

from __future__ import annotations

from dataclasses import dataclass

import typestore as ts
from toy.expressions import ExpressionEmitter
from toy.lexer import CompileError
from toy.parser import Node
from toy.ssa import Block, Constant, Function, Global, Literal, Parameter, Unit, Value, pointee
from toy.structs import resolve
from toy.toy_types import check_copyable, closure_type, is_number, show, signature, size_of


def function_type(unit: Unit, node: Node) -> ts.FunctionType:
    result, _, *params = node.parts
    by_value = [param.parts[0] for param in params]
    for written in by_value if result.kind == "none" else [result, *by_value]:
        check_copyable(resolve(unit, written), written.token)
    return signature(resolve(unit, result), [resolve(unit, written) for written in by_value])


def initial_value(unit: Unit, variable: Global, node: Node) -> Value:
    if node.kind == "none":
        return Literal(pointee(variable))
    # It is emitted into a function that is thrown away, and must have needed no instruction.
    unused = Function(unit.ctx.pointer(signature(unit.ctx.void, [])), variable.name, node.token)
    value = FunctionEmitter(unit, unused).typed(node, pointee(variable))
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
            self.scopes[0][param.token.text] = self.spill(value, param.token)
        returns = self._statement(body)
        result = self.function.signature.result
        if result is not self.ctx.void and not returns:
            raise CompileError(
                node.token, f"this function can end without returning {show(result)}"
            )
        self.add("return", self.ctx.void, *([] if result is self.ctx.void else [Literal(result)]))
        self.block = self.entry
        self.jump(first)

    def closure(self, node: Node) -> Value:
        """Emits the body, which finds what to capture, and only then builds the environment."""
        ctx = self.ctx
        name = self.function.new_name(f"{self.function.name}.closure")
        function = Function(ctx.pointer(function_type(self.unit, node)), name, node.token)
        self.unit.symbols[name] = function
        inner = FunctionEmitter(self.unit, function, outer=self)
        inner.emit(node)
        assert inner.environment is not None
        struct = inner.environment.finish()

        environment: Value = Literal(ctx.ptr)
        if inner.captures:
            memory = self.add("new", ctx.pointer(struct), at=node.token)
            for field, source in inner.captures.items():
                self.store(self.load(source, node.token), self.field_address(memory, field))
            environment = self.add("cast", ctx.ptr, memory)
        return self.aggregate(closure_type(function.signature), [function, environment])

    def _statement(self, node: Node) -> bool:
        """Emits it, and tells whether it never goes on to the next statement."""
        ctx, token = self.ctx, node.token
        self.place = token
        match node.kind, node.parts:
            case "none", _:
                pass
            case "block", statements:
                self.scopes.append({})
                returns = [self._statement(statement) for statement in statements]
                self.scopes.pop()
                return any(returns)
            case "let", [written, initial]:
                self.scopes[-1][token.text] = self.spill(
                    self._initial(node, written, initial), token
                )
            case "assign", [target, source]:
                address = self.address(target, must_be_variable=True)
                self.store(self.typed(source, pointee(address)), address)
            case "if", [condition, *arms]:
                return self._if(condition, arms)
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

    def _initial(self, node: Node, written: Node, initial: Node) -> Value:
        if written.kind != "none":
            wanted = resolve(self.unit, written)
            size_of(wanted, written.token)
            return Literal(wanted) if initial.kind == "none" else self.typed(initial, wanted)
        if initial.kind == "none":
            raise CompileError(node.token, f"{node.token.text} needs a type or a value")
        return self.value(initial)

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
        if not is_number(value.type) and value.type is not self.ctx.i1:
            raise CompileError(node.token, f"{show(value.type)} cannot be printed")
        return value
