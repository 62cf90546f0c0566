"""`BufferLayout`: where a shader expects a struct's fields in a GPU buffer."""

from __future__ import annotations

from typestore.description.type_layout import TypeLayout
from typestore.engine.storage import Shape, shape_of
from typestore.errors import TypeStoreError, UnsupportedTypeError
from typestore.layout.base import Layout
from typestore.layout.measurer import measure
from typestore.layout.measures import Measure
from typestore.layout.measuring import (
    TOO_MANY_BYTES,
    Rule,
    align_to,
    finish_struct,
    new_measure,
    place,
    resize,
)
from typestore.layout.refusals import Refusal, refuse
from typestore.support.arguments import require
from typestore.types.fields import Draft
from typestore.types.structs import StructType
from typestore.types.types import ArrayType, Type, VectorType

RULES = ("std140", "std430", "scalar", "wgsl")
_NUMBER_SIZES: dict[Shape, int] = {("integer", 8 * size): size for size in (1, 2, 4, 8)}
_NUMBER_SIZES |= {("float", "half"): 2, ("float", "float"): 4, ("float", "double"): 8}
_WGSL_NUMBERS = (("integer", 32), ("float", "half"), ("float", "float"))
_ADVICE = {
    "integer": "an integer must have 8, 16, 32 or 64 bits; hold a boolean as an i32",
    "float": "a float must be a half, a float or a double",
    "pointer": "a buffer holds no pointers; hold an index, or an address as an i64",
}
_WGSL_ADVICE = {
    "integer": "an integer must have 32 bits; hold a boolean as an i32",
    "float": "a float must be a half or a float",
    "pointer": "a buffer holds no pointers; hold an index",
}
_ONLY = "a buffer holds numbers, vectors, matrices, arrays and structs"
_MUST_BE_LAST = "an array of no elements can only be the last field of the outermost struct"


class BufferLayout(Layout):
    """The rules "std140", "std430" or "scalar" of GLSL and Vulkan, or "wgsl" of WebGPU.

    >>> from typestore import Context
    >>> ctx = Context()
    >>> BufferLayout("std430").struct_layout(ctx.literal([ctx.f32, ctx.vector(ctx.f32, 4)]))
    StructLayout(offsets=(0, 16), size=32, align=16, holes=((4, 12),))

    A type with no such layout raises UnsupportedTypeError, with the path to the part at fault.
    """

    __slots__ = ()

    def __init__(self, rules: str) -> None:
        require(rules, str, "the rules")
        if rules not in RULES:
            raise UnsupportedTypeError(
                f"there are no buffer rules called {rules[:80]!r}; use one of {', '.join(RULES)}"
            )
        self._set_key(str(rules), "buffer layout " + rules)

    def _from_parts(self, t: Type, parts: list[Measure]) -> Measure | str:
        if reason := self._why_not(t, [it.open_end for it in parts]):
            return f"has no {self._text} layout: {reason}"
        if isinstance(t, StructType):
            return self._place_struct(parts, None, 0)
        is_scalar = self._text == "scalar"
        if isinstance(t, VectorType):
            one = parts[0].alloc
            return _taking(one * t.count, one * (1 if is_scalar else align_to(t.count, 2)))
        if not isinstance(t, ArrayType):
            return _taking(_NUMBER_SIZES[shape_of(t)], _NUMBER_SIZES[shape_of(t)])
        element = parts[0]
        align = max(element.abi, self._least_align)
        extent = align_to(element.extent, align) * t.count
        if is_scalar and t.count:
            extent -= element.alloc - element.extent
        found = _taking(extent, align)
        found.open_end, found.niche = int(t.count == 0), element.niche if t.count else None
        return found

    def _place_struct(self, parts: list[Measure], order: list[int] | None, pack: int) -> Measure:
        found = place(parts, order, 0, pack, None)
        align = max(found.abi, self._least_align)
        extent = found.store if self._text == "scalar" else align_to(found.store, align)
        finish_struct(found, parts, min(extent, TOO_MANY_BYTES), align, align)
        found.extent = found.store
        return found

    def _accept(
        self, t: Type, rule: Rule, parts: list[Measure], found: Measure
    ) -> Measure | Refusal:
        return self._from_explicit(t, rule.describe(t, parts, found, self))

    def _from_explicit(self, t: Type, given: TypeLayout) -> Measure | Refusal:
        whole = super()._from_explicit(t, given)
        if isinstance(whole, Refusal):
            return whole
        parts = []
        for position, part in enumerate(parts_of(given)):
            found = measure(part, self)
            if isinstance(found, Refusal):
                return found.within(t, _label(given, position) if given.members else "element")
            parts.append(found)
        if reason := self._broken_rule(given, parts):
            return refuse(t, f"has no {self._text} layout: {reason}")
        if not parts or given.category == "vector":
            return whole
        if given.members:
            end = max([end for _, end, _ in _spans(given, parts)])
            open_end = 2 * parts[-1].open_end
        else:
            end = given.stride * (given.count - 1) + parts[0].extent if given.count else 0
            open_end = int(not given.count)
        extent = max(whole.extent, end) if self._text == "scalar" else given.size
        resize(whole, min(extent, TOO_MANY_BYTES), given.align, given.align)
        whole.extent, whole.open_end = whole.store, open_end
        return whole

    def _why_not(self, node: Type, open_ends: list[int]) -> str | None:
        """For a built-in type, whose parts are known to have a layout."""
        if isinstance(node, VectorType):
            is_plain = 2 <= node.count <= 4 and not shape_of(node)[2]
            return None if is_plain else "a vector must have 2, 3 or 4 elements; use an array"
        if isinstance(node, StructType):
            if node.is_packed:
                return "it is packed, but the rules decide its padding"
            if not open_ends:
                return "it has no body" if node.is_opaque else "a struct must have a field"
            open_ends = open_ends[:-1] if open_ends[-1] == 1 else open_ends
        elif not isinstance(node, ArrayType):
            is_wgsl = self._text == "wgsl"
            if shape_of(node) in (_WGSL_NUMBERS if is_wgsl else _NUMBER_SIZES):
                return None
            return (_WGSL_ADVICE if is_wgsl else _ADVICE).get(shape_of(node)[0], _ONLY)
        return _MUST_BE_LAST if any(open_ends) else None

    def _broken_rule(self, given: TypeLayout, parts: list[Measure]) -> str | None:
        """For a user's own layout, whose parts are known to have one."""
        if given.category in ("union", "enum"):
            return lacks(given.category)
        if not parts:
            return "a struct must have a field" if given.llvm_type is None else None
        if given.category == "vector":
            return self._broken_by_vector(given)
        align = max([self._least_align, *[it.abi for it in parts]])
        if given.members:
            reason = _broken_by_members(given, parts)
        else:
            reason = self._broken_by_elements(given, parts[0], align)
        if reason is None and given.align < align:
            return f"it is aligned to {given.align}, and must be aligned to at least {align}"
        if reason is None and given.size % given.align:
            return f"its size, {given.size:,}, must be a multiple of its alignment, {given.align}"
        return reason

    def _broken_by_vector(self, given: TypeLayout) -> str | None:
        held, number = given.llvm_type, self.type_layout(parts_of(given)[0])
        real = (held.element, held.count, number.size) if isinstance(held, VectorType) else None
        if real == (number.llvm_type, given.count, given.stride):
            return None
        return "a vector must have the elements, count and stride of its llvm_type"

    def _broken_by_elements(self, given: TypeLayout, element: Measure, align: int) -> str | None:
        if element.open_end:
            return _MUST_BE_LAST
        if given.matrix is not None:
            line = self.type_layout(parts_of(given)[0])
            if self.type_layout(parts_of(line)[0]).category != "float":
                return "a matrix must hold floats; use an array of vectors"
            if line.category != "vector" or given.count not in (2, 3, 4):
                return "a matrix must be 2, 3 or 4 vectors"
            if (given.matrix, self._text) == ("row_major", "wgsl"):
                return "WGSL stores a matrix by columns; leave out row_major"
        if given.stride % align:
            return f"its stride, {given.stride:,}, must be a multiple of {align}"
        if self._text == "wgsl" and given.stride != element.alloc:
            return f"its stride must be {element.alloc:,}; for more, pad the element in a struct"
        return None

    @property
    def _least_align(self) -> int:
        """Of an array or a struct."""
        return 16 if self._text == "std140" else 1

    def _refusal_error(self) -> type[TypeStoreError]:
        return UnsupportedTypeError

    def _element_stride(self, element: Type) -> int:
        return align_to(self.alloc_size(element), self._least_align)

    def _offset_in_draft(self, draft: Draft, index: int) -> int:
        if draft.packed:
            raise UnsupportedTypeError(f"a packed struct has no {self._text} layout")
        return super()._offset_in_draft(draft, index)


