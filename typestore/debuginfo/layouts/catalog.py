"""The catalog of a module's debug records, with what `diff` compares besides their layouts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence

from typestore.debuginfo.keywords import has_flag
from typestore.debuginfo.layouts import nodes
from typestore.debuginfo.layouts.facts import BASE
from typestore.debuginfo.layouts.names import convention_of
from typestore.debuginfo.layouts.nodes import Node, child, text
from typestore.debuginfo.layouts.records import DebugRecords, type_of
from typestore.description.type_layout import MemberLayout
from typestore.reports.catalog import Base, Catalog, Outline, Part

_BY_VALUE = (*nodes.ALIASES, *nodes.QUALIFIERS, nodes.ARRAY)
_REFERENCES = {"LValueReference": "&", "RValueReference": "&&"}
_PASSING = {"TypePassByValue": "by value", "TypePassByReference": "by reference"}


class DebugCatalog(DebugRecords, Catalog[Node]):
    def __init__(self, debug_nodes: Iterable[Node], integer_align: int) -> None:
        super().__init__(debug_nodes, integer_align)
        self._unnamed_in: Callable[[Node | None], tuple[Node, ...]]
        self._unnamed_in = nodes.memoized(self._find_unnamed, ())

    def unlisted(self) -> dict[str, list[Node]]:
        """Enums, of which a build has only those that it uses, and the `struct {...} *H`s."""
        found: dict[str, list[Node]] = {}
        for enum in self.enums:
            if self.has_name(enum) and nodes.is_definition(enum):
                found.setdefault(self._name(enum), []).append(enum)
        for typedef in self.typedefs:
            for unnamed in self._unnamed_in(typedef):
                name = f"{self.names.of(unnamed)} in {self.names.of(typedef)}"
                found.setdefault(name, []).append(unnamed)
        return found

    def spell(self, member: MemberLayout) -> str:
        if isinstance(member, Base):
            return member.name or ""
        return self.spelled.of(type_of(member), unsized=self._is_unsized(member))

    def align_of(self, member: MemberLayout) -> int:
        offset = 0 if member.is_bit_field else member.offset_in_bits
        stated = 8 * (member.align or 0)
        return self.facts.member_align(type_of(member), offset, member.size_in_bits, stated) // 8

    def unnamed_record(self, member: MemberLayout) -> Node | None:
        record = None if isinstance(member, Base) else self.facts.of(type_of(member)).record
        return None if record is None or self.has_name(record) else record

    def part(self, owner: Node, member: MemberLayout) -> Part[Node]:
        t = type_of(member)
        spelled = self.expanded.of(t, unsized=self._is_unsized(member))
        figures = {} if isinstance(member, Base) else {"type": spelled}
        return Part(figures, t, self._unnamed_in(t))

    def outline(self, t: Node) -> Outline[Node]:
        if text(t, "tag") != nodes.ENUM:
            record = self.record_of(t)
            how = next((how for it, how in _PASSING.items() if nodes.has_flag(record, it)), None)
            return Outline({"passed": how} if how else {}, [*self._virtual_functions(record)])
        base = child(t, "baseType")
        enumerators: list[tuple[str, Part[Node]]] = [
            (f"enumerator {text(it, 'name')}", Part({"value": str(nodes.value_of(it, "value"))}))
            for it in nodes.elements(t)
        ]
        # MLIR drops the enumerators.
        return Outline({"type": self.expanded.of(base)} if base else {}, enumerators or None)

    def held(self, t: Node) -> Sequence[Node | str]:
        if _has_content(t):
            return [self._name(t)] if self.has_name(t) else []
        return nodes.operands(t) if text(t, "tag") in _BY_VALUE else []

    def _name(self, composite: Node) -> str:
        return "enum " * (text(composite, "tag") == nodes.ENUM) + self.names.of(composite)

    def _is_unsized(self, member: MemberLayout) -> bool:
        """Whether it is Rust's tail `[T]`, whose type is given as T."""
        facts = self.facts.of(type_of(member))
        return bool(
            facts.size and not (member.size_in_bits or facts.is_empty or member.is_bit_field)
        )

    def _find_unnamed(self, t: Node) -> tuple[Node, ...]:
        if _has_content(t):
            return () if self.has_name(t) else (t,)
        return tuple({it: None for part in nodes.operands(t) for it in self._unnamed_in(part)})

    def _virtual_functions(self, record: Node) -> Iterator[tuple[str, Part[Node]]]:
        # Methods are most of a C++ module, so they are read only where one can be virtual.
        if not (
            self.facts.of(record).vtable_pointer
            or child(record, "vtableHolder")
            or any(text(it, "tag") == BASE for it in nodes.elements(record))
        ):
            return
        spell = self.expanded.of
        methods = [it for it in nodes.items(record, "elements") if it and _is_virtual(it)]
        for at, method in enumerate(methods):
            type = child(method, "type")
            signature = nodes.items(type, "types")
            result, this = [*signature, None, None][:2]
            words = spell(child(this, "baseType")).split()[:2]
            marks = [it for it in words if it in ("const", "volatile")]
            marks += [mark for flag, mark in _REFERENCES.items() if nodes.has_flag(method, flag)]
            call = f"{text(method, 'name')}({', '.join(map(spell, signature[2:]))})"
            # MLIR drops the slot, and keeps the order.
            slot = nodes.value_of(method, "virtualIndex")
            figures = {"position": str(at)} if slot is None else {"slot": str(slot)}
            figures |= {"result": spell(result), "convention": convention_of(type) or "normal"}
            label = " ".join(["virtual function", call, *marks])
            yield label, Part(figures, type, self._unnamed_in(type))


def _has_content(type: Node) -> bool:
    return nodes.is_record(type) or text(type, "tag") == nodes.ENUM


def _is_virtual(method: Node) -> bool:
    """Leaves out what the compiler declares, since it describes that only where it is used."""
    flags = nodes.value_of(method, "spFlags")
    is_virtual = has_flag(flags, "DISPFlagVirtual") or has_flag(flags, "DISPFlagPureVirtual")
    is_declared = not nodes.has_flag(method, "Artificial")
    return (is_virtual or bool(text(method, "virtuality"))) and is_declared
