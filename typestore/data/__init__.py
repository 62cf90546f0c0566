"""What a language's types lower to, and how its functions call each other. See docs/layout.md."""

from typestore.data.calls import lower_call
from typestore.data.types import Enum, Int, Matrix, Ref, Struct, Union, Vector

__all__ = ["Enum", "Int", "Matrix", "Ref", "Struct", "Union", "Vector", "lower_call"]
