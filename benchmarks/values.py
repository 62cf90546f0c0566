"""Times `pack` and `unpack` beside `struct`, msgspec and ctypes, from and to the same dicts.

`struct` is used in two ways: with a list of the members' names, and with each member spelled out.
msgspec writes MessagePack, which has no layout, so it only shows what a compiled codec can reach.
"""

from __future__ import annotations

import ctypes
import struct
import sys
import time
import timeit
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import msgspec
import numpy as np

import typestore as ts
from benchmarks.report import duration, print_table, ratio
from typestore import c, data
from typestore.interop.numpy import to_dtype

LITTLE = ts.DataLayout.for_target("x86_64-unknown-linux-gnu")
BIG = ts.DataLayout.for_target("s390x-unknown-linux-gnu")
# A function to pack the value, and one to unpack it.
Peer = tuple[Callable[[Any], bytes], Callable[[bytes], Any]]
ROUNDS = 9
SECONDS_PER_ROUND = 0.004


class Shape(NamedTuple):
    name: str
    type: ts.Type
    value: Any
    by_struct: Peer
    by_ctypes: Peer | None = None
    by_names: Peer | None = None
    layout: ts.DataLayout = LITTLE


def by_hand(source: str, **names: object) -> Any:
    """The function that a user would have typed for this shape."""
    return eval(source, names)


def structure(names: Iterable[str], codes: str) -> Any:
    kinds = {"q": "int64", "d": "double", "i": "int32", "f": "float", "h": "int16"}
    fields = [
        (key, getattr(ctypes, f"c_{kinds[it]}")) for key, it in zip(names, codes, strict=True)
    ]
    return type("Record", (ctypes.Structure,), {"_fields_": fields})


def flat(ctx: ts.Context, name: str, codes: str, layout: ts.DataLayout = LITTLE) -> Shape:
    kinds = {"q": ctx.i64, "d": ctx.f64, "i": ctx.i32, "f": ctx.f32, "h": ctx.i16}
    value = {
        sys.intern(f"m{at}"): at + (0.5 if it in "fd" else 1000) for at, it in enumerate(codes)
    }
    t = data.Struct(ctx, [(key, kinds[it]) for key, it in zip(value, codes, strict=True)])
    form = struct.Struct((">" if layout.is_big_endian else "<") + codes)
    items = ", ".join([f"d[{key!r}]" for key in value])
    pairs = ", ".join([f"{key!r}: v[{at}]" for at, key in enumerate(value)])
    members = ", ".join([f"{key!r}: v.{key}" for key in value])
    record = structure(value, codes)
    by_struct = (
        by_hand(f"lambda d: pack({items})", pack=form.pack),
        by_hand(f"lambda b: (v := unpack(b)) and {{{pairs}}}", unpack=form.unpack),
    )
    by_ctypes = (
        by_hand(f"lambda d: bytes(Record({items}))", Record=record),
        by_hand(f"lambda b: (v := read(b)) and {{{members}}}", read=record.from_buffer_copy),
    )
    names = tuple(value)
    by_names = (
        by_hand("lambda d: pack(*[d[it] for it in names])", pack=form.pack, names=names),
        by_hand("lambda b: dict(zip(names, unpack(b)))", unpack=form.unpack, names=names),
    )
    native = None if layout.is_big_endian else by_ctypes
    return Shape(name, t, value, by_struct, native, by_names, layout)


def many(one: Shape, codes: str, count: int) -> Shape:
    t, form = one.type.context.array(one.type, count), struct.Struct("<" + codes)
    names, items = ", ".join(one.value), ", ".join([f"d[{key!r}]" for key in one.value])
    pairs = ", ".join([f"{key!r}: {key}" for key in one.value])
    members = ", ".join([f"{key!r}: v.{key}" for key in one.value])
    array = structure(one.value, codes) * count
    by_struct = (
        by_hand(f"lambda ds: b''.join([pack({items}) for d in ds])", pack=form.pack),
        by_hand(f"lambda b: [{{{pairs}}} for {names} in each(b)]", each=form.iter_unpack),
    )
    by_ctypes = (
        by_hand(f"lambda ds: bytes(Array(*[({items}) for d in ds]))", Array=array),
        by_hand(f"lambda b: [{{{members}}} for v in read(b)]", read=array.from_buffer_copy),
    )
    known = {"pack": form.pack, "each": form.iter_unpack, "names": tuple(one.value)}
    by_names = (
        by_hand("lambda ds: b''.join([pack(*[d[it] for it in names]) for d in ds])", **known),
        by_hand("lambda b: [dict(zip(names, it)) for it in each(b)]", **known),
    )
    return Shape(f"{count:,} of those", t, [one.value] * count, by_struct, by_ctypes, by_names)


def nested(ctx: ts.Context) -> Shape:
    point = data.Struct(ctx, [("x", ctx.f32), ("y", ctx.f32)])
    t = data.Struct(ctx, [("id", ctx.i32), ("at", point), ("rgb", ctx.array(ctx.f32, 3))])
    form = struct.Struct("<i5f")

    def pack(d: Any) -> bytes:
        return form.pack(d["id"], d["at"]["x"], d["at"]["y"], *d["rgb"])

    def unpack(packed: bytes) -> Any:
        number, x, y, red, green, blue = form.unpack(packed)
        return {"id": number, "at": {"x": x, "y": y}, "rgb": [red, green, blue]}

    value = {"id": 1000, "at": {"x": 1.0, "y": 2.0}, "rgb": [0.25, 0.5, 1.0]}
    return Shape("a struct and an array in a struct", t, value, (pack, unpack))


