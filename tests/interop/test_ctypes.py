import contextlib
import copy
import ctypes
import gc
import weakref

import pytest
from hypothesis import given
from llvmlite import binding, ir

import typestore as ts
from tests.support import nested, read
from typestore import data, strategies
from typestore.formats import llvm
from typestore.interop.ctypes import from_ctypes, to_ctypes
from typestore.interop.llvmlite import to_llvmlite

HOST = ts.DataLayout.host()


def structure(name, *fields, base=ctypes.Structure, **options):
    return type(name, (base,), {**options, "_fields_": fields})


@pytest.mark.parametrize(
    "text", ["{ i16, { double, double } }", "{ i8, i128 }", "<{ i8, i64, i16 }>"]
)
def test_known_structs_both_ways(ctx, text):
    t = llvm.parse_type(ctx, text)
    assert ctypes.sizeof(to_ctypes(t)) == HOST.alloc_size(t)
    assert from_ctypes(ctx, to_ctypes(t)) is t


@given(strategies.structs(sized=True))
def test_a_struct_has_llvms_offsets_or_is_refused(struct):
    for part in ts.walk(struct):
        with contextlib.suppress(ts.UnsupportedTypeError):
            if isinstance(part, ts.StructType) and part.is_sized:
                made, placed = to_ctypes(part), HOST.struct_layout(part)
                assert (
                    tuple(getattr(made, name).offset for name, _ in made._fields_) == placed.offsets
                )
                assert HOST.struct_layout(from_ctypes(ts.Context(), made)) == placed


def test_names_and_recursive_pointers(ctx):
    with ts.StructBuilder(ctx, "Node") as builder:
        builder.add(ctx.i32)
        builder.add(ctx.pointer(builder.type), "f0")
        builder.add(ctx.pointer(ctx.function(ctx.i32, [ctx.pointer(builder.type)])), "visit")
    made = to_ctypes(builder.type)
    assert [name for name, _ in made._fields_] == ["f0_", "f0", "visit"]
    node = made(7, visit=made._fields_[2][1](lambda it: it[0].f0[0].f0_))
    node.f0 = ctypes.pointer(node)
    assert node.visit(node) == 7 and to_ctypes(builder.type) is made
    assert from_ctypes(ctx, made) is builder.type
    assert from_ctypes(ts.Context(), made).field("visit").index == 2
    assert to_ctypes(ctx.void) is None and from_ctypes(ctx, None) is ctx.void


def test_an_opaque_struct_is_completed_later():
    ctx = read("%H = type opaque\n%A = type { [2 x %A]* }")
    handle = to_ctypes(ctx.pointer(ctx.structs["H"]))
    assert from_ctypes(ts.Context(), handle).pointee.is_opaque
    with pytest.raises(ts.UnsizedTypeError):
        to_ctypes(ctx.structs["H"])
    assert to_ctypes(ctx.define("H", [ctx.i64])) is handle._type_
    assert ctypes.sizeof(handle._type_) == 8
    assert to_ctypes(ctx.structs["A"])._fields_ == [("f0", ctypes.c_void_p)]


def test_a_structure_of_someone_elses(ctx):
    base = structure("Base", ("id", ctypes.c_uint64))
    derived = structure(
        "S", ("name", ctypes.c_char_p), ("rest", ctypes.POINTER(ctypes.c_void_p) * 2), base=base
    )
    struct = from_ctypes(ctx, derived)
    assert llvm.format_body(struct) == "{ i64, i8*, [2 x ptr] }"
    assert [field.name for field in struct.fields] == ["id", "name", "rest"]
    assert from_ctypes(ctx, structure("S", ("flag", ctypes.c_bool))).name == "S.1"


def test_refusals(ctx):
    foreign = (
        ctypes.BigEndianStructure
        if ctypes.c_int.__ctype_le__ is ctypes.c_int
        else ctypes.LittleEndianStructure
    )
    padded = structure(
        "Base", ("a", ctypes.c_int16), ("z", ctypes.c_int8), ("y", ctypes.c_int8 * 2)
    )
    padded = structure("Middle", ("x", ctypes.c_int8), base=padded)
    for c_type, reason in [
        (structure("S", ("a", ctypes.c_int, 3)), "bit-field 'a'"),
        (structure("S", ("a", ctypes.c_int), ("a", ctypes.c_int)), "two fields of one name"),
        (ctypes.Array, "abstract"),
        (structure("S", ("a", ctypes.c_int), base=foreign), "foreign byte order"),
        (ctypes.Union, "abstract"),
        (structure("U", ("a", ctypes.c_int, 3), base=ctypes.Union), "bit-field 'a'"),
        (structure("S", ("b", ctypes.c_int), base=padded, _pack_=2, _layout_="ms"), "no `pack`"),
    ]:
        with pytest.raises(ts.UnsupportedTypeError, match=reason):
            from_ctypes(ctx, c_type)
    assert not ctx.structs
    with pytest.raises(TypeError):
        from_ctypes(ctx, int)
    for text in ("i24", "<4 x float>", "half", "void (...)*"):
        for _ in range(2):
            with pytest.raises(ts.UnsupportedTypeError, match=r"field 1 → .*: ctypes has no"):
                to_ctypes(llvm.parse_type(ctx, f"{{ i8, {text} }}"))
    for large in (nested(ctx.i8, 50, width=2), nested(ctx.i8, 5000)):
        with pytest.raises(ts.LimitError):
            to_ctypes(large)


