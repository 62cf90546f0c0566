"""SPIR-V assembly that declares types, for the Kernel model with Physical64 addresses.

SPIR-V wants each type defined before it is used. A cycle is opened at a pointer to a struct:
`OpTypeForwardPointer` promises the pointer, and its definition follows the struct's.
"""

from __future__ import annotations

from collections.abc import Iterable

from typestore.engine.storage import shape_of
from typestore.errors import UnsupportedTypeError
from typestore.formats.printable import printable
from typestore.support.arguments import as_integer
from typestore.support.ropes import MAX_TEXT_LENGTH, check_length
from typestore.support.traversal import cycles, postorder
from typestore.types.checks import as_roots
from typestore.types.containment import refuse_self_holders
from typestore.types.llvm_form import llvm_children, llvm_contained, llvm_form, refuse_formless
from typestore.types.paths import path_to
from typestore.types.spelling import number_of, spell_name
from typestore.types.structs import StructType, field_names_of
from typestore.types.types import FunctionType, PointerType, Type

__all__ = ["format_module"]


# By address space, as clang numbers them for SPIR targets.
_STORAGE_CLASSES = {
    0: "Function",
    1: "CrossWorkgroup",
    2: "UniformConstant",
    3: "Workgroup",
    4: "Generic",
}
_INTEGER_CAPABILITIES = {8: "Int8", 16: "Int16", 32: None, 64: "Int64"}
_FLOATS = {"half": (16, "Float16"), "float": (32, None), "double": (64, "Float64")}
_VECTOR_CAPABILITIES = {2: None, 3: None, 4: None, 8: "Vector16", 16: "Vector16"}

# The universal limits of the specification.
_MAX_FIELDS = 16_383
_MAX_STRUCT_DEPTH = 255
_MAX_PARAMETERS = 255
_MAX_NAME_BYTES = 65_535


def format_module(roots: Iterable[Type], *, max_length: int = MAX_TEXT_LENGTH) -> str:
    """A whole module that declares these types and all that they reach.

    A pointer with no pointee is written as a pointer to an 8-bit integer.
    """
    max_length = as_integer(max_length, "max_length")
    text = _Writer([llvm_form(root) for root in as_roots(roots, Type)], max_length).write()
    check_length(len(text), max_length)
    return text


