"""Generated structs for shaders, and kinds with layouts of their own."""

from dataclasses import replace

import typestore as ts
from typestore import data
from typestore.kinds import Parametric


class Alias(Parametric, kind="test.gpu.alias"):
    meant: ts.Type

    def lower(self):
        return self.meant


class Placed(Parametric, kind="test.gpu.placed"):
    """Each field is `(name, type, offset)`."""

    fields: tuple
    size: int
    align: int

    def lower_for(self, layout):
        members = [
            ts.MemberLayout(name, t, 8 * at, 8 * layout.store_size(t))
            for name, t, at in self.fields
        ]
        return ts.TypeLayout(self.size, self.align, members)

    def __str__(self):
        return "Placed"


class Spaced(Parametric, kind="test.gpu.spaced"):
    element: ts.Type
    count: int | None
    stride: int
    align: int

    def lower_for(self, layout):
        size, parts = self.stride * (self.count or 0), (self.element, self.count, self.stride)
        array = dict(zip(("element", "count", "stride"), parts, strict=True))
        return ts.TypeLayout(size, self.align, category="array", **array)

    def __str__(self):
        return "Spaced"


class IntVector(Parametric, kind="test.gpu.int_vector"):
    element: ts.Type
    count: int

    def lower_for(self, layout):
        plain = self.context.vector(layout.type_layout(self.element).llvm_type, self.count)
        return replace(layout.type_layout(plain), element=self.element)


def random_struct(rng, numbers, depth, row_major=False, aligns=(None,)):
    """Of these numbers, which are floats and `data.Int`s, and of their vectors and matrices."""
    ctx = numbers[0].context
    floats = [it for it in numbers if isinstance(it, ts.FloatType)]

    def field(depth):
        form, number = rng.randrange(10 if depth else 7), rng.choice(numbers)
        if form < 2:
            return number
        if form < 4:
            count = rng.randint(2, 4)
            return ctx.vector(number, count) if number in floats else IntVector(ctx, number, count)
        if form < 7:
            shape = rng.randint(2, 4), rng.randint(2, 4)
            return data.Matrix(ctx, rng.choice(floats), *shape, row_major)
        if form < 9:
            return ctx.array(field(depth - 1), rng.randint(1, 3))
        return random_struct(rng, numbers, depth - 1, row_major, aligns)

    fields = [(f"m{at}", field(depth)) for at in range(rng.randint(1, 4))]
    return data.Struct(ctx, fields, align=rng.choice(aligns))
