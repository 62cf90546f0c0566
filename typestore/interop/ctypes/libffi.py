"""Where libffi puts a record that is passed by value, which is not always where C does.

ctypes describes a record to libffi as a list of fields with no offsets, in which an array of a
large record is one pointer. libffi chooses registers from that list and the record's size. These
are the records that are refused for it:

| Host | The record |
|---|---|
| x86-64, but Windows | has an integer and a float, and takes the last integer register |
| | is a result that holds only an array of one `long double` |
| AArch64, RISC-V | looks to libffi like a few floats for registers, while C passes it in memory |
| AArch64 | has 17 to 64 bytes, and starts with an empty part or an `aligned` member |
| | has up to four floats, with an array that Python 3.11.7 and older hide from libffi |
| | has over 16 bytes, is aligned to 16, and follows another argument on the stack |
| Apple's AArch64 | is aligned to less than 8, and finds no integer register left |
| ARMv7 | has 17 to 32 bytes, and floats that are in an array or that C passes in memory |
| | has over 64 bytes and an `aligned` attribute |
| i686 | is a `float _Complex` result, or is aligned to more than 4 |
| ppc64le | is aligned to more than 8, or has 17 to 128 bytes of floats that are not a plain list |
| any other | is any record |

The rules have been run against libffi on Linux only.
"""

from __future__ import annotations

import ctypes
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import Any

from typestore.c import Call, Passing
from typestore.interop.ctypes.derived import RECORDS
from typestore.layout.targets.triples import parse_triple
from typestore.types.types import ArrayType, FloatType, VectorType

_FLOATS = (ctypes.c_float, ctypes.c_double, ctypes.c_longdouble)
_IN_FLOAT_REGISTERS = "floats that libffi would put in registers, and C does not"
_IN_DOUBT = "floats that libffi and C may not both put in registers"
_EMPTY_START = "an empty part or an `aligned` member at its start"


def variadic_fault(triple: str, params: Sequence[Any], extra: Sequence[Any]) -> str | None:
    """The sort of variadic call that this is, if ctypes would get it wrong."""
    host = parse_triple(triple)
    if not params:
        return "a variadic call with no fixed parameter"
    if host.system == "windows" and host.architecture not in ("x86", "x86_64"):
        return "a variadic call on Windows for ARM"  # It does not tell libffi of them there.
    if host.architecture not in _RULES:
        return "a variadic call that is known to be right on this machine"
    has_record = any(issubclass(it, RECORDS) for it in extra)
    if has_record and (host.is_apple_system or host.system == "windows"):
        return "a variadic call with a record on this system"
    return None


def faults(call: Call, classes: Sequence[Any]) -> Iterator[str | None]:
    """For the result and then each argument, why libffi would misplace it, or None."""
    host = parse_triple(call.triple)
    is_x86_64, is_windows = host.architecture == "x86_64", host.system == "windows"
    rules = None if is_x86_64 and is_windows else _RULES.get(host.architecture, _on_another)
    has_odd_long_double = is_x86_64 and (is_windows or host.environment == "android")
    taken: Counter[bool] = Counter()  # The registers so far, by whether they are for floats.
    call = replace(call, result=replace(call.result))  # An argument may have the same Passing.
    for passing, made in zip((call.result, *call.arguments), classes, strict=True):
        is_record = made and issubclass(made, RECORDS)
        if made is ctypes.c_longdouble and ctypes.sizeof(made) > 8 and has_odd_long_double:
            yield "a long double, which libffi may pass by the rules of another system"
        else:
            yield rules(call, passing, made, taken) if rules and is_record else None
        if passing is not call.result and passing.mode != "byval":
            taken.update(_are_floats(passing))


def _on_x86_64(call: Call, passing: Passing, made: Any, taken: Counter[bool]) -> str | None:
    if passing is call.result:
        is_x87 = any(str(it.type) == "x86_fp80" for it in passing.pieces)
        return "a long double in a record" if is_x87 else None
    integers = taken[False] + (call.result.mode == "reference")
    # libffi 3.4 copies all of the record there, and so overwrites the first float.
    if _are_floats(passing) == [False, True] and integers == 5 and taken[True]:
        return "a fault in libffi, when such a record takes the last integer register"
    return None


def _on_aarch64(call: Call, passing: Passing, made: Any, taken: Counter[bool]) -> str | None:
    size = ctypes.sizeof(made)
    if 16 < size <= 64:  # libffi looks into these for up to four floats of one type.
        first, limit = made._fields_[0][1], _array_limit_on_aarch64()
        if not ctypes.sizeof(first) and (size <= limit or not issubclass(first, ctypes.Array)):
            return _EMPTY_START  # libffi would crash.
        in_floats = _is_few_floats(made, limit, 4)
        if in_floats and passing.mode == "reference":
            return _IN_FLOAT_REGISTERS
        if not in_floats and passing.mode == "pieces":
            return f"an array of floats in a record of over {limit} bytes, on this Python"
    # On the stack, C gives such a record, or its address, a slot that is aligned to 8. libffi
    # uses the record's alignment, and raises that to 8 except on Apple's systems.
    align, is_stack_used = ctypes.alignment(made), max(taken[False], taken[True]) > 8
    is_odd = (align > 8 and size > 16 and is_stack_used) or (align < 8 and "apple" in call.triple)
    needed = _are_floats(passing).count(False)
    if is_odd and needed and taken[False] + needed > 8:
        return "its alignment, when no integer register is left for it"
    return None


