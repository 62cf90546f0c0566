"""Debug types as MLIR attributes."""
