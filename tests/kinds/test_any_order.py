"""What was asked before, refused or interrupted never changes an answer.

Random kinds get their bodies in random order, with questions in between. Each answer is compared
with that of a new context, which has had the same bodies and no other question.
"""

import ctypes
import inspect
import random
import sys
from dataclasses import replace
from functools import partial
from unittest.mock import ANY

import pytest
from llvmlite import ir

import typestore as ts
from tests.support import collector_off
from typestore import c, debuginfo
from typestore.formats import llvm, mlir
from typestore.interop.ctypes import to_ctypes
from typestore.interop.llvmlite import to_llvmlite
from typestore.interop.numpy import to_dtype
from typestore.kinds import Identified, Parametric

HOST, WASM = ts.DataLayout.host(), ts.DataLayout.for_target("wasm32")
NODES = 5
# The questions that the next `verify` asks before it refuses a body.
BEFORE_REFUSING = []


class Declared(Identified[tuple]):
    number: int

    def verify(self):
        if self.body is not None and BEFORE_REFUSING:
            while BEFORE_REFUSING:
                BEFORE_REFUSING.pop()()
            raise ts.InvalidTypeError("refused")


class Alias(Declared, kind="order.alias"):
    def lower(self):
        return self.body and self.body[0]


class Tuple(Declared, kind="order.tuple"):
    def lower(self):
        return self.body and self.context.literal(self.body)


