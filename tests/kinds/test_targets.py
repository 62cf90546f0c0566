"""`lower_for`: one context serves many targets, and a type is lowered only when it is needed."""

import gc
import pickle
import tracemalloc
from collections import Counter
from dataclasses import replace

import pytest
from llvmlite import binding, ir

import typestore as ts
from tests.outputs.outputs import OUTPUTS
from tests.sample_kinds import Box
from tests.support import run
from typestore import c, data
from typestore.formats import archive, llvm, mlir
from typestore.interop.llvmlite import gep
from typestore.interop.numpy import to_dtype
from typestore.kinds import Identified, Parametric

HOST = ts.DataLayout.host()
X86, WASM = map(ts.DataLayout.for_target, ("x86_64-linux-gnu", "wasm32"))
CALLS = Counter()
RESULTS = {}


class Size(Parametric, kind="test.size"):
    """An unsigned integer as wide as a pointer."""

    def lower_for(self, layout):
        CALLS[self, layout] += 1
        word = self.context.integer(8 * layout.alloc_size(self.context.ptr))
        return replace(layout.type_layout(word), is_signed=False)

    def __str__(self):
        return "usize"


class Given(Parametric, kind="test.given"):
    """It lowers to what a test has put in `RESULTS`."""

    case: str
    step: int = 0

    def lower_for(self, layout):
        return RESULTS[self.case](self, layout)


class Cell(Identified[tuple], kind="test.room"):
    """As many bytes as its largest member has."""

    number: int

    def lower_for(self, layout):
        CALLS[self, layout] += 1
        if self.body is None:
            return None
        size = max(map(layout.alloc_size, self.body))
        return self.context.literal([self.context.array(self.context.i8, size)])


def given(ctx, result):
    case = str(len(RESULTS))
    RESULTS[case] = result
    return Given(ctx, case)


def explicit(ctx, size, align, *members, **options):
    """Each member is a name, a type and a byte offset."""

    def result(_, layout):
        placed = [ts.MemberLayout(n, t, 8 * at, 8 * layout.alloc_size(t)) for n, t, at in members]
        return ts.TypeLayout(size, align, placed, **options)

    return given(ctx, result)


def test_each_target_gets_its_own_answer_from_one_call(ctx):
    struct = ctx.define("s", [ctx.i8, Size(ctx)])
    for _ in range(2):
        assert [it.alloc_size(struct) for it in (X86, WASM)] == [16, 8]
        bodies = [llvm.format_body(struct, layout=it) for it in (X86, WASM)]
        assert bodies == ["{ i8, i64 }", "{ i8, i32 }"]
    for output in OUTPUTS.values():
        output(struct, HOST), output(struct, WASM)
    assert {CALLS[Size(ctx), it] for it in (X86, WASM, HOST)} == {1}


def test_a_triple_is_kept():
    plain = ts.DataLayout(str(WASM))
    assert (WASM.triple, plain.triple, ts.BufferLayout("std140").triple) == ("wasm32", None, None)
    assert plain != WASM and str(plain) == str(WASM) and HOST.triple
    assert pickle_again(WASM).triple == "wasm32" and pickle_again(plain).triple is None


def pickle_again(it):

    return pickle.loads(pickle.dumps(it))


def test_nothing_behind_a_pointer_is_lowered_to_measure_it(ctx):
    pointer = ctx.literal([ctx.pointer(given(ctx, lambda *_: 1 / 0))])
    assert X86.type_layout(pointer).size == 8 and pointer.is_sized
    assert llvm.format_type(pointer, opaque_pointers=True, layout=X86) == "{ ptr }"
    assert mlir.format_type(pointer, layout=X86) == "!llvm.struct<(ptr)>"


def test_definitions_and_questions_may_alternate(ctx):
    cells = [Cell(ctx, number) for number in range(300)]
    for before, cell, after in zip(cells, cells[1:], cells[2:], strict=False):
        cell.set_body([ctx.pointer(before), ctx.pointer(after)])
        assert X86.alloc_size(cell) == 8
    assert {CALLS[it, X86] for it in cells[1:-1]} == {1}


class Refused(Parametric, kind="test.refused"):
    number: int
    waits_for: ts.Type

    def lower(self):
        return self.context.literal([self.context.pointer(self)])

    def verify(self):
        X86.type_layout(self), self.waits_for.is_sized, self.context.array(self, 2).is_sized
        assert not self.context.literal([self, self.waits_for]).is_scalable
        raise ts.InvalidTypeError("refused")


