"""The tokens of MLIR, and the strings and numbers in them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from typestore.errors import ParseError
from typestore.formats.scanner import ANY, DIGITS, LETTERS, MAX_DEPTH, Lexicon, Scanner, repeat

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
LEXICON = Lexicon(
    _TOKEN,
    {
        "start": {
            ANY: "pattern",
            ",()<>{}[]=:|": "last",
            LETTERS: "word",
            "!#": "name",
            DIGITS: "number",
            "0": "zero",
            '"': "string",
        },
        "word": {LETTERS + DIGITS + "$.": "word"},
        "name": {LETTERS + DIGITS + "-$.": "name"},
        "number": {DIGITS: "number"},
        "zero": {DIGITS: "number", "x": "pattern"},
        "string": {ANY: "string", '"': "last", "\\\n\v\f": "pattern"},
    },
)
_SEPARATOR = "// -----"
_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2}|.)", re.DOTALL)
_SIMPLE_ESCAPES = {b'"': b'"', b"\\": b"\\", b"n": b"\n", b"t": b"\t"}


def scan(text: str) -> Scanner:
    return _MlirScanner(text, LEXICON)


class _MlirScanner(Scanner):
    def take_string(self, what: str) -> str:
        if len(self.token) < 2 or self.token[0] != '"':
            raise self.unexpected(f"{what} in quotes")
        text = self.token[1:-1]
        if "\\" in text or not text.isascii():
            data = _ESCAPE.sub(self._escaped_byte, self.encode(text))
            text = data.decode("utf-8", "surrogateescape")
        self.advance()
        return text

    def at_unsigned(self) -> bool:
        return len(self.token) > 0 and ord("0") <= ord(self.token[0]) <= ord("9")

    def take_unsigned(self, what: str, lowest: int, highest: int) -> int:
        if not self.at_unsigned():
            raise self.unexpected(what)
        if self.token.startswith("0x"):
            return self.take_integer(self.token[2:], 16, what, lowest, highest)
        return self.take_integer(self.token, 10, what, lowest, highest)

    def _escaped_byte(self, escape: re.Match[bytes]) -> bytes:
        if len(escape[1]) == 2:
            return bytes([int(escape[1], 16)])
        if escape[1] not in _SIMPLE_ESCAPES:
            raise self.error(r"unknown escape; MLIR has \\, \", \n, \t and two hex digits")
        return _SIMPLE_ESCAPES[escape[1]]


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
