"""Turns LLVM bitcode into text, with the LLVM inside llvmlite."""

from __future__ import annotations

from typestore.errors import ParseError
from typestore.formats.printable import printable
from typestore.formats.source import check_source_length

# Plain bitcode, and the wrapper around it on Apple's targets.
_MAGIC = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")


def is_bitcode(data: bytes) -> bool:
    return data.startswith(_MAGIC)


def disassemble(data: bytes) -> str:
    try:
        from llvmlite import binding
    except ImportError:
        raise ParseError(
            "this is LLVM bitcode, which needs llvmlite; run `pip install 'typestore[llvmlite]'`, "
            "or turn it into text with llvm-dis"
        ) from None
    try:
        # In llvmlite's shared context, LLVM would rename the structs of a second module.
        with binding.parse_bitcode(data, binding.create_context()) as module:
            text = str(module)
    except RuntimeError as error:
        version, reason = binding.llvm_version_info[0], str(error).strip().rpartition("\n")[2]
        raise ParseError(
            f"llvmlite's LLVM {version} cannot read this bitcode: {printable(reason[:200])}; "
            "if it is from a newer LLVM, turn it into text with that version's llvm-dis"
        ) from None
    check_source_length(len(text))
    return text
