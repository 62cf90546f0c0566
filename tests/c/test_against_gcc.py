"""On x86-64, a call between our code and gcc's arrives whole, or else there is a warning."""

import platform
import warnings

import pytest
from llvmlite import ir

from tests.c.clang import drawn_calls, in_batches
from tests.c.programs import Case, execute_with_llvmlite, losses
from tests.support import missing
from typestore import c
from typestore.c.source import records_of
from typestore.interop.llvmlite import GccMismatchWarning, alloca_c, call_c, declare_c

ABI = c.Abi.for_target("x86_64-linux-gnu")
GCC = ["gcc", "-xc", "-w", "-Wno-psabi", "-Wno-packed-bitfield-compat", "-fms-extensions"]
BOTH_WAYS = [("ours", "c"), ("c", "ours")]


def warns(call):
    with warnings.catch_warnings(record=True, action="always") as caught:
        declare_c(ir.Module(context=ir.Context()), call, "f")
    return bool(caught)


def lost_with_gcc(cases, folder):
    """The cases in which some scalar does not arrive."""
    if platform.machine() != "x86_64":
        missing("gcc for x86-64")
    printed = execute_with_llvmlite(cases, folder, "x86_64", [*GCC, "-ffreestanding"], level=0)
    lost = {line.split(":")[0] for lines in losses(cases, printed).values() for line in lines}
    return [it for it in cases if it.prefix in lost]


def gcc_takes(record):
    """It wants a named member before a flexible array."""
    *others, last = record.members or [None]
    is_flexible = last and isinstance(last.type, c.Array) and last.type.count is None
    return not is_flexible or any(it.name or it.bits is None for it in others)


def test_every_generated_call_with_no_warning_arrives(tmp_path):
    drawn = [
        (f, extra) for f, extra in drawn_calls() if all(map(gcc_takes, records_of([f, *extra])))
    ]
    cases = [Case(ABI, number, *it, BOTH_WAYS) for number, it in enumerate(drawn[1::2])]
    quiet = [it for it in cases if not warns(it.call)]
    assert len(quiet) > max(50, 0.8 * len(cases))
    for batch in in_batches(quiet):
        assert [it.in_c() for it in lost_with_gcc(batch, tmp_path)] == []


class Records:
    def __init__(self, ctx):
        self.ctx, self.count = ctx, 0

    def __call__(self, *members, union=False, **options):
        """A member is a `Member`, a type, or the name of a scalar."""
        self.count += 1
        record = c.Record(self.ctx, f"R{self.count}", union)
        types = [c.Scalar(self.ctx, it) if isinstance(it, str) else it for it in members]
        named = [
            it if isinstance(it, c.Member) else c.Member(f"m{n}", it) for n, it in enumerate(types)
        ]
        record.define(named, **options)
        return record

    def bits(self, scalar, bits, name=None, align=None):
        return c.Member(name, c.Scalar(self.ctx, scalar), bits=bits, align=align)

    def array(self, element, count):
        element = c.Scalar(self.ctx, element) if isinstance(element, str) else element
        return c.Array(self.ctx, element, count)

    def taken(self, record, *before):
        """A function that takes it, and then one value for each kind of register and the stack."""
        after = [c.Scalar(self.ctx, it) for it in ("long", "double", "long double")]
        params = [*[c.Scalar(self.ctx, it) for it in before], record, *after]
        return c.Function(self.ctx, c.Scalar(self.ctx, "void"), params)


def test_just_the_calls_that_go_wrong_have_a_warning(ctx, tmp_path):
    r = Records(ctx)
    flexible, padded_float = r("int", r.array("int", None)), r("float", r.bits("int", 8))
    wrong = [
        r.taken(flexible),
        r.taken(padded_float),
        r.taken(r(r.bits("int", 32), r.bits("int", 32), "long")),
        r.taken(r(r.array(padded_float, 2))),
        r.taken(r(r.bits("int", 8))),
        r.taken(r("long", r.bits("int", 3))),
        r.taken(r(r("float", "float", "float"), r("float", "double"), union=True)),
        r.taken(r("float", r.bits("int", 0), union=True)),
        r.taken(r("float", r.array("int", 0), "float")),
        r.taken(r(r.array(r("short", "char", packed=True), 2))),
        r.taken(r("char", r(r.bits("int", 3, "b")), packed=True)),
        r.taken(r("char", r.bits("int", 20, "b", align=2), "long", "long")),
        r.taken(r("char", r.bits("int", 20, "b", align=4), pack=2)),
        c.Function(ctx, r("double", r.bits("int", 8), "float"), []),
    ]
    right = [
        r.taken(r("int", r.bits("int", 8))),
        r.taken(r("float", r.bits("int", 0), "float")),
        r.taken(r("long", "long", "long", r.array("int", None))),
        r.taken(r("int", r.array("int", 0))),
        r.taken(r("char", r.bits("int", 3, "b", align=2))),
        r.taken(r()),
        c.Function(ctx, r("long", r.bits("int", 3)), []),
        r.taken(c.Pointer(ctx, flexible)),
        r.taken(flexible, *["long"] * 6),
        r.taken(padded_float, *["long"] * 6, *["double"] * 8),
        r.taken(r("__int128"), *["long"] * 5),
        r.taken(c.Scalar(ctx, "__int128"), *["long"] * 5),
    ]
    cases = [Case(ABI, number, it, (), BOTH_WAYS) for number, it in enumerate(wrong + right)]
    expected = list(range(len(wrong)))
    assert [cases.index(it) for it in lost_with_gcc(cases, tmp_path)] == expected
    assert [number for number, it in enumerate(cases) if warns(it.call)] == expected


def test_the_warning_names_the_value_and_the_line_and_comes_before_any_change(ctx):
    r, module = Records(ctx), ir.Module(context=ir.Context())
    record, int_ = r("float", r.bits("int", 8)), c.Scalar(ctx, "int")
    variadic = c.Function(ctx, int_, [int_], variadic=True)
    call = ABI.lower_call(variadic, extra=[record])
    callee = declare_c(module, ABI.lower_call(variadic), "f")
    builder = ir.IRBuilder(callee.append_basic_block())
    arguments, before = [callee.args[0], alloca_c(builder, ABI, record)], str(module)
    for act in (
        lambda: declare_c(module, call, "g"),
        lambda: call_c(builder, call, callee, arguments),
    ):
        with warnings.catch_warnings(action="error"), pytest.raises(GccMismatchWarning):
            act()
        assert str(module) == before
    message = "'f', argument 1, struct R1, goes in an SSE register with clang, but in an integer"
    with pytest.warns(GccMismatchWarning, match=message) as caught:
        call_c(builder, call, callee, arguments)
    assert [it.filename for it in caught] == [__file__]
