"""Makes definitions dominate their uses again, after the structurizer has moved edges.

A value that was defined before one exit of a loop does not dominate the merge block, which all
exits now share. Such a value goes through a stack slot. A phi would do too, but it needs an
operand for every exit, so n exits with a value each would take n * n operands.
"""

from __future__ import annotations

from dataclasses import replace

from toy.dominators import Dominators
from toy.ssa import Block, Function, Instruction, Value


def repair_ssa(function: Function) -> None:
    _Repair(function).run()


class _Repair:
    def __init__(self, function: Function) -> None:
        self._function = function
        self._ctx = function.type.context
        self._predecessors = function.predecessors()
        self._dominators = Dominators(function.blocks[0], self._predecessors)
        self._home = {it: block for block in function.blocks for it in block.instructions}
        self._allocas: list[Instruction] = []
        self._slot_of: dict[Instruction, Instruction] = {}

    def run(self) -> None:
        blocks = self._function.blocks
        for block in blocks:
            self._repair_phis(block)
        for block in blocks:
            instructions, block.instructions = block.instructions, []
            for user in instructions:
                if user.op != "phi":
                    user.operands = [self._at_end_of(block, it) for it in user.operands]
                block.instructions.append(user)
        for phi in [phi for block in blocks for phi in block.phis]:
            for position, source in enumerate(phi.blocks):
                terminator = source.instructions.pop()
                phi.operands[position] = self._at_end_of(source, phi.operands[position])
                source.instructions.append(terminator)
        for value, slot in self._slot_of.items():
            self._store(value, slot, self._home[value])
        blocks[0].instructions[:0] = self._allocas

    def _repair_phis(self, block: Block) -> None:
        """A phi whose edges now arrive by way of other blocks becomes a load from a slot."""
        for phi in block.phis:
            if set(phi.blocks) != set(self._predecessors[block]):
                slot = self._new_slot(phi)
                for source, value in zip(phi.blocks, phi.operands, strict=True):
                    self._store(value, slot, source)
                phi.op, phi.operands, phi.blocks = "load", [slot], []
        block.instructions.sort(key=lambda it: it.op != "phi")

    def _at_end_of(self, block: Block, value: Value) -> Value:
        """The value, or else an equal one that is appended to the block."""
        if not isinstance(value, Instruction) or value not in self._home:
            return value
        if self._dominators.dominates(self._home[value], block):
            return value
        if value.op in ("field", "element"):
            # A shader cannot store an address, so it is computed again.
            operands = [self._at_end_of(block, it) for it in value.operands]
            equal = replace(value, operands=operands, name=self._function.new_name(value.op))
        else:
            if value not in self._slot_of:
                self._slot_of[value] = self._new_slot(value)
            equal = self._function.make("load", value.type, self._slot_of[value])
        self._home[equal] = block
        block.instructions.append(equal)
        return equal

    def _new_slot(self, value: Value) -> Instruction:
        self._allocas.append(self._function.make("alloca", self._ctx.pointer(value.type)))
        return self._allocas[-1]

    def _store(self, value: Value, slot: Value, block: Block) -> None:
        block.instructions.insert(-1, self._function.make("store", self._ctx.void, value, slot))
