"""Finds the attributes of an MLIR text's outermost module, past any dialect's syntax."""

from __future__ import annotations

import re
from functools import cached_property

from typestore.formats.mlir import lexer
from typestore.formats.mlir.lexer import COMMENT, CUSTOM_OPERATION, GENERIC_OPERATION, SPACE, STRING
from typestore.formats.scanner import CLOSERS, Scanner

_INSIDE = re.compile(rf"{STRING}|{COMMENT}|[{{}}]")
_OUTSIDE = re.compile(
    rf"(?P<operation>{GENERIC_OPERATION}|(?<![-\w$.@#!%<]){CUSTOM_OPERATION})|{_INSIDE.pattern}"
)
_AFTER_KEYWORD = re.compile(rf"{SPACE}(?:@(?:{STRING}|[-\w$.]++){SPACE})?attributes{SPACE}\{{")
# In the generic form, the attributes follow the region.
_AFTER_REGION = re.compile(rf"{SPACE}\){SPACE}\{{")


class ModuleAttributes:
    """Each attribute, and each part of one, is held as its text."""

    def __init__(self, text: str) -> None:
        self._text = text
        items = _items(text, _start_of_attributes(text))
        self.values = {name.strip('"'): self.resolve(value) for name, value in items}

    def resolve(self, value: str) -> str:
        """The value behind any aliases, with `#dialect<name<...>>` as `#dialect.name<...>`."""
        followed = set()
        while re.fullmatch(r"[#!][-\w$]+", value) and value not in followed:
            followed.add(value)
            value = self._aliases.get(value, value)
        for alias in followed:
            self._aliases[alias] = value  # so that a long chain is followed only once
        wrapped = re.fullmatch(r"([#!]\w++)<(.*)>", value, re.DOTALL)
        return f"{wrapped[1]}.{wrapped[2]}" if wrapped else value

    def parameters(self, value: str) -> list[tuple[str, str]]:
        """The pairs in `name<key = value, ...>`. An item with no `=` has an empty value."""
        items = _items(value, value.find("<") + 1)
        return [(self.resolve(key), self.resolve(item)) for key, item in items]

    @cached_property
    def _aliases(self) -> dict[str, str]:
        scanner = lexer.scan(self._text)
        aliases: dict[str, str] = {}
        for sigil in "#!":
            for _ in lexer.occurrences(scanner, sigil):
                name = scanner.advance()
                if scanner.accept("=") and scanner.token not in CLOSERS:
                    value = scanner.advance()
                    value += _token_or_group(scanner) if scanner.token == "<" else ""
                    aliases.setdefault(name, value)
        return aliases


def _start_of_attributes(text: str) -> int:
    """The end of the text if there are none. Several operations lie in a module that has none."""
    depth, offset, operation, opening = 0, 0, "", None
    while found := (_INSIDE if depth else _OUTSIDE).search(text, offset):
        offset = found.end()
        depth += (found[0] == "{") - (found[0] == "}")
        if found.lastgroup and not _is_location(text, found.start()):
            if operation:
                return len(text)
            operation = found[0]
            if operation in ("module", "builtin.module"):
                opening = _AFTER_KEYWORD.match(text, offset)
        elif operation == '"builtin.module"' and not depth and found[0] == "}":
            opening = opening or _AFTER_REGION.match(text, offset)
    return opening.end() if opening else len(text)


def _is_location(text: str, start: int) -> bool:
    """In `loc("name"("file":1:2))`, a name looks like an operation, but it follows a bracket."""
    before = text[max(start - 16, 0) : start].rstrip()
    return text[start] == '"' and before.endswith(("(", "[", "<", ",", " at"))


def _items(text: str, start: int) -> list[tuple[str, str]]:
    """The items `key = value` or `key` of a list, each side as its tokens run together."""
    scanner = lexer.scan(text)
    scanner.seek(start)
    items = []
    while scanner.token not in ("}", ">", ""):
        key = _tokens_before(scanner, ("=", ",", "}", ">", ""))
        scanner.accept("=")
        items.append((key, _tokens_before(scanner, (",", "}", ">", ""))))
        scanner.accept(",")
    return items


def _tokens_before(scanner: Scanner, ends: tuple[str, ...]) -> str:
    tokens: list[str] = []
    while scanner.token not in ends or (scanner.token == ">" and tokens[-1:] == ["-"]):
        tokens.append(_token_or_group(scanner))
    return "".join(tokens)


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
