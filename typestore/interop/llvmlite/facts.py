"""What a type says of its values, as the metadata of a load. LLVM makes better code from it."""

from __future__ import annotations

from llvmlite import ir

Facts = dict[str, ir.Value]


def pointer_facts(is_nonnull: bool, align: int) -> Facts:
    facts = {"nonnull": _node("")} if is_nonnull else {}
    return facts | {"align": _node(f"i64 {align}")} if align > 1 else facts


def range_facts(first: int, stop: int, bits: int) -> Facts:
    """For an integer that is `first` or one of the following before `stop`. They may wrap."""
    first, stop = first % (1 << bits), stop % (1 << bits)
    return {"range": _node(f"i{bits} {first}, i{bits} {stop}")} if first != stop else {}


def unused_facts(unused: range, bits: int) -> Facts:
    return range_facts(unused.stop, unused.start, bits) if unused and unused.step == 1 else {}


def _node(operands: str) -> ir.Value:
    """It is written in place, so it belongs to no module."""
    return ir.FormattedConstant(ir.MetaDataType(), f"!{{{operands}}}")
