"""A C compiler lays the same structs out, and reads back each field that Python wrote."""

import ctypes
from itertools import count

import numpy as np
from hypothesis import strategies as st

import typestore as ts
from tests.support import examples, run
from typestore.interop.ctypes import to_ctypes
from typestore.interop.numpy import to_dtype

C_NAMES = {
    **{f"i{width}": f"int{width}_t" for width in (8, 16, 32, 64)},
    "i128": "__int128",
    "float": "float",
    "double": "double",
    "ptr": "uintptr_t",
}


def structs(ctx):
    leaves = st.sampled_from(
        [ctx.i8, ctx.i16, ctx.i32, ctx.i64, ctx.i128, ctx.f32, ctx.f64, ctx.ptr]
    )

    def struct_of(fields):
        return st.builds(
            ctx.literal, st.lists(fields, min_size=1, max_size=4), packed=st.booleans()
        )

    def aggregate(inner):
        return struct_of(inner) | st.builds(ctx.array, inner, st.integers(1, 3))

    return struct_of(st.recursive(leaves, aggregate, max_leaves=4))


def declare(t, name):
    if isinstance(t, ts.ArrayType):
        return declare(t.element, f"{name}[{t.count}]")
    if isinstance(t, ts.StructType):
        fields = "".join(declare(field, f"f{at}") + ";" for at, field in enumerate(t.body))
        return f"struct {'__attribute__((packed))' * t.is_packed} {{ {fields} }} {name}"
    return f"{C_NAMES[str(t)]} {name}"


def leaves(t, path=()):
    if isinstance(t, ts.ArrayType):
        return [it for at in range(t.count) for it in leaves(t.element, (*path, at))]
    if isinstance(t, ts.StructType):
        return [it for at, field in enumerate(t.body) for it in leaves(field, (*path, f"f{at}"))]
    return [(path, t)]


def in_c(path):
    return "(*it)" + "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)


def write_ctypes(target, path, value):
    for step in path[:-1]:
        target = target[step] if isinstance(step, int) else getattr(target, step)
    target.__setitem__(path[-1], value) if isinstance(path[-1], int) else setattr(
        target, path[-1], value
    )


def write_numpy(target, path, value):
    for step in path:
        target = target[(step, ...) if isinstance(step, int) else step]
    target[...] = value


def test_c_reads_back_every_field(ctx, tmp_path):
    drawn = list(dict.fromkeys(examples(structs(ctx))))
    lines = ["#include <stdint.h>"]
    for number, struct in enumerate(drawn):
        copies = "".join(f"*out++ = {in_c(path)};" for path, _ in leaves(struct))
        lines.append(f"typedef {declare(struct, f't{number}')};")
        lines.append(
            f"int read{number}(t{number} *it, double *out) {{ {copies} return sizeof *it; }}"
        )
    run("gcc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "c.so", input="\n".join(lines))
    library = ctypes.CDLL(str(tmp_path / "c.so"))

    for number, struct in enumerate(drawn):
        instance, array = to_ctypes(struct)(), np.zeros((), to_dtype(struct, ts.DataLayout.host()))
        written = [1 + value % 100 for value, _ in zip(count(), leaves(struct))]
        for (path, leaf), value in zip(leaves(struct), written, strict=True):
            whole = (*path, "low64") if leaf is ctx.i128 else path
            write_ctypes(instance, whole, value)
            write_numpy(array, whole, value)
        for address, size in (
            (ctypes.addressof(instance), ctypes.sizeof(instance)),
            (array.ctypes.data, array.nbytes),
        ):
            out = (ctypes.c_double * len(written))()
            assert library[f"read{number}"](ctypes.c_void_p(address), out) == size
            assert list(out) == written
