"""Three codecs that must agree: this build's, the interpreted one, and that one with no words.

The last converts each number through a `Scalar`, so the comparison means something in either build.
"""

import importlib
import importlib.util
import math
import random
import struct
import sys
from fractions import Fraction
from functools import cache
from pathlib import Path
from unittest import mock

import typestore as ts
from tests.data.values import drawn_types
from typestore import c, data

PACKAGE = "typestore.values"
LAYOUTS = [*map(ts.DataLayout.for_target, ("x86_64-linux-gnu", "powerpc-linux-gnu"))]
SEEDS = [bytes([at, at % 2, 0, 0]) + bytes([fill] * 96) for at in range(30) for fill in (0, 1)]
ODD_VALUES = [None, True, 0, -1, 255, 256, 2**31, 2**53 + 1, 2**63, -(2**63) - 1, 2**64, 10**400]
ODD_VALUES += [-0.0, 0.1, 65520.0, 3.5e38, 1e-45, math.inf, math.nan, Fraction(1, 3), 1j, "a"]
ODD_VALUES += [b"", b"\xff", bytearray(2), [], (0,), {}, {"f0": 1}, ("V0", {}), ["V1", []]]


class _FromSource:
    @staticmethod
    def find_spec(name, path, target=None):
        if not name.startswith(f"{PACKAGE}."):
            return None
        return importlib.util.spec_from_file_location(
            name, Path(path[0], f"{name.split('.')[2]}.py")
        )


class _Apart:
    """A layout whose plans are kept apart from those of the other codecs."""

    def __init__(self, layout, name):
        self._layout, self._plans_key = layout, f"{name} {layout._plans_key}"

    def __getattr__(self, name):
        return getattr(self._layout, name)


class Interpreted:
    def __init__(self, name, has_words):
        self._name, own = name, importlib.import_module(PACKAGE)
        for module in ("packing", "pieces"):  # What they import stays loaded.
            importlib.import_module(f"{PACKAGE}.{module}")
        with (
            mock.patch.dict(sys.modules),
            mock.patch.object(sys, "meta_path", [_FromSource, *sys.meta_path]),
        ):
            for loaded in [it for it in sys.modules if it.startswith(PACKAGE)]:
                del sys.modules[loaded]
            self._packing = importlib.import_module(f"{PACKAGE}.packing")
            self._unpacking = sys.modules[f"{PACKAGE}.unpacking"]
        ts.values = own
        assert self._packing.__file__.endswith(".py")
        if not has_words:
            memory, read_block = self._packing.Memory, self._packing.Memory.read_block
            memory.read = memory.write = memory.write_block = lambda *_: None
            memory.read_block = lambda *it: read_block(*it) if it[1].form is bytes else None

    def pack(self, layout, t, value):
        return self._packing.pack_value(_Apart(layout, self._name), t, value)

    def unpack(self, layout, t, given, offset, count):
        return self._unpacking.unpack_value(_Apart(layout, self._name), t, given, offset, count)


class Built:
    def pack(self, layout, t, value):
        return layout.pack(t, value)

    def unpack(self, layout, t, given, offset, count):
        return layout.unpack(t, given, offset, count=count)


@cache
def codecs():
    return Built(), Interpreted("pure", True), Interpreted("scalars", False)


def exactly(value):
    """A form in which `==` tells the classes of values, the order of keys, and each NaN."""
    if isinstance(value, dict):
        return dict, [(key, exactly(it)) for key, it in value.items()]
    if isinstance(value, list | tuple):
        return type(value), [*map(exactly, value)]
    if isinstance(value, float | complex):
        return type(value), struct.pack("dd", value.real, value.imag)
    return type(value), value


def agreed(method, *arguments):
    """What each codec gives, or None if each raises the same error."""
    results, seen = [], []
    for codec in codecs():
        try:
            results.append(getattr(codec, method)(*arguments))
            seen.append(exactly(results[-1]))
        except (ts.TypeStoreError, TypeError) as error:
            assert isinstance(error, ts.TypeStoreError) or " must be " in str(error)
            seen.append((type(error), str(error)))
    assert seen[0] == seen[1] == seen[2], (arguments, seen)
    return results[0] if results else None


