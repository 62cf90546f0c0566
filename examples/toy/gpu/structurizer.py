"""A pass: turns any reducible graph into the nested branches and loops that Vulkan requires.

It works up the dominator tree, and makes a `Region` of each block and all that it dominates.
No block is copied. The time is linear, plus a step for each loop that each edge leaves.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import replace

from toy.dominators import Dominators
from toy.gpu.loops import Loop, find_loops, reverse_postorder
from toy.gpu.regions import Region, RegionBuilder
from toy.gpu.repair import repair_ssa
from toy.ssa import Block, Function, Literal, Value

# Where an edge leads: forward to a block, or back to the start of a loop.
Destination = Block | Loop


def structurize(function: Function) -> None:
    """An irreducible graph is a `CompileError`, and is left as it was."""
    _Structurizer(function).run()
    function.blocks = reverse_postorder(function.blocks[0], _structured_successors)
    function.is_structured = True
    repair_ssa(function)


def _structured_successors(block: Block) -> list[Block]:
    """With these, a continue target comes after its loop's body, and a merge block after both."""
    return [*block.successors, *filter(None, (block.continue_target, block.merge))]


class _Structurizer:
    def __init__(self, function: Function) -> None:
        self._function = function
        self._build = RegionBuilder(function)
        self._order = reverse_postorder(function.blocks[0], lambda block: block.successors)
        self._dominators = Dominators(function.blocks[0], function.predecessors())
        self._loop_of = find_loops(function, self._order, self._dominators)
        self._regions: dict[Block, Region] = {}
        # The empty blocks that stand for the edges from one block to another.
        self._edge_blocks: dict[tuple[Block, Block], list[Block]] = defaultdict(list)
        self._continue_targets = {
            loop: function.jump_block("continue")
            for block, loop in self._loop_of.items()
            if loop.header is block and loop.depth
        }
        self._breaks: dict[Loop, dict[Block, Value]] = defaultdict(dict)
        self._count_edges()
        self._number_destinations()
        self._find_followers()

    def _destination(self, source: Block, target: Block) -> Destination:
        return self._loop_of[target] if self._dominators.dominates(target, source) else target

    def _depth(self, destination: Destination) -> int:
        """How many loops are around an edge when it arrives."""
        if isinstance(destination, Loop):
            return destination.depth
        loop = self._loop_of[destination]
        return loop.depth - (loop.header is destination)

    def _count_edges(self) -> None:
        self._edges_to: Counter[Destination] = Counter()
        self._edges_out_of: Counter[Loop] = Counter()
        # Counted under the outermost loop that the edge leaves.
        self._exits: dict[Loop, Counter[Destination]] = defaultdict(Counter)
        for source in self._order:
            for target in source.successors:
                destination, loop = self._destination(source, target), self._loop_of[source]
                self._edges_to[destination] += 1
                depth = self._depth(destination)
                while loop.parent and loop.depth > depth:
                    self._edges_out_of[loop] += 1
                    if loop.depth == depth + 1:
                        self._exits[loop][destination] += 1
                    loop = loop.parent

    def _number_destinations(self) -> None:
        """Routes are numbered by depth, so one `<` tells whether a route leaves a loop."""
        self._route: dict[Destination, Value] = {}
        self._lowest_route: dict[int, Value] = {}
        for number, destination in enumerate(sorted(self._edges_to, key=self._depth)):
            route = self._route[destination] = Literal(self._function.type.context.i32, number)
            self._lowest_route.setdefault(self._depth(destination), route)

    def _find_followers(self) -> None:
        """A block is an arm of its immediate dominator, or follows that, or follows a loop."""
        self._arms: set[Block] = set()
        self._followers: dict[Block | Loop, list[Block]] = defaultdict(list)
        for block in self._order[1:]:
            above, depth = self._dominators.immediate[block], self._depth(block)
            if self._loop_of[above].depth > depth:
                self._followers[self._loop_of[above].enclosing(depth + 1)].append(block)
            elif self._edges_to[block] > 1:
                self._followers[above].append(block)
            else:
                self._arms.add(block)

    def run(self) -> None:
        old_phis = [(block, phi) for block in self._order for phi in block.phis]
        for block in reversed(self._order):
            region = self._followed_by(self._block(block), self._followers[block])
            loop = self._loop_of[block]
            is_header = loop.header is block and loop.depth
            self._regions[block] = self._loop(loop, region) if is_header else region
        # A phi now takes each value from the block on its edge, and none from unreachable blocks.
        for block, phi in old_phis:
            incoming = {
                edge: value
                for source, value in zip(phi.blocks, phi.operands, strict=True)
                for edge in self._edge_blocks[source, block]
            }
            phi.blocks, phi.operands = list(incoming), list(incoming.values())

    def _block(self, block: Block) -> Region:
        arms = [self._arm(block, target) for target in block.successors]
        if len(arms) == 2:
            return self._build.branch(block, arms)
        block.instructions[-1].blocks = [arm.entry for arm in arms]
        return replace(arms[0], entry=block, size=arms[0].size + 1) if arms else Region(block)

    def _arm(self, source: Block, target: Block) -> Region:
        destination, loop = self._destination(source, target), self._loop_of[source]
        if destination in self._arms:
            self._edge_blocks[source, target].append(source)
            return self._regions.pop(target)
        if destination is loop:
            edge = self._continue(loop)
        elif self._depth(destination) < loop.depth:
            edge = self._break(loop, self._route[destination])
        else:
            edge = self._build.edge(self._route[destination])
        self._edge_blocks[source, target].append(edge.entry)
        return edge

    def _continue(self, loop: Loop) -> Region:
        return Region(self._function.jump_block("edge", self._continue_targets[loop]))

    def _break(self, loop: Loop, route: Value) -> Region:
        edge = self._build.edge(route)
        self._breaks[loop] |= edge.tails
        return Region(edge.entry)

    def _followed_by(self, region: Region, followers: list[Block]) -> Region:
        for block in followers:
            following, count = self._regions.pop(block), self._edges_to[block]
            region = self._build.then(region, following, count, "==", self._route[block])
        return region

    def _loop(self, loop: Loop, body: Region) -> Region:
        """The loop, and after its merge block the guards that send each exit on its way."""
        header = self._function.jump_block("header", body.entry)
        header.continue_target = self._continue_targets[loop]
        header.continue_target.instructions[-1].blocks = [header]
        # The entry may become the merge block of an earlier loop, which `wgpu` allows no header.
        entry = self._function.jump_block("before", header)
        if not self._edges_out_of[loop]:
            header.merge = self._unreachable()
            return Region(entry, size=body.size)
        region = Region(entry, self._breaks[loop], self._edges_out_of[loop], header, body.size)
        outer, exits = loop.enclosing(loop.depth - 1), self._exits[loop]
        if count := region.open_edges - exits.total():
            region, route = self._build.route_after(region)
            lowest = self._lowest_route[outer.depth]
            region = self._build.then(region, self._break(outer, route), count, "<", lowest)
        if count := exits[outer]:
            route = self._route[outer]
            region = self._build.then(region, self._continue(outer), count, "==", route)

        # Blocks that only the loop leads to may come in any order. The last needs no guard, and
        # so is not nested: let it be the largest.
        def rank(block: Block) -> tuple[int, int]:
            is_direct = exits[block] == self._edges_to[block]
            return (0, self._regions[block].size) if is_direct else (1, 0)

        return self._followed_by(region, sorted(self._followers[loop], key=rank))

    def _unreachable(self) -> Block:
        """Even a loop that never ends needs a merge block."""
        result, void = self._function.signature.result, self._function.type.context.void
        end = self._function.make("return", void, *([] if result is void else [Literal(result)]))
        return Block(self._function.new_name("unreachable"), [end])
