"""C's types, with the layouts and the calling conventions that clang 22 gives them."""

from typestore.c import source as _source
from typestore.c.abi import Abi
from typestore.c.calls import Call
from typestore.c.passing import Passing, Piece
from typestore.c.types import Array, Atomic, CType, Enum, Function, Member, Pointer, Record, Scalar
from typestore.c.writing import format_header

_source.register_printer()

__all__ = [
    "Abi",
    "Array",
    "Atomic",
    "CType",
    "Call",
    "Enum",
    "Function",
    "Member",
    "Passing",
    "Piece",
    "Pointer",
    "Record",
    "Scalar",
    "format_header",
]
