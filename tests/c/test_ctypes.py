"""`to_ctypes` on C types agrees with compiled C, or refuses."""

import ctypes
import errno
import gc
import os
import sys
import weakref

import numpy as np
import pytest

import typestore as ts
from tests.c.clang import drawn_calls
from tests.c.ctypes_calls import (
    HOST,
    callees,
    check_and_fill,
    converted,
    filled,
    numbers_in,
    outcomes,
    python_value,
    read,
)
from tests.c.source import FLAGS, declare, definitions
from tests.support import run
from typestore import c, data
from typestore.c.source import records_of
from typestore.interop.ctypes import to_ctypes
from typestore.interop.numpy import to_dtype


def library(text, folder):
    run("clang-22", *FLAGS, "-shared", "-fPIC", "-", "-o", folder / "c.so", input=text)
    return ctypes.CDLL(str(folder / "c.so"))


def record(ctx, name, *members, union=False, **options):
    made = c.Record(ctx, name, union)
    made.define(members, **options)
    return made


def test_c_and_ctypes_read_each_others_members(tmp_path):
    drawn = records_of([function for function, _ in drawn_calls()])
    records = list(filter(converted, drawn))
    assert len(records) > len(drawn) / 2 and any(it.union for it in records)
    assert any(member.bits for it in records for member in it.members)
    text = [definitions(records), "int wrong;"]
    for it in records:
        body = check_and_fill([("(*p)", numbers_in(it, 1))], "(*p)", numbers_in(it, 2))
        text.append(f"int use{it.name}({declare(it, '(*p)')}) {{ {body} return sizeof *p; }}")
    compiled = library("\n".join(text), tmp_path)
    for it in records:
        value = filled(it, numbers_in(it, 1))
        assert compiled[f"use{it.name}"](ctypes.byref(value)) == ctypes.sizeof(value)
        assert ctypes.c_int.in_dll(compiled, "wrong").value == 0, definitions([it])
        for leaf in numbers_in(it, 2):
            assert read(value, leaf.path) == python_value(leaf), definitions([it])


def test_a_function_that_is_converted_is_called_correctly(tmp_path):
    drawn = [function for function, _ in drawn_calls()]
    ctx = drawn[0].context
    long, double = c.Scalar(ctx, "long"), c.Scalar(ctx, "double")
    for it in records_of(drawn):
        drawn += [c.Function(ctx, it, [double, *[long] * count, it]) for count in (0, 5)]
    functions = list(filter(converted, dict.fromkeys(drawn)))[:200]
    assert len(functions) > 100
    calls = [(it, None) for it in functions]
    compiled = library(callees(HOST, calls), tmp_path)
    for it, outcome in zip(functions, outcomes(calls, compiled), strict=True):
        assert outcome == "right", definitions([it]) + declare(it, "f")


def test_signs_and_positional_arguments(ctx):
    byte, int_ = c.Scalar(ctx, "unsigned char"), c.Scalar(ctx, "int")
    members = [
        c.Member("a", int_, bits=3),
        c.Member(None, int_, bits=2),
        c.Member("b", c.Scalar(ctx, "unsigned int"), bits=3),
        c.Member("c", byte, align=8),
    ]
    made = to_ctypes(record(ctx, "S", *members))
    value = made(7, 7, c=-1)
    assert (value.a, value.b, value.c, bytes(value)[0], made.c.offset) == (-1, 7, 255, 0xE7, 8)
    with pytest.raises(TypeError, match="too many"):
        made(1, 2, 3, 4)
    with pytest.raises(TypeError, match="multiple values"):
        made(1, a=2)


def test_a_record_is_completed_by_a_later_call(ctx):
    late = c.Record(ctx, "late")
    outer = record(ctx, "outer", c.Member("p", c.Pointer(ctx, late)))
    made = to_ctypes(outer)
    with pytest.raises(ts.UnsizedTypeError, match="struct late is incomplete"):
        to_ctypes(late)
    with pytest.raises(ts.UnsupportedTypeError, match="incomplete"):
        to_ctypes(c.Function(ctx, late, []))
    late.define([c.Member("back", outer), c.Member("n", c.Scalar(ctx, "int"))])
    assert to_ctypes(outer) is made and made._fields_[0][1]._type_.n.offset == 8
    assert to_ctypes(c.Function(ctx, late, []))._restype_ is to_ctypes(late)


