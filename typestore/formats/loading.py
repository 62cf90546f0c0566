"""Reads a file of any format. Its content decides which, never its name."""

from __future__ import annotations

import re
from dataclasses import dataclass

from typestore.errors import ParseError
from typestore.formats import archive, llvm, mlir
from typestore.formats.archive.frame import is_archive
from typestore.formats.detection import is_mlir, looks_like_c
from typestore.formats.file_target import FileTarget, record, target_in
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
    rb"(\xef\xbb\xbf)?\s*"
    rb"(; *ModuleID|source_filename *=|target \w+ *=|[%@!][^:\s]|module( +attributes)? *\{)"
)
# With an empty data layout, this is what llvmlite writes for a module with no target.
_NO_TRIPLE = "unknown-unknown-unknown"


@dataclass(frozen=True, slots=True)
class Loaded:
    """A file's types in a context of their own. `format` is "llvm", "mlir" or "archive"."""

    context: Context
    format: str
    text: str = ""
    # Why LLVM has dropped the debug types of bitcode, if it has.
    debug_fault: str = ""

    def target(self) -> FileTarget:
        """Raises UnsupportedTypeError where `find_target` does."""
        return find_target(self.text) if self.format == "mlir" else target_in(self.context)

    @property
    def has_debug_types(self) -> bool:
        """Whether the text may describe a struct in its debug information."""
        return ("DICompositeType" if self.format == "llvm" else "di_composite_type") in self.text


def is_recognized(data: bytes) -> bool:
    """Whether it plainly is something that `load` knows, whatever the file is called."""
    is_binary = is_archive(data) or data.startswith(_BITCODE_MAGIC)
    return is_binary or bool(_START_OF_IR.match(data))


def is_c(data: bytes) -> bool:
    """Whether it seems to be C source, whatever the file is called."""
    if is_recognized(data) or data.startswith(_OBJECT_MAGIC):
        return False
    try:
        return looks_like_c(decode(data))
    except ParseError:
        return False


def load(data: bytes, name: str = "the input") -> Loaded:
    if is_archive(data):
        return Loaded(archive.loads(data), "archive")
    if data.startswith(_OBJECT_MAGIC):
        raise ParseError(
            "this is an object file, a library or a program, which typestore does not read; give "
            "the LLVM IR of its source (`clang -g -S -emit-llvm`), or to layout and diff its C "
            "source or header"
        )
    debug_fault = ""
    if data.startswith(_BITCODE_MAGIC):
        from typestore.formats.bitcode import disassemble

        text, debug_fault = disassemble(data, name)
    else:
        text = decode(data)
    context = Context()
    if is_mlir(text):
        mlir.parse_module(context, text)
        return Loaded(context, "mlir", text)
    module = llvm.parse_module(context, text)
    if module.triple == _NO_TRIPLE:
        record(context, FileTarget(module.data_layout or None))
    else:
        record(context, FileTarget(module.data_layout, module.triple or None))
    return Loaded(context, "llvm", text, debug_fault)
