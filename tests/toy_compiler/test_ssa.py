import pytest
from hypothesis import given
from hypothesis import strategies as st

import typestore as ts
from tests.support import ROOT, accepts
from toy import driver, ssa
from toy.backend import to_llvm
from toy.declarations import Program
from toy.dominators import Dominators
from toy.lexer import Token
from toy.toy_types import show, signature
from toy.verifier import VerifyError, verify

PLACE = Token("", "", "test", 1, 1)


def function_of(edges):
    """A unit whose `main` has a block for each list of successors, and nothing else in them."""
    ctx = ts.Context()
    blocks = [ssa.Block(f"b{number}") for number in range(len(edges))]
    main = ssa.Function(ctx.pointer(signature(ctx.void, [])), "main", PLACE, blocks)
    for block, targets in zip(blocks, edges, strict=True):
        operands = [ssa.Literal(ctx.i1, 1)] * (len(targets) == 2)
        block.instructions = [
            main.make(("return", "jump", "branch")[len(targets)], ctx.void, *operands)
        ]
        block.instructions[0].blocks = [blocks[target] for target in targets]
    return ssa.Unit(ctx, {"main": main}), main


def add(function, block, operand=None):
    """Puts `operand + 1` before the block's terminator."""
    one = ssa.Literal(function.type.context.i64, 1)
    made = function.make("arithmetic", one.type, operand or one, one, detail="+")
    function.blocks[block].instructions.insert(-1, made)
    return made


def phi(function, block, incoming):
    made = function.make("phi", function.type.context.i64, *incoming.values())
    made.blocks = [function.blocks[source] for source in incoming]
    function.blocks[block].instructions.insert(0, made)
    return made


def use_before_definition(f):
    first, second = add(f, 1), add(f, 1)
    first.operands[0] = second


def phi_operand_after_the_phi(f):
    phi(f, 3, {1: add(f, 3), 2: add(f, 2)})


def phi_after_another_instruction(f):
    add(f, 3)
    phi(f, 3, {1: add(f, 1), 2: add(f, 2)})
    f.blocks[3].instructions[:2] = f.blocks[3].instructions[1::-1]


# A diamond, then a loop of one block, the exit, and a block that nothing reaches.
EDGES = [[1, 2], [3], [3], [4], [4, 5], [], []]
CHANGES = {
    "a use before its definition": (use_before_definition, "does not dominate"),
    "a definition in one branch only": (lambda f: add(f, 3, add(f, 1)), "does not dominate"),
    "a phi operand computed after the phi": (phi_operand_after_the_phi, "does not dominate"),
    "a phi operand from the other branch": (
        lambda f: phi(f, 3, {1: add(f, 2), 2: add(f, 0)}),
        "does not",
    ),
    "a definition that is never reached": (lambda f: add(f, 5, add(f, 6)), "does not dominate"),
    "a phi that misses an edge": (lambda f: phi(f, 3, {1: add(f, 1)}), "each predecessor"),
    "a phi that is not first": (phi_after_another_instruction, "after other instructions"),
    "a phi of both branches": (lambda f: phi(f, 3, {1: add(f, 1), 2: add(f, 2)}), None),
    "a phi operand that comes round a loop": (
        lambda f: phi(f, 4, {3: add(f, 0), 4: add(f, 4)}),
        None,
    ),
    "a use that is never reached": (lambda f: add(f, 6, add(f, 1)), None),
}


@pytest.mark.parametrize("name", CHANGES)
def test_the_verifier_agrees_with_llvms(name):
    change, complaint = CHANGES[name]
    unit, main = function_of(EDGES)
    change(main)
    assert accepts("opt-22", "-passes=verify", input=to_llvm([unit])) is (complaint is None)
    if complaint is None:
        verify(unit, "test")
    else:
        with pytest.raises(VerifyError, match=f"^after test: in function main: %.*{complaint}"):
            verify(unit, "test")


def test_types_and_sizes_are_checked():
    unit, main = function_of([[]])
    ctx = unit.ctx
    for wrong, complaint in [
        (main.make("alloca", ctx.pointer(ctx.identified("H"))), "allocates an unsized type"),
        (
            main.make("arithmetic", ctx.i64, ssa.Literal(ctx.i64), ssa.Literal(ctx.i8)),
            r"of \(i64, i8\)",
        ),
        (
            main.make("load", ctx.i64, ssa.Literal(ctx.pointer(ctx.i8))),
            r"cannot make i64 of \(i8\*\)",
        ),
        (main.make("return", ctx.void), "its only terminator"),
    ]:
        main.blocks[0].instructions[:-1] = [wrong]
        with pytest.raises(VerifyError, match=complaint):
            verify(unit, "test")


def test_expensive_checks_name_the_pass_that_broke_it(monkeypatch):
    def careless(unit):
        unit.symbols["main"].blocks[0].instructions.pop(0)

    monkeypatch.setattr(driver, "PASSES", [careless])
    with pytest.raises(
        VerifyError, match=r"after careless: in function main: %alloca\.\d+ does not"
    ):
        driver.compile_file(ROOT / "examples/toy/programs/list.toy", expensive_checks=True)


@given(st.lists(st.lists(st.integers(0, 9), max_size=2), min_size=10, max_size=10))
def test_a_block_dominates_what_cannot_be_reached_without_it(edges):
    def reached_without(removed):
        reached = [0] if removed != 0 else []
        for node in reached:
            reached += {it for it in edges[node] if it != removed and it not in reached}
        return reached

    _, main = function_of(edges)
    dominators = Dominators(main.blocks[0], main.predecessors())
    for above in range(10):
        for below in reached_without(None):
            expected = below not in reached_without(above)
            assert dominators.dominates(main.blocks[above], main.blocks[below]) is expected


def test_a_thread_local_behind_a_phi_is_computed_on_its_edge(tmp_path):
    path = tmp_path / "main.toy"
    path.write_text("""
        thread_local t: [2]int; global g: [2]int;
        fn pick(c: bool) -> *int { return c ? &t[1] : &g[1]; }
    """)
    unit = Program().compile(path, PLACE)
    for run_pass in driver.PASSES:
        run_pass(unit)
    verify(unit, "test")
    (merge,) = [it for block in unit.symbols["pick"].blocks for it in block.phis]
    edge = merge.blocks[0]
    assert [it.op for it in edge.instructions] == ["thread_id", "element", "field", "jump"]
    assert edge.name.startswith("edge") and merge.operands[0] is edge.instructions[2]
    assert isinstance(merge.operands[1], ssa.Address)
    assert show(unit.symbols["t"].type) == "*[8][2]int"
