import contextlib
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import typestore as ts
from tests.graph.graphs import tangles
from tests.support import examples, nested, read, run
from typestore import strategies
from typestore.formats import llvm, spirv


def validated(roots):
    text = spirv.format_module(roots)
    run("spirv-val", "-", input=run("spirv-as", "-", "-o", "-", input=text))
    return text


def test_generated_types(ctx):
    supported = []
    for t in examples(strategies.types(ctx)) + examples(strategies.structs(ctx, sized=True)):
        for part in ts.walk(t):
            with contextlib.suppress(ts.UnsupportedTypeError):
                spirv.format_module([part])
                supported.append(part)
    text = validated(supported)
    assert all(
        f"OpType{kind}" in text for kind in ("Struct", "Array", "Vector", "Pointer", "Opaque")
    )


@settings(max_examples=max(settings().max_examples // 2, 50))
@given(tangles(), st.data())
def test_mutually_recursive_and_opaque_structs(ctx_with_cycles, data):
    roots = data.draw(st.permutations(list(ts.walk(*ctx_with_cycles.structs.values()))))
    reached = set(ts.walk(*roots))
    on_cycles = [t for t in reached if isinstance(t, ts.PointerType) and t in ts.walk(t.pointee)]
    promised = validated(roots).count("OpTypeForwardPointer")
    assert promised <= len(on_cycles) and bool(promised) == bool(on_cycles)


@st.composite
def wrapped_cycles(draw):
    """Structs that reach each other through any chain of pointers, arrays and literals."""
    ctx = ts.Context()
    structs = [ctx.fresh("s") for _ in range(draw(st.integers(1, 3)))]
    wrappers = st.sampled_from(
        [
            ctx.pointer,
            lambda t: ctx.pointer(t, address_space=1),
            lambda t: ctx.array(t, 2),
            lambda t: ctx.literal([ctx.i32, t]),
        ]
    )
    for struct in structs:
        fields = []
        for _ in range(draw(st.integers(1, 3))):
            field = draw(st.sampled_from(structs + fields))
            for wrap in [*draw(st.lists(wrappers, max_size=1)), ctx.pointer]:
                field = wrap(field)
            for wrap in draw(st.lists(wrappers, max_size=2)):
                field = wrap(field)
            fields.append(field)
        struct.set_body(fields)
    roots = list(ts.walk(*structs))
    roots += [ctx.function(root, [root]) for root in roots[:2]]
    return draw(st.lists(st.sampled_from(roots), min_size=1, max_size=3))


def test_every_cycle_that_is_written_is_valid():
    written = 0
    for roots in examples(wrapped_cycles()):
        try:
            written += "OpTypeForwardPointer" in validated(roots)
        except ts.UnsupportedTypeError as error:
            assert "can close a cycle only with a pointer to a struct" in str(error)
    assert written > 100


@pytest.mark.parametrize("body", ["i32, %S*, %S**", "%S***", "[2 x %S**]*", "{ %S** }*, %S*"])
def test_a_pointer_to_a_promised_pointer(body):
    for root in ts.walk(read(f"%S = type {{ {body} }}").structs["S"]):
        validated([root])


def test_a_whole_module(ctx):
    with ts.StructBuilder(ctx, 'a"\\\n', packed=True) as builder:
        builder.add(ctx.pointer(builder.type, address_space=1), "next")
        builder.add(ctx.array(ctx.ptr, 3))
    assert validated([builder.type]).splitlines() == [
        *(f"OpCapability {name}" for name in ("Addresses", "Kernel", "Linkage", "Int8")),
        "OpMemoryModel Physical64 OpenCL",
        r'OpName %7 "a\"\\\\n"',
        'OpMemberName %7 0 "next"',
        "OpDecorate %7 CPacked",
        "%1 = OpTypeInt 8 0",
        "%2 = OpTypePointer Function %1",
        "%3 = OpTypeInt 32 0",
        "%4 = OpConstant %3 3",
        "%5 = OpTypeArray %2 %4",
        "OpTypeForwardPointer %6 CrossWorkgroup",
        "%7 = OpTypeStruct %6 %5",
        "%6 = OpTypePointer CrossWorkgroup %7",
    ]


@pytest.mark.parametrize(
    ("text", "needed"),
    [
        ("{ i1, i32, float, <4 x i1> }", ""),
        ("<8 x half>", "Float16 Vector16"),
        ("[4294967296 x double]", "Float64 Int64"),
        ("[4294967295 x i16 addrspace(4)*]", "Int16 GenericPointer"),
        ("void (ptr addrspace(2), i8 addrspace(3)*)", "Int8"),
    ],
)
def test_just_the_capabilities_that_are_needed(ctx, text, needed):
    found = re.findall(r"OpCapability (\w+)", validated([llvm.parse_type(ctx, text)]))
    assert found == ["Addresses", "Kernel", "Linkage", *needed.split()]


def test_types_that_are_one_in_spirv_are_declared_once(ctx):
    functions = [ctx.function(ctx.void, [it]) for it in (ctx.ptr, ctx.pointer(ctx.i8))]
    assert validated(functions).count("OpTypeFunction") == 1


def test_a_ring_needs_one_promise():
    ctx = read("%a = type { %b* }\n%b = type { %c** }\n%c = type { [2 x %a*] }")
    assert validated(ctx.structs.values()).count("OpTypeForwardPointer") == 1


@pytest.mark.parametrize(
    "text",
    [
        *("i24", "[0 x i32]", "x86_fp80", "bfloat", "<5 x i8>", "<2 x ptr>", "<vscale x 2 x i8>"),
        *("ptr addrspace(9)", "void ()*", 'target("t")', "x86_amx", "[2 x %s]*"),
    ],
)
def test_what_spirv_lacks_is_refused_with_its_path(text):
    struct = read(f"%s = type {{ i8, {text} }}").structs["s"]
    with pytest.raises(ts.UnsupportedTypeError, match=re.escape(f"%s field 1 → {text}: SPIR-V")):
        spirv.format_module([struct])


def test_limits(ctx):
    validated([nested(ctx.i8, 255), nested(ctx.i16, 50, width=2), ctx.literal([ctx.i8] * 16_383)])
    for t in (
        nested(ctx.i8, 256),
        ctx.literal([ctx.i8] * 16_384),
        ctx.function(ctx.void, [ctx.i8] * 256),
        ctx.function(ctx.void, variadic=True),
        ctx.identified("n" * 65_536),
        ctx.define("itself", [ctx.identified("itself")]),
    ):
        with pytest.raises(ts.UnsupportedTypeError):
            spirv.format_module([t])
    with pytest.raises(ts.LimitError):
        spirv.format_module([ctx.i8], max_length=50)
