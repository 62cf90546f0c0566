"""How one value is passed: the description that every calling convention produces."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

from typestore.layout.scalars import wrapped
from typestore.types.types import IntegerType, Type


class Piece(NamedTuple):
    """One LLVM value, and the byte offset in the C value that it is loaded from."""

    type: Type
    offset: int = 0


class Attributes(NamedTuple):
    """The LLVM attributes of one piece, each under its name in LLVM."""

    extension: Literal["signext", "zeroext"] | None = None
    nonnull: bool = False
    byval: Type | None = None
    sret: Type | None = None
    align: int | None = None
    alignstack: int | None = None
    range: tuple[int, int] | None = None
    """The first and the last value that an integer may have. It wraps if the last is lower."""
    inreg: bool = False
    noalias: bool = False

    def spelled(self, piece: Type) -> tuple[str, ...]:
        """As LLVM prints them on a value of this type.

        >>> Attributes("zeroext", range=(1, 255)).spelled(Context().i8)
        ('zeroext', 'range(i8 1, 0)')
        """
        words = ["inreg"] * self.inreg + ["noalias"] * self.noalias + ["nonnull"] * self.nonnull
        if self.extension:
            words.append(self.extension)
        if self.byval is not None:
            words.append(f"byval({self.byval})")
        if self.sret is not None:
            words.append(f"sret({self.sret})")
        if self.align:
            words.append(f"align {self.align}")
        if self.alignstack:
            words.append(f"alignstack({self.alignstack})")
        if self.range and isinstance(piece, IntegerType):
            first, last = self.range
            start, end = wrapped(first, piece.width, True), wrapped(last + 1, piece.width, True)
            if start != end:  # LLVM has no spelling for the range of all values.
                words.append(f"range({piece} {start}, {end})")
        return tuple(words)


NO_ATTRIBUTES = Attributes()


@dataclass(frozen=True)
class Passing:
    """How an argument or a result travels. `mode` is one of these:

    - "ignored": nothing is passed.
    - "value": a number, a pointer or a vector, as itself. A `_Bool` is an `i1`.
    - "pieces": its bytes, loaded as `pieces`. A piece may reach past the end of the value.
    - "reference": the address of a copy that the caller makes, or of room for the result.
    - "byval": its address, from which LLVM copies it to the stack.
    """

    type: Type
    mode: Literal["ignored", "value", "pieces", "reference", "byval"]
    pieces: tuple[Piece, ...] = ()
    """The LLVM values that stand for it. For "reference" and "byval", one `ptr`."""
    piece_attributes: tuple[Attributes, ...] = ()
    """The attributes of each piece. Left out, no piece has any."""

    def __post_init__(self) -> None:
        if not self.piece_attributes:
            object.__setattr__(self, "piece_attributes", (NO_ATTRIBUTES,) * len(self.pieces))

    @property
    def attributes(self) -> tuple[str, ...]:
        """The LLVM attributes that every piece has, such as `signext`. In C, no piece has more."""
        first, *others = [it.spelled(t) for t, it in self.operands] or [()]
        return tuple([word for word in first if all(word in it for it in others)])

    @property
    def operands(self) -> list[tuple[Type, Attributes]]:
        """The type and the attributes of each piece."""
        return [(it.type, own) for it, own in zip(self.pieces, self.piece_attributes, strict=True)]
