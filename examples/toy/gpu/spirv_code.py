"""One structured function as SPIR-V instructions. A `bool` is an `i32` that is 0 or 1."""

from __future__ import annotations

import typestore as ts
from toy import ssa
from toy.gpu.buffers import on_gpu, position_of
from toy.gpu.kernels import arguments_of
from toy.gpu.remainder import remainder_function
from toy.gpu.spirv_types import Declarations
from toy.toy_types import points_at

# For integers, and for floats.
_OPERATIONS = {
    "+": ("OpIAdd", "OpFAdd"),
    "-": ("OpISub", "OpFSub"),
    "*": ("OpIMul", "OpFMul"),
    "/": ("OpSDiv", "OpFDiv"),
    "==": ("OpIEqual", "OpFOrdEqual"),
    "!=": ("OpINotEqual", "OpFOrdEqual"),
    "<": ("OpSLessThan", "OpFOrdLessThan"),
    "<=": ("OpSLessThanEqual", "OpFOrdLessThanEqual"),
    ">": ("OpSGreaterThan", "OpFOrdGreaterThan"),
    ">=": ("OpSGreaterThanEqual", "OpFOrdGreaterThanEqual"),
}
# By whether the operand is a float, and whether the result is.
_CONVERSIONS = {
    (False, False): "OpSConvert",
    (False, True): "OpConvertSToF",
    (True, False): "OpConvertFToS",
    (True, True): "OpFConvert",
}


