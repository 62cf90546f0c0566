"""Checks of what differs between hosts: registers, variadic calls and alignment.

`python -m tests.c.ctypes_hosts LIBRARY` runs them, with the library that `SOURCE` compiles to.
"""

import copy
import ctypes
import sys

import typestore as ts
from typestore import c
from typestore.interop.ctypes import to_ctypes

HOST = c.Abi.host()
SMALL = ["_Bool", "char", "signed char", "unsigned char", "short", "unsigned short"]
SMALL += ["int", "unsigned int"]
# Once optimized, these trust that the sender has extended the value.
SOURCE = "".join(
    f"long long take{n}({name} it) {{ return it; }}"
    f"long long ask{n}({name} (*f)(void)) {{ return f(); }}"
    f"int is_all_ones{n}({name} (*f)(void), {name} it) {{ return f() == it && it == ({name})-1; }}"
    f"long long relay{n}(int (*f)({name}), long long it) {{ return f(it); }}"
    for n, name in enumerate(SMALL)
)
SOURCE += """
double weigh(double start, ...) {
    __builtin_va_list rest;
    __builtin_va_start(rest, start);
    for (int n = 0; start > 0 && n < 4; n++) {
        start = 2 * start + __builtin_va_arg(rest, int);
        start = 2 * start + __builtin_va_arg(rest, double);
        start = 2 * start + __builtin_va_arg(rest, long long);
        start = 2 * start + __builtin_va_arg(rest, double);
        start = 2 * start + *__builtin_va_arg(rest, char *);
        start = 2 * start + __builtin_va_arg(rest, int);
    }
    return start;
}"""


def small_integers(ctx, library):
    wide, int_ = c.Scalar(ctx, "long long"), c.Scalar(ctx, "int")
    for n, t in enumerate([c.Scalar(ctx, name) for name in SMALL]):

        def function(name, result, *params, n=n):
            return to_ctypes(c.Function(ctx, result, params))((f"{name}{n}", library))

        giver, taker, size = c.Function(ctx, t, []), c.Function(ctx, int_, [t]), HOST.size_of(t)
        for data in (b"\xe9" * size, b"\xff" * size, b"\1".ljust(size, b"\0")):
            number = int.from_bytes(data, "little", signed=HOST.is_signed(t))
            number = 1 if t.name == "_Bool" else number
            value = data if t.name == "char" else number
            callback = to_ctypes(giver)(lambda value=value: value)
            assert function("take", wide, t)(value) == number, t
            assert function("ask", wide, giver)(callback) == number, t
            is_all_ones = data[0] == 255 or t.name == "_Bool"
            assert function("is_all_ones", int_, giver, t)(callback, value) == is_all_ones, t
            is_same = to_ctypes(taker)(lambda it, value=value: it == value)
            assert function("relay", wide, taker, wide)(is_same, number) == 1, t


def variadic_calls(ctx, library):
    names = ("short", "float", "long long", "double", "char", "unsigned char")
    extra = [c.Scalar(ctx, name) for name in names]
    extra[4] = c.Pointer(ctx, extra[4])
    weigh, total = c.Function(ctx, extra[3], [extra[3]], True), 1.5
    for value in (-2, 0.5, 2**20, 0.25, 65, 200) * 4:
        total = 2 * total + value
    call = to_ctypes(weigh, extra=extra * 4)(("weigh", library))
    assert call(1.5, *(-2, 0.5, 2**20, 0.25, b"A", 200) * 4) == total
    assert to_ctypes(weigh, extra=[])(("weigh", library))(-2.5) == -2.5


def aligned_instances(ctx, library):
    record = c.Record(ctx, "line")
    record.define([c.Member("n", c.Scalar(ctx, "int"))], align=64)
    if sys.version_info < (3, 13):
        try:
            to_ctypes(record)
        except ts.UnsupportedTypeError:
            return
    made, holder = to_ctypes(record), to_ctypes(ctx.literal([ctx.i8, c.Array(ctx, record, 2)]))
    for _ in range(20):
        one = made(7)
        ways = [one, copy.copy(one), made.from_buffer_copy(one), (made * 2)(one)[0]]
        ways += [(2 * made * 3)((one,))[0][0], holder(0, (one,)).f1[0]]
        ways += [to_ctypes(c.Array(ctx, record, 3))(one)[0], type("sub", (made,), {})(7)]
        assert [(ctypes.addressof(it) % 64, it.n) for it in ways] == [(0, 7)] * len(ways)


if __name__ == "__main__":
    for check in (small_integers, variadic_calls, aligned_instances):
        check(ts.Context(), ctypes.CDLL(sys.argv[1]))
    print("passed")
