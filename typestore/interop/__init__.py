"""Conversions to and from llvmlite, ctypes, numpy and clang. Each imports only its library."""

__all__ = ["clang", "ctypes", "llvmlite", "numpy"]
