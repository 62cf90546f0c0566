"""The alignment of an address. A `*T` may point into a packed struct, but a `&T` may not."""

from __future__ import annotations

from math import gcd

import typestore as ts
from toy.ssa import Address, Global, Instruction, Value, pointee
from toy.toy_types import category
from typestore import data


def known_align(address: Value, layout: ts.Layout) -> int:
    root, distance = _root_of(address, layout)
    is_slot = isinstance(root, Instruction) and root.op == "alloca"
    if is_slot or isinstance(root, Global) or isinstance(root.type, data.Ref):
        return gcd(distance, _align(root, layout))
    return 1


def is_packed_member(address: Value, layout: ts.Layout) -> bool:
    """Whether it may be misaligned even if the variable or pointer that it starts from is not."""
    root, distance = _root_of(address, layout)
    return gcd(distance, _align(root, layout)) < _align(address, layout)


def _align(address: Value, layout: ts.Layout) -> int:
    held = pointee(address)
    return 1 if category(held, layout) == "unsized" else layout.type_layout(held).align


def _root_of(address: Value, layout: ts.Layout) -> tuple[Value, int]:
    """The outermost value that the address lies in, and a number that divides its offset there."""
    distance = 0
    while True:
        match address:
            case (
                Address(base=base, path=path)
                | Instruction(op="field", operands=[base], detail=path)
            ) if path and category(pointee(base), layout) != "unsized":
                step = layout.type_layout(pointee(base)).member(path).offset_in_bits // 8
            case Instruction(op="element", operands=[base, _]):
                step = layout.alloc_size(pointee(address))
            case _:
                return address, distance
        address, distance = base, gcd(distance, step)
