"""The llvmlite helpers against libc and ctypes, and what bad input gets."""

import ctypes
import functools

import pytest
from llvmlite import binding, ir

import typestore as ts
from typestore import c
from typestore.interop.ctypes import to_ctypes
from typestore.interop.llvmlite import (
    alloca,
    call_c,
    declare_c,
    load_member,
    member_address,
    parameters_c,
    return_c,
    store_member,
)

HOST = c.Abi.host()
I8, I32, I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)


class Program:
    def __init__(self):
        self.ctx, self.module = ts.Context(), ir.Module(context=ir.Context())
        self.int, self.void = c.Scalar(self.ctx, "int"), c.Scalar(self.ctx, "void")
        self.div_t = c.Record(self.ctx, "div_t")
        self.div_t.define([c.Member("quot", self.int), c.Member("rem", self.int)])
        self.div = self.call(self.div_t, self.int, self.int)

    def call(self, result, *params, extra=None):
        function = c.Function(self.ctx, result, params, extra is not None)
        return HOST.lower_call(function, extra=extra or ())

    def define(self, call, name="main"):
        return ir.IRBuilder(declare_c(self.module, call, name).append_basic_block())

    def compiled(self, call):
        binding.initialize_native_target()
        binding.initialize_native_asmprinter()
        module = binding.parse_assembly(str(self.module))
        module.verify()
        machine = binding.Target.from_default_triple().create_target_machine()
        self.engine = binding.create_mcjit_compiler(module, machine)
        return to_ctypes(call.function)(self.engine.get_function_address("main"))


@pytest.fixture
def p():
    return Program()


def test_a_call_in_a_loop_does_not_grow_the_stack(p):
    main = p.call(p.int, p.int)
    builder = p.define(main)
    (limit,), entry = parameters_c(builder, main), builder.block
    loop, done = builder.append_basic_block(), builder.append_basic_block()
    builder.branch(loop)
    builder.position_at_end(loop)
    count = builder.phi(I32)
    result = call_c(builder, p.div, declare_c(p.module, p.div, "div"), [count, I32(7)])
    following = builder.add(count, I32(1))
    count.add_incoming(I32(0), entry)
    count.add_incoming(following, loop)
    builder.cbranch(builder.icmp_signed("<", count, limit), loop, done)
    builder.position_at_end(done)
    return_c(builder, main, load_member(builder, HOST, p.div_t, result, "quot"))
    assert not any(isinstance(it, ir.AllocaInstr) for it in loop.instructions)
    assert p.compiled(main)(7_000_000) == 1_000_000


def test_ctypes_calls_our_function_with_a_record(p):
    pair, float_ = c.Record(p.ctx, "pair"), c.Scalar(p.ctx, "float")
    pair.define([c.Member("n", p.int), c.Member("x", float_)])
    main = p.call(pair, pair)
    builder = p.define(main)
    (it,) = parameters_c(builder, main)
    x = builder.load(member_address(builder, HOST, pair, it, "x"))
    store_member(builder, HOST, pair, it, "x", builder.fadd(x, x))
    return_c(builder, main, it)
    result = p.compiled(main)(to_ctypes(pair)(3, 1.0))
    assert (result.n, result.x) == (3, 2.0)


def test_variadic_arguments_are_promoted(p):
    extra = [c.Scalar(p.ctx, it) for it in ("signed char", "unsigned char", "float", "_Bool")]
    text = c.Pointer(p.ctx, c.Scalar(p.ctx, "char"))
    main, sprintf = p.call(p.void, text, text), p.call(p.int, text, text, extra=extra)
    builder = p.define(main)
    arguments = [*parameters_c(builder, main), I8(-1), I8(-1), ir.FloatType()(1.5), I8(2)]
    call_c(builder, sprintf, declare_c(p.module, sprintf, "sprintf"), arguments)
    return_c(builder, main)
    buffer = ctypes.create_string_buffer(40)
    p.compiled(main)(buffer, b"%d %d %g %d")
    assert buffer.value == b"-1 255 1.5 1"


def test_a_record_is_copied_into_a_member(p):
    outer = c.Record(p.ctx, "outer")
    outer.define([c.Member("tag", c.Scalar(p.ctx, "char")), c.Member("it", p.div_t)], packed=True)
    main = p.call(p.void, c.Pointer(p.ctx, outer), p.div_t)
    builder = p.define(main)
    target, value = parameters_c(builder, main)
    store_member(builder, HOST, outer, target, "it", value)
    return_c(builder, main)
    value = to_ctypes(outer)(b"t")
    p.compiled(main)(value, to_ctypes(p.div_t)(1, 2))
    assert (value.tag, value.it.quot, value.it.rem) == (b"t", 1, 2)


