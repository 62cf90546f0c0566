"""Reads and writes the tag of an enum, wherever its layout keeps it."""

from __future__ import annotations

from math import gcd
from typing import Any, NamedTuple

from llvmlite import ir

from typestore.description.type_layout import TypeLayout
from typestore.engine.questions import answers_about, ask
from typestore.errors import InvalidTypeError
from typestore.interop.llvmlite.checks import check_access, module_of
from typestore.interop.llvmlite.facts import unused_facts
from typestore.interop.llvmlite.instructions import BIT, Load, Store, at_offset, pointer_in, resized
from typestore.interop.llvmlite.stale_pointers import clear, stale_pointers
from typestore.interop.llvmlite.target import set_target
from typestore.layout.base import Layout
from typestore.layout.scalars import held_as
from typestore.support.arguments import require
from typestore.types.types import Type
from typestore.values.tags import Tags

_POSITION = ir.IntType(32)
_POINTER = "the enum's address"


def load_variant(
    builder: Any, layout: Layout, t: Type, pointer: Any, *, align: int | None = None
) -> Any:
    """The position of the variant that the enum at `pointer` holds, as an `i32`."""
    module, align = module_of(builder), check_access(layout, pointer, align, _POINTER)
    plan = _plan_of(t, layout)
    set_target(module, layout)
    result = plan.otherwise
    if not plan.runs:
        return result or _POSITION(0)
    number, address = plan.number, at_offset(builder, pointer, plan.offset)
    tag = Load(builder, address, plan.stored, gcd(align, plan.offset), plan.facts)
    if result is None and plan.runs == [(0, 0, 2)]:
        # LLVM forgets the range of a tag that came from a call, but knows that of one bit.
        return builder.zext(resized(builder, tag, BIT), _POSITION)
    for position, value, length in plan.runs:
        if length == 1:
            found, test = _POSITION(position), ("==", tag, plan.constant(value))
        else:
            step = tag if plan.stored is number else builder.ptrtoint(tag, number)
            step = builder.sub(step, number(value)) if value else step
            found, test = resized(builder, step, _POSITION), ("<=", step, number(length - 1))
            found = builder.add(found, _POSITION(position)) if position else found
        if result is not None:
            found = builder.select(builder.icmp_unsigned(*test), found, result)
        result = found
    return result


def store_variant(
    builder: Any, layout: Layout, t: Type, pointer: Any, variant: str, *, align: int | None = None
) -> None:
    """Marks the enum at `pointer` as the variant of this name. Store its members before or after.

    The variant that lends its niche needs no mark: it is there once its members are. Another
    variant's pointers outside address space 0 become null, since a collector would follow them.
    """
    module, align = module_of(builder), check_access(layout, pointer, align, _POINTER)
    plan = _plan_of(t, layout)
    if not isinstance(variant, str):
        require(variant, str, "the variant's name")
    chosen = plan.tags.named(variant, t)
    value, stale = plan.tags.value_for(chosen), stale_pointers(t, layout).get(variant)
    set_target(module, layout)
    if stale:
        clear(builder, stale, pointer, align)
    if value is not None:
        address = at_offset(builder, pointer, plan.offset)
        Store(builder, plan.constant(value), address, gcd(align, plan.offset))


class _Run(NamedTuple):
    """`length` variants whose positions and tag values both count up from these."""

    position: int
    value: int
    length: int


class _Plan:
    """A tag that lies in a pointer is `stored` as one, or LLVM would make an integer of that."""

    __slots__ = ("facts", "number", "offset", "otherwise", "runs", "stored", "tags")

    def __init__(self, t: Type, layout: Layout) -> None:
        found = layout.type_layout(t)
        if found.category != "enum":
            raise InvalidTypeError(f"{t:.80} is not an enum, so it has no variants")
        self.tags = tags = Tags(t, layout)
        self.offset, self.number = tags.offset_in_bits // 8, ir.IntType(tags.bits)
        values = {at: it.tag_value for at, it in enumerate(found.variants) if it.is_inhabited}
        is_known = len(values) == 1 or not tags.bits
        # The variant that any value outside the runs stands for.
        untagged = next((at for at, it in values.items() if is_known or it is None), None)
        space = None if untagged is None else _space_of_pointer_at(found, tags, layout)
        self.stored = self.number if space is None else pointer_in(space)
        self.facts = unused_facts(found.unused_values, tags.bits) if space is None else {}
        self.otherwise = None if untagged is None else _POSITION(untagged)
        self.runs = [] if is_known else _runs(values, untagged, 1 << tags.bits)

    def constant(self, value: int) -> ir.Constant:
        if self.stored is self.number:
            return self.number(value)
        return self.number(value).inttoptr(self.stored) if value else self.stored(None)


def _plan_of(t: Type, layout: Layout) -> _Plan:
    if not isinstance(t, Type):
        require(t, Type, "the type")
    return ask(answers_about(t, (_Plan, layout._key)), t, _Plan, (t, layout))


def _runs(values: dict[int, int | None], untagged: int | None, modulus: int) -> list[_Run]:
    """One that steps over the untagged variant comes first, as another may have that value."""
    runs: list[_Run] = []
    for position, value in values.items():
        if value is None:
            continue
        start, first, length = runs[-1] if runs else (position, value, 1)
        is_next = position == start + length + (start + length == untagged)
        if is_next and value == (first + position - start) % modulus and position - start < modulus:
            runs[-1] = _Run(start, first, position - start + 1)
        else:
            runs.append(_Run(position, value, 1))
    if untagged is not None:
        runs.sort(key=lambda it: not it.position < untagged < it.position + it.length)
    return runs


def _space_of_pointer_at(found: TypeLayout, tags: Tags, layout: Layout) -> int | None:
    """The address space of the pointer that the tag lies in, if it lies in one."""
    bits, seen = tags.bits, set[tuple[Type, int]]()
    pending = [(found, tags.offset_in_bits)] if bits else []
    while pending:
        found, start = pending.pop()
        if found.category == "pointer" and (start, bits) == (0, 8 * found.size):
            return int(getattr(held_as(found, layout), "address_space", 0))
        inside = [
            (it.type, start - it.offset_in_bits)
            for it in found.all_members
            if 0 <= start - it.offset_in_bits <= it.size_in_bits - bits
        ]
        if found.category == "array" and found.element is not None and found.stride:
            inside.append((found.element, start % (8 * found.stride)))
        pending += [(layout.type_layout(t), at) for t, at in inside if (t, at) not in seen]
        seen.update(inside)
    return None
