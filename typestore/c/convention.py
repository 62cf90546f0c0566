"""The base of the calling conventions: what each must answer, and the answers that they share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence

import typestore as ts
from typestore.c import scalars
from typestore.c.lowering import lower
from typestore.c.measuring import measure
from typestore.c.model import DataModel
from typestore.c.passing import Passing, Piece
from typestore.c.types import CType, Record, Scalar, is_integer

# Patterns for what follows the architecture in a triple.
UNIX = r"(\w*-)?(linux(-gnu|-musl)?|freebsd[\d.]*)"
BARE_METAL = r"((unknown|pc|none)-)?(none|elf|none-elf)"


def complex_part(t: CType) -> Scalar | None:
    """The type of both halves of a complex number."""
    name = scalars.COMPLEX_PARTS.get(t.name) if isinstance(t, Scalar) else None
    return None if name is None else Scalar(t.context, name)


def is_aggregate(t: CType) -> bool:
    return isinstance(t, Record) or complex_part(t) is not None


def is_float(t: CType) -> bool:
    return isinstance(t, Scalar) and t.name in scalars.FLOATS


class Convention(DataModel, ABC):
    """A target. The types that it is asked about are complete, and none is void or an array."""

    @abstractmethod
    def result(self, t: CType) -> Passing: ...

    @abstractmethod
    def arguments(self, types: Sequence[CType], fixed: int, has_sret: bool) -> list[Passing]:
        """The first `fixed` are parameters. With `has_sret`, the result's address precedes them."""

    def result_type(self, result: Passing) -> ts.Type:
        """What a function returns, when its result is more than one piece."""
        return self.context.literal([piece.type for piece in result.pieces])

    def size_of(self, t: CType) -> int:
        return measure(self, t).size

    def align_of(self, t: CType) -> int:
        return measure(self, t).align

    def value_type(self, t: CType) -> ts.Type:
        """The type of a scalar in a register."""
        return self.context.i1 if isinstance(t, Scalar) and t.name == "_Bool" else lower(self, t)

    def value(self, t: CType, *attributes: str) -> Passing:
        return Passing(t, "value", (Piece(self.value_type(t)),), attributes)

    def extended(self, t: CType) -> Passing:
        """As a value, and widened by the sender if it is an integer smaller than `int`."""
        if is_integer(t) and self.size_of(t) < 4:
            return self.value(t, "signext" if self.is_signed(t) else "zeroext")
        return self.value(t)

    def coerced(self, t: CType, to: ts.Type, *attributes: str) -> Passing:
        return Passing(t, "pieces", (Piece(to),), attributes)

    def reference(self, t: CType) -> Passing:
        return Passing(t, "reference", (Piece(self.context.ptr),))

    def sret(self, t: CType) -> Passing:
        attributes = (f"sret({lower(self, t)})", f"align {self.align_of(t)}")
        return Passing(t, "reference", (Piece(self.context.ptr),), attributes)

    def byval(self, t: CType, align: int) -> Passing:
        attributes = (f"byval({lower(self, t)})", f"align {align}")
        return Passing(t, "byval", (Piece(self.context.ptr),), attributes)
