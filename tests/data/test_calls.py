"""Structs, unions and enums cross calls by value: clang's functions, and a language's own."""

import random
import re

import pytest
from llvmlite import ir

import typestore as ts
from tests.data.test_compiled import I32, all_are_there, new_function, status_of, store_all
from tests.data.values import drawn_types, value_of, with_values
from tests.support import run
from typestore import c, data
from typestore.interop.llvmlite import (
    alloca,
    call_c,
    declare_c,
    define_global,
    load_member,
    load_variant,
    parameters_c,
    return_c,
    store_member,
    store_variant,
)


def in_c(t, layout, name):
    """A declaration with the same members at the same offsets."""
    found = layout.type_layout(t)

    def fields(members):
        ordered = sorted(members, key=lambda it: (it.offset_in_bits, it.size_in_bits))
        return " ".join(f"{in_c(it.type, layout, it.name or 'tag')};" for it in ordered)

    match found.category:
        case "array":
            return in_c(found.element, layout, f"{name}[{found.count}]")
        case "struct" | "union":
            aligned = f"__attribute__((aligned({t.align})))" if getattr(t, "align", 0) else ""
            return f"{found.category} {aligned} {{ {fields(found.members)} }} {name}"
        case "enum":
            variants = [f"struct {{ {fields(it.members)} }} {it.name};" for it in found.variants]
            return f"struct {{ {fields([found.tag])} union {{ {' '.join(variants)} }}; }} {name}"
        case "integer":
            plain = {1: "char", 2: "short", 4: "int", 8: "long long", 16: "__int128"}[found.size]
            return f"{'signed' if found.is_signed else 'unsigned'} {plain} {name}"
    return {"boolean": "_Bool", "pointer": "void *"}.get(found.category, str(t)) + f" {name}"


def has_a_twin(t, layout):
    """C has no niche, and its empty members are an extension."""
    return all(
        layout.alloc_size(it) and not (isinstance(it, data.Enum) and it.tag is None)
        for it in ts.walk(t)
    )


@pytest.mark.parametrize("machine", ["x86_64", "aarch64"])
def test_values_come_back_from_c(machine, tmp_path):
    abi = c.Abi.for_target(f"{machine}-linux-gnu", compiler="clang")
    module = ir.Module(context=ir.Context())
    types = [t for t in drawn_types() if has_a_twin(t, abi.layout)][:250]
    cases, source = with_values(types, abi.layout), []
    builder, failure = new_function(module, "first_failure"), I32(0)
    for n, (t, value) in enumerate(cases, 1):
        source.append(f"typedef {in_c(t, abi.layout, f'T{n}')};")
        source.append(f"T{n} second{n}(T{n} a, float b, T{n} c) {{ return c; }}")
        call = abi.lower_call(c.Function(t.context, t, [t, t.context.f32, t]))
        other = define_global(module, abi, t, f"z{n}", value_of(t, abi.layout, random.Random(n)))
        given = define_global(module, abi, t, f"v{n}", value)
        result = call_c(
            builder, call, declare_c(module, call, f"second{n}"), [other, ir.FloatType()(1), given]
        )
        failure = builder.select(
            all_are_there(builder, abi.layout, t, value, result), failure, I32(n)
        )
    builder.ret(failure)
    assert len(cases) > 20 and any(isinstance(t, data.Enum) for t in types)
    status = status_of(str(module), machine, "-O0", tmp_path, "\n".join(source))
    assert status == 0, cases[status - 1]


@pytest.mark.parametrize("triple", ["x86_64-linux-gnu", "aarch64-linux-gnu", "wasm32"])
def test_an_optional_ref_is_passed_as_a_pointer(ctx, triple):
    t = data.Enum(ctx, [("None", []), ("Some", [("value", data.Ref(ctx, ctx.i8))])])
    call = c.Abi.for_target(triple).lower_call(c.Function(ctx, t, [t]))
    assert call.declaration("f") == "declare ptr @f(ptr)"


