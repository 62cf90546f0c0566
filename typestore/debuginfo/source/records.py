"""Finds the records of a module by their source names, and reads their members."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from typestore.debuginfo.source import nodes
from typestore.debuginfo.source.facts import BASE, VARIANTS, TypeFacts
from typestore.debuginfo.source.names import QualifiedNames, TypeSpeller
from typestore.debuginfo.source.nodes import Node, child, number, text
from typestore.support.traversal import postorder

# Unnamed records inside each other are opened to this depth.
_MAX_DEPTH = 64
_LOCAL_SCOPES = ("DISubprogram", "DILexicalBlock", "DILexicalBlockFile")


class Member(NamedTuple):
    """A member or a base. `offset` counts bits from the start of the outermost record."""

    name: str
    offset: int
    size: int
    type: Node | None
    is_base: bool = False
    is_bit_field: bool = False
    # What is inside it, if its type is an unnamed record or an array of one.
    inner: Body | None = None
    # Rust's tail `[T]`, for which `type` is T.
    is_unsized: bool = False


class Variant(NamedTuple):
    """One case of a Rust enum. `tag` is None for the case that has all other values."""

    name: str
    tag: int | None
    members: list[Member]


class Body(NamedTuple):
    """The content of a record. `size` is in bits. A Rust enum's only member is its tag."""

    size: int
    members: list[Member]
    is_union: bool
    variants: list[Variant]
    virtual_bases: list[str]
    has_virtual_base: bool


class SourceRecords:
    """The records that a module defines. Only the nodes that a question needs are read."""

    def __init__(self, debug_nodes: Iterable[Node]) -> None:
        """`debug_nodes` must include the module's composites and typedefs."""
        tags = {it: text(it, "tag") for it in debug_nodes}
        records = [it for it in tags if tags[it] in nodes.RECORDS and it.kind == nodes.COMPOSITE]
        self.enums = [it for it in tags if tags[it] == nodes.ENUM]
        self.typedefs = [it for it in tags if tags[it] == nodes.TYPEDEF]
        self.unnamed = dict.fromkeys(it for it in records if not text(it, "name"))
        # C names a struct that has no tag by a typedef, which then stands for it here.
        self._typedef_of: dict[Node, Node] = {}
        for typedef in sorted(self.typedefs, key=lambda it: text(it, "name")):
            record = _unqualified(typedef)
            if record in self.unnamed and _is_declared_with(typedef, record):
                self._typedef_of.setdefault(record, typedef)
        self.named = [it for it in records if it not in self.unnamed] + [*self._typedef_of.values()]
        self.facts = TypeFacts()
        self.names = QualifiedNames(self._typedef_of)
        self.spelled = TypeSpeller(self.names, expand_typedefs=False)
        self.expanded = TypeSpeller(self.names, expand_typedefs=True)

    def record_of(self, named: Node) -> Node:
        """The record itself, for an item of `named`."""
        return named if named.kind == nodes.COMPOSITE else _unqualified(named)

    def has_name(self, composite: Node) -> bool:
        """Whether it has a name of its own, or that of a typedef."""
        return composite in self._typedef_of or bool(text(composite, "name"))

    def by_name(self, *, defined: bool = True) -> dict[str, list[Node]]:
        """Several records share a name if they come from different blocks or linked modules."""
        found: dict[str, list[Node]] = {}
        # The record for each case of a Rust enum is shown with the enum.
        scopes = {child(it, "scope") for it in self.named}
        rust_enums = {it for it in scopes if it and _variant_parts(it)}
        for named in self.named:
            is_case = child(named, "scope") in rust_enums
            if nodes.is_definition(self.record_of(named)) == defined and not is_case:
                found.setdefault(self.names.of(named), []).append(named)
        return dict(sorted(found.items()))

    def behind_typedef(self, name: str) -> list[str]:
        """The names of the records that a typedef of this name stands for."""
        typedefs = (it for it in self.typedefs if name in (text(it, "name"), self.names.of(it)))
        facts = [self.facts.of(it) for it in typedefs]
        return [self.names.of(it.record) for it in facts if it.record and not it.is_array]

    def align(self, named: Node) -> int | None:
        """In bytes. None unless the debug types prove it."""
        facts = self.facts.of(named)
        return facts.least_align // 8 if facts.least_align == facts.most_align else None

    def body(self, named: Node) -> Body | None:
        """None if a size or an offset is computed at run time, as in Ada."""
        record = self.record_of(named)
        return self._body(record, 0, {record}, 0)

    def _body(self, record: Node, start: int, opened: set[Node], depth: int) -> Body | None:
        parts = self.facts.data_members(record)
        if any(child(it, "size") or child(it, "offset") for it in (record, *parts)):
            return None
        members, virtual_bases, variants = [], [], []
        for part in parts:
            if text(part, "tag") != BASE:
                members.append(self._member(part, start, opened, depth))
            elif self.facts.is_virtual(part, record):
                virtual_bases.append(self.spelled.of(child(part, "baseType")))
            else:
                members.append(self._base(part, start))
        # A base with no members is not empty if it has unnamed bit-fields. Then nothing shares its
        # place.
        taken = {it.offset for it in members if it.size}
        for at, it in enumerate(members):
            if it.is_base and it.offset not in taken and self.facts.of(it.type).size > 8:
                members[at] = it._replace(size=self.facts.of(it.type).size)
        for part in _variant_parts(record):
            if tag := child(part, "discriminator"):
                members.append(self._member(tag, start, opened, depth))
            is_signed = tag is not None and _is_signed(tag)
            variants += [
                self._variant(it, is_signed, start, opened, depth) for it in nodes.elements(part)
            ]
        is_union, has_virtual_base = (
            text(record, "tag") == nodes.UNION,
            self.facts.of(record).has_virtual_base,
        )
        return Body(
            number(record, "size"), members, is_union, variants, virtual_bases, has_virtual_base
        )

    def _base(self, base: Node, start: int) -> Member:
        held = child(base, "baseType")
        facts = self.facts.of(held)
        name = self.names.of(facts.record) if facts.record else self.spelled.of(held)
        size = 0 if facts.is_empty else facts.size
        return Member(name, start + number(base, "offset"), size, held, is_base=True)

    def _member(self, member: Node, start: int, opened: set[Node], depth: int) -> Member:
        held = child(member, "baseType")
        facts = self.facts.of(held)
        offset, size = start + number(member, "offset"), number(member, "size")
        is_bit_field = nodes.has_flag(member, "BitField") or bool(
            (offset | size) % 8 or (0 < size < facts.size and facts.record is None)
        )
        inner, record = None, facts.record
        # Each is opened once, or `struct {...} a, b` would double the output at each level.
        if record and not self.has_name(record) and record not in opened and depth < _MAX_DEPTH:
            opened.add(record)
            inner = self._body(record, offset, opened, depth + 1)
        is_unsized = bool(facts.size and not (size or facts.is_empty or is_bit_field))
        name = text(member, "name")
        return Member(name, offset, size, held, False, is_bit_field, inner, is_unsized)

    def _variant(
        self, case: Node, is_signed: bool, start: int, opened: set[Node], depth: int
    ) -> Variant:
        payload = self.facts.of(child(case, "baseType")).record
        fields = self.facts.data_members(payload) if payload else []
        start += number(case, "offset")
        members = [self._member(it, start, opened, depth) for it in fields]
        return Variant(text(case, "name"), _constant(text(case, "extraData"), is_signed), members)


