"""Calls compiled C through `to_ctypes`. It needs no test library, so any Python can import it."""

import ctypes
import struct
from random import Random

import typestore as ts
from tests.c.source import declare, definitions
from tests.c.values import HALVES, is_float, leaves
from typestore import c
from typestore.interop.ctypes import to_ctypes

HOST = c.Abi.host()


def converted(t, extra=None):
    try:
        return to_ctypes(t, extra=extra)
    except ts.UnsupportedTypeError:
        return None


def python_value(leaf):
    if is_float(leaf.type):
        return struct.unpack("f" if len(leaf.data) == 4 else "d", leaf.data[-8:])[0]
    return int.from_bytes(leaf.data, "little", signed=HOST.is_signed(leaf.type))


def numbers_in(t, seed, abi=HOST):
    """The leaves that ctypes shows as numbers. It makes an array of `char` into bytes."""
    return [
        it
        for it in leaves(abi, t, Random(seed))
        if isinstance(it.type, c.Scalar) and it.type.name != "char" and "128" not in it.type.name
    ]


def literal(leaf):
    value = python_value(leaf)
    return value.hex() if is_float(leaf.type) else f"({leaf.type.name}){value % 2**64}ULL"


def read(value, path):
    for step in path:
        name = step.strip("_") if step in HALVES else step
        value = value[step] if isinstance(step, int) else getattr(value, name)
    return value


def filled(t, sent):
    if sent and not sent[0].path:
        return to_ctypes(t)(python_value(sent[0]))
    made = to_ctypes(t)()
    for leaf in sent:
        owner, last = read(made, leaf.path[:-1]), leaf.path[-1]
        if isinstance(last, int):
            owner[last] = python_value(leaf)
        else:
            setattr(owner, last.strip("_") if last in HALVES else last, python_value(leaf))
    return made


def check_and_fill(checked, name, fill):
    """C that counts in `wrong` the leaves that differ, and then sets those of `name`."""
    lines = [f"wrong += {it.in_c(of)} != {literal(it)};" for of, sent in checked for it in sent]
    return "".join(lines + [f"{it.in_c(name)} = {literal(it)};" for it in fill])


def fetched(t, name):
    """C that declares a variadic argument, which arrives promoted."""
    small = ("_Bool", "char", "short")
    is_small = isinstance(t, c.Scalar) and t.name.endswith(small)
    passed = "int" if is_small else "double" if str(t) == "float" else declare(t, "")
    return f"{declare(t, name)} = __builtin_va_arg(rest, {passed});"


def callees(abi, calls):
    """C for `f0`, `f1`, ..., which check their arguments and fill their results.

    Each call is a function, and its variadic arguments or None.
    """
    text = [definitions([t for it, extra in calls for t in (it, *(extra or ()))]), "int wrong;"]
    for number, (it, extra) in enumerate(calls):
        params = ", ".join(declare(t, f"a{n}") for n, t in enumerate(it.params)) or "void"
        types, fixed = (*it.params, *(extra or ())), len(it.params)
        checked = [(f"a{n}", numbers_in(t, n, abi)) for n, t in enumerate(types)]
        body = check_and_fill(checked, "r", numbers_in(it.result, -1, abi))
        if it.variadic:
            params += ", ..."
            rest = [fetched(t, f"a{n}") for n, t in enumerate(extra, fixed)]
            start = f"__builtin_va_list rest; __builtin_va_start(rest, a{fixed - 1});"
            body = f"{start} {' '.join(rest)} __builtin_va_end(rest); {body}"
        if it.result is not c.Scalar(it.context, "void"):
            body = f"{declare(it.result, 'r')}; {body} return r;"
        text.append(f"{declare(it.result, f'f{number}({params})')} {{ {body} }}")
    return "\n".join(text)


def outcomes(calls, compiled):
    """For each call: "right", "wrong" or "refused"."""
    wrong = ctypes.c_int.in_dll(compiled, "wrong")
    for number, (it, extra) in enumerate(calls):
        if not (prototype := converted(it, extra)):
            yield "refused"
            continue
        wrong.value = 0
        types = (*it.params, *(extra or ()))
        arguments = [filled(t, numbers_in(t, n)) for n, t in enumerate(types)]
        result = prototype((f"f{number}", compiled))(*arguments)
        returned = numbers_in(it.result, -1)
        arrived = all(read(result, leaf.path) == python_value(leaf) for leaf in returned)
        yield "right" if arrived and not wrong.value else "wrong"
