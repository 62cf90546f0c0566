"""Types to and from `llvmlite.ir`, and a `getelementptr` whose result has the right type."""

from typestore.interop.llvmlite.addressing import gep
from typestore.interop.llvmlite.exporting import to_llvmlite
from typestore.interop.llvmlite.importing import from_llvmlite

__all__ = ["from_llvmlite", "gep", "to_llvmlite"]
