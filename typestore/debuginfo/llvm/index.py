"""Lists the debug types of an LLVM module, and reads only the nodes that their layout needs.

Most of a C++ module's metadata describes functions, and pointers connect nearly all of its types.
So to read one struct quickly, methods are left out and pointees are read without their members.
"""

from __future__ import annotations

from array import array
from collections.abc import Iterable
from typing import Any

from typestore.core.context import Context
from typestore.core.debug_fields import COMPOSITE, TUPLE
from typestore.core.debug_nodes import DebugNode
from typestore.core.traversal import postorder
from typestore.debuginfo.llvm.metadata import NodeReader
from typestore.debuginfo.records import Record, make_nodes
from typestore.formats.llvm.lexer import LlvmScanner, scan
from typestore.formats.llvm.module_reader import read_module
from typestore.formats.llvm.skipping import skip_metadata_node

_TYPEDEF = "DW_TAG_typedef"
_ARRAY = "DW_TAG_array_type"
# The types and members that do not hold their `baseType` by value.
_INDIRECT = {
    f"DW_TAG_{it}"
    for it in (
        *("pointer_type", "reference_type", "rvalue_reference_type", "ptr_to_member_type"),
        *("variable", "friend"),
    )
}
# The only fields whose nodes are read.
_FOLLOWED = {
    *("baseType", "scope", "elements", "types", "discriminator", "extraData", "size", "offset"),
    *("count", "lowerBound", "upperBound", "stride"),
}


def index_llvm(text: str) -> Index:
    """Passes over a decoded `.ll` text once. Raises ParseError if it is not a module."""
    scanner = scan(text)
    lister = _Lister(scanner)
    read_module(Context(), scanner, True, lister.note_entity)
    return Index(text, lister)


class Entry:
    """A typedef, or a composite that is not an array, whose text is at offset `start`."""

    __slots__ = ("base", "is_declaration", "name", "size_in_bits", "start", "tag")

    def __init__(self, record: Record) -> None:
        name, size = record.fields.get("name"), record.fields.get("size")
        self.start = record.start
        self.name = name if type(name) is str else ""
        self.tag = str(record.fields.get("tag", ""))
        self.size_in_bits = size if type(size) is int else 0
        self.is_declaration = "DIFlagFwdDecl" in str(record.fields.get("flags"))
        # What a typedef names, if that is an entry too.
        self.base: Entry | None = None


class Index:
    """The `entries` of one module, in the order of its text."""

    def __init__(self, text: str, lister: _Lister) -> None:
        self._text = text
        self._lister = lister
        self.entries = lister.finish()

    def read(self, context: Context, entries: Iterable[Entry]) -> list[DebugNode]:
        """A node for each entry. Raises ParseError for a fault in a node that it has to read.

        Only the entries, what they hold by value, and arrays keep their `elements`, and methods
        are left out of those. Fields such as `file` and `templateParams` are always left out.
        """
        reader = _LayoutReader(scan(self._text), self._lister)
        roots = [reader.record_at(entry.start) for entry in entries]
        reader.read_all(roots)
        nodes = make_nodes(context, roots)
        return [nodes[root] for root in roots]


class _Reference(int):
    """The number in `!7`."""


