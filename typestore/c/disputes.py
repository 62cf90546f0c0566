"""Where the platform's own compiler may lay out or pass a value otherwise than clang does.

Every such value has an unusual feature, so the rules go by feature. They refuse some values on
which one version of that compiler agrees, since others need not.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from typestore.c import features as has
from typestore.c.calls import Call
from typestore.c.contents import contents, is_empty, natural_align
from typestore.c.data_models import DataModel, model_of
from typestore.c.passing import Passing
from typestore.c.types import Array, Atomic, Enum, InC, Pointer, Record, is_void
from typestore.errors import UnsizedTypeError, UnsupportedTypeError
from typestore.kinds import memoized
from typestore.layout.data_layout import DataLayout
from typestore.layout.lowering import is_users
from typestore.layout.targets import Triple, target_named
from typestore.types.structs import StructType
from typestore.types.types import PointerType, Type

ADVICE = 'if clang or typestore built both sides, use Abi.for_target(triple, compiler="clang")'

_POINTERS_FOLLOWED = 3
"""A limit makes the search linear, where records point at each other in a circle."""
_BUILT_BY_CLANG = re.compile(
    r"(wasm|bpf|nvptx|amdgcn|r600|spir|dxil|hexagon|lanai|ve |aarch64 windows-gnu)"
    r"|.* ((freebsd|openbsd|fuchsia|liteos|ps4|ps5)-|.*-(android|ohos))"
)


class _Rule(NamedTuple):
    """Features that change how a value of up to so many bytes is passed."""

    features: tuple[str, ...]
    largest: int = 2**64
    beside: tuple[str, ...] = ()
    """If there are any, it must have one of these too."""
    in_records: bool = True
    """False if only a value that is no record counts."""


_GAPS = (has.UNNAMED_BITS, has.ZERO_WIDTH, has.FLEXIBLE, has.NO_ELEMENTS)
_FLOATS = (has.FLOAT, has.VECTOR)
_AMONG_FLOATS = (*_GAPS, has.HOLLOW)
_ODD_TYPES = _Rule((has.ATOMIC, has.ODD_VECTOR, has.WIDE_VECTOR), 128)
_PACKED_BITS = _Rule((has.PACKED,), beside=(has.BITS,))
_RISC_V = [_Rule((has.ATOMIC,)), _Rule(_AMONG_FLOATS, beside=_FLOATS)]
_RULES = {
    "x86_64": [
        _Rule((*_GAPS, has.ATOMIC, has.ODD_VECTOR, has.HALVES_IN_RECORDS), 16),
        _Rule((has.QUAD,), 16, (has.UNION,)),
        _Rule((has.PACKED,), 16, (has.ARRAY, has.BITS, has.ALIGNED)),
        _Rule((has.WIDE_VECTOR,), 64),
        _Rule((has.ATOMIC,), in_records=False),
    ],
    "x86_64 windows": [
        _Rule((has.FLEXIBLE, has.EMPTY, has.VECTOR), 8),
        _Rule((has.HALF, has.QUAD), 16, in_records=False),
        _ODD_TYPES,
    ],
    "x86": [_Rule((has.ATOMIC, has.VECTOR, has.QUAD, has.ALIGNED))],
    "aarch64": [
        *(_ODD_TYPES, _Rule(_AMONG_FLOATS, 64, _FLOATS), _PACKED_BITS),
        # Without optimization, LLVM 22 aligns such a record on the stack as if it were not packed.
        _Rule((has.PACKED,), 64, (has.QUAD, has.VECTOR)),
    ],
    "arm": [
        _Rule((has.ATOMIC, has.VECTOR)),
        _Rule((*_AMONG_FLOATS, has.PACKED, has.ALIGNED), 64, _FLOATS),
        _PACKED_BITS,
    ],
    "riscv32": _RISC_V,
    "riscv64": _RISC_V,
    "ppc64le": [_ODD_TYPES, _Rule(_AMONG_FLOATS, 128, _FLOATS)],
}


def layout_dispute(t: Type, layout: DataLayout, feature: str | None = None) -> str | None:
    """Why the platform's compiler may lay out this type, or one that it holds, otherwise.
    `feature` is one of its source that the type does not show."""
    model = model_of(layout)
    if _other_compiler(layout) is None:
        return None
    return _layout_dispute(t, model, 0) if feature is None else _otherwise(t, feature, model)


def call_dispute(call: Call) -> str | None:
    return _call_dispute(call.function, call)


@memoized
def _call_dispute(function: Type, call: Call) -> str | None:
    model, compiler = model_of(call.layout), _other_compiler(call.layout)
    for position, passing in enumerate([call.result, *call.arguments], -1):
        t, place = passing.type, "the result" if position < 0 else f"argument {position}"
        if _overlaps(passing, model):
            return (
                f"{place}, {t:.80}, has a bit-field whose type covers the float beside it, and "
                f"clang's code for {call.triple} reads that float from the wrong bytes; pass a "
                "pointer, or give the bit-field a smaller type"
            )
        if compiler is None:
            continue
        if reason := _layout_dispute(t, model, _POINTERS_FOLLOWED):
            return f"in {place}, {reason}; {ADVICE}"
        if feature := _feature_in_dispute(passing, model):
            return (
                f"{place}, {t:.80}, has {feature}, so {compiler} may pass it otherwise than clang "
                f"on {call.triple}; pass a pointer, or {ADVICE}"
            )
    return None


def _other_compiler(layout: DataLayout) -> str | None:
    return None if getattr(layout, "compiler", None) else _platforms_compiler(model_of(layout))


def _platforms_compiler(model: DataModel) -> str | None:
    """None for clang."""
    parts = _target(model)
    name = f"{parts.architecture} {parts.system}-{parts.environment}"
    if parts.is_apple_system or _BUILT_BY_CLANG.match(name):
        return None
    return "MSVC" if model.record_rules == "msvc" else "gcc"


def _overlaps(passing: Passing, model: DataModel) -> bool:
    """On RISC-V, a bit-field's piece has all of its declared type."""
    if len(passing.pieces) != 2:
        return False
    first, second = passing.pieces
    return first.offset + model.layout.store_size(first.type) > second.offset


