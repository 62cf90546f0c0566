"""Debug types as LLVM metadata."""