def damaged(value, rng):
    """With one part replaced, left out or moved."""
    if not isinstance(value, dict | list | tuple) or not value or rng.random() < 0.1:
        return rng.choice(ODD_VALUES)
    pairs = list(value.items() if isinstance(value, dict) else enumerate(value))
    key, item = pairs.pop(at := rng.randrange(len(pairs)))
    if (chance := rng.random()) < 0.9:
        pairs.insert(*((at, (key, damaged(item, rng))) if chance < 0.8 else (0, (key, item))))
    return dict(pairs) if isinstance(value, dict) else type(value)([it for _, it in pairs])


def check(layout, t, given, rng, offset=0, count=None):
    """Whether the bytes were a value."""
    value = agreed("unpack", layout, t, given, offset, count)
    if value is None:
        return False
    packed = layout.pack(t, value)
    assert agreed("pack", layout, t, value) == packed
    assert layout.pack(t, layout.unpack(t, packed, count=count)) == packed
    agreed("pack", layout, t, damaged(value, rng))
    return True


@cache
def odd_types():
    """What the generated types lack."""
    ctx = ts.Context()
    int_, char, never = c.Scalar(ctx, "int"), c.Scalar(ctx, "char"), data.Enum(ctx, [])
    some = [ctx.f16, ctx.bf16, ctx.f32, ctx.f64, ctx.f128, ctx.integer(20), ctx.integer(72)]
    some += [ctx.vector(ctx.i1, 11), ctx.vector(ctx.integer(5), 3), ctx.vector(ctx.integer(63), 2)]
    some += [data.Int(ctx, 8, valid=(-3, 100)), data.Int(ctx, 64, False, valid=(1, 2**64 - 2))]
    some += [data.Int(ctx, 12, valid=(-2000, -1)), data.Ref(ctx, ctx.i16), c.Array(ctx, char, 5)]
    some += [data.Matrix(ctx, ctx.f16, 2, 3, True), c.Scalar(ctx, "float _Complex")]
    some.append(data.Enum(ctx, [("A", []), ("B", []), ("C", [])], values=[-1, 0, 300]))
    some.append(data.Enum(ctx, [("No", [("e", never)]), ("Ok", [("n", ctx.i8)])]))
    some += [data.Enum(ctx, [("None", []), ("Some", [("it", it)])]) for it in some[10:14]]
    inner, bits = c.Record(ctx, "inner", True), c.Record(ctx, "bits")
    inner.define([c.Member("f", c.Scalar(ctx, "float")), c.Member("b", c.Scalar(ctx, "_Bool"))])
    wide = c.Scalar(ctx, "unsigned long long")
    members = [c.Member(f"m{n}", wide if n > 32 else int_, bits=n) for n in (1, 9, 30, 64, 8, 33)]
    bits.define(
        [*members, c.Member(None, inner), c.Member("s", c.Array(ctx, char, None))], packed=True
    )
    deep = ctx.literal([ctx.i1, ctx.f16])
    for _ in range(6):
        deep = ctx.array(ctx.literal([deep]), 1)
    some += [deep, ctx.literal([ctx.i32, ctx.i8, ctx.array(ctx.i16, 0)])]
    return [*some, bits, data.Union(ctx, [(f"f{at}", it) for at, it in enumerate(some)])]


def check_bytes(given):
    """For a fuzzer. The first four bytes choose the type, the layout, the offset and the count."""
    if len(given) >= 4:
        types, rng = [*odd_types(), *drawn_types()], random.Random(given)
        t, layout = types[given[0] % len(types)], LAYOUTS[given[1] % len(LAYOUTS)]
        check(layout, t, given[4:], rng, given[2] % 8, given[3] - 200 if given[3] > 198 else None)