def test_a_name_that_comes_later_reaches_its_field(ctx):
    made = to_ctypes(ctx.define("S", [ctx.i32]))
    with ts.StructBuilder(ctx, "S") as builder:
        builder.add(ctx.i32, "x")
    assert to_ctypes(builder.type) is made and made(x=5).f0 == 5


def test_a_class_that_was_used_while_empty_is_never_handed_out_as_whole(ctx):
    pointer = ctx.pointer(ctx.identified("O"))
    with pytest.raises(ts.UnsizedTypeError):
        to_ctypes(ctx.function(pointer.pointee))
    to_ctypes(pointer)._type_()
    for t in (ctx.define("O", [ctx.i32]), pointer, pointer):
        with pytest.raises(ts.UnsupportedTypeError, match="final"):
            to_ctypes(t)


@pytest.mark.parametrize(
    ("members", "options"),
    [
        ((ctypes.c_char * 9, ctypes.c_double), {}),
        ((ctypes.c_char * 3, ctypes.c_short), {}),
        ((ctypes.c_char * 17, ctypes.c_longdouble), {}),
        ((ctypes.c_char * 9, ctypes.c_double), {"_pack_": 2, "_layout_": "ms"}),
        ((ctypes.c_char * 5,), {}),
    ],
)
@pytest.mark.parametrize("base", [ctypes.Union, ctypes.Structure])
def test_unions_and_packing_keep_ctypes_layout(ctx, members, options, base):
    inner = structure("U", *zip("ab", members, strict=False), base=base, **options)
    for c_type in (inner, structure("S", ("a", ctypes.c_char), ("b", inner * 2))):
        found = HOST.type_layout(from_ctypes(ctx, c_type))
        assert (found.size, found.align) == (ctypes.sizeof(c_type), ctypes.alignment(c_type))
        offsets = [(name, 8 * getattr(c_type, name).offset) for name, _ in c_type._fields_]
        assert [(it.name, it.offset_in_bits) for it in found.members] == offsets


def test_a_union_may_point_at_itself(ctx):
    union, later = type("U", (ctypes.Union,), {}), type("Later", (ctypes.Union,), {})
    fields = [("self", ctypes.POINTER(union)), ("later", ctypes.POINTER(later))]
    union._fields_ = [*fields, ("n", ctypes.c_int32)]
    t = from_ctypes(ctx, union)
    later = ctx.pointer(ctx.structs["Later"])
    assert t is data.Union(ctx, [("self", ctx.ptr), ("later", later), ("n", ctx.i32)])
    for t in (data.Union(ctx, [("a", ctx.f32)]), data.Struct(ctx, [("a", ctx.i64)], pack=2)):
        assert from_ctypes(ctx, to_ctypes(t)) is t


def test_a_failed_transaction_leaves_no_class(ctx):
    kept, classes = ctx.define("Kept", [ctx.i8]), []
    to_ctypes(kept)
    with contextlib.suppress(KeyError), ctx.transaction():
        node = ctx.identified("Node")
        node.set_body(
            [
                ctx.pointer(ctx.pointer(node)),
                ctx.array(ctx.pointer(node), 2),
                ctx.pointer(ctx.function(ctx.pointer(node))),
            ]
        )
        function = ctx.function(ctx.pointer(node), [ctx.pointer(kept)], variadic=True)
        to_ctypes(function, extra=[ctx.pointer(node)], use_errno=True)
        classes.append(weakref.ref(to_ctypes(node)))
        raise KeyError
    del node, function
    to_ctypes(kept)
    collect()
    assert classes[0]() is None


def test_an_array_of_pointers_takes_one_of_ctypes_own():
    made = to_ctypes(read("%N = type { i32, [2 x %N*] }").structs["N"])
    node = made(1, (ctypes.POINTER(made) * 2)(None, ctypes.pointer(made(7))))
    assert node.f1[1][0].f0 == 7


