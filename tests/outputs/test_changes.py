"""An output keeps nothing that a new body has outdated, or that a failed call has made."""

import ctypes
import gc
import random
import tracemalloc
import weakref
from itertools import pairwise

import pytest
from llvmlite import ir

import typestore as ts
from tests.outputs.families import Later, Word
from tests.outputs.outputs import HOST, OUTPUTS
from tests.sample_kinds import Tensor
from tests.support import nested
from tests.test_growth import growth
from typestore import debuginfo
from typestore.formats import llvm
from typestore.interop.ctypes import to_ctypes
from typestore.interop.llvmlite import to_llvmlite
from typestore.interop.numpy import to_dtype
from typestore.kinds import Identified, Parametric

X86, WASM = map(ts.DataLayout.for_target, ("x86_64-linux-gnu", "wasm32"))


class Guess(Parametric, kind="outputs.guess"):
    """Its lowering changes when the other type gets its body."""

    other: ts.Type

    def lower(self):
        return self.other if self.other.is_sized else self.context.i8


def test_no_output_keeps_an_answer_that_a_new_body_has_changed(ctx):
    later = ctx.identified("later")
    inner = ctx.define("inner", [Guess(ctx, later), ctx.i8])
    outer = ctx.define("outer", [ctx.pointer(inner)])

    def offsets():
        described = debuginfo.describe(outer, HOST).members[0].fields["baseType"].fields["baseType"]
        return {
            HOST.type_layout(inner).members[1].offset_in_bits // 8,
            described.members[1].offset_in_bits // 8,
            to_ctypes(outer)._fields_[0][1]._type_.f1.offset,
            to_dtype(inner, HOST).fields["f1"][1],
        }

    assert offsets() == {1}
    later.set_body([ctx.i64])
    assert offsets() == {8}


class Checked(Identified[tuple], kind="outputs.inquisitive"):
    """Its `verify` asks every output about it, and then refuses a body that starts with `i8`."""

    number: int

    def lower(self):
        return self.body and self.context.literal(self.body)

    def verify(self):
        if self.body is not None:
            for output in OUTPUTS.values():
                output(self, HOST)
            if self.body[0] is self.context.i8:
                raise ts.InvalidTypeError("refused")


def test_no_output_keeps_a_body_that_was_taken_back(ctx):
    checked = Checked(ctx, 0)
    holder = ctx.literal([ctx.pointer(checked)])
    to_ctypes(holder), debuginfo.describe(holder, HOST)
    with pytest.raises(ts.InvalidTypeError, match="refused"):
        checked.set_body([ctx.i8])
    assert not hasattr(to_ctypes(holder)._fields_[0][1]._type_, "_fields_")
    assert not checked.is_sized and debuginfo.nodes_of(ctx) and ts.verify(ctx) == []
    checked.set_body([ctx.i64, ctx.i8])
    assert ctypes.sizeof(to_ctypes(holder)._fields_[0][1]._type_) == 16
    assert debuginfo.describe(checked, HOST).size_in_bits == 128


def test_a_pointer_to_a_type_with_no_lowering_is_written_as_ptr(ctx):
    later = Later(ctx, "later")
    pointees = [later, ctx.array(later, 2), Tensor(ctx, ctx.i8), ctx.function(later)]
    holder = ctx.define("s", map(ctx.pointer, pointees))
    assert llvm.format_body(holder, layout=X86) == "{ ptr, ptr, ptr, ptr }"
    for name in ("LLVM", "llvmlite", "ctypes", "debug types", "numpy"):
        OUTPUTS[name](ctx.literal([ctx.pointer(later)]), HOST)
    later.set_body(ctx.literal([ctx.i16]))
    assert llvm.format_body(holder, layout=X86).startswith("{ { i16 }*, [2 x { i16 }]*")
    assert ctypes.sizeof(to_ctypes(ctx.pointer(later))._type_) == 2


def test_llvmlite_keeps_a_struct_whose_pointee_gets_its_lowering_later(ctx):
    later, theirs = Later(ctx, "later"), ir.Context()
    holder = ctx.define("s", [ctx.array(ctx.pointer(later), 2), Word(ctx)])
    made = to_llvmlite(holder, theirs, layout=X86)
    later.set_body(ctx.literal([holder]))
    assert to_llvmlite(holder, theirs, layout=X86) is made
    with pytest.raises(ts.RedefinitionError):
        to_llvmlite(holder, theirs, layout=WASM)


