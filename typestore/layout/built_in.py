"""The `TypeLayout` of one of LLVM's own types."""

from __future__ import annotations

from typestore.description.type_layout import MemberLayout, TypeLayout
from typestore.engine.questions import note_change_to_come
from typestore.layout.measuring import Measure
from typestore.types.structs import StructType, field_names_of
from typestore.types.types import (
    ArrayType,
    FloatType,
    IntegerType,
    PointerType,
    SequenceType,
    Type,
)


def describe_built_in(
    t: Type, whole: Measure, parts: list[Measure], stride: int, scale: int
) -> TypeLayout:
    """`parts` measure its fields or its element, and `scale` is `vscale` if its size needs that."""
    size, align = whole.alloc * scale, whole.abi
    if isinstance(t, StructType):
        names = {position: name for name, position in (field_names_of(t) or {}).items()}
        if t.is_identified and len(names) < len(parts):
            note_change_to_come(t)  # A link or a builder may name more of its fields.
        members, placed_align = [], 1 if t.is_packed else None
        for at, field in enumerate(t.body):
            place = 8 * scale * whole.offsets[at], 8 * scale * parts[at].extent
            members.append(MemberLayout(names.get(at), field, *place, align=placed_align))
        return TypeLayout(size, align, tuple(members), llvm_type=t)
    if isinstance(t, SequenceType):
        is_array = isinstance(t, ArrayType)
        return TypeLayout(
            size,
            align,
            category="array" if is_array else "vector",
            llvm_type=t,
            element=t.element,
            count=t.count if is_array else t.count * scale,
            stride=stride * scale if is_array else stride,
        )
    if isinstance(t, IntegerType) and t.width == 1:
        return TypeLayout(size, align, category="boolean", llvm_type=t, unused_values=range(2, 256))
    if isinstance(t, IntegerType):
        return TypeLayout(size, align, category="integer", llvm_type=t, is_signed=True)
    if isinstance(t, PointerType):
        return TypeLayout(size, align, category="pointer", llvm_type=t, element=t.pointee)
    category = "float" if isinstance(t, FloatType) else "opaque"
    return TypeLayout(size, align, category=category, llvm_type=t)  # type: ignore[arg-type]
