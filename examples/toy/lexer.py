"""Stage 1: text to tokens. Each token knows its place, and so every error does."""

from __future__ import annotations

import codecs
import re
from dataclasses import dataclass

_KEYWORDS = """
    as break continue else enum false fn global if import let match new null opaque packed print
    return sizeof struct thread_local true while
"""
_TOKEN = re.compile(
    r"""(?P<skip>   [ \t]+ | //[^\n]* )
      | (?P<line>   \n )
      | (?P<float>  (?<!\.) \d+ \. \d+ )
      | (?P<int>    \d+ )
      | (?P<name>   [A-Za-z_] \w* )
      | (?P<string> "[^"\n\0]*" )
      | (?P<mark>   -> | => | :: | && | \|\| | [=!<]= | >=(?!=) | [-+*/%&!<>=?:;,.(){}\[\]] )""",
    re.ASCII | re.VERBOSE,
)


@dataclass(frozen=True, slots=True)
class Token:
    """`kind` is "int", "float", "name", "string" or "end", or else the keyword or mark itself."""

    kind: str
    text: str
    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


class CompileError(Exception):
    def __init__(self, place: Token, message: str) -> None:
        super().__init__(f"{place}: error: {message}")
        self.place, self.message = place, message


def tokenize(data: bytes, file: str) -> list[Token]:
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = re.sub("\r\n?", "\n", data.decode("utf-16" if is_utf16 else "utf-8-sig", "replace"))
    keywords = set(_KEYWORDS.split())
    tokens = []
    offset, line, line_start = 0, 1, 0
    while offset < len(text):
        match = _TOKEN.match(text, offset)
        column = offset - line_start + 1
        if match is None:
            is_quote = text[offset] == '"'
            problem = "this string is never closed" if is_quote else f"unexpected {text[offset]!a}"
            raise CompileError(Token("", "", file, line, column), problem)
        kind, offset = match.lastgroup or "", match.end()
        if kind == "line":
            line, line_start = line + 1, offset
        elif kind != "skip":
            kind = match[0] if kind == "mark" or match[0] in keywords else kind
            tokens.append(Token(kind, match[0], file, line, column))
    return [*tokens, Token("end", "the end of the file", file, line, offset - line_start + 1)]
