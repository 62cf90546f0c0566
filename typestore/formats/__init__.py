"""Readers and writers: `from typestore.formats import llvm, mlir, spirv, archive`."""
