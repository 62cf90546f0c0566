"""C's types, prototypes and constants from its headers, as libclang reads them."""

from typestore.interop.clang.header import Header, parse_header

__all__ = ["Header", "parse_header"]