class _Lister(NodeReader):
    """Notes where each node starts, and reads just those whose text can hold an entry."""

    def __init__(self, scanner: LlvmScanner) -> None:
        NodeReader.__init__(self, scanner)
        # LLVM numbers its nodes in order, and an array holds those in a twelfth of a dict's space.
        self._starts_in_order = array("q")
        self._other_starts: dict[int, int] = {}
        self._next_composite = self._next_typedef = -1
        self._entries: dict[int, Entry] = {}
        self._typedefs: dict[Entry, object] = {}

    def reference(self) -> Any:
        return _Reference(self.take_number())

    def start_of(self, number: int) -> int:
        """Where the node with this number is defined; -1 if nowhere."""
        if number < len(self._starts_in_order):
            return self._starts_in_order[number]
        return self._other_starts.get(number, -1)

    def note_entity(self) -> None:
        scanner = self.tokens
        start = scanner.start
        if scanner.token[1].isdigit():
            self._note_start(self.take_number(), start)
        else:
            scanner.advance()
        after_name = scanner.start
        scanner.expect("=", "after the name")
        scanner.accept("distinct")
        skip_metadata_node(scanner)
        if self._next_composite < start:
            self._next_composite = self._find(COMPOSITE, start)
        if self._next_typedef < start:
            self._next_typedef = self._find(_TYPEDEF, start)
        if min(self._next_composite, self._next_typedef) < scanner.previous_end:
            scanner.seek(after_name)
            self.read_definition(Record("", start))
            self._note_entries()

    def finish(self) -> list[Entry]:
        for typedef, base in self._typedefs.items():
            if isinstance(base, _Reference):
                typedef.base = self._entries.get(self.start_of(base))
            elif isinstance(base, Record):
                typedef.base = self._entries.get(base.start)
        return list(self._entries.values())

    def _note_start(self, number: int, start: int) -> None:
        if (first := self.start_of(number)) >= 0:
            raise self.defined_twice(first, start)
        if number == len(self._starts_in_order):
            self._starts_in_order.append(start)
        else:
            self._other_starts[number] = start

    def _find(self, word: str, start: int) -> int:
        found = self.scanner.text.find(word, start)
        return found if found >= 0 else len(self.scanner.text)

    def _note_entries(self) -> None:
        for record in self.records:
            tag = record.fields.get("tag")
            if (record.kind == COMPOSITE and tag != _ARRAY) or tag == _TYPEDEF:
                entry = self._entries[record.start] = Entry(record)
                if tag == _TYPEDEF:
                    self._typedefs[entry] = record.fields.get("baseType")
        self.records.clear()


class _LayoutReader(NodeReader):
    """Reads each node when a walk first reaches it. Until then its record has no kind."""

    def __init__(self, scanner: LlvmScanner, lister: _Lister) -> None:
        NodeReader.__init__(self, scanner)
        self._lister = lister
        self._by_start: dict[int, Record] = {}
        self._held_by_value: set[Record] = set()

    def reference(self) -> Record:
        used_at = self.scanner.start
        number = self.take_number()
        start = self._lister.start_of(number)
        if start < 0:
            raise self.undefined(number, used_at)
        return self.record_at(start)

    def record_at(self, start: int) -> Record:
        record = self._by_start.get(start)
        if record is None:
            record = self._by_start[start] = Record("", start)
        return record

    def read_all(self, roots: list[Record]) -> None:
        self._held_by_value.update(postorder(roots, self._parts))
        for _ in postorder(roots, self._kept_references):
            pass

    def _parts(self, record: Record) -> list[Record]:
        """What the node holds by value. This also takes the methods out of a list of elements."""
        self._read(record)
        fields = record.fields
        if record.kind == TUPLE:
            kept = [item for item in fields.values() if not self._is_method(item)]
            record.fields = {str(at): item for at, item in enumerate(kept)}
            return record.references()
        if fields.get("tag") in _INDIRECT:
            return []
        parts = fields.get("baseType"), fields.get("elements")
        return [part for part in parts if isinstance(part, Record)]

    def _kept_references(self, record: Record) -> list[Record]:
        self._read(record)
        fields = record.fields
        if record.kind != TUPLE:
            for name in [name for name in fields if isinstance(fields[name], Record)]:
                if name not in _FOLLOWED:
                    del fields[name]
            if record not in self._held_by_value and fields.get("tag") != _ARRAY:
                fields.pop("elements", None)
        return record.references()

    def _is_method(self, item: object) -> bool:
        if not isinstance(item, Record):
            return False
        if item.kind:
            return item.kind == "DISubprogram"
        self._go_to(item)
        return self.scanner.token == "!DISubprogram"

    def _read(self, record: Record) -> None:
        if not record.kind:
            self._go_to(record)
            self.read_node(record)

    def _go_to(self, record: Record) -> None:
        """Moves past `!7 = distinct`. A node that is written inside another has none of that."""
        scanner = self.scanner
        scanner.seek(record.start)
        if scanner.peek() == "=":
            scanner.advance()
            scanner.advance()
            record.is_distinct = scanner.accept("distinct")
