"""Ways through a type, put into words for error messages."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeVar

from typestore.support.traversal import shortest_way
from typestore.types.node import Node
from typestore.types.spelling import brief

T = TypeVar("T")
N = TypeVar("N", bound=Node)

_STEPS_AT_EACH_END = 6


class Way(NamedTuple):
    """A way to a node. It keeps only the steps that are shown, so each node can have its own."""

    steps: tuple[tuple[Node, int | str | None], ...]
    dropped: int = 0

    @staticmethod
    def at(node: Node) -> Way:
        return Way(((node, None),))

    def entered_from(self, node: Node, position: int | str | None) -> Way:
        steps = ((node, position), *self.steps)
        if len(steps) <= 2 * _STEPS_AT_EACH_END:
            return Way(steps)
        return Way(steps[:_STEPS_AT_EACH_END] + steps[-_STEPS_AT_EACH_END:], self.dropped + 1)

    def __str__(self) -> str:
        return chain(self.steps, _show_step, self.dropped)


def chain(steps: Sequence[T], show: Callable[[T], str], dropped: int = 0) -> str:
    """The steps with arrows between them, less the middle of a long chain."""
    head, rest = steps[:_STEPS_AT_EACH_END], steps[_STEPS_AT_EACH_END:]
    left_out = len(rest) - _STEPS_AT_EACH_END + dropped
    middle = [f"({left_out:,} more)"] if left_out > 0 else []
    return " → ".join([*map(show, head), *middle, *map(show, rest[-_STEPS_AT_EACH_END:])])


def path_to(roots: Iterable[N], goal: N, successors: Callable[[N], Sequence[N]]) -> str:
    """A shortest way, such as `%Outer field 2 → [4 x %Handle] element → %Handle`."""
    way = shortest_way(roots, goal, successors)
    steps = [(node, successors(node).index(child)) for node, child in pairwise(way)]
    return chain([*steps, (goal, None)], _show_step)


def _show_step(step: tuple[Node, int | str | None]) -> str:
    node, place = step
    if place is None:
        return brief(node)
    return f"{brief(node, 60)} {place if isinstance(place, str) else node._place(place)}"
