"""MLIR text: the types of the LLVM dialect, as MLIR 22 reads and prints them."""

from typestore.formats.mlir.module_reader import Module, parse_module, parse_type
from typestore.formats.mlir.writer import format_module, format_type

__all__ = ["Module", "format_module", "format_type", "parse_module", "parse_type"]
