"""Making C types, asking an ABI about them, and what bad input gets."""

import dataclasses
import pickle

import pytest

import typestore as ts
from tests.c.clang import TRIPLES, WITHOUT_INT128
from typestore import c, data
from typestore.formats import archive, llvm
from typestore.kinds import Parametric

X86 = c.Abi.for_target("x86_64-linux-gnu")


@pytest.fixture
def int_(ctx):
    return c.Scalar(ctx, "int")


def define(ctx, name, *members, union=False, **options):
    record = c.Record(ctx, name, union)
    record.define(members, **options)
    return record


BAD_MEMBERS = {
    "wide": (lambda s: [c.Member("x", s("char"), bits=9)], "member 'x' .* from 1 to 8"),
    "wide bool": (lambda s: [c.Member("x", s("_Bool"), bits=2)], "member 'x' .* from 1 to 1"),
    "no width": (lambda s: [c.Member("x", s("int"), bits=0)], "member 'x' .* from 1 to 32"),
    "negative": (lambda s: [c.Member(None, s("int"), bits=-1)], "member 0 .* from 0 to 32"),
    "float bits": (lambda s: [c.Member("x", s("float"), bits=3)], "member 'x' .* an integer"),
    "align 3": (lambda s: [c.Member("x", s("int"), align=3)], "member 'x' .* power of two"),
    "align 0": (lambda s: [c.Member("x", s("int"), align=0)], "member 'x' .* power of two"),
    "void": (lambda s: [c.Member("x", s("void"))], "member 'x' .* cannot be void"),
    "no name": (lambda s: [c.Member(None, s("int"))], "member 0 .* needs a name"),
    "twice": (lambda s: [c.Member("x", s("int"))] * 2, "2 members named 'x'"),
    "flexible": (
        lambda s: [
            c.Member("x", c.Array(s("int").context, s("int"), None)),
            c.Member("y", s("int")),
        ],
        "member 'x' .* must be the last",
    ),
}


@pytest.mark.parametrize(("members", "message"), BAD_MEMBERS.values(), ids=BAD_MEMBERS)
def test_a_bad_member_is_named_and_changes_nothing(ctx, int_, members, message):
    record = c.Record(ctx, "S")
    with pytest.raises(ts.InvalidTypeError, match=message):
        record.define(members(lambda name: c.Scalar(ctx, name)))
    assert record.body is None
    record.define([c.Member("x", int_)])
    assert X86.size_of(record) == 4


def test_other_bad_records(ctx, int_):
    inner, incomplete = define(ctx, "inner", c.Member("x", int_)), c.Record(ctx, "later")
    with pytest.raises(ts.InvalidTypeError, match="2 members named 'x'"):
        define(ctx, "S", c.Member("x", int_), c.Member(None, inner))
    for t in (incomplete, c.Array(ctx, incomplete, 2)):
        with pytest.raises(ts.UnsizedTypeError, match=r"member 'x' of struct S: .*struct later"):
            define(ctx, "S", c.Member("x", t))
    for option in ({"align": 24}, {"pack": 3}, {"pack": 32}):
        with pytest.raises(ts.InvalidTypeError, match=r"struct S must be a power of two"):
            define(ctx, "S", **option)
    with pytest.raises(TypeError, match=r"member 'x' .* must be a Type"):
        define(ctx, "S", c.Member("x", "int"))
    with pytest.raises(TypeError, match="member 0"):
        define(ctx, "S", int_)
    with pytest.raises(ts.ContextMismatchError, match="member 'x'"):
        define(ctx, "S", c.Member("x", c.Scalar(ts.Context(), "int")))
    with pytest.raises(TypeError, match="use `define`"):
        incomplete.set_body((1, 2))


def test_a_second_body_of_the_wrong_shape_is_refused_as_a_second_body(ctx, int_):
    record = define(ctx, "S", c.Member("x", int_))
    members = [("x", "int", None, None), (5, int_, None, None), ("x", int_, 10**5000, None), (1,)]
    for junk in ([], (), 5, (1, 2), [int_], *(((it,), False, None, None) for it in members)):
        with pytest.raises(ts.RedefinitionError, match="no body for a record"):
            record.set_body(junk)
    assert record.members == (c.Member("x", int_),)


