"""Finds the records of a module by their names in the source, and gives each a `TypeLayout`."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import cast

from typestore.debuginfo.layouts import nodes
from typestore.debuginfo.layouts.facts import BASE, VARIANTS, TypeFacts, is_virtual
from typestore.debuginfo.layouts.names import QualifiedNames, TypeSpeller
from typestore.debuginfo.layouts.nodes import Node, child, number, text
from typestore.description.type_layout import Category, MemberLayout, TypeLayout, VariantLayout
from typestore.reports.catalog import Base, DeclaredBase, WithVirtualBases
from typestore.support.traversal import postorder
from typestore.types.types import Type

_LOCAL_SCOPES = ("DISubprogram", "DILexicalBlock", "DILexicalBlockFile")


class DebugRecords:
    """The records that a module defines. Only the nodes that a question needs are read."""

    def __init__(self, debug_nodes: Iterable[Node], integer_align: int) -> None:
        """`debug_nodes` must include the module's composites and typedefs.

        `integer_align` is the alignment of a 64-bit integer on the module's target.
        """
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
        self.facts = TypeFacts(8 * integer_align)
        self.names = QualifiedNames(self._typedef_of)
        self.spelled = TypeSpeller(self.names, expand_typedefs=False)
        self.expanded = TypeSpeller(self.names, expand_typedefs=True)
        self._layouts = cache(self._describe)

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

    def layout_of(self, t: Node) -> TypeLayout | str:
        """Its `align` is 0 unless the debug types prove it. Each member's type is a debug node."""
        return self._layouts(t)

    def _describe(self, t: Node) -> TypeLayout | str:
        facts = self.facts.of(t)
        record, size = facts.record, -(-facts.size // 8)
        if record is None or facts.is_array:
            return TypeLayout(size, 0, category="opaque")
        align = facts.least_align // 8 if facts.least_align == facts.most_align else 0
        parts = self.facts.data_members(record)
        if any(child(it, "size") or child(it, "offset") for it in (record, *parts)):
            return "its size or an offset in it is computed at run time"
        members: list[MemberLayout] = []
        virtual_bases = []
        for part in parts:
            if text(part, "tag") != BASE:
                members.append(self._member(part))
            elif is_virtual(part, facts.vtable_pointer):
                virtual_bases.append(self._base(part).name or "")
            else:
                members.append(self._base(part))
        # A base with no members is not empty if it has unnamed bit-fields. Then nothing shares its
        # place.
        taken = {it.offset_in_bits for it in members if it.size_in_bits}
        for at, it in enumerate(members):
            if isinstance(it, Base) and it.offset_in_bits not in taken:
                bits = self.facts.of(type_of(it)).size
                members[at] = it._replace(size_in_bits=bits) if bits > 8 else it
        if facts.has_virtual_base:
            return WithVirtualBases(size, align, members, virtual_bases)
        tag, variants = None, []
        for part in _variant_parts(record):
            tag = child(part, "discriminator")
            is_signed = tag is not None and _is_signed(tag)
            variants += [self._variant(it, is_signed) for it in nodes.elements(part)]
        category: Category = "union" if text(record, "tag") == nodes.UNION else "struct"
        return TypeLayout(
            size,
            align,
            members,
            category="enum" if variants else category,
            variants=variants,
            tag=self._member(tag) if tag else None,
        )

    def _base(self, base: Node) -> Base:
        held = child(base, "baseType")
        facts = self.facts.of(held)
        name = self.names.of(facts.record) if facts.record else self.spelled.of(held)
        place = number(base, "offset"), 0 if facts.is_empty else facts.size
        return (Base if facts.size else DeclaredBase)(name, cast(Type, held), *place)

    def _member(self, member: Node, start: int = 0) -> MemberLayout:
        held, name = child(member, "baseType"), text(member, "name") or None
        facts = self.facts.of(held)
        offset, size = start + number(member, "offset"), number(member, "size")
        is_bit_field = nodes.has_flag(member, "BitField") or bool(
            (offset | size) % 8 or (0 < size < facts.size and facts.record is None)
        )
        align = number(member, "align") // 8 or None
        return MemberLayout(name, cast(Type, held), offset, size, is_bit_field, not name, align)

    def _variant(self, case: Node, is_signed: bool) -> VariantLayout:
        payload = self.facts.of(child(case, "baseType")).record
        fields = self.facts.data_members(payload) if payload else []
        members = [self._member(it, number(case, "offset")) for it in fields]
        value = _constant(text(case, "extraData"), is_signed)
        return VariantLayout(text(case, "name"), members, value)


def type_of(member: MemberLayout) -> Node | None:
    return cast(Node | None, member.type)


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
