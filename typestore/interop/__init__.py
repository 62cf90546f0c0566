"""Conversions to and from llvmlite, ctypes and numpy. Each module imports only its own library."""

__all__ = ["ctypes", "llvmlite", "numpy"]
