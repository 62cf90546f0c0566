"""The instructions that OpenCL's modules and Vulkan's have in common."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from typestore.engine.storage import shape_of
from typestore.errors import UnsupportedTypeError
from typestore.formats.printable import printable
from typestore.support.ropes import check_length
from typestore.types.paths import path_to
from typestore.types.spelling import number_of, spell_name
from typestore.types.types import Type

_INTEGER_CAPABILITIES = {8: "Int8", 16: "Int16", 32: None, 64: "Int64"}
_FLOATS = {"half": (16, "Float16"), "float": (32, None), "double": (64, "Float64")}

# The universal limits of the specification.
_MAX_FIELDS = 16_383
_MAX_STRUCT_DEPTH = 255
_MAX_NAME_BYTES = 65_535


class Writer:
    """Collects the sections of a module."""

    CAPABILITIES: tuple[str, ...]

    def __init__(self, roots: list[Type], max_length: int) -> None:
        self._roots = roots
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

    def _children(self, node: Type) -> Sequence[Type]:
        """The types that its instruction refers to."""
        raise NotImplementedError

    def _number(self, node: Type, is_signed: bool = False) -> str:
        match shape_of(node):
            case ("integer", width) if width in _INTEGER_CAPABILITIES:
                return self._integer(width, is_signed)
            case ("integer", _):
                raise self._unsupported(node, "has only integers of 1, 8, 16, 32 and 64 bits")
            case ("float", keyword) if keyword in _FLOATS:
                width, capability = _FLOATS[keyword]
                self._capabilities[capability] = None
                return f"OpTypeFloat {width}"
        raise self._unsupported(node, "has no such type")

    def _integer(self, width: int, is_signed: bool = False) -> str:
        self._capabilities[_INTEGER_CAPABILITIES[width]] = None
        return f"OpTypeInt {width} {int(is_signed)}"

    def _fixed_array(self, element: str, count: int) -> str:
        counter = self._unique(self._integer(32 if count < 2**32 else 64))
        return f"OpTypeArray {element} {self._unique(f'OpConstant {counter} {count}')}"

    def _check_nesting(self, node: Type, held: Sequence[Type], is_struct: bool) -> None:
        inner = max([self._struct_depth.get(it, 0) for it in held], default=0)
        self._struct_depth[node] = inner + is_struct
        if is_struct and (len(held) > _MAX_FIELDS or inner >= _MAX_STRUCT_DEPTH):
            raise self._unsupported(node, "allows 16,383 fields, and structs 255 deep")

    def _name(
        self, struct: Type, result: str, name: str | None, field_names: Iterable[str | None]
    ) -> None:
        if name is not None:
            self._emit(self._names, f"OpName {result} {self._string(struct, name)}")
        for index, it in enumerate(field_names):
            if it is not None:
                self._emit(self._names, f"OpMemberName {result} {index} {self._string(struct, it)}")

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
        path = path_to(self._roots, node, self._children)
        return UnsupportedTypeError(f"cannot write {path}: SPIR-V {reason}")
