"""A set of named types, as the table, the picture, the adviser and the comparer read it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from typestore.description.type_layout import MemberLayout, TypeLayout

# A `Type`, or a debug node.
T = TypeVar("T", bound=Hashable)
V = TypeVar("V")

# Unnamed records inside each other are opened to this depth.
MAX_DEPTH = 64
# The figure for an attribute, such as `aligned`, that the source does not give.
UNSET = "unset"


class Base(MemberLayout):
    """A C++ base class. The next member may lie in the padding at its end."""


class DeclaredBase(Base):
    """A base class whose size is not known."""


@dataclass(frozen=True)
class WithVirtualBases(TypeLayout):
    """Its virtual bases, or those of its bases, lie somewhere in the bytes that no member uses."""

    virtual_bases: Sequence[str] = ()


class Part(NamedTuple, Generic[T]):
    """What is compared of a member, a variant, a virtual function or an enumerator."""

    figures: dict[str, str]
    # Its type, or the name of that.
    type: T | str | None = None
    # The records and enums in its type that have no name to be paired by.
    unnamed: tuple[T, ...] = ()
    # It stands for all that the figures do not show.
    digest: Hashable = None


class Outline(NamedTuple, Generic[T]):
    """What is compared of a whole type. With None for `parts`, they are not known."""

    figures: dict[str, str]
    parts: list[tuple[str, Part[T]]] | None
    held: Sequence[T] = ()
    digest: Hashable = None


class Catalog(ABC, Generic[T]):
    """One family of types. In its layouts, each member's type is a `T`."""

    @abstractmethod
    def by_name(self) -> Mapping[str, list[T]]:
        """The types that it lists. Several may share a name."""

    def unlisted(self) -> Mapping[str, list[T]]:
        """Types that are compared only if both builds have them."""
        return {}

    @abstractmethod
    def layout_of(self, t: T) -> TypeLayout | str:
        """The layout, whose `align` is 0 if that is not known; or why there is none."""

    def is_scalable(self, t: T) -> bool:
        return False

    def matrix_lines(self, member: MemberLayout) -> Sequence[MemberLayout]:
        """If it is a matrix, its columns or its rows, whichever lie together."""
        return ()

    @abstractmethod
    def spell(self, member: MemberLayout) -> str:
        """The member's type, for people."""

    @abstractmethod
    def align_of(self, member: MemberLayout) -> int:
        """The alignment that the member needs. If that is not known, it errs on the high side."""

    @abstractmethod
    def unnamed_record(self, member: MemberLayout) -> T | None:
        """The record whose members are shown with this one: its type, or its element type."""

    @abstractmethod
    def part(self, owner: T, member: MemberLayout) -> Part[T]:
        """What is compared of a member, besides its offset and size."""

    @abstractmethod
    def outline(self, t: T) -> Outline[T]:
        """What is compared of a type, besides its layout."""

    @abstractmethod
    def held(self, t: T) -> Sequence[T | str]:
        """Its name, if it has one, and otherwise the types that it holds by value."""

    def open(self, member: MemberLayout, opened: set[T], depth: int) -> TypeLayout | None:
        """The layout of the member's `unnamed_record`, and None for one that is already `opened`.

        To open each more than once would double the output at each level of `struct {...} a, b`.
        """
        record = self.unnamed_record(member)
        if record is None or record in opened or depth >= MAX_DEPTH:
            return None
        opened.add(record)
        found = self.layout_of(record)
        return None if isinstance(found, str) else found


def numbered(items: Iterable[tuple[str, V]]) -> dict[str, V]:
    """Of those that share a label, the ones after the first get a number."""
    found: dict[str, V] = {}
    repeats = Counter[str]()
    for label, item in items:
        if label in found:
            repeats[label] += 1
            label += f" #{repeats[label] + 1}"
        found[label] = item
    return found


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 3] + "..."
