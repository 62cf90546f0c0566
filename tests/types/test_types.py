import copy
import enum
import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

import typestore as ts
from tests.support import DEEP, nested, read
from typestore.formats import llvm


def one_of_each(ctx):
    return {
        "i24": ctx.integer(24),
        "double": ctx.f64,
        "token": ctx.token,
        "ptr addrspace(3)": ctx.pointer(address_space=3),
        "i8 addrspace(1)*": ctx.pointer(ctx.i8, address_space=1),
        "[4 x i8]": ctx.array(ctx.i8, 4),
        "<4 x i8>": ctx.vector(ctx.i8, 4),
        "<vscale x 4 x i8>": ctx.vector(ctx.i8, 4, scalable=True),
        "void (i8)": ctx.function(ctx.void, [ctx.i8]),
        "void (i8, ...)": ctx.function(ctx.void, iter([ctx.i8]), variadic=True),
        'target("a\\22", i8, 1)': ctx.target('a"', [ctx.i8], [1]),
        "{ i8 }": ctx.literal(it for it in [ctx.i8]),
        "<{ i8 }>": ctx.literal((ctx.i8,), packed=True),
        "{}": ctx.literal([]),
        "%Node": ctx.identified("Node"),
    }


def test_each_type_is_made_once_and_spelled_as_in_llvm(ctx):
    first, again, foreign = one_of_each(ctx), one_of_each(ctx), one_of_each(ts.Context())
    assert len(set(first.values())) == len(first)
    for text, made in first.items():
        assert made is again[text]
        assert made != foreign[text]
        assert str(made) == text
        assert repr(made) == f"<{type(made).__name__} {text}>"
        assert made.context is ctx


def test_a_hit_checks_nothing_and_waits_for_nobody(ctx):
    first = one_of_each(ctx)
    # With no role left to it, a child would fail any check.
    ctx.i8._roles = 0
    with ThreadPoolExecutor(1) as other_thread, ctx._lock:
        assert other_thread.submit(one_of_each, ctx).result(timeout=30) == first


def test_a_new_context_holds_the_types_that_it_has_attributes_for(ctx):
    before = ctx.stats()
    leaves = {it for name in dir(ctx) if isinstance(it := getattr(ctx, name), ts.Type)}
    assert ctx.stats() == before and len(leaves) == sum(before.values())


def test_pointees_can_be_left_out_of_a_spelling(ctx):
    assert llvm.format_type(ctx.array(ctx.pointer(ctx.i8), 2), opaque_pointers=True) == "[2 x ptr]"


def test_attributes(ctx):
    integers = [ctx.i1, ctx.i8, ctx.i16, ctx.i32, ctx.i64, ctx.i128]
    assert integers == [ctx.integer(width) for width in (1, 8, 16, 32, 64, 128)]
    floats = [ctx.f16, ctx.bf16, ctx.f32, ctx.f64, ctx.f80, ctx.f128, ctx.ppc_f128]
    assert [it.width for it in floats] == [16, 16, 32, 64, 80, 128, 128]
    assert " ".join(map(str, floats)) == "half bfloat float double x86_fp80 fp128 ppc_fp128"
    specials = [ctx.void, ctx.label, ctx.metadata, ctx.token, ctx.x86_amx]
    assert " ".join(map(str, specials)) == "void label metadata token x86_amx"
    assert (ctx.ptr.pointee, ctx.ptr.address_space, ctx.ptr.children) == (None, 0, ())
    assert ctx.pointer() is ctx.ptr
    assert ctx.pointer(ctx.i8).pointee is ctx.i8
    array = ctx.array(ctx.i8, 2**64 - 1)
    assert (array.element, array.count, array.children) == (ctx.i8, 2**64 - 1, (ctx.i8,))
    function = ctx.function(ctx.i1, [ctx.i8, ctx.i16], variadic=True)
    assert (function.result, function.params) == (ctx.i1, (ctx.i8, ctx.i16))
    assert (function.is_variadic, function.children) == (True, (ctx.i1, ctx.i8, ctx.i16))
    assert ctx.function(ctx.i1).is_variadic is False
    target = ctx.target("t", [ctx.void], [0, 2**32 - 1])
    assert (target.name, target.type_params, target.int_params) == (
        "t",
        (ctx.void,),
        (0, 2**32 - 1),
    )


