"""How a `Measure` is filled: the loop that places fields, and the rules of `data` and C.

LLVM's structs, `data` and C all get their offsets from `place`. A `TypeLayout` is the public face
of a `Measure`, and is made only when it is asked for.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from typestore.description.type_layout import TypeLayout
from typestore.layout.measures import Measure, Niche
from typestore.types.types import Type

# LLVM counts bits in 64, and would wrap here. Sizes stop growing at this many bytes, so that they
# fit a machine word, and a deep chain of large arrays does not end in a million digits.
TOO_MANY_BYTES = 2**61
_LIMIT = TOO_MANY_BYTES


def niche_at(offset: int, size: int, values: range) -> Niche | None:
    if not values:
        return None
    made = Niche.__new__(Niche)
    made.offset, made.size, made.values = offset, size, values
    made.spare = -((values.start - values.stop) // values.step)
    return made


def moved(niche: Niche, distance: int) -> Niche:
    if not distance:
        return niche
    made = Niche.__new__(Niche)
    made.offset = min(niche.offset + distance, _LIMIT)
    made.size, made.values, made.spare = niche.size, niche.values, niche.spare
    return made


class Rule:
    """How the types of one kind of `data` or `c` are measured.

    A user's `lower_for` may do anything, so it runs as a question, and its result is checked. A
    rule is the package's own and reads only the measures of its parts, so it needs neither.

    This base takes the kind's `lower_for` on trust. A kind that is made in large numbers overrides
    `measure` and `describe`, and its `lower_for` calls `layout._by_rule`.
    """

    def parts(self, t: Any) -> tuple[Type, ...]:
        """The types that it holds by value. They are measured first."""
        children: tuple[Type, ...] = t._children
        return children

    def label(self, t: Any, position: int) -> str:
        """What a message calls one of its parts."""
        return "element"

    def has_size(self, t: Any) -> bool:
        """Whether it has a size on some target, if its parts have."""
        return True

    def measure(self, t: Any, parts: list[Measure], layout: Any) -> Measure | str | None:
        """A new measure, or the rest of a sentence that says why it has none. With None, the
        measure is taken from `describe`."""
        return None

    def describe(self, t: Any, parts: list[Measure], found: Any, layout: Any) -> TypeLayout:
        """A new `TypeLayout`. `found` is what `measure` gave."""
        described: TypeLayout = t.lower_for(layout)
        return described

    def fields(self, t: Any) -> tuple[Type, ...] | None:
        """The fields of its LLVM form, if that is their plain struct on every target."""
        return None


# By exact class, since a user's subclass may have a `lower_for` of its own.
RULES: dict[type, Rule] = {}


def new_measure(store: int, abi: int, preferred: int) -> Measure:
    made = Measure.__new__(Measure)
    made.unused_bits, made.is_scalable, made.is_inhabited, made.open_end = 0, False, True, 0
    made.offsets = ()
    made.niche, made.struct_layout, made.is_from_layout = None, None, False
    return resize(made, store, abi, preferred)


def measure_of_bits(bits: int, abi: int, preferred: int) -> Measure:
    made = new_measure(min((bits + 7) >> 3, TOO_MANY_BYTES), abi, preferred)
    made.unused_bits = -bits & 7
    return made


def bits_of(found: Measure) -> int:
    store = found.store  # Compiled, it is a Python int from here on, and so cannot overflow.
    return 8 * store - found.unused_bits


def resize(found: Measure, store: int, abi: int, preferred: int) -> Measure:
    found.store, found.abi, found.preferred = min(store, _LIMIT), abi, preferred
    found.alloc = found.extent = min(round_up(found.store, abi), _LIMIT)
    return found


def round_up(size: int, align: int) -> int:
    return (size + align - 1) & -align


def align_to(size: int, alignment: int) -> int:
    """As `round_up`, for numbers of any size."""
    return (size + alignment - 1) & -alignment


def place(
    parts: list[Measure],
    order: list[int] | None,
    start: int,
    pack: int,
    aligns: Sequence[int] | None,
) -> Measure:
    """Puts each part at the next multiple of its alignment, from byte `start` on.

    `order` has their positions as they follow each other, if that is not as they are listed.
    `aligns` replaces their own alignments, and a `pack` other than 0 is the most that counts.
    The result's `store` is the end of the last part, and its `abi` the largest alignment.
    """
    made, count = new_measure(0, 1, 1), len(parts)
    offsets, end, largest = [0] * count, start, 1
    for turn in range(count):
        at = turn if order is None else order[turn]
        part = parts[at]
        align = part.abi if aligns is None else aligns[at]
        if 0 < pack < align:
            align = pack
        end = round_up(end, align)
        offsets[at] = end
        end, largest = min(end + part.extent, _LIMIT), max(largest, align)
        made.is_scalable = made.is_scalable or part.is_scalable
        made.is_inhabited = made.is_inhabited and part.is_inhabited
        made.open_end = 2 if part.open_end else 0
    made.offsets = tuple(offsets)
    return resize(made, end, largest, largest)


def best_niche(parts: list[Measure], offsets: Sequence[int], size: int) -> Niche | None:
    """A struct's niche. The parts lie one after another, in `size` bytes.

    Compiled code depends on each choice that is made here, so none may change.
    """
    early: Niche | None = None
    late: Niche | None = None
    for at in range(len(parts)):
        part = parts[at]
        niche = part.niche
        if niche is not None and (early is None or niche.spare >= early.spare):
            late = moved(niche, offsets[at])
            if early is None or niche.spare > early.spare:
                early = late
    return late if is_better_late(early, late, size) else early


def is_better_late(early: Niche | None, late: Niche | None, size: int) -> bool:
    """Whether `early` is at no end, and has less room on each side than there is before `late`."""
    if early is None or late is None or not early.offset or early.offset + early.size == size:
        return False
    return late.offset > max(early.offset, size - early.offset - early.size)


def finish_struct(
    found: Measure, parts: list[Measure], store: int, abi: int, preferred: int
) -> Measure:
    """Gives what `place` made its size, its alignments and the niche of a struct in order."""
    resize(found, store, abi, preferred)
    found.niche = best_niche(parts, found.offsets, found.alloc)
    return found


def array_of(element: Measure, count: int) -> Measure:
    stride = element.alloc
    made = new_measure(min(stride * count, TOO_MANY_BYTES), element.abi, element.preferred)
    made.is_scalable = element.is_scalable
    if count:
        made.niche, made.is_inhabited = element.niche, element.is_inhabited
    return made