@cache
def _array_limit_on_aarch64() -> int:
    """Patch releases of Python raised it from 16 bytes, so this sees where three doubles arrive."""
    double, sent = ctypes.c_double, (1.25, -2.75, 3.625)
    record = type("record", (ctypes.Structure,), {"_fields_": [("it", double * 3)]})
    callee = ctypes.CFUNCTYPE(ctypes.c_bool, double, double, double)(lambda *got: got == sent)
    return 32 if ctypes.cast(callee, ctypes.CFUNCTYPE(ctypes.c_bool, record))(record(sent)) else 16


def _on_riscv64(call: Call, passing: Passing, made: Any, taken: Counter[bool]) -> str | None:
    if passing.mode != "reference" or ctypes.sizeof(made) <= 16:
        return None
    scalars = list(islice(_scalars(made, 16), 3))
    fit = len(scalars) < 3 and not {ctypes.c_void_p, ctypes.c_longdouble} & set(scalars)
    if fit and set(scalars) & set(_FLOATS):
        return _IN_FLOAT_REGISTERS
    return None


def _on_i686(call: Call, passing: Passing, made: Any, taken: Counter[bool]) -> str | None:
    if passing is call.result:
        return (
            "a complex result, which C returns in registers" if passing.mode == "pieces" else None
        )
    return "its alignment" if ctypes.alignment(made) > 4 else None


def _on_armv7(call: Call, passing: Passing, made: Any, taken: Counter[bool]) -> str | None:
    size, is_memory = ctypes.sizeof(made), passing.mode in ("reference", "byval")
    if passing.mode == "byval" and passing.piece_attributes[0].align != max(
        ctypes.alignment(made), 4
    ):
        return "its alignment"
    if 16 < size <= 32:  # libffi looks into these for up to four floats of one type.
        if not ctypes.sizeof(made._fields_[0][1]):
            return _EMPTY_START
        # Which arrays it sees there depends on Python's patch release.
        has_array = set(_scalars(made, 16)) != set(_scalars(made, 32))
        if _is_few_floats(made, 32, 4) and (is_memory or has_array):
            return _IN_DOUBT
    return None


def _on_ppc64le(call: Call, passing: Passing, made: Any, taken: Counter[bool]) -> str | None:
    size = ctypes.sizeof(made)
    if ctypes.alignment(made) > 8:
        return "its alignment"
    if 16 < size <= 128:  # libffi looks into these for up to eight floats of one type.
        if not ctypes.sizeof(made._fields_[0][1]):
            return _EMPTY_START
        in_floats = _is_few_floats(made, 16, 8)
        if in_floats != any(_are_floats(passing)) or (in_floats and hasattr(made, "_in_order_")):
            return _IN_DOUBT
        if not in_floats and set(_scalars(made, 128)) <= set(_FLOATS):
            return "an array of floats, which only some releases of Python show to libffi"
    return None


def _on_another(call: Call, passing: Passing, made: Any, taken: Counter[bool]) -> str | None:
    return "this host, where libffi's rules for records have not been compared with C's"


_RULES = {
    "x86_64": _on_x86_64,
    "x86": _on_i686,
    "arm": _on_armv7,
    "aarch64": _on_aarch64,
    "riscv64": _on_riscv64,
    "ppc64le": _on_ppc64le,
}


def _is_few_floats(made: Any, limit: int, most: int) -> bool:
    """Whether libffi sees floats of one type, in the room of at most so many."""
    seen = set(_scalars(made, limit))
    are_alike = len(seen) == 1 and seen <= set(_FLOATS)
    return are_alike and ctypes.sizeof(made) <= most * ctypes.sizeof(*seen)


def _scalars(made: Any, limit: int) -> Iterator[Any]:
    """What libffi sees. Only a record of up to `limit` bytes shows its arrays' elements."""
    if not issubclass(made, RECORDS):
        yield ctypes.c_void_p if issubclass(made, ctypes.Array) else made
        return
    for _, field, *_ in made._fields_:
        if not issubclass(field, ctypes.Array) or ctypes.sizeof(made) > limit:
            yield from _scalars(field, limit)
        elif ctypes.sizeof(field):
            yield from list(_scalars(field._type_, limit)) * field._length_


def _are_floats(passing: Passing) -> list[bool]:
    """For each register that it takes, whether that is one for floats."""
    held = [it.type for it in passing.pieces]
    if len(held) == 1 and isinstance(held[0], ArrayType):
        held = [held[0].element] * held[0].count
    return [isinstance(it, FloatType | VectorType) for it in held]
