import ctypes
import itertools
import random

import pytest

from tests.support import missing, run
from tests.toy_compiler.graphs import add_kernel, interpret, random_kernels
from tests.toy_compiler.test_ssa import function_of
from toy import ssa
from toy.driver import Compiled, compile_to_ssa
from toy.gpu import DeviceError
from toy.gpu.driver import compile_shader, structurize_kernels
from toy.gpu.kernels import find_kernels
from toy.gpu.shader import to_spirv
from toy.gpu.structured_rules import broken_rules
from toy.gpu.structurizer import structurize
from toy.lexer import CompileError
from toy.verifier import VerifyError, verify

VULKAN = ("--target-env", "vulkan1.1")


def vulkan():
    """The module `toy.gpu.vulkan`, on a machine where it can run a shader."""
    try:
        from toy.gpu import vulkan

        vulkan.open_device()
    except (ImportError, DeviceError):
        missing("wgpu with a Vulkan driver")
    run("spirv-as", "--version")
    return vulkan


def validate(shader):
    run("spirv-val", *VULKAN, "-", input=run("spirv-as", *VULKAN, "-o", "-", "-", input=shader))


def results(kernels, count):
    return [[interpret(it.function, index) for index in range(count)] for it in kernels]


def test_random_graphs_compute_the_same_and_are_valid(ctx):
    unit, kernels = random_kernels(ctx, range(80), 30)
    verify(unit, "generation")
    expected = results(kernels, 4)
    shader = compile_shader(Compiled([unit], kernels), expensive_checks=True)
    assert results(kernels, 4) == expected
    assert all(word in shader for word in ("_guard_", "OpLoopMerge", "OpPhi"))
    validate(shader)


# The edges of block 3 leave one loop and two; those of 4 go back to the inner and outer header.
OUT_OF_TWO_LOOPS = [[1], [2, 7], [3, 5], [4, 8], [6, 2], [7, 1], [5, 1], [8], []]


def test_random_graphs_compute_the_same_on_vulkan(ctx):
    unit, _ = random_kernels(ctx, range(1000, 1012), 24)
    add_kernel(unit, "out_of_two_loops", OUT_OF_TWO_LOOPS, random.Random(0))
    kernels = find_kernels([unit])
    expected = results(kernels, 16)
    structurize_kernels(Compiled([unit], kernels), expensive_checks=True)
    device = vulkan().Vulkan(kernels)
    for kernel, numbers in zip(kernels, expected, strict=True):
        out = (ctypes.c_int64 * 16)()
        device.launch(kernel, 16, lambda _, out=out: ctypes.addressof(out))
        assert list(out) == numbers, kernel.function.name


def test_every_small_graph_is_structured_or_is_irreducible():
    """This includes endless loops, unreachable blocks, and branches with one target."""

    def is_reducible(edges):
        reached = [0]
        for block in reached:
            reached += set(edges[block]) - set(reached)
        sources = {it: {at for at in reached if it in edges[at]} - {it} for it in reached[1:]}
        while block := next((it for it in sources if len(sources[it]) == 1), None):
            (source,) = sources.pop(block)
            for it in sources:
                sources[it] = {source if at == block else at for at in sources[it]} - {it}
        return not sources

    choices = [(), (1,), (2,), (3,), *itertools.combinations_with_replacement((1, 2, 3), 2)]
    for edges in itertools.product([(1,), (1, 2)], choices, choices, choices):
        unit, main = function_of(edges)
        if is_reducible(edges):
            structurize(main)
            verify(unit, "structurize")
        else:
            with pytest.raises(CompileError, match=r"main is irreducible: the loop through %b\d"):
                structurize(main)
            assert [[main.blocks.index(it) for it in at.successors] for at in main.blocks] == [
                list(it) for it in edges
            ]


def test_a_value_that_leaves_a_loop_needs_the_repair(ctx, monkeypatch):
    unit = ssa.Unit(ctx)
    kernel = add_kernel(unit, "k", OUT_OF_TWO_LOOPS, random.Random(0))
    monkeypatch.setattr("toy.gpu.repair._Repair._at_end_of", lambda self, block, value: value)
    with pytest.raises(VerifyError, match=r"after structurize: .* does not dominate its use"):
        structurize_kernels(Compiled([unit], find_kernels([unit])), expensive_checks=True)
    assert kernel.is_structured


