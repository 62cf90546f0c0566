"""Partition refinement on arrays of integers, by Valmari and Lehtinen's method.

Nodes are kept in *blocks*, and edges in *cords*: the edges of a cord have one position among
their node's children, and lead into one block. A cord splits each block into the nodes that have
such an edge and those that do not. A new block splits each cord into the edges that lead into it
and those that do not. Only the smaller half of a split is new, so the cost is O(edges * log n).
"""

from __future__ import annotations

from array import array
from collections.abc import Sequence


def zeros(count: int) -> array[int]:
    return array("i", [0]) * count


class Groups:
    """The numbers from 0 in groups. Group `g` is `members[first[g] : end[g]]`."""

    __slots__ = ("_marked", "_place", "_touched", "count", "end", "first", "group_of", "members")

    def __init__(self, group_of: Sequence[int], count: int) -> None:
        size = len(group_of)
        self.count = count
        self.group_of = array("i", group_of)
        self.members, self._place = zeros(size), zeros(size)
        self.first, self.end = zeros(count + size), zeros(count + size)
        self._marked = zeros(count + size)
        self._touched: list[int] = []
        self._fill()

    def _fill(self) -> None:
        """A counting sort."""
        size = len(self.group_of)
        for member in range(size):
            self.end[self.group_of[member]] += 1
        start = 0
        for group in range(self.count):
            length = self.end[group]
            self.first[group] = self.end[group] = start
            start += length
        for member in range(size):
            group = self.group_of[member]
            self._put(member, self.end[group])
            self.end[group] += 1

    def mark(self, member: int) -> None:
        """Moves a member that is not yet marked to the marked front of its group."""
        group = self.group_of[member]
        front = self.first[group] + self._marked[group]
        self._put(self.members[front], self._place[member])
        self._put(member, front)
        if not self._marked[group]:
            self._touched.append(group)
        self._marked[group] += 1

    def split(self) -> None:
        """Parts the marked members of each group from the others."""
        while self._touched:
            group = self._touched.pop()
            first, end, new = self.first[group], self.end[group], self.count
            middle = first + self._marked[group]
            self._marked[group] = 0
            if middle == end:
                continue
            if middle - first <= end - middle:
                self.first[new], self.end[new], self.first[group] = first, middle, middle
            else:
                self.first[new], self.end[new], self.end[group] = middle, end, middle
            for at in range(self.first[new], self.end[new]):
                self.group_of[self.members[at]] = new
            self.count += 1

    def _put(self, member: int, place: int) -> None:
        self.members[place] = member
        self._place[member] = place


def refine(
    labels: list[int], parents: list[int], positions: list[int], children: list[int]
) -> list[int]:
    """The block of each node. Edge `e` is child number `positions[e]` of the node `parents[e]`."""
    blocks = Groups(labels, max(labels) + 1)
    cords = Groups(positions, max(positions) + 1)
    incoming = Groups(children, len(labels))
    block = cord = 0
    while cord < cords.count:
        for at in range(cords.first[cord], cords.end[cord]):
            blocks.mark(parents[cords.members[at]])
        blocks.split()
        cord += 1
        while block < blocks.count:
            for at in range(blocks.first[block], blocks.end[block]):
                node = blocks.members[at]
                for edge in range(incoming.first[node], incoming.end[node]):
                    cords.mark(incoming.members[edge])
            cords.split()
            block += 1
    return [blocks.group_of[node] for node in range(len(labels))]
