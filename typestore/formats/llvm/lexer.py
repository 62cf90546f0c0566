"""The tokens of LLVM IR, and the strings, names and numbers in them."""

from __future__ import annotations

import re

from typestore.core.spelling import MAX_NUMBER, numbered_name
from typestore.formats.scanner import CLOSERS, COMMON, MAX_DEPTH, Scanner, repeat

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
_COMMON = COMMON | {"ptr", "type", "double", "float", "void", "define", "declare", "comdat", "any"}
_ESCAPE = re.compile(rb"\\(\\|[0-9A-Fa-f]{2})")
_HEXADECIMAL = re.compile("u0x([0-9A-Fa-f]+)")


def group_content(opener: str) -> str:
    """A pattern for the inside of a group, as far as its end or a deeply nested group."""
    opens, closes = re.escape(opener), re.escape(CLOSERS[opener])
    plain = f'[^{opens}{closes}";/]'
    return repeat(f"{plain}++|{STRING}|{opens}{plain}*+{closes}|{COMMENT}")


_GROUP_CONTENT = {opener: re.compile(group_content(opener)).match for opener in CLOSERS}


def scan(text: str) -> Scanner:
    return Scanner(text, _TOKEN, _COMMON)


def is_string(token: str) -> bool:
    return len(token) > 1 and token[0] == '"'


def has_sigil(token: str, sigil: str) -> bool:
    """Whether the token is a whole name such as `%a`, `@"b c"` or `!7`."""
    return len(token) > 1 and token[0] == sigil and token[1:] != '"'


def take_string(scanner: Scanner, what: str) -> str:
    if not is_string(scanner.token):
        raise scanner.unexpected(f"{what} in quotes")
    text = _unescape(scanner, scanner.token[1:-1])
    scanner.advance()
    return text


def take_name(scanner: Scanner) -> str:
    """Takes `%Node`, `%"two words"` or `%7`, as the name of a struct."""
    name = scanner.token[1:]
    if name[0].isdigit():
        return numbered_name(scanner.take_integer(name, 10, "a type's number", 0, MAX_NUMBER))
    if name[0] == '"':
        name = _unescape(scanner, name[1:-1])
        if "\0" in name:
            raise scanner.error("a name cannot hold a NUL character")
    scanner.advance()
    return name


def is_unsigned(token: str) -> bool:
    return (token.isdigit() and token.isascii()) or bool(_HEXADECIMAL.fullmatch(token))


def take_unsigned(scanner: Scanner, what: str, lowest: int, highest: int) -> int:
    token = scanner.token
    if not is_unsigned(token):
        raise scanner.unexpected(what)
    if token[0] == "u":
        return scanner.take_integer(token[3:], 16, what, lowest, highest)
    return scanner.take_integer(token, 10, what, lowest, highest)


def skip_group(scanner: Scanner) -> None:
    """Passes over a bracket and all up to its partner, at the speed of a regular expression."""
    opener, text = scanner.token, scanner.text
    content = _GROUP_CONTENT[opener]
    depth, offset = 1, scanner.end
    while depth:
        match = content(text, offset)
        assert match is not None
        offset = match.end()
        stop = text[offset : offset + 1]
        if not stop:
            raise scanner.error(f"this '{opener}' is never closed")
        if stop in '"/':
            scanner.seek(offset)
            raise scanner.unexpected(f"'{CLOSERS[opener]}'")
        depth += 1 if stop == opener else -1
        if depth > MAX_DEPTH:
            raise scanner.too_deep(offset)
        offset += 1
    scanner.seek(offset)


def _unescape(scanner: Scanner, text: str) -> str:
    if text.isascii() and "\\" not in text:
        return text
    data = scanner.encode(text)
    data = _ESCAPE.sub(lambda m: b"\\" if m[1] == b"\\" else bytes([int(m[1], 16)]), data)
    return data.decode("utf-8", "surrogateescape")
