"""Debug types, held as true cycles: made by hand, read and written as LLVM metadata or MLIR."""

from typestore.debuginfo.constructors import basic_type, composite, member, node, pointer_type
from typestore.debuginfo.describing import describe
from typestore.debuginfo.listing import nodes_of
from typestore.debuginfo.llvm.reader import parse_llvm
from typestore.debuginfo.llvm.writer import format_llvm
from typestore.debuginfo.mlir.reader import parse_mlir
from typestore.debuginfo.mlir.writer import format_mlir
from typestore.debuginfo.nodes import Composite, DebugNode
from typestore.debuginfo.records import Module

__all__ = [
    "Composite",
    "DebugNode",
    "Module",
    "basic_type",
    "composite",
    "describe",
    "format_llvm",
    "format_mlir",
    "member",
    "node",
    "nodes_of",
    "parse_llvm",
    "parse_mlir",
    "pointer_type",
]
