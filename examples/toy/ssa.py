"""The toy's own SSA form. Every value has a typestore type, and pointers keep their pointees."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import typestore as ts
from toy.lexer import Token
from toy.parser import Node
from toy.toy_types import Instance, Template, builtin_types, points_at
from typestore import c

if TYPE_CHECKING:
    from typestore.interop.clang import Header

TERMINATORS = ("jump", "branch", "return")


@dataclass(eq=False, slots=True)
class Value:
    type: ts.Type


@dataclass(eq=False, slots=True)
class Constant(Value):
    """A value that no instruction computes."""


@dataclass(eq=False, slots=True)
class Literal(Constant):
    """A number or a string. None is the zero of any type."""

    value: int | float | str | None = None


@dataclass(eq=False, slots=True)
class Aggregate(Constant):
    """A value for each path, such as "x", "2" or "Some.value". A member with none is zero."""

    items: dict[str, Value]
    variant: str | None = None


@dataclass(eq=False, slots=True)
class Global(Constant):
    """The address of a global variable. One from another file, or from C, has no initializer."""

    name: str
    place: Token
    is_thread_local: bool = False
    initializer: Value | None = None
    c_name: str = ""


@dataclass(eq=False, slots=True)
class Address(Constant):
    """The address of a field or an element, at a constant address. With no path, a cast."""

    base: Value
    path: str


@dataclass(eq=False, slots=True)
class Parameter(Value):
    index: int


@dataclass(eq=False, slots=True)
class Variable:
    """For a debugger: a local variable, and the one that came into scope before it."""

    name: Token
    type: ts.Type
    outer: Variable | None
    # The number of a parameter, or 0 for what a closure captured. Both are always in scope.
    parameter: int | None = None


@dataclass(eq=False, slots=True)
class Instruction(Value):
    """
    | op | operands | detail or blocks |
    |---|---|---|
    | alloca, new | | (the result points at what is allocated) |
    | load; store | address; value, address | |
    | field; element | address; address, index | the field's path |
    | offset | the address of an element, a number of elements | |
    | check | index, limit | "<" or "<=", which must hold of them as unsigned numbers |
    | build | the items of an aggregate | their paths, and the variant or None |
    | variant | the address of an enum | (the result is the variant's position) |
    | extract | closure | "code" or "environment" |
    | arithmetic, compare | left, right | the operator |
    | cast; print | value; values | |
    | call | function, arguments | |
    | launch | kernel, count | |
    | thread_id; switch_thread | ; the new id | |
    | phi | a value for each block | where each comes from |
    | jump; branch; return | ; condition; at most one value | where to go |
    """

    op: str
    operands: list[Value]
    name: str
    detail: Any = None
    blocks: list[Block] = field(default_factory=list)
    place: Token | None = None
    # The latest variable in scope, and the one whose address this is.
    scope: Variable | None = field(default=None, repr=False)
    declares: Variable | None = field(default=None, repr=False)


@dataclass(eq=False, slots=True)
class Block:
    """Only the structurizer (in `gpu/`) sets `merge` and `continue_target`."""

    name: str
    instructions: list[Instruction] = field(default_factory=list)
    merge: Block | None = field(default=None, repr=False)
    continue_target: Block | None = field(default=None, repr=False)

    @property
    def successors(self) -> list[Block]:
        last = self.instructions[-1] if self.instructions else None
        return last.blocks if last and last.op in TERMINATORS else []

    @property
    def phis(self) -> list[Instruction]:
        return [it for it in self.instructions if it.op == "phi"]


@dataclass(eq=False, slots=True)
class Function(Constant):
    """The address of a function. One from another file, or from C, has no blocks."""

    name: str
    place: Token
    blocks: list[Block] = field(default_factory=list)
    names_used: int = 0
    is_kernel: bool = False
    c_name: str = ""
    is_structured: bool = False
    is_exported: bool = False
    # For an instance of a generic function, such as `sum<int>`.
    title: str = ""

    @property
    def signature(self) -> ts.FunctionType:
        signature = pointee(self)
        assert isinstance(signature, ts.FunctionType)
        return signature

    def new_name(self, stem: str) -> str:
        self.names_used += 1
        return f"{stem}.{self.names_used}"

    def make(self, op: str, result: ts.Type, *operands: Value, detail: Any = None) -> Instruction:
        """An instruction with a name of its own, which is in no block yet."""
        return Instruction(result, op, list(operands), self.new_name(op), detail)

    def jump_block(self, stem: str, *target: Block) -> Block:
        """A block that only jumps, and is not in `blocks` yet. Its target may be set later."""
        jump = self.make("jump", self.type.context.void)
        jump.blocks = list(target)
        return Block(self.new_name(stem), [jump])

    def predecessors(self) -> dict[Block, list[Block]]:
        found: dict[Block, list[Block]] = {block: [] for block in self.blocks}
        for block in self.blocks:
            for successor in block.successors:
                found.setdefault(successor, []).append(block)
        return found


@dataclass(eq=False, slots=True)
class CallbackAddress(Constant):
    """The address at which C can call a function."""

    function: Function


@dataclass(eq=False, slots=True)
class Generic:
    """A generic function stays a syntax tree. Its names are those of the file that defines it."""

    node: Node
    parameters: tuple[str, ...]
    home: Unit = field(repr=False)

    @property
    def place(self) -> Token:
        return self.node.token


@dataclass(eq=False, slots=True)
class Use:
    """Where an instance of a generic function was first needed."""

    generic: Generic
    instance: Instance
    place: Token


@dataclass(eq=False)
class Unit:
    """One file, with a context of its own. The tables include what it imports."""

    ctx: ts.Context
    symbols: dict[str, Global | Function] = field(default_factory=dict)
    templates: dict[str, Template] = field(default_factory=dict)
    headers: dict[Token, Header] = field(default_factory=dict)
    abi: c.Abi = field(default_factory=c.Abi.host)
    generics: dict[str, Generic] = field(default_factory=dict)
    # The instances whose bodies are still to be emitted.
    uses: dict[Function, Use] = field(default_factory=dict)
    file: str = ""

    @property
    def start(self) -> Token:
        return Token("", "", self.file, 1, 1)

    @cached_property
    def builtin_types(self) -> dict[str, ts.Type]:
        return builtin_types(self.ctx)

    @property
    def layout(self) -> ts.DataLayout:
        return self.abi.layout

    @property
    def functions(self) -> list[Function]:
        return [it for it in self.symbols.values() if isinstance(it, Function) and it.blocks]

    @property
    def exports(self) -> list[Function]:
        return [it for it in self.symbols.values() if isinstance(it, Function) and it.is_exported]

    @property
    def globals(self) -> list[Global]:
        return [it for it in self.symbols.values() if isinstance(it, Global)]


def pointee(address: Value) -> ts.Type:
    held = points_at(address.type)
    assert held is not None
    return held
