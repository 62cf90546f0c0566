"""Conversions to and from llvmlite, ctypes and numpy. Each module imports only its own library."""
