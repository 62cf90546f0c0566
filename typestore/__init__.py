"""The type layer of LLVM and MLIR: a context that makes each type once, and what stands on it."""

from typestore import stamp as _stamp

_stamp.refuse_stale_build(__path__[0])

from typestore.core import context as _context
from typestore.core.context import Context
from typestore.core.keys import StructKey
from typestore.core.structs import StructState, StructType
from typestore.core.types import (
    ArrayType,
    FloatType,
    FunctionType,
    IntegerType,
    PointerType,
    SpecialType,
    TargetType,
    Type,
    VectorType,
)
from typestore.errors import (
    ArchiveError,
    ContextMismatchError,
    InvalidIndexError,
    InvalidTypeError,
    LimitError,
    LinkError,
    ParseError,
    RedefinitionError,
    TypeStoreError,
    UnsizedTypeError,
    UnsupportedTypeError,
)

__version__ = "0.1.0"

COMPILED: bool = _context.__file__.endswith(_stamp.SUFFIX)
"""Whether the compiled core is loaded."""

__all__ = [
    "COMPILED",
    "ArchiveError",
    "ArrayType",
    "Context",
    "ContextMismatchError",
    "FloatType",
    "FunctionType",
    "IntegerType",
    "InvalidIndexError",
    "InvalidTypeError",
    "LimitError",
    "LinkError",
    "ParseError",
    "PointerType",
    "RedefinitionError",
    "SpecialType",
    "StructKey",
    "StructState",
    "StructType",
    "TargetType",
    "Type",
    "TypeStoreError",
    "UnsizedTypeError",
    "UnsupportedTypeError",
    "VectorType",
]
