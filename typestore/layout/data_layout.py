"""`DataLayout`: the questions that a compiler asks about where things lie."""

from __future__ import annotations

from functools import lru_cache

from typestore.errors import InvalidIndexError, ParseError
from typestore.layout import targets
from typestore.layout.base import Layout
from typestore.layout.base import StructLayout as StructLayout  # Stored pickles look for it here.
from typestore.layout.buffer_layout import RULES
from typestore.layout.built_in import measure_built_in, measure_struct
from typestore.layout.measures import Measure
from typestore.layout.measuring import bits_of
from typestore.layout.specification import Specification
from typestore.layout.targets.triples import starts_with_architecture
from typestore.support.arguments import as_integer, require, show_int
from typestore.types.spelling import brief
from typestore.types.types import Type

specification_of = lru_cache(maxsize=64)(Specification)


class DataLayout(Layout):
    """The sizes and alignments of one target. Sizes are in bytes, unless their name says bits.

    >>> from typestore import Context
    >>> ctx = Context()
    >>> layout = DataLayout.for_target("x86_64-linux-gnu")
    >>> layout.struct_layout(ctx.literal([ctx.i8, ctx.f64]))
    StructLayout(offsets=(0, 8), size=16, align=8, holes=((1, 7),))

    A first query costs the number of parts not yet measured, and a repeated one a lookup. The
    answers are kept in each type's context, so a layout keeps no context alive.
    """

    __slots__ = ("_specification", "_target", "_triple")

    def __init__(self, text: str) -> None:
        require(text, str, "the data layout")
        try:
            self._specification = specification_of(text)
        except ParseError as error:
            if not (advice := _call_meant(text)):
                raise
            raise ParseError(error.message + advice, error.line, error.column) from None
        # LLVM accepts any part that starts with `s`, and ignores it.
        if text.startswith("s") and (advice := _call_meant(text)):
            raise ParseError(f"{text[:60]!a} is no data layout{advice}", 1, 1)
        self._set_key(str(text), "layout " + text)
        self._triple: str | None = None
        self._target: targets.Target | None = None

    @classmethod
    def for_target(cls, triple: str) -> DataLayout:
        """A target, with the layout that clang 22 gives it. An unknown one is an error.

        Two are equal if they are the same target, however it is spelled.
        """
        made = cls.__new__(cls)
        made._become(triple)
        return made

    @classmethod
    def host(cls) -> DataLayout:
        """The layout of the machine that this interpreter was built for."""
        return cls.for_target(targets.host_triple())

    @property
    def triple(self) -> str | None:
        """The triple that `for_target` was given, or None if it was made from a string."""
        return self._triple

    @property
    def is_big_endian(self) -> bool:
        """Whether the highest byte of a number comes first."""
        return self._specification.is_big_endian

    def size_in_bits(self, t: Type, *, vscale: int | None = None) -> int:
        """The bits that hold a value: 24 for `i24`."""
        found = self._measure(t)
        return bits_of(found) * self._scale(t, found, vscale)

    def preferred_align(self, t: Type) -> int:
        """The alignment that a global or a stack slot of this type is given."""
        return self._measure(t).preferred

    def indices_at(self, t: Type, offset: int) -> tuple[int, ...] | None:
        """The indices, from a leading 0, of the innermost element that holds a byte.

        None if the byte is padding. An offset outside the type raises InvalidIndexError.
        """
        offset = as_integer(offset, "the offset")
        size = self.alloc_size(t)
        if not 0 <= offset < size:
            raise InvalidIndexError(
                f"byte {show_int(offset)} is outside {brief(t)}, which has {size} bytes"
            )
        indices = [0]
        while offset < self.store_size(t):
            found = self.type_layout(t)
            if found.element is not None and found.stride:
                t, (index, offset) = found.element, divmod(offset, found.stride)
            elif found.category in ("struct", "union", "complex"):
                inside = found._position_at(offset)
                if inside is None:
                    return None
                index, member = inside, found.members[inside]
                t, offset = member.type, max(offset - member.offset_in_bits // 8, 0)
                offset = 0 if member.is_bit_field else offset
            else:
                return tuple(indices)
            indices.append(index)
        return None

    def __reduce__(self) -> tuple[object, ...]:
        if self._triple is None:
            return type(self), (self._text,)
        return _for_target, (type(self), self._triple)

    def _become(self, triple: str) -> None:
        require(triple, str, "the triple")
        target = targets.target_named(str(triple))
        DataLayout.__init__(self, target.layout)
        self._triple, self._target = str(triple), target
        self._set_key(target.layout, "target " + target.name)

    def _with_text(self, text: str) -> DataLayout:
        """The same target under a module's own layout string, which may add to the usual one."""
        made = DataLayout(text)
        made._triple, made._target = self._triple, self._target
        made._set_key(text, f"{self._key} as {text}")
        return made

    def __repr__(self) -> str:
        if self._triple is None:
            return super().__repr__()
        return f"{type(self).__name__}.for_target({self._triple!r})"

    def _from_parts(self, t: Type, parts: list[Measure]) -> Measure | str:
        return measure_built_in(t, parts, self._specification)

    def _place_struct(self, parts: list[Measure], order: list[int] | None, pack: int) -> Measure:
        return measure_struct(parts, order, pack, self._specification)

    def _index_bits(self, address_space: int) -> int:
        return self._specification.pointer(address_space).index_bits


def _for_target(kind: type[DataLayout], triple: str) -> DataLayout:
    """Stored pickles name this function."""
    return kind.for_target(triple)


def _call_meant(text: str) -> str:
    if text in RULES:
        return f"; these are the rules of a GPU buffer, so use BufferLayout({text!r})"
    if starts_with_architecture(text):
        return "; this is a triple, which DataLayout.for_target() takes"
    return ""
