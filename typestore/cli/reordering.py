"""Finds an order of fields that makes a struct smaller, and that its source can have."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from typestore import ArrayType, DataLayout, PointerType, StructType, Type
from typestore.layout.measuring import align_to

_C_SOURCE = re.compile(r'(?m)^\s*source_filename\s*=\s*"[^"]*\.c"')


class Order(NamedTuple):
    indices: list[int]
    size: int
    # Whether the source may ask for alignments that no debug types told of.
    is_unsure: bool = False


def is_from_c(text: str) -> bool:
    """Whether a module says, where clang does, that it was compiled from a `.c` file."""
    return bool(_C_SOURCE.search(text, 0, 4096))


def smaller_order(
    struct: StructType,
    layout: DataLayout,
    names: Mapping[int, str],
    is_c: bool,
    source_aligns: Callable[[], Mapping[int | None, int]],
) -> Order | None:
    """`names` are the source's names for the fields, and are empty if those are not known.

    `source_aligns` gives the source's alignments by offset, and under None that of the whole.
    """
    body, placed = struct.body, layout.struct_layout(struct, vscale=1)
    sizes = [layout.alloc_size(field, vscale=1) for field in body]
    if align_to(sum(sizes), placed.align) == placed.size:
        return None
    aligns = [layout.abi_align(field) for field in body]
    # Besides the source's members, clang adds fields for vtable pointers, bases and padding.
    is_clangs = (struct.name or "").startswith(("struct.", "class."))
    suspects = {at for at in range(len(body)) if is_clangs and _may_be_added(names, at)}
    for at in suspects:
        next_align = aligns[at + 1] if at + 1 < len(body) else placed.align
        if _may_be_padding(body[at], placed.offsets[at], next_align, placed.size):
            return None
        # One byte of padding is no array.
        if names and body[at] is struct.context.i8:
            return None

    first, last = (0, len(body)) if is_c else _between_bases(body, suspects)
    if not sizes[-1] or _is_open_ended(body[-1]):
        last = min(last, len(body) - 1)
    if first >= last:
        return None
    asked = source_aligns() if is_clangs and names else {}
    whole_align = max(placed.align, asked.get(None, 1))
    for at, start in enumerate(placed.offsets if asked else ()):
        aligns[at] = max(aligns[at], asked.get(start, 1))

    def with_middle(middle: list[int]) -> Order:
        indices, end = [*range(first), *middle, *range(last, len(body))], 0
        for at in indices:
            end = align_to(end, aligns[at]) + sizes[at]
        return Order(indices, align_to(end, whole_align), is_clangs and not asked)

    # Falling alignment leaves no hole between fields whose sizes are multiples of their alignments.
    falling = sorted(range(first, last), key=lambda at: -aligns[at])
    start = placed.offsets[first - 1] + sizes[first - 1] if first else 0
    candidates = (falling, _filling_gaps(falling, start, sizes, aligns))
    best = min(map(with_middle, candidates), key=lambda order: order.size)
    return best if best.size < placed.size else None


def _may_be_added(names: Mapping[int, str], index: int) -> bool:
    return index not in names or names[index].startswith("_vptr")


def _may_be_padding(field: Type, offset: int, next_align: int, struct_size: int) -> bool:
    """Whether it is bytes that reach an alignment which LLVM's types do not show."""
    if not isinstance(field, ArrayType) or field.element is not field.context.i8:
        return False
    end = offset + field.count
    both = end | struct_size
    largest_common_alignment = both & -both
    return (
        align_to(offset, next_align) < end
        and max(field.count, next_align) < largest_common_alignment
    )


def _between_bases(body: Sequence[Type], suspects: set[int]) -> tuple[int, int]:
    """The range of fields after what may be vtable pointers and bases, and before virtual bases."""
    first, last = 0, len(body)
    while first in suspects and isinstance(body[first], PointerType | StructType):
        first += 1
    while first and last - 1 in suspects and isinstance(body[last - 1], StructType):
        last -= 1
    return first, last


def _is_open_ended(field: Type) -> bool:
    """Whether it ends in C's flexible array member, which has to stay at the very end."""
    while isinstance(field, StructType) and field.body:
        field = field.body[-1]
    return isinstance(field, ArrayType) and field.count == 0


def _filling_gaps(falling: list[int], end: int, sizes: list[int], aligns: list[int]) -> list[int]:
    """From offset `end`, takes each time the most aligned field that needs the least padding."""
    waiting: dict[int, deque[int]] = {}
    for at in falling:
        waiting.setdefault(aligns[at], deque()).append(at)
    order = []
    while waiting:
        padding, _, align = min((-end % it, -it, it) for it in waiting)
        order.append(waiting[align].popleft())
        end += padding + sizes[order[-1]]
        if not waiting[align]:
            del waiting[align]
    return order