def test_a_pointer_to_what_ctypes_lacks_is_still_a_pointer(ctx):
    int_, owner = c.Scalar(ctx, "int"), c.Record(ctx, "owner")
    odd = record(ctx, "odd", c.Member("_fields_", int_))
    pointees = [odd, c.Function(ctx, int_, [int_], True), c.Array(ctx, owner, 2)]
    pointees += [c.Function(ctx, int_, [owner, c.Array(ctx, int_, 3)])]
    owner.define([c.Member(f"p{n}", c.Pointer(ctx, it)) for n, it in enumerate(pointees)])
    opaque, variadic, array, callback = [it for _, it in to_ctypes(owner)._fields_]
    assert not hasattr(opaque._type_, "_fields_") and variadic is array is ctypes.c_void_p
    assert callback._argtypes_ == (to_ctypes(owner), ctypes.POINTER(ctypes.c_int))
    for _ in range(2):
        with pytest.raises(
            ts.UnsupportedTypeError, match=r"struct o member 'it' → .* struct odd: .*'_fields_'"
        ):
            to_ctypes(record(ctx, "o", c.Member("it", c.Array(ctx, odd, 2))))


def test_a_small_union_by_value_is_refused(ctx):
    members = [c.Member("f", c.Scalar(ctx, "float")), c.Member("i", c.Scalar(ctx, "int"))]
    union = record(ctx, "U", *members, union=True)
    assert to_ctypes(union)(f=1.0).i == 0x3F800000
    with pytest.raises(ts.UnsupportedTypeError, match=r"parameter 0, union U, .*call_c"):
        to_ctypes(c.Function(ctx, c.Scalar(ctx, "void"), [union]))


def test_a_reserved_name_is_refused(ctx):
    with pytest.raises(ts.UnsupportedTypeError, match="'_fields_'"):
        to_ctypes(record(ctx, "S", c.Member("_fields_", c.Scalar(ctx, "int"))))


def test_a_class_dies_with_its_context():
    ctx = ts.Context()
    node = c.Record(ctx, "node")
    node.define([c.Member("next", c.Pointer(ctx, node))])
    made = weakref.ref(to_ctypes(node))
    del ctx, node
    gc.collect(), gc.collect()
    assert made() is None


def test_a_bool_bit_field_holds_whether_a_number_is_zero(ctx):
    bool_, int_ = c.Scalar(ctx, "_Bool"), c.Scalar(ctx, "int")
    flags = record(ctx, "flags", c.Member("a", bool_, bits=1), c.Member("b", int_, bits=3))
    assert [bytes(to_ctypes(flags)(a=it, b=2))[0] for it in (0, 1, 4)] == [0b100, 0b101, 0b101]


def test_a_callback_returns_a_typed_pointer(ctx, tmp_path):
    int_, char = c.Scalar(ctx, "int"), c.Scalar(ctx, "char")
    box = record(ctx, "box", c.Member("n", int_))
    inner, one = c.Function(ctx, int_, []), to_ctypes(box)(7)
    text = "int first(char *(*f)(void)) { char *it = f(); return it ? *it : -1; }"
    compiled = library(text + "int twice(int (*(*f)(void))(void)) { return f()(); }", tmp_path)
    for pointee, name, value, wanted in [
        (box, "first", lambda: ctypes.pointer(to_ctypes(box)(9)), 9),
        (box, "first", lambda: ctypes.byref(one), 7),
        (box, "first", lambda: ctypes.addressof(one), 7),
        (box, "first", lambda: None, -1),
        (int_, "first", lambda: (ctypes.c_int * 2)(4, 5), 4),
        (char, "first", lambda: b"A", 65),
        (c.Scalar(ctx, "void"), "first", lambda: ctypes.byref(one), 7),
        (c.Scalar(ctx, "void"), "first", lambda: ctypes.c_void_p(ctypes.addressof(one)), 7),
        (c.Scalar(ctx, "void"), "first", lambda: ctypes.create_string_buffer(b"B"), 66),
        (inner, "twice", lambda: to_ctypes(inner)(lambda: 3), 3),
    ]:
        giver = c.Function(ctx, c.Pointer(ctx, pointee), [])
        caller = to_ctypes(c.Function(ctx, int_, [giver]))((name, compiled))
        callback = to_ctypes(giver)(value)
        gc.collect(0)
        assert caller(callback) == wanted
    with pytest.raises(ts.UnsupportedTypeError, match=r"returns a record.*return_c"):
        to_ctypes(c.Function(ctx, box, []))(lambda: one)


