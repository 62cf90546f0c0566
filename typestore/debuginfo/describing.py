"""The debug type of any type, from its `TypeLayout`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import overload

from typestore import c
from typestore.debuginfo.constructors import basic_type, composite, member, node, pointer_type
from typestore.debuginfo.fields import COMPOSITE
from typestore.debuginfo.nodes import Composite, DebugNode
from typestore.description.type_layout import MemberLayout, TypeLayout
from typestore.engine.questions import atomically
from typestore.errors import InvalidTypeError
from typestore.exporting import Exporter, View, require_size
from typestore.layout.base import Layout, require_layout
from typestore.layout.lowering import is_users, lowered
from typestore.support.arguments import require
from typestore.types.spelling import brief, number_of
from typestore.types.structs import StructType, is_identified
from typestore.types.types import IntegerType, Type

# Where two formats have one size, gdb tells them apart by these names.
_FLOAT_NAMES = {"bfloat": "__bf16", "fp128": "_Float128", "ppc_fp128": "__ibm128"}
_ENCODINGS = {"boolean": "boolean", "float": "float", "complex": "complex_float"}
_STRUCT = "DW_TAG_structure_type"


@overload
def describe(struct: StructType | c.Record, layout: c.Abi | Layout) -> Composite: ...
@overload
def describe(struct: Type, layout: c.Abi | Layout) -> DebugNode: ...
def describe(struct: Type, layout: c.Abi | Layout) -> DebugNode:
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
    held_as = t if isinstance(t, c.Record) else lowered(t, layout)
    is_declared = isinstance(held_as, StructType | c.Record) and not held_as.children
    if not (is_declared or view.signature):
        require_size(t, layout)
    described = describer.export(t)
    assert isinstance(described, DebugNode)
    return described


class _Describer(Exporter[DebugNode | None]):
    def declare(self, view: View) -> Composite:
        t, name = view.type, view.name
        if name is None:
            is_named = is_identified(t) and number_of(t.name or "") is None
            name = t.name if is_named else brief(t, 200) if is_users(t) else ""  # type: ignore[attr-defined]
        tag = "DW_TAG_union_type" if view.is_union else _STRUCT
        return composite(self.context, name or "", tag=tag)

    def define(self, record: DebugNode | None, view: View) -> None:
        assert isinstance(record, Composite) and view.layout is not None
        elements = self._members(view.layout.members, record)
        if view.layout.variants:
            elements.append(self._variant_part(view.layout, record))
        record.set_body(elements, size_in_bits=8 * view.layout.size, align=8 * view.layout.align)

    def make(self, view: View, parts: Sequence[DebugNode | None]) -> DebugNode | None:
        context, found = self.context, view.layout
        if view.signature:
            return node(context, "DISubroutineType", types=[*parts, *[None] * view.is_variadic])
        if found is None:
            unspecified = {"tag": "DW_TAG_unspecified_type", "name": brief(view.type)}
            return None if view.is_void else node(context, "DIBasicType", **unspecified)
        if found.category == "pointer":
            assert found.llvm_type is not None
            bits = 8 * self.layout.store_size(found.llvm_type)
            made = pointer_type(context, parts[0] if parts else None, bits)
        elif parts and parts[0] is not None and self._has_plain_elements(found):
            made = self._array(found, parts[0])
        else:
            return self._scalar(view, found)
        if view.name is None:
            return made
        return node(context, "DIDerivedType", tag="DW_TAG_typedef", name=view.name, baseType=made)

    def _members(self, members: Sequence[MemberLayout], owner: DebugNode) -> list[DebugNode]:
        described = []
        for position, it in enumerate(members):
            if it.is_padding:
                continue
            inner = self.made[it.type]
            assert inner is not None
            is_raised = it.align is not None and it.align > self.layout.abi_align(it.type)
            described.append(
                member(
                    self.context,
                    "" if it.is_anonymous else f"_{position}" if it.name is None else it.name,
                    inner,
                    offset_in_bits=it.offset_in_bits,
                    size_in_bits=it.size_in_bits,
                    scope=owner,
                    align=8 * (it.align or 0) if is_raised else None,
                    flags="DIFlagBitField" if it.is_bit_field else None,
                )
            )
        return described

    def _variant_part(self, found: TypeLayout, owner: DebugNode) -> DebugNode:
        """As rustc writes it: each variant is a struct that covers the whole value."""
        context, tag, bits = self.context, found.tag, 8 * found.size
        fields: dict[str, object] = {}
        if tag is not None:
            offset, width = self._telling_bits(found, tag)
            number = basic_type(context, f"u{width}", width, "DW_ATE_unsigned")
            # With no scope it would be shared with other enums, and gdb would print no fields.
            fields["discriminator"] = member(
                context,
                "",
                number,
                offset_in_bits=offset,
                scope=owner,
                flags="DIFlagArtificial",
            )
        part = composite(context, "", tag="DW_TAG_variant_part", scope=owner, **fields)
        variants = []
        for name, members, value in found.variants:
            inside = composite(context, name, scope=owner)
            inside.set_body(
                self._members(members, inside), size_in_bits=bits, align=8 * found.align
            )
            variants.append(
                member(context, name, inside, offset_in_bits=0, scope=part, extraData=value)
            )
        part.set_body(variants, size_in_bits=bits, align=8 * found.align)
        return part

    def _telling_bits(self, found: TypeLayout, tag: MemberLayout) -> tuple[int, int]:
        """The offset and size of a tag. gdb 13 reads 64 bits at most, which are mostly enough."""
        bits, unused = 8 * self.layout.store_size(tag.type), found.unused_values
        values = [it.tag_value for it in found.variants]
        is_rest_unused = unused.step == 1 and unused.start <= 2**64 and unused.stop >= 1 << bits
        if bits > 64 and all(is_rest_unused if it is None else it < 2**64 for it in values):
            return tag.offset_in_bits + (bits - 64) * self.layout.is_big_endian, 64
        return tag.offset_in_bits, bits

    def _has_plain_elements(self, found: TypeLayout) -> bool:
        """A vector packs its elements closer than an array does, unless they fill their slots."""
        assert found.element is not None
        if found.category == "vector":
            return found.stride == self.layout.alloc_size(found.element)
        return (found.count or 0) < 2**63 or found.size == 0

    def _array(self, found: TypeLayout, element: DebugNode) -> DebugNode:
        assert found.element is not None
        size = element.size_in_bits if element.kind == "DIBasicType" else 0
        size = size or 8 * self.layout.type_layout(found.element).size
        # DWARF has a stride for this, but gdb 13 crashes on it.
        if 0 < size < 8 * found.stride:
            element = _padded(element, brief(found.element), 8 * found.stride, 0, size)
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

    def _scalar(self, view: View, found: TypeLayout) -> DebugNode:
        context, held, bits = self.context, found.llvm_type, 8 * found.size
        name = view.name or brief(view.type)
        encoding = _ENCODINGS.get(found.category, "signed" if found.is_signed else "unsigned")
        encoding = f"DW_ATE_{encoding}" + "_char" * found.is_character
        if found.category == "float" and not isinstance(view.type, c.Scalar):
            name = _FLOAT_NAMES.get(str(held), name)
        if not isinstance(held, IntegerType):
            return basic_type(context, name, bits, encoding)
        width, stored = held.width, 8 * self.layout.store_size(held)
        # gdb 13 cannot apply a dataSize to more than 8 bytes, so it is avoided where it can be.
        if width == bits or found.category == "boolean" or (width == stored and bits > 64):
            return basic_type(context, name, stored, encoding)
        if width < stored and self.layout.is_big_endian:
            # Here the unused bits come first, and only a bit-field can skip them.
            whole = basic_type(context, f"i{stored}", stored, encoding)
            return _padded(whole, name, bits, stored - width, width)
        return node(context, "DIBasicType", name=name, size=bits, dataSize=width, encoding=encoding)


def without_data_size(basic: DebugNode) -> DebugNode:
    """An integer with unused bits as a struct with a bit-field, which an LLVM before 22 reads."""
    size, fields = basic.size_in_bits, basic.fields
    whole = basic_type(basic.context, basic.name, size, fields["encoding"])
    return _padded(whole, basic.name, size, 0, fields["dataSize"])


def _padded(inner: DebugNode, name: str, size: int, offset: int, width: int) -> DebugNode:
    """A struct of `size` bits, whose one member has `width` bits at `offset`."""
    value = member(inner.context, "value", inner, offset_in_bits=offset, size_in_bits=width)
    return node(inner.context, COMPOSITE, tag=_STRUCT, name=name, size=size, elements=[value])
