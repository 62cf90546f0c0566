"""LLVM's own types under a data layout: the measure of each, and its `TypeLayout`."""

from __future__ import annotations

from bisect import bisect_left

from typestore.description.type_layout import MemberLayout, TypeLayout, trusted
from typestore.engine.questions import note_change_to_come
from typestore.engine.states import DEFINED
from typestore.engine.storage import shape_of, state_of
from typestore.layout.measures import Measure
from typestore.layout.measuring import (
    array_of,
    bits_of,
    finish_struct,
    measure_of_bits,
    niche_at,
    place,
    round_up,
)
from typestore.layout.specification import Alignment, Specification
from typestore.types.structs import StructType, field_names_of
from typestore.types.target_types import stand_in
from typestore.types.types import (
    FLOAT_WIDTHS,
    ArrayType,
    FloatType,
    IntegerType,
    PointerType,
    SequenceType,
    Type,
    VectorType,
)

_NOT_A_BOOLEAN = range(2, 256)


def measure_built_in(t: Type, parts: list[Measure], specification: Specification) -> Measure | str:
    """The measure of a type whose parts have these, or why it has none."""
    if isinstance(t, StructType):
        if state_of(t) != DEFINED:
            return "has no body"
        found = measure_struct(parts, None, t._flag, specification)
        if found.is_scalable and not _are_like_vectors(t.body):
            return "holds a scalable type, but not as vectors all of one type"
        return found
    if isinstance(t, ArrayType):
        return array_of(parts[0], t._label)
    shape = shape_of(t)
    kind = shape[0]
    if kind == "integer":
        found = _integer(shape[1], specification)
        found.niche = niche_at(0, 1, _NOT_A_BOOLEAN) if shape[1] == 1 else None
        return found
    if kind == "pointer":
        return _pointer(shape[1], specification)
    if kind == "float":
        return _by_exact_size(FLOAT_WIDTHS[shape[1]], specification.floats, False)
    if kind == "vector":
        return _by_exact_size(bits_of(parts[0]) * shape[1], specification.vectors, shape[2])
    if shape == ("special", "x86_amx"):
        return measure_of_bits(8192, 64, 64)
    layout = stand_in(t) if kind == "target" else None
    if layout is None:
        return "is a target type with no layout" if kind == "target" else "has no size"
    if layout.form == "pointer":
        return _pointer(0, specification)
    if layout.form == "integer":
        return _integer(layout.width, specification)
    if layout.form == "array":
        return array_of(_integer(layout.width, specification), layout.length)
    bits = layout.length * layout.width
    return _by_exact_size(bits, specification.vectors, layout.form == "scalable")


def measure_struct(
    parts: list[Measure], order: list[int] | None, pack: int, specification: Specification
) -> Measure:
    found = place(parts, order, 0, pack, None)
    least_abi, least_preferred = specification.aggregate
    abi = max(found.abi, least_abi)
    return finish_struct(
        found,
        parts,
        round_up(found.store, found.abi),
        pack if 0 < pack < abi else abi,
        max(found.abi, least_preferred),
    )


def _are_like_vectors(fields: tuple[Type, ...]) -> bool:
    """Shapes leave pointees out, as LLVM 22 does."""
    shapes = set()
    for field in fields:
        if not isinstance(field, VectorType):
            return False
        shapes.add((shape_of(field), shape_of(field.element)))
    return len(shapes) == 1


def _integer(bits: int, specification: Specification) -> Measure:
    """Aligned as the next wider integer that the layout lists, or else as its widest."""
    widths = specification.integer_widths
    abi, preferred = specification.integers[widths[min(bisect_left(widths, bits), len(widths) - 1)]]
    return measure_of_bits(bits, abi, preferred)


def _pointer(address_space: int, specification: Specification) -> Measure:
    bits, (abi, preferred), _ = specification.pointer(address_space)
    return measure_of_bits(bits, abi, preferred)


def _by_exact_size(bits: int, table: dict[int, Alignment], is_scalable: bool) -> Measure:
    """A float or a vector that the layout does not list is aligned to its size, rounded up."""
    natural = 1 << ((bits + 7) // 8 - 1).bit_length()
    # LLVM looks the size up as a 32-bit number, so an enormous vector can pass for a small one.
    abi, preferred = table.get(bits % 2**32, (natural, natural))
    found = measure_of_bits(bits, abi, preferred)
    found.is_scalable = is_scalable
    return found


def member_at(name: str | None, t: Type, offset: int, size: int, align: int | None) -> MemberLayout:
    """A member of whole bytes. It is made as a plain tuple is, which takes a third of the time."""
    return tuple.__new__(MemberLayout, (name, t, 8 * offset, 8 * size, False, False, align))


def describe_built_in(
    t: Type, whole: Measure, parts: list[Measure], stride: int, scale: int
) -> TypeLayout:
    """`parts` measure its fields or its element, and `scale` is `vscale` if its size needs that."""
    known = {"size": whole.alloc * scale, "align": whole.abi, "llvm_type": t}
    if not whole.is_inhabited:
        known["is_inhabited"] = False
    if isinstance(t, StructType):
        known["members"] = _members(t, whole, parts, scale)
    elif isinstance(t, ArrayType):
        known.update(category="array", element=t.element, count=t.count, stride=stride * scale)
    elif isinstance(t, SequenceType):
        known.update(category="vector", element=t.element, count=t.count * scale, stride=stride)
    elif isinstance(t, IntegerType) and t.width == 1:
        known.update(category="boolean", unused_values=_NOT_A_BOOLEAN)
    elif isinstance(t, IntegerType):
        known.update(category="integer", is_signed=True)
    elif isinstance(t, PointerType):
        known.update(category="pointer", element=t.pointee)
    else:
        known["category"] = "float" if isinstance(t, FloatType) else "opaque"
    return trusted(known)


def _members(
    t: StructType, whole: Measure, parts: list[Measure], scale: int
) -> tuple[MemberLayout, ...]:
    names = {position: name for name, position in (field_names_of(t) or {}).items()}
    if t.is_identified and len(names) < len(parts):
        note_change_to_come(t)  # A link or a builder may name more of its fields.
    members, align = [], 1 if t.is_packed else None
    for at, field in enumerate(t.body):
        part = parts[at]
        offset, size = scale * whole.offsets[at], scale * part.extent
        members.append(member_at(names.get(at), field, offset, size, align))
    return tuple(members)
