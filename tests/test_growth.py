"""A job done for each of n structs takes work in proportion to n. Work is counted, not timed."""

import itertools
import sys

import pytest
from llvmlite import ir

import typestore as ts
from typestore import debuginfo
from typestore.formats import llvm
from typestore.interop.ctypes import to_ctypes
from typestore.interop.llvmlite import to_llvmlite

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
