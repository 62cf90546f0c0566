"""What a language's types lower to: integers, references, records, enums and matrices.

This package uses only typestore's public names, as a package of your own would. See docs/layout.md.
"""

from typestore.data.types import Enum, Int, Matrix, Ref, Struct, Union

__all__ = ["Enum", "Int", "Matrix", "Ref", "Struct", "Union"]
