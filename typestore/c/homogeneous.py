"""Records of floats or vectors that are all alike, which Arm and PowerPC keep in such registers."""

from __future__ import annotations

from typing import NamedTuple

from typestore.c.contents import contents, is_empty
from typestore.c.convention import in_register
from typestore.c.data_models import DataModel
from typestore.c.lowering import lower
from typestore.kinds import memoized
from typestore.types.types import Type, VectorType


class Homogeneous(NamedTuple):
    """`base` is the first one's LLVM type, and `size` is its size."""

    base: Type
    size: int
    number: int
    has_zero_width: bool = False
    """Whether there is a bit-field of no width among them."""

    @property
    def is_vector(self) -> bool:
        return isinstance(self.base, VectorType)

    def as_array(self) -> Type:
        return self.base.context.array(self.base, self.number)


def homogeneous(t: Type, model: DataModel, most: int = 4) -> Homogeneous | None:
    """What it consists of, if that is up to so many floats, or vectors, of one size."""
    found = _alike(t, model)
    if found is None or found.number > most:
        return None
    in_register(found.base, model)
    return found


@memoized
def _alike(t: Type, model: DataModel) -> Homogeneous | None:
    found = contents(t, model)
    if found.category in ("float", "vector", "opaque"):
        held = lower(t, model)
        if isinstance(held, VectorType):  # One of three elements counts as one of four.
            held = t.context.vector(held.element, 1 << (held.count - 1).bit_length())
        return Homogeneous(held, found.size, 1)
    parts = []
    if found.element is not None:
        part = _alike(found.element, model)
        parts.append(part and part._replace(number=part.number * (found.count or 0)))
    for member in found.members:
        if _has_no_elements(member.type, model):
            return None
        if (member.size_in_bits or not member.is_bit_field) and not is_empty(member.type, model):
            parts.append(_alike(member.type, model))
    alike = [it for it in parts if it and it.number]
    if len(alike) != len(parts) or len({(it.is_vector, it.size) for it in alike}) != 1:
        return None
    number = (max if found.category == "union" else sum)([it.number for it in alike])
    has_zero_width = any(it.is_padding for it in found.members)
    has_zero_width |= any(it.has_zero_width for it in alike)
    base, size, *_ = alike[0]
    return Homogeneous(base, size, number, has_zero_width) if number * size == found.size else None


def _has_no_elements(t: Type, model: DataModel) -> bool:
    found = contents(t, model)
    while found.element is not None and found.count:
        found = contents(found.element, model)
    return found.category == "array"