@pytest.mark.no_cover
def test_a_failed_verify_leaves_nothing_behind(ctx):
    def fail(numbers):
        for number in numbers:
            with pytest.raises(ts.InvalidTypeError):
                Refused(ctx, number, ctx.identified("later"))
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        before, after = fail(range(200)), fail(range(200, 700))
    finally:
        tracemalloc.stop()
    # The compiled table keeps a gap of one word for each dropped type.
    assert (after - before) / 500 < 80


def test_verify_finds_a_type_whose_lowering_needs_itself(ctx):
    one, other, sound = (Cell(ctx, number) for number in range(3))
    one.set_body([ctx.i8, ctx.define("between", [other])])
    other.set_body([ctx.array(one, 2)])
    sound.set_body([ctx.pointer(sound)])
    (problem,) = ts.verify(ctx)
    assert "holds itself by value" in problem.message and "test.room<1>" in problem.message


def _defines_then(result):
    def lower_for(t, layout):
        t.context.define("made", [Box(t.context, t.context.i8)])
        return result(t, layout)

    return lower_for


def _member(t, *place, **options):
    return [ts.MemberLayout("x", t.context.i32, *place, **options)]


def _like(layout, t, **changes):
    return replace(layout.type_layout(t), **changes)


def _enum(t, *values):
    variants = [ts.VariantLayout(f"v{at}", [], value) for at, value in enumerate(values)]
    tag = ts.MemberLayout("tag", t.context.i8, 0, 8)
    return ts.TypeLayout(1, 1, category="enum", variants=variants, tag=tag)


BAD = {
    "raises": (lambda t, _: 1 / 0, ZeroDivisionError, "raised by the lower_for"),
    "junk": (lambda t, _: 8, TypeError, "a Type, a TypeLayout or None, not int"),
    "own size": (lambda t, it: it.alloc_size(t), ts.UnsizedTypeError, "holds itself"),
    "own member": (
        lambda t, _: ts.TypeLayout(8, 8, [ts.MemberLayout("x", t, 0, 64)]),
        ts.UnsizedTypeError,
        "holds itself",
    ),
    "outside": (
        lambda t, _: ts.TypeLayout(4, 4, _member(t, 8, 32)),
        ValueError,
        "'x' lies outside",
    ),
    "before": (
        lambda t, _: ts.TypeLayout(4, 4, _member(t, -8, 32)),
        ValueError,
        "'x' lies outside",
    ),
    "too few bits": (lambda t, _: ts.TypeLayout(4, 4, _member(t, 0, 8)), ValueError, "has 8 bits"),
    "in a byte": (lambda t, _: ts.TypeLayout(8, 4, _member(t, 1, 32)), ValueError, "within a byte"),
    "wide": (
        lambda t, _: ts.TypeLayout(8, 4, _member(t, 0, 40, is_bit_field=True)),
        ValueError,
        "bit-field of 40 bits",
    ),
    "twice": (lambda t, _: ts.TypeLayout(4, 4, _member(t, 0, 32) * 2), ValueError, "two members"),
    "align": (lambda t, _: ts.TypeLayout(3, 3), ValueError, "power of two"),
    "size": (lambda t, _: ts.TypeLayout("8", 1), ValueError, "size is not an int"),
    "members": (lambda t, _: ts.TypeLayout(8, 1, [("x", 0)]), ValueError, "not a MemberLayout"),
    "category": (lambda t, _: ts.TypeLayout(8, 1, category="tuple"), ValueError, "none of these"),
    "scalar": (lambda t, _: ts.TypeLayout(8, 8, category="integer"), ValueError, "no llvm_type"),
    "other size": (
        lambda t, it: replace(it.type_layout(t.context.i8), size=2),
        ValueError,
        "not that of its llvm_type",
    ),
    "elements": (
        lambda t, it: replace(it.type_layout(t.context.array(t.context.i8, 2)), count=3),
        ValueError,
        "3 elements lie outside",
    ),
    "not a float": (lambda t, it: _like(it, t.context.i32, category="float"), ValueError, "is not"),
    "element": (lambda t, it: _like(it, t.context.i32, element=t), ValueError, "no elements"),
    "complex": (
        lambda t, it: _like(it, t.context.literal([t.context.i32] * 2), category="complex"),
        ValueError,
        "not two floats",
    ),
    "in padding": (
        lambda t, it: _like(
            it, t.context.literal([t.context.i8, t.context.i32]), members=_member(t, 0, 32)
        ),
        ValueError,
        "padding at byte 1",
    ),
    "member's align": (
        lambda t, _: ts.TypeLayout(4, 4, _member(t, 0, 32, align=3)),
        ValueError,
        "'x' has an alignment",
    ),
    "tag value": (lambda t, _: _enum(t, 256), ValueError, "tag cannot hold"),
    "one tag value": (lambda t, _: _enum(t, 1, 1), ValueError, "one tag value"),
    "no variants": (lambda t, _: _enum(t), ValueError, "list of variants"),
    "long keys": (
        lambda t, it: Given(t.context, t.case, t.step * 2**4096 + 1),
        ts.LimitError,
        "does not end",
    ),
}