def test_a_variadic_function_takes_the_types_of_one_call(ctx, tmp_path):
    int_, text = c.Scalar(ctx, "int"), c.Pointer(ctx, c.Scalar(ctx, "char"))
    open_ = c.Function(ctx, int_, [text, int_], True)
    prototype = to_ctypes(open_, extra=[c.Scalar(ctx, "unsigned short")], use_errno=True)
    call, flags = prototype(("open", ctypes.CDLL(None))), os.O_CREAT | os.O_EXCL
    os.close(call(bytes(tmp_path / "it"), flags, 0o400))
    assert (tmp_path / "it").stat().st_mode & 0o777 == 0o400
    assert (call(bytes(tmp_path / "it"), flags, 0), ctypes.get_errno()) == (-1, errno.EEXIST)
    assert to_ctypes(c.Pointer(ctx, open_), extra=[text]) is to_ctypes(open_, extra=iter([text]))
    half = c.Scalar(ctx, "_Float16")
    for attempt, error, reason in [
        (lambda: call(b"", 0), TypeError, "takes 3 arguments"),
        (lambda: call(b"", 0, "rw"), ctypes.ArgumentError, "argument 3"),
        (lambda: prototype(print), ts.UnsupportedTypeError, "variadic callback"),
        (lambda: to_ctypes(open_), ts.UnsupportedTypeError, "`extra`"),
        (lambda: to_ctypes(int_, extra=[]), ts.InvalidTypeError, "is not one"),
        (lambda: to_ctypes(open_, extra=[ctx.void]), ts.InvalidTypeError, "void"),
        (lambda: to_ctypes(open_, extra=[ctypes.c_int]), TypeError, "each of"),
        (lambda: to_ctypes(open_, extra=[ts.Context().i8]), ts.ContextMismatchError, "item 0"),
        (lambda: to_ctypes(open_, extra=[half]), ts.UnsupportedTypeError, "2 → _Float16"),
        (lambda: to_ctypes(open_, extra=[ctx.i128]), ts.UnsupportedTypeError, "128-bit"),
        (
            lambda: to_ctypes(ctx.function(int_, [], variadic=True), extra=[]),
            ts.UnsupportedTypeError,
            "no fixed",
        ),
    ]:
        with pytest.raises(error, match=reason):
            attempt()


def test_a_call_that_gcc_may_misread_is_refused(ctx):
    int_ = c.Scalar(ctx, "int")
    moved = c.Record(ctx, "moved")
    function = c.Function(ctx, int_, [c.Pointer(ctx, moved)])
    assert to_ctypes(function)
    moved.define([c.Member("c", ctx.i8), c.Member("b", int_, bits=20, align=2)])
    for t in (function, c.Function(ctx, moved, [])):
        with pytest.raises(ts.UnsupportedTypeError, match=r"struct moved.*clang"):
            to_ctypes(t)


def test_a_pointer_to_an_array_of_records_is_typed(ctx):
    it = record(ctx, "it", c.Member("n", ctx.i32))
    assert to_ctypes(c.Pointer(ctx, c.Array(ctx, it, 2)))._type_ is to_ctypes(it) * 2


