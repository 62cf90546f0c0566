"""What the structurizer needs to know of a graph: an order of its blocks, and its loops."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from toy.dominators import Dominators
from toy.lexer import CompileError
from toy.ssa import Block, Function


def reverse_postorder(entry: Block, following: Callable[[Block], Sequence[Block]]) -> list[Block]:
    """The reachable blocks, in an order in which only an edge that closes a cycle goes back."""
    order, seen = [], {entry}
    path = [(entry, reversed(following(entry)))]
    while path:
        block = next((it for it in path[-1][1] if it not in seen), None)
        if block is None:
            order.append(path.pop()[0])
        else:
            seen.add(block)
            path.append((block, reversed(following(block))))
    return order[::-1]


@dataclass(eq=False)
class Loop:
    """The blocks on the cycles through `header`. The whole function counts as a loop of depth 0."""

    header: Block
    parent: Loop | None = None
    depth: int = 0

    def enclosing(self, depth: int) -> Loop:
        """The loop of that depth around this one, or this one."""
        loop = self
        while loop.parent and loop.depth > depth:
            loop = loop.parent
        return loop


def find_loops(function: Function, order: list[Block], dominators: Dominators) -> dict[Block, Loop]:
    """The innermost loop of each block in `order`, which is a reverse postorder."""
    position = {block: number for number, block in enumerate(order)}
    predecessors = function.predecessors()
    loop_of: dict[Block, Loop] = {}
    # Inner loops come first. Each is found by walking against the edges, from its back edges.
    for header in reversed(order):
        pending = [it for it in predecessors[header] if position.get(it, -1) >= position[header]]
        for source in pending:
            if not dominators.dominates(header, source):
                raise CompileError(
                    function.place,
                    f"the control flow of {function.name} is irreducible: the loop through "
                    f"%{header.name} and %{source.name} can be entered at more than one block",
                )
        if pending:
            loop = loop_of[header] = Loop(header)
        while pending:
            block = pending.pop()
            if block in loop_of:
                inner = loop_of[block].enclosing(-1)
                if inner is not loop:
                    inner.parent = loop
                    pending += predecessors[inner.header]
            elif block in position:
                loop_of[block] = loop
                pending += predecessors[block]
    whole = Loop(order[0])
    for block in order:
        loop = loop_of.setdefault(block, whole)
        if loop is not whole and loop.header is block:
            loop.parent = loop.parent or whole
            loop.depth = loop.parent.depth + 1
    return loop_of
