"""Where a struct stands. Storage holds a plain number, which compiled code reads in one step."""

from enum import Enum


class StructState(Enum):
    """A struct leaves DECLARED at most once, and never leaves the other two."""

    DECLARED = 0
    DEFINED = 1
    OPAQUE = 2


DECLARED, DEFINED, OPAQUE = (state.value for state in StructState)
