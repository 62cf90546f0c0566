"""Turns a C value into the LLVM values that a `Passing` describes, and back.

The caller sends the arguments and receives the result, and the callee does the opposite.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import gcd
from typing import Any

from typestore.c import Abi, Call, Passing
from typestore.c.calls import operands
from typestore.c.passing import stack_align
from typestore.interop.llvmlite.exporting import to_llvmlite
from typestore.interop.llvmlite.memory import Memory
from typestore.layout.data_layout import DataLayout

_NO_LAYOUT = DataLayout("")


def operand_attributes(call: Call) -> list[list[str]]:
    """The attributes of each LLVM argument, from the result's address on."""
    abi = Abi.for_target(call.triple)
    return [_attributes(abi, it) for _, it in operands(call.result, call.arguments)]


def _attributes(abi: Abi, passing: Passing) -> list[str]:
    """`byval` and `sret` take their size from a type, which without a layout may be too small."""
    found, t = list(passing.attributes), passing.type
    is_typed = bool(found) and found[0].startswith(("sret(", "byval("))
    if is_typed and _NO_LAYOUT.alloc_size(abi.lower(t)) != abi.size_of(t):
        found[0] = f"{found[0].partition('(')[0]}([{abi.size_of(t)} x i8])"
    return found


def send(memory: Memory, passing: Passing, value: Any) -> list[Any]:
    """One LLVM value for each piece."""
    builder, t = memory.builder, passing.type
    if passing.mode == "ignored":
        return []
    if passing.mode == "value":
        return [memory.in_register(value, t)]
    if passing.mode == "pieces":
        copy = memory.bytes_slot(_extent(memory, passing))
        memory.write(value, t, copy)
        context = builder.module.context
        return [
            memory.load(copy, offset, to_llvmlite(held, context), gcd(copy.align, offset))
            for held, offset in passing.pieces
        ]
    # LLVM copies a "byval" too, but only from an aligned address, which the user's may not be.
    copy = memory.slot(t)
    copy.align = max(copy.align, 8)
    memory.write(value, t, copy)
    return [copy]


def receive(memory: Memory, passing: Passing, pieces: Sequence[Any]) -> Any:
    """The C value that these LLVM values stand for."""
    t = passing.type
    if passing.mode == "value":
        return memory.resized(pieces[0], memory.type_of(t)) if memory.is_bool(t) else pieces[0]
    if passing.mode == "ignored":
        return memory.slot(t)
    stored = pieces[0]
    if passing.mode == "pieces":
        stored = memory.bytes_slot(_extent(memory, passing))
        for value, (_, offset) in zip(pieces, passing.pieces, strict=True):
            memory.store(value, stored, offset, gcd(stored.align, offset))
    elif passing.mode == "reference" or stack_align(passing) >= memory.layout.abi_align(t):
        return memory.read(t, stored)
    # A 32-bit stack may not give a "byval" the alignment of its type, so that is copied too.
    if not memory.is_held_by_address(t):
        return memory.read(t, stored)
    slot = memory.slot(t)
    memory.write(stored, t, slot)
    return slot


def _extent(memory: Memory, passing: Passing) -> int:
    """The bytes that the value and its pieces cover. A piece may reach past the value's end."""
    ends = [offset + memory.layout.store_size(held) for held, offset in passing.pieces]
    return max(memory.layout.alloc_size(passing.type), *ends)
