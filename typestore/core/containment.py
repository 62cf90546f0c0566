"""Structs that hold themselves: MLIR lets one be built, and LLVM refuses it."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeGuard

from typestore.core.paths import chain
from typestore.core.spelling import brief
from typestore.core.structs import StructType
from typestore.core.traversal import shortest_cycle
from typestore.core.types import PointerType, Type

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable


def is_identified(node: object) -> TypeGuard[StructType]:
    return isinstance(node, StructType) and node._name is not None


def contained(node: Type) -> tuple[Type, ...]:
    """The children that LLVM follows in its search for a cycle: all but a pointee."""
    return () if isinstance(node, PointerType) else node._children


def describe_cycle(
    struct: Type, group: list[Type], successors: Callable[[Type], Iterable[Type]] = contained
) -> str:
    """The message for one struct in a group that `cycles` found."""
    way = [node for node in shortest_cycle(struct, group, successors) if is_identified(node)]
    return (
        f"{brief(struct)} holds itself by value ({chain(way, brief)}); "
        "break the cycle with a pointer"
    )
