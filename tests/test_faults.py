"""Fails step N of an operation, for every N. Whatever happens, nothing is half done.

A step is a line of Python, so the pure build has steps that the compiled one does not.
"""

import linecache
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest

import typestore as ts
from tests.sample_kinds import Alias, Box, Slice
from tests.support import described, read
from typestore import c, data, debuginfo
from typestore.formats import archive, llvm, mlir
from typestore.kinds import Parametric

PACKAGE = str(Path(ts.__file__).parent)
SAFE_LINES = ("try:",)
START = "%a = type opaque\n%b = type opaque\n%taken = type { i8 }"
MORE = "%a = type <{ %new* }>\n%new = type { [2 x %b*] }\n%b = type { i8 }"
SOURCE = read(MORE + "\n%taken = type { i16 }")
WITH_KINDS = ts.Context()
Alias(WITH_KINDS, "declared").set_body(Slice(WITH_KINDS, WITH_KINDS.define("new", [])))


class Named(Parametric, kind="test.named"):
    name: str

    def lower(self):
        return self.context.define(self.name, [self.context.i8])


def build(ctx):
    with ts.StructBuilder(ctx, "a", packed=True) as builder:
        builder.add(ctx.i8, "x")


def in_blocks(ctx):
    with ctx.transaction():
        Box(ctx, ctx.define("new", [ctx.i8]))
        with suppress(KeyError), ctx.transaction():
            ctx.structs["b"].set_body([Box(ctx, ctx.fresh("lost"))])
            raise KeyError
        with ctx.transaction():
            Alias(ctx, "declared").set_body(ctx.i8)


OPERATIONS = {
    "read LLVM": lambda ctx: llvm.parse_module(ctx, MORE),
    "read MLIR": lambda ctx: mlir.parse_type(ctx, '!llvm.struct<"a", (struct<"n", opaque>)>'),
    "read debug types": lambda ctx: debuginfo.parse_llvm(ctx, "!0 = !DICompositeType(scope: !0)"),
    "link": lambda ctx: ts.link(ctx, SOURCE),
    "replace": lambda ctx: ts.replace([ctx.structs["taken"]], {ctx.i8: ctx.i16}),
    "define": lambda ctx: ctx.define("a", [ctx.i8], packed=True),
    "build": build,
    "make a user's type": lambda ctx: Slice(ctx, ctx.structs["taken"]),
    "make one that has no verify": lambda ctx: Box(ctx, ctx.structs["taken"]),
    "define with names": lambda ctx: ctx.define("new", [ctx.i8], field_names=["x"]),
    "substitute": lambda ctx: ts.substitute(Alias(ctx, "generic").body, {ctx.i8: ctx.i16}),
    "unify": lambda ctx: ts.unify(
        ctx.i8, ctx.i16, lambda it: it is ctx.i8, {ctx.i1: Alias(ctx, "generic").body}
    ),
    "transactions": in_blocks,
    "set its body": lambda ctx: Alias(ctx, "declared").set_body(ctx.i8),
    "lower it": lambda ctx: Alias(ctx, "named").is_sized,
    "link it": lambda ctx: ts.link(ctx, WITH_KINDS),
}


def fails_at(step, error, operation):
    """Whether the operation had that many steps."""
    steps, entered = count(), set()

    def trace(frame, event, _):
        if not frame.f_code.co_filename.startswith(PACKAGE):
            return None
        # No signal arrives before these, or where a `with` line comes round to end its block.
        is_safe = (frame, frame.f_lineno) in entered or line_of(frame).strip() in SAFE_LINES
        if event == "line" and "with " in line_of(frame):
            entered.add((frame, frame.f_lineno))
        if event == "line" and not is_safe and next(steps) == step:
            raise error
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        operation()
    except error:
        return True
    finally:
        sys.settrace(before)
    return False


def line_of(frame):
    return linecache.getline(frame.f_code.co_filename, frame.f_lineno)


def state(ctx):
    users = {kind: count for kind, count in ctx.stats().items() if "." in kind}
    return described(ctx), ctx.stats()["debug"], users, Alias(ctx, "declared").state


@pytest.mark.parametrize("error", [KeyboardInterrupt, MemoryError])
@pytest.mark.parametrize("name", OPERATIONS)
@pytest.mark.no_cover
def test_all_or_nothing(name, error):
    first = read(START)
    Alias(first, "declared"), Alias(first, "named").set_body(Named(first, "lowered"))
    Alias(first, "generic").set_body(Box(first, Slice(first, first.i8)))
    start = archive.dumps(first)
    whole = archive.loads(start)
    before = state(whole)
    OPERATIONS[name](whole)
    after = state(whole)
    assert before != after
    with ThreadPoolExecutor(1) as other_thread:
        for step in count():
            ctx = archive.loads(start)
            has_failed = fails_at(step, error, lambda ctx=ctx: OPERATIONS[name](ctx))
            # From another thread, this also shows that the lock was let go.
            now = other_thread.submit(state, ctx).result(timeout=30)
            assert now in (before, after)
            if now == before:
                OPERATIONS[name](ctx)
            assert state(ctx) == after and ts.verify(ctx) == []
            assert set(ctx.types(ts.StructType)) >= set(ctx.structs.values())
            if not has_failed:
                break


def an_enum(ctx):
    pair = data.Struct(ctx, [("a", ctx.i1), ("b", Slice(ctx, ctx.i8))], reorder=True)
    return data.Enum(ctx, [("Some", [("pair", pair)]), ("None", [])])


def a_record(ctx):
    record, integer = c.Record(ctx, "r"), c.Scalar(ctx, "int")
    record.define([c.Member("a", integer, bits=3), c.Member("b", integer)])
    return record


def a_value(layout, t):
    return layout.pack(t, layout.unpack(t, bytes(layout.alloc_size(t))))


@pytest.mark.parametrize("make, ask", [(an_enum, ts.DataLayout.alloc_size), (a_record, a_value)])
@pytest.mark.no_cover
def test_an_interrupted_size_or_plan_is_found_again(make, ask, x86):
    right = ask(x86, make(ts.Context()))
    with ThreadPoolExecutor(1) as other_thread:
        for step in count():
            t = make(ts.Context())
            has_failed = fails_at(step, KeyboardInterrupt, lambda t=t: ask(x86, t))
            assert other_thread.submit(ask, x86, t).result(timeout=30) == right
            if not has_failed:
                break


@pytest.mark.parametrize("error", [KeyboardInterrupt, MemoryError])
def test_a_save(tmp_path, error):
    path = tmp_path / "types"
    for step in count():
        path.write_bytes(b"old")
        has_failed = fails_at(step, error, lambda: archive.save(SOURCE, path))
        assert path.read_bytes() in (b"old", archive.dumps(SOURCE))
        assert list(tmp_path.iterdir()) == [path]
        if not has_failed:
            break
    assert step > 20


@pytest.mark.no_cover
def test_an_interrupted_spelling_leaves_no_trace(ctx):
    u8 = data.Int(ctx, 8, False)
    for step in count():
        has_failed = fails_at(step, KeyboardInterrupt, lambda: f"{ctx.array(u8, 2):.20}")
        assert f"{u8:.20}" == "u8"
        if not has_failed:
            break