def test_a_second_definition_is_told_what_differs(ctx, int_):
    x = c.Member("x", int_)
    record = define(ctx, "S", x)
    record.define([x])
    for members, options, difference in [
        ([c.Member("y", int_)], {}, "another name for member 'x'"),
        ([c.Member("x", int_, bits=3)], {}, "another width for member 'x'"),
        ([x, c.Member("y", int_)], {}, "1 member\\(s\\), not 2"),
        ([x], {"packed": True}, "another `packed`"),
    ]:
        with pytest.raises(ts.RedefinitionError, match=f"struct S is already .*{difference}"):
            record.define(members, **options)


def test_a_c_type_needs_a_layout_with_a_triple(ctx, int_):
    record, host = define(ctx, "S", c.Member("x", int_)), ts.DataLayout.host()
    assert host.alloc_size(record) == 4 and record.is_sized and ts.verify(ctx) == []
    assert llvm.format_type(ctx.array(record, 2), layout=host) == "[2 x { i32 }]"
    with pytest.raises(ts.UnsizedTypeError, match=r"for_target.*abi\.lower\(t\)"):
        ts.DataLayout(str(host)).alloc_size(record)
    assert ts.DataLayout.for_target("avr").alloc_size(record) == 2
    with pytest.raises(ts.UnsupportedTypeError, match=r"struct S depends on the target.*layout="):
        llvm.format_type(ctx.array(record, 2))


def test_other_bad_types(ctx, int_):
    void, open_ended = c.Scalar(ctx, "void"), c.Array(ctx, int_, None)
    for make, message in [
        (lambda: c.Scalar(ctx, "uint8_t"), "use one of: void, _Bool"),
        (lambda: c.Array(ctx, void, 1), "element cannot be void"),
        (lambda: c.Array(ctx, open_ended, 1), "no count"),
        (lambda: c.Array(ctx, int_, -1), "count must be"),
        (lambda: c.Function(ctx, open_ended, []), r"result cannot be int \[\]"),
        (lambda: c.Function(ctx, void, [void]), "parameter 0 cannot be void"),
        (lambda: c.Record(ctx, ""), "needs a name"),
        (lambda: X86.is_signed(void), "not an integer"),
        (lambda: X86.lower_call(c.Function(ctx, void, []), extra=[int_]), "variadic"),
        (lambda: X86.lower_call(c.Function(ctx, void, [int_], True), extra=[void]), "argument 1"),
        (lambda: X86.lower_call(c.Function(ctx, void, [])).declaration(""), "empty"),
    ]:
        with pytest.raises(ts.InvalidTypeError, match=message):
            make()
    for t in (void, open_ended, c.Function(ctx, void, []), c.Record(ctx, "later")):
        with pytest.raises(ts.UnsizedTypeError, match="no size"):
            X86.size_of(t)
    for ask in (X86.size_of, X86.lower, X86.lower_call, X86.offsets_in_bits):
        with pytest.raises(TypeError):
            ask("int")


def test_an_incomplete_record_can_be_passed_once_it_is_defined(ctx, int_):
    later = c.Record(ctx, "later")
    takes, gives = c.Function(ctx, int_, [int_, later]), c.Function(ctx, later, [])
    for function, place in ((takes, "argument 1"), (gives, "the result")):
        with pytest.raises(ts.UnsizedTypeError, match=f"{place} holds struct later"):
            X86.lower_call(function)
    later.define([c.Member("x", int_)])
    assert X86.lower_call(takes).declaration("a b") == 'declare i32 @"a b"(i32, i32)'
    assert X86.lower_call(takes) is X86.lower_call(takes, extra=[])


def test_the_width_of_a_long_depends_on_the_target(ctx):
    record = define(ctx, "S", c.Member("x", c.Scalar(ctx, "long"), bits=40))
    assert X86.size_of(record) == 8
    with pytest.raises(ts.InvalidTypeError, match=r"member 'x' .* 32 bits on wasm32"):
        c.Abi.for_target("wasm32").size_of(record)


def test_a_name_with_another_body_gets_a_suffix(ctx):
    record = define(ctx, "S", c.Member("x", c.Scalar(ctx, "long")))
    names = [c.Abi.for_target(triple).lower(record).name for triple in TRIPLES[:3]]
    assert names == ["struct.S", "struct.S.1", "struct.S"]


