"""Finds a type's measure from those of its parts, and its `TypeLayout` from its measure.

There are two ways, with one last step. When every part's answer is final, nothing can fail halfway
or go stale, so a plain loop does the work. Otherwise each part is a question of the engine.
"""

from __future__ import annotations

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from typestore.description.type_layout import MemberLayout, TypeLayout
from typestore.engine.locking import CountingLock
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
    TypeStoreError,
    UnsizedTypeError,
)
from typestore.layout.built_in import describe_built_in
from typestore.layout.lowering import Lowering, final_step, lowered
from typestore.layout.measures import Measure
from typestore.layout.measuring import (
    RULES,
    TOO_MANY_BYTES,
    Rule,
    best_niche,
    bits_of,
    new_measure,
    niche_at,
    resize,
)
from typestore.layout.refusals import (
    HOLDS_ITSELF,
    Refusal,
    as_error,
    from_error,
    refuse,
)
from typestore.support.arguments import require
from typestore.types.checks import check_held
from typestore.types.spelling import brief
from typestore.types.structs import StructType, stored_inline
from typestore.types.types import Type, VectorType

_LIMIT = TOO_MANY_BYTES
_LOW_STACK = 8
_OFFSET = attrgetter("offset_in_bits")


class Measurer(Scope):
    """The part of a layout that finds its answers. `Layout` adds the questions that users ask."""

    __slots__ = ("_descriptions_key", "_plans_key", "_text")

    _text: str
    # Measures are kept under `_key`, their `TypeLayout`s and their plans for values under these.
    _descriptions_key: str
    _plans_key: str

    def _measure(self, t: Type) -> Measure:
        if not isinstance(t, Type):
            require(t, Type, "the type")
        node = t
        found = answers_about(node, self._key).final.get(node)
        if type(found) is Measure:
            return found
        check_held(node)
        return self._measure_new(node)

    def _measure_new(self, t: Type) -> Measure:
        if keying_of(t) != BY_FIELDS or type(t) in RULES:
            found = _measure_final(t, self)
            if found is not None:
                return found
        # A refusal is then a failed call, which changes nothing.
        return atomically(t._context, _measure_or_raise, (t, self, []))

    def _describe(self, t: Type, scale: int) -> TypeLayout:
        """The type is known to have a size. `scale` is `vscale`, if that size needs it."""
        if scale != 1:
            return atomically(t._context, _new_description, (t, self, scale))
        answers = answers_about(t, self._descriptions_key)
        described: TypeLayout | None = answers.final.get(t)
        if described is None or answers.context._transaction is not None:
            with lock_of(answers.context):
                described = _describe_final(t, self, answers)
        if described is None:
            return ask(answers, t, _new_description, (t, self, 1))
        return described

    def _set_key(self, text: str, key: str) -> None:
        self._text, self._key = text, key
        self._descriptions_key, self._plans_key = "descriptions for " + key, "plans for " + key

    def _lowering_by_rule(self, t: Type) -> Lowering:
        found = measure(t, self)
        if isinstance(found, Refusal):
            return found
        return self._describe(t, 1)

    def _by_rule(self, t: Type, rule: Rule) -> TypeLayout:
        """What the `lower_for` of a kind with a rule returns. The type may be of a subclass."""
        parts = [self._measure(it) for it in rule.parts(t)]
        found = rule.measure(t, parts, self)
        if isinstance(found, str):
            raise self._refusal_error()(f"{brief(t)} {found}")
        return rule.describe(t, parts, found, self)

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
        found.is_from_layout, found.is_inhabited = True, given.is_inhabited
        _add_niche_and_end(found, given, self)
        return found

    def _accept(
        self, t: Type, rule: Rule, parts: list[Measure], found: Measure
    ) -> Measure | Refusal:
        """What a rule has measured, unless that breaks the layout's own rules."""
        return found

    def _for_hooks(self) -> Any:
        """What a kind's `lower_for` is given. Its result serves all layouts with this key."""
        return self

    def _refusal_error(self) -> type[TypeStoreError]:
        return UnsizedTypeError

    def _element_stride(self, element: Type) -> int:
        return self._measure(element).alloc

    def _vector_stride(self, vector: VectorType) -> int:
        """The bytes from one element to the next; 0 if the elements are not whole bytes."""
        bits = bits_of(self._measure(vector.element))
        return 0 if bits % 8 else int(bits // 8)


def is_plain(found: Measure) -> bool:
    """Whether its sizes can be given as they are."""
    return not found.is_scalable and found.alloc < _LIMIT


def measure(t: Type, layout: Measurer) -> Measure | Refusal:
    check_held(t)
    return _measure_final(t, layout) or _ask(t, layout)


def is_final(t: Type, layout: Measurer) -> bool:
    """Whether it has a size that cannot change, and that takes no user's hook to find."""
    found = _measure_final(t, layout)
    return found is not None and is_plain(found)


def _measure_final(root: Type, layout: Measurer) -> Measure | None:
    answers = answers_about(root, layout._key)
    lock = lock_of(answers.context)
    if isinstance(lock, CountingLock):  # Then this is compiled, and no signal comes before `try`.
        counting = lock
        counting.acquire()
        try:
            return _walk(root, layout, answers, None)
        finally:
            counting.release()
    with lock:
        return _walk(root, layout, answers, None)


def _walk(
    root: Type, layout: Measurer, answers: Answers, stack: list[Any] | None
) -> Measure | None:
    """The usual case, in which every answer is final, so that none needs a question of its own.

    It gives up at a part whose size is missing or could change. It calls users' hooks only within
    a question, which then lends it a `stack`, so that a message can give the way to the hook.
    """
    known = answers.final
    # A type that waits for what it is held as stands here alone. One that waits for a part stands
    # with all that is known of it so far.
    waiting = [] if stack is None else stack
    entered: set[Type] | None = None
    types: tuple[Type, ...]
    parts: list[Measure]
    node, result = root, known.get(root)
    while result is None or (waiting and type(result) is Measure):
        if result is None:
            # A type that holds itself makes the stack grow without end; a low one needs no check.
            if len(waiting) > _LOW_STACK:
                entered = set() if entered is None else entered
                if node in entered:
                    return None
                entered.add(node)
            if answers.provisional and node in answers.provisional:
                return None
            rule, held_as = RULES.get(type(node)) if keying_of(node) == BY_FIELDS else None, None
            if keying_of(node) == BY_FIELDS and rule is None:
                held_as = final_step(node, layout, stack is not None)
                if held_as is None:
                    return None
                if isinstance(held_as, Type):
                    waiting.append(node)
                    node, result = held_as, known.get(held_as)
                    continue
                types = ()
            elif has_lasting_body(node):
                types = stored_inline(node) if rule is None else rule.parts(node)
            else:
                return None
            parts = []
        elif type(waiting[-1]) is tuple:
            node, rule, held_as, types, parts = waiting.pop()
            parts.append(result)
        else:
            answers.settle(waiting.pop(), result)
            continue
        while len(parts) < len(types):
            result = known.get(types[len(parts)])
            if type(result) is not Measure:
                waiting.append((node, rule, held_as, types, parts))
                node = types[len(parts)]
                break
            parts.append(result)
        else:
            result = _from_measured(node, rule, held_as, parts, layout)
            if type(result) is Measure:
                answers.settle(node, result)
    return result if type(result) is Measure else None


def _ask(t: Type, layout: Measurer) -> Measure | Refusal:
    try:
        return ask(answers_about(t, layout._key), t, _measure_parts_first, (t, layout))
    except NeedsItself:
        return refuse(t, HOLDS_ITSELF)


def _measure_or_raise(t: Type, layout: Measurer, stack: list[Any]) -> Measure:
    if stack:  # A question that was too deep is run again.
        stack.clear()
    found = _walk(t, layout, answers_about(t, layout._key), stack)
    if found is None:
        stack.clear()
        answer = _ask(t, layout)
        if isinstance(answer, Refusal):
            raise as_error(answer, layout._refusal_error())
        return answer
    return found


def _measure_parts_first(t: Type, layout: Measurer) -> Measure | Refusal:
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
    t: Type, rule: Rule | None, held_as: Any, parts: list[Measure], layout: Measurer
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
    return refuse(t, result) if isinstance(result, str) else result


def _apply(rule: Rule, t: Type, parts: list[Measure], layout: Measurer) -> Measure | Refusal | str:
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


def _add_niche_and_end(found: Measure, given: TypeLayout, layout: Measurer) -> None:
    category, tag = given.category, given.tag
    if tag is not None:
        size = layout._measure(tag.type).store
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


def _describe_final(t: Type, layout: Measurer, answers: Answers) -> TypeLayout | None:
    """None if only a question can note what it depends on. A named struct may get more names."""
    described: TypeLayout | None = answers.final.get(t)
    if described is not None or t not in answers_about(t, layout._key).final:
        return described
    if keying_of(t) != BY_FIELDS or type(t) in RULES:
        described = None if keying_of(t) == BY_NAME else _new_description(t, layout, 1)
    else:
        held_as = final_step(t, layout, False)
        if isinstance(held_as, TypeLayout):
            described = held_as._given_by(layout)  # type: ignore[arg-type]
        elif held_as is not None and (keying_of(held_as) != BY_FIELDS or type(held_as) in RULES):
            described = _describe_final(held_as, layout, answers)
    if described is not None:
        answers.settle(t, described)
    return described


def _new_description(t: Type, layout: Measurer, scale: int) -> TypeLayout:
    found, rule = layout._measure(t), RULES.get(type(t))
    if rule is None and keying_of(t) == BY_FIELDS:
        held_as = lowered(t, layout)
        if isinstance(held_as, TypeLayout):
            return held_as._given_by(layout)  # type: ignore[arg-type]
        assert isinstance(held_as, Type)
        layout._measure(held_as)
        return layout._describe(held_as, scale)
    parts = []
    for part in stored_inline(t) if rule is None else rule.parts(t):
        parts.append(layout._measure(part))
    if rule is not None:
        own = rule.measure(t, parts, layout) if found.is_from_layout else found
        described = rule.describe(t, parts, own, layout)
    else:
        stride = 0
        if isinstance(t, VectorType):
            stride = layout._vector_stride(t)
        elif parts and not isinstance(t, StructType):
            stride = layout._element_stride(t.children[0])
        described = describe_built_in(t, found, parts, stride, scale)
    described.__dict__["_describer"] = layout
    return described
