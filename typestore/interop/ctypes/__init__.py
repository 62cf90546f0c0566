"""Types to and from `ctypes`, with LLVM's sizes and offsets for this machine, or not at all."""

from typestore.interop.ctypes.exporting import to_ctypes
from typestore.interop.ctypes.importing import from_ctypes

__all__ = ["from_ctypes", "to_ctypes"]
