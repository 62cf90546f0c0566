"""What a language's types lower to, and how its functions call each other. See docs/layout.md."""

import typing as _typing

from typestore.data.types import Enum, Int, Matrix, Ref, Struct, Union, Vector

if _typing.TYPE_CHECKING:
    from typestore.data.calls import lower_call
else:

    def __getattr__(name: str) -> object:
        """A call is a `c.Call`, and a program that only lays types out need not load `c`."""
        if name != "lower_call":
            raise AttributeError(f"module 'typestore.data' has no attribute {name!r}")
        from typestore.data.calls import lower_call

        return globals().setdefault(name, lower_call)


__all__ = ["Enum", "Int", "Matrix", "Ref", "Struct", "Union", "Vector", "lower_call"]