@pytest.mark.parametrize("triple", TRIPLES)
@pytest.mark.parametrize("union", [False, True])
@pytest.mark.parametrize("leaves", [0, 1])
def test_fifty_doublings(ctx, triple, union, leaves):
    abi = c.Abi.for_target(triple)
    t = first = define(ctx, "D", *[c.Member("x", c.Scalar(ctx, "float"))] * leaves)
    for level in range(50):
        t = define(ctx, f"D{level}", c.Member("a", t), c.Member("b", t), union=union)
    assert abi.size_of(t) == abi.size_of(first) * (1 if union else 2**50)
    mode = abi.lower_call(c.Function(ctx, t, [t])).arguments[0].mode
    assert not leaves or union or mode in ("reference", "byval")
    assert abi.layout.alloc_size(abi.lower(t)) == abi.size_of(t)


@pytest.mark.no_cover
def test_deep_nesting_needs_no_stack(ctx):
    t = c.Scalar(ctx, "float")
    for level in range(1500):
        t = define(ctx, f"N{level}", c.Member("a", c.Array(ctx, t, 1)))
    for triple in TRIPLES:
        mode = c.Abi.for_target(triple).lower_call(c.Function(ctx, t, [])).result.mode
        assert mode == ("reference" if "i686" in triple else "pieces")


def test_a_size_that_llvm_cannot_count(ctx, int_):
    with pytest.raises(ts.LimitError):
        X86.size_of(c.Array(ctx, int_, 2**60))


def test_c_types_are_stored_linked_and_replaced_like_any_kind(ctx, int_):
    node = c.Record(ctx, "node")
    node.define([c.Member("n", int_, bits=3), c.Member("next", c.Pointer(ctx, node))], pack=2)
    other = ts.Context()
    copies = [pickle.loads(pickle.dumps(node)), ts.link(other, node)[node]]
    for copy in [*copies, c.Record(archive.loads(archive.dumps(ctx)), "node")]:
        assert copy.context is not ctx and ts.equivalent(copy, node)
        assert X86.offsets_in_bits(copy) == (0, 16)
    function, long = c.Function(ctx, int_, [int_]), c.Scalar(ctx, "long")
    assert ts.replace([function], {int_: long})[function] is c.Function(ctx, long, [long])


def test_a_member_prints_whatever_number_it_holds(int_):
    member = c.Member("m", int_, bits=3, align=10**5000)
    assert repr(member) == f"Member(name='m', type={int_!r}, bits=3, align=<a huge int>)"


@pytest.mark.parametrize("triple", WITHOUT_INT128)
def test_a_type_that_the_target_lacks_is_named(ctx, triple):
    abi, wide = c.Abi.for_target(triple), c.Scalar(ctx, "unsigned __int128")
    record = define(ctx, "S", c.Member("x", c.Array(ctx, wide, 2)))
    for ask, t in [
        (abi.size_of, record),
        (abi.lower, wide),
        (abi.lower, c.Function(ctx, wide, [])),
    ]:
        with pytest.raises(
            ts.UnsupportedTypeError,
            match=f"__int128 does not exist on {abi.triple}",
        ):
            ask(t)
    with pytest.raises(ts.UnsupportedTypeError, match="i128 is none of the C scalars"):
        abi.lower_call(c.Function(ctx, ctx.i128, []))
    assert abi.size_of(c.Pointer(ctx, record)) == 4


def test_an_enum_is_its_integer_with_names(ctx, int_):
    mode = c.Enum(ctx, "mode", [("OFF", -1), ("ON", 40_000)], int_)
    found = X86.type_layout(mode)
    assert (found.size, found.is_signed, found.enumerators) == (4, True, mode.enumerators)
    assert X86.offsets_in_bits(define(ctx, "S", *[c.Member(it, mode, bits=17) for it in "ab"])) == (
        0,
        32,
    )
    with pytest.raises(ts.InvalidTypeError, match="'ON' of enum mode does not fit in int on avr"):
        ts.DataLayout.for_target("avr").alloc_size(mode)


