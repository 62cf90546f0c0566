"""The tokens of LLVM IR, and the strings, names and numbers in them."""

from __future__ import annotations

import re

from typestore.formats.scanner import (
    ANY,
    CLOSERS,
    DIGITS,
    LETTERS,
    MAX_DEPTH,
    Lexicon,
    Scanner,
    repeat,
)
from typestore.types.spelling import MAX_NUMBER, numbered_name

STRING = r'"[^"]*+"'
# As in LLVM 22, a star hides the character after it, so `**/` does not end a comment.
COMMENT = r";[^\r\n]*+|/\*" + repeat(r"[^*]++|\*[^/]") + r"\*/"
SPACE = r"[ \t\r\n\0]*+" + repeat(rf"(?:{COMMENT})[ \t\r\n\0]*+")

_TOKEN = re.compile(
    SPACE
    + rf"""(
        [,{{}}\[\]()<>*=] | i\d+ | [A-Za-z_]\w*
      | [%@$](?: [-A-Za-z$._][-\w$.]* | \d+ | {STRING} | " )
      | [!^\#](?: [-A-Za-z$._\\][-\w$.\\]* | \d+ )
      | 0x\w* | [-+]?\d+ (?: \.\d* (?:[eE][-+]?\d+)? )?
      | {STRING} | \.\.\. | /\* | . | )""",
    re.ASCII | re.DOTALL | re.VERBOSE,
)
_NAME_START = LETTERS + "-$._"
LEXICON = Lexicon(
    _TOKEN,
    {
        "start": {
            ANY: "pattern",
            ",{}[]()<>*=:|": "last",
            LETTERS: "word",
            "i": "i",
            DIGITS: "number",
            "%@$": "sigil",
            "!#": "metadata sigil",
            '"': "string",
        },
        "word": {LETTERS + DIGITS: "word"},
        "i": {LETTERS: "word", DIGITS: "digits"},
        "digits": {DIGITS: "digits"},
        "number": {DIGITS: "number", ".x": "pattern"},
        "sigil": {_NAME_START: "name", DIGITS: "digits", '"': "string"},
        "name": {_NAME_START + DIGITS: "name"},
        "metadata sigil": {_NAME_START + "\\": "metadata name", DIGITS: "digits"},
        "metadata name": {_NAME_START + DIGITS + "\\": "metadata name"},
        "string": {ANY: "string", '"': "last"},
    },
)
_ESCAPE = re.compile(rb"\\(\\|[0-9A-Fa-f]{2})")
_HEXADECIMAL = re.compile("u0x([0-9A-Fa-f]+)")


def group_content(opener: str) -> str:
    """A pattern for the inside of a group, as far as its end or a deeply nested group."""
    opens, closes = re.escape(opener), re.escape(CLOSERS[opener])
    plain = f'[^{opens}{closes}";/]'
    return repeat(f"{plain}++|{STRING}|{opens}{plain}*+{closes}|{COMMENT}")


_GROUP_CONTENT = {opener: re.compile(group_content(opener)).match for opener in CLOSERS}


def scan(text: str) -> LlvmScanner:
    return LlvmScanner(text, LEXICON)


class LlvmScanner(Scanner):
    def at_string(self) -> bool:
        return len(self.token) > 1 and self.token[0] == '"'

    def at_name(self, sigil: str) -> bool:
        """Whether the token is a whole name such as `%a`, `@"b c"` or `!7`."""
        token = self.token
        return len(token) > 1 and token[0] == sigil and (len(token) > 2 or token[1] != '"')

    def at_word(self) -> bool:
        return self.token != "" and self.token[0] < "\x80" and self.token.isidentifier()

    def at_unsigned(self) -> bool:
        token = self.token
        return (token.isdigit() and token.isascii()) or bool(_HEXADECIMAL.fullmatch(token))

    def take_string(self, what: str) -> str:
        if not self.at_string():
            raise self.unexpected(f"{what} in quotes")
        text = self._unescape(self.token[1:-1])
        self.advance()
        return text

    def take_name(self) -> str:
        """Takes `%Node`, `%"two words"` or `%7`, as the name of a struct."""
        token = self.token
        if token[1] == '"':
            name = self._unescape(token[2:-1])
            if "\0" in name:
                raise self.error("a name cannot hold a NUL character")
        elif token[1].isdigit():
            return numbered_name(self.take_integer(token[1:], 10, "a type's number", 0, MAX_NUMBER))
        else:
            name = token[1:]
        self.advance()
        return name

    def take_unsigned(self, what: str, lowest: int, highest: int) -> int:
        if not self.at_unsigned():
            raise self.unexpected(what)
        if self.token[0] == "u":
            return self.take_integer(self.token[3:], 16, what, lowest, highest)
        return self.take_integer(self.token, 10, what, lowest, highest)

    def skip_group(self) -> None:
        """Passes over a bracket and all up to its partner, with no tokens made for its content."""
        opener, text = self.token, self.text
        content = _GROUP_CONTENT[opener]
        depth, offset = 1, self.end
        while depth:
            match = content(text, offset)
            assert match is not None
            offset = match.end()
            stop = text[offset : offset + 1]
            if not stop:
                raise self.error(f"this '{opener}' is never closed")
            if stop in '"/':
                self.seek(offset)
                raise self.unexpected(f"'{CLOSERS[opener]}'")
            depth += 1 if stop == opener else -1
            if depth > MAX_DEPTH:
                raise self.too_deep(offset)
            offset += 1
        self.seek(offset)

    def _unescape(self, text: str) -> str:
        if text.isascii() and "\\" not in text:
            return text
        return _ESCAPE.sub(_escaped_byte, self.encode(text)).decode("utf-8", "surrogateescape")


def _escaped_byte(escape: re.Match[bytes]) -> bytes:
    return b"\\" if escape[1] == b"\\" else bytes([int(escape[1], 16)])
