"""How C's types are measured, and how a record is described from the measures of its members."""

from __future__ import annotations

from typing import Any

from typestore.c.basic_types import InC, layout_in_c, model_for
from typestore.c.data_models import DataModel, model_of
from typestore.c.members import blame
from typestore.c.placing import (
    Extent,
    Placed,
    place_like_gcc,
    place_like_mingw,
    place_like_msvc,
    required_align,
)
from typestore.description.type_layout import MemberLayout, TypeLayout, trusted
from typestore.errors import InvalidTypeError, UnsizedTypeError
from typestore.layout.measures import Measure
from typestore.layout.measuring import (
    TOO_MANY_BYTES,
    Rule,
    array_of,
    best_niche,
    bits_of,
    finish_struct,
    new_measure,
    place,
    round_up,
)
from typestore.types.types import Type


class ScalarRule(Rule):
    def has_size(self, t: Any) -> bool:
        return bool(t.name != "void")


class FunctionRule(Rule):
    def parts(self, t: Any) -> tuple[Type, ...]:
        return ()

    def has_size(self, t: Any) -> bool:
        return False


class PointerRule(Rule):
    def parts(self, t: Any) -> tuple[Type, ...]:
        return (t.context.ptr,)

    def measure(self, t: Any, parts: list[Measure], layout: Any) -> Measure:
        model_for(t, layout)
        pointer = parts[0]
        return new_measure(pointer.store, pointer.abi, pointer.preferred)


class ArrayRule(Rule):
    def measure(self, t: Any, parts: list[Measure], layout: Any) -> Measure | None:
        model = model_for(t, layout)
        element, count = parts[0], t.count
        if _may_differ_in_c(t.element, element, model):
            return None
        found = array_of(element, count or 0)
        found.open_end, found.is_inhabited = count is None, True
        return found


class RecordRule(Rule):
    def parts(self, t: Any) -> tuple[Type, ...]:
        # A user's subclass may have types in its key.
        children: tuple[Type, ...] = t.children[len(t._types_in_key) :]
        return children

    def label(self, t: Any, position: int) -> str:
        name = t.body[0][position][0]
        return f"member {position if name is None else repr(name[:80])}"

    def has_size(self, t: Any) -> bool:
        return t.body is not None

    def measure(self, t: Any, parts: list[Measure], layout: Any) -> Measure:
        body, model = t.body, model_of(layout)
        if body is None:
            raise UnsizedTypeError(f"{t:.80} is incomplete, so it has no size; define it")
        if len(body) > 4:
            model_for(t, layout)
        found = None if t.union else _in_order(body, parts, model)
        if found is None:
            found = _by_own_rules(t, parts, model, layout)
        found.is_inhabited = True
        return found

    def describe(self, t: Any, parts: list[Measure], found: Measure, layout: Any) -> TypeLayout:
        body, members, model = t.body, [], model_of(layout)
        fields = body[0]
        size, places = found.store, None
        if not found.offsets:
            size, _, places = _placed(t, parts, model, layout)
        for at in range(len(fields)):
            (name, held, bits, wanted), part = fields[at], parts[at]
            length, align = _extent(held, part, model)
            if places is None:
                offset, align = 8 * int(found.offsets[at]), _placed_align(body, align, wanted)
            else:
                offset, align = places[at]
            width, is_anonymous = 8 * length if bits is None else bits, name is bits is None
            own = None if align == part.abi else align
            member = name, held, offset, width, bits is not None, is_anonymous, own
            members.append(tuple.__new__(MemberLayout, member))
        known = {"size": size, "align": found.abi, "members": tuple(members)}
        known["category"] = "union" if t.union else "struct"
        return trusted(known)


def _in_order(body: Any, parts: list[Measure], model: DataModel) -> Measure | None:
    """A struct whose members all follow each other in whole bytes, as they do in LLVM's."""
    fields, is_msvc, aligns = body[0], model.record_rules == "msvc", []
    if is_msvc and (body[1] or body[3]):
        return None
    for at in range(len(parts)):
        field, part = fields[at], parts[at]
        align = part.abi
        if _may_differ_in_c(field[1], part, model):
            length, align = _extent(field[1], part, model)
            if length != part.extent:
                return None
        if field[2] is not None:
            return None
        aligns.append(_placed_align(body, align, field[3]))
    found = place(parts, None, 0, 0, aligns)
    if is_msvc and not found.store:
        return None
    align = max(found.abi, body[2] or 1)
    return finish_struct(found, parts, round_up(found.store, align), align, align)


def _placed_align(body: Any, natural: int, wanted: int | None) -> int:
    align, pack = 1 if body[1] else natural, body[3]
    if wanted is not None and wanted > align:
        align = wanted
    return pack if pack is not None and pack < align else align


def _by_own_rules(t: Any, parts: list[Measure], model: DataModel, layout: Any) -> Measure:
    size, align, places = _placed(t, parts, model, layout)
    found = new_measure(min(size, TOO_MANY_BYTES), align, align)
    if parts and not t.union:
        fields, whole, offsets = t.body[0], [], []
        for at in range(len(parts)):
            if fields[at][2] is None:
                whole.append(parts[at])
                offsets.append(min(places[at][0] // 8, TOO_MANY_BYTES))
        found.niche = best_niche(whole, offsets, found.store)
        found.open_end = 2 if parts[-1].open_end else 0
    return found


def _placed(t: Any, parts: list[Measure], model: DataModel, layout: Any) -> Placed:
    body, inners = t.body, []
    fields = body[0]
    for at in range(len(fields)):
        name, held, bits, _ = fields[at]
        inners.append(_extent(held, parts[at], model))
        if bits is not None and bits > (widest := _widest_bit_field(held, parts[at], layout)):
            has = f"has {widest} bits on {model.triple}" if widest > 0 else "is no integer"
            error = InvalidTypeError(f"it is a bit-field of {bits} bits, but {held:.80} {has}")
            raise blame(t, at, name, error)
    if model.record_rules == "gcc":
        return place_like_gcc(model, t.union, body, inners)
    if model.record_rules == "mingw":
        return place_like_mingw(t.union, body, inners)
    kept = [required_align(it[1], layout) for it in fields]
    return place_like_msvc(model, t.union, body, inners, kept)


def _widest_bit_field(t: Type, part: Measure, layout: Any) -> int:
    """-1 if it is no integer."""
    category = layout.type_layout(t).category
    if category != "integer":
        return 1 if category == "boolean" else -1
    return int(bits_of(part))


def _may_differ_in_c(t: Type, part: Measure, model: DataModel) -> bool:
    """Whether C may give it another size or alignment: a vector, or MSVC's empty record."""
    if part.store != part.alloc:
        return True
    return not isinstance(t, InC) and not part.alloc == part.abi <= model.largest_vector_align


def _extent(t: Type, part: Measure, model: DataModel) -> Extent:
    if not _may_differ_in_c(t, part, model):
        return part.alloc, part.abi
    found = layout_in_c(t, model.layout)
    return found.size, found.align
