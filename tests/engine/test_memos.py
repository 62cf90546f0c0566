"""Whatever was asked before some bodies were set, the answers are those of a new context."""

import contextlib
import ctypes
import gc
import weakref

import pytest
from hypothesis import given
from hypothesis import strategies as st
from llvmlite import ir

import typestore as ts
from typestore import debuginfo
from typestore.formats import archive, llvm
from typestore.interop.ctypes import to_ctypes
from typestore.interop.llvmlite import to_llvmlite

HOST = ts.DataLayout.host()
NAMES = "abcd"


def in_llvmlite(struct, llvmlite_context):
    to_llvmlite(struct, llvmlite_context)
    named = [it.name for it in ts.walk(struct) if isinstance(it, ts.StructType)]
    return [llvmlite_context.identified_types[name].get_declaration() for name in named]


def in_ctypes(struct, _):
    """The field names of the class, and of those that it points at."""
    made = to_ctypes(struct)
    pointees = [it._type_ for _, it in made._fields_ if issubclass(it, ctypes._Pointer)]
    return [len(getattr(it, "_fields_", ())) for it in (made, *pointees)]


def in_debug_types(struct, _):
    nodes = ts.walk(debuginfo.describe(struct, HOST))
    return {(it.name, it.size_in_bits) for it in nodes if it.tag == "DW_TAG_structure_type"}


QUESTIONS = [
    lambda struct, _: (struct.is_sized, struct.is_scalable),
    lambda struct, _: llvm.format_body(struct),
    in_llvmlite,
    in_ctypes,
    in_debug_types,
]


def ask(question, struct, llvmlite_context):
    try:
        return question(struct, llvmlite_context)
    except ts.TypeStoreError:
        return None


@given(st.data())
def test_an_earlier_answer_never_outlives_what_it_rests_on(data):
    ctx, llvmlite_context = ts.Context(), ir.Context()
    structs = [ctx.identified(name) for name in NAMES]
    fields = [ctx.i8, *map(ctx.pointer, structs), *structs, ctx.vector(ctx.i8, 1, scalable=True)]
    question = data.draw(st.sampled_from(QUESTIONS))
    for struct in data.draw(st.permutations(structs)):
        body = data.draw(st.lists(st.sampled_from(fields), min_size=1, max_size=2))
        way = data.draw(st.sampled_from(["set_body", "builder", "mark_opaque"]))
        if way == "builder":
            with ts.StructBuilder(ctx, struct) as builder:
                for field in body:
                    builder.add(field)
        else:
            struct.set_body(body) if way == "set_body" else struct.mark_opaque()
        for name in data.draw(st.permutations(NAMES)):
            fresh = archive.loads(archive.dumps(ctx)).structs[name]
            expected = ask(question, fresh, ir.Context())
            assert ask(question, ctx.structs[name], llvmlite_context) == expected


def with_bodies(ctx, bodies):
    """Each field points at a struct, which is given by its number."""
    for number, body in bodies.items():
        fields = [ctx.pointer(ctx.identified(f"s{it}")) for it in body]
        ctx.identified(f"s{number}").set_body(fields)
    return ctx


def exported(ctx, number, llvmlite_context):
    made = ask(to_llvmlite, ctx.pointer(ctx.identified(f"s{number}")), llvmlite_context)
    structs = llvmlite_context.identified_types.values()
    return made is None, sorted([it.get_declaration() for it in structs])


@given(st.randoms(use_true_random=True))
def test_llvmlite_gets_what_a_context_with_no_earlier_call_would_give_it(random):
    ctx, pairs = ts.Context(), [(ir.Context(), ir.Context()) for _ in range(2)]

    def go_on(bodies, steps):
        for _ in range(steps):
            number, chance = random.randrange(8), random.random()
            if chance < 0.3 and number not in bodies:
                bodies[number] = random.choices(range(8), k=random.randint(1, 2))
                with_bodies(ctx, {number: bodies[number]})
            elif chance > 0.9:
                with contextlib.suppress(ZeroDivisionError), ctx.transaction():
                    go_on(dict(bodies), 4)
                    raise ZeroDivisionError
            else:
                ours, theirs = random.choice(pairs)
                expected = exported(with_bodies(ts.Context(), bodies), number, theirs)
                assert exported(ctx, number, ours) == expected

    go_on({}, 40)


def test_a_body_that_was_taken_back_clashes_with_one_that_has_another_pointee(ctx):
    llvmlite_context, struct = ir.Context(), ctx.identified("s")
    with contextlib.suppress(ZeroDivisionError), ctx.transaction():
        struct.set_body([ctx.pointer(ctx.i8)])
        to_llvmlite(struct, llvmlite_context)
        raise ZeroDivisionError
    struct.set_body([ctx.pointer(ctx.i32)])
    with pytest.raises(ts.RedefinitionError, match="in the llvmlite context"):
        to_llvmlite(struct, llvmlite_context)


def test_a_struct_that_is_marked_opaque_later_is_checked_again(ctx):
    llvmlite_context = ir.Context()
    llvmlite_context.get_identified_type("s").set_body(ir.IntType(8))
    pointer = ctx.pointer(ctx.identified("s"))
    to_llvmlite(pointer, llvmlite_context)
    pointer.pointee.mark_opaque()
    with pytest.raises(ts.RedefinitionError):
        to_llvmlite(pointer, llvmlite_context)


def test_a_struct_that_is_asked_about_alone_or_only_as_a_culprit(ctx):
    alone, culprit = ctx.identified("alone"), ctx.identified("culprit")
    outer = ctx.define("outer", [ctx.pointer(ctx.define("inner", [culprit]))])
    inner = debuginfo.describe(outer, HOST).members[0].fields["baseType"].fields["baseType"]
    assert inner.is_declaration and not alone.is_scalable and llvm.format_body(alone) == "opaque"
    alone.set_body([ctx.vector(ctx.i8, 1, scalable=True), alone])
    culprit.set_body([ctx.i8])
    debuginfo.describe(outer, HOST)
    assert not inner.is_declaration and alone.is_scalable
    with pytest.raises(ts.UnsupportedTypeError):
        llvm.format_body(alone)
    assert not ctx.literal([ctx.identified("none")]).is_scalable
    assert ctx.literal([ctx.array(alone, 1)]).is_scalable and ctx.literal([alone]).is_scalable


def test_a_field_name_that_comes_later_reaches_a_class_deep_inside(ctx):
    inner = ctx.define("inner", [ctx.i8])
    outer = ctx.define("outer", [ctx.literal([inner])])
    to_ctypes(outer)
    with ts.StructBuilder(ctx, inner) as builder:
        builder.add(ctx.i8, "x")
    assert to_ctypes(outer)().f0.f0.x == 0


def test_llvmlites_context_does_not_keep_ours_alive():
    ctx, llvmlite_context = ts.Context(), ir.Context()
    to_llvmlite(ctx.define("s", [ctx.pointer(ctx.identified("later"))]), llvmlite_context)
    gone = weakref.ref(ctx)
    del ctx
    gc.collect()
    assert gone() is None and "s" in llvmlite_context.identified_types
