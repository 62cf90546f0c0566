"""A job done for each of n structs takes work in proportion to n. Work is counted, not timed."""

import itertools
import sys

import pytest
from llvmlite import ir

import typestore as ts
from tests.sample_kinds import Box
from tests.support import collector_off
from typestore import c, data, debuginfo
from typestore.cli import main
from typestore.formats import llvm
from typestore.interop.ctypes import to_ctypes
from typestore.interop.llvmlite import to_llvmlite
from typestore.kinds import Parametric

HOST = ts.DataLayout.host()
# Each job, and whether it is hardest when a struct points at the one before it or holds it.
JOBS = {
    "is_sized": (lambda struct, _: struct.is_sized, False),
    "is_scalable": (lambda struct, _: struct.is_scalable, False),
    "format_body": (lambda struct, _: llvm.format_body(struct), False),
    "to_llvmlite": (to_llvmlite, True),
    "to_ctypes": (lambda struct, _: to_ctypes(struct.context.pointer(struct)), True),
    "describe": (lambda struct, _: debuginfo.describe(struct, HOST), True),
}


def growth(work):
    """How many times more calls it makes for 200 than for 50: 4 if linear, up to 16 if not."""

    @collector_off()
    def calls(size):
        counter = itertools.count()
        sys.setprofile(lambda *_: next(counter))
        try:
            work(size)
        finally:
            sys.setprofile(None)
        return next(counter)

    work(2)
    return calls(200) / calls(50)


@pytest.mark.parametrize("name", JOBS)
def test_a_chain_that_ends_in_a_declared_struct_and_grows_between_calls(name):
    job, points = JOBS[name]

    def work(size):
        ctx, llvmlite_context = ts.Context(), ir.Context()
        last = ctx.identified("FILE")
        for _ in range(size):
            field, last = ctx.pointer(last) if points else last, ctx.fresh("s")
            job(last, llvmlite_context)
            last.set_body([field])
            job(last, llvmlite_context)

    assert growth(work) < 5


@pytest.mark.parametrize("name", JOBS)
def test_structs_that_point_at_the_one_before_and_at_the_next(name):
    job, _ = JOBS[name]

    def work(size):
        ctx, llvmlite_context = ts.Context(), ir.Context()
        structs = [ctx.identified(f"s{n}") for n in range(size)]
        for before, struct, after in zip(structs, structs[1:], structs[2:], strict=False):
            struct.set_body([ctx.pointer(before), ctx.pointer(after)])
            job(struct, llvmlite_context)

    assert growth(work) < 5


def test_a_repl_that_verifies_each_definition():
    def work(size):
        ctx = ts.Context()
        last = ctx.pointer(ctx.identified("FILE"))
        for _ in range(size):
            last = Box(ctx, ctx.new_identified("s", [last]))
            assert ts.verify(last) == []

    assert growth(work) < 5


def test_a_chain_that_stays_exported_while_other_structs_get_their_bodies():
    def work(size):
        ctx, llvmlite_context = ts.Context(), ir.Context()
        chain = ctx.identified("FILE")
        for n in range(size):
            chain = ctx.define(f"s{n}", [ctx.pointer(chain)])
        for _ in range(size):
            to_llvmlite(other := ctx.fresh("other"), llvmlite_context)
            other.set_body([ctx.i8])
            to_llvmlite(chain, llvmlite_context)

    assert growth(work) < 5


def test_the_stable_hash_of_each_level_of_a_literal():
    def work(size):
        level = ts.Context().i8
        for _ in range(size):
            level = level.context.literal([level])
            level.get_as_key().hash_key()

    assert growth(work) < 5


@pytest.mark.parametrize("depth", [0, 2])
def test_modules_whose_structs_share_their_stems(depth):
    def work(size):
        dest = ts.Context()
        for count in range(size):
            source = ts.Context()
            inner = source.array(source.i8, count)
            for _ in range(depth + 1):
                inner = source.new_identified("struct.anon", [inner])
            ts.link(dest, source)
        assert len(dest.structs) == size * (depth + 1)

    assert growth(work) < 5


@pytest.mark.parametrize("shape", ["named", "nameless", "two anonymous"])
def test_records_that_are_each_an_anonymous_member_of_the_next(shape):
    def work(size):
        ctx = ts.Context()
        number, inner = c.Scalar(ctx, "int"), c.Record(ctx, "innermost")
        inner.define([c.Member(None if shape == "nameless" else "first", number, bits=1)])
        for level in range(size):
            members = [] if shape == "nameless" else [c.Member(f"m{level}", number)]
            if shape == "two anonymous":
                beside = c.Record(ctx, f"beside{level}")
                beside.define(members)
                members = [c.Member(None, beside)]
            members.append(c.Member(None, inner))
            inner = c.Record(ctx, f"r{level}")
            inner.define(members)
        if shape != "nameless":
            c.Record(ctx, "other").define([c.Member("new", number), c.Member(None, inner)])
            with pytest.raises(ts.InvalidTypeError, match="2 members named 'first'"):
                c.Record(ctx, "bad").define([c.Member("first", number), c.Member(None, inner)])
            c.Record(ctx, "good").define([c.Member("new", number), c.Member(None, inner)])

    assert growth(work) < 5


@pytest.mark.parametrize("order", [list, reversed])
@pytest.mark.parametrize(
    ("target", "end"),
    [("std430", "{ i1 }"), ("std140", "<{ i8 }>"), ("scalar", "opaque"), ("x86_64", "opaque")],
)
def test_the_layout_command_on_a_chain_that_has_no_layout(tmp_path, capfd, target, end, order):
    def work(size):
        lines = [f"%s0 = type {end}\n"]
        lines += [f"%s{n + 1} = type {{ i32, %s{n} }}\n" for n in range(size)]
        (tmp_path / "chain.ll").write_text("".join(order(lines)))
        assert main(["layout", str(tmp_path / "chain.ll"), "--target", target]) == 0

    assert growth(work) < 5
    shown = capfd.readouterr().out
    assert "s200: no layout" in shown
    assert "%s195 field 1 → (" in shown and " more) → %s" in shown


def test_the_instances_of_one_generic():
    class Instance(Parametric, kind="test.growing_instance"):
        generic: ts.Type
        argument: ts.Type

        def lower(self):
            return ts.substitute(self.generic, {self.context.opaque("T"): self.argument})

    def work(size):
        ctx = ts.Context()
        option = data.Enum(ctx, [("None", []), ("Some", [("value", ctx.opaque("T"))])])
        for count in range(size):
            assert HOST.alloc_size(Instance(ctx, option, ctx.array(ctx.i8, count))) == count + 1

    assert growth(work) < 5
