"""LLVM IR text: the types of a `.ll` file, read and written."""

from typestore.formats.llvm.module_reader import Module, parse_module, parse_type
from typestore.formats.llvm.writer import format_body, format_definitions, format_type

__all__ = [
    "Module",
    "format_body",
    "format_definitions",
    "format_type",
    "parse_module",
    "parse_type",
]