def test_bad_input_is_named_and_emits_nothing(p):
    bits = c.Record(p.ctx, "bits")
    rest = c.Member("rest", c.Array(p.ctx, p.int, None))
    bits.define([c.Member("flag", p.int, bits=1), rest])
    takes, main = p.call(p.void, p.div_t, p.int), p.call(p.int)
    printf = p.call(p.int, p.int, extra=[])
    b, div, f = p.define(main), declare_c(p.module, p.div, "div"), declare_c(p.module, takes, "f")
    slot, variable = alloca(b, HOST, bits), ir.GlobalVariable(p.module, div.type, "variable")
    plain = ir.IRBuilder(ir.Function(p.module, b.function.ftype, "plain").append_basic_block())
    whole, before = b.load(alloca(b, HOST, p.div_t)), str(p.module)
    for act, error, message in [
        (lambda: call_c(b, p.div, div, [I32(1)]), TypeError, "takes 2 arguments, not 1"),
        (lambda: call_c(b, printf, slot, [I32(1)] * 2), TypeError, "`extra`"),
        (lambda: call_c(b, takes, f, [slot, I64(1)]), TypeError, "argument 1 must be of type i32"),
        (lambda: call_c(b, takes, f, [slot, 5]), TypeError, "argument 1 must be an llvmlite"),
        (lambda: call_c(b, takes, f, [whole, I32(1)]), TypeError, "argument 0 .* address of"),
        (lambda: call_c(b, takes, div, [slot, I32(1)]), TypeError, "'div', was declared with"),
        (lambda: call_c(b, main, I64(0), []), TypeError, "the callee must be a function"),
        (lambda: call_c(b, main, variable, []), TypeError, "load the function pointer"),
        (lambda: call_c(b, main.function, div, []), TypeError, "the call must be"),
        (lambda: call_c(ir.IRBuilder(), main, div, []), ValueError, "no block"),
        (lambda: declare_c(p.module, takes, "div"), ts.RedefinitionError, "'div'"),
        (lambda: parameters_c(b, takes), TypeError, "'main', was declared with"),
        (lambda: parameters_c(plain, main), TypeError, "declare_c"),
        (lambda: return_c(b, main), TypeError, "the result must be"),
        (lambda: load_member(b, HOST, bits, slot, "x"), IndexError, "it has 'flag', 'rest'"),
        (lambda: load_member(b, HOST, bits, whole, "flag"), TypeError, "the record's address"),
        (lambda: member_address(b, HOST, bits, slot, "flag"), IndexError, "'flag' .* no address"),
        (lambda: store_member(b, HOST, bits, slot, "flag", I8(1)), TypeError, "member 'flag'"),
        (lambda: store_member(b, HOST, bits, slot, "rest", slot), ValueError, "flexible"),
        (lambda: alloca(b, HOST, p.void), ts.UnsizedTypeError, "void"),
    ]:
        with pytest.raises(error, match=message):
            act()
        assert str(p.module) == before
    assert declare_c(p.module, p.div, "div") is div
    with pytest.raises(TypeError, match="takes no value"):
        return_c(ir.IRBuilder(f.append_basic_block()), takes, I32(0))


@pytest.mark.parametrize("triple", ["wasm32-wasi", "i686-linux-gnu"])
def test_a_module_of_another_target_is_refused(p, triple):
    p.module.triple = triple
    with pytest.raises(ts.UnsupportedTypeError, match=f"the module's triple is {triple}"):
        declare_c(p.module, p.div, "div")


def test_values_outlive_a_second_return_from_setjmp(p):
    """Without `returns_twice`, the code after the first return takes over their stack slots."""
    pointer, count = c.Pointer(p.ctx, p.void), 10
    main, jump = p.call(p.int, pointer), p.call(p.void, pointer, p.int)
    setjmp, absolute = p.call(p.int, pointer), p.call(p.int, p.int)
    b, same = p.define(main), declare_c(p.module, absolute, "abs")
    same.attributes.add("nobuiltin")
    (state,) = parameters_c(b, main)

    def total(values):
        return functools.reduce(b.add, values)

    kept = [call_c(b, absolute, same, [I32(n + 1)]) for n in range(count)]
    returned = call_c(b, setjmp, declare_c(p.module, setjmp, "_setjmp"), [state])
    with b.if_then(b.icmp_signed("==", returned, I32(0))):
        others = [call_c(b, absolute, same, [I32(1000 + n)]) for n in range(count)]
        call_c(b, absolute, same, [I32(0)])
        call_c(b, jump, declare_c(p.module, jump, "_longjmp"), [state, total(others)])
        b.unreachable()
    return_c(b, main, total(kept))
    assert p.compiled(main)(ctypes.create_string_buffer(1024)) == 55
