"""Walks over graphs. Each visits a node once and keeps its own stack, so depth costs nothing."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import TypeVar

    N = TypeVar("N")


def postorder(roots: Iterable[N], successors: Callable[[N], Iterable[N]]) -> Iterator[N]:
    """Each reachable node once, after its successors wherever no cycle forbids it."""
    seen: set[N] = set()
    path: list[N] = []
    unvisited = [iter(roots)]
    while unvisited:
        for node in unvisited[-1]:
            if node not in seen:
                seen.add(node)
                following = successors(node)
                if following:
                    path.append(node)
                    unvisited.append(iter(following))
                    break
                yield node
        else:
            unvisited.pop()
            if path:
                yield path.pop()


def cycles(roots: Iterable[N], successors: Callable[[N], Iterable[N]]) -> Iterator[list[N]]:
    """Each largest group of nodes that all reach each other, and themselves.

    This is Gabow's path-based search for strongly connected components. A group comes after the
    groups that it reaches, and starts with the first of its nodes that the search met.
    """
    finished = -1
    place: dict[N, int] = {}  # in `open_nodes`
    open_nodes: list[N] = []
    starts: list[int] = []  # of the groups in `open_nodes` that are not yet known to be one
    revisited: set[N] = set()
    path: list[N] = []
    unvisited = [iter(roots)]
    while unvisited:
        for node in unvisited[-1]:
            at = place.get(node)
            if at is None:
                following = successors(node)
                if not following:
                    place[node] = finished
                    continue
                place[node] = len(open_nodes)
                starts.append(len(open_nodes))
                open_nodes.append(node)
                path.append(node)
                unvisited.append(iter(following))
                break
            if at != finished:
                revisited.add(node)
                while starts[-1] > at:
                    starts.pop()
        else:
            unvisited.pop()
            if path and place[path.pop()] == starts[-1]:
                start = starts.pop()
                group = open_nodes[start:]
                del open_nodes[start:]
                for member in group:
                    place[member] = finished
                if group[0] in revisited:
                    yield group


def shortest_cycle(start: N, group: list[N], successors: Callable[[N], Iterable[N]]) -> list[N]:
    """A shortest way from `start` back to it, both ends included, within a group of `cycles`."""
    members = set(group)
    came_from: dict[N, N] = {}
    frontier = [start]
    for node in frontier:
        for following in successors(node):
            if following in members and following not in came_from:
                came_from[following] = node
                frontier.append(following)
        if start in came_from:
            break
    way = [start, came_from[start]]
    while way[-1] != start:
        way.append(came_from[way[-1]])
    return way[::-1]