class _Writer:
    def __init__(self, roots: list[Type], max_length: int) -> None:
        self._roots = roots
        self._max_length = max_length
        self._length = 0
        # A module with no entry point is valid only as a library, which takes Linkage.
        self._capabilities: dict[str | None, None] = dict.fromkeys(
            ("Addresses", "Kernel", "Linkage")
        )
        self._names: list[str] = []
        self._decorations: list[str] = []
        self._definitions: list[str] = []
        self._id_count = 0
        self._ids: dict[Type, str] = {}
        self._id_of_instruction: dict[str, str] = {}
        self._struct_depth: dict[Type, int] = {}
        self._waiting_for: dict[Type, list[Type]] = {}

    def write(self) -> str:
        for node in self._in_order():
            pointee = node.pointee if isinstance(node, PointerType) else None
            if isinstance(pointee, StructType) and pointee not in self._ids:
                self._waiting_for.setdefault(pointee, []).append(node)
                continue
            self._define(node)
            for pointer in self._waiting_for.pop(node, ()):
                self._define(pointer)
        lines = [f"OpCapability {name}" for name in self._capabilities if name]
        lines += ("OpMemoryModel Physical64 OpenCL", *self._names, *self._decorations)
        return "\n".join([*lines, *self._definitions, ""])

    def _in_order(self) -> Iterable[Type]:
        reached = list(postorder(self._roots, llvm_children))
        refuse_self_holders(reached)
        refuse_formless(self._roots, reached)
        groups = enumerate(cycles(reached, llvm_children))
        cycle_of = {node: number for number, group in groups for node in group}

        def needed_first(node: Type) -> tuple[Type, ...]:
            opens_a_cycle = (
                isinstance(node, PointerType)
                and isinstance(node.pointee, StructType)
                and cycle_of.get(node, -1) == cycle_of.get(node.pointee)
            )
            return () if opens_a_cycle else llvm_children(node)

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
            self._annotate(node)
        else:
            self._ids[node] = self._unique(instruction)

    def _instruction(self, node: Type) -> str:
        operands = " ".join([self._id(child) for child in llvm_children(node)])
        inner = max([self._struct_depth.get(child, 0) for child in llvm_contained(node)], default=0)
        self._struct_depth[node] = inner + isinstance(node, StructType)
        match shape_of(node):
            case ("integer", 1):
                return "OpTypeBool"
            case ("integer", width) if width in _INTEGER_CAPABILITIES:
                return self._integer(width)
            case ("integer", _):
                raise self._unsupported(node, "has only integers of 1, 8, 16, 32 and 64 bits")
            case ("float", keyword) if keyword in _FLOATS:
                width, capability = _FLOATS[keyword]
                self._capabilities[capability] = None
                return f"OpTypeFloat {width}"
            case ("special", "void"):
                return "OpTypeVoid"
            case ("pointer", _):
                pointee = operands or self._unique(self._integer(8))
                return f"OpTypePointer {self._storage_class(node)} {pointee}"
            case ("array", 0):
                raise self._unsupported(node, "has no empty arrays")
            case ("array", count):
                counter = self._unique(self._integer(32 if count < 2**32 else 64))
                return f"OpTypeArray {operands} {self._unique(f'OpConstant {counter} {count}')}"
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
        if not isinstance(node, StructType):
            raise self._unsupported(node, "has no such type")
        if len(node.body) > _MAX_FIELDS or self._struct_depth[node] > _MAX_STRUCT_DEPTH:
            raise self._unsupported(node, "allows 16,383 fields, and structs 255 deep")
        if node.is_opaque:
            return f"OpTypeOpaque {self._string(node, node.name or '')}"
        return f"OpTypeStruct {operands}".rstrip()

    def _annotate(self, struct: StructType) -> None:
        result = self._ids[struct]
        if struct.name is not None:
            self._emit(self._names, f"OpName {result} {self._string(struct, struct.name)}")
        for field in struct.fields if field_names_of(struct) else ():
            if field.name is not None:
                name = self._string(struct, field.name)
                self._emit(self._names, f"OpMemberName {result} {field.index} {name}")
        if struct.is_packed:
            self._emit(self._decorations, f"OpDecorate {result} CPacked")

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

    def _integer(self, width: int) -> str:
        self._capabilities[_INTEGER_CAPABILITIES[width]] = None
        return f"OpTypeInt {width} 0"

    def _unique(self, instruction: str) -> str:
        """Different LLVM types can be one SPIR-V type, which may then be declared only once."""
        if instruction not in self._id_of_instruction:
            self._id_of_instruction[instruction] = self._new(instruction)
        return self._id_of_instruction[instruction]

    def _new(self, instruction: str) -> str:
        result = self._new_id()
        self._emit(self._definitions, f"{result} = {instruction}")
        return result

    def _new_id(self) -> str:
        self._id_count += 1
        return f"%{self._id_count}"

    def _emit(self, section: list[str], line: str) -> None:
        self._length += len(line) + 1
        check_length(self._length, self._max_length)
        section.append(line)

    def _string(self, owner: Type, name: str) -> str:
        text = printable(name) if number_of(name) is None else spell_name(name)
        if len(text.encode()) > _MAX_NAME_BYTES:
            raise self._unsupported(owner, "allows names of at most 65,535 bytes")
        return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'

    def _unsupported(self, node: Type, reason: str) -> UnsupportedTypeError:
        path = path_to(self._roots, node, llvm_children)
        return UnsupportedTypeError(f"cannot write {path}: SPIR-V {reason}")
