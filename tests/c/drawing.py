"""Seeded prototypes, many times faster than Hypothesis draws them. Each has only a few features,
so that one odd member is not hidden by another. A bit-field has a name, but with "unnamed"."""

from dataclasses import replace
from random import Random

import typestore as ts
from typestore import c
from typestore.c.data_models import model_of
from typestore.strategies.c_types import FEATURES, SCALARS, _Maker

PLAIN = ("pointer", "array", "nested", "union", "anonymous", "enum", "variadic")
_USUAL = ["char", "short", "int", "long", "long long", "float", "double"]


class _Seeded(_Maker):
    def __init__(self, random, ctx, scalars, features, model):
        super().__init__(None, ctx, scalars, features, model)
        self.random = random

    def _below(self, limit):
        return self.random.randrange(limit)

    def _has(self, feature, odds):
        return super()._has(feature, odds if feature in PLAIN else min(odds, 3))

    def _some(self, make, chances):
        counts = [0] * ("empty" in self._features) + [1, 1, 2, 2, 2, 3, 4]
        return [make() for _ in range(self._choose(counts))]

    def _vector(self):
        ctx, made = self._context, super()._vector()
        halves = [ctx.f16] * ("_Float16" in self._scalars) + [ctx.bf16] * (
            "__bf16" in self._scalars
        )
        if halves and self._below(2):
            return ctx.vector(self._choose(halves), self._choose([1, 2, 4, 8, 16]))
        return ctx.vector(made.element, 3) if self._below(12) == 0 else made

    def _bit_field(self):
        made = super()._bit_field()
        if "unnamed" not in self._features:
            return replace(made, name=made.name or self._name(), bits=made.bits or 1)
        return made if self._below(2) else replace(made, name=None, bits=made.bits * self._below(2))

    def call(self):
        """Some values after a crowd that uses up registers, and two that show where they ended."""
        ctx, choose = self._context, self._choose
        word, double = c.Scalar(ctx, "int"), c.Scalar(ctx, "double")
        crowd = [word] * choose([0, 0, 1, 1, 3, 5, 7, 9]) + [double] * choose([0, 0, 0, 7, 8, 13])
        crowd += [c.Scalar(ctx, "float")] * choose([0, 0, 1])
        value = self._leaf() if self._below(6) == 0 else self.record(choose([0, 1, 1, 2]))
        params = [*crowd, value, word, double, *[value, word] * self._below(2)]
        if not self._has("variadic", 8):
            return c.Function(ctx, value, params), ()
        extra = [it.type if isinstance(it, c.Atomic) else it for it in params]
        return c.Function(ctx, value, [word], True), tuple(extra)


def seeded_calls(triple, count, seed=0, features=(*FEATURES, "unnamed")):
    """Functions in one context, each with the types of one call's variadic arguments."""
    random, ctx, calls = Random(seed), ts.Context(), []
    model = model_of(ts.DataLayout.for_target(triple))
    scalars, odd = [*filter(model.has_scalar, SCALARS)], [it for it in features if it not in PLAIN]
    for _ in range(count):
        some = [it for it in features if it in PLAIN]
        some += random.sample(odd, min(len(odd), random.choice([0, 1, 1, 1, 2, 3])))
        some += ["bit-field"] * ("unnamed" in some)
        names = [*random.sample(_USUAL, 2), *random.choices(scalars, k=2)]
        if random.random() < 0.25:
            names = [random.choice([it for it in scalars if "loat" in it or "double" in it]), "int"]
            names[:1] *= 30
        calls.append(_Seeded(random, ctx, names, some, model).call())
    return calls


class Records:
    """Makes records by hand, in few words."""

    def __init__(self, ctx):
        self.ctx, self.count = ctx, 0

    def __call__(self, *members, union=False, **options):
        """A member is a `Member`, a type, or the name of a scalar."""
        self.count += 1
        record = c.Record(self.ctx, f"R{self.count}", union)
        types = map(self.type, members)
        named = [
            it if isinstance(it, c.Member) else c.Member(f"m{n}", it) for n, it in enumerate(types)
        ]
        record.define(named, **options)
        return record

    def bits(self, scalar, bits, name=None, align=None):
        return c.Member(name, c.Scalar(self.ctx, scalar), bits=bits, align=align)

    def array(self, element, count):
        return c.Array(self.ctx, self.type(element), count)

    def aligned(self, t, align):
        return c.Member("aligned", self.type(t), align=align)

    def type(self, t):
        return c.Scalar(self.ctx, t) if isinstance(t, str) else t

    def taken(self, t, *before):
        """A function that takes it, and then one value for each kind of register and the stack."""
        params = map(self.type, [*before, t, "long", "double", "float", "long double"])
        return c.Function(self.ctx, self.type("void"), [*params])
