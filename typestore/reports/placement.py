"""Turns a `TypeLayout` into the rows that a table prints and a picture draws."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import Generic, Literal, NamedTuple, cast

from typestore.description.type_layout import MemberLayout, TypeLayout, gaps, gaps_between
from typestore.reports.catalog import Base, Catalog, DeclaredBase, T, WithVirtualBases, count, cut
from typestore.types.structs import StructType
from typestore.types.types import Type

UNNAMED, BASE = "(unnamed)", "(base)"
_SMALLEST_POINTER = 32


class Row(NamedTuple):
    """A whole type, a member, a variant or some padding. Its offset and sizes are in bits."""

    offset: int
    size: int
    # Less than `size` if the next member lies within it.
    used: int
    name: str
    type: str = ""
    # A "struct" or a "variant" is made of its parts, and those of a "union" overlap. The parts of
    # a "value" are those of its first element. For "no layout", `type` is the reason.
    role: Literal["value", "bits", "padding", "struct", "union", "variant", "no layout"] = "value"
    parts: Sequence[Row] = ()
    # Of an LLVM field.
    position: int | None = None
    # Of a matrix, for the picture: its columns or rows, and the padding between them.
    lines: Sequence[Row] = ()

    @property
    def is_in_bits(self) -> bool:
        """Whether its place is given in bits, and not in bytes."""
        return self.role == "bits" or bool((self.offset | self.size) % 8)

    @property
    def is_its_parts(self) -> bool:
        return self.role in ("struct", "union", "variant")

    def holes(self) -> list[tuple[int, int]]:
        """The offset and size of each run of bits that no member uses, however deep it lies."""
        return gaps_between(self._used_runs(), self.size)

    def _used_runs(self) -> Iterator[tuple[int, int]]:
        for part in self.parts:
            if part.is_its_parts:
                yield from part._used_runs()
            elif part.role != "padding":
                yield part.offset, part.used


def place(catalog: Catalog[T], t: T, title: str, found: TypeLayout | str | None = None) -> Row:
    """The row of a whole type, whose `type` sums it up. `found` replaces the type's own layout."""
    found = found or catalog.layout_of(t)
    if isinstance(found, str):
        return Row(0, 0, 0, title, found, "no layout")
    size = 8 * found.size
    if found.category in ("struct", "union", "enum", "complex"):
        parts = _Placer(catalog, t).rows(found, 0, 0)
    else:
        whole = MemberLayout(None, cast(Type, t), 0, size)
        parts = [_with_lines(Row(0, size, size, "(value)", catalog.spell(whole)), catalog, whole)]
    summary = count(found.size, "byte") + " x vscale" * catalog.is_scalable(t)
    summary += f", aligned to {found.align}" * bool(found.align)
    summary += ", packed" * (isinstance(t, StructType) and t.is_packed)
    return Row(0, size, size, title, summary, _role(found), parts)


def padding_of(found: TypeLayout) -> list[tuple[int, int]]:
    """The runs of bits between a record's own members, where no virtual base can lie."""
    return [it[:2] for it in _gaps(found, _runs(found.members, found), 0) if it.role == "padding"]


def name_of(member: MemberLayout, position: int) -> str:
    return member.name or (UNNAMED if member.is_anonymous else str(position))


def _role(found: TypeLayout) -> Literal["struct", "union"]:
    return "union" if found.category in ("union", "enum") else "struct"


class _Placer(Generic[T]):
    def __init__(self, catalog: Catalog[T], whole: T) -> None:
        self._catalog, self._opened = catalog, {whole}
        self._is_numbered = isinstance(whole, StructType)

    def rows(self, found: TypeLayout, start: int, depth: int) -> list[Row]:
        """The members and holes in the order of their offsets, or for an enum the variants."""
        if not found.variants:
            return self._members(found.members, found, start, depth)
        rows, size = [], 8 * found.size
        for name, members, value in found.variants:
            # In the variant with no value for the tag, the tag's bytes are part of a member.
            tag = [found.tag._replace(name="(tag)")] if found.tag and value is not None else []
            parts = self._members([*members, *found.members, *tag], found, start, depth)
            kind = "variant" if value is None else f"variant, tag {value}"
            rows.append(Row(start, size, size, name, kind, "variant", parts))
        return rows

    def _members(
        self, members: Sequence[MemberLayout], found: TypeLayout, start: int, depth: int
    ) -> list[Row]:
        rows, runs = [], _runs(members, found)
        for at, (member, (_, used)) in enumerate(zip(members, runs, strict=True)):
            if not member.is_padding:
                rows.append(self._member(member, at, used, start, depth))
        rows += _gaps(found, runs, start)
        return rows if found.category == "union" else sorted(rows, key=lambda it: it[:2])

    def _member(self, member: MemberLayout, at: int, used: int, start: int, depth: int) -> Row:
        offset, size = start + member.offset_in_bits, max(member.size_in_bits, used)
        name = BASE if isinstance(member, Base) else (member.name or "")[:200]
        spelled = cut(self._catalog.spell(member), 80)
        if self._is_numbered:
            row = Row(offset, size, used, name, spelled, position=at)
            return _with_lines(row, self._catalog, member)
        row = Row(offset, size, used, name or name_of(member, at), spelled)
        row = _with_lines(row, self._catalog, member)
        if (inner := self._catalog.open(member, self._opened, depth)) is None:
            return row._replace(role="bits") if member.is_bit_field else row
        role = _role(inner) if size == 8 * inner.size else row.role
        return row._replace(role=role, parts=self.rows(inner, offset, depth + 1))


def _with_lines(row: Row, catalog: Catalog[T], member: MemberLayout) -> Row:
    if not (found := catalog.matrix_lines(member)):
        return row
    lines = [
        Row(row.offset + offset, size, size, "", f"{name} of {row.type}")
        for name, _, offset, size, *_ in found
    ]
    lines += [
        Row(row.offset + offset, size, size, "", "", "padding")
        for offset, size in gaps(found, row.used)
    ]
    return row._replace(lines=lines)


def _runs(members: Sequence[MemberLayout], found: TypeLayout) -> list[tuple[int, int]]:
    """Each member's offset, and the number of bits that it uses."""
    runs = [(it.offset_in_bits, 0 if it.is_padding else it.size_in_bits) for it in members]
    if bases := [at for at, it in enumerate(members) if isinstance(it, Base)]:
        starts = sorted([offset for offset, size in runs if size])
        for at in bases:
            offset, size = runs[at]
            following = bisect_right(starts, offset)
            end = starts[following] if following < len(starts) else 8 * found.size
            room = max(end - offset, 0)
            runs[at] = offset, room if isinstance(members[at], DeclaredBase) else min(size, room)
    return runs


def _gaps(found: TypeLayout, runs: list[tuple[int, int]], start: int) -> Iterator[Row]:
    for offset, size in gaps_between(runs, 8 * found.size):
        # Nothing says where virtual bases lie, or the pointers that find them.
        has_room = offset + size == 8 * found.size or size >= _SMALLEST_POINTER
        if has_room and isinstance(found, WithVirtualBases):
            yield Row(start + offset, size, size, "(virtual bases)", ", ".join(found.virtual_bases))
        else:
            yield Row(start + offset, size, size, "(padding)", "", "padding")
