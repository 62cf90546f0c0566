"""The one description of a layout. Every family of types produces it, and every output reads it."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field, make_dataclass, replace
from itertools import accumulate
from typing import Any, Generic, Literal, NamedTuple, Protocol, TypeAlias, TypeVar

from typestore.errors import InvalidIndexError
from typestore.support.arguments import choices, require
from typestore.types.types import Type

Category: TypeAlias = Literal[
    "integer", "boolean", "float", "pointer", "opaque", "complex",
    "array", "vector", "struct", "union", "enum",
]  # fmt: skip
# The categories that are held as their `llvm_type`, and never worked out from members.
SCALARS = ("integer", "boolean", "float", "pointer", "vector", "complex", "opaque")


T = TypeVar("T")


class _Once(Generic[T]):
    """As `functools.cached_property`, without the lock that it takes on Python 3.11."""

    def __init__(self, find: Callable[[TypeLayout], T]) -> None:
        self._find, self.__doc__ = find, find.__doc__

    def __get__(self, instance: TypeLayout, owner: type) -> T:
        if instance is None:
            return self
        found = instance.__dict__[self._find.__name__] = self._find(instance)
        return found


class Describer(Protocol):
    """What gives a `TypeLayout` to the type of a member."""

    def type_layout(self, t: Any) -> TypeLayout: ...


class MemberLayout(NamedTuple):
    """One member of a struct, a union or a variant. Its offset counts from the start of the type.

    On a big-endian target, a bit-field's offset counts from the highest bit of the first byte.
    """

    name: str | None
    type: Type
    offset_in_bits: int
    size_in_bits: int
    is_bit_field: bool = False
    is_anonymous: bool = False
    """Whether its own members count as members of the type around it, as in C."""
    align: int | None = None
    """The alignment that it was placed with, where that is not its type's."""

    @property
    def is_padding(self) -> bool:
        """Whether it is a bit-field with no name, which holds no value."""
        return self.is_bit_field and self.name is None


class VariantLayout(NamedTuple):
    """One alternative of an enum. A `tag_value` of None stands for any value that no other has."""

    name: str
    members: Sequence[MemberLayout]
    tag_value: int | None
    """As an unsigned number, or -1 for a variant that has no value and so needs none."""

    @property
    def is_inhabited(self) -> bool:
        """Whether it has a value. One that holds the never type has none."""
        return self.tag_value != -1


# `dataclasses.replace` then takes these two, as it takes a `TypeLayout`.
for _tuple in (MemberLayout, VariantLayout):
    _twin = make_dataclass(_tuple.__name__, _tuple._fields)
    _tuple.__dataclass_fields__ = vars(_twin)["__dataclass_fields__"]  # type: ignore[union-attr]


