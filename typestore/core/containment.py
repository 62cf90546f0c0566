"""Structs that hold themselves: MLIR lets one be built, and LLVM refuses it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from typestore.core.memos import memo_for
from typestore.core.paths import chain
from typestore.core.spelling import brief
from typestore.core.structs import is_identified
from typestore.core.traversal import cycles, shortest_cycle
from typestore.core.types import PointerType, Type
from typestore.errors import UnsupportedTypeError

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence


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


def refuse_self_holders(structs: Sequence[Type]) -> None:
    """Raises UnsupportedTypeError if one of these is, or holds, a struct that holds itself."""
    if not structs:
        return
    context = structs[0].context
    with context._lock:
        sound = memo_for(context, "holds no cycle")
        met: dict[Type, bool] = {}

        def unsearched(node: Type) -> tuple[Type, ...]:
            met[node] = True
            return () if node in sound else contained(node)

        for group in cycles(structs, unsearched):
            raise UnsupportedTypeError(describe_cycle(next(filter(is_identified, group)), group))
        sound.keep(met, contained)
