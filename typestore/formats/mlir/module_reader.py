"""Reads one MLIR type, or finds the structs of a whole MLIR text."""

from __future__ import annotations

import re
from collections.abc import Mapping
from types import MappingProxyType

from typestore.formats.input_text import decode
from typestore.formats.mlir import lexer
from typestore.formats.mlir.type_reader import TypeReader, read_type
from typestore.formats.scanner import MAX_DEPTH, Scanner
from typestore.types.context import Context
from typestore.types.structs import StructType
from typestore.types.transaction import StructTransaction, transact
from typestore.types.types import Type

_HOLDERS = ("!llvm", "!llvm.struct", "!llvm.array", "!llvm.func", "!llvm.target")
_NAMED_STRUCT = re.compile(r'\s*<\s*"')
_RECOGNIZED_BY = 64


class Module:
    """The structs of one MLIR text, as `parse_module` found them."""

    def __init__(self, structs: dict[str, StructType]) -> None:
        self._structs = MappingProxyType(structs)

    @property
    def structs(self) -> Mapping[str, StructType]:
        """Each identified struct of the text, by name, in the order in which they first appear."""
        return self._structs

    def __repr__(self) -> str:
        return f"<MLIR module with {len(self._structs):,} structs>"


def parse_type(ctx: Context, text: str | bytes) -> Type:
    """Reads one type, and defines the structs in it. On an error it defines none."""
    return read_type(ctx, text)


def parse_module(ctx: Context, text: str | bytes) -> Module:
    """Reads every identified struct of a `.mlir` text into the context, or on an error none."""
    scanner = lexer.scan(decode(text))
    return transact(ctx, lambda transaction: _ModuleReader(transaction, scanner).read())


class _ModuleReader:
    def __init__(self, transaction: StructTransaction, scanner: Scanner) -> None:
        self._scanner = scanner
        self._aliases: dict[str, Type | None] = {}
        self._defined_at: dict[str, int] = {}
        self._types = TypeReader(scanner, self._aliases)
        self._types.use(transaction)
        self._transaction = transaction
        # MLIR spells a struct in full at each use. A text that was read is known by its start.
        self._already_read: dict[str, str] = {}

    def read(self) -> Module:
        scanner = self._scanner
        for _ in lexer.occurrences(scanner, "!"):
            if scanner.token in _HOLDERS:
                self._use()
            elif "." not in scanner.token and scanner.peek() == "=":
                self._alias()
            else:
                scanner.advance()
        return Module({it: self._transaction.identified(it) for it in self._types.first_met_at})

    def _use(self) -> None:
        scanner = self._scanner
        text, start = scanner.text, scanner.start
        opening = text[start : start + _RECOGNIZED_BY]
        known = self._already_read.get(opening)
        if known is not None and text.startswith(known, start):
            scanner.seek(start + len(known))
        elif self._type_or_none() is not None:
            self._already_read[opening] = text[start : scanner.previous_end]

    def _alias(self) -> None:
        scanner = self._scanner
        if scanner.token in self._aliases:
            message = f"the alias {scanner.describe()} is already defined"
            raise lexer.conflict(scanner, self._defined_at[scanner.token], scanner.start, message)
        self._defined_at[scanner.token] = scanner.start
        name = scanner.advance()
        scanner.advance()
        # A function type of MLIR's own starts with a bracket.
        self._aliases[name] = None if scanner.token == "(" else self._type_or_none()

    def _type_or_none(self) -> Type | None:
        """None for a type that LLVM lacks. The structs inside such a type are still read."""
        scanner = self._scanner
        start, is_ours = scanner.start, scanner.token in _HOLDERS
        found = self._types.read_or_pass()
        if found is None and is_ours:
            scanner.seek(start)
            self._structs_inside()
        return found

    def _structs_inside(self) -> None:
        scanner = self._scanner
        scanner.advance()
        depth = 0
        while scanner.token:
            is_struct = scanner.token in ("struct", "!llvm.struct")
            if is_struct and _NAMED_STRUCT.match(scanner.text, scanner.end):
                self._types.read_or_pass(short_form_allowed=True)
                continue
            is_arrow = scanner.text[scanner.start - 1 : scanner.end] == "->"
            depth += {"<": 1, ">": 0 if is_arrow else -1}.get(scanner.token, 0)
            if depth > MAX_DEPTH:
                raise scanner.too_deep(scanner.start)
            scanner.advance()
            if not depth:
                return
        raise scanner.unexpected("'>'")
