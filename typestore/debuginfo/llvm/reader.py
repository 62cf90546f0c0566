"""Reads the debug types in the metadata of a whole LLVM module."""

from __future__ import annotations

from typestore.debuginfo.llvm.metadata import ModuleMetadata
from typestore.debuginfo.records import Module, realize
from typestore.formats.input_text import decode
from typestore.formats.llvm import lexer
from typestore.formats.llvm.module_reader import read_module
from typestore.support.arguments import require
from typestore.types.context import Context


def parse_llvm(ctx: Context, text: str | bytes) -> Module:
    """Reads the debug types of a `.ll` text into the context, or on an error none."""
    require(ctx, Context, "the context")
    scanner = lexer.scan(decode(text))
    metadata = ModuleMetadata(scanner)
    # The module's structs are read too, but only to get past them.
    read_module(Context(), scanner, True, metadata.read_entity)
    return realize(ctx, metadata.finish())
