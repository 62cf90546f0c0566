"""Nodes that hold themselves by value: MLIR lets such a struct be built, and LLVM refuses it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from typestore.engine.memos import Memo
from typestore.engine.states import BY_CONTENT
from typestore.errors import UnsupportedTypeError
from typestore.support.traversal import cycles, shortest_cycle
from typestore.types.node import Node, contained
from typestore.types.paths import chain
from typestore.types.spelling import brief
from typestore.types.types import Type

_HOLDS_NO_CYCLE: Memo[Node, bool] = Memo("holds no cycle")


def to_blame(group: list[Any]) -> Any:
    """Of a group that `cycles` found, the first node whose body closes the cycle."""
    return next((node for node in group if node._keying != BY_CONTENT), group[0])


def describe_cycle(
    start: Node, group: list[Any], successors: Callable[[Any], Iterable[Any]] = contained
) -> str:
    """The message for one node in a group that `cycles` found."""
    way = shortest_cycle(start, group, successors)
    if not isinstance(start, Type):
        return f"{start!r} holds itself by value ({chain(way, repr)}); use a pointer type"
    named = [node for node in way if node._keying != BY_CONTENT]
    return (
        f"{brief(start)} holds itself by value ({chain(named, brief)}); "
        "break the cycle with a pointer"
    )


def refuse_self_holders(types: Sequence[Type]) -> None:
    """Raises UnsupportedTypeError if one of these is, or holds, a type that holds itself."""
    if not types:
        return
    context = types[0].context
    with context._lock:
        sound = _HOLDS_NO_CYCLE.of(context)
        met: dict[Node, bool] = {}

        def unsearched(node: Node) -> Sequence[Node]:
            met[node] = True
            return () if node in sound else contained(node)

        roots: Sequence[Node] = types
        for group in cycles(roots, unsearched):
            raise UnsupportedTypeError(describe_cycle(to_blame(group), group))
        _HOLDS_NO_CYCLE.keep(context, met, contained)
