"""Types of every family, for every output. A new kind or option needs one line here."""

from dataclasses import replace
from functools import cache

import typestore as ts
from tests.data.values import drawn_types
from typestore import c, data
from typestore.kinds import Identified, Parametric


class Same(Parametric, kind="outputs.same"):
    inner: ts.Type

    def lower(self):
        return self.inner


class Later(Identified[ts.Type], kind="outputs.later"):
    name: str

    def lower(self):
        return self.body

    def __str__(self):
        return self.name


class Word(Parametric, kind="outputs.word"):
    """An unsigned integer as wide as a pointer."""

    def lower_for(self, layout):
        word = self.context.integer(8 * layout.alloc_size(self.context.ptr))
        return replace(layout.type_layout(word), is_signed=False)

    def __str__(self):
        return "usize"


class Placed(Parametric, kind="outputs.placed"):
    """Each member is a name, a type and a byte offset."""

    size: int
    align: int
    members: tuple

    def lower_for(self, layout):
        members = [
            ts.MemberLayout(n, t, 8 * at, 8 * layout.alloc_size(t)) for n, t, at in self.members
        ]
        return ts.TypeLayout(self.size, self.align, members)


class Empty:
    __slots__ = ()

    def __len__(self):
        return 0


class Untrue:
    __slots__ = ()

    def __bool__(self):
        return False


PLAIN_KINDS = (Same, Later, Word, Placed)
FALSE_KINDS = {
    how: [
        type(it)(
            it.__name__,
            (mixin, it),
            {"__module__": __name__, "__qualname__": f"{it.__name__}_{how}"},
            kind=f"outputs.{how}.{it.__name__}",
        )
        for it in PLAIN_KINDS
    ]
    for how, mixin in {"len": Empty, "bool": Untrue}.items()
}
# A pickle finds a class by its name.
globals().update({it.__qualname__: it for kinds in FALSE_KINDS.values() for it in kinds})


def struct(name, **fields):
    types = list(fields.values())
    return types[0].context.define(name, types, field_names=list(fields))


def record(name, *members, union=False, **options):
    made = c.Record(members[0].type.context, name, union)
    made.define(members, **options)
    return made


def option(t):
    return data.Enum(t.context, [("None", []), ("Some", [("value", t)])])


def of_llvm(ctx):
    inner = struct("inner", a=ctx.i8, b=ctx.f64)
    return {
        "nested": struct("nested", x=ctx.i16, y=ctx.array(inner, 2), p=ctx.pointer(inner)),
        "packed": ctx.define("packed", [ctx.i8, ctx.i64], packed=True, field_names=["a", "b"]),
        "vector": struct("vector", n=ctx.i8, v=ctx.vector(ctx.f32, 4)),
        "half": struct("halves", n=ctx.i8, h=ctx.f16),
    }


def of_c(ctx):
    names = ["char", "short", "unsigned int", "double", "_Float16", "__bf16", "__float128"]
    char, short, unsigned, double, half, brain, quad = (c.Scalar(ctx, it) for it in names)
    mode = c.Enum(ctx, "mode", [("OFF", 0), ("ON", 7)], unsigned)
    pair = record("pair", c.Member("x", short), c.Member("y", unsigned))
    three = record("three", *[c.Member(it, short) for it in "abc"])

    def after_a_short(name, t, **options):
        return record(name, c.Member("n", short), c.Member("m", t), **options)

    return {
        "nested": after_a_short("nested", c.Array(ctx, pair, 2)),
        "pointer": after_a_short("pointer", c.Pointer(ctx, char)),
        "pack": after_a_short("pack", double, pack=2),
        "union": after_a_short("either", double, union=True),
        "bits": record("bits", c.Member("a", unsigned, bits=3), c.Member("b", short, bits=9)),
        "enum": after_a_short("with_enum", mode),
        "atomic": after_a_short("atomic", c.Atomic(ctx, c.Scalar(ctx, "long long"))),
        "padded atomic": after_a_short("padded", c.Array(ctx, c.Atomic(ctx, three), 2)),
        "vector": after_a_short("vector", data.Vector(ctx, unsigned, 4)),
        "half": after_a_short("halves", half),
        "bfloat": after_a_short("brain", brain),
        "quad": after_a_short("quad", quad),
    }


def of_data(ctx):
    u8, u32, never = data.Int(ctx, 8, False), data.Int(ctx, 32, False), data.Enum(ctx, [])
    fields = [("a", u8), ("b", u32), ("c", ctx.f64)]
    return {
        "range": option(data.Int(ctx, 32, False, valid=(0, 0x10FFFF))),
        "reference": option(data.Ref(ctx, u32)),
        "address space": option(data.Ref(ctx, u32, address_space=1)),
        "vector": data.Struct(ctx, [("n", u8), ("v", data.Vector(ctx, u32, 4))]),
        "matrix": data.Struct(ctx, [("n", u8), ("m", data.Matrix(ctx, ctx.f32, 2, 3))]),
        "pack": data.Struct(ctx, fields, pack=2),
        "packed union": data.Union(ctx, fields, pack=1),
        "aligned union": data.Union(ctx, fields, align=16),
        "discriminants": data.Enum(ctx, [("A", []), ("B", [])], values=[-5, 1000]),
        "tagged": data.Enum(ctx, [("A", fields), ("B", [])], data.Int(ctx, 16), values=[-2, 9]),
        "never": data.Enum(ctx, [("Ok", [("value", u32)]), ("Err", [("error", never)])]),
    }


def of_users(ctx, kinds=PLAIN_KINDS):
    same, later, word, placed = kinds
    number, node = same(ctx, ctx.f32), later(ctx, "Node")
    node.set_body(data.Struct(ctx, [("n", word(ctx)), ("next", data.Ref(ctx, node))]))
    apart = placed(ctx, 16, 8, (("b", number, 9), ("a", ctx.i16, 0)))
    return {
        "array": struct("numbers", items=ctx.array(number, 2)),
        "c array": record("in_c", c.Member("items", c.Array(ctx, number, 2))),
        "vector": data.Struct(ctx, [("v", data.Vector(ctx, number, 4))]),
        "pointer": struct("pointers", a=ctx.pointer(number), b=c.Pointer(ctx, node)),
        "recursive": node,
        "enum": option(node),
        "placed": apart,
        "alias": same(ctx, struct("words", a=word(ctx), b=ctx.array(apart, 2))),
    }


FAMILIES = {
    "LLVM": of_llvm,
    "C": of_c,
    "data": of_data,
    "generated data": lambda _: dict(enumerate(drawn_types())),
    "users": of_users,
    "false by __len__": lambda ctx: of_users(ctx, FALSE_KINDS["len"]),
    "false by __bool__": lambda ctx: of_users(ctx, FALSE_KINDS["bool"]),
}


@cache
def samples_of(family):
    return FAMILIES[family](ts.Context())
