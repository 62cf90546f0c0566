"""Works out the size and alignments of a type from those of its parts."""

from __future__ import annotations

from bisect import bisect_left
from functools import partial

from typestore.engine.questions import Answers
from typestore.engine.states import BY_FIELDS
from typestore.engine.storage import has_lasting_body, keying_of, shape_of
from typestore.engine.uniquer import on_failure
from typestore.layout.specification import Alignment, Specification
from typestore.types.structs import StructType, stored_inline
from typestore.types.target_types import stand_in
from typestore.types.types import FLOAT_WIDTHS, Type

# LLVM counts bits in 64, and would wrap here. Sizes stop growing at this many bytes, so that a
# deep chain of large arrays does not end in numbers of a million digits.
TOO_MANY_BYTES = 2**61


class Measure:
    """All that a layout says of one type. A scalable type's sizes are those at vscale 1."""

    __slots__ = (
        *("abi", "alloc", "bits", "extent", "preferred", "is_plain", "is_scalable"),
        *("offsets", "struct_layout", "scalable_vector", "open_end"),
    )

    def __init__(self, bits: int, abi: int, preferred: int, is_scalable: bool) -> None:
        self.bits = bits
        self.alloc = min(align_to((bits + 7) >> 3, abi), TOO_MANY_BYTES)
        # The bytes that it takes as a field. Only in a GPU buffer can a field use the rest.
        self.extent = self.alloc
        self.abi = abi
        self.preferred = preferred
        self.is_scalable = is_scalable
        # Whether its sizes can be given as they are.
        self.is_plain = not is_scalable and self.alloc < TOO_MANY_BYTES
        self.offsets: tuple[int, ...] = ()
        self.struct_layout: object = None
        # For a scalable vector, what another must share with it to be in the same struct.
        self.scalable_vector: object = None
        # In a GPU buffer: 1 for an array that fills the rest, and 2 for a struct that ends in one.
        self.open_end = 0


def align_to(size: int, alignment: int) -> int:
    return (size + alignment - 1) & -alignment


def measure_built_in(root: Type, specification: Specification, answers: Answers) -> Measure | None:
    """The quick way, with no question for each part. It gives up at a part that is a user's type,
    or whose size is missing or could change. The caller holds the lock."""
    known, pending = answers.final, [root]
    entered: set[Type] = set()
    added: list[Type] = []
    if answers.context._transaction is not None:
        on_failure(answers.context, partial(_take_back, known, added))
    while pending:
        node = pending[-1]
        result = known.get(node)
        if result is None:
            if keying_of(node) == BY_FIELDS or not has_lasting_body(node):
                return None
            parts, waiting = stored_inline(node), len(pending)
            for part in parts:
                if type(known.get(part)) is not Measure:
                    pending.append(part)
            if len(pending) > waiting:
                # A type that comes up again with parts still unknown is one of those parts.
                if node in entered or node in answers.provisional:
                    return None
                entered.add(node)
                continue
            result = from_parts(node, parts, specification, known)
            if type(result) is Measure:
                added.append(node)
                known[node] = result
        if type(result) is not Measure:
            return None
        pending.pop()
    return result


def _take_back(known: dict[Type, Measure], added: list[Type]) -> None:
    for node in added:
        known.pop(node, None)


def place_fields(
    parts: tuple[Type, ...], packed: bool, known: dict[Type, Measure]
) -> tuple[tuple[int, ...], int, int, bool]:
    """The offsets, the end of the last field, the largest alignment, and whether one scales."""
    end, alignment, is_scalable = 0, 1, False
    offsets = []
    for part in parts:
        field = known[part]
        if not packed:
            end = align_to(end, field.abi)
            alignment = max(alignment, field.abi)
        offsets.append(end)
        end += field.extent
        is_scalable = is_scalable or field.is_scalable
    return tuple(offsets), end, alignment, is_scalable


def _struct(
    parts: tuple[Type, ...], packed: bool, specification: Specification, known: dict[Type, Measure]
) -> Measure | str:
    offsets, size, alignment, is_scalable = place_fields(parts, packed, known)
    if is_scalable:
        vectors = {known[part].scalable_vector for part in parts}
        if len(vectors) > 1 or None in vectors:
            return "holds a scalable type, but not as vectors all of one type"
    least_abi, least_preferred = specification.aggregate
    abi = 1 if packed else max(alignment, least_abi)
    found = Measure(
        align_to(size, alignment) * 8, abi, max(alignment, least_preferred), is_scalable
    )
    found.offsets = offsets
    return found


def from_parts(
    node: Type, parts: tuple[Type, ...], specification: Specification, known: dict[Type, Measure]
) -> Measure | str:
    """The measure of a built-in type whose parts are known, or why it has none."""
    if isinstance(node, StructType):
        if node.is_opaque:
            return "has no body"
        return _struct(parts, node.is_packed, specification, known)
    shape = shape_of(node)
    kind = shape[0]
    if kind == "integer":
        return _integer(shape[1], specification)
    if kind == "pointer":
        return _pointer(shape[1], specification)
    if kind == "array":
        return _array(known[parts[0]], shape[1])
    if kind == "float":
        return _by_exact_size(FLOAT_WIDTHS[shape[1]], specification.floats, False)
    if kind == "vector":
        bits = known[parts[0]].bits * shape[1]
        found = _by_exact_size(bits, specification.vectors, shape[2])
        if shape[2]:  # Shapes leave pointees out, as LLVM 22 does.
            found.scalable_vector = (shape, shape_of(parts[0]))
        return found
    if shape == ("special", "x86_amx"):
        return Measure(8192, 64, 64, False)
    layout = stand_in(node) if kind == "target" else None
    if layout is None:
        return "is a target type with no layout" if kind == "target" else "has no size"
    if layout.form == "pointer":
        return _pointer(0, specification)
    if layout.form == "integer":
        return _integer(layout.width, specification)
    if layout.form == "array":
        return _array(_integer(layout.width, specification), layout.length)
    bits = layout.length * layout.width
    return _by_exact_size(bits, specification.vectors, layout.form == "scalable")


def _integer(bits: int, specification: Specification) -> Measure:
    """Aligned as the next wider integer that the layout lists, or else as its widest."""
    widths = specification.integer_widths
    abi, preferred = specification.integers[widths[min(bisect_left(widths, bits), len(widths) - 1)]]
    return Measure(bits, abi, preferred, False)


def _pointer(address_space: int, specification: Specification) -> Measure:
    bits, (abi, preferred), _ = specification.pointer(address_space)
    return Measure(bits, abi, preferred, False)


def _array(element: Measure, count: int) -> Measure:
    return Measure(element.alloc * count * 8, element.abi, element.preferred, element.is_scalable)


def _by_exact_size(bits: int, table: dict[int, Alignment], is_scalable: bool) -> Measure:
    """A float or a vector that the layout does not list is aligned to its size, rounded up."""
    natural = 1 << ((bits + 7) // 8 - 1).bit_length()
    # LLVM looks the size up as a 32-bit number, so an enormous vector can pass for a small one.
    abi, preferred = table.get(bits % 2**32, (natural, natural))
    return Measure(bits, abi, preferred, is_scalable)
