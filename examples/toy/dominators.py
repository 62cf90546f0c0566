"""Which blocks lie on every path to which others, by the method of Lengauer and Tarjan."""

from __future__ import annotations

from toy.ssa import Block


class Dominators:
    """Built in O(edges * log blocks), with no recursion. Each question then takes one step."""

    def __init__(self, entry: Block, predecessors: dict[Block, list[Block]]) -> None:
        # Blocks are numbered in the order of a depth-first search from the entry.
        self._number: dict[Block, int] = {}
        parents: list[int] = []
        pending = [(entry, 0)]
        while pending:
            block, parent = pending.pop()
            if block not in self._number:
                self._number[block] = len(parents)
                parents.append(parent)
                pending += [(successor, self._number[block]) for successor in block.successors]
        sources = [
            [self._number[it] for it in predecessors[block] if it in self._number]
            for block in self._number
        ]
        immediate = _immediate_dominators(parents, sources)
        blocks = list(self._number)
        # The closest dominator of each block but the entry.
        self.immediate = {blocks[at]: blocks[immediate[at]] for at in range(1, len(blocks))}

        # Each block gets a range that holds the ranges of the blocks that it dominates.
        count = len(parents)
        self._size = [1] * count
        for at in range(count - 1, 0, -1):
            self._size[immediate[at]] += self._size[at]
        self._start, next_free = [0] * count, [1] * count
        for at in range(1, count):
            self._start[at] = next_free[immediate[at]]
            next_free[immediate[at]] += self._size[at]
            next_free[at] = self._start[at] + 1

    def is_reachable(self, block: Block) -> bool:
        return block in self._number

    def dominates(self, above: Block, below: Block) -> bool:
        """`below` must be reachable."""
        if above not in self._number:
            return False
        top, bottom = self._number[above], self._number[below]
        return 0 <= self._start[bottom] - self._start[top] < self._size[top]


def _immediate_dominators(parents: list[int], sources: list[list[int]]) -> list[int]:
    count = len(parents)
    semi, best, immediate = list(range(count)), list(range(count)), [0] * count
    ancestor = [-1] * count
    waiting: dict[int, list[int]] = {}

    def lowest_above(at: int) -> int:
        """The block with the least semidominator on the way up, which is shortened as we go."""
        way = [at]
        while ancestor[way[-1]] >= 0:
            way.append(ancestor[way[-1]])
        for node in reversed(way[:-2]):
            above = ancestor[node]
            if semi[best[above]] < semi[best[node]]:
                best[node] = best[above]
            ancestor[node] = ancestor[above]
        return best[at]

    for at in range(count - 1, 0, -1):
        semi[at] = min(semi[lowest_above(source)] for source in sources[at])
        waiting.setdefault(semi[at], []).append(at)
        ancestor[at] = parent = parents[at]
        for node in waiting.pop(parent, ()):
            lowest = lowest_above(node)
            immediate[node] = lowest if semi[lowest] < semi[node] else parent
    for at in range(1, count):
        if immediate[at] != semi[at]:
            immediate[at] = immediate[immediate[at]]
    return immediate