def structured(edges, merges, continues=()):
    unit, main = function_of(edges)
    main.is_structured = True
    for header, merge in merges.items():
        main.blocks[header].merge = main.blocks[merge]
    for header, target in dict(continues).items():
        main.blocks[header].continue_target = main.blocks[target]
    return unit


@pytest.mark.parametrize(
    ("unit", "complaint"),
    [
        (([[1, 2], [2], []], {}), "b0 must have a merge block"),
        (([[1, 3], [2, 3], [3], []], {0: 3, 1: 3}), "b3 is claimed by both"),
        (([[1], [2], [3, 4], [4], []], {2: 1}), "b2 must come before %b1"),
        (([[1, 4], [2, 3], [4], [4], []], {0: 4, 1: 3}), "b2 leaves more than its own"),
        (([[1, 3], [2, 4], [3], [4], []], {0: 3, 1: 4}), "b3 ends the construct of %b0 inside"),
        (
            ([[1, 2], [3, 4], [4], [4], [5], []], {0: 5, 1: 4}),
            "b0 jumps to %b2, which is in another construct",
        ),
        (([[2], [2], []], {}), "b1 is not reached"),
        (([[1], [2, 3], [1], []], {1: 3}), "b2 jumps back to %b1"),
        (([[1], [2, 3], [1], []], {1: 3}, {1: 2}), "b1 starts a loop, so it must end in a jump"),
        (([[1], [2], [3], []], {1: 3}, {1: 2}), "b2 is a continue target, so it must jump"),
        (([[1], [3], [1], [2], []], {1: 4}, {1: 2}), "b2 is a continue target, so it must be"),
    ],
)
def test_the_verifier_checks_the_structured_rules(unit, complaint):
    with pytest.raises(VerifyError, match=complaint):
        verify(structured(*unit), "test")


def test_what_the_rules_accept_is_valid_spirv(ctx):
    """One jump of a structured graph is moved. The rules let some moves through, and not all."""
    rng, unit, refused = random.Random(0), ssa.Unit(ctx), 0
    for number in range(400):
        _, main = function_of(OUT_OF_TWO_LOOPS)
        structurize(main)
        for block in main.blocks:
            block.instructions = block.instructions[-1:]
            block.instructions[0].operands = [ssa.Literal(ctx.i1, 1)] * (len(block.successors) // 2)
        moved = rng.choice([it for it in main.blocks if it.successors])
        moved.successors[-1] = rng.choice(main.blocks[1:])
        if any(broken_rules(main.blocks)):
            refused += 1
        else:
            main.name, main.is_kernel = f"k{number}", True
            main.type = ctx.pointer(ctx.function(ctx.void, [ctx.ptr, ctx.i64]))
            unit.symbols[main.name] = main
    assert refused > 100 and len(unit.symbols) > 20
    validate(to_spirv(find_kernels([unit])))


@pytest.mark.parametrize(
    "step",
    [
        "if (i == 3) { return; }",
        "if (i > 0 && i < 9) { continue; } if (i == 2) { g = 1; break; }",
        "while (g < 5) { if (g == i) { return; } if (g == 2) { break; } g = g + 1; }",
    ],
)
@pytest.mark.parametrize("around", ["while (g < 9) { %s }", "while (g < 9) { %s break; } g = 0;"])
def test_early_exits_in_a_row_do_not_nest(tmp_path, step, around):
    """SPIR-V allows 1,023 levels, so a long kernel must not get one for each statement."""

    def shape(count):
        path = tmp_path / "main.toy"
        path.write_text(
            f"global g: int; kernel fn k(i: int) {{ {around % (step * count)} }} fn main() {{}}"
        )
        program = compile_to_ssa(path)
        structurize_kernels(program, expensive_checks=True)
        blocks = program.kernels[0].function.blocks
        merges = {it.merge for it in blocks}
        return max(itertools.accumulate(bool(it.merge) - (it in merges) for it in blocks))

    assert shape(30) == shape(3)
