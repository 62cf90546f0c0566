"""The kinds. Each is the same on every target, and gives its `TypeLayout` to the one that asks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

from typestore.data.checks import check_record, check_variants
from typestore.data.placing import tag_size_for
from typestore.data.rules import EnumRule, RefRule, StructRule, UnionRule, check_tag
from typestore.description.type_layout import TypeLayout
from typestore.errors import InvalidTypeError, UnsizedTypeError
from typestore.kinds import Identified, Parametric
from typestore.layout.base import Layout, require_layout
from typestore.layout.buffer_layout import BufferLayout
from typestore.layout.measuring import RULES, Rule
from typestore.layout.scalars import held_as
from typestore.support.arguments import require, show_int
from typestore.types.checks import MAX_ADDRESS_SPACE
from typestore.types.types import FloatType, IntegerType, PointerType, Type

Fields: TypeAlias = Sequence[tuple[str | None, Type]]

_MAX_BITS = 2**23
_LONGEST_LIST, _LONGEST_PART, _WHOLE = 100, 60, 1000
_NUMBERS = ("float", "integer", "boolean")


class Int(Parametric, kind="data.int", added=("valid",)):
    """An integer with a sign, or with none. With `bits=None` it is as wide as a pointer.

    With `valid=(low, high)` it holds only those numbers, and an enum around it can use the others.

    >>> ctx = Context()
    >>> print(Int(ctx, 32), Int(ctx, None, signed=False), Int(ctx, 8, valid=(1, 9)))
    i32 usize i8 in 1..=9
    """

    bits: int | None
    signed: bool = True
    valid: tuple[int, int] | None = None

    def verify(self) -> None:
        require(self.signed, bool, "signed")
        if self.bits is not None and not 1 <= _number(self.bits, "an integer's bits") <= _MAX_BITS:
            raise InvalidTypeError(
                f"an integer's bits must be from 1 to {_MAX_BITS:,}, or None for a pointer's"
            )
        if self.valid is not None:
            if not isinstance(self.valid, tuple) or len(self.valid) != 2:
                raise TypeError("valid must be a pair, the lowest and the highest value")
            low, high = [_number(it, "each end of valid") for it in self.valid]
            if low > high:
                raise InvalidTypeError(
                    f"valid is empty: its low end, {show_int(low)}, is above its high end, "
                    f"{show_int(high)}"
                )
            _unused_values(self, self.bits or _MAX_BITS)

    def lower_for(self, layout: Layout) -> TypeLayout:
        require_layout(layout)
        bits = self.bits or 8 * layout.store_size(self.context.ptr)
        return replace(
            layout.type_layout(self.context.integer(bits)),
            category="integer",
            is_signed=self.signed,
            unused_values=_unused_values(self, bits),
            valid=self.valid,
        )

    def __str__(self) -> str:
        name = f"{'i' if self.signed else 'u'}{self.bits or 'size'}"
        return name if self.valid is None else f"{name} in {'..='.join(map(show_int, self.valid))}"


class Ref(Parametric, kind="data.ref", added=("address_space",)):
    """A pointer that is aligned for its pointee and never null. An enum around it can use null.

    >>> ctx = Context()
    >>> print(Ref(ctx, ctx.f64))
    &double
    """

    pointee: Type
    address_space: int = 0

    def verify(self) -> None:
        require(self.pointee, Type, "the pointee")
        if not 0 <= _number(self.address_space, "the address space") <= MAX_ADDRESS_SPACE:
            raise InvalidTypeError(f"the address space must be from 0 to {MAX_ADDRESS_SPACE:,}")

    def lower_for(self, layout: Layout) -> TypeLayout:
        return _by_rule(self, Ref, layout)

    def __str__(self) -> str:
        return _spelling(self, _WHOLE)


class Struct(Parametric, kind="data.struct", added=("pack",)):
    """Fields as C places them. `reorder` moves them to save room.

    `align` raises its alignment. `pack` is the most that any field is aligned to.

    >>> ctx, layout = Context(), DataLayout.for_target("x86_64-linux-gnu")
    >>> fields = [("a", ctx.i8), ("b", ctx.i32), ("c", ctx.i8)]
    >>> options = [{}, {"reorder": True}, {"pack": 1}]
    >>> [layout.alloc_size(Struct(ctx, fields, **it)) for it in options]
    [12, 8, 6]
    """

    fields: Fields
    reorder: bool = False
    align: int | None = None
    pack: int | None = None

    def verify(self) -> None:
        check_record(self.fields, self.align, self.pack, "a struct")
        if type(self.reorder) is not bool:
            require(self.reorder, bool, "reorder")

    def lower_for(self, layout: Layout) -> TypeLayout:
        return _by_rule(self, Struct, layout)

    def __str__(self) -> str:
        return _spelling(self, _WHOLE)


class Union(Parametric, kind="data.union", added=("pack", "align")):
    """Fields that all start at its first byte. `pack` and `align` are as for a `Struct`.

    >>> ctx = Context()
    >>> print(Union(ctx, [("bits", Int(ctx, 32, signed=False)), ("number", ctx.f32)]))
    union { bits: u32, number: float }
    """

    fields: Fields
    pack: int | None = None
    align: int | None = None

    def verify(self) -> None:
        check_record(self.fields, self.align, self.pack, "a union")

    def lower_for(self, layout: Layout) -> TypeLayout:
        return _by_rule(self, Union, layout)

    def __str__(self) -> str:
        return _spelling(self, _WHOLE)


class Enum(Parametric, kind="data.enum", added=("values",)):
    """One of several variants, each with its own fields. With no variant, it is the never type.

    With a `tag`, it is that integer and then a union of structs. With none, the fields are moved to
    save room, and the tag may be kept in values that a field cannot have. `values` has the number
    that the tag holds for each variant.

    >>> ctx, layout = Context(), DataLayout.for_target("x86_64-linux-gnu")
    >>> variants = [("None", []), ("Some", [("value", Ref(ctx, ctx.i8))])]
    >>> [layout.alloc_size(Enum(ctx, variants, tag)) for tag in (Int(ctx, 8), None)]
    [16, 8]
    """

    variants: Sequence[tuple[str, Fields]]
    tag: Int | None = None
    values: Sequence[int] | None = None

    def verify(self) -> None:
        check_variants(self.variants)
        if self.values is not None:
            _check_values(self, self.values)
        if self.tag is not None:
            require(self.tag, Int, "an enum's tag")
            if (self.tag.bits or 0) % 8:
                raise InvalidTypeError(f"an enum's tag must be whole bytes, not {self.tag}")
            if self.tag.valid is not None:
                raise InvalidTypeError("an enum's tag cannot have `valid`; its variants give that")
            if not self.variants:
                raise InvalidTypeError("an enum with no variants has no value, and so no tag")
            check_tag(self, self.tag.bits or 256)

    def lower_for(self, layout: Layout) -> TypeLayout:
        return _by_rule(self, Enum, layout)

    def __str__(self) -> str:
        return _spelling(self, _WHOLE)


class Vector(Parametric, kind="data.vector"):
    """A SIMD vector of any type that lowers to a number or a pointer.

    >>> ctx = Context()
    >>> pair = Vector(ctx, Int(ctx, 32, signed=False), 2)
    >>> print(pair, BufferLayout("wgsl").unpack(pair, b"\\xff" * 8)[0])
    vec2<u32> 4294967295
    """

    element: Type
    count: int

    def verify(self) -> None:
        require(self.element, Type, "a vector's element")
        if not isinstance(
            self.element, FloatType | IntegerType | PointerType | Parametric | Identified
        ):
            raise InvalidTypeError(f"a vector holds numbers or pointers, not {self.element:.80}")
        if not 0 < _number(self.count, "a vector's count") < 2**32:
            raise InvalidTypeError("a vector's count must be from 1 to 2**32 - 1")

    def lower_for(self, layout: Layout) -> TypeLayout:
        require_layout(layout)
        found = layout.type_layout(self.element)
        if found.category not in (*_NUMBERS, "pointer"):
            raise UnsizedTypeError(f"a vector holds numbers or pointers, not {self.element:.80}")
        plain = self.context.vector(held_as(found, layout), self.count)
        return replace(layout.type_layout(plain), element=self.element)

    def __str__(self) -> str:
        return f"vec{self.count}<{self.element:.60}>"


class Matrix(Parametric, kind="data.matrix"):
    """A shader's matrix, of 2 to 4 columns and rows. On a CPU it is an array of arrays.

    It is stored column by column, or with `row_major` row by row. Either way, its value is a list
    of columns. `pack` also takes `{"columns": a}` and `{"rows": a}`.

    >>> ctx = Context()
    >>> small = Matrix(ctx, ctx.f32, 2, 2)
    >>> print(small, [BufferLayout(it).alloc_size(small) for it in ("std140", "wgsl")])
    mat2x2<float> [32, 16]
    """

    element: Type
    columns: int
    rows: int
    row_major: bool = False

    def verify(self) -> None:
        require(self.element, Type, "a matrix's element")
        require(self.row_major, bool, "row_major")
        if not isinstance(self.element, FloatType | IntegerType | Parametric | Identified):
            raise InvalidTypeError(f"a matrix holds numbers, not {self.element:.80}")
        for noun, count in (("columns", self.columns), ("rows", self.rows)):
            if not 2 <= _number(count, f"a matrix's {noun}") <= 4:
                raise InvalidTypeError(
                    f"a matrix must have 2, 3 or 4 {noun}; for other sizes, use arrays"
                )

    def lower_for(self, layout: Layout) -> TypeLayout:
        require_layout(layout)
        count, length = (self.rows, self.columns) if self.row_major else (self.columns, self.rows)
        number = layout.type_layout(self.element)
        if number.category not in (*_NUMBERS, "complex"):
            raise UnsizedTypeError(f"a matrix holds numbers, not {self.element:.80}")
        line: Type = self.context.array(self.element, length)
        if isinstance(layout, BufferLayout) and isinstance(number.llvm_type, FloatType):
            line = self.context.vector(number.llvm_type, length)
        found = layout.type_layout(self.context.array(line, count))
        return replace(found, matrix="row_major" if self.row_major else "column_major")

    def __str__(self) -> str:
        return f"mat{self.columns}x{self.rows}<{self.element:.60}{', row_major' * self.row_major}>"


class _IntRule(Rule):
    def parts(self, t: Int) -> tuple[Type, ...]:
        return (t.context.ptr if t.bits is None else t.context.integer(t.bits),)

    def label(self, t: Int, position: int) -> str:
        return "lowered"


RULES.update({Int: _IntRule(), Ref: RefRule(), Struct: StructRule(), Union: UnionRule()})
RULES.update({Enum: EnumRule(Int), Vector: Rule(), Matrix: Rule()})


def _by_rule(t: Type, kind: type, layout: Layout) -> TypeLayout:
    require_layout(layout)
    return layout._by_rule(t, RULES[kind])


def _number(value: int, what: str) -> int:
    if type(value) is not int:
        raise TypeError(f"{what} must be of class int, not {type(value).__name__}")
    return value


def _unused_values(t: Int, bits: int) -> range:
    """Those that follow its highest value, up to its lowest. They wrap around at whole bytes."""
    if t.valid is None:
        return range(0)
    (low, high), count = t.valid, 1 << bits
    least = -count // 2 if t.signed else 0
    if not (least <= low and high < least + count):
        raise InvalidTypeError(f"valid has a number that {t:.80} cannot hold in {bits:,} bits")
    start = (high + 1) % count
    stop = start + count - (high - low + 1)
    if stop > count and bits % 8:
        return range(start, count) if count - start >= stop - count else range(stop - count)
    return range(start, stop)


def _check_values(enum: Enum, values: Sequence[int]) -> None:
    require(values, tuple, "an enum's values")
    if len(values) != len(enum.variants):
        raise InvalidTypeError(
            f"an enum has {len(values):,} values for {len(enum.variants):,} variants"
        )
    for (name, _), value in zip(enum.variants, values, strict=True):
        if not tag_size_for([_number(value, f"the value of variant {name[:80]!r}")]):
            raise InvalidTypeError(f"the value of variant {name[:80]!r} needs more than 128 bits")
    if not tag_size_for(values):
        raise InvalidTypeError("an enum's values lie too far apart for a tag of 128 bits")
    for value, count in Counter(values).items():
        if count > 1:
            first, second, *_ = [
                n for (n, _), it in zip(enum.variants, values, strict=True) if it == value
            ]
            raise InvalidTypeError(
                f"variants {first[:80]!r} and {second[:80]!r} both have the value {value}"
            )


def _options(t: Struct | Union, options: list[str]) -> str:
    options += [f"align={t.align}"] * bool(t.align) + [f"pack={t.pack}"] * bool(t.pack)
    return f"({', '.join(options)})" if options else ""


def _spelling(t: Ref | Struct | Union | Enum, room: int) -> str:
    """Right in its first `room` characters. What lies beyond them is not worked out."""
    if isinstance(t, Ref):
        space = f"addrspace({t.address_space}) " if t.address_space else ""
        return f"&{space}{_part(t.pointee, room - 1)}"
    if isinstance(t, Struct):
        return f"struct{_options(t, ['reorder'] * t.reorder)} {_spelled(t.fields, room - 9)}"
    if isinstance(t, Union):
        return f"union{_options(t, [])} {_spelled(t.fields, room - 8)}"
    texts, length = [], 0
    for at, (name, fields) in enumerate(t.variants):
        if length > min(room, _LONGEST_LIST):
            texts.append("...")
            break
        text = _printable(name) + (f" {_spelled(fields, room - length - 9)}" if fields else "")
        texts.append(f"{text} = {show_int(t.values[at])}" if t.values else text)
        length += len(texts[-1])
    return f"enum{'' if t.tag is None else f'({t.tag})'} {_braced(texts)}"


def _spelled(fields: Fields, room: int) -> str:
    texts, length = [], 0
    for name, t in fields:
        if length > min(room, _LONGEST_LIST):
            texts.append("...")
            break
        label = "" if name is None else f"{_printable(name)}: "
        texts.append(label + _part(t, room - length - len(label)))
        length += len(texts[-1])
    return _braced(texts)


def _part(t: Type, room: int) -> str:
    if room < 0:
        return "..."
    if type(t) is Int:
        text = str(t)
    elif type(t) is Struct or type(t) is Ref or type(t) is Enum or type(t) is Union:
        text = _spelling(t, min(room, _LONGEST_PART))
    else:
        return f"{t:.{_LONGEST_PART}}"
    return text if len(text) <= _LONGEST_PART else text[: _LONGEST_PART - 3] + "..."


def _braced(texts: list[str]) -> str:
    return f"{{ {', '.join(texts)} }}" if texts else "{}"


def _printable(name: str) -> str:
    return name[:60] if name.isprintable() else ascii(name[:60])
