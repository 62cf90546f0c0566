"""C's types, with the layouts and the calling conventions that clang 22 gives them.

This package uses only typestore's public names, as a package of your own would.
"""

from typestore.c import source as _source
from typestore.c.abi import Abi
from typestore.c.calls import Call
from typestore.c.passing import Passing, Piece
from typestore.c.types import Array, CType, Function, Member, Pointer, Record, Scalar

_source.register_printer()

__all__ = [
    "Abi",
    "Array",
    "CType",
    "Call",
    "Function",
    "Member",
    "Passing",
    "Piece",
    "Pointer",
    "Record",
    "Scalar",
]
