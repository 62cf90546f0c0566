"""Drives users' kinds and transactions beside a model: a dict, and a copy of it for each block."""

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

import typestore as ts
from typestore.kinds import Identified, Parametric

# Values that Python finds equal, or hashes alike. `...` stands for the newest type.
LEAVES = st.sampled_from(
    [0, 1, True, False, -1, -2, 2**61 - 1, 2**64, -(2**64), "", "1", None, ...]
)
VALUES = st.recursive(LEAVES, lambda it: st.lists(it, max_size=2) | st.tuples(it), max_leaves=3)


class Free(Parametric, kind="test.model.free"):
    value: object


class Verified(Identified[object], kind="test.model.verified"):
    value: object

    def verify(self):
        if self.value == -1 or self.body == -1:
            raise KeyError


class Unverified(Identified[object], kind="test.model.unverified"):
    value: object


class Wide(Parametric, kind="test.model.wide"):
    a: int = 0
    b: int = 0
    c: int = 0
    d: int = 0
    e: int = 0
    f: int = 0
    g: int = 0
    value: object = None


KINDS = (Free, Verified, Unverified, Wide)


def exact(value):
    if isinstance(value, tuple | list):
        return tuple(map(exact, value))
    return value if isinstance(value, ts.Type) else repr(value)


class Kinds(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.ctx, self.types, self.bodies = ts.Context(), {}, {}
        self.open, self.dropped = [], set()

    def real(self, value):
        if isinstance(value, tuple | list):
            return type(value)(map(self.real, value))
        return next(reversed(self.types.values()), self.ctx.i8) if value is ... else value

    @rule(kind=st.sampled_from(KINDS), value=VALUES)
    def make(self, kind, value):
        value = self.real(value)
        try:
            made = kind(self.ctx, value=value)
        except KeyError:
            assert (kind, value) == (Verified, -1)
        else:
            assert self.types.setdefault((kind, exact(value)), made) is made

    @rule(value=VALUES, position=st.integers(0, 20))
    def mutate(self, value, position):
        value = self.real(value)
        able = [it for it in self.types.values() if isinstance(it, Identified)]
        for node in able[position % (len(able) or 1) :][:1]:
            try:
                has_it = node.mutate(value)
            except KeyError:
                assert (type(node), value) == (Verified, -1) and node not in self.bodies
            else:
                assert has_it == (self.bodies.setdefault(node, exact(value)) == exact(value))

    @rule()
    def begin(self):
        self.open.append((self.ctx.transaction(), dict(self.types), dict(self.bodies)))
        self.open[-1][0].__enter__()

    @precondition(lambda self: self.open)
    @rule(fails=st.booleans())
    def end(self, fails):
        block, types, bodies = self.open.pop()
        block.__exit__(KeyError if fails else None, None, None)
        if fails:
            self.dropped |= set(self.types.values()) - set(types.values())
            self.types, self.bodies = types, bodies

    def teardown(self):
        while self.open:
            self.end(False)

    @invariant()
    def the_context_agrees_with_the_model(self):
        listed = [it for it in self.ctx.types(ts.Type) if isinstance(it, KINDS)]
        assert listed == list(self.types.values()) and self.dropped.isdisjoint(listed)
        for (kind, value), node in self.types.items():
            assert exact(node.value) == value and kind(self.ctx, value=node.value) is node
            if isinstance(node, Identified):
                assert (node.state.name == "DEFINED") == (node in self.bodies)
                assert exact(node.body) == self.bodies.get(node, "None")


TestKinds = Kinds.TestCase
TestKinds.settings = settings(max_examples=settings().max_examples // 2)
