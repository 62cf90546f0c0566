"""Kernels with any control-flow graph, and an interpreter that says what they compute."""

import operator
import random

from tests.toy_compiler.test_ssa import PLACE
from toy import ssa
from toy.dominators import Dominators
from toy.gpu.kernels import find_kernels
from toy.gpu.loops import reverse_postorder
from toy.toy_types import signature

FUEL = 40


def reducible_edges(rng, count):
    """Each block's successors. Forward edges come first, and then edges back to dominators."""
    edges = [[] for _ in range(count)]
    for block in range(1, count):
        free = [it for it in range(block) if len(edges[it]) < 2]
        edges[free[-1] if rng.random() < 0.7 else rng.choice(free)].append(block)
    for block in range(count - 1):
        if len(edges[block]) < 2 and rng.random() < 0.45:
            edges[block].append(rng.randint(block + 1, min(count - 1, block + rng.choice((3, 99)))))
    above = [{0}]
    for block in range(1, count):
        sources = [above[it] for it in range(block) if block in edges[it]]
        above.append({block} | set.intersection(*sources))
    for block in range(1, count):
        if len(edges[block]) == 1 and rng.random() < 0.7:
            edges[block].append(rng.choice(sorted(above[block] - {0})))
    return edges


def add_kernel(unit, name, edges, rng):
    """Each block mixes values and addresses from its dominators, and phis, into `out[i]`.

    A second successor that goes back is taken only while there is fuel, so every run ends.
    """
    ctx = unit.ctx
    blocks = [ssa.Block(f"b{number}") for number in range(len(edges))]
    kernel = ssa.Function(ctx.pointer(signature(ctx.void, [ctx.i64])), name, PLACE, blocks)
    kernel.is_kernel, unit.symbols[name] = True, kernel
    out = ssa.Global(ctx.pointer(ctx.array(ctx.i64, 16)), f"{name}_out", PLACE)
    unit.symbols[out.name] = out
    index, pointer = ssa.Parameter(ctx.i64, 1), ctx.pointer(ctx.i64)
    for block, targets in zip(blocks, edges, strict=True):
        block.instructions = [kernel.make(("return", "jump", "branch")[len(targets)], ctx.void)]
        block.instructions[0].blocks = [blocks[it] for it in targets]

    def add(op, result, *operands, detail=None):
        operands = [ssa.Literal(ctx.i64, it) if isinstance(it, int) else it for it in operands]
        block.instructions.insert(-1, kernel.make(op, result, *operands, detail=detail))
        return block.instructions[-2]

    def math(left, sign, right):
        return add("arithmetic", ctx.i64, left, right, detail=sign)

    predecessors = kernel.predecessors()
    immediate = Dominators(blocks[0], predecessors).immediate
    values, addresses = {None: [index]}, {None: []}
    for block in reverse_postorder(blocks[0], lambda it: it.successors):
        above = immediate.get(block)
        values[block] = mine = [*values[above]]
        if above is None:
            fuel = add("alloca", pointer)
            add("store", ctx.void, FUEL, fuel)
        elif rng.random() < 0.6:
            mine.append(add("phi", ctx.i64))
        addresses[block] = [*addresses[above], add("element", pointer, out, math(index, "+", 0))]
        address = rng.choice(addresses[block])
        mixed = math(math(add("load", ctx.i64, address), "*", 31), "+", rng.randrange(1000))
        mine.append(math(math(math(mixed, "+", rng.choice(mine)), "+", mine[-1]), "%", 1000003))
        add("store", ctx.void, mine[-1], address)
        if len(block.successors) == 2:
            left = add("load", ctx.i64, fuel)
            add("store", ctx.void, math(left, "-", 1), fuel)
            goes_back = blocks.index(block.successors[1]) <= blocks.index(block)
            noise = math(mine[-1], "%", FUEL * 2)
            taken = add("compare", ctx.i1, noise, left if goes_back else FUEL, detail=">=")
            block.instructions[-1].operands = [taken]
    for block in blocks:
        for phi in block.phis:
            chosen = {source: rng.choice(values[source][-3:]) for source in predecessors[block]}
            phi.blocks = predecessors[block][:]
            phi.operands = [chosen[source] for source in phi.blocks]
    return kernel


def random_kernels(ctx, seeds, largest):
    unit = ssa.Unit(ctx)
    for seed in seeds:
        rng = random.Random(seed)
        add_kernel(unit, f"k{seed}", reducible_edges(rng, rng.randint(2, largest)), rng)
    return unit, find_kernels([unit])


_OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "%": operator.mod,
    "==": operator.eq,
    "<": operator.lt,
    ">=": operator.ge,
}


def interpret(kernel, index):
    """What the kernel leaves in `out[index]`. An address is a key of `memory`."""
    values, memory = {}, {index: 0}

    def value(it):
        if isinstance(it, ssa.Instruction):
            return values[it]
        return it.value if isinstance(it, ssa.Literal) else index

    previous, block = None, kernel.blocks[0]
    while True:
        values |= {phi: value(phi.operands[phi.blocks.index(previous)]) for phi in block.phis}
        for it in block.instructions[len(block.phis) :]:
            match it.op, [value(operand) for operand in it.operands]:
                case "alloca", _:
                    values[it] = it
                case "element", [_, at]:
                    values[it] = at
                case "load", [address]:
                    values[it] = memory[address]
                case "store", [stored, address]:
                    memory[address] = stored
                case "arithmetic" | "compare", [left, right]:
                    values[it] = _OPERATORS[it.detail](left, right)
                case "jump" | "branch", condition:
                    previous, block = block, it.blocks[not all(condition)]
                case _:
                    assert it.op == "return"
                    return memory[index]
