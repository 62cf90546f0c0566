from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from typestore.support.traversal import cycles, postorder, postorder_by_id, shortest_cycle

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


def test_a_walk_by_id_tells_equal_nodes_apart_and_stops_at_known_ones():
    first, second, known = [], [], [[]]
    root = [first, second, first, known]
    met = postorder_by_id({id(known)}, [root], list)
    assert list(map(id, met)) == [id(first), id(second), id(root)]
