"""Reads a file of any format. Its content decides which, never its name."""

from __future__ import annotations

import re
from dataclasses import dataclass

from typestore.errors import ParseError
from typestore.formats import archive, llvm, mlir
from typestore.formats.archive.frame import is_archive
from typestore.formats.detection import is_mlir
from typestore.formats.input_text import decode
from typestore.formats.mlir.target import find_target
from typestore.types.context import Context

# Plain bitcode, and the wrapper around it on Apple's targets.
_BITCODE_MAGIC = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")
# ELF, an `ar` library, WebAssembly, Windows' programs and objects, and Apple's.
_OBJECT_MAGIC = (
    *(b"\x7fELF", b"!<arch>\n", b"!<thin>\n", b"\0asm", b"MZ"),
    *(b"\x64\x86", b"\x64\xaa", b"\x4c\x01"),
    *(b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\xca\xfe\xba\xbe"),
)
# No C source starts in these ways. C's digraphs start with `%:`.
_START_OF_IR = re.compile(
    rb"\s*(; *ModuleID|source_filename *=|target \w+ *=|[%@!][^:\s]|module( +attributes)? *\{)"
)


@dataclass(frozen=True, slots=True)
class Loaded:
    """A file's types in a context of their own. `format` is "llvm", "mlir" or "archive"."""

    context: Context
    format: str
    text: str = ""
    data_layout: str | None = None
    triple: str | None = None
    notice: str | None = None

    @property
    def has_debug_types(self) -> bool:
        """Whether the text may describe a struct in its debug information."""
        return ("DICompositeType" if self.format == "llvm" else "di_composite_type") in self.text


def is_recognized(data: bytes) -> bool:
    """Whether it plainly is something that `load` knows, whatever the file is called."""
    is_binary = is_archive(data) or data.startswith(_BITCODE_MAGIC)
    return is_binary or bool(_START_OF_IR.match(data))


def load(data: bytes, name: str = "the input") -> Loaded:
    if is_archive(data):
        return Loaded(archive.loads(data), "archive")
    if data.startswith(_OBJECT_MAGIC):
        raise ParseError(
            "this is an object file, a library or a program, which typestore does not read; give "
            "the LLVM IR of its source (`clang -g -S -emit-llvm`), or to layout and diff its C "
            "source or header"
        )
    if data.startswith(_BITCODE_MAGIC):
        from typestore.formats.bitcode import disassemble

        text = disassemble(data, name)
    else:
        text = decode(data)
    context = Context()
    if is_mlir(text):
        mlir.parse_module(context, text)
        return Loaded(context, "mlir", text, *find_target(text))
    module = llvm.parse_module(context, text)
    return Loaded(context, "llvm", text, module.data_layout, module.triple)
