"""A module for OpenCL: the Kernel model with Physical64 addresses.

SPIR-V wants each type defined before it is used. A cycle is opened at a pointer to a struct:
`OpTypeForwardPointer` promises the pointer, and its definition follows the struct's.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from typestore.engine.storage import shape_of
from typestore.formats.spirv.writer import Writer
from typestore.layout.llvm_form import LlvmForms
from typestore.support.traversal import cycles, postorder
from typestore.types.structs import StructType, field_names_of
from typestore.types.types import FunctionType, PointerType, Type

# By address space, as clang numbers them for SPIR targets.
_STORAGE_CLASSES = {
    0: "Function",
    1: "CrossWorkgroup",
    2: "UniformConstant",
    3: "Workgroup",
    4: "Generic",
}
_VECTOR_CAPABILITIES = {2: None, 3: None, 4: None, 8: "Vector16", 16: "Vector16"}
_MAX_PARAMETERS = 255


class KernelWriter(Writer):
    # A module with no entry point is valid only as a library, which takes Linkage.
    CAPABILITIES = ("Addresses", "Kernel", "Linkage")

    def __init__(self, roots: list[Type], forms: LlvmForms, max_length: int) -> None:
        super().__init__([forms.of(root) for root in roots], max_length)
        self._forms = forms

    def write(self) -> str:
        waiting_for: dict[Type, list[Type]] = {}
        for node in self._in_order():
            pointee = node.pointee if isinstance(node, PointerType) else None
            if isinstance(pointee, StructType) and pointee not in self._ids:
                waiting_for.setdefault(pointee, []).append(node)
                continue
            self._define(node)
            for pointer in waiting_for.pop(node, ()):
                self._define(pointer)
        lines = [f"OpCapability {name}" for name in self._capabilities if name]
        lines += ("OpMemoryModel Physical64 OpenCL", *self._names, *self._decorations)
        return "\n".join([*lines, *self._definitions, ""])

    def _children(self, node: Type) -> Sequence[Type]:
        return self._forms.children(node)

    def _in_order(self) -> Iterable[Type]:
        reached = list(postorder(self._roots, self._forms.children))
        self._forms.refuse_self_holders(reached)
        groups = enumerate(cycles(reached, self._forms.children))
        cycle_of = {node: number for number, group in groups for node in group}

        def needed_first(node: Type) -> tuple[Type, ...]:
            opens_a_cycle = (
                isinstance(node, PointerType)
                and isinstance(node.pointee, StructType)
                and cycle_of.get(node, -1) == cycle_of.get(node.pointee)
            )
            return () if opens_a_cycle else self._forms.children(node)

        for node in reached:
            if isinstance(node, PointerType) and isinstance(node.pointee, FunctionType):
                raise self._unsupported(node, "has no pointers to functions")
        for group in cycles(reached, needed_first):
            pointer = next(node for node in group if isinstance(node, PointerType))
            raise self._unsupported(pointer, "can close a cycle only with a pointer to a struct")
        return postorder(reached, needed_first)

    def _define(self, node: Type) -> None:
        instruction = self._instruction(node)
        if node in self._ids:
            self._emit(self._definitions, f"{self._ids[node]} = {instruction}")
        elif isinstance(node, StructType):
            self._ids[node] = self._new(instruction)
            names = [it.name for it in node.fields] if field_names_of(node) else []
            self._name(node, self._ids[node], node.name, names)
            if node.is_packed:
                self._emit(self._decorations, f"OpDecorate {self._ids[node]} CPacked")
        else:
            self._ids[node] = self._unique(instruction)

    def _instruction(self, node: Type) -> str:
        operands = " ".join(map(self._id, self._children(node)))
        if isinstance(node, PointerType):
            pointee = operands or self._unique(self._integer(8))
            return f"OpTypePointer {self._storage_class(node)} {pointee}"
        self._check_nesting(node, self._children(node), isinstance(node, StructType))
        if isinstance(node, StructType):
            if node.is_opaque:
                return f"OpTypeOpaque {self._string(node, node.name or '')}"
            return f"OpTypeStruct {operands}".rstrip()
        match shape_of(node):
            case ("integer", 1):
                return "OpTypeBool"
            case ("special", "void"):
                return "OpTypeVoid"
            case ("array", 0):
                raise self._unsupported(node, "has no empty arrays")
            case ("array", count):
                return self._fixed_array(operands, count)
            case ("vector", count, scalable):
                is_of_pointers = isinstance(node.children[0], PointerType)
                if scalable or is_of_pointers or count not in _VECTOR_CAPABILITIES:
                    raise self._unsupported(node, "has only vectors of 2, 3, 4, 8 or 16 numbers")
                self._capabilities[_VECTOR_CAPABILITIES[count]] = None
                return f"OpTypeVector {operands} {count}"
            case ("function", variadic):
                if variadic or len(node.children) > _MAX_PARAMETERS + 1:
                    raise self._unsupported(node, "takes at most 255 parameters, and no '...'")
                return f"OpTypeFunction {operands}"
        return self._number(node)

    def _id(self, node: Type) -> str:
        # Only a pointer that waits for its struct can be used before it is defined.
        if node not in self._ids:
            self._ids[node] = self._new_id()
            promise = f"OpTypeForwardPointer {self._ids[node]} {self._storage_class(node)}"
            self._emit(self._definitions, promise)
        return self._ids[node]

    def _storage_class(self, pointer: Type) -> str:
        storage_class = _STORAGE_CLASSES.get(shape_of(pointer)[1])
        if storage_class is None:
            raise self._unsupported(pointer, "has storage classes only for address spaces 0 to 4")
        if storage_class == "Generic":
            self._capabilities["GenericPointer"] = None
        return storage_class
