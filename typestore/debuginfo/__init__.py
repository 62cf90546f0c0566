"""Debug types, held as true cycles: made by hand, read and written as LLVM metadata or MLIR."""

import typing as _typing

from typestore.debuginfo.constructors import basic_type, composite, member, node, pointer_type
from typestore.debuginfo.listing import nodes_of
from typestore.debuginfo.llvm.reader import parse_llvm
from typestore.debuginfo.llvm.writer import format_llvm
from typestore.debuginfo.mlir.reader import parse_mlir
from typestore.debuginfo.mlir.writer import format_mlir
from typestore.debuginfo.nodes import Composite, DebugNode
from typestore.debuginfo.records import Module

# It needs all of `typestore.c`, which a program that only reads debug types should not wait for.
if _typing.TYPE_CHECKING:
    from typestore.debuginfo.describing import describe
else:

    def __getattr__(name: str) -> object:
        if name != "describe":
            raise AttributeError(f"module 'typestore.debuginfo' has no attribute {name!r}")
        from typestore.debuginfo.describing import describe

        return globals().setdefault(name, describe)

    def __dir__() -> list[str]:
        return __all__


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
