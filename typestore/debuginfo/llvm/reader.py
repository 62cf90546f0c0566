"""Reads the debug types in the metadata of a whole LLVM module."""

from __future__ import annotations

import re

from typestore.core.checks import require
from typestore.core.collector import without_collections
from typestore.core.context import Context
from typestore.core.debug_fields import TUPLE, Word
from typestore.debuginfo.records import Module, Record, realize
from typestore.formats.llvm import lexer
from typestore.formats.llvm.module_reader import read_module
from typestore.formats.llvm.skipping import skip_entity, skip_typed_constant
from typestore.formats.printable import printable
from typestore.formats.scanner import Nested, Scanner, drive, read_nested
from typestore.formats.source import decode, locate

_KEYWORDS = {"true": True, "false": False, "null": None}
_NAME = re.compile(r"[A-Za-z]\w*", re.ASCII)
_INTEGER = re.compile(r"-?\d{1,1000}", re.ASCII)
_SELF_CONTAINED_CONSTANT = re.compile(r"\w+\s+[-+\w.]+", re.ASCII)
_VALUE_ENDS = (",", ")", "}", "|")


class _Unkept(str):
    """Stands for a value that means nothing outside its module, such as `ptr @g`."""


@without_collections
def parse_llvm(ctx: Context, text: str | bytes) -> Module:
    """Reads the debug types of a `.ll` text into the context, or on an error none."""
    require(ctx, Context, "the context")
    scanner = lexer.scan(decode(text))
    reader = _Reader(scanner)
    # The module's structs are read too, but only to get past them.
    read_module(Context(), scanner, True, reader.entity)
    return realize(ctx, reader.finish())


class _Reader:
    def __init__(self, scanner: Scanner) -> None:
        self._scanner = scanner
        self._numbered: dict[int, Record] = {}
        self._records: list[Record] = []

    def entity(self, scanner: Scanner) -> None:
        if not lexer.has_sigil(scanner.token, "!"):
            skip_entity(scanner)
            return
        start = scanner.start
        if scanner.token[1].isdigit():
            record = self._reference()
        else:
            scanner.advance()
            record = Record("", start)
        if record.kind:
            line, _ = locate(scanner.text, record.start)
            raise scanner.error_at(start, f"this node is already defined, on line {line}")
        record.start = start
        scanner.expect("=", "after the name")
        record.is_distinct = scanner.accept("distinct")
        drive(self._node(record), lambda: read_nested(scanner, self._value))

    def finish(self) -> list[Record]:
        for number, record in self._numbered.items():
            if not record.kind:
                raise self._scanner.error_at(record.start, f"!{number} is used, but never defined")
        return self._records

    def _reference(self) -> Record:
        scanner = self._scanner
        start = scanner.start
        number = scanner.take_integer(scanner.token[1:], 10, "a node's number", 0, 2**32 - 1)
        if number not in self._numbered:
            self._numbered[number] = Record("", start)
        return self._numbered[number]

    def _node(self, record: Record) -> Nested[Record]:
        scanner = self._scanner
        if scanner.token == "!" and scanner.peek() == "{":
            record.kind, closer = TUPLE, "}"
        elif (
            scanner.token[:1] == "!" and _NAME.fullmatch(scanner.token, 1) and scanner.peek() == "("
        ):
            record.kind, closer = scanner.token[1:], ")"
        else:
            raise scanner.unexpected("a metadata node, such as !{...} or !DIFile(...)")
        scanner.advance()
        return self._fields(record, closer)

    def _fields(self, record: Record, closer: str) -> Nested[Record]:
        scanner = self._scanner
        scanner.advance()
        self._records.append(record)
        is_listed = record.kind in (TUPLE, "DIExpression")
        fields = record.fields
        while scanner.accept(",") if fields else scanner.token != closer:
            name = str(len(fields)) if is_listed else self._field_name(record)
            if name == "operands" and scanner.token == "{":
                value = yield from self._fields(Record(TUPLE, scanner.start), "}")
            else:
                value = yield
            if isinstance(value, _Unkept):
                record.unkept.append(f"{name} was {value}, which needs its module, and is now null")
            fields[name] = None if isinstance(value, _Unkept) else value
        scanner.expect(closer, "or ',' after a value")
        return record

    def _field_name(self, record: Record) -> str:
        scanner = self._scanner
        if not _NAME.fullmatch(scanner.token):
            raise scanner.unexpected("the name of a field")
        if scanner.token in record.fields:
            raise scanner.error(f"the field {scanner.describe()} is given twice")
        name = scanner.advance()
        scanner.expect(":", "after the name of the field")
        return name

    def _value(self) -> object:
        scanner = self._scanner
        token, start = scanner.token, scanner.start
        if token[:1] == "!":
            if token[1:2].isdigit():
                return self._reference()
            if token != "!" or not lexer.is_string(scanner.peek()):
                return self._node(Record("", start))
            scanner.advance()
        if lexer.is_string(scanner.token):
            return lexer.take_string(scanner, "a string")
        if token in _KEYWORDS:
            return _KEYWORDS[scanner.advance()]
        following = scanner.peek()
        if following != "|" and _INTEGER.fullmatch(token):
            return int(scanner.advance())
        if following in _VALUE_ENDS and token[:1].isalnum():
            return self._words()
        if token == "{" and following[:1] == "!":
            lexer.skip_group(scanner)
        else:
            skip_typed_constant(scanner)
        text = scanner.text[start : scanner.previous_end]
        if _SELF_CONTAINED_CONSTANT.fullmatch(text):
            return Word(" ".join(text.split()))
        return _Unkept(printable(text[:80]))

    def _words(self) -> Word:
        scanner = self._scanner
        words: list[str] = []
        while not words or scanner.accept("|"):
            if not (_NAME.fullmatch(scanner.token) or _INTEGER.fullmatch(scanner.token)):
                raise scanner.unexpected("a keyword or a flag")
            words.append(scanner.advance())
        return Word(" | ".join(words))