def _variant_parts(record: Node) -> list[Node]:
    return [
        it
        for it in nodes.elements(record)
        if it.kind == nodes.COMPOSITE and text(it, "tag") == VARIANTS
    ]


def _unqualified(typedef: Node) -> Node:
    """What a typedef stands for, without `const` and its like. `_Atomic` may change the layout."""
    node = child(typedef, "baseType") or typedef
    for _ in nodes.QUALIFIERS:
        tag = text(node, "tag")
        if tag in nodes.QUALIFIERS and tag != "DW_TAG_atomic_type":
            node = child(node, "baseType") or node
    return node


def _is_declared_with(typedef: Node, record: Node) -> bool:
    """False for a typedef in a template, which refers to its argument with no typedef between."""
    scope, home = child(typedef, "scope"), child(record, "scope")
    if scope and scope.kind in _LOCAL_SCOPES:
        return home is not None and home.kind in _LOCAL_SCOPES
    is_in_another_class = scope is not None and scope.kind == nodes.COMPOSITE and scope != home
    return not is_in_another_class and "<" not in text(typedef, "name")


def _is_signed(tag: Node) -> bool:
    types = postorder([tag], nodes.operands)
    return any(text(it, "encoding").startswith("DW_ATE_signed") for it in types)


def _constant(spelled: str, is_signed: bool) -> int | None:
    """LLVM writes every constant as signed, so `i8 -1` may mean 255."""
    width, _, value = spelled.removeprefix("i").partition(" ")
    if (
        width.isdigit()
        and len(width) < 4
        and value.removeprefix("-").isdigit()
        and len(value) < 300
    ):
        modulus = 1 << int(width)
        bits = int(value) % modulus
        return bits - modulus if is_signed and 2 * bits >= modulus else bits
    return {"i1 true": 1, "i1 false": 0}.get(spelled)
