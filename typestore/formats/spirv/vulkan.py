"""A module for Vulkan 1.1: a buffer for each root, and a compute shader that does nothing."""

from __future__ import annotations

from typestore.formats.spirv.writer import Writer
from typestore.layout.buffer_layout import BufferLayout, is_open_ended
from typestore.layout.llvm_form import LlvmForms
from typestore.support.traversal import postorder
from typestore.types.structs import StructType
from typestore.types.types import ArrayType, FloatType, IntegerType, Type

_MAX_BYTES = 2**32 - 1
_EIGHT_BIT_EXTENSION = 'OpExtension "SPV_KHR_8bit_storage"'
_ENTRY_POINT = (
    "OpMemoryModel Logical GLSL450",
    'OpEntryPoint GLCompute %main "main"',
    "OpExecutionMode %main LocalSize 1 1 1",
)
_MAIN = (
    "%void = OpTypeVoid",
    "%signature = OpTypeFunction %void",
    "%main = OpFunction %void None %signature",
    "%entry = OpLabel",
    "OpReturn",
    "OpFunctionEnd",
)


class VulkanWriter(Writer):
    CAPABILITIES = ("Shader",)

    def __init__(
        self, roots: list[Type], forms: LlvmForms, max_length: int, layout: BufferLayout
    ) -> None:
        super().__init__(roots, forms, max_length)
        self._layout = layout
        self._small_widths: dict[Type, set[int]] = {}

    def write(self) -> str:
        for root in self._roots:
            if self._layout.alloc_size(root) > _MAX_BYTES:
                raise self._unsupported(root, "has offsets of only 32 bits")
        for node in postorder(
            [it for root in self._roots for it in self._members(root)], self._forms.children
        ):
            self._define(node)
        for binding, root in enumerate(self._roots):
            self._add_buffer(root, binding)
        lines = ["; SPIR-V", "; Version: 1.3"]
        lines += [f"OpCapability {name}" for name in self._capabilities if name]
        if "Int8" in self._capabilities:
            lines.append(_EIGHT_BIT_EXTENSION)
        lines += (*_ENTRY_POINT, *self._names, *self._decorations, *self._definitions, *_MAIN)
        return "\n".join([*lines, ""])

    def _define(self, node: Type) -> None:
        self._small_widths[node] = self._small_widths_in(self._forms.children(node))
        if isinstance(node, IntegerType | FloatType) and node.width < 32:
            self._small_widths[node].add(node.width)
        if isinstance(node, StructType):
            self._ids[node] = self._struct(node)
        elif isinstance(node, ArrayType):
            self._ids[node] = self._array(node)
        else:
            self._ids[node] = self._unique(self._instruction(node))

    def _small_widths_in(self, parts: tuple[Type, ...]) -> set[int]:
        return {width for part in parts for width in self._small_widths[part]}

    def _struct(self, struct: StructType) -> str:
        result = self._new(self._instruction(struct))
        self._name(struct, result)
        for index, offset in enumerate(self._layout.struct_layout(struct).offsets):
            self._emit(self._decorations, f"OpMemberDecorate {result} {index} Offset {offset}")
        return result

    def _array(self, array: ArrayType) -> str:
        stride = self._layout.offset_of(array, [0, 1])
        if stride > _MAX_BYTES:
            raise self._unsupported(array, "has strides of only 32 bits")
        self._struct_depth[array] = self._struct_depth[array.element]
        runtime_array = f"OpTypeRuntimeArray {self._id(array.element)}"
        result = self._new(self._instruction(array) if array.count else runtime_array)
        self._emit(self._decorations, f"OpDecorate {result} ArrayStride {stride}")
        return result

    def _add_buffer(self, root: Type, binding: int) -> None:
        """A block cannot be a member too, so it is declared apart from any use of its struct."""
        block = self._struct(root if isinstance(root, StructType) else root.context.literal([root]))
        is_uniform = str(self._layout) == "std140" and not is_open_ended(root, self._layout)
        storage_class = "Uniform" if is_uniform else "StorageBuffer"
        for width in sorted(self._small_widths_in(self._members(root))):
            self._capabilities[f"{'UniformAnd' * is_uniform}StorageBuffer{width}BitAccess"] = None
        pointer = self._new(f"OpTypePointer {storage_class} {block}")
        variable = self._new(f"OpVariable {pointer} {storage_class}")
        self._emit(self._decorations, f"OpDecorate {block} Block")
        self._emit(self._decorations, f"OpDecorate {variable} DescriptorSet 0")
        self._emit(self._decorations, f"OpDecorate {variable} Binding {binding}")

    def _members(self, root: Type) -> tuple[Type, ...]:
        """A buffer's content must be a struct. Any other root becomes a struct's one member."""
        return self._forms.children(root) if isinstance(root, StructType) else (root,)
