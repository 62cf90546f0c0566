"""What the layout of a record needs to know about the types of its members."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from typestore.debuginfo.layouts import nodes
from typestore.debuginfo.layouts.nodes import Node, child, number, text

MEMBER, BASE, VARIANTS = "DW_TAG_member", "DW_TAG_inheritance", "DW_TAG_variant_part"

_TRANSPARENT = (*nodes.ALIASES, *nodes.QUALIFIERS)
_UNBOUNDED = 2**64
# Unnamed bit-fields leave no trace in the debug types, and can make any narrower gap.
_GAP_THAT_PROVES_ALIGNMENT = 128
# On Arm and Windows they also give the record the alignment of their type, even with no gap.
_UNNAMED_BIT_FIELD_ALIGNMENT = 64


class Facts(NamedTuple):
    """Sizes and alignments are in bits.

    clang states an alignment only if an attribute sets it, and never says that a record is packed.
    So a type's alignment is known only to lie between `least_align` and `most_align`.
    """

    size: int = 0
    least_align: int = 8
    most_align: int = _UNBOUNDED
    # The alignment that this type states, or that its typedef or element does. 0 if none does.
    stated_align: int = 0
    # The alignment that it has unless a packing that moves nothing lowers it. 0 if unknown.
    usual_align: int = 0
    # The record that it is, through typedefs and qualifiers, or that it is an array of.
    record: Node | None = None
    is_array: bool = False
    is_empty: bool = False
    # The size of the vtable pointer at its start. 0 if it has none.
    vtable_pointer: int = 0
    has_virtual_base: bool = False


_UNKNOWN = Facts()


class TypeFacts:
    """Works out the facts of each type once."""

    def __init__(self, integer_align: int) -> None:
        self._integer_align = integer_align
        self.of = nodes.memoized(self._compute, _UNKNOWN)
        self.data_members = cache(self._data_members)

    def member_align(self, type: Node | None, offset: int, size: int, stated: int) -> int:
        """The most that a member at this offset may need."""
        usual = self.of(type).usual_align or _lowest_bit(size)
        return max(min(usual, _lowest_bit(offset)), stated, 8)

    def _type_of(self, node: Node) -> Facts:
        return self.of(child(node, "baseType"))

    def _data_members(self, record: Node) -> list[Node]:
        """Its bases and its members that are not static, in the source's order."""
        # MLIR drops a member's flags. A static one then shows by having none of its type's size.
        # So has Rust's unsized tail, but rustc states the alignment of each member and record.
        states_align = number(record, "align")
        return [
            it
            for it in _bases_and_members(record)
            if text(it, "tag") == BASE
            or any(nodes.value_of(it, field) for field in ("size", "offset", "scope"))
            or (states_align and number(it, "align"))
            or nodes.has_flag(it, "BitField")
            or not self._type_of(it).size
        ]

    def _compute(self, node: Node) -> Facts:
        tag, size, stated = text(node, "tag"), number(node, "size"), number(node, "align")
        if nodes.is_record(node):
            facts = self._record(node, size)
        elif tag == "DW_TAG_atomic_type":
            facts = _UNKNOWN
        elif tag in _TRANSPARENT:
            facts = self._type_of(node)
        elif tag == nodes.ARRAY and not nodes.has_flag(node, "Vector"):
            facts = self._type_of(node)._replace(size=size, is_array=True, is_empty=False)
        else:
            facts = Facts(size, most_align=_lowest_bit(size), usual_align=self._scalar_align(node))
        if stated:
            # MSVC ignores a typedef that lowers an alignment.
            usual = max(stated, facts.usual_align) if tag in nodes.ALIASES else stated
            return Facts(facts.size, stated, stated, stated, usual, *facts[5:])
        return facts

    def _scalar_align(self, node: Node) -> int:
        size = number(node, "size")
        is_method = "ptr_to_member" in text(node, "tag") and size > 64
        is_pair = is_method or "complex" in text(node, "encoding")
        align = _lowest_bit(size // 2 if is_pair else size)
        is_capped = align <= 64 and not nodes.has_flag(node, "Vector")
        return min(align, self._integer_align) if is_capped else align

    def _record(self, record: Node, size: int) -> Facts:
        if not nodes.is_definition(record):
            return Facts(size, most_align=_lowest_bit(size), record=record)
        members = self.data_members(record)
        bases = [it for it in members if text(it, "tag") == BASE]
        pointers = [self._type_of(it).vtable_pointer for it in bases]
        pointers += [number(it, "size") for it in members if text(it, "name").startswith("_vptr")]
        vtable_pointer = max(pointers, default=0)
        least, most = self._align_bounds(members, size)
        return Facts(
            size,
            least,
            min(most, _lowest_bit(size)),
            usual_align=min(max(map(self._usual_align, members), default=8), _lowest_bit(size)),
            record=record,
            is_empty=len(bases) == len(members) and all(self._type_of(b).is_empty for b in bases),
            vtable_pointer=vtable_pointer,
            has_virtual_base=any(
                is_virtual(it, vtable_pointer) or self._type_of(it).has_virtual_base for it in bases
            ),
        )

    def _usual_align(self, member: Node) -> int:
        type, size = child(member, "baseType"), number(member, "size")
        # The offset of a base or a bit-field says nothing about its alignment.
        offset = number(member, "offset") if size >= max(self.of(type).size, 1) else 0
        return self.member_align(type, offset, size, number(member, "align"))

    def _align_bounds(self, members: list[Node], size: int) -> tuple[int, int]:
        least, most, end = 8, _UNNAMED_BIT_FIELD_ALIGNMENT, 0
        for member in members:
            held, stated = self._type_of(member), number(member, "align")
            offset = number(member, "offset")
            most = max(
                most,
                stated,
                _lowest_bit(number(member, "size")) if held == _UNKNOWN else held.most_align,
            )
            # `packed` overrides the alignment of a member's type, but not that of a base, nor an
            # attribute on the member itself.
            if (
                stated
                and stated != held.stated_align
                and (held.record is None or nodes.is_definition(held.record))
            ):
                least = max(least, stated)
            elif text(member, "tag") == BASE or offset - end >= _GAP_THAT_PROVES_ALIGNMENT:
                least = max(least, held.least_align)
            end = max(end, offset + (number(member, "size") or held.size))
        if size - end >= _GAP_THAT_PROVES_ALIGNMENT:
            least = max([least, *(self._type_of(it).least_align for it in members)])
        return least, most


def _bases_and_members(record: Node) -> list[Node]:
    return [
        it
        for it in nodes.elements(record)
        if text(it, "tag") in (MEMBER, BASE) and not nodes.has_flag(it, "StaticMember")
    ]


def is_virtual(base: Node, vtable_pointer: int) -> bool:
    # MLIR drops the flag. A virtual base's offset is a place in the vtable, in bytes, so as a
    # number of bits it falls inside the vtable pointer, where no other base can lie.
    return nodes.has_flag(base, "Virtual") or 0 < number(base, "offset") < vtable_pointer


def _lowest_bit(size: int) -> int:
    return size & -size or _UNBOUNDED