def test_nothing_public_can_be_assigned_or_constructed(ctx):
    key = ctx.literal([ctx.i8]).get_as_key()
    for thing in (ctx, key, ctx.literal([ctx.i8]).fields[0], *one_of_each(ctx).values()):
        for name in [*(name for name in dir(thing) if not name.startswith("_")), "novel"]:
            with pytest.raises(AttributeError):
                setattr(thing, name, None)
            with pytest.raises(AttributeError):
                delattr(thing, name)
        assert copy.copy(thing) is thing
        assert copy.deepcopy([thing])[0] is thing
        if thing is not ctx:
            with pytest.raises(TypeError, match=r"Context|StructKey\.literal|StructBuilder"):
                type(thing)()
    with pytest.raises(TypeError, match="set up once"):
        ctx.__init__()


@pytest.mark.parametrize("wrong", [True, 1.0, "1", None, [1]])
def test_only_integers_count_even_where_an_equal_key_exists(ctx, wrong):
    makers = [
        ctx.integer,
        lambda it: ctx.array(ctx.i8, it),
        lambda it: ctx.vector(ctx.i8, it),
        lambda it: ctx.pointer(address_space=it),
        lambda it: ctx.target("t", [], [it]),
    ]
    for make in makers:
        assert make(enum.IntEnum("Size", "ONE").ONE) is make(1)
        with pytest.raises(TypeError, match="must be an int, not " + type(wrong).__name__):
            make(wrong)


@pytest.mark.parametrize(
    ("make", "lowest", "highest", "what"),
    [
        (lambda ctx, it: ctx.integer(it), 1, 2**23, "an integer's width"),
        (lambda ctx, it: ctx.array(ctx.i8, it), 0, 2**64 - 1, "an array's count"),
        (lambda ctx, it: ctx.vector(ctx.i8, it), 1, 2**32 - 1, "a vector's count"),
        (lambda ctx, it: ctx.pointer(address_space=it), 0, 2**24 - 1, "an address space"),
        (lambda ctx, it: ctx.target("t", [], [it]), 0, 2**32 - 1, "an integer parameter"),
    ],
)
def test_ranges(ctx, make, lowest, highest, what):
    assert str(highest) in str(make(ctx, highest))
    assert make(ctx, lowest) is not make(ctx, highest)
    before = ctx.stats()
    for wrong, shown in [
        (lowest - 1,) * 2,
        (highest + 1,) * 2,
        (2**20000, "a number of 20001 bits"),
    ]:
        with pytest.raises(ts.InvalidTypeError) as caught:
            make(ctx, wrong)
        assert str(caught.value) == f"{what} must be from {lowest} to {highest}, not {shown}"
    assert ctx.stats() == before


PLACES = {
    "struct field 1": (lambda ctx, it: ctx.literal([ctx.i8, it]), "void label metadata token fn"),
    "an array's element": (
        lambda ctx, it: ctx.array(it, 1),
        "void label metadata token x86_amx fn",
    ),
    "a vector's element": (
        lambda ctx, it: ctx.vector(it, 1),
        "void label metadata token x86_amx fn struct array vector target",
    ),
    "function parameter 1": (lambda ctx, it: ctx.function(ctx.i8, [ctx.i8, it]), "void label fn"),
    "a function's result": (lambda ctx, it: ctx.function(it), "label metadata fn"),
    "a pointee": (lambda ctx, it: ctx.pointer(it), "void label metadata token x86_amx ptr"),
    "type parameter 0": (lambda ctx, it: ctx.target("t", [it]), ""),
}


@pytest.mark.parametrize("place", PLACES)
def test_what_may_stand_where(ctx, place):
    make, refused = PLACES[place]
    names = ["void", "label", "metadata", "token", "x86_amx", "ptr", "i8", "f32"]
    candidates = {name: getattr(ctx, name) for name in names} | {
        "fn": ctx.function(ctx.i8),
        "typed pointer": ctx.pointer(ctx.i8),
        "struct": ctx.identified("declared"),
        "array": ctx.array(ctx.i8, 1),
        "vector": ctx.vector(ctx.i8, 1),
        "target": ctx.target("t"),
        "vector element": ctx.target("llvm.test.vectorelement"),
    }
    for name, candidate in candidates.items():
        if name in refused.split():
            with pytest.raises(ts.InvalidTypeError, match=f"^{place} cannot be .*: .*use"):
                make(ctx, candidate)
        else:
            assert make(ctx, candidate).children[-1] is candidate
    with pytest.raises(ts.ContextMismatchError, match=f"^{place} is i8 of another context"):
        make(ctx, ts.Context().i8)
    for wrong in ("i8", [ctx.i8], 8, ts.IntegerType):
        with pytest.raises(TypeError, match=f"^{place} must be a Type, not {type(wrong).__name__}"):
            make(ctx, wrong)