@pytest.mark.parametrize("depth", [1, 40])
def test_a_struct_that_llvmlite_cannot_complete_fails_only_what_reaches_it(ctx, depth):
    theirs, bad, good = ir.Context(), ctx.identified("bad"), ctx.identified("good")
    holders = [nested(ctx.pointer(it), depth) for it in (bad, good)]
    for it in holders:
        to_llvmlite(it, theirs)
    bad.set_body([Tensor(ctx, ctx.i8)])
    good.set_body([ctx.i8])
    for _ in range(2):
        to_llvmlite(holders[1], theirs)
        with pytest.raises(ts.UnsupportedTypeError, match="%bad field 0"):
            to_llvmlite(holders[0], theirs)
    assert [it.is_opaque for it in map(theirs.get_identified_type, ("bad", "good"))] == [
        True,
        False,
    ]


def test_an_llvmlite_context_that_has_missed_many_changes_is_completed(ctx):
    busy, idle, first = ir.Context(), ir.Context(), ctx.identified("first")
    made = to_llvmlite(ctx.pointer(first), idle)
    first.set_body([ctx.i8])
    for _ in range(50):
        with pytest.raises(KeyError), ctx.transaction():
            to_llvmlite(ctx.identified("taken back"), busy)
            raise KeyError
    assert to_llvmlite(ctx.pointer(first), idle).pointee is made.pointee
    assert str(made.pointee.elements[0]) == "i8"


def lagging(count):
    return [(at, max(at - 2, 0)) for at in range(count)]


def shuffled(count):
    chance = random.Random(count)
    return [(at, chance.randrange(count)) for at in chance.sample(range(count), count)]


# The struct that gets its body at each step, and the one that is then converted.
ORDERS = {
    "the first": lambda count: [(at, 0) for at in range(count)],
    "the middle": lambda count: [(at, at // 2) for at in range(count)],
    "lagging": lagging,
    "shuffled": shuffled,
}


@pytest.mark.parametrize("order", ORDERS)
def test_llvmlite_takes_linear_time_in_any_order(order):
    def work(count):
        ctx, theirs = ts.Context(), ir.Context()
        structs = [ctx.identified(f"s{at}") for at in range(count)]
        for defined, converted in ORDERS[order](count):
            beside = structs[max(defined - 1, 0) : defined + 2]
            structs[defined].set_body([ctx.pointer(it) for it in beside])
            to_llvmlite(structs[converted], theirs)
        to_llvmlite(structs[0], theirs)
        assert [it.is_opaque for it in theirs.identified_types.values()] == [False] * count

    assert growth(work) < 5


def test_neither_context_keeps_the_other_alive():
    ours, theirs = [ts.Context(), ts.Context()], [ir.Context(), ir.Context()]
    for it in ours:
        for other in theirs:
            to_llvmlite(it.literal([it.pointer(it.identified("s"))]), other)
    references = weakref.ref(ours.pop()), weakref.ref(theirs.pop())
    del it, other
    gc.collect()
    assert [it() for it in references] == [None, None]


def bytes_left_by(call):
    def held(count):
        for _ in range(count):
            call()
        for _ in range(3):  # ctypes hides some references, so its classes go a layer at a time.
            gc.collect()
        return tracemalloc.get_traced_memory()[0]

    gc.freeze()  # Each collection would go through all that other tests have left.
    tracemalloc.start()
    try:
        sizes = [held(40) for _ in range(4)]
    finally:
        tracemalloc.stop()
        gc.unfreeze()
    # A leak shows in every round, and the growth of one of Python's own tables in just one.
    return min([after - before for before, after in pairwise(sizes)]) / 40


@pytest.mark.no_cover
@pytest.mark.parametrize("output", ["LLVM", "SPIR-V", "llvmlite", "ctypes", "debug types"])
def test_a_call_that_reaches_a_declared_struct_leaves_nothing_behind(ctx, output):
    t = ctx.define("s", [ctx.pointer(ctx.identified("declared")), Word(ctx)])
    assert bytes_left_by(lambda: OUTPUTS[output](t, HOST)) < 100


@pytest.mark.no_cover
@pytest.mark.parametrize("output", ["llvmlite", "ctypes", "debug types"])
def test_a_failed_transaction_leaves_nothing_behind(ctx, output):
    def fail():
        with pytest.raises(KeyError), ctx.transaction():
            node = ctx.identified("node")
            callback = ctx.pointer(ctx.function(ctx.void, [ctx.pointer(node)]))
            node.set_body([ctx.array(ctx.pointer(node), 2), callback, Word(ctx)])
            OUTPUTS[output](node, HOST)
            raise KeyError

    # The compiled table keeps a gap of one word for each dropped node.
    assert bytes_left_by(fail) < 400
