"""The key of a struct as a value of its own: MLIR's `LLVMStructTypeStorage::Key`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Self

from typestore.support.arguments import as_name, require
from typestore.types.digests import struct_hash
from typestore.types.spelling import brief_body, spell_name
from typestore.types.types import Type


class StructKey:
    """What finds a struct in a context: its name, or else its body and packing.

    The key of an identified struct also notes the body and state that the struct had when the
    key was taken. They take no part in `==` or a hash, so a key outlives a mutation.
    """

    __slots__ = ("_body", "_is_marked_opaque", "_is_packed", "_name")
    __match_args__ = ("name", "body", "is_packed", "is_marked_opaque")

    _name: str | None
    _body: tuple[Type, ...]
    _is_packed: bool
    _is_marked_opaque: bool

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise TypeError("make a key with StructKey.literal() or StructKey.identified()")

    @classmethod
    def literal(cls, body: Iterable[Type], *, packed: bool = False) -> StructKey:
        """The key of the literal struct with this body and packing."""
        elements = tuple(body)
        for position, element in enumerate(elements):
            require(element, Type, f"struct field {position}")
        return new_key(None, elements, bool(packed), False)

    @classmethod
    def identified(cls, name: str, *, opaque: bool = False) -> StructKey:
        """The key of the struct with this name. `opaque` matters only if the struct is new."""
        return new_key(as_name(name), (), False, bool(opaque))

    @property
    def name(self) -> str | None:
        """The name, or None for a literal's key."""
        return self._name

    @property
    def body(self) -> tuple[Type, ...]:
        """The types of the fields."""
        return self._body

    @property
    def is_packed(self) -> bool:
        """Whether the fields follow each other with no padding."""
        return self._is_packed

    @property
    def is_marked_opaque(self) -> bool:
        """Whether the struct was marked opaque."""
        return self._is_marked_opaque

    @property
    def is_identified(self) -> bool:
        """Whether it finds a struct by name."""
        return self.name is not None

    def hash_key(self) -> int:
        """A 64-bit xxHash that is the same in every process and context."""
        return struct_hash(self.name, self.body, self.is_packed)

    def _identity(self) -> object:
        return (self.body, self.is_packed) if self.name is None else self.name

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, StructKey):
            return NotImplemented
        return self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __repr__(self) -> str:
        if self.name is None:
            return f"<StructKey {brief_body(self.body, self.is_packed)}>"
        return f"<StructKey {spell_name(self.name)}>"

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self


def new_key(name: str | None, body: tuple[Type, ...], packed: bool, opaque: bool) -> StructKey:
    key = object.__new__(StructKey)
    key._name, key._body, key._is_packed, key._is_marked_opaque = name, body, packed, opaque
    return key