class FunctionWriter:
    def __init__(self, module: Declarations, function: ssa.Function, number: int) -> None:
        self._module = module
        self._function = function
        # An id must be unique in the whole module.
        self._prefix = f"%{number}_"
        self._lines: list[str] = []

    def write(self) -> str:
        module, function = self._module, self._function
        result = module.type(function.signature.result)
        params = [module.type(it) for it in function.signature.params[1:]]
        signature = module.declare(" ".join(["OpTypeFunction", result, *params]))
        self._emit(f"\n{_function_id(function)} = OpFunction", result, "None", signature)
        for index, param in enumerate(params, start=1):
            self._emit(f"{self._prefix}parameter{index} = OpFunctionParameter", param)
        for block in function.blocks:
            self._emit(self._id(block), "= OpLabel")
            # SPIR-V wants the variables first.
            for instruction in sorted(block.instructions, key=lambda it: it.op != "alloca"):
                if instruction.op in ssa.TERMINATORS:
                    self._terminator(instruction, block)
                elif instruction.op == "store":
                    self._emit("OpStore", *map(self._value, reversed(instruction.operands)))
                elif instruction.op not in ("field", "element"):
                    self._emit(self._id(instruction), "=", *self._instruction(instruction))
        return "\n".join([*self._lines, "OpFunctionEnd"])

    def _emit(self, *words: object) -> None:
        self._lines.append(" ".join(map(str, words)))

    def _temporary(self, *words: object) -> str:
        name = f"{self._prefix}{len(self._lines)}"
        self._emit(name, "=", *words)
        return name

    def _id(self, named: ssa.Block | ssa.Instruction) -> str:
        return self._prefix + named.name.replace(".", "_")

    def _value(self, value: ssa.Value) -> str:
        if points_at(value.type):
            return self._address(value)
        if isinstance(value, ssa.Instruction):
            return self._id(value)
        if isinstance(value, ssa.Parameter):
            return f"{self._prefix}parameter{value.index}"
        return self._module.constant(value)

    def _address(self, address: ssa.Value) -> str:
        """It is computed where it is used, since `wgpu` cannot carry one out of a construct."""
        module, base, steps = self._module, address, []
        while True:
            match base:
                case (
                    ssa.Address(base=base, path=path)
                    | ssa.Instruction(op="field", operands=[base], detail=path)
                ):
                    steps.append(module.integer(position_of(ssa.pointee(base), path)))
                case ssa.Instruction(op="element", operands=[base, index]):
                    steps.append(self._temporary("OpSConvert %i32", self._value(index)))
                case _:
                    break
        if isinstance(base, ssa.Global):
            variable, storage_class = f"%global_{base.name}", "StorageBuffer"
            steps.append(module.integer(0))
        else:
            assert isinstance(base, ssa.Instruction)
            variable, storage_class = self._id(base), "Function"
        if not steps:
            return variable
        pointer = module.pointer(ssa.pointee(address), storage_class)
        return self._temporary("OpAccessChain", pointer, variable, *reversed(steps))

    def _terminator(self, instruction: ssa.Instruction, block: ssa.Block) -> None:
        operands = [self._value(it) for it in instruction.operands]
        targets = [self._id(it) for it in instruction.blocks]
        if instruction.op == "return":
            self._emit("OpReturnValue" if operands else "OpReturn", *operands)
        elif block.merge and block.continue_target:
            self._emit(
                "OpLoopMerge", self._id(block.merge), self._id(block.continue_target), "None"
            )
            self._emit("OpBranch", *targets)
        elif block.merge:
            condition = self._temporary("OpINotEqual %bool", *operands, self._module.integer(0))
            self._emit("OpSelectionMerge", self._id(block.merge), "None")
            self._emit("OpBranchConditional", condition, *targets)
        else:
            self._emit("OpBranch", *targets)

    def _instruction(self, instruction: ssa.Instruction) -> tuple[object, ...]:
        """The words of the instruction that gives its value, after any others that it needs."""
        module, op, detail = self._module, instruction.op, instruction.detail
        operands = [self._value(it) for it in arguments_of(instruction)]
        if op == "alloca":
            return "OpVariable", module.pointer(ssa.pointee(instruction), "Function"), "Function"
        first = instruction.operands[0]
        result, is_float = module.type(instruction.type), isinstance(first.type, ts.FloatType)
        match op:
            case "load":
                return "OpLoad", result, *operands
            case "build":
                items = dict(zip(detail[0], operands, strict=True))
                return "OpCompositeConstruct", result, module.in_order(instruction.type, items)
            case "arithmetic" if detail == "%":
                return self._remainder(instruction.type, *operands)
            case "arithmetic":
                return self._wrapped(instruction, _OPERATIONS[detail][is_float], result, *operands)
            case "compare":
                holds = self._temporary(_OPERATIONS[detail][is_float], "%bool", *operands)
                # `wgpu` has no `!=` that is true of a NaN, so that is the opposite of `==`.
                values = (0, 1) if is_float and detail == "!=" else (1, 0)
                return "OpSelect", result, holds, *map(module.integer, values)
            case "cast":
                conversion = _CONVERSIONS[is_float, isinstance(instruction.type, ts.FloatType)]
                is_same = on_gpu(first.type) is on_gpu(instruction.type)
                return self._wrapped(
                    instruction, "OpCopyObject" if is_same else conversion, result, *operands
                )
            case "call":
                assert isinstance(first, ssa.Function)
                return "OpFunctionCall", result, _function_id(first), *operands
        assert op == "phi"
        pairs = zip(operands, map(self._id, instruction.blocks), strict=True)
        return "OpPhi", result, *map(" ".join, pairs)

    def _remainder(self, of: ts.Type, left: str, right: str) -> tuple[object, ...]:
        result = self._module.type(of)
        if isinstance(of, ts.FloatType):
            return "OpFunctionCall", result, remainder_function(self._module, of), left, right
        # Vulkan leaves `OpSRem` undefined for a negative operand, but not `OpSDiv`.
        quotient = self._temporary("OpSDiv", result, left, right)
        return "OpISub", result, left, self._temporary("OpIMul", result, quotient, right)

    def _wrapped(self, instruction: ssa.Instruction, *words: str) -> tuple[object, ...]:
        """An `i8` or `i16` is held in an `i32`, so two shifts make it wrap around as it should."""
        of = instruction.type
        if not isinstance(of, ts.IntegerType) or of.width >= 32:
            return words
        unused_bits = self._module.integer(32 - of.width)
        shifted = self._temporary("OpShiftLeftLogical %i32", self._temporary(*words), unused_bits)
        return "OpShiftRightArithmetic %i32", shifted, unused_bits


def _function_id(function: ssa.Function) -> str:
    """The name of a generic function's instance has a dot, which an id cannot."""
    return f"%fn_{function.name.replace('.', '_')}"
