"""The questions that `DataLayout` and `BufferLayout` answer alike, each from its own measures."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from typestore.description.type_layout import MemberLayout, TypeLayout
from typestore.engine.locking import is_held
from typestore.engine.questions import (
    Answers,
    NeedsItself,
    Scope,
    answers_about,
    ask,
    atomically,
)
from typestore.engine.states import BY_FIELDS, BY_NAME
from typestore.engine.storage import has_lasting_body, keying_of
from typestore.engine.uniquer import lock_of
from typestore.errors import (
    InvalidIndexError,
    LimitError,
    TypeStoreError,
    UnsizedTypeError,
    UnsupportedTypeError,
)
from typestore.layout.built_in import describe_built_in
from typestore.layout.indexing import Step, steps
from typestore.layout.lowering import Lowering, final_step, lowered
from typestore.layout.measuring import (
    RULES,
    TOO_MANY_BYTES,
    Measure,
    Rule,
    align_to,
    best_niche,
    bits_of,
    new_measure,
    niche_at,
    resize,
)
from typestore.layout.refusals import (
    HOLDS_ITSELF,
    VSCALE_ADVICE,
    Refusal,
    as_error,
    from_error,
    refuse,
)
from typestore.support.arguments import as_integer, check_range, require
from typestore.types.checks import MAX_ADDRESS_SPACE, check_held
from typestore.types.fields import Draft, Field
from typestore.types.spelling import brief
from typestore.types.structs import StructType, stored_inline
from typestore.types.types import Type, VectorType

_LIMIT = TOO_MANY_BYTES
_OFFSET = attrgetter("offset_in_bits")
# Most programs never pack, so the first call loads these.
_pack_value: Any = None
_unpack_value: Any = None


@dataclass(frozen=True, slots=True)
class StructLayout:
    """Where a struct's fields lie. `size` and `align` are its `alloc_size` and `abi_align`."""

    offsets: tuple[int, ...]
    size: int
    align: int
    holes: tuple[tuple[int, int], ...]
    """The offset and length of each gap between its fields, and of the one after the last."""


