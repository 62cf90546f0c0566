"""The instructions that OpenCL's modules and Vulkan's have in common."""

from __future__ import annotations

from typestore.engine.storage import shape_of
from typestore.errors import UnsupportedTypeError
from typestore.formats.printable import printable
from typestore.layout.llvm_form import LlvmForms
from typestore.support.ropes import check_length
from typestore.types.paths import path_to
from typestore.types.spelling import number_of, spell_name
from typestore.types.structs import StructType, field_names_of
from typestore.types.types import PointerType, Type

_INTEGER_CAPABILITIES = {8: "Int8", 16: "Int16", 32: None, 64: "Int64"}
_FLOATS = {"half": (16, "Float16"), "float": (32, None), "double": (64, "Float64")}
_VECTOR_CAPABILITIES = {2: None, 3: None, 4: None, 8: "Vector16", 16: "Vector16"}

# The universal limits of the specification.
_MAX_FIELDS = 16_383
_MAX_STRUCT_DEPTH = 255
_MAX_PARAMETERS = 255
_MAX_NAME_BYTES = 65_535


class Writer:
    """Collects the sections of a module."""

    CAPABILITIES: tuple[str, ...]

    def __init__(self, roots: list[Type], forms: LlvmForms, max_length: int) -> None:
        self._roots, self._forms = roots, forms
        self._max_length = max_length
        self._length = 0
        self._capabilities: dict[str | None, None] = dict.fromkeys(self.CAPABILITIES)
        self._names: list[str] = []
        self._decorations: list[str] = []
        self._definitions: list[str] = []
        self._id_count = 0
        self._ids: dict[Type, str] = {}
        self._id_of_instruction: dict[str, str] = {}
        self._struct_depth: dict[Type, int] = {}

    def _instruction(self, node: Type) -> str:
        operands = " ".join([self._id(child) for child in self._forms.children(node)])
        inner = max(
            [self._struct_depth.get(child, 0) for child in self._forms.contained(node)], default=0
        )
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

    def _name(self, struct: StructType, result: str) -> None:
        if struct.name is not None:
            self._emit(self._names, f"OpName {result} {self._string(struct, struct.name)}")
        for field in struct.fields if field_names_of(struct) else ():
            if field.name is not None:
                name = self._string(struct, field.name)
                self._emit(self._names, f"OpMemberName {result} {field.index} {name}")

    def _id(self, node: Type) -> str:
        return self._ids[node]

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
        path = path_to(self._roots, node, self._forms.children)
        return UnsupportedTypeError(f"cannot write {path}: SPIR-V {reason}")
