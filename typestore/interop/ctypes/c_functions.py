"""Which C values ctypes can pass by value.

ctypes describes a record to libffi as a plain list of fields, with no offsets. For any record that
is more than that, libffi may pick the wrong registers, and the call gives garbage with no error.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from typestore.c import Abi, Array, CType, Function, Passing, Pointer, Record, Scalar
from typestore.c.types import brief, is_void, parts_of
from typestore.errors import UnsizedTypeError
from typestore.interop.ctypes.c_records import Mismatch
from typestore.interop.ctypes.libffi import faults


def check_passing(abi: Abi, function: Function, classes: Mapping[CType, Any]) -> None:
    """Raises Mismatch unless ctypes passes the arguments and the result as C does."""
    if function.variadic:
        raise Mismatch("ctypes has no variadic function types")
    try:
        call = abi.lower_call(function)
    except UnsizedTypeError as error:
        raise Mismatch(str(error)) from None
    places = ["the result", *[f"parameter {n}" for n in range(len(call.arguments))]]
    passings = (call.result, *call.arguments)
    for place, passing, fault in zip(places, passings, faults(call, classes), strict=True):
        obstacle = None if is_void(passing.type) else _obstacle(abi, passing) or fault
        if obstacle:
            raise Mismatch(
                f"ctypes would not pass {place}, {brief(passing.type)}, by value as C does, "
                f"because of {obstacle}; pass a pointer, or use typestore.interop.llvmlite.call_c"
            )


def _obstacle(abi: Abi, passing: Passing) -> str | None:
    t = passing.type
    if abi.align_of(t) > 16:
        return "its alignment"
    if isinstance(t, Record) and abi.size_of(t) > 16 and passing.mode in ("reference", "byval"):
        return None
    pending, seen = [t], {t}
    for part in pending:
        if obstacle := _own_obstacle(abi, part):
            return obstacle
        inner = [] if isinstance(part, Pointer) else parts_of(part)
        pending += [it for it in dict.fromkeys(inner) if it not in seen]
        seen.update(inner)
    return None


def _own_obstacle(abi: Abi, t: CType) -> str | None:
    if isinstance(t, Scalar) and (t.name.endswith("__int128") or t.name == "long double _Complex"):
        return f"the type {t.name}"
    if isinstance(t, Array) and isinstance(t.element, Array):
        return "an array of arrays"
    if isinstance(t, Array) and not t.count:
        return "an array with no elements"
    if not isinstance(t, Record):
        return None
    features = {
        "a union": t.union,
        "an empty record": not t.members,
        "a bit-field": any(member.bits is not None for member in t.members),
        "packing": t.packed or t.pack,
        "an `aligned` attribute": t.align or any(member.align for member in t.members),
        "a long double in a record": Scalar(t.context, "long double") in parts_of(t),
    }
    return next((name for name, is_used in features.items() if is_used), None)
