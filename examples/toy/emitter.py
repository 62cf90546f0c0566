"""Stage 5, the base: where instructions go, and what a name means there."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import typestore as ts
from toy.definitions import Namespace
from toy.headers import find_c_value
from toy.lexer import CompileError, Token
from toy.ssa import (
    Address,
    Aggregate,
    Block,
    Constant,
    Function,
    Instruction,
    Literal,
    Parameter,
    Value,
    Variable,
    pointee,
)
from toy.toy_types import check_copyable, has_zero, pointer, show, size_of


class Emitter:
    """Appends to one function. A closure's emitter has an `outer` one, and an environment."""

    def __init__(self, names: Namespace, function: Function, outer: Emitter | None = None) -> None:
        self.names = names
        self.unit = unit = names.unit
        self.ctx = unit.ctx
        self.layout = unit.layout
        self.function = function
        self.scopes: list[dict[str, Value]] = [{}]
        self.latest: Variable | None = None
        self.outer = outer
        # The place of the current statement, for instructions that have none of their own.
        self.place: Token | None = None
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
        instruction.place, instruction.scope = at or self.place, self.latest
        self.block.instructions.append(instruction)
        return instruction

    def add_to_entry(
        self, op: str, result: ts.Type, *operands: Value, detail: Any = None
    ) -> Instruction:
        self.entry.instructions.append(self.function.make(op, result, *operands, detail=detail))
        return self.entry.instructions[-1]

    def jump(self, target: Block) -> None:
        self.add("jump", self.ctx.void).blocks = [target]

    def branch(self, condition: Value, if_true: Block, if_false: Block) -> None:
        self.add("branch", self.ctx.void, condition).blocks = [if_true, if_false]

    def load(self, address: Value, place: Token) -> Value:
        check_copyable(pointee(address), self.layout, place)
        return self.add("load", pointee(address), address, at=place)

    def store(self, value: Value, address: Value) -> Value:
        self.add("store", self.ctx.void, value, address)
        return address

    def spill(self, value: Value, place: Token) -> Instruction:
        """A new stack slot that holds the value."""
        slot = self.add_to_entry("alloca", self.pointer_to(value.type, place))
        self.store(value, slot)
        return slot

    def allocate(self, of: ts.Type, place: Token) -> Value:
        address = self.pointer_to(of, place)
        align, most = self.layout.abi_align(of), 2 * self.layout.alloc_size(self.ctx.ptr)
        if align > most:
            raise CompileError(place, f"this needs an alignment of {align}; the heap gives {most}")
        return self.add("new", address, at=place)

    def declare(self, name: Token, value: Value, parameter: int | None = None) -> None:
        slot = self.scopes[-1][name.text] = self.spill(value, name)
        self.latest = slot.declares = Variable(name, value.type, self.latest, parameter)

    @contextmanager
    def scope(self) -> Iterator[None]:
        latest = self.latest
        self.scopes.append({})
        yield
        self.scopes.pop()
        self.latest = latest

    def pointer_to(self, held: ts.Type, place: Token) -> ts.Type:
        if held is self.ctx.ptr:
            raise CompileError(place, "this null needs a pointer type, as in `null as *int`")
        if held is self.ctx.void:
            raise CompileError(place, "this gives no value")
        size_of(held, self.layout, place)
        return pointer(held)

    def field_address(self, base: Value, path: str, of: ts.Type) -> Value:
        if isinstance(base, Constant):
            return Address(pointer(of), base, path)
        return self.add("field", pointer(of), base, detail=path)

    def aggregate(self, of: ts.Type, items: dict[str, Value], variant: str | None = None) -> Value:
        if all(isinstance(item, Constant) for item in items.values()):
            return Aggregate(of, items, variant)
        return self.add("build", of, *items.values(), detail=(list(items), variant))

    def zero(self, of: ts.Type, what: str, place: Token) -> Value:
        size_of(of, self.layout, place)
        if not has_zero(of, self.layout):
            raise CompileError(place, f"{what} needs a value, since {show(of)} has no zero")
        return Literal(of)

    def look_up(self, name: Token) -> Value | None:
        found = self.local(name.text)
        if found is None and name.text in self.names.home.symbols:
            found = self.unit.symbols[name.text]
        return found or find_c_value(self.unit, self.names.home, name)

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
        typed = pointer(self.environment.type)
        environment = self.add_to_entry("cast", typed, Parameter(self.ctx.ptr, 0))
        address = self.add_to_entry("field", source.type, environment, detail=name)
        address.declares = Variable(replace(self.function.place, text=name), field.type, None, 0)
        self.scopes[0][name] = address
        return address
