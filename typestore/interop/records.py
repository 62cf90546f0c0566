"""What the conversions for ctypes and numpy share."""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence
from typing import Any
from weakref import WeakKeyDictionary

from typestore import data
from typestore.description.type_layout import MemberLayout
from typestore.errors import LimitError, UnsupportedTypeError
from typestore.layout.data_layout import DataLayout
from typestore.support.arguments import as_name
from typestore.types.context import Context
from typestore.types.spelling import brief
from typestore.types.types import Type

# Both libraries unfold a type, to describe its buffer or to hash it, and do so by recursion.
MAX_DEPTH = 200
MAX_UNFOLDED_PARTS = 1_000_000


class Unfolding:
    """Refuses a type that would be too much for a library that treats it as a tree."""

    def __init__(self, library: str) -> None:
        self._library = library
        self._measured: WeakKeyDictionary[Type, tuple[int, int]] = WeakKeyDictionary()

    def admit(self, node: Type, parts: Iterable[Type]) -> None:
        """Each part has been admitted before."""
        measured = [self._measured[part] for part in parts]
        depth = max([1 + depth for depth, _ in measured], default=0)
        count = 1 + sum([count for _, count in measured])
        if depth > MAX_DEPTH or count > MAX_UNFOLDED_PARTS:
            raise LimitError(
                f"{brief(node)} is more than {MAX_DEPTH} levels deep or unfolds to more than "
                f"{MAX_UNFOLDED_PARTS:,} parts, which is too much for {self._library}"
            )
        self._measured[node] = (depth, count)


def field_names(members: Sequence[MemberLayout], taken: Container[str]) -> list[str]:
    """A distinct name for every member: its own, or else `f0`, `_anonymous1` or `_padding2`."""
    names = []
    for position, it in enumerate(members):
        stem = "_anonymous" if it.is_anonymous else "_padding" if it.is_padding else "f"
        names.append(it.name or unused(f"{stem}{position}", taken))
    return names


def unused(name: str, taken: Container[str]) -> str:
    while name in taken:
        name += "_"
    return name


def given_names(names: Sequence[str]) -> dict[str, int]:
    """The way back: the position of each name that `field_names` did not make up."""
    return {as_name(name): at for at, name in enumerate(names) if name != f"f{at}"}


def data_record(
    scratch: Context,
    layout: DataLayout,
    fields: Sequence[tuple[str, Type]],
    placed: tuple[tuple[int, ...], int],
    *,
    is_union: bool,
    align: int | None = None,
) -> Type | None:
    """The plainest `data.Struct` or `data.Union` with the offsets and the size in `placed`.

    It is for what no LLVM struct can say. With no `align`, any alignment will do.
    """
    given = given_names([name for name, _ in fields])
    named = [(name if name in given else None, t) for name, t in fields]
    natural, size = max([layout.abi_align(t) for _, t in fields], default=1), placed[1]
    lower = [{"pack": 1 << it} for it in reversed(range(natural.bit_length() - 1))]
    higher = [{"align": 1 << it} for it in range(natural.bit_length(), min(size.bit_length(), 30))]
    kind: Any = data.Union if is_union else data.Struct
    for options in ({}, *lower, *higher):
        made: Type = kind(scratch, named, **options)
        found = layout.type_layout(made)
        offsets = tuple([it.offset_in_bits // 8 for it in found.members])
        if (offsets, found.size) == placed and align in (None, found.align):
            return made
    return None


def packing_for(
    scratch: Context,
    layout: DataLayout,
    fields: list[Type],
    placed: tuple[tuple[int, ...], int],
    prefer_packed: bool,
    what: str,
) -> bool:
    """Whether these fields must be packed to get the offsets and the size in `placed`."""
    for packed in (prefer_packed, not prefer_packed):
        found = layout.struct_layout(scratch.literal(fields, packed=packed))
        if (found.offsets, found.size) == placed:
            return packed
    ends = [at + layout.alloc_size(it) for at, it in zip(placed[0], fields, strict=True)]
    if any(end > start for end, start in zip(ends, placed[0][1:], strict=False)):
        raise UnsupportedTypeError(
            f"{what} has offsets {placed[0][:20]}, so its fields overlap or are out of order, "
            "which the fields of an LLVM struct cannot be"
        )
    natural = layout.struct_layout(scratch.literal(fields))
    raise UnsupportedTypeError(
        f"{what} has offsets {placed[0][:20]} and size {placed[1]}, but LLVM gives those fields "
        f"offsets {natural.offsets[:20]} and size {natural.size}, or else no padding at all; "
        "spell its padding out as fields, or describe it with typestore.c.Record, whose `define` "
        "takes `pack` and `align`"
    )
