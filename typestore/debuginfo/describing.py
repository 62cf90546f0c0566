"""The debug type of any type, from its `TypeLayout`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, overload

from typestore.debuginfo import numbers
from typestore.debuginfo.constructors import member, node, pointer_type, underlying
from typestore.debuginfo.fields import COMPOSITE, Word
from typestore.debuginfo.nodes import (
    Composite,
    DebugNode,
    distinct_node,
    give_unchecked_body,
    unchecked_node,
)
from typestore.description.naming import Naming
from typestore.description.type_layout import MemberLayout, TypeLayout
from typestore.engine.questions import atomically
from typestore.errors import InvalidTypeError
from typestore.exporting import Exporter, View, require_size
from typestore.layout.base import Layout, require_layout
from typestore.layout.lowering import is_users, lowered
from typestore.support.arguments import as_name, require
from typestore.types.spelling import brief, number_of
from typestore.types.structs import StructType, is_identified
from typestore.types.types import Type

if TYPE_CHECKING:
    from typestore.c import Record

_STRUCT, _UNION, _MEMBER = (
    Word(f"DW_TAG_{it}") for it in ("structure_type", "union_type", "member")
)
_VARIANT_PART = Word("DW_TAG_variant_part")
# LLVM holds an alignment's bits in 32.
_MOST_ALIGN = 2**28


@overload
def describe(struct: StructType | Record, layout: Layout) -> Composite: ...
@overload
def describe(struct: Type, layout: Layout) -> DebugNode: ...
def describe(struct: Type, layout: Layout) -> DebugNode:
    """The debug type of any sized type or function, with one for all that it reaches.

    LLVM's integers are described as signed, and a field with no name is called `_0`, `_1`, and so
    on. A struct with no body is a declaration, which a later call completes. For one layout, a
    type gives the same node each time, until its layout or its names change.

    >>> import typestore as ts
    >>> ctx = ts.Context()
    >>> describe(ctx.define("Point", [ctx.f64, ctx.f64]), ts.DataLayout.host()).size_in_bits
    128
    """
    require(struct, Type, "the type")
    require_layout(layout)
    return atomically(struct.context, _describe, (struct, layout))


def _describe(t: Type, layout: Layout) -> DebugNode:
    describer = _Describer.of(t.context, layout)
    view = describer.view(t)
    if view.is_void:
        raise InvalidTypeError("void has no debug type; use None where one is asked for")
    if view.layout is None and not view.signature:
        held_as = t if view.naming.keyword else lowered(t, layout)
        is_record = view.naming.keyword or isinstance(held_as, StructType)
        if not (is_record and isinstance(held_as, Type) and not held_as.children):
            require_size(t, layout)
    described = describer.export(t)
    assert isinstance(described, DebugNode)
    return described


class _Describer(Exporter[DebugNode | None]):
    def wrapped(self, view: View) -> Type | None:
        return view.naming.atomic

    def is_record(self, naming: Naming, found: TypeLayout) -> bool:
        is_made_whole = naming.atomic is not None or numbers.is_enumeration(found)
        return not is_made_whole and super().is_record(naming, found)

    def look_at(self, t: Type) -> View:
        """A language's type that this target lacks must not pass for one that is incomplete."""
        view = super().look_at(t)
        if view.layout is None and not view.signature and hasattr(t, "__naming__"):
            is_scalar = view.name is not None and not (view.is_record or view.is_void)
            if is_scalar or self.layout.triple is None:
                self.layout.alloc_size(t)
        return view

    def declare(self, view: View) -> Composite:
        return self._declared(_UNION if view.is_union else _STRUCT, _name_of_record(view))

    def define(self, record: DebugNode | None, view: View) -> None:
        assert isinstance(record, Composite) and view.layout is not None
        elements = self._members(view.layout.members, record)
        if view.layout.variants:
            elements.append(self._variant_part(view.layout, record))
        _complete(record, elements, view.layout)

    def make(self, view: View, parts: Sequence[DebugNode | None]) -> DebugNode | None:
        context, found = self.context, view.layout
        if view.signature:
            return node(context, "DISubroutineType", types=[*parts, *[None] * view.is_variadic])
        if found is None:
            unspecified = {"tag": "DW_TAG_unspecified_type", "name": brief(view.type)}
            return None if view.is_void else node(context, "DIBasicType", **unspecified)
        if view.naming.atomic is not None:
            made = node(context, "DIDerivedType", tag="DW_TAG_atomic_type", baseType=parts[0])
        elif found.category == "pointer":
            assert found.llvm_type is not None
            bits = 8 * self.layout.store_size(found.llvm_type)
            made = pointer_type(context, parts[0] if parts else None, bits)
        elif parts and parts[0] is not None and self._has_plain_elements(found):
            made = self._array(found, parts[0])
        elif numbers.is_enumeration(found):
            return numbers.enumeration(context, _name_of_record(view), found, self.layout)
        else:
            return numbers.number(context, view.name, view.type, found, self.layout)
        return made if view.name is None else numbers.typedef(view.name, made)

    def _declared(self, tag: Word, name: str, **references: DebugNode) -> Composite:
        fields = {"tag": tag, **({"name": as_name(name)} if name else {}), **references}
        made = distinct_node(self.context, COMPOSITE, fields, False)
        assert isinstance(made, Composite)
        return made

    def _members(self, members: Sequence[MemberLayout], owner: DebugNode) -> list[DebugNode]:
        described = []
        for position, it in enumerate(members):
            if it.is_padding:
                continue
            name = "" if it.is_anonymous else f"_{position}" if it.name is None else it.name
            inner, found = self.made[it.type], self.view(it.type).layout
            assert inner is not None and found is not None
            fields: dict[str, object] = {"scope": owner}
            if it.align is not None and it.align > found.align:
                fields["align"] = 8 * min(it.align, _MOST_ALIGN)
            offset = it.offset_in_bits
            size = numbers.bits_of_member(found, it.size_in_bits, self.layout)
            if it.is_bit_field or size < 8 * found.size:
                fields["flags"] = "DIFlagBitField" if it.is_bit_field else None
                made = member(
                    self.context, name, inner, offset_in_bits=offset, size_in_bits=size, **fields
                )
            else:
                made = self._member(name, inner, offset, size, fields)
            described.append(made)
        return described

    def _member(
        self, name: str, inner: DebugNode, offset: int, size: int, fields: dict[str, object]
    ) -> DebugNode:
        """One that is no bit-field. Its layout has been checked, so its fields need not be."""
        fields.update(tag=_MEMBER, baseType=inner, offset=offset, size=size)
        if name:
            fields["name"] = as_name(name)
        return unchecked_node(self.context, "DIDerivedType", fields)

    def _variant_part(self, found: TypeLayout, owner: DebugNode) -> DebugNode:
        """As rustc writes it: each variant is a struct that covers the whole value."""
        references, bits, tag_bits = {"scope": owner}, 8 * found.size, 0
        values: Sequence[int | None] = [None] * len(found.variants)
        if found.tag is not None:
            number, offset, values = numbers.discriminator(self.context, found, self.layout)
            tag_bits = number.size_in_bits
            # With no scope it would be shared with other enums, and gdb would print no fields.
            fields: dict[str, object] = {"scope": owner, "flags": Word("DIFlagArtificial")}
            references["discriminator"] = self._member("", number, offset, tag_bits, fields)
        part, variants = self._declared(_VARIANT_PART, "", **references), []
        for it, value in zip(found.variants, values, strict=True):
            if it.is_inhabited:
                inside = self._declared(_STRUCT, it.name, scope=owner)
                _complete(inside, self._members(it.members, inside), found)
                fields = {"scope": part}
                if value is not None:
                    fields["extraData"] = Word(f"i{max(tag_bits, 64)} {value}")
                variants.append(self._member(it.name, inside, 0, bits, fields))
        _complete(part, variants, found)
        return part

    def _has_plain_elements(self, found: TypeLayout) -> bool:
        """A vector packs its elements closer than an array does, unless they fill their slots."""
        if found.element is None:
            return False
        if found.category == "vector":
            return found.stride == self.layout.alloc_size(found.element)
        return (found.count or 0) < 2**63 or found.size == 0

    def _array(self, found: TypeLayout, element: DebugNode) -> DebugNode:
        assert found.element is not None
        # The size that a debugger takes an element to have.
        shown = underlying(element)
        size = shown.size_in_bits if shown.kind == "DIBasicType" else 0
        atomic = self.view(found.element).naming.atomic
        size = size or 8 * self.layout.type_layout(found.element if atomic is None else atomic).size
        # DWARF has a stride for this, but gdb 13 crashes on it.
        if 0 < size < 8 * found.stride:
            element = numbers.padded(element, brief(found.element), 8 * found.stride, 0, size)
        # LLVM's counts are signed, and -1 is an unknown one.
        count = -1 if found.count is None or found.count >= 2**63 else found.count
        return node(
            self.context,
            COMPOSITE,
            tag="DW_TAG_array_type",
            baseType=element,
            size=8 * found.size,
            flags="DIFlagVector" if found.category == "vector" else None,
            elements=[node(self.context, "DISubrange", count=count)],
        )


def _complete(record: Composite, elements: Sequence[DebugNode], found: TypeLayout) -> None:
    align = 8 * min(found.align, _MOST_ALIGN)
    give_unchecked_body(record, elements, size=8 * found.size, align=align)


def _name_of_record(view: View) -> str:
    t = view.type
    if view.name is not None or view.naming.keyword:
        return view.name or ""
    if is_identified(t):
        return t.name if t.name and number_of(t.name) is None else ""
    return brief(t, 200) if is_users(t) else ""
