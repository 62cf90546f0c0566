"""Stage 6, a pass: removes blocks that only jump. It is what makes critical edges."""

from __future__ import annotations

from toy.ssa import Block, Unit


def bypass_empty_blocks(unit: Unit) -> None:
    for function in unit.functions:
        predecessors = function.predecessors()
        bypassed: set[Block] = set()
        for block in function.blocks:
            if [it.op for it in block.instructions] != ["jump"] or len(predecessors[block]) != 1:
                continue
            (source,), (target,) = predecessors[block], block.successors
            # A phi could not tell two edges from one block apart.
            if target in source.successors:
                continue
            source.successors[source.successors.index(block)] = target
            predecessors[target][predecessors[target].index(block)] = source
            for phi in target.phis:
                phi.blocks[phi.blocks.index(block)] = source
            bypassed.add(block)
        function.blocks = [block for block in function.blocks if block not in bypassed]
