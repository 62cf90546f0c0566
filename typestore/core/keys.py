"""The key of a struct as a value of its own: MLIR's `LLVMStructTypeStorage::Key`."""

from __future__ import annotations

from typestore.core.checks import as_name, require
from typestore.core.digests import struct_hash
from typestore.core.frozen import Frozen
from typestore.core.spelling import brief_body, spell_name
from typestore.core.types import Type

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


class StructKey(Frozen):
    """What finds a struct in a context: its name, or else its body and packing.

    The key of an identified struct also notes the body and state that the struct had when the
    key was taken. They take no part in `==` or a hash, so a key outlives a mutation.
    """

    __slots__ = ("body", "is_marked_opaque", "is_packed", "name")
    __match_args__ = ("name", "body", "is_packed", "is_marked_opaque")

    name: str | None
    body: tuple[Type, ...]
    is_packed: bool
    is_marked_opaque: bool

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise TypeError("make a key with StructKey.literal() or StructKey.identified()")

    @classmethod
    def literal(cls, body: Iterable[Type], *, packed: bool = False) -> StructKey:
        """The key of the literal struct with this body and packing."""
        elements = tuple(body)
        for position, element in enumerate(elements):
            require(element, Type, f"struct field {position}")
        return cls._make(None, elements, bool(packed), False)

    @classmethod
    def identified(cls, name: str, *, opaque: bool = False) -> StructKey:
        """The key of the struct with this name. `opaque` matters only if the struct is new."""
        return cls._make(as_name(name), (), False, bool(opaque))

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
