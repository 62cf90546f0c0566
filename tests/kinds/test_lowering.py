"""A type with a `lower()` is sized, laid out, indexed, written and converted as its result is."""

import ctypes

import pytest
from llvmlite import ir

import typestore as ts
from tests.sample_kinds import Alias, Box, Enum, Slice, Tensor
from typestore import debuginfo
from typestore.formats import archive, llvm, mlir, spirv
from typestore.interop.ctypes import to_ctypes
from typestore.interop.llvmlite import to_llvmlite
from typestore.interop.numpy import to_dtype
from typestore.kinds import Parametric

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


class Held(Parametric, kind="test.held"):
    """It lowers to what a test has put in `RESULTS`."""

    case: str
    step: int = 0

    def lower(self):
        return RESULTS[self.case](self)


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
