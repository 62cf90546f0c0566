"""Nodes that hold themselves by value: MLIR lets such a struct be built, and LLVM refuses it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TypeVar

from typestore.engine.states import BY_CONTENT
from typestore.support.traversal import shortest_cycle
from typestore.types.node import Node
from typestore.types.paths import chain
from typestore.types.spelling import brief
from typestore.types.types import Type

N = TypeVar("N", bound=Node)


def to_blame(group: list[N]) -> N:
    """Of a group that `cycles` found, the first node whose body closes the cycle."""
    return next((node for node in group if node._keying != BY_CONTENT), group[0])


def describe_cycle(start: N, group: list[N], successors: Callable[[N], Iterable[N]]) -> str:
    """The message for one node in a group that `cycles` found."""
    way = shortest_cycle(start, group, successors)
    if not isinstance(start, Type):
        return f"{start!r} holds itself by value ({chain(way, repr)}); use a pointer type"
    named = [node for node in way if node._keying != BY_CONTENT]
    return (
        f"{brief(start)} holds itself by value ({chain(named, brief)}); "
        "break the cycle with a pointer"
    )