def test_bad_enums_and_atomics(ctx, int_):
    atomic, later = c.Atomic(ctx, int_), c.Record(ctx, "later")
    for make, message in [
        (lambda: c.Enum(ctx, "", [], int_), "needs a name"),
        (lambda: c.Enum(ctx, "e", [], c.Scalar(ctx, "float")), "integer cannot be float"),
        (lambda: c.Enum(ctx, "e", [("A", True)], int_), "enumerator 0 .* a name and an int"),
        (lambda: c.Enum(ctx, "e", [("A", 0), ("A", 1)], int_), "2 enumerators named 'A'"),
        (lambda: c.Atomic(ctx, atomic), "cannot be _Atomic"),
        (lambda: c.Atomic(ctx, c.Array(ctx, int_, 1)), r"cannot be int \[1\]"),
        (lambda: define(ctx, "S", c.Member("x", atomic, bits=1)), "must be an integer"),
        (lambda: define(ctx, "S", c.Member("x", c.Atomic(ctx, later))), "incomplete"),
        (lambda: c.Scalar(ctx, "int", "nowhere"), "not known"),
    ]:
        with pytest.raises((TypeError, ts.TypeStoreError), match=message):
            make()


def test_a_member_is_a_value(ctx, int_):
    member = c.Member("x", int_, bits=3)
    assert {member} == {c.Member("x", int_, bits=3)} != {c.Member("x", int_)}
    assert dataclasses.replace(member, align=8) == c.Member("x", int_, bits=3, align=8)
    copy = pickle.loads(pickle.dumps(member))
    assert (copy.name, copy.type.name, copy.bits, copy.align) == ("x", "int", 3, None)
    with pytest.raises(AttributeError):
        member.bits = 4


def test_an_array_is_no_member_once_its_elements_body_is_taken_back(ctx, int_):
    inner = c.Record(ctx, "inner")
    member = c.Member("all", c.Array(ctx, inner, 2))
    with pytest.raises(KeyboardInterrupt), ctx.transaction():
        inner.define([c.Member("x", int_)])
        define(ctx, "outer", member)
        raise KeyboardInterrupt
    with pytest.raises(ts.UnsizedTypeError, match="incomplete"):
        define(ctx, "outer", member)


def test_a_kind_with_a_size_only_on_wasm32_is_a_member_and_is_passed_there(ctx):
    class Handle(Parametric, kind="test.c.wasm_handle"):
        def lower_for(self, layout):
            return self.context.i32 if str(layout.triple).startswith("wasm32") else None

    wasm, record = c.Abi.for_target("wasm32"), define(ctx, "S", c.Member("h", Handle(ctx)))
    call = wasm.lower_call(c.Function(ctx, Handle(ctx), [record]))
    assert call.declaration("f") == "declare i32 @f(i32)"
    with pytest.raises(ts.UnsizedTypeError, match="member 'h'"):
        X86.size_of(record)


def test_each_level_may_be_anonymous_in_two_records(ctx, int_):
    level, depth = define(ctx, "A0", c.Member("a0", int_)), 600
    levels = [level]
    for n in range(1, depth):
        define(ctx, f"B{n}", c.Member(None, level), c.Member(f"b{n}", int_))
        level = define(ctx, f"A{n}", c.Member(None, level), c.Member(f"a{n}", int_))
        levels.append(level)
    # Each name is copied a few times, and not once for each level above it.
    groups = {id(group): len(group) for it in levels for group in c.types._visible_names(it)}
    assert sum(groups.values()) < 12 * depth
    define(ctx, "other", c.Member(None, level), c.Member("b7", int_))
    for name in ("a0", "a300", "a599"):
        with pytest.raises(ts.InvalidTypeError, match=f"2 members named '{name}'"):
            define(ctx, "clash", c.Member(None, level), c.Member(name, int_))
    with pytest.raises(ts.InvalidTypeError, match="2 members named 'a0'"):
        define(ctx, "clash", c.Member(None, level), c.Member(None, c.Record(ctx, "B3")))


@pytest.mark.parametrize("bits", [None, 3])
def test_a_record_lends_the_unused_values_of_a_member(ctx, int_, bits):
    record = define(ctx, "S", c.Member("n", int_, bits=bits), c.Member("b", c.Scalar(ctx, "_Bool")))
    option = data.Enum(ctx, [("None", []), ("Some", [(None, record)])])
    assert X86.alloc_size(option) == X86.size_of(record)
