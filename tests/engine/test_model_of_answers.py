"""Sizes and values, asked between changes that may be taken back, beside a model that remembers
nothing: a new context, in which only the changes that stand are made again."""

from contextlib import suppress

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule

import typestore as ts
from tests.sample_kinds import Alias, Box
from typestore import c, data
from typestore.kinds import Parametric, memoized

LAYOUT = ts.DataLayout.for_target("x86_64-linux-gnu")
# Counted back from the newest type.
POSITIONS = st.integers(0, 5)


class ByName(Parametric, kind="test.model.by_name"):
    """It is older than the type that it is held as, so it can outlive that one."""

    name: str

    def lower(self):
        return self.context.identified(self.name)


MAKERS = {
    "record": lambda ctx, a, b, name: c.Record(ctx, name),
    "alias": lambda ctx, a, b, name: Alias(ctx, name),
    "defined": lambda ctx, a, b, name: ctx.define(name, [a, b]),
    "next name": lambda ctx, a, b, name: ByName(ctx, f"t{int(name[1:]) + 1}"),
    "named": lambda ctx, a, b, name: ctx.identified(name),
    "array": lambda ctx, a, b, name: ctx.array(a, 2),
    "box": lambda ctx, a, b, name: Box(ctx, a),
    "struct": lambda ctx, a, b, name: data.Struct(ctx, [("a", a), ("b", b)], reorder=True),
    "enum": lambda ctx, a, b, name: data.Enum(ctx, [("A", [("a", a)]), ("B", [("b", b)])]),
}


def define(t, a, b):
    with suppress(ts.TypeStoreError):
        if isinstance(t, c.Record):
            t.define([c.Member("a", a), c.Member("b", b)])
        elif isinstance(t, Alias):
            t.set_body(a)
        elif isinstance(t, ts.StructType):
            t.set_body([a, b])


def answers(t):
    found = []
    try:
        found.append(LAYOUT.alloc_size(t))
        found.append([it.offset_in_bits for it in LAYOUT.type_layout(t).all_members])
        found.append(LAYOUT.unpack(t, bytes(found[0])))
        found.append(LAYOUT.pack(t, found[-1]))
    except ts.TypeStoreError as error:
        found.append(type(error))
    return found


class Program:
    def __init__(self, steps=()):
        self.ctx = ts.Context()
        self.types, self.steps = [c.Scalar(self.ctx, "char"), c.Scalar(self.ctx, "long")], []
        for step in steps:
            self.take(*step)

    def at(self, position):
        return self.types[-1 - position % len(self.types)]

    def take(self, action, *positions):
        self.steps.append((action, *positions))
        parts = [self.at(it) for it in positions]
        if action == "define":
            define(*parts)
        else:
            self.types.append(MAKERS[action](self.ctx, *parts, f"t{len(self.types)}"))

    def mark(self):
        return len(self.types), len(self.steps)

    def go_back_to(self, mark):
        del self.types[mark[0] :], self.steps[mark[1] :]


class Answers(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.program, self.open = Program(), []

    @rule(action=st.sampled_from(list(MAKERS)), a=POSITIONS, b=POSITIONS)
    def make(self, action, a, b):
        self.program.take(action, a, b)

    @rule(owner=POSITIONS, a=POSITIONS, b=POSITIONS)
    def define(self, owner, a, b):
        self.program.take("define", owner, a, b)

    @rule()
    def ask(self):
        model = Program(self.program.steps)
        assert list(map(answers, self.program.types)) == list(map(answers, model.types))

    @rule(owner=POSITIONS, a=POSITIONS, b=POSITIONS)
    def fail_in_a_call(self, owner, a, b):
        program, mark = self.program, self.program.mark()

        @memoized
        def call(_):
            answers(program.at(a))
            program.take("define", owner, a, b)
            program.take("defined", a, b)
            raise KeyError(list(map(answers, program.types)))

        with suppress(KeyError):
            call(program.ctx.i8)
        program.go_back_to(mark)

    @rule()
    def begin(self):
        self.open.append((self.program.ctx.transaction(), self.program.mark()))
        self.open[-1][0].__enter__()

    @precondition(lambda self: self.open)
    @rule(fails=st.booleans())
    def end(self, fails):
        block, mark = self.open.pop()
        block.__exit__(KeyError if fails else None, None, None)
        if fails:
            self.program.go_back_to(mark)

    def teardown(self):
        while self.open:
            self.end(True)
        self.ask()


TestAnswers = Answers.TestCase
