"""The kinds. Each is the same on every target, and gives its `TypeLayout` to the one that asks."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeAlias

import typestore as ts
from typestore.data import placing
from typestore.data.checks import check_fields, check_variants, require
from typestore.data.niches import niche_of
from typestore.kinds import Identified, Parametric

Fields: TypeAlias = Sequence[tuple[str | None, ts.Type]]

_MAX_BITS = 2**23
_MAX_ALIGN = 2**29
_LONGEST_LIST = 100


class Int(Parametric, kind="data.int"):
    """An integer with a sign, or with none. With `bits=None` it is as wide as a pointer.

    >>> ctx = ts.Context()
    >>> print(Int(ctx, 32), Int(ctx, None, signed=False))
    i32 usize
    """

    bits: int | None
    signed: bool = True

    def verify(self) -> None:
        require(self.signed, bool, "signed")
        if self.bits is not None:
            require(self.bits, int, "an integer's bits")
            if not 1 <= self.bits <= _MAX_BITS:
                raise ts.InvalidTypeError(
                    f"an integer's bits must be from 1 to {_MAX_BITS:,}, or None for a pointer's"
                )

    def lower_for(self, layout: ts.Layout) -> ts.TypeLayout:
        require(layout, ts.Layout, "the layout")
        found = layout.type_layout(self.context.integer(_width(self, layout)))
        return replace(found, category="integer", is_signed=self.signed, unused_values=range(0))

    def __str__(self) -> str:
        return f"{'i' if self.signed else 'u'}{self.bits or 'size'}"


class Ref(Parametric, kind="data.ref"):
    """A pointer that is never null, so an enum around it can give null to another variant.

    >>> ctx = ts.Context()
    >>> print(Ref(ctx, ctx.f64))
    &double
    """

    pointee: ts.Type

    def verify(self) -> None:
        require(self.pointee, ts.Type, "the pointee")

    def lower_for(self, layout: ts.Layout) -> ts.TypeLayout:
        require(layout, ts.Layout, "the layout")
        found = layout.type_layout(self.context.ptr)
        return replace(found, element=self.pointee, unused_values=range(1))

    def __str__(self) -> str:
        return f"&{self.pointee:.60}"


class Struct(Parametric, kind="data.struct"):
    """Fields as C places them. `reorder` moves them to save room, and `align` raises the alignment.

    >>> ctx, layout = ts.Context(), ts.DataLayout.for_target("x86_64-linux-gnu")
    >>> fields = [("a", ctx.i8), ("b", ctx.i32), ("c", ctx.i8)]
    >>> [layout.alloc_size(Struct(ctx, fields, reorder=it)) for it in (False, True)]
    [12, 8]
    """

    fields: Fields
    reorder: bool = False
    align: int | None = None

    def verify(self) -> None:
        check_fields(self.fields, "a struct")
        require(self.reorder, bool, "reorder")
        if self.align is not None:
            require(self.align, int, "a struct's alignment")
            if not 0 < self.align <= _MAX_ALIGN or self.align.bit_count() != 1:
                raise ts.InvalidTypeError(
                    f"a struct's alignment must be a power of two, from 1 to {_MAX_ALIGN:,}"
                )

    def lower_for(self, layout: ts.Layout) -> ts.TypeLayout:
        require(layout, ts.Layout, "the layout")
        least_align = self.align or 1
        order: Sequence[int] = range(len(self.fields))
        lender = None
        if self.reorder:
            best = placing.reordered(_parts(self.fields, layout), align=least_align)
            order, lender = best.order, best.niche_member
            if self.fields and _is_run_time_array(self.fields[-1][1], layout):
                order = sorted(order, key=lambda at: at == len(self.fields) - 1)
        # The layout places the fields, since a GPU buffer has rules of its own for that.
        plain = layout.type_layout(self.context.literal([self.fields[at][1] for at in order]))
        placed = dict(zip(order, plain.members, strict=True))
        members = tuple([placed[at]._replace(name=it[0]) for at, it in enumerate(self.fields)])
        if least_align <= plain.align:
            return replace(plain, members=members, niche_member=lender)
        size = placing.round_up(plain.size, least_align)
        return ts.TypeLayout(size, least_align, members, niche_member=lender)

    def __str__(self) -> str:
        options = ["reorder"] * self.reorder + [f"align={self.align}"] * bool(self.align)
        return f"struct{f'({_listed(options)})' if options else ''} {_spelled(self.fields)}"


class Union(Parametric, kind="data.union"):
    """Fields that all start at its first byte.

    >>> ctx = ts.Context()
    >>> print(Union(ctx, [("bits", Int(ctx, 32, signed=False)), ("number", ctx.f32)]))
    union { bits: u32, number: float }
    """

    fields: Fields

    def verify(self) -> None:
        check_fields(self.fields, "a union")

    def lower_for(self, layout: ts.Layout) -> ts.TypeLayout:
        require(layout, ts.Layout, "the layout")
        members = _members(self.fields, [0] * len(self.fields), layout)
        align = max([layout.abi_align(it.type) for it in members], default=1)
        size = max([it.size_in_bits // 8 for it in members], default=0)
        return ts.TypeLayout(placing.round_up(size, align), align, members, category="union")

    def __str__(self) -> str:
        return f"union {_spelled(self.fields)}"


class Enum(Parametric, kind="data.enum"):
    """One of several variants, each with its own fields.

    With a `tag`, it is that integer and then a union of structs. With none, the fields are moved to
    save room, and the tag may be kept in values that a field cannot have.

    >>> ctx, layout = ts.Context(), ts.DataLayout.for_target("x86_64-linux-gnu")
    >>> variants = [("None", []), ("Some", [("value", Ref(ctx, ctx.i8))])]
    >>> [layout.alloc_size(Enum(ctx, variants, tag)) for tag in (Int(ctx, 8), None)]
    [16, 8]
    """

    variants: Sequence[tuple[str, Fields]]
    tag: Int | None = None

    def verify(self) -> None:
        check_variants(self.variants)
        if self.tag is not None:
            require(self.tag, Int, "an enum's tag")
            if self.tag.bits is not None:
                if self.tag.bits % 8:
                    raise ts.InvalidTypeError(f"an enum's tag must be whole bytes, not {self.tag}")
                _check_room(self, self.tag, self.tag.bits)

    def lower_for(self, layout: ts.Layout) -> ts.TypeLayout:
        require(layout, ts.Layout, "the layout")
        parts = [_parts(fields, layout) for _, fields in self.variants]
        if self.tag is None:
            found = placing.smallest(parts, _integers(self.context, layout))
        else:
            _check_room(self, self.tag, _width(self.tag, layout))
            found = placing.tag_then_union(
                parts, _part(self.tag, layout), layout.store_size(self.tag)
            )
        placed = zip(self.variants, found.offsets, found.tag_values, strict=True)
        variants = [
            ts.VariantLayout(name, _members(fields, offsets, layout), value)
            for (name, fields), offsets, value in placed
        ]
        whole = ts.TypeLayout(found.size, found.align, category="enum", variants=tuple(variants))
        if found.tag is None:
            return replace(whole, niche_member=found.niche_member)
        offset, size, unused = found.tag
        number = self.tag or Int(self.context, 8 * size, False)
        tag = ts.MemberLayout(None, number, 8 * offset, 8 * size)
        return replace(whole, tag=tag, unused_values=unused)

    def __str__(self) -> str:
        variants = (
            _printable(name) + (f" {_spelled(fields)}" if fields else "")
            for name, fields in self.variants
        )
        return f"enum{f'({self.tag})' if self.tag else ''} {{ {_listed(variants)} }}"


class Matrix(Parametric, kind="data.matrix"):
    """A shader's matrix, of 2 to 4 columns and rows. On a CPU it is an array of arrays.

    It is stored column by column, or with `row_major` row by row. Either way, its value for `pack`
    and `unpack` is a sequence of columns.

    >>> ctx = ts.Context()
    >>> small = Matrix(ctx, ctx.f32, 2, 2)
    >>> print(small, [ts.BufferLayout(it).alloc_size(small) for it in ("std140", "wgsl")])
    mat2x2<float> [32, 16]
    """

    element: ts.Type
    columns: int
    rows: int
    row_major: bool = False

    def verify(self) -> None:
        require(self.element, ts.Type, "a matrix's element")
        require(self.row_major, bool, "row_major")
        if not isinstance(self.element, ts.FloatType | ts.IntegerType | Parametric | Identified):
            raise ts.InvalidTypeError(f"a matrix holds numbers, not {self.element:.80}")
        for noun, count in (("columns", self.columns), ("rows", self.rows)):
            require(count, int, f"a matrix's {noun}")
            if not 2 <= count <= 4:
                raise ts.InvalidTypeError(
                    f"a matrix must have 2, 3 or 4 {noun}; for other sizes, use arrays"
                )

    def lower_for(self, layout: ts.Layout) -> ts.TypeLayout:
        require(layout, ts.Layout, "the layout")
        count, length = (self.rows, self.columns) if self.row_major else (self.columns, self.rows)
        number = layout.type_layout(self.element)
        if number.category not in ("float", "integer", "boolean", "complex"):
            raise ts.UnsizedTypeError(f"a matrix holds numbers, not {self.element:.80}")
        line: ts.Type = self.context.array(self.element, length)
        if isinstance(layout, ts.BufferLayout) and isinstance(number.llvm_type, ts.FloatType):
            line = self.context.vector(number.llvm_type, length)
        found = layout.type_layout(self.context.array(line, count))
        return replace(found, matrix="row_major" if self.row_major else "column_major")

    def __str__(self) -> str:
        return f"mat{self.columns}x{self.rows}<{self.element:.60}{', row_major' * self.row_major}>"


def _width(t: Int, layout: ts.Layout) -> int:
    return t.bits or 8 * layout.store_size(t.context.ptr)


def _is_run_time_array(t: ts.Type, layout: ts.Layout) -> bool:
    found = layout.type_layout(t)
    return isinstance(layout, ts.BufferLayout) and found.category == "array" and not found.count


def _check_room(enum: Enum, tag: Int, bits: int) -> None:
    if (len(enum.variants) - 1).bit_length() > bits - tag.signed:
        raise ts.InvalidTypeError(
            f"{enum:.80} has {len(enum.variants):,} variants, but its tag can count only "
            f"{1 << bits - tag.signed:,}; use a wider tag"
        )


def _part(t: ts.Type, layout: ts.Layout) -> placing.Part:
    return placing.Part(layout.alloc_size(t), layout.abi_align(t), niche_of(t, layout))


def _parts(fields: Fields, layout: ts.Layout) -> list[placing.Part]:
    return [_part(t, layout) for _, t in fields]


def _integers(ctx: ts.Context, layout: ts.Layout) -> list[placing.Part]:
    """The tags that an enum may be given. A buffer is to refuse the enum, and not its tag."""
    widths = (32,) if isinstance(layout, ts.BufferLayout) else (8, 16, 32, 64, 128)
    types = map(ctx.integer, widths)
    return [placing.Part(it.width // 8, layout.abi_align(it)) for it in types]


def _members(
    fields: Fields, offsets: Sequence[int], layout: ts.Layout
) -> tuple[ts.MemberLayout, ...]:
    placed = zip(fields, offsets, strict=True)
    return tuple(
        [ts.MemberLayout(name, t, 8 * at, 8 * layout.alloc_size(t)) for (name, t), at in placed]
    )


def _spelled(fields: Fields) -> str:
    texts = (f"{t:.60}" if name is None else f"{_printable(name)}: {t:.60}" for name, t in fields)
    return f"{{ {_listed(texts)} }}" if fields else "{}"


def _listed(texts: Iterable[str]) -> str:
    """The texts with commas between them. The end of a long list is never worked out."""
    taken: list[str] = []
    for text in texts:
        if sum(map(len, taken)) > _LONGEST_LIST:
            return ", ".join([*taken, "..."])
        taken.append(text)
    return ", ".join(taken)


def _printable(name: str) -> str:
    return name[:60] if name.isprintable() else ascii(name[:60])
