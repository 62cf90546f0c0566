"""Groups the nodes of a graph that no walk can tell apart."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from typestore.support.refinement import Groups, refine

N = TypeVar("N", bound=Hashable)


def partition(
    roots: Iterable[N], describe: Callable[[N], tuple[Hashable, Sequence[N]]]
) -> dict[N, int]:
    """Gives each reachable node a class: two share one exactly when they unfold to the same tree.

    `describe` gives a node's label and its children, in order. A node that reaches no cycle is
    classed by one lookup, after its children. Only the others need refinement. The result lists
    the roots first.
    """
    nodes = list(dict.fromkeys(roots))
    number = dict(zip(nodes, range(len(nodes)), strict=True))
    by_label: dict[Hashable, int] = {}
    labels: list[int] = []
    # The children of node `n` are `children[starts[n] : starts[n + 1]]`.
    starts = [0]
    children: list[int] = []
    for node in nodes:
        label, parts = describe(node)
        labels.append(by_label.setdefault(label, len(by_label)))
        for part in parts:
            found = number.setdefault(part, len(nodes))
            if found == len(nodes):
                nodes.append(part)
            children.append(found)
        starts.append(len(children))
    # To fill the same dict again is quicker than to grow another.
    number.update(zip(nodes, _classes(labels, starts, children), strict=True))
    return number


def _classes(labels: list[int], starts: list[int], children: list[int]) -> list[int]:
    # A node's class is unknown, -1, until those of its children are known.
    known = [-1] * len(labels)
    by_content: dict[tuple[int, ...], int] = {}
    for node in _reaching_no_cycle(starts, children):
        content = _content(labels[node], children[starts[node] : starts[node + 1]], known)
        known[node] = by_content.setdefault(content, len(by_content))
    classes = list(known)
    parents: list[int] = []
    positions: list[int] = []
    unknown_children: list[int] = []
    for node in range(len(labels)):
        if known[node] < 0:
            parts = children[starts[node] : starts[node + 1]]
            content = _content(labels[node], parts, known)
            classes[node] = by_content.setdefault(content, len(by_content))
            for position in range(len(parts)):
                if known[parts[position]] < 0:
                    parents.append(node)
                    positions.append(position)
                    unknown_children.append(parts[position])
    return refine(classes, parents, positions, unknown_children) if parents else classes


def _content(label: int, parts: list[int], known: list[int]) -> tuple[int, ...]:
    content = [label]
    for part in parts:
        content.append(known[part])
    return tuple(content)


def _reaching_no_cycle(starts: list[int], children: list[int]) -> list[int]:
    """These nodes, children first."""
    parents: list[int] = []
    waiting: list[int] = []
    ready: list[int] = []
    for node in range(len(starts) - 1):
        count = starts[node + 1] - starts[node]
        waiting.append(count)
        parents += [node] * count
        if not count:
            ready.append(node)
    incoming = Groups(children, len(waiting))
    for node in ready:
        for at in range(incoming.first[node], incoming.end[node]):
            parent = parents[incoming.members[at]]
            waiting[parent] -= 1
            if not waiting[parent]:
                ready.append(parent)
    return ready
