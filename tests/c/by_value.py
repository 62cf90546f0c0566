"""Records that libffi may take for something else, and functions that pass them.

`python -m tests.c.by_value LIBRARY DRAWN` calls each function, and prints how that went.
"""

import ctypes
import sys
from random import Random

import typestore as ts
from tests.c.ctypes_calls import outcomes
from typestore import c


def records(ctx, drawn):
    """Those that every host must convert, and those that it may refuse."""
    names = ("char", "int", "long", "float", "double", "long double")
    char, int_, long, float_, double, wide = (c.Scalar(ctx, it) for it in names)
    count = iter(range(10**9))

    def of(*parts, union=False, **options):
        made = c.Record(ctx, f"R{next(count)}", union)
        parts = [it if isinstance(it, tuple) else (it, {}) for it in parts]
        members = [c.Member(**{"name": f"m{n}", "type": t, **o}) for n, (t, o) in enumerate(parts)]
        made.define(members, **options)
        return made

    def array(element, length):
        return c.Array(ctx, element, length)

    aligned, unnamed = {"align": 16}, {"name": None, "bits": 0}
    plain = [
        of(int_),
        of(long, long),
        of(array(float_, 3)),
        of(double, double, double),
        of(of(array(double, 2)), double),
        of(array(double, 5)),
        of(array(float_, 5)),
        of(array(long, 3)),
        of(array(array(double, 3), 3)),
        of((int_, {"bits": 3}), long, long),
        of(long, of(), long, double),
        of(of(), array(long, 9)),
        of(char, long, long, packed=True),
        of(array(long, 3), double, union=True),
    ]
    odd = [
        of(double, double, double, align=16),
        of(double, (double, aligned)),
        of(of(double, align=16), double),
        of(of(double, union=True, align=16), double),
        of(double, double, double, array(double, 0)),
        of(double, double, double, array(char, None)),
        of(of(double, double, double), double, union=True),
        of(of(), long, long, double),
        of(of(of()), long, long, double),
        of(array(int_, 0), long, long, long),
        of((int_, unnamed), long, long, long),
        of((long, aligned), long, long),
        of(long, long, long, align=16),
        of(long, wide),
        of(array(double, 2), double),
        of(array(double, 4)),
        of(array(of(double, double), 2)),
        of(array(c.Scalar(ctx, "double _Complex"), 2)),
        of(array(array(double, 2), 2)),
        *[of(array(wide, length)) for length in (1, 2, 3)],
        of(array(long, 3), *[long] * 60, union=True),
        of(*[(long, {"bits": 3})] * 60),
    ]
    random = Random(0)

    def draw(scalars, depth):
        members = []
        for _ in range(random.choice([0, 1, 1, 2, 2, 3, 3, 4])):
            t = (
                draw(scalars, depth - 1)
                if depth and random.random() < 0.3
                else random.choice(scalars)
            )
            t = array(t, random.randrange(4)) if random.random() < 0.25 else t
            members.append(random.choice([t] * 12 + [(t, aligned), (int_, unnamed)]))
        return of(
            *members, **random.choice([{}] * 8 + [aligned, {"union": True}, {"packed": True}])
        )

    kinds = [[double], [double], [float_], [wide], [double, long], [char, int_, float_, double]]
    return plain, odd + [draw(random.choice(kinds), 2) for _ in range(drawn)]


def calls_with(record):
    """Alone, as a result, on the stack after an odd number of slots, and in variadic calls."""
    ctx = record.context
    int_, double = c.Scalar(ctx, "int"), c.Scalar(ctx, "double")
    return [
        (c.Function(ctx, int_, [record, int_, double]), None),
        (c.Function(ctx, record, [int_]), None),
        (c.Function(ctx, int_, [*[int_] * 9, *[double] * 7, record, int_, double]), None),
        (c.Function(ctx, record, [record], True), (int_, record, double)),
    ]


def calls(drawn):
    """Each call, and whether it must be converted."""
    ctx = ts.Context()
    plain, odd = records(ctx, drawn)
    long, aligned = c.Scalar(ctx, "long"), c.Record(ctx, "aligned")
    aligned.define([c.Member(name, long) for name in "abc"], align=16)
    first_on_the_stack = c.Function(ctx, long, [*[long] * 8, aligned, long])
    return {(first_on_the_stack, None): True} | {
        call: record in plain and position < 2
        for record in plain + odd
        for position, call in enumerate(calls_with(record))
    }


if __name__ == "__main__":
    for outcome in outcomes(calls(int(sys.argv[2])), ctypes.CDLL(sys.argv[1])):
        print(outcome, flush=True)