@dataclass(frozen=True)
class TypeLayout:
    """Where the parts of one type lie on one target. `size` and `align` are in bytes.

    `layout.type_layout(t)` gives one, and a kind's `lower_for` may return one.

    >>> import typestore as ts
    >>> ctx, layout = ts.Context(), ts.DataLayout.for_target("x86_64-linux-gnu")
    >>> found = layout.type_layout(ctx.literal([ctx.i8, ctx.f64]))
    >>> found.size, found.holes, found.member("1").offset_in_bits
    (16, ((1, 7),), 64)
    """

    size: int
    align: int
    members: Sequence[MemberLayout] = ()
    _: KW_ONLY
    category: Category = "struct"
    variants: Sequence[VariantLayout] = ()
    tag: MemberLayout | None = None
    """The integer that tells an enum's variant. It may lie within a member of one of them."""
    llvm_type: Type | None = None
    """The type that holds it in LLVM. A scalar needs one; for others, it can be worked out."""
    is_signed: bool = False
    is_character: bool = False
    unused_values: range = range(0)
    """What a scalar or a tag never holds, as unsigned numbers. An enum around it may use those."""
    niche_member: int | None = None
    """Which of `all_members` an enum around it takes unused values from. With None, it picks."""
    element: Type | None = None
    """The element of an array or a vector, or what a pointer points at."""
    count: int | None = None
    """The number of elements. None is an array of unknown length, which takes no bytes."""
    stride: int = 0
    """The bytes from one element to the next; 0 in a vector whose elements are not whole bytes."""
    matrix: Literal["column_major", "row_major"] | None = None
    """For an array that is a matrix: whether its elements are the columns or the rows."""
    valid: tuple[int, int] | None = None
    """The lowest and the highest value of an integer that may hold no others."""
    enumerators: Sequence[tuple[str, int]] = ()
    """Names for some of an integer's values, as in a C enum."""
    is_aligned: bool = False
    """Whether a pointer is always aligned for its `element`, where that has a size."""
    is_inhabited: bool = True
    """False for the never type, and for what cannot be made without it."""
    _describer: Describer | None = field(default=None, init=False, repr=False, compare=False)

    @_Once
    def all_members(self) -> tuple[MemberLayout, ...]:
        """The members, then the tag, then the members of each variant."""
        tag = () if self.tag is None else (self.tag,)
        return (*self.members, *tag, *[it for variant in self.variants for it in variant.members])

    @_Once
    def holes(self) -> tuple[tuple[int, int], ...]:
        """The offset and length of each run of bytes that no member of a record uses."""
        if self.category not in ("struct", "union", "enum"):
            return ()
        runs = gaps(self.all_members, 8 * self.size)
        in_bytes = [(-(-start // 8), (start + bits) // 8) for start, bits in runs]
        return tuple([(start, end - start) for start, end in in_bytes if start < end])

    def member(self, path: str) -> MemberLayout:
        """The member at a path such as `"x"`, `"st_mtim.tv_sec"` or `"Some.value"`.

        A number selects a member or an element by its position. The offset of the result counts
        from the start of this type.
        """
        if type(path) is not str:
            require(path, str, "the path")
        found = self._by_name.get(path) or self._followed.get(path)
        if found is not None:
            return found
        steps, inside, start = path.split(".")[::-1], self, 0
        while True:
            step = steps.pop()
            if step in inside._variant_names and steps:
                step += "." + steps.pop()
            found = inside._by_name.get(step) or inside._at_position(step)
            if found is None:
                raise InvalidIndexError(f"the path {path[:80]!r} {inside._lacks(step)}")
            start += found.offset_in_bits
            if not steps:
                found = found._replace(offset_in_bits=start) if inside is not self else found
                # An open transaction may yet take back the names of a struct on the way.
                if found.type._context._transaction is None:
                    self._followed[path] = found
                return found
            inside = self._layout_of(found.type)

    def _position_at(self, offset: int) -> int | None:
        """The position of the first member that uses this byte, or None."""
        ends = self._running_ends
        for position in range(bisect_right(ends, 8 * offset), len(ends)):
            it = self.members[position]
            start, end = it.offset_in_bits, it.offset_in_bits + it.size_in_bits
            if max(start, 8 * offset) < min(end, 8 * offset + 8) and not it.is_padding:
                return position
        return None

    def _frozen(self) -> TypeLayout:
        """A copy that no later change to the lists of its maker can reach."""
        if type(self.members) is tuple and self.variants == ():
            return self
        variants = tuple([it._replace(members=tuple(it.members)) for it in self.variants])
        return replace(self, members=tuple(self.members), variants=variants)

    def _given_by(self, describer: Describer) -> TypeLayout:
        """A copy whose `member` asks the describer about the members' types."""
        return trusted({**self.__dict__, "_describer": describer})

    @_Once
    def _followed(self) -> dict[str, MemberLayout]:
        return {}

    @_Once
    def _running_ends(self) -> list[int]:
        return [*accumulate([it.offset_in_bits + it.size_in_bits for it in self.members], max)]

    @_Once
    def _variant_names(self) -> dict[str, None]:
        return dict.fromkeys([variant.name for variant in self.variants])

    @_Once
    def _by_name(self) -> dict[str, MemberLayout]:
        own = self.members if self.tag is None else (*self.members, self.tag)
        found = visible_members(own, self._layout_of)
        for variant, members, _ in self.variants:
            numbered = {str(at): it for at, it in enumerate(members) if it.name is None}
            for name, it in (numbered | visible_members(members, self._layout_of)).items():
                found.setdefault(f"{variant}.{name}", it)
        return found

    def _at_position(self, step: str) -> MemberLayout | None:
        if not (step.isascii() and step.isdigit() and len(step) <= 20):
            return None
        position = int(step)
        if self.element is None or not (self.stride or self.category == "array"):
            return self.members[position] if position < len(self.members) else None
        if self.count and position >= self.count:
            return None
        bits = 8 * min(self.stride, self._layout_of(self.element).size)
        return MemberLayout(None, self.element, 8 * self.stride * position, bits)

    def _lacks(self, step: str) -> str:
        return (
            f"ends at a{'n' * (self.category[0] in 'aeio')} {self.category} "
            f"with no member named {step[:80]!r}; "
            f"it has {choices(self._by_name) if self._by_name else 'no names'}"
        )

    def _layout_of(self, t: Type) -> TypeLayout:
        if self._describer is None:
            raise InvalidIndexError("only the result of type_layout() can look inside a member")
        return self._describer.type_layout(t)


def trusted(fields: dict[str, object]) -> TypeLayout:
    """A layout that takes over this dict of its fields. Those left out have their defaults."""
    made = object.__new__(TypeLayout)
    object.__setattr__(made, "__dict__", fields)
    return made


def visible_members(
    members: Iterable[MemberLayout], layout_of: Callable[[Type], TypeLayout]
) -> dict[str, MemberLayout]:
    """By name, with those of anonymous members, and with their offsets in the whole."""
    found: dict[str, MemberLayout] = {}
    pending, entered = list(members), set()
    for it in pending:
        if it.is_anonymous and it.type not in entered:
            entered.add(it.type)
            for inner in layout_of(it.type).members:
                offset = it.offset_in_bits + inner.offset_in_bits
                pending.append(inner._replace(offset_in_bits=offset))
        elif it.name is not None:
            found.setdefault(it.name, it)
    return found


def gaps(members: Iterable[MemberLayout], end: int) -> list[tuple[int, int]]:
    """The offset and length of each run of bits before `end` that no member uses."""
    used = [(it.offset_in_bits, it.size_in_bits) for it in members if not it.is_padding]
    return gaps_between(used, end)


def gaps_between(used: Iterable[tuple[int, int]], end: int) -> list[tuple[int, int]]:
    """As `gaps`, for runs that are each an offset and a length."""
    found, start = [], 0
    for offset, size in sorted(used):
        if size and start < min(offset, end):
            found.append((start, min(offset, end) - start))
        start = max(start, offset + size) if size else start
    return [*found, (start, end - start)] if start < end else found