@pytest.mark.parametrize("case", BAD)
@pytest.mark.parametrize("output", ["size", "LLVM", "ctypes", "debug types"])
def test_a_bad_lowering_names_the_path_and_changes_nothing(ctx, case, output):
    result, error, message = BAD[case]
    struct = ctx.define("outer", [ctx.i8, given(ctx, _defines_then(result))])
    before = ctx.stats()["identified"], ctx.stats()["test.given"], ctx.stats()["debug"]
    if error is ts.UnsizedTypeError:
        error = (error, ts.UnsupportedTypeError)
    with pytest.raises(error, match=f"(?s)(?=.*%outer)(?=.*test.given).*{message}"):
        OUTPUTS[output](struct, HOST)
    after = ctx.stats()
    assert (after["identified"], after["test.given"], after["debug"]) == before


@pytest.mark.no_cover
def test_a_lowering_that_asks_about_ever_new_types_meets_the_limit(ctx):
    endless = given(ctx, lambda t, it: it.type_layout(Given(t.context, t.case, t.step + 1)))
    before = archive.dumps(ctx)
    with pytest.raises(ts.LimitError, match="does not end"):
        X86.alloc_size(endless)
    assert archive.dumps(ctx) == before


@pytest.mark.parametrize("output", ["ctypes", "debug types"])
def test_ever_new_types_behind_pointers_are_followed_only_so_far(ctx, output):
    def result(t, layout):
        pointee = Given(t.context, t.case, t.step + 1)
        if t.step % 2:
            return replace(layout.type_layout(t.context.ptr), element=pointee)
        return t.context.literal([t.context.i8, pointee])

    OUTPUTS[output](given(ctx, result), HOST)
    assert 100 < ctx.stats()["test.given"] < 2_100


@pytest.mark.no_cover
def test_a_long_chain_goes_through_every_output_on_two_targets(ctx):
    cells = [Cell(ctx, number) for number in range(90_000 if ts.COMPILED else 9_000)]
    for cell, following in zip(cells, [*cells[1:], ctx.ptr], strict=True):
        cell.set_body([following])
    for layout, size in ((HOST, 8), (WASM, 4)):
        for output in OUTPUTS.values():
            output(cells[0], layout)
        assert llvm.format_type(cells[0], layout=layout) == f"{{ [{size} x i8] }}"
    CALLS.clear()


@pytest.mark.parametrize("triple", ["x86_64", "i686", "armv7-linux-gnueabihf", "s390x", "m68k"])
def test_the_llvm_form_has_the_size_and_alignment_that_llvm_gives_it(ctx, triple):
    layout = ts.DataLayout.for_target(triple)
    cases = [
        explicit(ctx, size * align, align, *members)
        for align in (1, 2, 4, 8, 16, 32, 4096)
        for size, members in [
            (0, []),
            (3, [("a", ctx.i8, 2)]),
            (16, [("a", ctx.i64, 1), ("b", ctx.i8, 0)]),
            (16, [("a", ctx.literal([ctx.i8, ctx.i32]), 0), ("b", ctx.i16, 1), ("c", ctx.i8, 9)]),
        ]
    ]
    theirs = binding.create_target_data(str(layout))
    for t in cases:
        text = llvm.format_type(t, layout=layout)
        written = binding.parse_assembly(f"@g = external global {text}").get_global_variable("g")
        found = layout.type_layout(t)
        assert theirs.get_abi_size(written.global_value_type) == found.size, text
        assert theirs.get_abi_alignment(written.global_value_type) == found.align, text


