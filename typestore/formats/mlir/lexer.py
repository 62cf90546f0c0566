"""The tokens of MLIR, and the strings and numbers in them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from typestore.errors import ParseError
from typestore.formats.scanner import COMMON, MAX_DEPTH, Scanner, repeat

STRING = '"' + repeat(r'[^"\\\n\v\f]++|\\.') + '"'
COMMENT = r"//[^\r\n]*+"
SPACE = r"[ \t\r\n\0]*+" + repeat(rf"{COMMENT}[ \t\r\n\0]*+")
# How an operation starts. Only those of the builtin dialect have no dot in their names.
CUSTOM_OPERATION = r"(?:[a-z_]\w*+\.\w[\w$.]*+|(?:module|unrealized_conversion_cast)\b)"
GENERIC_OPERATION = rf"{STRING}(?={SPACE}\()"
FLOATS = {
    "f16": "half",
    "bf16": "bfloat",
    "f32": "float",
    "f64": "double",
    "f80": "x86_fp80",
    "f128": "fp128",
}

_TOKEN = re.compile(
    SPACE + rf"([,()<>]|[A-Za-z_][\w$.]*|[!#][-\w$.]+|0x[0-9A-Fa-f]+|\d+|{STRING}|\.\.\.|(?s:.)|)",
    re.ASCII,
)
_KEYWORDS = ("struct", "array", "ptr", "func", "void")
_COMMON = COMMON | {*FLOATS, *_KEYWORDS, *(f"!llvm.{it}" for it in _KEYWORDS), "packed", "vector"}
_SEPARATOR = "// -----"
_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2}|.)", re.DOTALL)
_SIMPLE_ESCAPES = {b'"': b'"', b"\\": b"\\", b"n": b"\n", b"t": b"\t"}


def scan(text: str) -> Scanner:
    return Scanner(text, _TOKEN, _COMMON)


def take_string(scanner: Scanner, what: str) -> str:
    if len(scanner.token) < 2 or scanner.token[0] != '"':
        raise scanner.unexpected(f"{what} in quotes")
    text = scanner.token[1:-1]
    if "\\" in text or not text.isascii():

        def unescape(match: re.Match[bytes]) -> bytes:
            if len(match[1]) == 2:
                return bytes([int(match[1], 16)])
            if match[1] not in _SIMPLE_ESCAPES:
                raise scanner.error(r"unknown escape; MLIR has \\, \", \n, \t and two hex digits")
            return _SIMPLE_ESCAPES[match[1]]

        text = _ESCAPE.sub(unescape, scanner.encode(text)).decode("utf-8", "surrogateescape")
    scanner.advance()
    return text


def is_unsigned(token: str) -> bool:
    return "0" <= token[:1] <= "9"


def take_unsigned(scanner: Scanner, what: str, lowest: int, highest: int) -> int:
    token = scanner.token
    if not is_unsigned(token):
        raise scanner.unexpected(what)
    if token[:2] == "0x":
        return scanner.take_integer(token[2:], 16, what, lowest, highest)
    return scanner.take_integer(token, 10, what, lowest, highest)


def conflict(scanner: Scanner, earlier: int, later: int, message: str) -> ParseError:
    """The error for two definitions that conflict, perhaps because the text is several in one."""
    if scanner.text.find(_SEPARATOR, earlier, later) >= 0:
        message = (
            f"the parts of this file, which '{_SEPARATOR}' separates, are read as one module and "
            f"conflict, so put each part in a file of its own: {message}"
        )
    return scanner.error_at(later, message)


def occurrences(scanner: Scanner, sigil: str) -> Iterator[None]:
    """Stops the scanner at each name with this sigil that is outside strings and comments.

    The caller moves the scanner on. Any dialect may lie between the stops, so all that can be
    checked there is that strings end and braces pair up, which shows a text that was cut short.
    """
    passable = rf'[^"/{{}}{sigil}]++|{STRING}|{COMMENT}|/|{sigil}(?![-\w$.])'
    skip = re.compile(repeat(passable), re.ASCII).match
    text, offset = scanner.text, 0
    braces: list[int] = []
    while (match := skip(text, offset)) and (offset := match.end()) < len(text):
        stop = text[offset]
        if stop == sigil:
            scanner.seek(offset)
            yield
            offset = scanner.start
            continue
        if stop == "{":
            braces.append(offset)
            if len(braces) > MAX_DEPTH:
                raise scanner.too_deep(offset)
        elif stop == '"':
            raise scanner.error_at(offset, "this string is never closed")
        elif braces:
            braces.pop()
        else:
            raise scanner.error_at(offset, "this '}' closes nothing")
        offset += 1
    if braces:
        raise scanner.error_at(braces[-1], "this '{' is never closed")