def _feature_in_dispute(passing: Passing, model: DataModel) -> str | None:
    t = passing.type
    if is_void(t):
        return None
    parts = _target(model)
    rules = _RULES.get(f"{parts.architecture} {parts.system}") or _RULES[parts.architecture]
    whole, found = contents(t, model), has.features(t, model)
    # Of the records with no data, compilers agree only on the plainest: `struct {}`.
    is_plainest = not whole.size and whole.align == 1 and has.FLEXIBLE not in found
    if (not whole.size or is_empty(t, model)) and not is_plainest:
        return "no data"
    for rule in rules:
        applies = whole.size <= rule.largest and (rule.in_records or not whole.members)
        if applies and (not rule.beside or found.intersection(rule.beside)):
            for feature in rule.features:
                if feature in found:
                    return feature
    return None


@memoized
def _layout_dispute(t: Type, model: DataModel, pointers: int) -> str | None:
    """Looks in all that it holds, and behind so many pointers."""
    try:
        if feature := next(_odd_layouts(t, model), None):
            return _otherwise(t, feature, model)
        is_pointer, parts = _parts(t, model)
    except (UnsizedTypeError, UnsupportedTypeError):
        return None  # What has no layout has none to dispute.
    if is_pointer and not pointers:
        return None
    reasons = (_layout_dispute(it, model, pointers - is_pointer) for it in parts)
    return next(filter(None, reasons), None)


def _otherwise(t: Type, feature: str, model: DataModel) -> str:
    return (
        f"{t:.80} has {feature}, so {_platforms_compiler(model)} may lay it out "
        f"otherwise than clang on {model.triple}"
    )


def _parts(t: Type, model: DataModel) -> tuple[bool, list[Type]]:
    """Whether it is a pointer, and what it holds or points at."""
    if isinstance(t, Record):
        return False, [field[1] for field in t.body[0]] if t.body else []
    if isinstance(t, InC) or not is_users(t):
        held = t.body if isinstance(t, StructType) else t.children
        return isinstance(t, Pointer | PointerType), list(held)
    found = model.layout.type_layout(t)
    parts = [it.type for it in found.all_members] if found.element is None else [found.element]
    return found.category == "pointer", parts


def _odd_layouts(t: Type, model: DataModel) -> Iterator[str]:
    if isinstance(t, Record) and t.body is not None:
        yield from _odd_members(t, model)
        yield from filter(None, [_odd_in_memory(it, model) for it in _parts(t, model)[1]])
    elif isinstance(t, Pointer):
        yield from filter(None, [_odd_in_memory(t.pointee, model)])
    elif isinstance(t, Atomic):
        inner, found = contents(t.type, model), contents(t, model)
        is_changed = (found.size, found.align) != (inner.size, inner.align)
        if is_changed or (found.size in (8, 16) and found.align < found.size):
            yield "a size for which `_Atomic` may add padding or alignment"


@memoized
def _odd_in_memory(t: Type, model: DataModel) -> str | None:
    while isinstance(t, Array | Atomic):
        t = t.children[0]
    target = _target(model)
    if isinstance(t, Enum):
        # On Arm without a system, gcc stores an enum in the smallest integer that holds its values.
        is_bare_arm = target.architecture in ("arm", "armeb") and not target.system
        is_small = all(abs(value) < 2**16 for _, value in t.enumerators)
        if is_bare_arm and is_small and contents(t, model).size == 4:
            return "an enum of small values"
    elif target.architecture == "x86" and not isinstance(t, InC):
        with suppress(UnsizedTypeError):
            if (contents(t, model).category, contents(t, model).size) == ("vector", 8):
                return "a vector of 8 bytes"
    return None


def _target(model: DataModel) -> Triple:
    return target_named(model.triple).parts


def _odd_members(record: Record, model: DataModel) -> Iterator[str]:
    members = record.members
    if model.record_rules == "gcc" and not any(it.align for it in members):
        return
    found, naturals = contents(record, model), [contents(it.type, model).align for it in members]
    bit_fields = [it for it in zip(members, naturals, strict=True) if it[0].bits is not None]
    if any(it.align for it, _ in bit_fields):
        yield "an `aligned` bit-field"
    if model.record_rules == "mingw" and bit_fields:
        if record.union:
            yield "a bit-field in a union"
        if record.packed or any(own > (record.pack or own) for _, own in bit_fields):
            yield "a packed bit-field"
    if model.record_rules == "msvc":
        if not any(it.size_in_bits for it in found.members):
            yield "no bytes of its own"
        asked = [*zip([it.align for it in members], naturals, strict=True)]
        asked.append((record.align, natural_align(found, model)))
        if any(align and align < natural for align, natural in asked):
            yield "an `aligned` below the natural alignment"
