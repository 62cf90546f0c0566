"""Which functions ctypes can call.

ctypes describes a record to libffi as a plain list of fields, with no offsets. For any record that
is more than that, libffi may pick the wrong registers, and the call gives garbage with no error.
"""

from __future__ import annotations

import ctypes
from collections.abc import Mapping, Sequence
from typing import Any

from typestore.c import Abi, Call, Passing
from typestore.description.naming import naming_of
from typestore.description.type_layout import TypeLayout
from typestore.errors import UnsupportedTypeError
from typestore.exporting import Mismatch
from typestore.interop.ctypes.derived import RECORDS
from typestore.interop.ctypes.libffi import faults, variadic_fault
from typestore.interop.ctypes.prototypes import Bit, UnsignedChar
from typestore.interop.ctypes.scalars import Int128, UInt128
from typestore.layout.base import Layout
from typestore.support.traversal import postorder
from typestore.types.spelling import brief
from typestore.types.types import FunctionType, PointerType, Type


def as_passed(function: Type, t: Type, made: Any, host: Layout) -> Any:
    """The class of a parameter or a result, which is nearly always the class of its type."""
    if made is ctypes.c_bool and isinstance(function, FunctionType):
        return Bit
    return UnsignedChar if made is ctypes.c_char and not host.type_layout(t).is_signed else made


def dispute_about(function: Any, host: Layout) -> str | None:
    """For a function that has passed `check_passing`: a record that it points at may have got its
    body since."""
    try:
        return Abi.for_target(str(host.triple)).lower_call(function).dispute
    except UnsupportedTypeError:
        return None


def check_passing(
    function: Any, extra: Sequence[Type], host: Layout, classes: Mapping[Type, Any]
) -> None:
    """Raises Mismatch unless ctypes passes the arguments and the result as the function wants."""
    naming, triple = naming_of(function), str(host.triple)
    if naming.is_variadic:
        passed = [classes[t] for t in naming.signature[1:]], [classes[t] for t in extra]
        if fault := variadic_fault(triple, *passed):
            raise Mismatch(f"ctypes cannot make {fault}; use typestore.interop.llvmlite.call_c")
    has_records = any(it and issubclass(it, (*RECORDS, ctypes.Array)) for it in classes.values())
    try:
        abi = Abi.for_target(triple)
    except UnsupportedTypeError as error:
        if has_records:
            raise Mismatch(f"it passes a record by value, but {error}") from None
        return
    try:
        call = abi.lower_call(function, extra=extra)
    except UnsupportedTypeError as error:
        raise Mismatch(str(error)) from None
    if call.dispute:
        raise Mismatch(call.dispute)
    places = ["the result", *[f"parameter {n}" for n in range(len(call.arguments))]]
    passings = (call.result, *call.arguments)
    # A variadic number may have been promoted to a type that has no class here.
    made_of = [classes.get(it.type) for it in passings]
    for place, passing, made, fault in zip(
        places, passings, made_of, faults(call, made_of), strict=True
    ):
        if obstacle := made and (_obstacle(made, passing) or _atomic(call, passing) or fault):
            raise Mismatch(
                f"ctypes would not pass {place}, {brief(passing.type)}, by value as C does, "
                f"because of {obstacle}; pass a pointer, or use typestore.interop.llvmlite.call_c"
            )
    for place, passing, made in zip(places, passings, made_of, strict=True):
        is_record = made is not None and issubclass(made, RECORDS)
        if is_record and isinstance(function, FunctionType) and not _is_as_in_llvm(call, passing):
            raise Mismatch(
                f"ctypes passes {place}, {brief(passing.type)}, as C does, and LLVM passes it "
                "field by field; for a function of C's convention, use typestore.c.Function, and "
                "define it with declare_c"
            )


def _is_as_in_llvm(call: Call, passing: Passing) -> bool:
    """Whether C passes a record as its scalars, each on its own."""
    if passing.mode != "pieces" or any(it.alignstack for it in passing.piece_attributes):
        return False
    scalars, pending = [], [(passing.type, 0)]
    for t, start in pending:
        found = call.layout.type_layout(t)
        if found.category == "array" and found.element is not None:
            pending += [(found.element, start + n * found.stride) for n in range(found.count or 0)]
        elif found.members:
            pending += [(it.type, start + it.offset_in_bits // 8) for it in found.members]
        else:
            is_pointer = isinstance(found.llvm_type, PointerType)
            scalars.append((t.context.ptr if is_pointer else found.llvm_type, start))
    return set(scalars) == set(passing.pieces)


def _atomic(call: Call, passing: Passing) -> str | None:
    """libffi knows nothing of atomic types, which C keeps out of some registers."""
    if passing.mode == "value" or call.layout.alloc_size(passing.type) > 64:
        return None
    held = postorder([passing.type], lambda t: _held(call.layout.type_layout(t)))
    return "an atomic type" if any(naming_of(t).atomic is not None for t in held) else None


def _held(found: TypeLayout) -> list[Type]:
    if found.category == "array" and found.element is not None:
        return [found.element]
    return [it.type for it in found.all_members]


def _obstacle(made: Any, passing: Passing) -> str | None:
    if issubclass(made, ctypes.Array):
        return "an array that is not in a record"
    if not issubclass(made, RECORDS):
        return None
    if ctypes.alignment(made) > 16:
        return "its alignment"
    is_in_memory = ctypes.sizeof(made) > 16 and passing.mode in ("reference", "byval")
    if is_in_memory and hasattr(made, "_llvm_name_"):
        return None
    parts = list(postorder([made], _parts))[::-1]
    return next(filter(None, [_own_obstacle(it, it is made) for it in parts]), None)


def _parts(made: Any) -> list[Any]:
    if issubclass(made, ctypes.Array):
        return [made._type_]
    return [it[1] for it in getattr(made, "_fields_", ())]


def _has_usual_offsets(made: Any) -> bool:
    """Then libffi, which knows nothing of packing, works out the right ones."""
    return not any(
        getattr(made, n).offset % (ctypes.alignment(t) or 1) for n, t, *_ in made._fields_
    )


def _is_filling(field: tuple[Any, ...]) -> bool:
    return "@" in field[0] or (field[0].startswith("_alignment") and not ctypes.sizeof(field[1]))


def _is_overlay(field: tuple[Any, ...]) -> bool:
    return "@" in field[0] and issubclass(field[1], ctypes.Union)


def _own_obstacle(made: Any, is_outermost: bool) -> str | None:
    if issubclass(made, ctypes.Array):
        if issubclass(made._type_, ctypes.Array):
            return "an array of arrays"
        return None if made._length_ else "an array with no elements"
    if not issubclass(made, RECORDS):
        return None
    fields = made._fields_
    is_long = ctypes.sizeof(ctypes.c_longdouble) > ctypes.sizeof(ctypes.c_double)
    features = {
        "a 128-bit integer": made in (Int128, UInt128),
        "a union": issubclass(made, ctypes.Union),
        "members that overlap, as an enum's variants do": any(map(_is_overlay, fields)),
        "an empty record": not fields,
        "a bit-field": any(len(it) > 2 for it in fields),
        "packing": hasattr(made, "_pack_") and not (is_outermost and _has_usual_offsets(made)),
        "a bit-field, an `aligned` attribute or a gap": any(map(_is_filling, fields)),
        "a long double in a record": is_long and ctypes.c_longdouble in _parts(made),
    }
    return next((name for name, is_used in features.items() if is_used), None)