def test_target_types_that_llvm_knows_take_their_own_parameters(ctx):
    with pytest.raises(
        ts.InvalidTypeError, match="takes 0 type and 1 integer parameters, not 1 and 0"
    ):
        ctx.target("amdgcn.named.barrier", [ctx.i8])
    for name, types, integers in [
        ("spirv.Type", [], [1, 2]),
        ("dx.Padding", [], []),
        ("spirv.Literal", [], [1]),
        ("spirv.IntegralConstant", [], [1]),
        ("riscv.vector.tuple", [ctx.i8], [2]),
    ]:
        assert not ctx.target(name, types, integers).is_sized


def test_sizedness_follows_a_body_that_is_set_later(ctx):
    inner = ctx.identified("inner")
    array, mixed = ctx.array(inner, 2), ctx.literal([ctx.i8, inner])
    assert [(it.is_sized, it.is_scalable) for it in (array, mixed)] == [(False, False)] * 2
    inner.set_body([ctx.vector(ctx.pointer(it), 2, scalable=True) for it in (ctx.i8, ctx.i16)])
    assert (array.is_sized, array.is_scalable) == (True, True)
    assert (mixed.is_sized, mixed.is_scalable) == (False, True)


def test_stats(ctx):
    before = ctx.stats()
    one_of_each(ctx)
    added = {kind: count - before[kind] for kind, count in ctx.stats().items()}
    assert added == {
        **dict.fromkeys(("float", "special", "debug"), 0),
        **dict.fromkeys(("integer", "array", "target", "identified"), 1),
        **dict.fromkeys(("pointer", "vector", "function"), 2),
        "literal": 3,
    }
    assert repr(ctx) == f"<Context of {sum(ctx.stats().values())} types>"


def test_a_text_that_would_be_enormous_is_refused(ctx):
    doubled = nested(ctx.i8, 50, width=2)
    with pytest.raises(ts.LimitError, match="67,108,864"):
        str(doubled)
    assert len(str(nested(ctx.i8, 12, width=2))) == 8 * 2**12 - 6
    assert doubled.is_sized
    for large in (doubled, ctx.identified("n" * 1000), ctx.literal([ctx.i8] * 10_000)):
        assert len(repr(large)) <= 200
        assert repr(large).endswith("...>")


@pytest.mark.parametrize("wrap", ["literal", "array", "pointer", "named"])
@pytest.mark.no_cover
def test_a_deep_chain_is_used_and_freed_without_recursion(wrap):
    ctx = ts.Context()
    deep = ctx.i8
    for number in range(DEEP):
        if wrap == "named":
            deep = ctx.define(f"s{number}", [deep])
        elif wrap == "array":
            deep = ctx.array(deep, 1)
        else:
            deep = ctx.pointer(deep) if wrap == "pointer" else ctx.literal([deep])
    assert deep.is_sized and not deep.is_scalable
    assert (
        len(str(deep))
        == {"literal": 400_002, "array": 600_002, "pointer": 100_002, "named": 7}[wrap]
    )
    assert len(repr(deep)) <= 200
    assert 0 <= ctx.literal([deep]).get_as_key().hash_key() < 2**64
    watch = weakref.ref(ctx)
    del ctx
    gc.collect()
    assert watch() is deep.context
    del deep
    gc.collect()
    assert watch() is None


def test_an_object_that_was_never_set_up_crashes_nothing(ctx):
    for cls in (ts.StructType, ts.ArrayType, ts.PointerType, ts.FunctionType):
        hollow = cls.__new__(cls)
        for use in (lambda it: ctx.literal([it]), ts.DataLayout("").alloc_size, ts.fingerprint):
            with pytest.raises((AttributeError, TypeError, ts.TypeStoreError)):
                use(hollow)
    with pytest.raises((AttributeError, TypeError)):
        ts.Context.__new__(ts.Context).literal([])


@pytest.mark.parametrize(
    ("text", "is_sized", "is_scalable"),
    [
        *((it, False, False) for it in ("void", "label", "metadata", "token", "i8 ()", "%opaque")),
        ("x86_amx", True, False),
        ('target("spirv.Event")', True, False),
        ('target("aarch64.svcount")', True, True),
        ("%mixed", False, True),
        ("{ <vscale x 1 x i8>, i8 }", False, True),
    ],
)
def test_what_has_a_size(text, is_sized, is_scalable):
    ctx = read("%opaque = type opaque  %mixed = type { i8, <vscale x 1 x i8> }")
    t = llvm.parse_type(ctx, text)
    assert (t.is_sized, t.is_scalable) == (is_sized, is_scalable)
