"""Groups the nodes of a graph that no walk can tell apart."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

N = TypeVar("N", bound=Hashable)


def partition(
    roots: Iterable[N], describe: Callable[[N], tuple[Hashable, Sequence[N]]]
) -> dict[N, int]:
    """Gives each reachable node a class: two share one exactly when they unfold to the same tree.

    `describe` gives a node's label and its children, in order. This is Hopcroft's refinement.
    It starts from the labels, and splits a class whenever its nodes disagree on which of their
    children lie in some other class. The largest piece of a split need not be used to split
    others, so each node takes part O(log n) times and the whole costs O(edges * log n).
    """
    nodes = list(dict.fromkeys(roots))
    number = {node: at for at, node in enumerate(nodes)}
    # For each node, its parents and its positions in them, in turns.
    uses: list[list[int]] = [[] for _ in nodes]
    class_of: list[int] = []
    members: list[set[int]] = []
    by_label: dict[Hashable, int] = {}
    for at, node in enumerate(nodes):
        label, children = describe(node)
        first = by_label.setdefault((label, len(children)), len(members))
        if first == len(members):
            members.append(set())
        members[first].add(at)
        class_of.append(first)
        for position, child in enumerate(children):
            if child not in number:
                number[child] = len(nodes)
                nodes.append(child)
                uses.append([])
            uses[number[child]] += (at, position)

    splitters = list(range(len(members)))
    while splitters:
        for old, pieces in _pieces(members[splitters.pop()], uses, class_of, members).items():
            for piece in _split(members, old, pieces):
                for at in piece:
                    class_of[at] = len(members)
                splitters.append(len(members))
                members.append(piece)
    return dict(zip(nodes, class_of, strict=True))


def _pieces(
    splitter: set[int], uses: list[list[int]], class_of: list[int], members: list[set[int]]
) -> dict[int, dict[tuple[int, ...], set[int]]]:
    """For each class, its nodes that have children in the splitter, by the positions of those."""
    positions: dict[int, list[int]] = {}
    for child in splitter:
        turns = iter(uses[child])
        for parent, position in zip(turns, turns, strict=True):
            if len(members[class_of[parent]]) > 1:
                positions.setdefault(parent, []).append(position)
    pieces: dict[int, dict[tuple[int, ...], set[int]]] = {}
    for parent, found in positions.items():
        found.sort()
        pieces.setdefault(class_of[parent], {}).setdefault(tuple(found), set()).add(parent)
    return pieces


def _split(
    members: list[set[int]], old: int, pieces: dict[tuple[int, ...], set[int]]
) -> list[set[int]]:
    """Leaves the largest piece in the old class, and returns the others."""
    rest = members[old]
    for piece in pieces.values():
        rest -= piece
    others = sorted([rest, *pieces.values()], key=len)
    members[old] = others.pop()
    return [piece for piece in others if piece]
