"""What a language's types lower to: integers with signs, references, structs, unions and enums.

This package uses only typestore's public names, as a package of your own would. See docs/data.md.
"""

from typestore.data.types import Enum, Int, Ref, Struct, Union

__all__ = ["Enum", "Int", "Ref", "Struct", "Union"]
