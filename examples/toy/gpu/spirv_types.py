"""The types, constants and buffers of a SPIR-V module. Each is declared once, on first use."""

from __future__ import annotations

import ctypes
import math

import typestore as ts
from toy.gpu.buffers import BUFFER_LAYOUT, as_struct, on_gpu, position_of
from toy.ssa import Aggregate, Literal, Value

_ALWAYS = """\
%void = OpTypeVoid
%bool = OpTypeBool
%i32 = OpTypeInt 32 1
%i64 = OpTypeInt 64 1
%u32 = OpTypeInt 32 0
%u64 = OpTypeInt 64 0
%ids = OpTypeVector %u32 3
%input = OpTypePointer Input %ids
%invocation = OpVariable %input Input"""


class Declarations:
    def __init__(self) -> None:
        self.capabilities = dict.fromkeys(("Shader", "Int64"))
        self.decorations = ["OpDecorate %invocation BuiltIn GlobalInvocationId"]
        self.definitions = [_ALWAYS]
        # Those that stand in for an instruction, by their id.
        self.functions: dict[str, str] = {}
        self._types: dict[ts.Type, str] = {}
        # By their text, so that the types of two files, and so of two contexts, meet.
        self._ids: dict[str, str] = {}

    def declare(self, instruction: str, name: str = "", decorations: tuple[str, ...] = ()) -> str:
        """In a decoration, `{}` stands for the new id."""
        if instruction not in self._ids:
            stem = "type" if instruction.startswith("OpType") else "constant"
            new = self._ids[instruction] = name or f"%{stem}{len(self._ids)}"
            self.definitions.append(f"{new} = {instruction}")
            self.decorations += [it.format(new) for it in decorations]
        return self._ids[instruction]

    def type(self, of: ts.Type) -> str:
        if of not in self._types:
            self._types[of] = self._new_type(on_gpu(of))
        return self._types[of]

    def _new_type(self, of: ts.Type) -> str:
        if isinstance(of, ts.StructType):
            offsets = enumerate(BUFFER_LAYOUT.struct_layout(of).offsets)
            placed = tuple(f"OpMemberDecorate {{}} {index} Offset {at}" for index, at in offsets)
            fields = " ".join(map(self.type, of.body))
            return self.declare(f"OpTypeStruct {fields}", decorations=placed)
        if isinstance(of, ts.ArrayType):
            stride = f"OpDecorate {{}} ArrayStride {BUFFER_LAYOUT.alloc_size(of.element)}"
            array = f"OpTypeArray {self.type(of.element)} {self.integer(of.count)}"
            return self.declare(array, decorations=(stride,))
        if isinstance(of, ts.FloatType):
            if of.width == 64:
                self.capabilities["Float64"] = None
            return self.declare(f"OpTypeFloat {of.width}", f"%f{of.width}")
        return f"%{of}"

    def pointer(self, to: ts.Type, storage_class: str) -> str:
        return self.declare(f"OpTypePointer {storage_class} {self.type(to)}")

    def integer(self, number: int, of: str = "%i32") -> str:
        return self.declare(f"OpConstant {of} {number}", f"{of}_{number}".replace("-", "minus_"))

    def constant(self, value: Value) -> str:
        of = self.type(value.type)
        if isinstance(value, Aggregate):
            items = self.in_order(
                value.type, {at: self.constant(it) for at, it in value.items.items()}
            )
            return self.declare(f"OpConstantComposite {of} {items}")
        assert isinstance(value, Literal)
        match value.type, value.value:
            case ts.IntegerType(), int(number):
                return self.integer(number, of)
            case ts.FloatType(width=width), float(real):
                return self.declare(f"OpConstant {of} {_spell_float(real, width)}")
        return self.declare(f"OpConstantNull {of}")

    def in_order(self, of: ts.Type, items: dict[str, str]) -> str:
        """The ids of all parts of an aggregate, from those that are given by their paths."""
        given = {position_of(of, path): it for path, it in items.items()}
        if struct := as_struct(of):
            left_out = [it for it in struct.fields if it.index not in given]
            given |= {it.index: self.constant(Literal(it.type)) for it in left_out}
        return " ".join([given[position] for position in sorted(given)])

    def buffer(self, name: str, content: ts.Type, binding: int) -> None:
        """A buffer must be a struct that is marked as a `Block`, and used for nothing else."""
        block = f"%block{binding}"
        self.definitions += [
            f"{block} = OpTypeStruct {self.type(content)}",
            f"{block}_pointer = OpTypePointer StorageBuffer {block}",
            f"{name} = OpVariable {block}_pointer StorageBuffer",
        ]
        self.decorations += [
            f"OpDecorate {block} Block",
            f"OpMemberDecorate {block} 0 Offset 0",
            f"OpDecorate {name} DescriptorSet 0",
            f"OpDecorate {name} Binding {binding}",
        ]


def _spell_float(number: float, width: int) -> str:
    rounded = ctypes.c_float(number).value if width == 32 else number
    if math.isinf(rounded):
        return f"{'-' * (rounded < 0)}0x1p+{128 if width == 32 else 1024}"
    return repr(rounded)
