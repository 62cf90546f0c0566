"""Reads a file of any format. Its content decides which, never its name."""

from __future__ import annotations

import re
from dataclasses import dataclass

from typestore.core.context import Context
from typestore.formats import archive, llvm, mlir
from typestore.formats.archive.frame import is_archive
from typestore.formats.mlir.lexer import SPACE
from typestore.formats.mlir.target import find_target
from typestore.formats.source import decode

# After any comments, how MLIR can start and LLVM IR cannot: with an alias or an operation. All
# else goes to the LLVM reader, which is strict enough to refuse a file that is neither.
_MLIR_START = re.compile(
    SPACE
    + r""" (?: \Z | \#[-\w$]+ \s*= | \{-\#
      | ![-\w$]+ \s*= \s*+ (?! distinct\b | !\s*\{ | !(?:Generic)?DI[A-Z]\w*\( )
      | module\b (?! \s+asm\b )
      | (?: %[-\w$.:]+ \s*= \s* )? (?: "[\w$]+\.[\w$.]+" \s*\( | [a-z_]\w*\.[a-z_][\w.]*+ (?!\s*=) )
    )""",
    re.ASCII | re.VERBOSE,
)


@dataclass(frozen=True, slots=True)
class Loaded:
    """A file's types in a context of their own. `format` is "llvm", "mlir" or "archive"."""

    context: Context
    format: str
    text: str = ""
    data_layout: str | None = None
    triple: str | None = None


def load(data: bytes) -> Loaded:
    if is_archive(data):
        return Loaded(archive.loads(data), "archive")
    text, context = decode(data), Context()
    if text and _MLIR_START.match(text):
        mlir.parse_module(context, text)
        return Loaded(context, "mlir", text, *find_target(text))
    module = llvm.parse_module(context, text)
    return Loaded(context, "llvm", text, module.data_layout, module.triple)