class Layout(Scope):
    """The base of `DataLayout` and `BufferLayout`. Sizes are in bytes, unless a name says bits.

    A first query costs the number of parts not yet measured, and a repeated one a lookup. The
    answers are kept in each type's context, so a layout keeps no context alive.
    """

    __slots__ = ("__weakref__", "_descriptions_key", "_text")

    _text: str
    # Measures are kept under `_key`, and their `TypeLayout`s under this.
    _descriptions_key: str

    def __init__(self, *arguments: object, **keywords: object) -> None:
        raise TypeError("make a DataLayout or a BufferLayout")

    @property
    def triple(self) -> str | None:
        """The target that it was made for, or None if it was made from a string."""
        return None

    @property
    def is_big_endian(self) -> bool:
        """Whether the highest byte of a number comes first."""
        return False

    def store_size(self, t: Type, *, vscale: int | None = None) -> int:
        """The bytes that a store may write: 3 for `i24`."""
        found = self._measure(t)
        return found.store * self._scale(t, found, vscale)

    def alloc_size(self, t: Type, *, vscale: int | None = None) -> int:
        """The distance between elements of an array, C's `sizeof`: usually 4 for `i24`."""
        found = self._measure(t)
        if vscale is None and _is_plain(found):
            return found.alloc
        return found.alloc * self._scale(t, found, vscale)

    def abi_align(self, t: Type) -> int:
        """The alignment that it must have."""
        return self._measure(t).abi

    def struct_layout(self, s: Type, *, vscale: int | None = None) -> StructLayout:
        """The offsets, size, alignment and padding of a struct, or of a type lowered to one."""
        if not isinstance(s, StructType):
            return self._as_struct_layout(s, vscale)
        found = self._measure(s)
        scale = self._scale(s, found, vscale)
        if scale == 1 and isinstance(found.struct_layout, StructLayout):
            return found.struct_layout
        offsets = tuple([offset * scale for offset in found.offsets])
        holes, end = [], 0
        for offset, field in zip(offsets, s.body, strict=True):
            size = self._measure(field).extent * scale
            if size and offset > end:
                holes.append((end, offset - end))
            end = offset + size if size else end
        if found.alloc * scale > end:
            holes.append((end, found.alloc * scale - end))
        result = StructLayout(offsets, found.alloc * scale, found.abi, tuple(holes))
        if scale == 1:
            found.struct_layout = result
        return result

    def type_layout(self, t: Type, *, vscale: int | None = None) -> TypeLayout:
        """All that is known of where a type's parts lie: members, variants, elements and signs."""
        found = self._measure(t)
        scale = self._scale(t, found, vscale)
        if scale != 1:
            return atomically(t.context, _describe, (found, self, scale))
        answers = answers_about(t, self._descriptions_key)
        described: TypeLayout | None = answers.final.get(t)
        if described is not None and answers.context._transaction is None:
            return described
        # A named struct may yet get more field names, which only a question can note.
        if keying_of(found.owner) != BY_NAME:
            with lock_of(answers.context):
                described = answers.final.get(t)
                if described is None and answers_about(t, self._key).final.get(t) is found:
                    described = _describe_as(t, found, self)
                    answers.settle(t, described)
            if described is not None:
                return described
        return ask(answers, t, _describe_again, (t, self))

    def pack(self, t: Type, value: object) -> bytes:
        """The bytes that hold a value, with zero in the padding. docs/values.md lists the values.

        >>> import typestore as ts
        >>> ctx, layout = ts.Context(), ts.DataLayout.for_target("s390x-linux-gnu")
        >>> layout.pack(ctx.literal([ctx.i8, ctx.i16]), (1, -2)).hex(" ")
        '01 00 ff fe'
        """
        if _pack_value is None:
            _load_values()
        packed: bytes = _pack_value(self, t, value)
        return packed

    def unpack(self, t: Type, data: object, offset: int = 0, *, count: int | None = None) -> Any:
        """The value at `offset` in some bytes, or in any other buffer.

        `count` is the length of the open array at its end. Without it, that array has as many
        elements as the data holds.
        """
        if _unpack_value is None:
            _load_values()
        return _unpack_value(self, t, data, offset, count)

    def offset_of(
        self, source: Type, indices: Iterable[int | Field], *, address_space: int = 0
    ) -> int:
        """The byte offset that `getelementptr` adds, wrapped to the signed index width.

        The first index steps over the pointer. A struct that a builder is still growing can be
        entered by a 0 and one of its `Field`s.
        """
        address_space = as_integer(address_space, "an address space")
        check_range(address_space, "an address space", 0, MAX_ADDRESS_SPACE)
        path = list(steps(source, indices, self))
        if len(path) < 2 or path[1].draft is None:
            self.alloc_size(source, vscale=1)  # only to refuse a type that has none
        offset = sum([self._distance(step) for step in path])
        half = 1 << (self._index_bits(address_space) - 1)
        return (offset + half) % (2 * half) - half

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._text!r})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Layout):
            return NotImplemented
        return self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self._text,)

    def _measure(self, t: Type) -> Measure:
        if not isinstance(t, Type):
            require(t, Type, "the type")
        found = answers_about(t, self._key).final.get(t)
        if type(found) is Measure:
            return found
        check_held(t)
        return self._measure_new(t)

    def _measure_new(self, t: Type) -> Measure:
        found = _measure_final(t, self, None)
        if found is not None:
            return found
        # A refusal is then a failed call, which changes nothing.
        return atomically(t._context, _measure_or_raise, (t, self, []))

    def _set_key(self, text: str, key: str) -> None:
        self._text, self._key, self._descriptions_key = text, key, "descriptions for " + key

    def _lowering_by_rule(self, t: Type) -> Lowering:
        found = measure(t, self)
        if isinstance(found, Refusal):
            return found
        return self.type_layout(t)

    def _by_rule(self, t: Type, rule: Rule) -> TypeLayout:
        """What the `lower_for` of a kind with a rule returns. The type may be of a subclass."""
        parts = [self._measure(it) for it in rule.parts(t)]
        found = rule.measure(t, parts, self)
        if isinstance(found, str):
            raise self._refusal_error()(f"{brief(t)} {found}")
        return rule.describe(t, parts, found, self)

    def _as_struct_layout(self, t: Type, vscale: int | None) -> StructLayout:
        held_as = lowered(t, self) if isinstance(t, Type) else t
        if not isinstance(held_as, TypeLayout | Refusal):
            require(held_as, StructType, "the struct")
            return self.struct_layout(held_as, vscale=vscale)
        found, whole = self.type_layout(t, vscale=vscale), self._measure(t)
        if isinstance(whole.struct_layout, StructLayout):
            return whole.struct_layout
        offsets = []
        for member in found.members:
            if not member.is_bit_field:
                offsets.append(member.offset_in_bits // 8)
        if found.category not in ("struct", "union") or len(offsets) < len(found.members):
            raise UnsupportedTypeError(
                f"{brief(t)} is not a list of fields at byte offsets; use type_layout()"
            )
        result = StructLayout(tuple(offsets), whole.alloc, found.align, found.holes)
        whole.struct_layout = result
        return result

    def _scale(self, t: Type, found: Measure, vscale: int | None) -> int:
        """What to multiply the type's sizes by, once they are known to have a value."""
        if vscale is None and _is_plain(found):
            return 1
        scale = 1
        if vscale is not None:
            check_range(as_integer(vscale, "vscale"), "vscale", 1, 2**32 - 1)
            scale = int(vscale) if found.is_scalable else 1
        elif found.is_scalable:
            raise UnsizedTypeError(
                f"the size of {brief(t)} is a multiple of vscale, which is known only at run "
                f"time{VSCALE_ADVICE}"
            )
        if found.alloc * scale >= TOO_MANY_BYTES:
            raise LimitError(f"{brief(t)} takes 2**64 bits or more, which LLVM cannot count")
        return scale

    def _distance(self, step: Step) -> int:
        outer, number, inner, draft, offset, stride = step
        if offset is not None:
            return offset + number * stride
        if draft is not None:
            return self._offset_in_draft(draft, number)
        if isinstance(outer, StructType):
            found = self._measure(outer)
            return found.offsets[number] * self._scale(outer, found, None if number else 1)
        if isinstance(outer, VectorType):
            stride = self._vector_stride(outer)
            if not stride:
                raise InvalidIndexError(
                    f"the elements of {brief(outer)} are not whole bytes, so they have no offsets"
                )
            return number * stride
        if number:
            self.alloc_size(inner)  # only to refuse a scalable one
        return number * self._element_stride(inner) if number else 0

    def _offset_in_draft(self, draft: Draft, index: int) -> int:
        spans = draft.progress.setdefault(self._key, {})
        for at in range(len(spans), index + 1):
            field = draft.types[at]
            end = spans[at - 1][1] if at else 0
            start = end if draft.packed else align_to(end, self.abi_align(field))
            if start >= TOO_MANY_BYTES:
                raise LimitError(f"field {at} starts past 2**64 bits, which LLVM cannot count")
            self.alloc_size(field)  # only to refuse a scalable one
            spans[at] = (start, start + self._measure(field).extent)
        return spans[index][0]

    # A subclass supplies these.

    def _from_parts(self, t: Type, parts: list[Measure]) -> Measure | str:
        """The measure of a built-in type whose parts have these, or why it has none."""
        raise NotImplementedError

    def _place_struct(self, parts: list[Measure], order: list[int] | None, pack: int) -> Measure:
        """As a struct of these parts. The arguments are those of `place`."""
        raise NotImplementedError

    def _from_explicit(self, t: Type, given: TypeLayout) -> Measure | Refusal:
        """The measure of a type that gave its own layout."""
        found = new_measure(min(given.size, TOO_MANY_BYTES), given.align, given.align)
        if given.llvm_type is not None:
            held = measure(given.llvm_type, self)
            if isinstance(held, Refusal):
                return held.within(t, 0)
            inner = held
            if inner.abi == found.abi:
                resize(found, inner.store, inner.abi, inner.preferred)
                found.extent, found.open_end = inner.extent, inner.open_end
            found.unused_bits = inner.unused_bits
        found.given, found.is_inhabited = given, given.is_inhabited
        _add_niche_and_end(found, given, self)
        return found

    def _accept(
        self, t: Type, rule: Rule, parts: list[Measure], found: Measure
    ) -> Measure | Refusal:
        """What a rule has measured, unless that breaks the layout's own rules."""
        return found

    def _for_hooks(self) -> Layout:
        """What a kind's `lower_for` is given. Its result serves all layouts with this key."""
        return self

    def _refusal_error(self) -> type[TypeStoreError]:
        return UnsizedTypeError

    def _element_stride(self, element: Type) -> int:
        return self.alloc_size(element, vscale=1)

    def _vector_stride(self, vector: VectorType) -> int:
        """The bytes from one element to the next; 0 if the elements are not whole bytes."""
        bits = bits_of(self._measure(vector.element))
        return 0 if bits % 8 else int(bits // 8)

    def _index_bits(self, address_space: int) -> int:
        return 64


def _load_values() -> None:
    global _pack_value, _unpack_value
    from typestore.values import packing, unpacking

    _pack_value, _unpack_value = packing.pack_value, unpacking.unpack_value


def _is_plain(found: Measure) -> bool:
    """Whether its sizes can be given as they are."""
    return not found.is_scalable and found.alloc < _LIMIT


def measure(t: Type, layout: Layout) -> Measure | Refusal:
    check_held(t)
    return _measure_final(t, layout, None) or _ask(t, layout)


def is_final(t: Type, layout: Layout) -> bool:
    """Whether it has a size that cannot change, and that takes no user's hook to find."""
    found = _measure_final(t, layout, None)
    return found is not None and _is_plain(found)


def _measure_final(root: Type, layout: Layout, way: list[Type] | None) -> Measure | None:
    """The usual case, in which every answer is final, so that none needs a question of its own.

    It gives up at a part whose size is missing or could change. It calls users' hooks only within
    a question, which then passes a list for the `way` from the root to the part at hand.
    """
    answers = answers_about(root, layout._key)
    lock = lock_of(answers.context)
    if is_held(lock):
        return _walk(root, layout, answers, way)
    with lock:
        return _walk(root, layout, answers, way)


def _walk(root: Type, layout: Layout, answers: Answers, way: list[Type] | None) -> Measure | None:
    known, pending = answers.final, [root]
    entered: set[Type] | None = None
    while pending:
        node = pending[-1]
        result = known.get(node)
        if result is None:
            if not has_lasting_body(node) and keying_of(node) != BY_FIELDS:
                return None
            rule, held_as = None, None
            if keying_of(node) != BY_FIELDS:
                types = stored_inline(node)
            elif (rule := RULES.get(type(node))) is not None:
                if not has_lasting_body(node):
                    return None
                types = rule.parts(node)
            else:
                held_as = final_step(node, layout, way is not None)
                if held_as is None:
                    return None
                types = (held_as,) if isinstance(held_as, Type) else ()
            parts, waiting = [], len(pending)
            for part in types:
                found = known.get(part)
                if type(found) is Measure:
                    parts.append(found)
                else:
                    pending.append(part)
            if len(pending) > waiting:
                # A type that comes up again with parts still unknown is one of those parts.
                entered = set() if entered is None else entered
                if node in entered or node in answers.provisional:
                    return None
                entered.add(node)
                if way is not None:
                    way.append(node)
                continue
            if way and way[-1] is node:
                way.pop()
            result = _from_measured(node, rule, held_as, parts, layout)
            if type(result) is Measure:
                answers.settle(node, result)
        if type(result) is not Measure:
            return None
        pending.pop()
    return result


def _ask(t: Type, layout: Layout) -> Measure | Refusal:
    try:
        return ask(answers_about(t, layout._key), t, _measure_parts_first, (t, layout))
    except NeedsItself:
        return refuse(t, HOLDS_ITSELF)


def _measure_or_raise(t: Type, layout: Layout, way: list[Type]) -> Measure:
    way.clear()  # A question that was too deep is run again.
    found = _measure_final(t, layout, way)
    if found is None:
        way.clear()
        answer = _ask(t, layout)
        if isinstance(answer, Refusal):
            raise as_error(answer, layout._refusal_error())
        return answer
    return found


def _measure_parts_first(t: Type, layout: Layout) -> Measure | Refusal:
    """The general case. Each part is a question, which notes what its answer depends on."""
    rule, held_as = RULES.get(type(t)), None
    if rule is not None:
        types = rule.parts(t)
    elif keying_of(t) == BY_FIELDS:
        held_as = lowered(t, layout)
        if isinstance(held_as, Refusal):
            return held_as
        types = (held_as,) if isinstance(held_as, Type) else ()
    else:
        types = stored_inline(t)
    parts = []
    for position, part in enumerate(types):
        found = _ask(part, layout)
        if isinstance(found, Refusal):
            return found.within(t, position if rule is None else rule.label(t, position))
        parts.append(found)
    return _from_measured(t, rule, held_as, parts, layout)


def _from_measured(
    t: Type, rule: Rule | None, held_as: object, parts: list[Measure], layout: Layout
) -> Measure | Refusal:
    """The last step of both ways. `held_as` is what the hook of a user's type gave."""
    if isinstance(held_as, Type):
        return parts[0]
    if rule is not None:
        result = _apply(rule, t, parts, layout)
    elif held_as is None:
        result = layout._from_parts(t, parts)
    else:
        result = layout._from_explicit(t, held_as)
    if type(result) is Measure:
        found = result
        found.owner = t
    return refuse(t, result) if isinstance(result, str) else result


def _apply(rule: Rule, t: Type, parts: list[Measure], layout: Layout) -> Measure | Refusal | str:
    for part in parts:
        if part.is_scalable:
            return "holds a scalable type, whose size is known only at run time"
    try:
        found = rule.measure(t, parts, layout)
        if found is None:
            return layout._from_explicit(t, rule.describe(t, parts, None, layout))
    except UnsizedTypeError as error:
        return from_error(error, t)
    return found if isinstance(found, str) else layout._accept(t, rule, parts, found)


def _add_niche_and_end(found: Measure, given: TypeLayout, layout: Layout) -> None:
    category, tag = given.category, given.tag
    if tag is not None:
        size = layout.store_size(tag.type)
        found.niche = niche_at(tag.offset_in_bits // 8, size, given.unused_values)
    elif category in ("integer", "boolean", "float", "pointer"):
        found.niche = niche_at(0, found.store, given.unused_values)
    elif category == "array" and given.element is not None:
        if given.count:
            element = layout._measure(given.element)
            found.niche = element.niche
            found.is_inhabited = found.is_inhabited and element.is_inhabited
        elif given.count is None:
            found.open_end = 1
    elif category in ("struct", "enum"):
        members, parts, offsets = given.all_members, [], []
        lender = None if given.niche_member is None else members[given.niche_member]
        for member in _alone(members):
            if lender is None or member is lender:
                parts.append(layout._measure(member.type))
                offsets.append(member.offset_in_bits // 8)
        found.niche = best_niche(parts, offsets, min(given.size, TOO_MANY_BYTES))
        if members and layout._measure(members[-1].type).open_end:
            found.open_end = 2


def _alone(members: Sequence[MemberLayout]) -> list[MemberLayout]:
    """The members that have whole bytes to themselves, by offset."""
    ordered = sorted([it for it in members if it.size_in_bits], key=_OFFSET)
    alone, reached = [], 0
    for at, it in enumerate(ordered, 1):
        start, end = it.offset_in_bits, it.offset_in_bits + it.size_in_bits
        is_shared = start < reached or (at < len(ordered) and ordered[at].offset_in_bits < end)
        if not (is_shared or it.is_bit_field):
            alone.append(it)
        reached = max(reached, end)
    return alone


def _describe_again(t: Type, layout: Layout) -> TypeLayout:
    """As a question, which must itself ask for the measure to depend on it."""
    return _describe_as(t, layout._measure(t), layout)


def _describe_as(t: Type, found: Measure, layout: Layout) -> TypeLayout:
    return _describe(found, layout, 1) if found.owner is t else layout.type_layout(found.owner)


def _describe(found: Measure, layout: Layout, scale: int) -> TypeLayout:
    if found.given is not None:
        return found.given._given_by(layout)
    t = found.owner
    rule = RULES.get(type(t))
    parts = []
    for part in stored_inline(t) if rule is None else rule.parts(t):
        parts.append(layout._measure(part))
    if rule is not None:
        described = rule.describe(t, parts, found, layout)
    else:
        stride = 0
        if isinstance(t, VectorType):
            stride = layout._vector_stride(t)
        elif parts and not isinstance(t, StructType):
            stride = layout._element_stride(t.children[0])
        described = describe_built_in(t, found, parts, stride, scale)
    described.__dict__["_describer"] = layout
    return described


def require_layout(layout: object) -> None:
    if not isinstance(layout, Layout):
        name = type(layout).__name__
        raise TypeError(f"the layout must be a DataLayout or a BufferLayout, not {name}")
