"""Lists all that `diff --source` compares in one build."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, TypeVar

from typestore.debuginfo.keywords import has_flag
from typestore.debuginfo.source import nodes
from typestore.debuginfo.source.facts import BASE
from typestore.debuginfo.source.nodes import Node, child, number, text
from typestore.debuginfo.source.records import Body, Member, SourceRecords
from typestore.support.traversal import postorder

T = TypeVar("T")

_BY_VALUE = (*nodes.ALIASES, *nodes.QUALIFIERS, nodes.ARRAY)
_REFERENCES = {"LValueReference": " &", "RValueReference": " &&"}
_PASSING = {"TypePassByValue": "by value", "TypePassByReference": "by reference"}


class Part(NamedTuple):
    """A member, base, variant, virtual function or enumerator, with figures spelled for people."""

    figures: dict[str, str]
    # The name of the record or enum that it holds by value.
    holds: str | None = None
    # The records and enums in its type that have no name to be paired by.
    unnamed: tuple[Node, ...] = ()


class Content(NamedTuple):
    """A record or an enum."""

    figures: dict[str, str]
    parts: dict[str, Part]
    is_enum: bool = False


class Outline:
    """All that is compared in one build."""

    def __init__(self, records: SourceRecords) -> None:
        self._records = records
        self._types: dict[Node, Part] = {}
        self.contents: dict[Node, Content] = {}
        self.records = self._different(records.by_name())
        enums: dict[str, list[Node]] = {}
        for enum in filter(records.has_name, records.enums):
            if nodes.is_definition(enum):
                enums.setdefault(self._title(enum), []).append(enum)
        # These are compared where both builds have them. A build has only those that it uses.
        self.others = self._different(enums) | self._different(self._behind_typedefs())

    def _title(self, composite: Node) -> str:
        return "enum " * (text(composite, "tag") == nodes.ENUM) + self._records.names.of(composite)

    def _behind_typedefs(self) -> dict[str, list[Node]]:
        """Such as the struct in `typedef struct {...} *H`."""
        found: dict[str, list[Node]] = {}
        for typedef in self._records.typedefs:
            for unnamed in self._type(typedef).unnamed:
                name = f"{self._records.names.of(unnamed)} in {self._records.names.of(typedef)}"
                found.setdefault(name, []).append(unnamed)
        return found

    def _different(self, by_name: Mapping[str, list[Node]]) -> dict[str, Node]:
        """Reads them. Linked modules repeat the types of a header, and those copies count once."""
        found = {}
        for name, namesakes in by_name.items():
            unread = list(namesakes)
            while unread:
                unread += self._read(unread.pop())
            if len(namesakes) > 1:
                namesakes = [*{self._summary(it): it for it in namesakes}.values()]
            found.update(numbered((name, it) for it in namesakes))
        return found

    def _summary(self, named: Node) -> str:
        contents = [self.contents[it] for it in postorder([named], self._unnamed_in)]
        return repr(
            [(it.figures, [(k, v.figures) for k, v in it.parts.items()]) for it in contents]
        )

    def _read(self, named: Node) -> list[Node]:
        """Notes its content, and gives the unnamed types that are to be read with it."""
        if named in self.contents:
            return []
        is_enum = text(named, "tag") == nodes.ENUM
        self.contents[named] = self._enum(named) if is_enum else self._record(named)
        return self._unnamed_in(named)

    def _unnamed_in(self, named: Node) -> list[Node]:
        return [it for part in self.contents[named].parts.values() for it in part.unnamed]

    def _enum(self, enum: Node) -> Content:
        figures = {"size": _amount(number(enum, "size"))}
        if base := child(enum, "baseType"):
            figures["type"] = self._records.expanded.of(base)
        enumerators = (
            (f"enumerator {text(it, 'name')}", Part({"value": str(nodes.value_of(it, "value"))}))
            for it in nodes.elements(enum)
        )
        return Content(figures, numbered(enumerators), is_enum=True)

    def _record(self, named: Node) -> Content:
        records = self._records
        record, body = records.record_of(named), records.body(named)
        figures = {
            "size": _amount(body.size) if body else "not constant",
            "alignment": str(records.align(named) or "unknown"),
        }
        for flag, how in _PASSING.items():
            if nodes.has_flag(record, flag):
                figures["passed"] = how
        parts = [*(self._parts(body, "", {}) if body else ()), *self._virtual_functions(record)]
        return Content(figures, numbered(parts))

    def _parts(
        self, body: Body, prefix: str, opened: dict[Node | None, str]
    ) -> Iterator[tuple[str, Part]]:
        for member in body.members:
            yield from self._member(member, prefix, "tag" if body.variants else "(unnamed)", opened)
        for at, name in enumerate(body.virtual_bases):
            yield f"virtual base {prefix}{name}", Part({"position": str(at)}, name)
        for variant in body.variants:
            tag = "any other" if variant.tag is None else str(variant.tag)
            yield f"variant {prefix}{variant.name}", Part({"tag": tag})
            for member in variant.members:
                yield from self._member(member, f"{prefix}{variant.name}.", "(unnamed)", opened)

    def _member(
        self, member: Member, prefix: str, if_unnamed: str, opened: dict[Node | None, str]
    ) -> Iterator[tuple[str, Part]]:
        """`opened` has the first member of each unnamed record whose members are listed here."""
        name, record = (
            prefix + (member.name or if_unnamed),
            self._records.facts.of(member.type).record,
        )
        # The members of an anonymous struct or union are used as the enclosing record's own.
        if member.name or not member.inner:
            type = self._records.expanded.of(member.type, unsized=member.is_unsized)
            type += f" as in {opened[record]}" if record in opened else ""
            figures = {} if member.is_base else {"type": type}
            byte, bit = divmod(member.offset, 8)
            figures["offset"] = f"{byte}:{bit}" if bit else str(byte)
            figures["size"] = _amount(member.size)
            part = Part({}) if member.inner or record in opened else self._type(member.type)
            yield f"{'base' if member.is_base else 'member'} {name}", part._replace(figures=figures)
        if member.inner:
            opened[record] = name
            yield from self._parts(member.inner, f"{name}." if member.name else prefix, opened)

    def _virtual_functions(self, record: Node) -> Iterator[tuple[str, Part]]:
        # Methods are most of a C++ module, so they are read only where one can be virtual.
        if not (
            self._records.facts.of(record).vtable_pointer
            or child(record, "vtableHolder")
            or any(text(it, "tag") == BASE for it in nodes.elements(record))
        ):
            return
        spell = self._records.expanded.of
        for at, method in enumerate(
            it for it in nodes.items(record, "elements") if it and _is_virtual(it)
        ):
            type = child(method, "type")
            signature = nodes.items(type, "types") if type else []
            result, this = [*signature, None, None][:2]
            label = f"{text(method, 'name')}({', '.join(map(spell, signature[2:]))})"
            target = child(this, "baseType") if this else None
            label += "".join(
                f" {it}" for it in spell(target).split()[:2] if it in ("const", "volatile")
            )
            label += "".join(
                mark for flag, mark in _REFERENCES.items() if nodes.has_flag(method, flag)
            )
            # MLIR drops the slot, and keeps the order.
            slot = nodes.value_of(method, "virtualIndex")
            figures = {"position": str(at)} if slot is None else {"slot": str(slot)}
            figures["result"] = spell(result)
            figures["convention"] = (text(type, "cc") if type else "").removeprefix(
                "DW_CC_"
            ) or "normal"
            yield f"virtual function {label}", self._type(type)._replace(figures=figures)

    def _type(self, type: Node | None) -> Part:
        """The records and enums in a type."""
        if type is None:
            return Part({})
        return nodes.bottom_up(type, self._types, _operands, self._search)

    def _search(self, type: Node) -> Part:
        if _has_content(type):
            is_named = self._records.has_name(type)
            return Part({}, self._title(type)) if is_named else Part({}, None, (type,))
        inside = [self._types[it] for it in nodes.operands(type) if it in self._types]
        holds = inside[0].holds if inside and text(type, "tag") in _BY_VALUE else None
        return Part({}, holds, tuple({it: None for part in inside for it in part.unnamed}))


def _has_content(type: Node) -> bool:
    return nodes.is_record(type) or text(type, "tag") == nodes.ENUM


def _operands(type: Node) -> list[Node]:
    return [] if _has_content(type) else nodes.operands(type)


def _is_virtual(method: Node) -> bool:
    """Leaves out what the compiler declares, since it describes that only where it is used."""
    flags = nodes.value_of(method, "spFlags")
    is_virtual = has_flag(flags, "DISPFlagVirtual") or has_flag(flags, "DISPFlagPureVirtual")
    return (is_virtual or bool(text(method, "virtuality"))) and not nodes.has_flag(
        method, "Artificial"
    )


def numbered(items: Iterable[tuple[str, T]]) -> dict[str, T]:
    """Of those that share a label, the ones after the first get a number."""
    found, seen = {}, Counter[str]()
    for label, item in items:
        seen[label] += 1
        found[label if seen[label] == 1 else f"{label} #{seen[label]}"] = item
    return found


def _amount(bits: int) -> str:
    return f"{bits} bit{'s' * (bits != 1)}" if bits % 8 else str(bits // 8)
