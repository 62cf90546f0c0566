"""The verifier's rules for a structured function. They are SPIR-V's, a little stricter.

A *header* is a block with a merge block. Its *construct* is the blocks between the two.
"""

from __future__ import annotations

from collections.abc import Iterator

from toy.ssa import Block


def broken_rules(blocks: list[Block]) -> Iterator[tuple[Block, str]]:
    """Each block that breaks a rule, and how."""
    position = {block: number for number, block in enumerate(blocks)}
    # The header that each merge block and continue target belongs to.
    owner: dict[Block, Block] = {}
    for block in blocks:
        is_branch = len(block.successors) == 2
        if is_branch and block.continue_target:
            yield block, "starts a loop, so it must end in a jump"
        if (is_branch or block.continue_target is not None) != (block.merge is not None):
            yield block, "must have a merge block if, and only if, it branches or starts a loop"
        for it in filter(None, (block.merge, block.continue_target)):
            if it in owner:
                yield it, f"is claimed by both %{owner[it].name} and %{block.name}"
            if position.get(it, -1) <= position[block]:
                yield block, f"must come before %{it.name}"
            owner[it] = block
        if target := block.continue_target:
            if target.successors != [block]:
                yield target, "is a continue target, so it must jump to its loop's header"
            if block.merge and position.get(target, -1) + 1 != position.get(block.merge):
                yield target, "is a continue target, so it must be the last block of its loop"

    # The innermost construct, and the innermost loop, around each block and around its jumps.
    around: dict[Block, Block | None] = {}
    jumps_from: dict[Block, tuple[Block | None, Block | None]] = {}
    stack: list[tuple[Block | None, Block | None]] = [(None, None)]
    for block in blocks:
        if block in owner and owner[block] is not stack[-1][0]:
            yield block, f"ends the construct of %{owner[block].name} inside another construct"
        elif block in owner and owner[block].merge is block:
            stack.pop()
        around[block] = stack[-1][0]
        if block.merge:
            stack.append((block, block if block.continue_target else stack[-1][1]))
        jumps_from[block] = stack[-1]

    reached = {blocks[0], *owner}
    for block, (construct, loop) in jumps_from.items():
        if block not in reached:
            yield block, "is not reached from an earlier block"
        reached.update(block.successors)
        for target in block.successors:
            if position[target] <= position[block]:
                if target.continue_target is not block:
                    yield block, f"jumps back to %{target.name}, and is not its continue target"
            elif target in owner:
                if owner[target] not in (construct, loop):
                    yield block, f"leaves more than its own construct or loop, for %{target.name}"
            elif around[target] is not construct:
                yield block, f"jumps to %{target.name}, which is in another construct"
