"""Stage 6, a pass: removes blocks that only jump. It is what makes critical edges."""

from __future__ import annotations

from toy.ssa import Block, Function, Unit


def bypass_empty_blocks(unit: Unit) -> None:
    for function in unit.functions:
        _bypass_in(function)


def _bypass_in(function: Function) -> None:
    only_source = {it: found[0] for it, found in function.predecessors().items() if len(found) == 1}
    # In a structured function, these have a role even when they are empty.
    needed = {
        it
        for header in function.blocks
        if header.merge
        for it in (header, header.merge, header.continue_target)
    }
    bypassed: dict[Block, Block] = {}
    for block in function.blocks:
        is_empty = [it.op for it in block.instructions] == ["jump"]
        if not is_empty or block in needed or block not in only_source:
            continue
        source, (target,) = only_source[block], block.successors
        # A phi could not tell two edges from one block apart.
        if target in source.successors:
            continue
        source.successors[source.successors.index(block)] = target
        if target in only_source:
            only_source[target] = source
        bypassed[block] = source
    # A source may itself have been bypassed later.
    for block, source in reversed(bypassed.items()):
        bypassed[block] = bypassed.get(source, source)
    function.blocks = [block for block in function.blocks if block not in bypassed]
    for block in function.blocks:
        for phi in block.phis:
            phi.blocks = [bypassed.get(source, source) for source in phi.blocks]