@pytest.mark.parametrize("machine", ["x86_64", "aarch64"])
def test_enums_with_no_twin_keep_their_values_in_a_call(machine, tmp_path):
    abi = c.Abi.for_target(f"{machine}-linux-gnu", compiler="clang")
    module = ir.Module(context=ir.Context())
    types = [t for t in drawn_types() if not has_a_twin(t, abi.layout)]
    cases = with_values([t for t in types if abi.size_of(t) <= 24][:250], abi.layout)
    builder, failure = new_function(module, "first_failure"), I32(0)
    for n, (t, value) in enumerate(cases, 1):
        call = abi.lower_call(c.Function(t.context, t, [t]))
        callee = ir.IRBuilder(declare_c(module, call, f"same{n}").append_basic_block())
        return_c(callee, call, *parameters_c(callee, call))
        result = call_c(
            builder, call, callee.function, [define_global(module, abi, t, f"v{n}", value)]
        )
        failure = builder.select(
            all_are_there(builder, abi.layout, t, value, result), failure, I32(n)
        )
    builder.ret(failure)
    assert len(cases) > 20
    status = status_of(str(module), machine, "-O0", tmp_path)
    assert status == 0, cases[status - 1]


def unusual_values(ctx):
    """Ranges, discriminants, packing, vectors and the never type, each with some values."""
    never, u8, u32 = data.Enum(ctx, []), data.Int(ctx, 8, False), data.Int(ctx, 32, False)
    char, ref = data.Int(ctx, 32, False, (0, 0x10FFFF)), data.Ref(ctx, ctx.i64)
    small, narrow = data.Int(ctx, 8, True, (-3, 4)), data.Int(ctx, 5, True, (-3, 4))

    def enum(*variants, **options):
        named = [(f"V{at}", [("x", it)] if it else []) for at, it in enumerate(variants)]
        return data.Enum(ctx, named, **options)

    def struct(*fields, **options):
        return data.Struct(ctx, [(f"f{at}", it) for at, it in enumerate(fields)], **options)

    def each(t, *values):
        """None stands for a variant with no field, and `...` for one with no value."""
        some = [(f"V{at}", {} if it is None else {"x": it}) for at, it in enumerate(values)]
        return [(t, it) for it in some if it[1] != {"x": ...}]

    return [
        *each(enum(None, char), None, 0x10FFFF),
        *each(enum(None, small, None), None, -3, None),
        *each(enum(None, narrow, None), None, -3, None),
        *each(enum(None, ref), None, 64),
        *each(enum(ref, ctx.f64, None), 64, 1.5, None),
        *each(enum(ctx.i1, u8), True, 200),
        *each(enum(never, u32), ..., 7),
        *each(enum(u8, never, None, u32), 9, ..., None, 7),
        *each(enum(None, None, None, values=[0, 1000, 3]), None, None, None),
        *each(enum(None, None, None, None, values=[-1, 0, 1, -128]), None, None, None, None),
        *each(enum(u8, None, tag=data.Int(ctx, 16), values=[-300, 5]), 9, None),
        (struct(u8, u32, pack=1), {"f0": 1, "f1": 0x01020304}),
        (struct(u8, ref, ctx.f64, pack=2), {"f0": 1, "f1": 64, "f2": 2.5}),
        (struct(ctx.i1, ref), {"f0": True, "f1": 128}),
        (struct(u8, u8, u8), {"f0": 1, "f1": 2, "f2": 3}),
        (struct(u32, align=64), {"f0": 5}),
        (struct(data.Vector(ctx, u32, 4), u8), {"f0": [1, 2, 3, 4], "f1": 5}),
        (struct(data.Vector(ctx, u32, 8)), {"f0": [*range(8)]}),
        (struct(ctx.array(u32, 30)), {"f0": [*range(30)]}),
        (struct(), {}),
    ]


