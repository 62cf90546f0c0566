"""A fuzz target whose bytes are a program that makes types of `data` and C, and uses them."""

import contextlib
import random

from llvmlite import ir

import typestore as ts
from typestore import c, data, debuginfo
from typestore.formats import archive, llvm
from typestore.interop import llvmlite as emit
from typestore.interop.ctypes import to_ctypes

TRIPLES = ["x86_64-linux-gnu", "wasm32", "avr", "powerpc64le-linux-gnu", "amdgcn-amd-amdhsa"]
TRIPLES += ["thumbv7em-none-eabihf", "riscv32-unknown-elf", "s390x-linux-gnu", "x86_64-windows"]
NUMBERS = [None, 0, 1, 2, 3, 4, 8, 16, 24, 32, 64, 127, 128, 255, 256, 1000, -1, -129, 2**64]
NAMES = ["a", "b", "c", "int", "*/", "List<u8>", "a.b", None]
SCALARS = ["char", "long", "_Bool", "double", "_Float16", "__bf16", "__float128", "float _Complex"]
SEEDS = [random.Random(it).randbytes(120) for it in range(40)]


def attempt(call, *arguments, **options):
    with contextlib.suppress(ts.TypeStoreError):
        return call(*arguments, **options)


def make_types(ctx, pick):
    made = [ctx.i1, ctx.i8, ctx.f32, ctx.ptr, ctx.identified("T"), data.Ref(ctx, ctx.i64)]

    def one():
        return pick(made[::-1])

    def fields():
        return [(pick(NAMES), one()) for _ in range(pick(range(4)))]

    def number():
        return pick(NUMBERS[1:])

    def enum():
        variants = [(it, fields()) for it in "ABCD"[: pick(range(5))]]
        values = pick([None, [number() for _ in variants]])
        return data.Enum(ctx, variants, pick([None, data.Int(ctx, 8), data.Int(ctx, None)]), values)

    def record():
        found = c.Record(ctx, f"r{len(made)}", pick([False, True]))
        found.define([c.Member(name, t, bits=pick([None, None, 3])) for name, t in fields()])
        return found

    makers = [
        lambda: data.Int(
            ctx, pick(NUMBERS), pick([True, False]), pick([None, (number(), number())])
        ),
        lambda: data.Ref(ctx, one(), pick([0, 1, 5])),
        lambda: data.Struct(
            ctx, fields(), pick([True, False]), **{pick(["pack", "align"]): pick(NUMBERS)}
        ),
        lambda: data.Struct(ctx, fields(), pick([True, False])),
        lambda: data.Union(ctx, fields(), **{pick(["pack", "align"]): pick(NUMBERS)}),
        lambda: data.Vector(ctx, one(), pick(range(9))),
        lambda: ctx.array(one(), pick(range(4))),
        lambda: c.Scalar(ctx, pick(SCALARS)),
        lambda: c.Array(ctx, one(), pick([None, 0, 2])),
        lambda: c.Atomic(ctx, one()),
        lambda: c.Enum(ctx, "e", [("ON", number())], c.Scalar(ctx, pick(SCALARS))),
        *(enum, enum, record),
    ]
    for _ in range(8):
        if (t := attempt(pick(makers))) is not None:
            made.append(t)
    return made


def check_form(t, layout):
    if (text := attempt(llvm.format_type, t, layout=layout, max_length=10_000)) is not None:
        form = llvm.parse_type(t.context, text)
        assert layout.alloc_size(form) == layout.alloc_size(t), (t, form)


def check_calls(t, layout):
    function = attempt(t.context.function, t, [t])
    abi = attempt(c.Abi.for_target, layout.triple, compiler="clang")
    calls = [attempt(data.lower_call, function, layout)] if function else []
    if abi is not None and function is not None:
        calls.append(attempt(abi.lower_call, function))
        attempt(c.format_header, {"t": t, "f": function}, abi)
    for call in filter(None, calls):
        module = ir.Module(context=ir.Context())
        if (defined := attempt(emit.declare_c, module, call, "f")) is not None:
            builder = ir.IRBuilder(defined.append_basic_block())
            with contextlib.suppress(ts.TypeStoreError):
                result = emit.call_c(builder, call, defined, emit.parameters_c(builder, call))
                emit.return_c(builder, call, result)


def check_inference(a, b):
    variable = a.context.identified("T")
    if (found := attempt(ts.unify, a, b, lambda it: it is variable)) is not None:
        assert attempt(ts.substitute, a, found.get) is attempt(ts.substitute, b, found)
    assert (ts.fingerprint(a, bodies=False) == ts.fingerprint(b, bodies=False)) == (a is b)


def check_bytes(content):
    numbers = iter(content)

    def pick(choices):
        return choices[next(numbers, 0) % len(choices)]

    ctx, layout = ts.Context(), ts.DataLayout.for_target(pick(TRIPLES))
    *_, other, t = made = make_types(ctx, pick)
    check_inference(t, pick(made))
    ts.verify(t)
    for it in (other, t):
        if attempt(layout.alloc_size, it) is not None:
            check_form(it, layout)
            check_calls(it, layout)
            attempt(debuginfo.describe, it, layout)
            attempt(layout.unpack, it, content, 1, count=pick([None, 0, 2]))
    attempt(to_ctypes, c.Function(ctx, ctx.i32, [ctx.ptr], True), extra=[t])
    stored = archive.loads(archive.dumps(ctx, layout=layout))
    assert archive.target_of(stored) == layout
    assert ts.link(stored, t)[t] in stored.types(ts.Type)
