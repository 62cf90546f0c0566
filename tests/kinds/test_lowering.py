"""A type with a `lower()` is sized, laid out, indexed, written and converted as its result is."""

import ctypes
from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from llvmlite import ir

import typestore as ts
from tests.sample_kinds import Alias, Box, Enum, Slice, Tensor
from typestore import debuginfo
from typestore.formats import archive, llvm, mlir, spirv
from typestore.interop.ctypes import to_ctypes
from typestore.interop.llvmlite import to_llvmlite
from typestore.interop.numpy import to_dtype
from typestore.kinds import Identified, Parametric

X86 = ts.DataLayout.for_target("x86_64-linux-gnu")
USES = {
    "LLVM": lambda t: llvm.format_definitions([t]),
    "LLVM body": llvm.format_body,
    "MLIR": mlir.format_type,
    "SPIR-V": lambda t: spirv.format_module([t]),
    "llvmlite": lambda t: [str(it) for it in to_llvmlite(t, ir.Context()).elements],
    "numpy": lambda t: to_dtype(t, X86),
    "ctypes": lambda t: [(name, ctypes.sizeof(it)) for name, it in to_ctypes(t)._fields_],
    "debug types": lambda t: debuginfo.format_llvm([debuginfo.describe(t, X86)]),
}
RESULTS = {}
CALLS = []


class Held(Parametric, kind="test.held"):
    """It lowers to what a test has put in `RESULTS`."""

    case: str
    step: int = 0

    def lower(self):
        return RESULTS[self.case](self)


class Union(Identified[tuple], kind="test.union"):
    """A tag, and room for its largest member. So its `lower()` asks for sizes."""

    number: int

    def lower(self):
        if self.body is None:
            return None
        CALLS.append(self.number)
        size = max(X86.alloc_size(self.context.literal([it])) for it in self.body)
        return self.context.literal([self.context.i64, self.context.array(self.context.i8, size)])


@pytest.mark.parametrize("use", USES)
def test_a_writer_sees_the_lowered_type(use):
    ours, plain = ts.Context(), ts.Context()
    number = Alias(ours, "number")
    number.set_body(ours.f64)
    fields = [ours.array(Box(ours, number), 2), ours.pointer(Slice(ours, ours.i8)), number]
    same = llvm.parse_type(plain, "{ [2 x { i8, double }], { ptr, i64 }*, double }").body
    assert USES[use](ours.define("s", fields)) == USES[use](plain.define("s", same))


@pytest.mark.parametrize("use", USES)
def test_a_writer_refuses_a_type_with_no_lowering(ctx, use):
    struct = ctx.define("s", [ctx.i8, ctx.array(Tensor(ctx, ctx.f32), 2)])
    with pytest.raises(ts.UnsupportedTypeError, match=r"%s field 1 → .*Tensor\.lower\(\)"):
        USES[use](struct)


@pytest.mark.parametrize("write", [llvm.format_definitions, mlir.format_module])
def test_a_root_with_no_lowering_is_not_written_as_nothing(ctx, write):
    for root in (Tensor(ctx, ctx.f32), ctx.array(Tensor(ctx, ctx.f32), 2)):
        with pytest.raises(ts.UnsupportedTypeError, match="has no lowering"):
            write([root])


def test_layout_and_indexing(ctx):
    box = Box(ctx, Slice(ctx, ctx.i8))
    assert X86.struct_layout(box) == ts.StructLayout((0, 8), 24, 8, ((1, 7),))
    assert X86.offset_of(box, [1, 1, 1]) == 40 and X86.indices_at(box, 16) == (0, 1, 1)
    assert ts.indexed_type(box, [0, 1]) is Slice(ctx, ctx.i8)
    assert "24 bytes" in ts.draw_layout(box, X86).svg


def test_with_no_lowering_it_is_unsized_and_holds_nothing(ctx):
    struct = ctx.identified("s")
    struct.set_body([Tensor(ctx, struct)])
    assert not struct.is_sized and ts.verify(ctx) == []
    with pytest.raises(ts.UnsizedTypeError, match=r"Tensor\.lower\(\) returns None"):
        X86.alloc_size(struct)


def test_answers_follow_a_later_body(ctx):
    later = Enum(ctx, "later")
    holder = ctx.literal([Box(ctx, later)])
    assert not holder.is_sized
    later.set_body([("a", ctx.i32)])
    assert holder.is_sized and X86.alloc_size(holder) == 12


def test_a_type_that_holds_itself_is_reported(ctx):
    looped = Enum(ctx, "looped")
    looped.set_body([("a", Box(ctx, looped))])
    assert not looped.is_sized and "holds itself" in ts.verify(ctx)[0].message
    with pytest.raises(ts.UnsupportedTypeError, match="holds itself"):
        llvm.format_type(looped)


def test_a_cycle_through_a_pointer_is_written_with_ptr(ctx):
    chain = Enum(ctx, "chain")
    chain.set_body([("next", ctx.pointer(chain))])
    assert llvm.format_type(chain) == "{ i8, ptr }"


