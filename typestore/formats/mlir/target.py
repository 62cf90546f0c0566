"""What the attributes of an MLIR text's outermost module say about its target."""

from __future__ import annotations

import re
from contextlib import suppress

from typestore.errors import ParseError, UnsupportedTypeError
from typestore.formats.mlir import lexer
from typestore.formats.mlir.lexer import COMMENT, SPACE, STRING
from typestore.formats.scanner import CLOSERS, Scanner
from typestore.layout.targets import layout_of

DATA_LAYOUT, TRIPLE, _SPECIFICATION = "llvm.data_layout", "llvm.target_triple", "dlti.dl_spec"

_LANDMARK = re.compile(rf"{STRING}|{COMMENT}|[{{}}]|(?<![-\w$.@#!%])(?:builtin\.)?module\b")
_AFTER_KEYWORD = re.compile(rf"{SPACE}(?:@(?:{STRING}|[-\w$.]++){SPACE})?attributes{SPACE}\{{")
# In the generic form, the attributes follow the region.
_AFTER_REGION = re.compile(rf"{SPACE}\){SPACE}\{{")
_ENTRY = re.compile(r"(?:!llvm\.ptr(?:<(\d++)>)?|\b([if]\d++))[=,]dense<\[?([\d,]++)\]?>", re.ASCII)
_BIG_ENDIAN = re.compile(r'"dlti\.endianness"[=,]"big"')


def find_target(text: str) -> tuple[str | None, str | None]:
    """The data layout string and the triple, where the module has them."""
    is_mentioned = any(name in text for name in (DATA_LAYOUT, TRIPLE, _SPECIFICATION))
    attributes = _module_attributes(text) if is_mentioned else {}
    data_layout, triple = (_string(attributes.get(it, "")) for it in (DATA_LAYOUT, TRIPLE))
    # mlir-translate writes an empty triple for a module that has none.
    if data_layout is None and _SPECIFICATION in attributes:
        data_layout = _layout_string(attributes[_SPECIFICATION], triple or "")
    return data_layout, triple or None


def _string(value: str) -> str | None:
    with suppress(ParseError):
        return lexer.take_string(lexer.scan(value), "a string")
    return None


def _layout_string(specification: str, triple: str) -> str:
    # MLIR's own form has no entries for vectors and aggregates, so those come from the triple.
    parts = []
    with suppress(UnsupportedTypeError):
        parts.append(layout_of(triple))
    parts.append("E" if _BIG_ENDIAN.search(specification) else "e")
    for space, scalar, listed in _ENTRY.findall(specification):
        numbers = listed.split(",")
        if len(numbers) == 1:
            numbers *= 2 if scalar else 4
        parts.append(":".join([scalar or f"p{space}", *numbers]))
    return "-".join(parts)


def _module_attributes(text: str) -> dict[str, str]:
    """Those that are about the target, each as its tokens with nothing between them."""
    scanner = lexer.scan(text)
    scanner.seek(_start_of_attributes(text))
    attributes = {}
    while scanner.token not in ("}", ""):
        name, value = scanner.advance().strip('"'), []
        scanner.accept("=")
        while scanner.token not in (",", "}", ""):
            value.append(_token_or_group(scanner))
        scanner.accept(",")
        if name in (DATA_LAYOUT, TRIPLE, _SPECIFICATION):
            attributes[name] = "".join(value)
    return {name: _resolved(scanner, value) for name, value in attributes.items()}


def _start_of_attributes(text: str) -> int:
    """The end of the text if it has none. Those of a nested module are not the file's."""
    depth, is_generic = 0, False
    for landmark in _LANDMARK.finditer(text):
        found = landmark[0]
        depth += (found == "{") - (found == "}")
        if depth:
            continue
        is_generic |= found == '"builtin.module"'
        if found in ("module", "builtin.module"):
            opening = _AFTER_KEYWORD.match(text, landmark.end())
            return opening.end() if opening else len(text)
        if is_generic and found == "}" and (opening := _AFTER_REGION.match(text, landmark.end())):
            return opening.end()
    return len(text)


def _token_or_group(scanner: Scanner) -> str:
    tokens = [scanner.advance()]
    depth = int(tokens[0] in CLOSERS)
    while depth and scanner.token:
        is_arrow = tokens[-1] == "-" and scanner.token == ">"
        depth += (scanner.token in CLOSERS) - (scanner.token in CLOSERS.values() and not is_arrow)
        tokens.append(scanner.advance())
    return "".join(tokens)


def _resolved(scanner: Scanner, value: str) -> str:
    """The value, or what it stands for if it is an alias."""
    if not re.fullmatch(r"#[-\w$]+", value):
        return value
    for _ in lexer.occurrences(scanner, "#"):
        if scanner.advance() == value and scanner.accept("="):
            return scanner.advance() + (_token_or_group(scanner) if scanner.token == "<" else "")
    return value
