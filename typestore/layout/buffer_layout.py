"""`BufferLayout`: where a shader expects a struct's fields in a GPU buffer."""

from __future__ import annotations

from typestore.engine.storage import Shape, shape_of
from typestore.errors import TypeStoreError, UnsupportedTypeError
from typestore.layout.base import Layout, measure
from typestore.layout.measuring import Measure, align_to, place_fields
from typestore.support.arguments import require
from typestore.types.fields import Draft
from typestore.types.structs import StructType
from typestore.types.types import ArrayType, Type, VectorType

RULES = ("std140", "std430", "scalar")
_NUMBER_SIZES: dict[Shape, int] = {("integer", 8 * size): size for size in (1, 2, 4, 8)}
_NUMBER_SIZES |= {("float", "half"): 2, ("float", "float"): 4, ("float", "double"): 8}
_ADVICE = {
    "integer": "an integer must have 8, 16, 32 or 64 bits; hold a boolean as an i32",
    "float": "a float must be a half, a float or a double",
    "pointer": "a buffer holds no pointers; hold an index, or an address as an i64",
}


class BufferLayout(Layout):
    """The rules "std140", "std430" or "scalar" of GLSL and Vulkan.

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
        self._text = str(rules)
        self._key = "buffer layout " + rules

    def _from_parts(
        self, node: Type, parts: tuple[Type, ...], known: dict[Type, Measure]
    ) -> Measure | str:
        if reason := _why_not(node, [known[part].open_end for part in parts]):
            return f"has no {self._text} layout: {reason}"
        least_align = 16 if self._text == "std140" else 1
        is_scalar = self._text == "scalar"
        offsets: tuple[int, ...] = ()
        if isinstance(node, VectorType):
            one = known[node.element].alloc
            extent, align = one * node.count, one * (1 if is_scalar else align_to(node.count, 2))
        elif isinstance(node, ArrayType):
            element = known[node.element]
            align = max(element.abi, least_align)
            extent = align_to(element.extent, align) * node.count
            if is_scalar and node.count:
                extent -= element.alloc - element.extent
        elif isinstance(node, StructType):
            offsets, end, align, _ = place_fields(parts, False, known)
            align = max(align, least_align)
            extent = end if is_scalar else align_to(end, align)
        else:
            extent = align = _NUMBER_SIZES[shape_of(node)]
        found = Measure(8 * extent, align, align, False)
        found.extent, found.offsets = min(extent, found.alloc), offsets
        if isinstance(node, StructType):
            found.open_end = 2 * known[parts[-1]].open_end
        elif isinstance(node, ArrayType):
            found.open_end = int(node.count == 0)
        return found

    def _refusal_error(self) -> type[TypeStoreError]:
        return UnsupportedTypeError

    def _element_stride(self, element: Type) -> int:
        return align_to(self.alloc_size(element), 16 if self._text == "std140" else 1)

    def _offset_in_draft(self, draft: Draft, index: int) -> int:
        if draft.packed:
            raise UnsupportedTypeError(f"a packed struct has no {self._text} layout")
        return super()._offset_in_draft(draft, index)


def is_open_ended(t: Type, layout: BufferLayout) -> bool:
    """Whether it is, or ends in, an array of no elements, which fills the rest of its buffer."""
    found = measure(t, layout)
    return isinstance(found, Measure) and found.open_end > 0


def _why_not(node: Type, open_ends: list[int]) -> str | None:
    """Its parts are known to have a layout."""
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
        if shape_of(node) in _NUMBER_SIZES:
            return None
        return _ADVICE.get(shape_of(node)[0], "a buffer holds numbers, vectors, arrays and structs")
    if any(open_ends):
        return "an array of no elements can only be the last field of the outermost struct"
    return None
