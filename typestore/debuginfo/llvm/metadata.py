"""The grammar of LLVM's metadata nodes."""

from __future__ import annotations

import re

from typestore.debuginfo.fields import TUPLE, Word
from typestore.debuginfo.records import Record
from typestore.errors import ParseError
from typestore.formats.input_text import locate
from typestore.formats.llvm.lexer import LlvmScanner
from typestore.formats.llvm.skipping import skip_typed_constant
from typestore.formats.nesting import Construct, NestedReader
from typestore.formats.printable import printable

MAX_NODE_NUMBER = 2**32 - 1

_KEYWORDS = {"true": True, "false": False, "null": None}
_NAME = re.compile(r"[A-Za-z]\w*", re.ASCII)
_SELF_CONTAINED_CONSTANT = re.compile(r"\w+\s+[-+\w.]+", re.ASCII)


class _Unkept:
    """Stands for a value that means nothing outside its module, such as `ptr @g`."""

    def __init__(self, text: str) -> None:
        self.text = printable(text[:80])


class NodeReader(NestedReader):
    """Reads nodes into records. A subclass says what a reference such as `!7` stands for."""

    def __init__(self, scanner: LlvmScanner) -> None:
        self.scanner = self.tokens = scanner
        # Each node that has been read, in the order of the text.
        self.records: list[Record] = []
        # One string for each name and keyword, however often it occurs.
        self._names: dict[str, str] = {}
        self._words: dict[str, Word] = {}
        self.at_operands = False

    def reference(self) -> object:
        """Takes a token such as `!7`."""
        raise NotImplementedError

    def take_number(self) -> int:
        digits = self.scanner.token[1:]
        return self.scanner.take_integer(digits, 10, "a node's number", 0, MAX_NODE_NUMBER)

    def read_node(self, record: Record) -> None:
        """Reads `!{...}` or `!Kind(...)` into the record."""
        self.read_parts(_Node(self, record))

    def undefined(self, number: int, used_at: int) -> ParseError:
        return self.scanner.error_at(
            used_at, f"!{number} is used, but never defined, so the module is incomplete"
        )

    def defined_twice(self, first: int, second: int) -> ParseError:
        line, _ = locate(self.scanner.text, first)
        return self.scanner.error_at(second, f"this node is already defined, on line {line}")

    def name(self, text: str) -> str | None:
        """None unless the text can be the name of a kind or a field."""
        known = self._names.get(text)
        if known is None and _NAME.fullmatch(text):
            known = self._names[text] = text
        return known

    def begin(self) -> object:
        scanner = self.tokens
        token, start = scanner.token, scanner.start
        if self.at_operands:
            self.at_operands = False
            return _Operands(self, Record(TUPLE, start))
        if token.startswith("!"):
            if len(token) > 1 and token[1].isdigit():
                return self.reference()
            if token != "!" or not _is_string(scanner.peek()):
                return _Node(self, Record("", start))
            scanner.advance()
        if scanner.at_string():
            return scanner.take_string("a string")
        if not token:
            raise scanner.unexpected("a type")
        scanner.advance()
        following = scanner.token
        if following != "|" and _is_integer(token):
            return int(token)
        if token in _KEYWORDS:
            return _KEYWORDS[token]
        if following in (",", ")", "}", "|") and token[:1].isalnum():
            return self._flags(token, start)
        scanner.seek(start)
        if token == "{" and following.startswith("!"):
            scanner.skip_group()
        else:
            skip_typed_constant(scanner)
        text = scanner.text[start : scanner.previous_end]
        if _SELF_CONTAINED_CONSTANT.fullmatch(text):
            return Word(" ".join(text.split()))
        return _Unkept(text)

    def _flags(self, first: str, start: int) -> Word:
        """A keyword, or several with bars between. The first, at `start`, has been passed."""
        scanner = self.scanner
        if not self._is_flag(first):
            scanner.seek(start)
            raise scanner.unexpected("a keyword or a flag")
        words = [first]
        while scanner.accept("|"):
            if not self._is_flag(scanner.token):
                raise scanner.unexpected("a keyword or a flag")
            words.append(scanner.advance())
        text = " | ".join(words)
        word = self._words.get(text)
        if word is None:
            word = self._words[text] = Word(text)
        return word

    def _is_flag(self, token: str) -> bool:
        return self.name(token) is not None or _is_integer(token)