def test_an_unknown_member_is_an_error(ctx):
    union = data.Union(ctx, [("count", ctx.i32)])
    enum = data.Enum(ctx, [("count", [("x", ctx.i8)])])
    for t in (ctx.define("S", [ctx.i32], field_names=["count"]), union, enum, ctx.i128):
        with pytest.raises(TypeError, match=r"no member named 'cuont'; it has .*'(count|low64)'"):
            to_ctypes(t)(cuont=1)
        with pytest.raises(AttributeError):
            to_ctypes(t)().cuont = 1
    assert copy.deepcopy(to_ctypes(union)(count=7)).count == 7


def compiled(ctx, function, body):
    """Through `to_llvmlite`, with no regard for C's convention."""
    module = ir.Module(context=ir.Context())
    made = ir.Function(module, to_llvmlite(function, module.context), "f")
    builder = ir.IRBuilder(made.append_basic_block())
    builder.ret(body(builder, *made.args))
    binding.initialize_native_target(), binding.initialize_native_asmprinter()
    machine = binding.Target.from_default_triple().create_target_machine()
    engine = binding.create_mcjit_compiler(binding.parse_assembly(str(module)), machine)
    engine.finalize_object()
    return engine, to_ctypes(function)(engine.get_function_address("f"))


def test_an_llvm_function_is_called_as_llvm_passes_its_values_or_is_refused(ctx):
    floats, packed = ctx.literal([ctx.f32] * 2), ctx.literal([ctx.i8, ctx.f32], packed=True)
    for t in (ctx.function(ctx.f32, [floats]), ctx.pointer(ctx.function(floats, []))):
        with pytest.raises(ts.UnsupportedTypeError, match=r"field by field.*c\.Function"):
            to_ctypes(t)
    with pytest.raises(ts.UnsupportedTypeError, match="by value as C does"):
        to_ctypes(ctx.function(ctx.void, [packed]))
    word = ctx.literal([ctx.i64])
    _engine, f = compiled(ctx, ctx.function(ctx.i64, [word]), lambda b, it: b.extract_value(it, 0))
    assert f(to_ctypes(word)(-5)) == -5


def test_only_the_lowest_bit_of_an_i1_counts(ctx):
    bit, giver = ir.IntType(1), ctx.function(ctx.i1, [ctx.i1])
    _engine, is_odd = compiled(ctx, ctx.function(ctx.i1, [ctx.i32]), lambda b, n: b.trunc(n, bit))
    assert [is_odd(2), is_odd(3)] == [False, True]
    raw = ctypes.CFUNCTYPE(ctypes.c_uint8, ctypes.c_uint8)
    negate = ctypes.cast(to_ctypes(giver)(lambda it: it is False), raw)
    assert [negate(2), negate(3)] == [1, 0]


def collect():
    """One pass frees the context, and the next ones each level of ctypes's cache of arrays."""
    for _ in range(4):
        gc.collect()


@pytest.mark.parametrize(
    "text",
    [
        "%N = type { i8 }",
        "%N = type { %N*, %N**, %M* }\n%M = type { %N }",
        "%M = type { i8 }\n%N = type { [2 x %M]*, %M (%M)*, void (%M*)** }",
    ],
)
def test_classes_die_with_their_context(text):
    ctx = read(text)
    classes = [weakref.ref(to_ctypes(it)) for it in ctx.structs.values()]
    ctypes.pointer(classes[0]()())
    del ctx
    collect()
    assert [it() for it in classes] == [None] * len(classes)


@pytest.mark.parametrize("keep_context", [True, False])
def test_a_class_works_with_ctypes_own_makers_even_after_its_context(keep_context):
    ctx = read("%N = type { i32, %N*, %N**, i32 (%N*)*, %Pair* }\n%Pair = type { [2 x %N] }")
    node_class, pair_class = to_ctypes(ctx.structs["N"]), to_ctypes(ctx.structs["Pair"])
    assert node_class._fields_[1][1] is ctypes.POINTER(node_class)
    if not keep_context:
        del ctx
        collect()
    node = node_class(7)
    node.f1 = ctypes.pointer(node)
    node.f2 = ctypes.pointer(ctypes.pointer(node))
    node.f3 = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.POINTER(node_class))(lambda it: it[0].f0)
    node.f4 = ctypes.pointer(pair_class((node_class * 2)(node, node)))
    assert node.f3(node.f2[0]) == node.f3(ctypes.byref(node)) == node.f4[0].f0[1].f1[0].f0 == 7
    with pytest.raises(TypeError):
        node.f1 = ctypes.pointer(pair_class())
