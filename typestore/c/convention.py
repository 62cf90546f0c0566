"""The base of the calling conventions: what each must answer, and the answers that they share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

import typestore as ts
from typestore.c.contents import AGGREGATES, INTEGERS, contents
from typestore.c.lowering import lower
from typestore.c.model import DataModel
from typestore.c.passing import NO_ATTRIBUTES, Attributes, Passing, Piece
from typestore.kinds import memoized

_LONGEST_SPELLING = 1000


class Convention(DataModel, ABC):
    """A target. The types that it is asked about have a size, and may be of any kind."""

    has_variadic_rules = False
    is_variadic = False

    @abstractmethod
    def result(self, t: ts.Type) -> Passing: ...

    @abstractmethod
    def arguments(self, types: Sequence[ts.Type], fixed: int, has_sret: bool) -> list[Passing]:
        """The first `fixed` are parameters. With `has_sret`, the result's address precedes them."""

    @cached_property
    def when_variadic(self) -> Convention:
        """The rules for all the values of a variadic function."""
        rules = type(self)() if self.has_variadic_rules else self
        rules.is_variadic = self.has_variadic_rules
        return rules

    def result_type(self, result: Passing) -> ts.Type:
        """What a function returns, when its result is more than one piece."""
        return result.type.context.literal([piece.type for piece in result.pieces])

    def is_aggregate(self, t: ts.Type) -> bool:
        return contents(t, self).category in AGGREGATES

    def value(self, t: ts.Type, attributes: Attributes = NO_ATTRIBUTES) -> Passing:
        pieces = (Piece(in_register(t, self)),)
        return Passing(
            t, "pieces" if contents(t, self).variants else "value", pieces, (attributes,)
        )

    def extended(self, t: ts.Type) -> Passing:
        """As a value, and widened by the sender if it is an integer smaller than `int`."""
        found = contents(t, self)
        if found.category in INTEGERS and found.size < 4:
            return self.value(t, Attributes("signext" if found.is_signed else "zeroext"))
        return self.value(t)

    def coerced(self, t: ts.Type, to: ts.Type, alignstack: int | None = None) -> Passing:
        return Passing(t, "pieces", (Piece(to),), (Attributes(alignstack=alignstack),))

    def reference(self, t: ts.Type) -> Passing:
        return Passing(t, "reference", (Piece(t.context.ptr),))

    def sret(self, t: ts.Type) -> Passing:
        attributes = Attributes(sret=_in_attribute(t, self), align=contents(t, self).align)
        return Passing(t, "reference", (Piece(t.context.ptr),), (attributes,))

    def byval(self, t: ts.Type, align: int) -> Passing:
        attributes = Attributes(byval=_in_attribute(t, self), align=align)
        return Passing(t, "byval", (Piece(t.context.ptr),), (attributes,))


@memoized
def _in_attribute(t: ts.Type, model: DataModel) -> ts.Type:
    """A struct with no name can take exponentially long to spell, and only its size counts."""
    held = lower(t, model)
    is_named = isinstance(held, ts.StructType) and held.is_identified
    if is_named or len(f"{held:.{_LONGEST_SPELLING}}") < _LONGEST_SPELLING:
        return held
    return t.context.array(t.context.i8, contents(t, model).size)


@memoized
def in_register(scalar: ts.Type, model: DataModel) -> ts.Type:
    """Its LLVM type in a register. A scalar that C lacks is refused: no rule says where it goes."""
    context, held = scalar.context, lower(scalar, model)
    if contents(scalar, model).category == "boolean" and held is context.i8:
        return context.i1
    widths = (8, 16, 32, 64, 128) if model.has_int128 else (8, 16, 32, 64)
    is_integer = isinstance(held, ts.IntegerType) and held.width in widths
    if is_integer or str(held) in ("ptr", "float", "double", model.long_double):
        return held
    raise ts.UnsupportedTypeError(
        f"{scalar:.80} is none of the C scalars that are known for {model.triple}, so it has no "
        "rule for its registers; pass a pointer, or use a type that C has"
    )
