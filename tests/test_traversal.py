import re
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from typestore.support.traversal import children_of, cycles, postorder, shortest_cycle
from typestore.types.paths import chain, path_to

GRAPHS = st.integers(1, 8).flatmap(
    lambda size: st.lists(
        st.lists(st.integers(0, size - 1), max_size=3), min_size=size, max_size=size
    )
)


def distances(graph, start):
    """The length of the shortest way, of at least one step, to each node that has one."""
    found, frontier = {}, [start]
    for length in range(1, len(graph) + 1):
        frontier = {following for node in frontier for following in graph[node]}
        found = dict.fromkeys(frontier, length) | found
    return found


@given(GRAPHS)
def test_postorder_puts_children_first_but_on_cycles(graph):
    order = list(postorder([0, 0], graph.__getitem__))
    assert sorted(order) == sorted({0, *distances(graph, 0)})
    for node in order:
        for child in graph[node]:
            assert order.index(child) < order.index(node) or node in distances(graph, child)


@given(GRAPHS)
def test_cycles_are_the_groups_that_reach_each_other(graph):
    nodes = range(len(graph))
    reach = [distances(graph, node) for node in nodes]
    expected = {frozenset(it for it in reach[node] if node in reach[it]) for node in nodes}
    groups = list(cycles(nodes, graph.__getitem__))
    assert sorted(map(sorted, groups)) == sorted(sorted(it) for it in expected if it)
    for group in groups:
        way = shortest_cycle(group[-1], group, graph.__getitem__)
        assert way[0] == way[-1] == group[-1]
        assert len(way) - 1 == reach[way[0]][way[0]]
        assert all(after in graph[before] for before, after in pairwise(way))


def test_a_cycle_starts_where_the_search_met_it_and_runs_forward():
    graph = [[1, 4], [2], [3], [1], [4], [5]]
    assert list(cycles([0, 5], graph.__getitem__)) == [[1, 2, 3], [4], [5]]
    assert shortest_cycle(1, [1, 2, 3], graph.__getitem__) == [1, 2, 3, 1]
    assert shortest_cycle(0, [0, 1, 2], [[1, 2], [2], [0]].__getitem__) == [0, 2, 0]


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
