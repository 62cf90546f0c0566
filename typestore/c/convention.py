"""The base of the calling conventions: what each must answer, and the answers that they share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from typestore.c.contents import AGGREGATES, ATOMICS, INTEGERS, Contents, contents
from typestore.c.data_models import DataModel
from typestore.c.lowering import lower
from typestore.c.passing import NO_ATTRIBUTES, Attributes, Passing, Piece
from typestore.errors import UnsupportedTypeError
from typestore.kinds import memoized
from typestore.types.structs import StructType
from typestore.types.types import Type, VectorType

_LONGEST_SPELLING = 1000


@dataclass(frozen=True, eq=False)
class Convention(ABC):
    """The types that it is asked about have a size, and may be of any kind.

    The fields of a subclass are what its targets differ in.
    """

    model: DataModel

    @abstractmethod
    def result(self, t: Type) -> Passing: ...

    @abstractmethod
    def arguments(self, types: Sequence[Type], fixed: int, has_sret: bool) -> list[Passing]:
        """The first `fixed` are parameters. With `has_sret`, the result's address precedes them."""

    def when_variadic(self) -> Convention:
        """The rules for all the values of a variadic function."""
        return self

    def result_type(self, result: Passing) -> Type:
        """What a function returns, when its result is more than one piece."""
        return result.type.context.literal([piece.type for piece in result.pieces])

    def with_every_byte(self, passing: Passing) -> Passing:
        """The same registers, with wider pieces where clang's leave out some of the value."""
        return passing

    def contents(self, t: Type) -> Contents:
        return contents(t, self.model)

    def is_aggregate(self, t: Type) -> bool:
        return contents(t, self.model).category in AGGREGATES

    def value(self, t: Type, attributes: Attributes = NO_ATTRIBUTES) -> Passing:
        found, pieces = self.contents(t), (Piece(in_register(t, self.model)),)
        is_bytes = found.variants or found.category in ATOMICS
        return Passing(t, "pieces" if is_bytes else "value", pieces, (attributes,))

    def extended(self, t: Type, width: int = 4) -> Passing:
        """As a value, and widened by the sender if it is an integer of fewer bytes than `width`."""
        found = self.contents(t)
        if found.category in INTEGERS and found.size < width:
            return self.value(t, Attributes("signext" if found.is_signed else "zeroext"))
        return self.value(t)

    def coerced(self, t: Type, to: Type, alignstack: int | None = None) -> Passing:
        return Passing(t, "pieces", (Piece(to),), (Attributes(alignstack=alignstack),))

    def as_integer(self, t: Type) -> Passing:
        return self.coerced(t, t.context.integer(8 * self.contents(t).size))

    def as_fields(self, t: Type) -> Passing:
        """As the fields of its LLVM type, if that is a struct."""
        held = lower(t, self.model)
        if not isinstance(held, StructType):
            return self.coerced(t, held)
        pieces = tuple(map(Piece, held.body, self.model.layout.struct_layout(held).offsets))
        return Passing(t, "pieces" if pieces else "ignored", pieces)

    def reference(self, t: Type) -> Passing:
        return Passing(t, "reference", (Piece(t.context.ptr),))

    def sret(self, t: Type) -> Passing:
        attributes = Attributes(sret=_in_attribute(t, self.model), align=self.contents(t).align)
        return Passing(t, "reference", (Piece(t.context.ptr),), (attributes,))

    def byval(self, t: Type, align: int) -> Passing:
        attributes = Attributes(byval=_in_attribute(t, self.model), align=align)
        return Passing(t, "byval", (Piece(t.context.ptr),), (attributes,))


@memoized
def _in_attribute(t: Type, model: DataModel) -> Type:
    """A struct with no name can take exponentially long to spell, and only its size counts."""
    held = lower(t, model)
    is_named = isinstance(held, StructType) and held.is_identified
    if is_named or len(f"{held:.{_LONGEST_SPELLING}}") < _LONGEST_SPELLING:
        return held
    return t.context.array(t.context.i8, contents(t, model).size)


@memoized
def in_register(scalar: Type, model: DataModel) -> Type:
    """Its LLVM type in a register. A scalar that C lacks is refused: no rule says where it goes."""
    context, held = scalar.context, lower(scalar, model)
    if contents(scalar, model).category == "boolean" and held is context.i8:
        return context.i1
    known = ["i8", "i16", "i32", "i64", "float", "double"]
    known += ["half"] * model.has_float16 + ["bfloat"] * model.has_bfloat16
    if isinstance(held, VectorType):
        if str(held.element) in known:
            return held
    elif str(held) in [
        *known,
        *["ptr", model.long_double, *["i128"] * model.has_int128, *["fp128"] * model.has_float128],
    ]:
        return held
    raise UnsupportedTypeError(
        f"{scalar:.80} is none of the C scalars and vectors that are known for {model.triple}, so "
        "it has no rule for its registers; pass a pointer, or use a type that C has"
    )