def options(ctx: ts.Context) -> Shape:
    option = data.Enum(ctx, [("None", []), ("Some", [("value", ctx.i32)])])
    form = struct.Struct("<Ii")

    def pack(items: Any) -> bytes:
        return b"".join(
            [form.pack(1, d["value"]) if tag == "Some" else form.pack(0, 0) for tag, d in items]
        )

    def unpack(packed: bytes) -> Any:
        pairs = form.iter_unpack(packed)
        return [("Some", {"value": it}) if tag else ("None", {}) for tag, it in pairs]

    value = [("Some", {"value": at}) if at % 4 else ("None", {}) for at in range(2000)]
    return Shape("2,000 enums", ctx.array(option, 2000), value, (pack, unpack))


def bit_fields(ctx: ts.Context) -> Shape:
    t, form = c.Record(ctx, "header"), struct.Struct("<I")
    widths = {"version": 4, "length": 4, "flags": 11, "offset": 13}
    t.define([c.Member(key, c.Scalar(ctx, "unsigned int"), bits=n) for key, n in widths.items()])

    def pack(d: Any) -> bytes:
        return form.pack(d["version"] | d["length"] << 4 | d["flags"] << 8 | d["offset"] << 19)

    def unpack(packed: bytes) -> Any:
        (n,) = form.unpack(packed)
        return {"version": n & 15, "length": n >> 4 & 15, "flags": n >> 8 & 2047, "offset": n >> 19}

    value = {"version": 4, "length": 5, "flags": 1000, "offset": 5000}
    return Shape("four bit-fields", t, value, (pack, unpack))


def numbers(ctx: ts.Context) -> Shape:
    form = struct.Struct("<10000f")
    by_struct = (lambda it: form.pack(*it), lambda it: list(form.unpack(it)))
    return Shape(
        "10,000 floats", ctx.array(ctx.f32, 10_000), [*map(float, range(10_000))], by_struct
    )


def shapes(ctx: ts.Context) -> Iterator[Shape]:
    six = flat(ctx, "six numbers", "qdifii")
    yield from (six, many(six, "qdifii", 2000), flat(ctx, "six, big-endian", "qdifii", BIG))
    yield from (flat(ctx, "two numbers", "if"), flat(ctx, "forty numbers", "qdifhhi" * 5 + "qdqif"))
    yield from (nested(ctx), options(ctx), bit_fields(ctx), numbers(ctx))


def least_of(calls: list[Callable[[], object]]) -> list[float]:
    """The seconds of one call of each, in turns, with the collector on."""
    timers = [timeit.Timer(it, "gc.enable()", time.process_time) for it in calls]
    counts = [int(SECONDS_PER_ROUND * 20 / max(it.timeit(20), 1e-6)) + 1 for it in timers]
    turns = list(zip(timers, counts, strict=True))
    rounds = [[it.timeit(count) / count for it, count in turns] for _ in range(ROUNDS)]
    return [min(times) for times in zip(*rounds, strict=True)]


def rows_of(shape: Shape) -> Iterator[list[str]]:
    layout, t, value = shape.layout, shape.type, shape.value
    packed = layout.pack(t, value)
    encode, decode = msgspec.msgpack.Encoder().encode, msgspec.msgpack.Decoder().decode
    # Each contestant is one Python function that does the work.
    contestants: list[Peer | None] = [
        (lambda it: layout.pack(t, it), lambda it: layout.unpack(t, it)),
        *(shape.by_names, shape.by_struct, shape.by_ctypes),
        (lambda it: encode(it), lambda it: decode(it)),
    ]
    present = [it for it in contestants if it is not None]
    assert all(pack(value) == packed and unpack(packed) == value for pack, unpack in present[:-1])
    for verb, calls in [
        ("pack", [partial(pack, value) for pack, _ in present]),
        ("unpack", [partial(unpack, pack(value)) for pack, unpack in present]),
    ]:
        ours, *theirs = least_of([*calls])
        ratios = [ratio(ours / theirs.pop(0)) if it else "" for it in contestants[1:]]
        yield [f"{verb} {shape.name}", duration(ours), *ratios]


def numpy_rows(ctx: ts.Context) -> Iterator[list[str]]:
    vec3, layout = ctx.vector(ctx.f32, 3), ts.BufferLayout("std430")
    for name, last in [("with no padding", [("age", ctx.f32)]), ("with padding", [])]:
        particle = data.Struct(ctx, [("at", vec3), ("mass", ctx.f32), ("speed", vec3), *last])
        t, array = ctx.array(particle, 5000), np.ones(5000, to_dtype(particle, layout))
        ours, theirs = least_of([partial(layout.pack, t, array), array.tobytes])
        yield [f"pack 5,000 particles {name}", duration(ours), ratio(ours / theirs)]


def main() -> None:
    ctx = ts.Context()
    rows = [row for shape in shapes(ctx) for row in rows_of(shape)]
    peers = ["÷ struct, by names", "÷ struct, spelled out", "÷ ctypes", "÷ msgspec"]
    print_table([["Work", "typestore", *peers], *rows])
    print_table([["From a numpy array", "typestore", "÷ tobytes"], *numpy_rows(ctx)])


if __name__ == "__main__":
    main()
