"""The pieces that the structurizer builds with, and the ways to put two of them together.

A jump that cannot go straight to its destination goes to the next merge block, and carries the
destination's number, its *route*. A *guard* tests the route, and runs or skips a region.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from toy.ssa import Block, Function, Instruction, Value


@dataclass
class Region:
    """Structured blocks with one entry, and the jumps out of them that have no target yet."""

    entry: Block
    # Each block that ends in such a jump, with its route.
    tails: dict[Block, Value] = field(default_factory=dict)
    # How many edges of the original graph leave through the tails.
    open_edges: int = 0
    # The branch or loop whose merge block will be the block that the tails go to.
    unmerged: Block | None = None
    size: int = 1


class RegionBuilder:
    def __init__(self, function: Function) -> None:
        self._function = function
        self._ctx = function.type.context
        # The phis of routes, and their blocks. One is inserted only when a guard needs it.
        self._unused_phis: dict[Value, Block] = {}

    def edge(self, route: Value, count: int = 1) -> Region:
        """An empty block, which `count` edges of the original graph go through."""
        block = self._function.jump_block("edge")
        return Region(block, {block: route}, count)

    def branch(self, header: Block, arms: list[Region]) -> Region:
        """Points the branch that ends `header` at the two arms."""
        header.instructions[-1].blocks = [arm.entry for arm in arms]
        size = 1 + sum(arm.size for arm in arms)
        first, second = sorted(arms, key=lambda arm: (bool(arm.tails), arm.size))
        if not first.tails:
            # The arms never meet, so one can come after the merge, which keeps the nesting flat.
            header.merge = second.entry
            return replace(second, entry=header, size=size)
        tails = self.merged(first).tails | self.merged(second).tails
        return Region(header, tails, first.open_edges + second.open_edges, header, size)

    def merged(self, region: Region) -> Region:
        """The region with a merge block of its own, since no two headers may share one."""
        if region.unmerged is None:
            return region
        block = self._function.jump_block("merge")
        route = self._connect(region, block)
        return replace(region, tails={block: route}, unmerged=None)

    def then(self, first: Region, second: Region, count: int, test: str, bound: Value) -> Region:
        """`count` of the open edges of `first` go on to `second`: those with `route test bound`."""
        if count < first.open_edges:
            guard = Block(self._function.new_name("guard"))
            route = self._connect(first, guard)
            self._insert_phis(route)
            taken = self._function.make("compare", self._ctx.i1, route, bound, detail=test)
            guard.instructions += [taken, self._function.make("branch", self._ctx.void, taken)]
            second = self.branch(guard, [second, self.edge(route, first.open_edges - count)])
        else:
            self._connect(first, second.entry)
        return replace(second, entry=first.entry, size=first.size + second.size)

    def route_after(self, region: Region) -> tuple[Region, Value]:
        """The region with a single tail, and the route there."""
        region = self.merged(region)
        (route,) = region.tails.values()
        return region, route

    def _connect(self, region: Region, block: Block) -> Value:
        """Points the tails at the block, and returns the route as it is known there."""
        if region.unmerged:
            region.unmerged.merge = block
        for tail in region.tails:
            tail.instructions[-1].blocks = [block]
        routes = list(region.tails.values())
        if len(set(routes)) == 1:
            return routes[0]
        phi = self._function.make("phi", self._ctx.i32, *routes)
        phi.blocks = list(region.tails)
        self._unused_phis[phi] = block
        return phi

    def _insert_phis(self, route: Value) -> None:
        pending = [route]
        while pending:
            phi = pending.pop()
            if isinstance(phi, Instruction) and phi in self._unused_phis:
                self._unused_phis.pop(phi).instructions.insert(0, phi)
                pending += phi.operands
