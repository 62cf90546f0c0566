"""What LLVM 22 knows about particular `target("...")` types, by their names."""

from __future__ import annotations

from typing import NamedTuple

from typestore.errors import InvalidTypeError
from typestore.types.node import Node

VECTOR_ELEMENT_NAME = "llvm.test.vectorelement"

_PARAMETER_COUNTS = {
    "aarch64.svcount": (0, 0),
    "amdgcn.named.barrier": (0, 1),
    "riscv.vector.tuple": (1, 1),
}


class StandIn(NamedTuple):
    """The type that a target type is laid out as: `length` integers of `width` bits.

    `form` is "integer", "array", "vector", "scalable" (a vector), or "pointer" for a `ptr`.
    It is described, not made, so that asking for a size adds no type to the context.
    """

    form: str
    length: int
    width: int


def check_parameter_counts(name: str, types: int, integers: int) -> None:
    expected = _PARAMETER_COUNTS.get(name, (types, integers))
    if expected != (types, integers):
        raise InvalidTypeError(
            f'target("{name}") takes {expected[0]} type and {expected[1]} integer parameters, '
            f"not {types} and {integers}"
        )


def stand_in(of: Node) -> StandIn | None:
    """How a target type is laid out, or None if it has no size.

    Where LLVM would read a parameter that is not there, the type has no size.
    """
    _, name, *integers = of._shape()
    if name in ("spirv.IntegralConstant", "spirv.Literal"):
        return None
    if name == "spirv.Type":
        if len(integers) < 3:
            return None
        size, width = integers[1:3]
        if size and width:
            return StandIn("array", size * 8 % 2**32 // width, width)
        return StandIn("integer", 1, 32)
    if name in ("spirv.Padding", "dx.Padding"):
        return StandIn("array", integers[0], 8) if integers else None
    if name.startswith(("spirv.", "dx.")):
        return StandIn("pointer", 1, 0)
    if name == "aarch64.svcount":
        return StandIn("scalable", 16, 1)
    if name == "riscv.vector.tuple":
        field = of._children[0]._shape()
        count = max(field[1], 8) * integers[0] % 2**32 if field[0] == "vector" else 0
        return StandIn("scalable", count, 8) if count else None
    if name == "amdgcn.named.barrier":
        return StandIn("vector", 4, 32)
    return StandIn("integer", 1, 32) if name == VECTOR_ELEMENT_NAME else None
