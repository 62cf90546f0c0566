"""The table of this build, beside a model of it. CI runs this on both builds."""

import gc
import random

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

import typestore as ts
from typestore.engine.states import BY_CONTENT, BY_NAME
from typestore.engine.storage import Storage, set_up
from typestore.engine.table import Table, first_invalid_child

# More kinds than the compiled table has indexes, and labels whose hashes collide.
KINDS = [type(f"Kind{number}", (Storage,), {}) for number in range(20)]
LABELS = [None, 0, -1, -2, 2**61 - 1, 2**70, "a", ("a", 1)]
LEAVES = [object() for _ in range(3)]
KEYS = st.tuples(
    st.sampled_from(KINDS[:2]) | st.sampled_from(KINDS),
    st.sampled_from(LABELS),
    st.booleans(),
    st.lists(st.sampled_from(LEAVES), max_size=3).map(tuple),
)


def node_for(key, keying=BY_CONTENT):
    kind, label, flag, children = key
    return set_up(kind.__new__(kind), None, keying, label, flag, children, 1)


class TableAndModel(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.table, self.by_key, self.order = Table(), {}, []
        self.marks, self.absent = [(0, 0)], set()

    @rule(keys=st.lists(KEYS, max_size=30))
    def add(self, keys):
        for key in keys:
            new = node_for(key)
            assert self.table.add(new) is self.by_key.setdefault(key, new)
            self.order += [new] * (self.by_key[key] is new)

    @rule(key=KEYS)
    def append(self, key):
        self.order.append(node_for(key, BY_NAME))
        self.table.append(self.order[-1])
        self.absent.add(key)

    @rule()
    def mark(self):
        self.marks.append((self.table.mark(), len(self.order)))

    @rule(random=st.randoms())
    def drop(self, random):
        mark, length = self.marks.pop() if len(self.marks) > 1 else self.marks[0]
        dropped = {node for node in self.order if random.random() < 0.5}
        self.table.drop(dropped, mark)
        dropped -= set(self.order[:length])
        self.order = [node for node in self.order if node not in dropped]
        self.absent |= {key for key, node in self.by_key.items() if node in dropped}
        self.by_key = {key: node for key, node in self.by_key.items() if node not in dropped}

    @invariant()
    def they_agree(self):
        assert all(self.table.since(mark) == self.order[length:] for mark, length in self.marks)
        for key in (*self.by_key, *self.absent):
            *start, children = key
            found = self.by_key.get(key)
            assert self.table.find(*key) is self.table.find(*start, list(children)) is found
            assert (
                not children
                or self.table.find_with_first_child(*start, children[0], children[1:]) is found
            )


TestTable = TableAndModel.TestCase


def test_growing_and_dropping_lose_nothing():
    chance, table = random.Random(0), Table()
    keys = [(KINDS[0], number, False, ()) for number in range(20_000)]
    nodes = [table.add(node_for(key)) for key in keys]
    dropped = set(chance.sample(nodes, 15_000))
    table.drop(dropped, 0)
    assert [table.find(*key) for key in keys] == [None if it in dropped else it for it in nodes]


@pytest.mark.parametrize("wrong", [None, 3, [], ts.Context().i8, ts.Context()])
def test_the_first_unfit_child_is_found(ctx, wrong):
    role = ctx.i8._roles & ~ctx.void._roles
    assert first_invalid_child(ctx, (wrong, ctx.i8, ctx.i8, ctx.f32), role, 1) == -1
    assert first_invalid_child(ctx, (ctx.i8, ctx.i8, wrong, ctx.void), role, 0) == 2
    assert first_invalid_child(ctx, (ctx.i8, ctx.void), role, 0) == 1


def test_the_collector_may_make_the_same_types_in_the_middle_of_a_call(ctx):
    """It also changes the list that is being read, and grows the index."""
    body, made, state = [], {}, {"number": 0, "calls": 0}

    def make(number):
        element = ctx.integer(1 + number)
        body[:] = [element, element]
        array = ctx.array(element, number)
        return (
            array,
            ctx.literal([array]),
            ctx.function(array, [element]),
            ctx.define(f"{number}", []),
        )

    def intrude(phase, _):
        state["calls"] += 1
        for number in range(state["number"], state["number"] + 3):
            assert made.setdefault(number, make(number)) == make(number)

    thresholds, ballast = gc.get_threshold(), []
    gc.callbacks.append(intrude)
    gc.set_threshold(1, 0)  # Without the 0, free-threaded Python waits for memory to grow.
    try:
        for state["number"] in range(0, 2000, 5):
            ours, literal = make(state["number"]), ctx.literal(body)
            assert ours == made.get(state["number"], ours) and ctx.literal(literal.body) is literal
            # Free-threaded 3.13.0 collects only once the objects have grown by a quarter.
            ballast += [[] for _ in range(0 if state["calls"] else 1000)]
    finally:
        gc.callbacks.pop()
        gc.set_threshold(*thresholds)
    assert state["calls"] and all(make(number) == it for number, it in made.items())
    assert ts.verify(ctx) == []