@pytest.mark.parametrize(
    ("result", "error", "message"),
    [
        (lambda t: 1 / 0, ZeroDivisionError, "raised by the lower"),
        (lambda t: "i8", TypeError, "must return a Type or None, not str"),
        (lambda t: ts.Context().i8, ts.ContextMismatchError, "of another context"),
        (lambda t: t.context.void, ts.InvalidTypeError, "cannot be a field or an element"),
        (lambda t: t, ts.InvalidTypeError, "never ends"),
        (lambda t: Held(t.context, t.case, 1 - t.step), ts.InvalidTypeError, "never ends"),
        (lambda t: Held(t.context, t.case, t.step + 1), ts.LimitError, "does not end"),
        (
            lambda t: t.context.array(Held(t.context, t.case, t.step + 1), 1),
            ts.LimitError,
            "does not end",
        ),
    ],
)
@pytest.mark.no_cover
def test_a_bad_lowering_is_an_error_and_changes_nothing(ctx, result, error, message):
    RESULTS["bad"] = result
    held = Held(ctx, "bad")
    before = archive.dumps(ctx)
    with pytest.raises(error, match=message):
        X86.alloc_size(held)
    assert archive.dumps(ctx) == before
    RESULTS["bad"] = lambda t: t.context.i16
    assert X86.alloc_size(held) == 2


@st.composite
def union_graphs(draw):
    """The members of each union, as how it holds which other one; and an order to ask in."""
    count = draw(st.integers(1, 7))
    member = st.tuples(st.sampled_from(["value", "pointer", "slice"]), st.integers(0, count - 1))
    bodies = draw(st.lists(st.lists(member, max_size=4), min_size=count, max_size=count))
    return bodies, draw(st.permutations(range(count)))


@given(union_graphs())
def test_types_that_reach_each_other_may_ask_for_sizes(graph):
    bodies, order = graph
    ctx = ts.Context()
    unions = [Union(ctx, number) for number in range(len(bodies))]
    hold = {"value": lambda t: t, "pointer": ctx.pointer, "slice": lambda t: Slice(ctx, t)}

    def size(number, inside=()):
        if number in inside or unions[number].body is None:
            return float("inf")
        sizes = [
            size(other, (*inside, number)) if how == "value" else {"pointer": 8, "slice": 16}[how]
            for how, other in bodies[number]
        ]
        return 8 + max([8, *sizes])

    for defined in order:
        unions[defined].set_body([ctx.i64, *(hold[how](unions[it]) for how, it in bodies[defined])])
        for number in order:
            found = X86.alloc_size(unions[number]) if unions[number].is_sized else float("inf")
            assert found == size(number)


def test_many_types_may_hold_the_one_that_points_at_them(ctx):
    expression, *statements = (Union(ctx, number) for number in range(500))
    expression.set_body([Slice(ctx, it) for it in statements])
    for statement in statements:
        statement.set_body([expression])
    CALLS.clear()
    assert [X86.alloc_size(it) for it in (expression, *statements)] == [24] + [32] * 499
    assert sorted(CALLS) == list(range(500))


@pytest.mark.parametrize("entry", [0, 100, 199])
def test_a_long_ring_that_one_pointer_closes(ctx, entry):
    ring = [Union(ctx, number) for number in range(200)]
    for union, member in zip(ring, [*ring[1:], ctx.pointer(ring[0])], strict=True):
        union.set_body([member])
    above = Union(ctx, -1)
    above.set_body([ring[entry], ring[0]])
    assert X86.alloc_size(above) == 8 * 202


def test_a_lowering_that_needs_its_own_size_says_so(ctx):
    union = Union(ctx, 0)
    union.set_body([ctx.array(union, 2)])
    with pytest.raises(ts.UnsizedTypeError, match="union<0> holds itself by value"):
        X86.alloc_size(union)
    RESULTS["asks"] = lambda t: t.context.i8 if t.is_sized else t.context.i16
    assert not Held(ctx, "asks").is_sized


def test_a_long_ring_by_value_is_refused(ctx):
    ring = [Union(ctx, number) for number in range(200)]
    for union, member in zip(ring, [*ring[1:], ring[0]], strict=True):
        union.set_body([member])
    with pytest.raises(ts.UnsizedTypeError, match="union<0> holds itself by value"):
        X86.alloc_size(ring[0])


def test_a_lowering_that_waits_for_a_body_is_not_called_again_until_then(ctx):
    chain = [Union(ctx, number) for number in range(200)]
    for union, member in pairwise(chain):
        union.set_body([member])
    CALLS.clear()
    assert not chain[0].is_sized
    # In so deep a chain, a call is abandoned once and made again.
    assert set(CALLS) == set(range(199)) and max(Counter(CALLS).values()) == 2
    CALLS.clear()
    assert ts.verify(ctx) == [] and not any(it.is_sized for it in chain)
    with pytest.raises(ts.UnsizedTypeError, match=r"^.{,400}union<199> has no lowering"):
        X86.alloc_size(chain[0])
    assert CALLS == []
    chain[-1].set_body([ctx.i64])
    assert X86.alloc_size(chain[0]) == 8 * 201


def test_a_named_struct_beside_a_users_type_keeps_its_name(ctx):
    class Word(Parametric, kind="test.word_beside_a_struct"):
        def lower(self):
            return self.context.i64

    both = ctx.literal([Word(ctx), ctx.array(ctx.define("Named", [ctx.i8]), 2)])
    assert llvm.format_type(both) == "{ i64, [2 x %Named] }"
