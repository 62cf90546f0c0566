"""Turns a file's bytes into text, and a place in that text into an error."""

from __future__ import annotations

import json
import unicodedata

from typestore.errors import LimitError, ParseError
from typestore.formats.printable import printable

MAX_INPUT_LENGTH = 2**30

_EXCERPT_MARGIN = 60
_BITCODE = "this is LLVM bitcode, not text; turn it into text with llvm-dis"
# How other files start, once they have been decoded. Only an object file can be all ASCII.
_NOT_TEXT = {
    "BC\udcc0": _BITCODE,
    "BC\xc0": _BITCODE,
    "\udcde\udcc0\x17\x0b": _BITCODE,
    "ML\udcefR": "this is MLIR bytecode, not text; turn it into text with mlir-opt",
    "\x7fELF": "this is an object file or a program, not text; compile with -S -emit-llvm",
    "\x1f\udc8b": "this is compressed with gzip; unpack it first",
}
_TEXT_CLASSES = (str, bytes, bytearray)


def check_input_length(length: int) -> None:
    if length > MAX_INPUT_LENGTH:
        raise LimitError("the input is over 1 GiB, which is the limit; split it")


def decode(given: str | bytes) -> str:
    """The text, less a byte order mark. Bytes that are not UTF-8 become lone surrogates."""
    if not isinstance(given, _TEXT_CLASSES):
        raise TypeError(f"the text must be a str or bytes, not {type(given).__name__}")
    check_input_length(len(given))
    if type(given) is str:
        text = given
    else:
        text = str.__str__(given) if isinstance(given, str) else _decode_bytes(given)
    if text.isascii() and not text.startswith("\x7f"):
        return text
    for magic, why in _NOT_TEXT.items():
        if text.startswith(magic):
            raise ParseError(why)
    return text.removeprefix("\ufeff")


def _decode_bytes(data: bytes) -> str:
    encoding = json.detect_encoding(data)
    try:
        # A name in LLVM or MLIR may hold any bytes, so UTF-8 text need not be valid UTF-8.
        return data.decode(encoding, "surrogateescape" if "utf-8" in encoding else "strict")
    except UnicodeDecodeError as error:
        readable = data[: error.start].decode(encoding, "replace")
        message = f"the text is {encoding.upper()}, but damaged here: {error.reason}"
        raise error_at(readable, len(readable), message) from None


def locate(text: str, offset: int) -> tuple[int, int]:
    """The line and column, from 1. A line ends with LF, CRLF or CR."""
    breaks = text.count("\n", 0, offset) + text.count("\r", 0, offset)
    line_start = max(text.rfind("\n", 0, offset), text.rfind("\r", 0, offset)) + 1
    return breaks - text.count("\r\n", 0, offset) + 1, offset - line_start + 1


def error_at(text: str, offset: int, message: str) -> ParseError:
    """An error that shows the line, or the near part of a long one, with a caret."""
    line, column = locate(text, offset)
    before = text[offset - min(column - 1, _EXCERPT_MARGIN) : offset]
    after = text[offset : offset + _EXCERPT_MARGIN + 1].split("\n")[0].split("\r")[0]
    if column - 1 > _EXCERPT_MARGIN:
        before = "..." + before
    if len(after) > _EXCERPT_MARGIN:
        after = after[:_EXCERPT_MARGIN] + "..."
    before, after = printable(before.replace("\t", " ")), printable(after.replace("\t", " "))
    indent = sum(_width(character) for character in before)
    return ParseError(message, line, column, f"{before}{after}\n{' ' * indent}^")


def _width(character: str) -> int:
    if unicodedata.combining(character):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1
