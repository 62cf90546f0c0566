"""Stage 6, a pass: lowers thread-locals, for a machine with 8 hardware threads and no TLS.

A thread-local of type T becomes an ordinary `[8 x T]`, indexed by the thread's id. An address in
it is then no longer a constant, so each constant that holds one becomes instructions at its use.
"""

from __future__ import annotations

from toy.lexer import CompileError
from toy.ssa import (
    Address,
    Aggregate,
    Block,
    Function,
    Global,
    Instruction,
    Literal,
    Unit,
    Value,
    pointee,
)
from toy.toy_types import pointer

THREADS = 8


def lower_thread_locals(unit: Unit) -> None:
    ctx = unit.ctx
    arrays: dict[Value, Global] = {}
    for variable in unit.globals:
        if variable.initializer and (culprit := _thread_local_in(variable.initializer)):
            raise CompileError(
                variable.place,
                f"the initializer of {variable.name} takes an address in the thread-local "
                f"{culprit.name}, which is not a constant; assign it in a function",
            )
        if variable.is_thread_local:
            array = ctx.array(pointee(variable), THREADS)
            first = variable.initializer
            if isinstance(first, Literal) and first.value is None:
                first = Literal(array)
            elif first:
                first = Aggregate(array, {str(thread): first for thread in range(THREADS)})
            lowered = Global(pointer(array), variable.name, variable.place, False, first)
            arrays[variable] = unit.symbols[variable.name] = lowered
    for function in unit.functions:
        _Rewriter(function, arrays).rewrite()


def _thread_local_in(value: Value) -> Global | None:
    match value:
        case Global(is_thread_local=True):
            return value
        case Address():
            return _thread_local_in(value.base)
        case Aggregate():
            return next(filter(None, map(_thread_local_in, value.items.values())), None)
    return None


class _Rewriter:
    def __init__(self, function: Function, arrays: dict[Value, Global]) -> None:
        self._function = function
        self._ctx = function.type.context
        self._arrays = arrays

    def rewrite(self) -> None:
        blocks: list[Block] = []
        for block in self._function.blocks:
            rewritten: list[Instruction] = []
            for instruction in block.instructions:
                if instruction.op != "phi":
                    instruction.operands = [
                        self._expand(it, rewritten) for it in instruction.operands
                    ]
                rewritten.append(instruction)
            block.instructions = rewritten
        for block in self._function.blocks:
            blocks += [*self._rewrite_phis(block), block]
        self._function.blocks = blocks

    def _rewrite_phis(self, block: Block) -> list[Block]:
        """A phi uses its operand on the incoming edge, so that is where the instructions go."""
        new_blocks = []
        for phi in block.phis:
            for position, operand in enumerate(phi.operands):
                if not _thread_local_in(operand):
                    continue
                source = phi.blocks[position]
                # At the end of a block with other ways out, they would run on those ways too.
                if len(source.successors) > 1 and len(phi.blocks) > 1:
                    source = self._split_edge(source, block)
                    new_blocks.append(source)
                terminator = source.instructions.pop()
                phi.operands[position] = self._expand(operand, source.instructions)
                source.instructions.append(terminator)
        return new_blocks

    def _split_edge(self, source: Block, target: Block) -> Block:
        between = self._function.jump_block("edge", target)
        source.successors[source.successors.index(target)] = between
        for phi in target.phis:
            phi.blocks[phi.blocks.index(source)] = between
        return between

    def _expand(self, value: Value, out: list[Instruction]) -> Value:
        """The value, as instructions appended to `out` if it holds a thread-local address."""

        def add(op: str, *operands: Value, detail: object = None) -> Value:
            out.append(self._function.make(op, value.type, *operands, detail=detail))
            return out[-1]

        if not _thread_local_in(value):
            return value
        if isinstance(value, Aggregate):
            items = [self._expand(item, out) for item in value.items.values()]
            return add("build", *items, detail=(list(value.items), value.variant))
        if isinstance(value, Address):
            base = self._expand(value.base, out)
            return add("field", base, detail=value.path) if value.path else add("cast", base)
        thread = self._function.make("thread_id", self._ctx.i64)
        out.append(thread)
        return add("element", self._arrays[value], thread)
