"""Makes the types of one example in its context, and remembers its structs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias

from typestore.formats.llvm import parse_type
from typestore.types.builder import StructBuilder
from typestore.types.context import Context
from typestore.types.structs import StructType
from typestore.types.types import PointerType, Type

Recipe: TypeAlias = "Callable[[Example], Type]"


class Example:
    """A finished struct can be used again. A pointer to an unfinished one makes a cycle."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self._unfinished: list[Type] = []
        self._pointed_back_at: set[Type] = set()
        self._finished: list[Type] = []
        self._depths: dict[Type, int] = {}

    def leaf(self, given: Type) -> Type:
        if given.context is not self.context:  # It was given by its spelling.
            given = parse_type(self.context, str(given))
        self._depths[given] = 0
        return given

    def struct(
        self, name: str | None, fields: Sequence[Recipe], packed: bool, has_field_names: bool
    ) -> StructType:
        if name is None:
            return self._finish(self.context.literal([it(self) for it in fields], packed=packed))
        struct, finished_before = self.context.fresh(name), len(self._finished)
        self._unfinished.append(struct)
        self._depths[struct] = 0
        with StructBuilder(self.context, struct, packed=packed) as builder:
            for position, field in enumerate(fields):
                builder.add(field(self), f"field{position}" if has_field_names else None)
        self._unfinished.pop()
        if struct in self._pointed_back_at:
            # From outside this struct, those inside it lead on through it, and so are deeper.
            del self._finished[finished_before:]
        return self._finish(struct)

    def opaque(self, name: str, is_marked: bool) -> StructType:
        struct = self.context.fresh(name)
        if is_marked:
            struct.mark_opaque()
        return struct

    def earlier_struct(self, choice: int, max_depth: int, otherwise: Recipe) -> Type:
        fitting = [it for it in self._finished if self._depth(it) <= max_depth]
        return fitting[choice % len(fitting)] if fitting else otherwise(self)

    def enclosing_struct(self, choice: int, otherwise: Recipe) -> Type:
        if not self._unfinished:
            return otherwise(self)
        struct = self._unfinished[-1 - choice % len(self._unfinished)]
        self._pointed_back_at.add(struct)
        return struct

    def pointer(self, pointee: Type, address_space: int) -> Type:
        """Nothing can point at `ptr`, so that leaf is given back as it is."""
        if isinstance(pointee, PointerType) and pointee.pointee is None:
            return pointee
        return self.context.pointer(pointee, address_space=address_space)

    def _finish(self, struct: StructType) -> StructType:
        self._depths[struct] = 1 + max(map(self._depth, struct.body), default=0)
        if struct.is_sized and not struct.is_scalable:
            self._finished.append(struct)
        return struct

    def _depth(self, of: Type) -> int:
        if of in self._depths:
            return self._depths[of]
        return 1 + max(map(self._depth, of.children), default=0)
