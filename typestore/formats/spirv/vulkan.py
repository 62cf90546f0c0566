"""A module for Vulkan 1.1: a buffer for each root, and a compute shader that does nothing."""

from __future__ import annotations

from collections.abc import Sequence

from typestore.description.type_layout import TypeLayout
from typestore.errors import UnsupportedTypeError
from typestore.formats.spirv.writer import Writer
from typestore.layout.buffer_layout import BufferLayout, is_open_ended, parts_of
from typestore.layout.lowering import is_users, lowered
from typestore.layout.measurer import measure
from typestore.layout.refusals import Refusal
from typestore.support.traversal import postorder
from typestore.types.spelling import brief
from typestore.types.structs import StructType
from typestore.types.types import FloatType, IntegerType, Type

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
    """Reads each type's `TypeLayout`, which the buffer has already held to its rules."""

    CAPABILITIES = ("Shader",)

    def __init__(self, roots: list[Type], layout: BufferLayout, max_length: int) -> None:
        for root in roots:
            if isinstance(found := measure(root, layout), Refusal):
                raise UnsupportedTypeError(str(found))
        self._layout = layout
        super().__init__([self._described(root) for root in roots], max_length)
        self._small_widths: dict[Type, set[int]] = {}
        # For a matrix or an array of them. SPIR-V puts these on the member that holds it.
        self._matrix_decorations: dict[Type, tuple[str, ...]] = {}
        self._id_of_unnamed: dict[object, str] = {}

    def write(self) -> str:
        for root in self._roots:
            if self._layout.alloc_size(root) > _MAX_BYTES:
                raise self._unsupported(root, "has offsets of only 32 bits")
        blocks = [self._as_block(root) for root in self._roots]
        for node in postorder([it for t in blocks for it in self._children(t)], self._children):
            self._ids[node] = self._define(node, self._layout.type_layout(node))
        for binding, block in enumerate(blocks):
            self._add_buffer(block, binding)
        lines = ["; SPIR-V", "; Version: 1.3"]
        lines += [f"OpCapability {name}" for name in self._capabilities if name]
        if "Int8" in self._capabilities:
            lines.append(_EIGHT_BIT_EXTENSION)
        lines += (*_ENTRY_POINT, *self._names, *self._decorations, *self._definitions, *_MAIN)
        return "\n".join([*lines, ""])

    def _described(self, t: Type) -> Type:
        """The type that stands for it: a built-in one, or a user's with a layout of its own."""
        while is_users(t):
            found = lowered(t, self._layout)
            if isinstance(found, TypeLayout):
                if parts_of(found) or isinstance(found.llvm_type, IntegerType):
                    break
                assert found.llvm_type is not None
                found = found.llvm_type
            assert isinstance(found, Type)
            t = found
        return t

    def _children(self, node: Type) -> Sequence[Type]:
        found = self._layout.type_layout(node)
        if found.matrix is not None:
            found = self._layout.type_layout(parts_of(found)[0])
        return [self._described(it) for it in parts_of(found)]

    def _as_block(self, root: Type) -> Type:
        """A buffer's content must be a struct. Any other root becomes a struct's one member."""
        return root if self._layout.type_layout(root).members else root.context.literal([root])

    def _define(self, node: Type, found: TypeLayout) -> str:
        children = self._children(node)
        self._small_widths[node] = self._small_widths_in(children)
        if found.members:
            return self._struct(node, may_share=True)
        self._check_nesting(node, children, False)
        if not children:
            number = found.llvm_type
            assert isinstance(number, IntegerType | FloatType)
            if number.width < 32:
                self._small_widths[node].add(number.width)
            # LLVM's own integers have no sign.
            return self._unique(self._number(number, found.is_signed and is_users(node)))
        if found.category == "vector":
            return self._unique(f"OpTypeVector {self._ids[children[0]]} {found.count}")
        if found.stride > _MAX_BYTES:
            raise self._unsupported(node, "has strides of only 32 bits")
        if found.matrix is not None:
            return self._matrix(node, found, children[0])
        self._matrix_decorations[node] = self._matrix_decorations.get(children[0], ())
        return self._array(found, self._ids[children[0]])

    def _small_widths_in(self, parts: Sequence[Type]) -> set[int]:
        return {width for part in parts for width in self._small_widths[part]}

    def _matrix(self, node: Type, found: TypeLayout, number: Type) -> str:
        """Its SPIR-V type is made of columns, however it is stored."""
        columns, rows = found.count, self._layout.type_layout(parts_of(found)[0]).count
        order = "ColMajor"
        if found.matrix == "row_major":
            columns, rows, order = rows, columns, "RowMajor"
        self._matrix_decorations[node] = order, f"MatrixStride {found.stride}"
        column = self._unique(f"OpTypeVector {self._ids[number]} {rows}")
        return self._unique(f"OpTypeMatrix {column} {columns}")

    def _array(self, found: TypeLayout, element: str) -> str:
        count = found.count or 0
        key = element, count, found.stride
        if key not in self._id_of_unnamed:
            text = self._fixed_array(element, count) if count else f"OpTypeRuntimeArray {element}"
            result = self._id_of_unnamed[key] = self._new(text)
            self._emit(self._decorations, f"OpDecorate {result} ArrayStride {found.stride}")
        return self._id_of_unnamed[key]

    def _struct(self, struct: Type, may_share: bool) -> str:
        members, children = self._layout.type_layout(struct).members, self._children(struct)
        self._check_nesting(struct, children, True)
        instruction = f"OpTypeStruct {' '.join([self._ids[it] for it in children])}"
        decorations = [
            f"{index} {it}"
            for index, (member, child) in enumerate(zip(members, children, strict=True))
            for it in (
                f"Offset {member.offset_in_bits // 8}",
                *self._matrix_decorations.get(child, ()),
            )
        ]
        is_literal = isinstance(struct, StructType) and not struct.is_identified
        key = (instruction, *decorations) if may_share and is_literal else object()
        if key not in self._id_of_unnamed:
            result = self._id_of_unnamed[key] = self._new(instruction)
            name = struct.name if isinstance(struct, StructType) else brief(struct)
            self._name(struct, result, name, [it.name for it in members])
            for it in decorations:
                self._emit(self._decorations, f"OpMemberDecorate {result} {it}")
        return self._id_of_unnamed[key]

    def _add_buffer(self, root: Type, binding: int) -> None:
        """A block cannot be a member too, so it is declared apart from any use of its struct."""
        block = self._struct(root, may_share=False)
        is_uniform = str(self._layout) == "std140" and not is_open_ended(root, self._layout)
        storage_class = "Uniform" if is_uniform else "StorageBuffer"
        for width in sorted(self._small_widths_in(self._children(root))):
            self._capabilities[f"{'UniformAnd' * is_uniform}StorageBuffer{width}BitAccess"] = None
        pointer = self._new(f"OpTypePointer {storage_class} {block}")
        variable = self._new(f"OpVariable {pointer} {storage_class}")
        self._emit(self._decorations, f"OpDecorate {block} Block")
        self._emit(self._decorations, f"OpDecorate {variable} DescriptorSet 0")
        self._emit(self._decorations, f"OpDecorate {variable} Binding {binding}")
