"""Reads a file of any format. Its content decides which, never its name."""

from __future__ import annotations

import re
from dataclasses import dataclass

from typestore.core.context import Context
from typestore.formats import archive, llvm, mlir
from typestore.formats.archive.frame import is_archive
from typestore.formats.source import decode

# How MLIR can start and LLVM IR cannot: a comment, an attribute or type alias, or an operation.
_MLIR_START = re.compile(
    r"""\s*+ (?: // | \# | \{-\#
      | ![-\w$]+ \s*= \s*+ (?! distinct\b | !\s*\{ | !(?:Generic)?DI[A-Z]\w*\( )
      | module\b (?! \s+asm\b )
      | (?: %[-\w$.:]+ \s*= \s* )? (?: "[\w$]+\.[\w$.]+" \s*\( | [a-z_]\w*\.[a-z_][\w.]*+ (?!\s*=) )
    )""",
    re.ASCII | re.VERBOSE,
)

_MLIR_TARGET = re.compile(r'llvm\.(data_layout|target_triple) = "([^"\n]+)"')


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
    if _MLIR_START.match(text):
        mlir.parse_module(context, text)
        target = dict(_MLIR_TARGET.findall(text))
        return Loaded(context, "mlir", text, target.get("data_layout"), target.get("target_triple"))
    module = llvm.parse_module(context, text)
    return Loaded(context, "llvm", text, module.data_layout, module.triple)