class Overlay(Declared, kind="order.overlay"):
    def lower_for(self, layout):
        if self.body is None:
            return None
        align, sizes = max(map(layout.abi_align, self.body)), [*map(layout.alloc_size, self.body)]
        members = [ts.MemberLayout(f"m{at}", t, 0, 8 * sizes[at]) for at, t in enumerate(self.body)]
        return ts.TypeLayout(-(-max(sizes) // align) * align, align, members, category="union")


class Same(Parametric, kind="order.same"):
    inner: ts.Type

    def lower(self):
        return self.inner


class Guess(Same, kind="order.guess"):
    def lower(self):
        return self.inner if self.inner.is_sized else self.context.i16


class Reference(Same, kind="order.reference"):
    def lower_for(self, layout):
        return replace(layout.type_layout(self.context.ptr), element=self.inner)


class Named:
    __slots__ = ()

    def __str__(self):
        return f"{type(self).__name__}{self.number}"


class NamedAlias(Named, Alias, kind="order.named_alias"):
    pass


class NamedTuple(Named, Tuple, kind="order.named_tuple"):
    pass


class NamedSame(Same, kind="order.named_same"):
    def __str__(self):
        return f"same({self.inner})"


class Telling(Tuple, kind="order.telling"):
    def __str__(self):
        return f"telling{self.number}/{len(self.body or ())}"


DECLARATIONS = [
    *(Alias, Tuple, Overlay, NamedAlias, NamedTuple, Telling),
    lambda ctx, number: ctx.identified(f"s{number}"),
    lambda ctx, number: c.Record(ctx, f"r{number}"),
]
POINTERS = [lambda t: t.context.pointer(t), lambda t: Reference(t.context, t)]
WRAPPERS = [
    *POINTERS * 3,
    *[lambda t, kind=kind: kind(t.context, t) for kind in (Same, NamedSame, Guess)],
    lambda t: c.Pointer(t.context, t),
    lambda t: t.context.array(t, 2),
    lambda t: t.context.literal([t.context.i8, t]),
    lambda t: t.context.pointer(t.context.function(t.context.i32, [t])),
]


def unfolded_class(made, depth=4):
    if made is None or not depth:
        return None
    if made is ctypes.c_void_p:  # A pointer that was made before its cycle closed stays typed.
        return ANY
    if issubclass(made, ctypes.Structure | ctypes.Union):
        fields = getattr(made, "_fields_", ())
        parts = [(n, getattr(made, n).offset, unfolded_class(t, depth - 1)) for n, t, *_ in fields]
        return issubclass(made, ctypes.Union), parts
    parts = [getattr(made, "_type_", None), *getattr(made, "_argtypes_", ())]
    inner = [unfolded_class(it, depth - 1) if isinstance(it, type) else it for it in parts]
    return ctypes.sizeof(made), inner


def unfolded_node(node, depth=6):
    if isinstance(node, tuple | list):
        return [unfolded_node(it, depth) for it in node]
    if not isinstance(node, debuginfo.DebugNode):
        return node
    fields = node.fields.items() if depth else ()
    # A kind with no `__str__` keeps the name that it was declared with, before it had a lowering.
    skipped = ("scope", "name") if isinstance(node, debuginfo.Composite) else ("scope",)
    found = {name: unfolded_node(it, depth - 1) for name, it in fields if name not in skipped}
    return found, str(node.name).startswith("telling") and node.name


def described(t, layout):
    found = layout.type_layout(t)
    members = [(it.name, str(it.type), it.offset_in_bits) for it in found.members]
    return found.size, found.align, found.category, members


def registered(t, layout):
    theirs = ir.Context()
    made = to_llvmlite(t, theirs, layout=layout)
    return str(made), sorted([it.get_declaration() for it in theirs.identified_types.values()])


OUTPUTS = {
    "is_sized": lambda t, _: (t.is_sized, t.is_scalable),
    "size": lambda t, layout: layout.alloc_size(t),
    "type_layout": described,
    "LLVM type": lambda t, layout: llvm.format_type(t, layout=layout),
    "LLVM": lambda t, layout: llvm.format_definitions([t], layout=layout),
    "MLIR": lambda t, layout: mlir.format_type(t, layout=layout),
    "llvmlite": registered,
    "numpy": lambda t, layout: repr(to_dtype(t, layout)),
    "ctypes": lambda t, _: unfolded_class(to_ctypes(t)),
    "debug types": lambda t, layout: unfolded_node(debuginfo.describe(t, layout)),
}


class World:
    """A context. A recipe is a node's number or a scalar's name, and then some wrappers."""

    def __init__(self, declarations, bodies=()):
        self.ctx = ts.Context()
        self.nodes = [declare(self.ctx, number) for number, declare in enumerate(declarations)]
        for number, recipes in bodies:
            self.define(number, recipes)

    def make(self, recipe):
        start, *wrappers = recipe
        t = self.nodes[start] if isinstance(start, int) else getattr(self.ctx, start)
        for wrapper in wrappers:
            t = WRAPPERS[wrapper](t)
        return t

    def define(self, number, recipes):
        node, body = self.nodes[number], [*map(self.make, recipes)]
        if isinstance(node, c.Record):
            node.define([c.Member(f"m{at}", t) for at, t in enumerate(body)])
        else:
            node.set_body(body)

    def answer(self, output, recipe, layout):
        try:
            return OUTPUTS[output](self.make(recipe), layout)
        except ts.TypeStoreError:
            return "refused"


@collector_off()
def interrupted(function, steps):
    def count(frame, *_):
        nonlocal steps
        steps -= 1
        # A generator that is being freed could not pass it on.
        if steps < 0 and not frame.f_code.co_flags & inspect.CO_GENERATOR:
            raise KeyboardInterrupt

    earlier = sys.gettrace()
    sys.settrace(count)
    try:
        function()
    except KeyboardInterrupt:
        pass
    finally:
        sys.settrace(earlier)


def play(seed, log=lambda *_: None):
    chance = random.Random(seed)

    def recipe():
        start = chance.choice([*range(NODES), *range(NODES), "i8", "i64", "f32"])
        return start, *[chance.randrange(len(WRAPPERS)) for _ in range(chance.choice([0, 1, 1, 2]))]

    def question():
        output = chance.choice([*OUTPUTS, *["ctypes", "debug types"] * 3])
        return output, recipe(), chance.choice([HOST, HOST, HOST, WASM])

    declarations = chance.choices(DECLARATIONS, k=NODES)
    world, bodies = World(declarations), []
    log(world.nodes)
    for number in chance.sample(range(NODES), NODES):
        if isinstance(world.nodes[number], Declared) and chance.random() < 0.4:
            inside, body = [question() for _ in range(3)], [recipe(), recipe()]
            log("refuse", number, [*map(world.make, body)], inside)
            BEFORE_REFUSING[:] = [partial(world.answer, *it) for it in inside]
            with pytest.raises(ts.InvalidTypeError, match="refused"):
                world.define(number, body)
        body = [recipe() for _ in range(chance.randint(1, 3))]
        log("define", number, [*map(world.make, body)])
        try:
            world.define(number, body)
            bodies.append((number, body))
        except (ts.InvalidTypeError, ts.UnsizedTypeError):  # It holds itself, or is C's.
            pass
        for _ in range(4):
            asked = question()
            if chance.random() < 0.2:
                steps = int(2 ** chance.uniform(3, 11))
                log("interrupt", steps)
                interrupted(partial(world.answer, *asked), steps)
            log(asked[0], world.make(asked[1]), asked[2].triple)
            ours, fresh = world.answer(*asked), World(declarations, bodies).answer(*asked)
            assert ours == fresh, (seed, asked, ours, fresh)


@pytest.mark.no_cover
@pytest.mark.parametrize("first", range(0, 60, 20))
def test_each_answer_is_that_of_a_new_context(first):
    for seed in range(first, first + 20):
        play(seed)
