"""The functions whose instructions are counted are right, and the whole job is a whole program."""

import ctypes
import re

import pytest
from llvmlite import ir

import typestore as ts
from benchmarks import instructions, whole_job
from benchmarks.sampling import ticks_by_owner
from benchmarks.small_functions import Functions
from tests.support import command_line, run
from tests.toy_compiler.test_generics import output
from toy.driver import jit
from typestore import c
from typestore.data import Struct, lower_call
from typestore.interop.llvmlite import (
    call_c,
    declare_c,
    load_member,
    parameters_c,
    return_c,
    store_member,
)

HOST = ts.DataLayout.host()


class Native:
    """Calls the optimized functions, each through one that takes its values from a frame."""

    def __init__(self):
        self.made = made = Functions(HOST)
        ctx, self._frames, self._kept = made.ctx, {}, []
        outer = c.Abi.host().lower_call(ctx.function(ctx.void, [ctx.ptr]))
        for name, signature in made.signatures.items():
            fields = [(f"p{at}", it) for at, it in enumerate(signature.params)]
            has_result = signature.result is not ctx.void
            frame = self._frames[name] = Struct(
                ctx, fields + [("r", signature.result)] * has_result
            )
            b = ir.IRBuilder(declare_c(made.module, outer, f"call_{name}").append_basic_block())
            (address,) = parameters_c(b, outer)
            arguments = [load_member(b, HOST, frame, address, path) for path, _ in fields]
            made.module.globals[name].attributes.add("noinline")
            result = call_c(b, lower_call(signature, HOST), made.module.globals[name], arguments)
            if has_result:
                store_member(b, HOST, frame, address, "r", result)
            return_c(b, outer)
        self.engine = jit(run("opt-22", "-O2", "-S", input=str(made.module)).decode())

    def put(self, t, value):
        self._kept.append(ctypes.create_string_buffer(HOST.pack(t, value)))
        return ctypes.addressof(self._kept[-1])

    def get(self, t, address):
        return HOST.unpack(t, ctypes.string_at(address, HOST.alloc_size(t)))

    def __call__(self, name, *arguments):
        frame, layout = self._frames[name], HOST.type_layout(self._frames[name])
        address = self.put(self.made.ctx.array(self.made.ctx.i64, 8), [0] * 8)
        for at, value in enumerate(arguments):
            member = layout.member(f"p{at}")
            packed = HOST.pack(member.type, value)
            ctypes.memmove(address + member.offset_in_bits // 8, packed, len(packed))
        code = self.engine.get_function_address(f"call_{name}")
        ctypes.CFUNCTYPE(None, ctypes.c_void_p)(code)(address)
        return self.get(frame, address).get("r")


def some(value, variant="Some"):
    return variant, {"value": value}


NONE = "None", {}


def test_the_functions_give_right_answers():
    call = Native()
    made, ctx = call.made, call.made.ctx
    assert [call("match_an_option", it, 4) for it in (NONE, some(-3))] == [4, -3]
    number = call.put(ctx.i64, 2**40)
    assert [call("match_an_optional_reference", it) for it in (NONE, some(number))] == [0, 2**40]
    nested = NONE, some(NONE), some(some(False)), some(some(True))
    assert [call("match_nested_options", it) for it in nested] == [7, 5, 0, 1]
    shapes = [("Empty", {}), ("Square", {"side": 3}), ("Rectangle", {"width": 2, "height": 0.25})]
    shapes = [call.put(made.shape, it) for it in shapes]
    assert [call("match_three_variants", it) for it in shapes] == [0, 9, 0.5]
    call("write_a_variant", shapes[2], 1.5)
    assert call.get(made.shape, shapes[2]) == ("Square", {"side": 1.5})

    link, items = NONE, call.put(ctx.array(ctx.i32, 40), range(40))
    for count in range(40):
        assert call("follow_a_list", link) == sum(range(count))
        assert call("sum_a_slice", {"items": items, "length": count}) == sum(range(count))
        link = some(call.put(made.node, [count, link]))
    firsts = [call("first_of_a_slice", {"items": number, "length": it}) for it in (0, 1)]
    assert firsts == [NONE, some(number)]

    for name in ("return_a_result", "return_a_mixed_result"):
        assert [call(name, it, 300) for it in (False, True)] == [some(301, "Ok"), some(7, "Err")]
    step = call.engine.get_function_address("return_a_result")
    passed = [call("pass_an_error_on", step, it) for it in (False, True)]
    assert passed == [some(6, "Ok"), some(7, "Err")]
    assert call("read_a_member", call.put(made.record, {"flag": 1, "count": -5, "weight": 2})) == -5
    assert call("rotate_a_large_struct", {"a": 1, "b": 2, "c": 3}) == {"a": 2, "b": 3, "c": 1}


@pytest.mark.parametrize("target", instructions.TARGETS)
def test_there_are_no_more_instructions_than_rustcs(target):
    for name in instructions.TOOLS:
        command_line(name)
    ours = instructions.count(instructions.our_code(target))
    theirs = instructions.count(instructions.rustcs_code(target))
    assert ours.keys() <= theirs.keys() and len(ours) == 13 and ours["read_a_member"] == 2
    assert {name: (it, theirs[name]) for name, it in ours.items() if it > theirs[name]} == {}


def test_the_generated_program_runs(tmp_path):
    """It prints how many structs lie around the innermost one."""
    source = whole_job.program(16)
    inner = dict(re.findall(r"struct (T\d+) .*inner: (T\d+)", source))
    name, depth = re.search(r"let it: (T\d+)", source)[1], 0
    while name in inner:
        name, depth = inner[name], depth + 1
    assert output(tmp_path, source) == f"{depth}\n" and depth > 1


def test_a_sample_is_typestores_exactly_while_it_runs(ctx):
    """In the compiled build, no frame of Python's shows that this is the library."""
    parts = [ctx.i8] * 50_000

    def inside():
        for _ in range(300):
            ctx.literal(parts)

    ticks = ticks_by_owner(inside)
    assert ticks["typestore"] > 0.8 * ticks.total()
    assert set(ticks_by_owner(lambda: sum(range(3_000_000)))) == {"rest"}
