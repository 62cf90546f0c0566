"""Readers and writers: `from typestore.formats import llvm, mlir, spirv, archive`."""

__all__ = ["archive", "llvm", "mlir", "spirv"]
