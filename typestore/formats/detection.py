"""Tells MLIR text, LLVM IR text and C source apart by how they start."""

from __future__ import annotations

import re

from typestore.formats.llvm.lexer import SPACE as LLVM_SPACE
from typestore.formats.mlir.lexer import CUSTOM_OPERATION, GENERIC_OPERATION, SPACE
from typestore.formats.scanner import repeat

_RESULT = rf"%[-\w$.]++{SPACE}(?::{SPACE}\d++{SPACE})?"
_RESULTS = rf"{_RESULT}{repeat(f',{SPACE}{_RESULT}')}={SPACE}"
_METADATA_NODE = rf"{LLVM_SPACE}(?:distinct\b|!{LLVM_SPACE}\{{|!(?:Generic)?DI\w++{LLVM_SPACE}\()"
_MLIR_STARTS = (
    r"\Z",
    r"\{-#",
    rf"#[-\w$]++{SPACE}=",
    rf"![-\w$]++{SPACE}=(?!{_METADATA_NODE})",
    rf"(?!module{LLVM_SPACE}asm\b)(?:{_RESULTS})?{CUSTOM_OPERATION}(?!\s*=)",
    rf"{_RESULTS}\w++\.\w",
    rf"(?:{_RESULTS})?{GENERIC_OPERATION}",
)
_MLIR_START = re.compile(f"{SPACE}(?:{'|'.join(_MLIR_STARTS)})", re.ASCII)
_C_SPACE = repeat(r"\s++|//[^\r\n]*+|/\*(?s:.*?)\*/")
_IR_WORDS = "target|source_filename|define|declare|attributes|module|uselistorder(?:_bb)?"
_C_STARTS = (
    r"#[ \t]*+(?:include|define|undef|if|ifdef|ifndef|pragma|line|\d++[ \t])(?![-\w$]|\s*+=)",
    # A declaration starts with a keyword, a typedef's name or a macro.
    rf"(?!(?:{_IR_WORDS})\b)[A-Za-z_]\w*+[\s*({{][^;]*+;",
)
_C_START = re.compile(f"{_C_SPACE}(?:{'|'.join(_C_STARTS)})", re.ASCII)


def is_mlir(text: str) -> bool:
    """Whether the text starts, after any comments, with an MLIR alias or operation.

    All else is for the LLVM reader, which is strict enough to refuse a file that is neither.
    """
    return bool(text and _MLIR_START.match(text))


def looks_like_c(text: str) -> bool:
    """Whether the text starts, after any comments, with a directive or a declaration."""
    return bool(_C_START.match(text))
