"""Checks the SSA form, to catch the compiler's own mistakes at the pass that makes them."""

from __future__ import annotations

from collections import Counter

import typestore as ts
from toy.dominators import Dominators
from toy.gpu.structured_rules import broken_rules
from toy.ssa import TERMINATORS, Block, Function, Instruction, Parameter, Unit, pointee
from toy.toy_types import Closure, category, is_number, points_at, signature
from typestore import data

_SCALARS = {"integer", "float", "boolean", "pointer"}


class VerifyError(Exception):
    pass


def verify(unit: Unit, after: str) -> None:
    for variable in unit.globals:
        held, first = pointee(variable), variable.initializer
        if category(held, unit.layout) == "unsized" or (first and first.type is not held):
            raise VerifyError(f"after {after}: the global {variable.name} cannot hold its value")
    for function in unit.functions:
        _Verifier(function, unit.layout, after).verify()


class _Verifier:
    def __init__(self, function: Function, layout: ts.Layout, after: str) -> None:
        self._function = function
        self._layout = layout
        self._after = after
        self._predecessors = function.predecessors()
        self._home = {it: block for block in function.blocks for it in block.instructions}

    def _require(self, condition: object, value: Instruction | Block, problem: str) -> None:
        if not condition:
            where = f"after {self._after}: in function {self._function.name}"
            raise VerifyError(f"{where}: %{value.name} {problem}")

    def verify(self) -> None:
        blocks = self._function.blocks
        known = set(blocks)
        self._require(not self._predecessors[blocks[0]], blocks[0], "is the entry, and jumped to")
        for block in blocks:
            ends = [it.op in TERMINATORS for it in block.instructions]
            self._require(sum(ends) == 1 and ends[-1], block, "must end in its only terminator")
            self._require(known.issuperset(block.successors), block, "jumps out of the function")
        if self._function.is_structured:
            for block, problem in broken_rules(blocks):
                self._require(False, block, problem)
        dominators = Dominators(blocks[0], self._predecessors)
        for block in blocks:
            earlier: set[Instruction] = set()
            phis_may_follow = True
            for instruction in block.instructions:
                if instruction.op == "phi":
                    self._require(phis_may_follow, instruction, "is a phi after other instructions")
                    is_complete = Counter(instruction.blocks) == Counter(self._predecessors[block])
                    self._require(is_complete, instruction, "needs one value for each predecessor")
                else:
                    phis_may_follow = False
                if not self._is_well_typed(instruction):
                    types = ", ".join(str(operand.type) for operand in instruction.operands)
                    self._require(
                        False, instruction, f"cannot make {instruction.type} of ({types})"
                    )
                self._check_uses(instruction, block, earlier, dominators)
                earlier.add(instruction)

    def _check_uses(
        self, user: Instruction, block: Block, earlier: set[Instruction], dominators: Dominators
    ) -> None:
        for position, operand in enumerate(user.operands):
            if isinstance(operand, Parameter):
                params = self._function.signature.params[operand.index :]
                self._require(params[:1] == (operand.type,), user, "uses no parameter of ours")
            if not isinstance(operand, Instruction):
                continue
            home = self._home.get(operand)
            # A phi uses its operand at the end of the block that it comes from.
            used_in = user.blocks[position] if user.op == "phi" else block
            if home is None or not dominators.is_reachable(used_in):
                is_available = home is not None
            elif home is block and user.op != "phi":
                is_available = operand in earlier
            else:
                is_available = dominators.dominates(home, used_in)
            self._require(is_available, operand, f"does not dominate its use by %{user.name}")

    def _is_well_typed(self, instruction: Instruction) -> bool:
        ctx = self._function.type.context
        result, detail = instruction.type, instruction.detail
        types = [operand.type for operand in instruction.operands]
        layout, held = self._layout, points_at(types[0]) if types else None
        match instruction.op, types:
            case "alloca" | "new", []:
                is_sized = category(pointee(instruction), layout) != "unsized"
                self._require(is_sized, instruction, "allocates an unsized type")
                return True
            case "load", [_]:
                return result is held and category(result, layout) != "unsized"
            case "store", [value, address]:
                return value is points_at(address) and category(value, layout) != "unsized"
            case "field", [_] if held:
                return points_at(result) is layout.type_layout(held).member(detail).type
            case "element", [_, ts.IntegerType()] if held:
                return points_at(result) is layout.type_layout(held).element
            case "offset", [data.Ref() as first, count]:
                return result is first and count is ctx.i64
            case "check", _:
                return types == [ctx.i64, ctx.i64]
            case "variant", [_] if held:
                return category(held, layout) == "enum" and result is ctx.i32
            case "build", _ if isinstance(result, Closure):
                return points_at(types[0]) is signature(result.result, result.params)
            case "build", _:
                return types == [layout.type_layout(result).member(it).type for it in detail[0]]
            case "extract", [Closure() as whole]:
                return points_at(result) in (None, signature(whole.result, whole.params))
            case "arithmetic", [left, right]:
                return left is right is result and is_number(left, layout)
            case "compare", [left, right]:
                return left is right and category(left, layout) in _SCALARS and result is ctx.i1
            case "cast", [source]:
                both = {category(source, layout), category(result, layout)}
                return both == {"pointer"} or both <= _SCALARS - {"pointer"}
            case "call", [ts.PointerType(pointee=ts.FunctionType() as called), *arguments]:
                return result is called.result and tuple(arguments) == called.params
            case "launch", [_, count]:
                kernel = instruction.operands[0]
                return isinstance(kernel, Function) and kernel.is_kernel and count is ctx.i64
            case "phi", _:
                return types == [result] * len(instruction.blocks)
            case "print", _:
                return all(category(it, layout) in _SCALARS for it in types)
            case "thread_id", []:
                return result is ctx.i64
            case "switch_thread", _:
                return types == [ctx.i64]
            case "jump", []:
                return len(instruction.blocks) == 1
            case "branch", _:
                return types == [ctx.i1] and len(instruction.blocks) == 2
            case "return", _:
                return (types or [ctx.void]) == [self._function.signature.result]
        return False
