"""Structs, unions and enums go to and from a function that clang has compiled, by value."""

import pytest
from llvmlite import ir

import typestore as ts
from tests.data.test_compiled import I32, all_are_there, new_function, status_of
from tests.data.values import drawn_types, with_values
from typestore import c, data
from typestore.interop.llvmlite import call_c, declare_c, define_global, parameters_c, return_c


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
    abi, module = c.Abi.for_target(f"{machine}-linux-gnu"), ir.Module(context=ir.Context())
    types = [t for t in drawn_types() if has_a_twin(t, abi.layout)][:250]
    cases, source = with_values(types, abi.layout), []
    builder, failure = new_function(module, "first_failure"), I32(0)
    for n, (t, value) in enumerate(cases, 1):
        source.append(f"typedef {in_c(t, abi.layout, f'T{n}')};")
        source.append(f"T{n} second{n}(T{n} a, float b, T{n} c) {{ return c; }}")
        call = abi.lower_call(c.Function(t.context, t, [t, t.context.f32, t]))
        zero = define_global(
            module, abi, t, f"z{n}", ("V0", {}) if isinstance(t, data.Enum) else {}
        )
        given = define_global(module, abi, t, f"v{n}", value)
        result = call_c(
            builder, call, declare_c(module, call, f"second{n}"), [zero, ir.FloatType()(1), given]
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
    abi, module = c.Abi.for_target(f"{machine}-linux-gnu"), ir.Module(context=ir.Context())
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
