"""A generic that points at ever larger instances is cut with `void *`, and a finite one is not."""

import ctypes

import pytest

import typestore as ts
from tests.outputs.families import option
from tests.outputs.outputs import HOST, OUTPUTS
from typestore import data, debuginfo
from typestore.interop.ctypes import to_ctypes
from typestore.kinds import Identified, Parametric

BODIES = {}


class Instance(Parametric, kind="outputs.instance"):
    """Its fields are what `BODIES` gives for its arguments."""

    name: str
    arguments: tuple

    def lower(self):
        fields = BODIES[self.name](*self.arguments)
        return data.Struct(self.context, [(f"m{at}", t) for at, t in enumerate(fields)])


class Lazy(Identified[ts.Type], kind="outputs.lazy"):
    """It sets its own body when it is first needed."""

    argument: ts.Type

    def lower(self):
        self.set_body(
            self.context.literal([self.argument, ref(Lazy(self.context, pair(self.argument)))])
        )
        return self.body


def of(name, *arguments):
    return Instance(arguments[0].context, name, arguments)


def ref(t):
    return data.Ref(t.context, t)


def pair(t):
    return of("Pair", t)


def wrappers(t):
    return [pair(t), ref(t), t.context.array(t, 2), option(t), t.context.literal([t])]


BODIES |= {
    "Pair": lambda t: [t, t],
    "Nest": lambda t: [t, option(ref(of("Nest", pair(t))))],
    "Three": lambda t: [ref(of("Three", it)) for it in wrappers(t)[:3]],
    "Five": lambda t: [ref(of("Five", it)) for it in wrappers(t)],
    "Itself": lambda t: [t, ref(of("Itself", of("Itself", t)))],
    "Swap": lambda t, u=None: [t, ref(of("Swap", u or t, pair(t)))],
    "Ping": lambda t: [ref(of("Pong", pair(t))), ref(of("Pong", ref(t)))],
    "Pong": lambda t: [t, ref(of("Ping", t))],
    "Wrapped": lambda t: [t, ref(t.context.array(option(of("Wrapped", pair(t))), 2))],
    "Callback": lambda t: [ref(t.context.function(t, [ref(of("Callback", ref(t)))]))],
    "Typed": lambda t: [t.context.pointer(of("Typed", it)) for it in wrappers(t)[:3]],
    "Doubling": lambda t, n=1: [t.context.array(t, n), ref(of("Doubling", t, 2 * n))],
    "Counting": lambda t, n=0: [ref(of("Counting", t, 3 * n + at)) for at in (1, 2, 3)],
}
MOST_INSTANCES = {
    "Five": 1500,
    "Counting": 2000,
    "Doubling": 70,
    "Three": 300,
    "Typed": 300,
    "Ping": 150,
    "Pong": 150,
}


@pytest.mark.parametrize("output", ["ctypes", "debug types"])
@pytest.mark.parametrize("name", list(BODIES)[1:])
def test_an_endless_generic_is_cut_soon(ctx, name, output):
    t = of(name, ctx.i32)
    made = OUTPUTS[output](t, HOST)
    size = ctypes.sizeof(made) if output == "ctypes" else made.size_in_bits // 8
    assert size == HOST.alloc_size(t) and OUTPUTS[output](t, HOST) is made
    assert ctx.stats()["outputs.instance"] < MOST_INSTANCES.get(name, 30)


def pointee_of(composite):
    return composite.members[-1].fields["baseType"].fields["baseType"].fields["baseType"]


def test_the_first_instances_are_described_and_the_last_points_at_void(ctx):
    sizes, described, made = (
        [],
        debuginfo.describe(Lazy(ctx, ctx.i64), HOST),
        to_ctypes(Lazy(ctx, ctx.i64)),
    )
    while described is not None:
        sizes.append(described.size_in_bits // 8)
        assert ctypes.sizeof(made) == sizes[-1]
        described, pointer = pointee_of(described), made._fields_[-1][1]
        made = pointer._type_
    assert sizes == [16, 24, 40, 72] and pointer is ctypes.c_void_p


def test_a_finite_chain_of_growing_arguments_is_not_cut(ctx):
    for level in range(20):
        BODIES[f"Level{level}"] = lambda t, n=level: [ref(of(f"Level{n + 1}", ref(t)))]
    BODIES["Level20"] = lambda t: [ctx.f64]
    described = debuginfo.describe(of("Level0", ctx.i8), HOST)
    for _ in range(20):
        described = pointee_of(described)
    assert described.members[0].fields["baseType"].name == "double"


def test_instances_that_a_program_has_given_their_bodies_are_not_cut(ctx):
    class Defined(Identified[ts.Type], kind="outputs.defined"):
        argument: ts.Type

        def lower(self):
            return self.body

    first = last = Defined(ctx, ctx.i8)
    for _ in range(10):
        following = Defined(ctx, ref(last.argument))
        last.set_body(ctx.literal([ref(following)]))
        last = following
    last.set_body(ctx.literal([ctx.f64]))
    described = debuginfo.describe(first, HOST)
    for _ in range(10):
        described = pointee_of(described)
    assert described.members[0].fields["baseType"].name == "double"