def test_gep_enters_explicit_offsets_in_the_order_of_declaration(ctx):
    pair = ctx.literal([ctx.i8, Size(ctx)])
    t = ctx.array(explicit(ctx, 64, 8, ("late", ctx.array(pair, 2), 24), ("early", ctx.i8, 1)), 2)
    module = ir.Module(context=ir.Context())
    module.data_layout = str(WASM)
    function = ir.Function(module, ir.FunctionType(ir.IntType(32), []), "f")
    builder, path = ir.IRBuilder(function.append_basic_block()), [0, 1, 0, 1, 1]
    address = gep(builder, t, ir.Constant(ir.PointerType(), None), path, layout=WASM)
    builder.ret(builder.ptrtoint(address, ir.IntType(32)))
    offset = 64 + 24 + 8 + 4
    assert f"ret i32 {offset}" in run("opt-22", "-O1", "-S", input=str(module)).decode()
    assert WASM.offset_of(t, path) == offset and WASM.indices_at(t, offset) == tuple(path)
    assert ts.indexed_type(t, path, layout=WASM) is Size(ctx)
    assert WASM.struct_layout(t.element).offsets == (24, 1) and WASM.indices_at(t, 2) is None


def test_a_list_that_a_lowering_uses_again_changes_no_earlier_answer(ctx):
    members = _member(ctx.i8, 0, 32)
    t = given(ctx, lambda *_: ts.TypeLayout(4, 4, members))
    X86.alloc_size(t), members.clear()
    assert X86.type_layout(t).member("x").size_in_bits == 32


def test_numpy_loses_no_member_of_an_anonymous_one(ctx):
    def around(name):
        inner = ctx.define(name, [ctx.f32, ctx.i32], field_names=[name, None])
        members = [*_member(inner, 0, 32), ts.MemberLayout(None, inner, 32, 64, is_anonymous=True)]
        return given(ctx, lambda *_: ts.TypeLayout(12, 4, members))

    fields = to_dtype(around("y"), X86).fields
    assert {name: it[1] for name, it in fields.items()} == {"x": 0, "y": 4, "_anonymous1_f1": 8}
    with pytest.raises(ts.UnsupportedTypeError, match="two members named 'x'"):
        to_dtype(around("x"), X86)


def test_a_hook_gets_the_plain_target_when_an_abi_asks(ctx):
    t = given(ctx, lambda t, layout: ctx.i8 if type(layout) is ts.DataLayout else ctx.i64)
    assert c.Abi.for_target("wasm32", compiler="clang").alloc_size(t) == 1


@pytest.mark.parametrize("triple", ["wasm32", "avr", "aarch64-apple-darwin"])
def test_a_kind_that_has_a_size_on_one_target_only_is_sized(ctx, triple):
    only = ts.DataLayout.for_target(triple)
    t = given(ctx, lambda t, layout: ctx.i32 if layout == only else None)
    whole = data.Struct(ctx, [("a", ctx.literal([t]))])
    assert whole.is_sized and only.alloc_size(whole) == 4
    with pytest.raises(ts.UnsizedTypeError, match=r"field 'a' → .* has no lowering"):
        X86.alloc_size(whole)


def test_a_spelling_may_use_the_default_one_or_come_back_to_its_type(ctx):
    class Loud(Parametric, kind="test.loud"):
        def __str__(self):
            return f"{super().__str__().upper()}\x1b"

    class Looped(Identified[ts.Type], kind="test.looped"):
        def __str__(self):
            return f"loop({self.body})"

    Looped(ctx).set_body(ctx.literal([ctx.pointer(Looped(ctx))] * 2))
    assert str(ctx.array(Loud(ctx), 1)) == r"[1 x TEST.LOUD\x1b]"
    assert repr(Looped(ctx)) == "<Looped loop({ test.looped*, test.looped* })>"
    assert f"{ctx.literal([ctx.i8] * 9):.10}|{ctx.i8:>4}" == "{ i8, i...|  i8"


def test_c_types_are_spelled_as_c_and_a_link_error_names_the_member(ctx):
    def record(context, name):
        made, text = c.Record(context, "s"), c.Pointer(context, c.Scalar(context, name))
        made.define(
            [c.Member("n", c.Scalar(context, "int")), c.Member("p", c.Array(context, text, 2))]
        )
        return made

    assert str(ctx.literal([record(ctx, "char")])) == "{ struct s }"
    with pytest.raises(ts.LinkError, match=r"member 'p': `char \*p\[2\]`, not `long \*p\[2\]`"):
        ts.link(ctx, record(ts.Context(), "long").context)
