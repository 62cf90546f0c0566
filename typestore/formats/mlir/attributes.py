"""Finds the attributes of an MLIR text's outermost module, past any dialect's syntax."""

from __future__ import annotations

import re
from collections.abc import Container

from typestore.core.traversal import postorder
from typestore.formats.mlir import lexer
from typestore.formats.mlir.lexer import COMMENT, SPACE, STRING
from typestore.formats.scanner import CLOSERS, Scanner

_INSIDE = re.compile(rf"{STRING}|{COMMENT}|[{{}}]")
_OUTSIDE = re.compile(
    rf"""(?P<generic> ^[ \t]*+ "\w++\.[\w.]++" (?=\s*+\() )
    | (?P<custom> (?<![-\w$.@\#!%<]) (?: module\b | [a-z_]\w*+\.[a-z_][\w.]*+ ) )
    | (?-x:{_INSIDE.pattern})""",
    re.MULTILINE | re.VERBOSE,
)
_AFTER_KEYWORD = re.compile(rf"{SPACE}(?:@(?:{STRING}|[-\w$.]++){SPACE})?attributes{SPACE}\{{")
# In the generic form, the attributes follow the region.
_AFTER_REGION = re.compile(rf"{SPACE}\){SPACE}\{{")
_ALIAS = re.compile(r"#[-\w$]++(?![.<])")


def module_attributes(text: str, wanted: Container[str]) -> dict[str, str]:
    """Each wanted one as its tokens run together, followed by the aliases that it uses."""
    scanner = lexer.scan(text)
    scanner.seek(_start_of_attributes(text))
    attributes = {}
    while scanner.token not in ("}", ""):
        name, value = scanner.advance().strip('"'), []
        scanner.accept("=")
        while scanner.token not in (",", "}", ""):
            value.append(_token_or_group(scanner))
        scanner.accept(",")
        if name in wanted:
            attributes[name] = "".join(value)
    aliases = _aliases(scanner) if any(map(_ALIAS.search, attributes.values())) else {}
    return {name: _with_aliases(value, aliases) for name, value in attributes.items()}


def _start_of_attributes(text: str) -> int:
    """The end of the text if there are none. Several operations lie in a module that has none."""
    depth, offset, operation, opening = 0, 0, "", None
    while found := (_INSIDE if depth else _OUTSIDE).search(text, offset):
        offset = found.end()
        depth += (found[0] == "{") - (found[0] == "}")
        if found.lastgroup:
            if operation:
                return len(text)
            operation = found[0].strip()
            if operation in ("module", "builtin.module"):
                opening = _AFTER_KEYWORD.match(text, offset)
        elif operation == '"builtin.module"' and not depth and found[0] == "}":
            opening = opening or _AFTER_REGION.match(text, offset)
    return opening.end() if opening else len(text)


def _token_or_group(scanner: Scanner) -> str:
    tokens: list[str] = []
    awaited: list[str] = []
    while scanner.token and (awaited or not tokens):
        token = scanner.token
        # Between round brackets, `<` may be a comparison. After `-`, `>` is an arrow's head.
        if token in CLOSERS and (token != "<" or awaited[-1:] != [")"]):
            awaited.append(CLOSERS[token])
        elif awaited[-1:] == [token] and (token != ">" or tokens[-1] != "-"):
            awaited.pop()
        tokens.append(scanner.advance())
    return "".join(tokens)


def _aliases(scanner: Scanner) -> dict[str, str]:
    aliases = {}
    for _ in lexer.occurrences(scanner, "#"):
        name = scanner.advance()
        if scanner.accept("=") and scanner.token[:1] in ("#", '"'):
            value = scanner.advance()
            aliases[name] = value + (_token_or_group(scanner) if scanner.token == "<" else "")
    return aliases


def _with_aliases(value: str, aliases: dict[str, str]) -> str:
    """Each is added once, since to put it in wherever it is used could take exponential space."""
    used = postorder(_ALIAS.findall(value), lambda it: _ALIAS.findall(aliases.get(it, "")))
    own = [] if value in aliases else [value]
    return " ".join([*own, *(aliases.get(it, "") for it in used)])