class _Node(Construct):
    """`!{a, b}` or `!Kind(name: a, ...)`."""

    def __init__(self, reader: NodeReader, record: Record) -> None:
        self._reader = reader
        self._scanner = reader.scanner
        self._record = record

    def open(self) -> object:
        scanner, record = self._scanner, self._record
        token, opener = scanner.token, scanner.peek()
        if token == "!" and opener == "{":
            record.kind = TUPLE
        elif token.startswith("!") and opener == "(" and (kind := self._reader.name(token[1:])):
            record.kind = kind
        else:
            raise scanner.unexpected("a metadata node, such as !{...} or !DIFile(...)")
        scanner.advance()
        return self._open_fields()

    def take(self, part: object) -> object:
        if isinstance(part, _Unkept):
            reason = f"{self._name} was {part.text}, which needs its module, and is now null"
            self._record.leave_out(reason)
            part = None
        self._record.fields[self._name] = part
        return self._next_field() if self._scanner.accept(",") else self._close()

    def _open_fields(self) -> object:
        kind = self._record.kind
        self._is_listed = kind in (TUPLE, "DIExpression")
        self._closer = "}" if self._scanner.advance() == "{" else ")"
        self._reader.records.append(self._record)
        return self._close() if self._scanner.token == self._closer else self._next_field()

    def _next_field(self) -> object:
        scanner, fields = self._scanner, self._record.fields
        if self._is_listed:
            self._name = str(len(fields))
            return self
        name = self._reader.name(scanner.token)
        if name is None:
            raise scanner.unexpected("the name of a field")
        if name in fields:
            raise scanner.error(f"the field {scanner.describe()} is given twice")
        self._name = name
        scanner.advance()
        scanner.expect(":", "after the name of the field")
        self._reader.at_operands = scanner.token == "{" and name == "operands"
        return self

    def _close(self) -> object:
        self._scanner.expect(self._closer, "or ',' after a value")
        return self._record


class _Operands(_Node):
    """The list of a GenericDINode, which has no `!` before it."""

    def open(self) -> object:
        return self._open_fields()


class ModuleMetadata(NodeReader):
    """Reads all the nodes of a module, one definition at a time."""

    def __init__(self, scanner: LlvmScanner) -> None:
        NodeReader.__init__(self, scanner)
        self._numbered: dict[int, Record] = {}

    def reference(self) -> Record:
        start = self.scanner.start
        number = self.take_number()
        record = self._numbered.get(number)
        if record is None:
            record = self._numbered[number] = Record("", start)
        return record

    def read_entity(self) -> None:
        scanner = self.scanner
        start = scanner.start
        if scanner.token[1].isdigit():
            record = self.reference()
        else:
            scanner.advance()
            record = Record("", start)
        if record.kind:
            raise self.defined_twice(record.start, start)
        record.start = start
        scanner.expect("=", "after the name")
        record.is_distinct = scanner.accept("distinct")
        self.read_node(record)

    def finish(self) -> list[Record]:
        for number, record in self._numbered.items():
            if not record.kind:
                raise self.undefined(number, record.start)
        return self.records


def _is_string(token: str) -> bool:
    return len(token) > 1 and token[0] == '"'


def _is_integer(token: str) -> bool:
    digits = token[1:] if token.startswith("-") else token
    return 0 < len(digits) <= 1000 and "0" <= digits[0] <= "9" and digits.isdigit()
