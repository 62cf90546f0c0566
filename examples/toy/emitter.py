"""Stage 5, the base: where instructions go, and what a name means there."""

from __future__ import annotations

from typing import Any

import typestore as ts
from toy.lexer import CompileError, Token
from toy.ssa import (
    Address,
    Aggregate,
    Block,
    CallbackAddress,
    Constant,
    Function,
    Instruction,
    Literal,
    Parameter,
    Unit,
    Value,
    pointee,
)
from toy.toy_types import Callback, check_copyable, is_number, show, size_of


class Emitter:
    """Appends to one function. A closure's emitter has an `outer` one, and an environment."""

    def __init__(self, unit: Unit, function: Function, outer: Emitter | None = None) -> None:
        self.unit = unit
        self.ctx = unit.ctx
        self.function = function
        self.scopes: list[dict[str, Value]] = [{}]
        self.outer = outer
        # The place of the current statement, for instructions that have none of their own.
        self.place = function.place
        # Each field of the environment, and the address in the outer function that fills it.
        self.captures: dict[ts.Field, Value] = {}
        self.environment = ts.StructBuilder(self.ctx, f"{function.name}.env") if outer else None
        # Stack slots and captured addresses go into the entry block, which dominates all others.
        self.entry = self.block = self.start(self.new_block("entry"))

    def new_block(self, stem: str) -> Block:
        return Block(self.function.new_name(stem))

    def start(self, block: Block) -> Block:
        self.function.blocks.append(block)
        self.block = block
        return block

    def add(
        self,
        op: str,
        result: ts.Type,
        *operands: Value,
        detail: Any = None,
        at: Token | None = None,
    ) -> Instruction:
        instruction = self.function.make(op, result, *operands, detail=detail)
        instruction.place = at or self.place
        self.block.instructions.append(instruction)
        return instruction

    def add_to_entry(self, op: str, result: ts.Type, *operands: Value, detail: Any = None) -> Value:
        self.entry.instructions.append(self.function.make(op, result, *operands, detail=detail))
        return self.entry.instructions[-1]

    def jump(self, target: Block) -> None:
        self.add("jump", self.ctx.void).blocks = [target]

    def branch(self, condition: Value, if_true: Block, if_false: Block) -> None:
        self.add("branch", self.ctx.void, condition).blocks = [if_true, if_false]

    def load(self, address: Value, place: Token) -> Value:
        check_copyable(pointee(address), place)
        return self.add("load", pointee(address), address, at=place)

    def store(self, value: Value, address: Value) -> Value:
        self.add("store", self.ctx.void, value, address)
        return address

    def spill(self, value: Value, place: Token) -> Value:
        """A new stack slot that holds the value."""
        slot = self.add_to_entry("alloca", self.pointer_to(value.type, place))
        self.add("store", self.ctx.void, value, slot, at=place)
        return slot

    def pointer_to(self, held: ts.Type, place: Token) -> ts.Type:
        if held is self.ctx.ptr:
            raise CompileError(place, "this null needs a pointer type, as in `null as *int`")
        if held is self.ctx.void:
            raise CompileError(place, "this gives no value")
        size_of(held, place)
        return self.ctx.pointer(held)

    def field_address(self, base: Value, field: ts.Field) -> Value:
        result = self.ctx.pointer(field.type)
        if isinstance(base, Constant):
            return Address(result, base, field)
        return self.add("field", result, base, detail=field)

    def aggregate(self, of: ts.Type, items: list[Value]) -> Value:
        if all(isinstance(item, Constant) for item in items):
            return Aggregate(of, items)
        whole: Value = Literal(of)
        for index, item in enumerate(items):
            whole = self.add("insert", of, whole, item, detail=index)
        return whole

    def convert(self, value: Value, wanted: ts.Type, place: Token) -> Value:
        """Only `null`, a number literal and a function for C change their type."""
        if value.type is wanted:
            return value
        if value.type is self.ctx.ptr and isinstance(wanted, ts.PointerType | Callback):
            return Literal(wanted)
        if isinstance(wanted, Callback):
            match self.convert(value, wanted.function, place):
                case Aggregate(items=[Function() as function, _]):
                    return CallbackAddress(wanted, function)
            raise CompileError(
                place,
                "C cannot call a closure; pass a function's name, or a `fn(...) { ... }` that "
                "uses no outer local variable",
            )
        if isinstance(value, Literal) and is_number(value.type) and is_number(wanted):
            number = value.value
            if isinstance(wanted, ts.FloatType) and isinstance(number, int | float):
                return Literal(wanted, float(number))
            if isinstance(wanted, ts.IntegerType) and isinstance(number, int):
                if not -(2 ** (wanted.width - 1)) <= number < 2 ** (wanted.width - 1):
                    raise CompileError(place, f"{number} does not fit in {show(wanted)}")
                return Literal(wanted, number)
        raise CompileError(place, f"expected {show(wanted)}, found {show(value.type)}")

    def local(self, name: str) -> Value | None:
        """The address of a local variable. One of an outer function is captured on first use."""
        for scope in reversed(self.scopes):
            if name in scope:
                return scope[name]
        source = self.outer.local(name) if self.outer else None
        if source is None or self.environment is None:
            return None
        # The environment has no body yet, and may get more fields, but this one is usable now.
        field = self.environment.add(pointee(source), name)
        self.captures[field] = source
        typed = self.ctx.pointer(self.environment.type)
        environment = self.add_to_entry("cast", typed, Parameter(self.ctx.ptr, 0))
        address = self.add_to_entry("field", source.type, environment, detail=field)
        self.scopes[0][name] = address
        return address
