"""The type layer of LLVM and MLIR: a context that makes each type once, and what stands on it."""

import typing as _typing

from typestore import stamp as _stamp

_stamp.refuse_stale_build(__path__[0])

from typestore import old_names as _old_names
from typestore import pickling as _pickling
from typestore.engine.registry import register_module as _register_module
from typestore.engine.states import StructState
from typestore.errors import (
    ArchiveError,
    ContextMismatchError,
    InvalidIndexError,
    InvalidTypeError,
    InvalidValueError,
    LimitError,
    LinkError,
    ParseError,
    RedefinitionError,
    TypeStoreError,
    UnificationError,
    UnsizedTypeError,
    UnsupportedTypeError,
)
from typestore.types import context as _context
from typestore.types.context import Context
from typestore.types.fields import Field
from typestore.types.keys import StructKey
from typestore.types.node import Node
from typestore.types.structs import StructType
from typestore.types.types import (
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

# These load on first use, which keeps `import typestore` quick.
_MODULE_OF = {
    "DataLayout": "layout.data_layout",
    "BufferLayout": "layout.buffer_layout",
    "StructLayout": "layout.base",
    "Layout": "layout.base",
    "TypeLayout": "description.type_layout",
    "MemberLayout": "description.type_layout",
    "VariantLayout": "description.type_layout",
    "indexed_type": "layout.indexing",
    "parse_triple": "layout.targets.triples",
    "StructBuilder": "types.builder",
    "LinkResult": "graph.linking",
    "link": "graph.linking",
    "link_files": "formats.linking",
    "LayoutPicture": "reports.picture",
    "draw_layout": "reports.picture",
    "Problem": "graph.verifying",
    "verify": "graph.verifying",
    "equivalent": "graph.comparing",
    "fingerprint": "graph.comparing",
    "replace": "graph.replacing",
    "substitute": "graph.replacing",
    "unify": "graph.unifying",
    "walk": "graph.walking",
}

if _typing.TYPE_CHECKING:
    from typestore.description.type_layout import MemberLayout, TypeLayout, VariantLayout
    from typestore.formats.linking import link_files
    from typestore.graph.comparing import equivalent, fingerprint
    from typestore.graph.linking import LinkResult, link
    from typestore.graph.replacing import replace, substitute
    from typestore.graph.unifying import unify
    from typestore.graph.verifying import Problem, verify
    from typestore.graph.walking import walk
    from typestore.layout.base import Layout, StructLayout
    from typestore.layout.buffer_layout import BufferLayout
    from typestore.layout.data_layout import DataLayout
    from typestore.layout.indexing import indexed_type
    from typestore.layout.targets.triples import parse_triple
    from typestore.reports.picture import LayoutPicture, draw_layout
    from typestore.types.builder import StructBuilder
else:

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'typestore' has no attribute {name!r}")
        module = __import__(f"typestore.{_MODULE_OF[name]}", fromlist=[name])
        return globals().setdefault(name, getattr(module, name))

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]


_pickling.register()
_old_names.install()
_register_module("debug", "typestore.debuginfo.nodes")
for _kind in ("int", "ref", "struct", "union", "enum", "vector", "matrix"):
    _register_module(f"data.{_kind}", "typestore.data")
for _kind in ("scalar", "pointer", "array", "function", "record", "enum", "atomic"):
    _register_module(f"c.{_kind}", "typestore.c")

__version__ = "0.1.0"

COMPILED: bool = _context.__file__.endswith(_stamp.SUFFIX)
"""Whether the compiled core is loaded."""

__all__ = [
    "COMPILED",
    "ArchiveError",
    "ArrayType",
    "BufferLayout",
    "Context",
    "ContextMismatchError",
    "DataLayout",
    "Field",
    "FloatType",
    "FunctionType",
    "IntegerType",
    "InvalidIndexError",
    "InvalidTypeError",
    "InvalidValueError",
    "Layout",
    "LayoutPicture",
    "LimitError",
    "LinkError",
    "LinkResult",
    "MemberLayout",
    "Node",
    "ParseError",
    "PointerType",
    "Problem",
    "RedefinitionError",
    "SpecialType",
    "StructBuilder",
    "StructKey",
    "StructLayout",
    "StructState",
    "StructType",
    "TargetType",
    "Type",
    "TypeLayout",
    "TypeStoreError",
    "UnificationError",
    "UnsizedTypeError",
    "UnsupportedTypeError",
    "VariantLayout",
    "VectorType",
    "draw_layout",
    "equivalent",
    "fingerprint",
    "indexed_type",
    "link",
    "link_files",
    "parse_triple",
    "replace",
    "substitute",
    "unify",
    "verify",
    "walk",
]