def own_calls(cases, layout):
    """Each callee checks its parameter, and returns a value that it builds itself."""
    module, rng = ir.Module(context=ir.Context()), random.Random(0)
    main, failure = new_function(module, "first_failure"), I32(0)
    for n, (t, value) in enumerate(cases, 1):
        ctx = t.context
        call = data.lower_call(ctx.function(t, [ctx.i1, t, data.Ref(ctx, ctx.i1)]), layout)
        callee = ir.IRBuilder(declare_c(module, call, f"callee{n}").append_basic_block())
        callee.function.linkage = "weak"  # The optimizer then leaves the call as it is.
        (flag, given, verdict), built = parameters_c(callee, call), alloca(callee, layout, t)
        callee.store(callee.and_(flag, all_are_there(callee, layout, t, value, given)), verdict)
        store_all(callee, layout, t, value, built, rng)
        return_c(callee, call, built)
        verdict, given = (
            alloca(main, layout, ctx.i1),
            define_global(module, layout, t, f"v{n}", value),
        )
        result = call_c(main, call, callee.function, [ir.IntType(1)(1), given, verdict])
        is_whole = main.and_(main.load(verdict), all_are_there(main, layout, t, value, result))
        failure = main.select(is_whole, failure, I32(n))
    main.ret(failure)
    return str(module)


OWN_RUNS = [("x86_64", "-O0"), ("x86_64", "-O2"), ("s390x", "-O0"), ("s390x", "-O2")]
OWN_RUNS += [("riscv64", "-O2"), ("powerpc", "-O2")]


@pytest.mark.parametrize(("machine", "level"), OWN_RUNS)
def test_values_cross_a_languages_own_calls(ctx, machine, level, tmp_path):
    layout = ts.DataLayout.for_target(f"{machine}-linux-gnu")
    small = [t for t in drawn_types() if layout.alloc_size(t) <= 48]
    drawn = with_values(small[OWN_RUNS.index((machine, level)) % 3 :: 3][:200], layout)
    cases = unusual_values(ctx) + drawn
    assert len(drawn) > 20
    status = status_of(own_calls(cases, layout), machine, level, tmp_path)
    assert status == 0, cases[status - 1]


@pytest.mark.parametrize("triple", ["x86_64-linux-gnu", "riscv64-linux-gnu", "wasm32"])
def test_a_pointer_stays_a_pointer_through_members_copies_and_calls(ctx, triple):
    layout, module = ts.DataLayout.for_target(triple), ir.Module(context=ir.Context())
    ref = data.Ref(ctx, ctx.i32)
    option = data.Enum(ctx, [("None", []), ("Some", [("to", ref)])])
    either = data.Enum(ctx, [("A", [("to", ref)]), ("B", [("to", ref)])])
    holder = data.Struct(ctx, [("option", option), ("either", either)])
    call = data.lower_call(ctx.function(option, [option, either]), layout)
    b = ir.IRBuilder(declare_c(module, call, "f").append_basic_block())
    slot, result = alloca(b, layout, holder), alloca(b, layout, option)
    for name, value in zip(("option", "either"), parameters_c(b, call), strict=True):
        store_member(b, layout, holder, slot, name, value)
    first, second = [load_member(b, layout, holder, slot, it) for it in ("option", "either")]
    with b.if_else(b.icmp_unsigned("==", load_variant(b, layout, option, first), I32(0))) as arms:
        with arms[0]:
            store_variant(b, layout, option, result, "None")
        with arms[1]:
            to = load_member(b, layout, either, second, "B.to")
            store_member(b, layout, option, result, "Some.to", to)
    return_c(b, call, call_c(b, call, declare_c(module, call, "g"), [result, second]))
    for passes in ("sroa", "default<O2>"):
        text = run("opt-22", "-S", f"-passes={passes}", input=str(module)).decode()
        assert "call" in text and not re.search("inttoptr|ptrtoint|alloca", text)