def test_enums_and_atomics_are_their_values_and_other_types_are_refused(ctx):
    mode = c.Enum(ctx, "mode", [("ON", 7)], c.Scalar(ctx, "unsigned char"))
    three = c.Atomic(ctx, record(ctx, "three", c.Member("b", c.Array(ctx, mode, 3))))
    members = [
        c.Member("a", mode, bits=3),
        c.Member("b", three),
        c.Member("c", c.Atomic(ctx, ctx.i64)),
    ]
    whole = record(ctx, "whole", *members)
    value = to_ctypes(whole)(7, ((1, 2, 255),), -1)
    assert HOST.unpack(whole, bytes(value)) == {"a": 7, "b": {"b": [1, 2, 255]}, "c": -1}
    pair = c.Atomic(ctx, record(ctx, "pair", c.Member("x", ctx.f32), c.Member("y", ctx.f32)))
    with pytest.raises(ts.UnsupportedTypeError, match=r"[aA]tomic"):
        to_ctypes(c.Function(ctx, pair, []))
    for t in (c.Scalar(ctx, "_Float16"), c.Scalar(ctx, "__bf16"), data.Vector(ctx, ctx.f32, 4)):
        with pytest.raises(ts.UnsupportedTypeError, match=r"member 'm' → .*no such type"):
            to_ctypes(data.Struct(ctx, [("m", t)]))


def test_every_record_with_an_alignment_that_ctypes_has_is_converted():
    records = records_of([function for function, _ in drawn_calls()])
    limit = 2**28 if sys.version_info >= (3, 13) else 16
    for it in records:
        held = [part for part in records_of([it]) if part is it or HOST.align_of(part) > limit]
        assert converted(it) or any(HOST.align_of(part) > limit for part in held), definitions([it])


def test_bit_fields_of_mixed_types_are_also_seen_through_an_anonymous_member(ctx):
    int_, byte = c.Scalar(ctx, "unsigned int"), c.Scalar(ctx, "signed char")
    wide = c.Member("wide", c.Scalar(ctx, "__int128"), bits=100)
    members = [c.Member("ihl", int_, bits=4), c.Member("sign", byte, bits=4), c.Member("tos", byte)]
    header = record(ctx, "header", *members, wide, packed=True)
    made = to_ctypes(record(ctx, "outer", c.Member("first", int_), c.Member(None, header)))
    value = made(1, ihl=5, sign=-2, tos=3, wide=-(2**99))
    assert (value.ihl, value.sign, value.tos, value.wide) == (5, -2, 3, -(2**99))
    assert (
        bytes(value)[4:7] == b"\xe5\x03\x00" and bytes(to_ctypes(header)(5, 1, 2))[:2] == b"\x15\2"
    )


def test_numpy_sees_names_signs_and_unions(ctx):
    port = c.Member("port", c.Scalar(ctx, "unsigned short"))
    bytes_ = c.Member("__sockaddr__", c.Array(ctx, c.Scalar(ctx, "unsigned char"), 2))
    either = record(ctx, "either", port, bytes_, union=True)
    z = c.Member("z", c.Scalar(ctx, "float _Complex"))
    outer = record(ctx, "outer", c.Member("ok", c.Scalar(ctx, "_Bool")), c.Member(None, either), z)
    value = to_ctypes(outer)(True, port=40000, z=(1, 2))
    assert np.frombuffer(value, np.dtype(to_ctypes(either)), 1, 2)["port"] == 40000
    (row,) = np.frombuffer(value, to_dtype(outer, HOST.layout))
    assert (row["ok"], row["port"], row["z"]) == (True, 40000, 1 + 2j)
    assert list(row["__sockaddr__"]) == list(value.__sockaddr__) == [0x40, 0x9C]
    with pytest.raises(ts.UnsupportedTypeError, match="struct bits: its member 'b' is a bit-field"):
        to_dtype(record(ctx, "bits", c.Member("b", port.type, bits=1)), HOST.layout)
