"""The unusual things that a value may hold. Compilers agree on every record that has none."""

from __future__ import annotations

from typestore.c.contents import ATOMICS, Contents, contents, is_empty, is_flexible, natural_align
from typestore.c.data_models import DataModel
from typestore.c.lowering import lower
from typestore.kinds import memoized
from typestore.types.types import Type, VectorType

UNNAMED_BITS = "an unnamed bit-field"
ZERO_WIDTH = "a bit-field of no width"
FLEXIBLE = "a flexible array"
NO_ELEMENTS = "an array of no elements"
EMPTY = "an empty record"
HOLLOW = "an empty union or an array of empty records"
PACKED = "a packed member"
ALIGNED = "an `aligned` attribute"
ATOMIC = "an `_Atomic` type"
HALF = "a 16-bit float"
HALVES_IN_RECORDS = "an array of records with 16-bit floats"
VECTOR = "a vector"
ODD_VECTOR = "a vector of fewer than 8 bytes, or of one or of an odd number of elements"
WIDE_VECTOR = "a vector of more than 16 bytes"
QUAD = "a 128-bit float"
# These are not unusual, but some of the others matter only beside them.
FLOAT, ARRAY, BITS, UNION = "a float", "an array", "a bit-field", "a union"


@memoized
def features(t: Type, model: DataModel) -> frozenset[str]:
    """Those that it has, or holds by value at any depth."""
    found = contents(t, model)
    parts = [it.type for it in found.members] if found.element is None else [found.element]
    own = [name for name, is_there in _own(t, found, model).items() if is_there]
    return frozenset(own).union(*[features(it, model) for it in parts])


def _own(t: Type, found: Contents, model: DataModel) -> dict[str, bool]:
    if found.category == "vector" and isinstance(held := lower(t, model), VectorType):
        is_odd = found.size < 8 or held.count == 1 or held.count.bit_count() > 1
        has_halves = held.element in (t.context.f16, t.context.bf16)
        return {VECTOR: True, ODD_VECTOR: is_odd, WIDE_VECTOR: found.size > 16, HALF: has_halves}
    if found.category == "float":
        return {FLOAT: True, HALF: found.size == 2, QUAD: lower(t, model) is t.context.f128}
    placed = [(it.align, contents(it.type, model).align) for it in found.members if it.align]
    element = found.element
    of_records = (
        features(element, model) if element is not None and contents(element, model).members else ()
    )
    return {
        UNNAMED_BITS: any(it.is_padding and it.size_in_bits for it in found.members),
        ZERO_WIDTH: any(it.is_padding and not it.size_in_bits for it in found.members),
        FLEXIBLE: is_flexible(found),
        NO_ELEMENTS: found.count == 0,
        EMPTY: found.element is None and is_empty(t, model),
        HOLLOW: bool(found.category == "union" or found.count) and is_empty(t, model),
        ARRAY: found.element is not None,
        UNION: found.category == "union",
        HALVES_IN_RECORDS: HALF in of_records,
        BITS: any(it.is_bit_field for it in found.members),
        PACKED: any(own < natural for own, natural in placed),
        ALIGNED: any(own > natural for own, natural in placed)
        or found.align > natural_align(found, model),
        ATOMIC: found.category in ATOMICS,
    }