def lacks(category: str) -> str:
    return f"a shader has no {category}s; use a struct"


def _taking(extent: int, align: int) -> Measure:
    """The next field may start right after these bytes, even in its padding."""
    found = new_measure(min(extent, TOO_MANY_BYTES), align, align)
    found.extent = found.store
    return found


def is_open_ended(t: Type, layout: BufferLayout) -> bool:
    """Whether it is, or ends in, an array of no elements, which fills the rest of its buffer."""
    found = measure(t, layout)
    return isinstance(found, Measure) and found.open_end > 0


def parts_of(found: TypeLayout) -> list[Type]:
    """The element of an array or a vector, or else the types of the members."""
    if found.category in ("array", "vector") and found.element is not None:
        return [found.element]
    return [it.type for it in found.members]


def _broken_by_members(given: TypeLayout, parts: list[Measure]) -> str | None:
    reached, before = 0, 0
    for start, end, at in _spans(given, parts):
        label, part = _label(given, at), parts[at]
        if given.members[at].is_bit_field:
            return f"{label} is a bit-field, which a shader lacks"
        if start % part.abi:
            return f"{label} is at byte {start:,}, which is not a multiple of {part.abi}"
        if start < reached:
            return f"{label} starts at byte {start:,}, inside {_label(given, before)}"
        reached, before = end, at
    *others, last = parts
    is_misplaced = last.open_end > 1 or (last.open_end and before != len(others))
    return _MUST_BE_LAST if is_misplaced or any(it.open_end for it in others) else None


def _spans(given: TypeLayout, parts: list[Measure]) -> list[tuple[int, int, int]]:
    """The first byte, the end and the position of each member, in the order of memory."""
    spans = []
    for at, (it, part) in enumerate(zip(given.members, parts, strict=True)):
        start = it.offset_in_bits // 8
        spans.append((start, start + max(part.extent, it.size_in_bits // 8), at))
    return sorted(spans)


def _label(given: TypeLayout, position: int) -> str:
    name = given.members[position].name
    return f"member {position if name is None else repr(name[:80])}"
