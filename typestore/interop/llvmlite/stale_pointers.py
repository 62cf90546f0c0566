"""The pointers outside address space 0 that an enum's variant does not use.

A collector follows each one in the enum's LLVM form, whatever the variant, so they must be null.
"""

from __future__ import annotations

from collections.abc import Iterator
from math import gcd

from llvmlite import ir

from typestore.description.type_layout import MemberLayout, gaps_between
from typestore.engine.memos import memoized
from typestore.interop.llvmlite.instructions import (
    BIT,
    BYTE,
    INDEX,
    Invocation,
    Store,
    at_offset,
    pointer_in,
)
from typestore.interop.llvmlite.parts import Part, parts_of
from typestore.layout.base import Layout
from typestore.layout.shared_pointers import pointers_in
from typestore.types.types import Type


@memoized
def stale_pointers(enum: Type, layout: Layout) -> dict[str, list[Part]]:
    """By the variant's name."""
    if not any(getattr(it, "address_space", 0) for it in pointers_in(enum, layout)):
        return {}
    found, stale = layout.type_layout(enum), {}
    far = [it for it in parts_of(enum, layout) if it.is_far]
    for variant in found.variants:
        members = [*found.members, *filter(None, [found.tag]), *variant.members]
        free = gaps_between([run for it in members for run in _used_bytes(it, layout)], found.size)
        stale[variant.name] = [part for run in free for part in _within(far, *run)]
    return stale


def clear(builder: ir.IRBuilder, parts: list[Part], pointer: ir.Value, align: int) -> None:
    module = builder.module
    for offset, size, scalar, _ in parts:
        address = at_offset(builder, pointer, offset)
        if scalar is not None:
            Store(builder, scalar.of(module)(None), address, gcd(align, offset))
        else:
            fill = module.declare_intrinsic(
                "llvm.memset", [pointer_in(address.type.addrspace), INDEX]
            )
            Invocation(builder, fill.ftype, [fill, address, BYTE(0), INDEX(size), BIT(0)], [()] * 5)


def _used_bytes(member: MemberLayout, layout: Layout) -> list[tuple[int, int]]:
    start, bit = divmod(member.offset_in_bits, 8)
    if member.is_bit_field:
        return [(start, (bit + member.size_in_bits + 7) // 8)]
    return [(start + it.offset, it.size) for it in parts_of(member.type, layout)]


def _within(parts: list[Part], start: int, size: int) -> Iterator[Part]:
    """Each scalar that lies wholly in these bytes, and as much of each run as does."""
    for it in parts:
        first, end = max(start, it.offset), min(start + size, it.offset + it.size)
        if end - first >= (1 if it.scalar is None else it.size):
            yield it._replace(offset=first, size=end - first)
