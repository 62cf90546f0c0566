import re

from typestore.support.traversal import children_of
from typestore.types.paths import chain, path_to


def test_a_path_is_a_shortest_one_and_starts_at_a_root(ctx):
    inner = ctx.literal([ctx.i1])
    middle = ctx.literal([inner])
    root = ctx.define("r", [ctx.literal([middle]), inner])
    assert path_to([root], ctx.i1, children_of) == "%r field 1 → { i1 } field 0 → i1"
    assert path_to([root, inner], ctx.i1, children_of) == "{ i1 } field 0 → i1"


def test_each_kind_of_step_has_its_word(ctx):
    vector = ctx.vector(ctx.i1, 2)
    takes = ctx.function(ctx.void, [ctx.i8, ctx.target("t", [ctx.i8, vector])])
    root = ctx.function(ctx.array(ctx.pointer(takes), 1))
    steps = path_to([root], ctx.i1, children_of).split(" → ")
    assert [re.findall(r"[a-z]+(?: \d)?$", step) for step in steps[:-1]] == [
        [it] for it in ("result", "element", "pointee", "parameter 1", "parameter 1", "element")
    ]


def test_a_long_chain_loses_its_middle():
    assert chain(range(12), str) == " → ".join(map(str, range(12)))
    assert chain(range(13), str) == "0 → 1 → 2 → 3 → 4 → 5 → (1 more) → 7 → 8 → 9 → 10 → 11 → 12"
