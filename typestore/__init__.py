"""The type layer of LLVM and MLIR: a context that makes each type once, and what stands on it."""

from typestore import stamp as _stamp

_stamp.refuse_stale_build(__path__[0])

from typestore import pickling as _pickling
from typestore.core import context as _context
from typestore.core.context import Context
from typestore.core.fields import Field
from typestore.core.keys import StructKey
from typestore.core.states import StructState
from typestore.core.structs import StructType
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

# These load on first use, which keeps `import typestore` quick.
_MODULE_OF = {
    "DataLayout": "layout.data_layout",
    "StructLayout": "layout.data_layout",
    "indexed_type": "layout.indexing",
    "StructBuilder": "builder",
    "LinkResult": "graph.linking",
    "link": "graph.linking",
    "link_files": "formats.linking",
    "LayoutPicture": "formats.picture",
    "draw_layout": "formats.picture",
    "Problem": "graph.verifying",
    "verify": "graph.verifying",
    "equivalent": "graph.comparing",
    "fingerprint": "graph.comparing",
    "replace": "graph.replacing",
    "walk": "graph.walking",
}

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typestore.builder import StructBuilder
    from typestore.formats.linking import link_files
    from typestore.formats.picture import LayoutPicture, draw_layout
    from typestore.graph.comparing import equivalent, fingerprint
    from typestore.graph.linking import LinkResult, link
    from typestore.graph.replacing import replace
    from typestore.graph.verifying import Problem, verify
    from typestore.graph.walking import walk
    from typestore.layout.data_layout import DataLayout, StructLayout
    from typestore.layout.indexing import indexed_type
else:

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'typestore' has no attribute {name!r}")
        module = __import__(f"typestore.{_MODULE_OF[name]}", fromlist=[name])
        return globals().setdefault(name, getattr(module, name))

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]


del TYPE_CHECKING
_pickling.register()

__version__ = "0.1.0"

COMPILED: bool = _context.__file__.endswith(_stamp.SUFFIX)
"""Whether the compiled core is loaded."""

__all__ = [
    "COMPILED",
    "ArchiveError",
    "ArrayType",
    "Context",
    "ContextMismatchError",
    "DataLayout",
    "Field",
    "FloatType",
    "FunctionType",
    "IntegerType",
    "InvalidIndexError",
    "InvalidTypeError",
    "LayoutPicture",
    "LimitError",
    "LinkError",
    "LinkResult",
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
    "TypeStoreError",
    "UnsizedTypeError",
    "UnsupportedTypeError",
    "VectorType",
    "draw_layout",
    "equivalent",
    "fingerprint",
    "indexed_type",
    "link",
    "link_files",
    "replace",
    "verify",
    "walk",
]
