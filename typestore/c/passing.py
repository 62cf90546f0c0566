"""How one value is passed: the description that every calling convention produces."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

import typestore as ts


class Piece(NamedTuple):
    """One LLVM value, and the byte offset in the C value that it is loaded from."""

    type: ts.Type
    offset: int = 0


@dataclass(frozen=True, slots=True)
class Passing:
    """How an argument or a result travels. `mode` is one of these:

    - "ignored": nothing is passed.
    - "value": a number or a pointer, as itself. A `_Bool` is an `i1`.
    - "pieces": its bytes, loaded as `pieces`. A piece may reach past the end of the value.
    - "reference": the address of a copy that the caller makes, or of room for the result.
    - "byval": its address, from which LLVM copies it to the stack.
    """

    type: ts.Type
    mode: Literal["ignored", "value", "pieces", "reference", "byval"]
    pieces: tuple[Piece, ...] = ()
    """The LLVM values that stand for it. For "reference" and "byval", one `ptr`."""
    attributes: tuple[str, ...] = ()
    """The LLVM attributes of each piece, such as `signext`."""


def stack_align(byval: Passing) -> int:
    """The alignment of the copy that LLVM makes."""
    return int(byval.attributes[1].removeprefix("align "))
