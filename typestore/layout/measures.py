"""The one compiled description of a type on a target. `measuring.py` fills it."""

from __future__ import annotations


class Niche:
    """The `size` bytes at `offset` never hold one of `values`. An enum can keep its tag there."""

    __slots__ = ("offset", "size", "spare", "values")

    offset: int
    size: int
    values: range
    # The number of its values, which may be too many for `len`.
    spare: int


class Measure:
    """All that a layout says of one type. A scalable type's sizes are those at vscale 1.

    It refers to no type, so the garbage collector need not look at it. A kind that lowers to
    another type shares that type's measure.
    """

    __slots__ = (
        *("store", "alloc", "extent", "abi", "preferred", "unused_bits", "is_scalable"),
        *("is_inhabited", "open_end", "offsets", "niche", "is_from_layout", "struct_layout"),
    )

    # The bytes that a store may write, and the distance between two in an array.
    store: int
    alloc: int
    # The bytes that it takes as a field. Only in a GPU buffer can a field use the rest.
    extent: int
    abi: int
    preferred: int
    # Those of its last byte, as in an `i1`.
    unused_bits: int
    is_scalable: bool
    is_inhabited: bool
    # 1 for an array that fills the rest of the memory, and 2 or more for a struct that ends in one.
    open_end: int
    offsets: tuple[int, ...]
    niche: Niche | None
    # Whether it was taken from a `TypeLayout`, and not the other way round.
    is_from_layout: bool
    struct_layout: object
