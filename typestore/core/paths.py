"""Ways through a type, put into words for error messages."""

from __future__ import annotations

from typestore.core.spelling import brief

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import TypeVar

    from typestore.core.types import Type

    T = TypeVar("T")

_STEPS_AT_EACH_END = 6


def chain(steps: Sequence[T], show: Callable[[T], str]) -> str:
    """The steps with arrows between them, less the middle of a long chain."""
    head, rest = steps[:_STEPS_AT_EACH_END], steps[_STEPS_AT_EACH_END:]
    left_out = len(rest) - _STEPS_AT_EACH_END
    middle = [f"({left_out:,} more)"] if left_out > 0 else []
    return " → ".join([*map(show, head), *middle, *map(show, rest[-_STEPS_AT_EACH_END:])])


def path_to(roots: Iterable[Type], goal: Type, successors: Callable[[Type], Iterable[Type]]) -> str:
    """A shortest way, such as `%Outer field 2 → [4 x %Handle] element → %Handle`."""
    came_from: dict[Type, tuple[Type, int | None]] = {}
    frontier = list(roots)
    starts = set(frontier)
    for node in frontier:
        if node is goal:
            break
        for position, child in enumerate(successors(node)):
            if child not in starts and child not in came_from:
                came_from[child] = (node, position)
                frontier.append(child)
    steps: list[tuple[Type, int | None]] = [(goal, None)]
    while steps[-1][0] in came_from:
        steps.append(came_from[steps[-1][0]])
    return chain(steps[::-1], _show_step)


def _show_step(step: tuple[Type, int | None]) -> str:
    node, position = step
    if position is None:
        return brief(node)
    match node._shape()[0]:
        case "array" | "vector":
            place = "element"
        case "pointer":
            place = "pointee"
        case "function":
            place = f"parameter {position - 1}" if position else "result"
        case "target":
            place = f"parameter {position}"
        case _:
            place = f"field {position}"
    return f"{brief(node, 60)} {place}"
