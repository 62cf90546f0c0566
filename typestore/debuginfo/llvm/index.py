"""Finds the debug types of an LLVM module, and parses each other node when it is first used.

Most of a C++ module's metadata describes functions, and pointers connect nearly all of its types.
So the layout of one struct needs only a few of the nodes that the struct reaches.
"""

from __future__ import annotations

import re
from array import array

from typestore.debuginfo.fields import COMPOSITE, TUPLE
from typestore.debuginfo.llvm.metadata import NodeReader
from typestore.debuginfo.records import Record
from typestore.formats.llvm.lexer import LlvmScanner, scan
from typestore.formats.llvm.module_reader import read_module
from typestore.formats.llvm.skipping import skip_metadata_node
from typestore.types.context import Context

_TYPEDEF = "DW_TAG_typedef"


def index_llvm(text: str) -> list[LazyNode | Record]:
    """The composites and typedefs of a decoded `.ll` text, in its order.

    Raises ParseError for a fault in the module's outline or in one of these nodes. A fault in
    another node raises it later, when that node's `kind` or `fields` is used.
    """
    scanner = scan(text)
    index = _Index(scanner)
    read_module(Context(), scanner, True, index.note_entity)
    index.check_end()
    return index.types()


class LazyNode:
    """A numbered node, whose definition is at offset `start`. It reads as a `Record` does."""

    def __init__(self, index: _Index, start: int) -> None:
        self._index = index
        self._start = start
        self._kind = ""
        self._fields: dict[str, object] | None = None

    @property
    def kind(self) -> str:
        if not self._kind:
            self._kind = self._index.kind_at(self._start)
        return self._kind

    @property
    def fields(self) -> dict[str, object]:
        if self._fields is None:
            record = self._index.record_at(self._start)
            self._kind, self._fields = record.kind, record.fields
        return self._fields


class _Index(NodeReader):
    """Notes where each node starts, and which nodes have a composite or a typedef in their text."""

    def __init__(self, scanner: LlvmScanner) -> None:
        NodeReader.__init__(self, scanner)
        # LLVM numbers its nodes in order, and an array holds those in a twelfth of a dict's space.
        self._starts_in_order = array("q")
        self._other_starts: dict[int, int] = {}
        self._next_composite = self._next_typedef = -1
        self._candidates: list[int] = []
        self._nodes: dict[int, LazyNode] = {}

    def note_entity(self) -> None:
        scanner = self.tokens
        start = scanner.start
        is_numbered = scanner.token[1].isdigit()
        if is_numbered:
            self._note_start(self.take_number(), start)
        else:
            scanner.advance()
        scanner.expect("=", "after the name")
        scanner.accept("distinct")
        skip_metadata_node(scanner)
        if self._next_composite < start:
            self._next_composite = self._find(COMPOSITE, start)
        if self._next_typedef < start:
            self._next_typedef = self._find(_TYPEDEF, start)
        if is_numbered and min(self._next_composite, self._next_typedef) < scanner.previous_end:
            self._candidates.append(start)

    def check_end(self) -> None:
        """Nodes are written in order, so a text that was cut short uses a number past its last."""
        last = max(len(self._starts_in_order) - 1, max(self._other_starts, default=-1))
        text, later = self.scanner.text, f"!0*({_numbers_above(last)})"
        # Among nodes that are numbered with no gap, a cut takes away the very next number.
        end = len(text) if self._other_starts or last < 0 else self._starts_in_order[0]
        # These searches are quick, but also look in strings and comments.
        if f"!{last + 1}" in text or re.compile(later).search(text, 0, end):
            for found in re.finditer(rf'"[^"]*"|;[^\r\n]*|/\*(?s:.*?)\*/|{later}', text):
                if found[1]:
                    raise self.undefined(int(found[1]), found.start())

    def types(self) -> list[LazyNode | Record]:
        found: list[LazyNode | Record] = []
        for start in self._candidates:
            node = self._node_at(start)
            if _is_type(node):
                found.append(node)
            # A node may also be written inside another.
            found += [it for it in self.records[1:] if _is_type(it)]
        return found

    def reference(self) -> LazyNode:
        used_at = self.scanner.start
        number = self.take_number()
        start = self._start_of(number)
        if start < 0:
            raise self.undefined(number, used_at)
        return self._node_at(start)

    def kind_at(self, start: int) -> str:
        self._go_to_node(start)
        return self.scanner.token[1:] or TUPLE

    def record_at(self, start: int) -> Record:
        record = Record("", start)
        self.records.clear()
        self._go_to_node(start)
        self.read_node(record)
        return record

    def _go_to_node(self, start: int) -> None:
        """Moves past `!7 = distinct`."""
        scanner = self.scanner
        scanner.seek(start)
        scanner.advance()
        scanner.advance()
        scanner.accept("distinct")

    def _node_at(self, start: int) -> LazyNode:
        node = self._nodes.get(start)
        if node is None:
            node = self._nodes[start] = LazyNode(self, start)
        return node

    def _start_of(self, number: int) -> int:
        """Where the node with this number is defined; -1 if nowhere."""
        if number < len(self._starts_in_order):
            return self._starts_in_order[number]
        return self._other_starts.get(number, -1)

    def _note_start(self, number: int, start: int) -> None:
        if (first := self._start_of(number)) >= 0:
            raise self.defined_twice(first, start)
        if number == len(self._starts_in_order):
            self._starts_in_order.append(start)
        else:
            self._other_starts[number] = start

    def _find(self, word: str, start: int) -> int:
        found = self.scanner.text.find(word, start)
        return found if found >= 0 else len(self.scanner.text)


def _numbers_above(number: int) -> str:
    """A regular expression for the numbers of nodes that are greater than this one."""
    if number < 0:
        return "[0-9]{1,11}"
    digits = str(number)
    as_long = [
        f"{digits[:at]}[{int(digit) + 1}-9][0-9]{{{len(digits) - at - 1}}}"
        for at, digit in enumerate(digits)
        if digit != "9"
    ]
    return "|".join([f"[1-9][0-9]{{{len(digits)},11}}", *as_long])


def _is_type(node: LazyNode | Record) -> bool:
    return node.fields.get("tag") == _TYPEDEF or node.kind == COMPOSITE
