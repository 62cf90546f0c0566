"""Walks over graphs. Each visits a node once and keeps its own stack, so depth costs nothing."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from itertools import chain
from operator import attrgetter
from typing import Any, TypeVar

N = TypeVar("N")

# On a stack, this lies above a node whose successors are being visited. An iterator for each level
# would be plainer, but would set the garbage collector off again and again on a deep graph.
_RETURN: Any = object()

# The successors for a walk through everything, pointees too.
children_of: Callable[[Any], tuple[Any, ...]] = attrgetter("children")


def postorder(roots: Iterable[N], successors: Callable[[N], Sequence[N]]) -> Iterator[N]:
    """Each reachable node once, after its successors wherever no cycle forbids it."""
    seen: set[N] = set()
    pending = list(roots)[::-1]
    while pending:
        node = pending.pop()
        if node is _RETURN:
            yield pending.pop()
        elif node not in seen:
            seen.add(node)
            pending += (node, _RETURN)
            pending += successors(node)[::-1]


def postorder_outside(
    known: Container[N], roots: Iterable[N], successors: Callable[[N], Sequence[N]]
) -> Iterator[N]:
    """As `postorder`, without the known nodes and what only they lead to."""
    met = postorder(roots, lambda node: () if node in known else successors(node))
    return (node for node in met if node not in known)


def postorder_by_id(
    known: Container[int], roots: Iterable[N], successors: Callable[[N], Iterable[N]]
) -> Iterator[N]:
    """As `postorder_outside`, but by `id`, for nodes whose own hash or `==` will not do."""
    nodes: dict[int, N] = {}

    def ids(some: Iterable[N]) -> list[int]:
        return [id(nodes.setdefault(id(it), it)) for it in some]

    met = postorder_outside(known, ids(roots), lambda key: ids(successors(nodes[key])))
    return (nodes[key] for key in met)


def breadth_first(roots: Iterable[N], successors: Callable[[N], Iterable[N]]) -> Iterator[N]:
    """Each reachable node once, nearest first, and as soon as it is met."""
    seen: set[N] = set()
    queue: list[N] = []
    for node in chain(roots, chain.from_iterable(map(successors, queue))):
        if node not in seen:
            seen.add(node)
            queue.append(node)
            yield node


def reaching(
    goals: Iterable[N], way: Iterable[N], successors: Callable[[N], Sequence[N]]
) -> set[N]:
    """The goals, and the nodes of `way` that lead to one without leaving it."""
    # The edges into a node form a chain in two flat lists. A list for each node would keep the
    # garbage collector busy.
    newest: dict[N, int] = {}
    sources: list[N] = []
    earlier: list[int] = []
    for node in way:
        for following in successors(node):
            earlier.append(newest.get(following, -1))
            newest[following] = len(sources)
            sources.append(node)
    found = set(goals)
    pending = list(found)
    while pending:
        edge = newest.get(pending.pop(), -1)
        while edge >= 0:
            if sources[edge] not in found:
                found.add(sources[edge])
                pending.append(sources[edge])
            edge = earlier[edge]
    return found


def cycles(roots: Iterable[N], successors: Callable[[N], Sequence[N]]) -> Iterator[list[N]]:
    """Each largest group of nodes that all reach each other, and themselves.

    This is Gabow's path-based search for strongly connected components. A group comes after the
    groups that it reaches, and starts with the first of its nodes that the search met.
    """
    finished = -1
    place: dict[N, int] = {}  # in `open_nodes`
    open_nodes: list[N] = []
    starts: list[int] = []  # of the groups in `open_nodes` that are not yet known to be one
    revisited: set[N] = set()
    pending = list(roots)[::-1]
    while pending:
        node = pending.pop()
        if node is _RETURN:
            if place[pending.pop()] == starts[-1]:
                group = open_nodes[starts[-1] :]
                del open_nodes[starts.pop() :]
                for member in group:
                    place[member] = finished
                if group[0] in revisited:
                    yield group
        elif node not in place:
            place[node] = len(open_nodes)
            starts.append(len(open_nodes))
            open_nodes.append(node)
            pending += (node, _RETURN)
            pending += successors(node)[::-1]
        elif place[node] != finished:
            revisited.add(node)
            while starts[-1] > place[node]:
                starts.pop()


def shortest_way(roots: Iterable[N], goal: N, successors: Callable[[N], Iterable[N]]) -> list[N]:
    """The nodes from one of the roots to the goal, both ends included."""
    came_from: dict[N, N | None] = dict.fromkeys(roots)
    frontier = list(came_from)
    for node in frontier:
        if goal in came_from:
            break
        for following in successors(node):
            if following not in came_from:
                came_from[following] = node
                frontier.append(following)
    way = [goal]
    while (before := came_from.get(way[-1])) is not None:
        way.append(before)
    return way[::-1]


def shortest_cycle(start: N, group: list[N], successors: Callable[[N], Iterable[N]]) -> list[N]:
    """A shortest way from `start` back to it, both ends included, within a group of `cycles`."""
    members = set(group)

    def within(node: N) -> list[N]:
        return [it for it in successors(node) if it in members]

    return [start, *shortest_way(within(start), start, within)]
