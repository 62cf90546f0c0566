"""What a user's type is held as. All calls of a kind's `lower()` and `lower_for()` are made here.

A type is lowered when an answer first needs it, and nothing that it merely points at is.
"""

from __future__ import annotations

from typing import Any, TypeAlias

from typestore.description.checking import Flaw, check_layout
from typestore.description.type_layout import TypeLayout
from typestore.engine.questions import (
    Answers,
    NeedsItself,
    Question,
    Scope,
    answers_about,
    ask,
    ask_locked,
    running,
)
from typestore.engine.states import BY_FIELDS
from typestore.engine.storage import key_children, keying_of, roles_of, shape_of
from typestore.engine.table import Table
from typestore.engine.uniquer import Uniquer
from typestore.errors import ContextMismatchError, InvalidTypeError, LimitError, UnsizedTypeError
from typestore.layout.measuring import RULES
from typestore.layout.refusals import (
    HOLDS_ITSELF,
    LAYOUT_ADVICE,
    Refusal,
    behind,
    from_error,
    refuse,
)
from typestore.types import roles
from typestore.types.checks import check_held
from typestore.types.paths import chain
from typestore.types.spelling import brief
from typestore.types.types import Type

Lowering: TypeAlias = Type | TypeLayout | Refusal

# The limits on a line of types of which each came from the lowering of the one before.
MAX_GENERATIONS = 100_000
MAX_KEY_TEXT = 4 * 2**20
# How deeply such a line may nest its own types in a key, as `Grow<T>` that holds `Grow<&T>` does.
MAX_NESTING = 10_000
# `kinds` adds the `lower_for` of its bases, which only calls `lower`.
INHERITED_HOOKS: list[object] = []
_INHERITED_HOOKS = INHERITED_HOOKS
_FIRST_LINE, _SECOND_LINE = (0, 0), (1, 0)
_WHEREVER_A_STRUCT_MAY = roles.VALUE & ~roles.POINTEE


def is_users(t: object) -> bool:
    return isinstance(t, Type) and keying_of(t) == BY_FIELDS


def step(t: Type, layout: Scope | None) -> Lowering:
    """What the kind's own hook gives, which may be another user's type."""
    if not asks_for_the_target(t):
        layout = None
    elif layout is None:
        return refuse(t, f"depends on the target{LAYOUT_ADVICE}")
    elif type(t) in RULES:
        by_rule: Lowering = layout._lowering_by_rule(t)  # type: ignore[attr-defined]
        return by_rule
    try:
        return ask(_hook_results(t, layout), t, _call_hook, (t, layout))
    except NeedsItself:
        return refuse(t, HOLDS_ITSELF)


def final_step(t: Type, layout: Scope, may_call: bool) -> Type | TypeLayout | None:
    """As `step`, for a user's type. None if it gives a refusal, or a result that could change.
    The caller holds the lock."""
    target = layout if asks_for_the_target(t) else None
    results = _hook_results(t, target)
    if not may_call:
        found = results.final.get(t)
    else:
        try:
            found = ask_locked(results, t, _call_hook, (t, target))
        except NeedsItself:
            return None
        if results.provisional and t in results.provisional:
            return None
    return None if type(found) is Refusal else found


def _hook_results(t: Type, layout: Scope | None) -> Answers:
    return answers_about(t, "lowerings" if layout is None else ("lowerings", layout._key))


def lowered(t: Type, layout: Scope | None) -> Lowering:
    """Follows the hooks to a built-in type or a `TypeLayout`."""
    if keying_of(t) != BY_FIELDS:
        return t
    found = step(t, layout)
    if not is_users(found):
        return found
    job = (_follow, None if layout is None else layout._key)
    try:
        return ask(answers_about(t, job), t, _follow, (t, found, layout))
    except NeedsItself:
        for question in _waiting(t):
            if question.rule is not _follow:
                return refuse(t, HOLDS_ITSELF)
            if question.key is t:
                break
        raise InvalidTypeError(f"the lowering of {brief(t)} never ends: it comes back") from None


def generation_of(t: Type) -> int:
    """For a rule: through how many lowerings the running call came to make the type, if it did."""
    lineage = running(t.context).call.lineage
    return 0 if lineage is None else int(lineage.line_of(t)[0])


def _follow(t: Type, following: Type, layout: Scope | None) -> Lowering:
    found = lowered(following, layout)
    return found.within(t) if isinstance(found, Refusal) else found


def asks_for_the_target(t: Type) -> bool:
    return type(t).lower_for not in _INHERITED_HOOKS  # type: ignore[attr-defined]


def _call_hook(t: Any, layout: Any) -> Lowering:
    check_held(t)
    context = t._context
    question = running(context)
    if question.call.lineage is None:
        question.call.lineage = _new_lineage(context)
    lineage = question.call.lineage
    outer = lineage.enter(t)
    try:
        made = t.lower() if layout is None else t.lower_for(layout._for_hooks())
        if layout is not None and isinstance(made, TypeLayout):
            check_layout(made, t, layout)
            made = made._frozen()
    except Flaw as flaw:
        raise InvalidTypeError(f"{_hook(t, layout)} returned a TypeLayout {flaw}") from None
    except Exception as error:
        if isinstance(error, UnsizedTypeError):
            return from_error(error, t)
        if (inner := behind(error, t)) is not None:
            return inner.within(t)
        if not getattr(error, "__notes__", None):  # The innermost note is the one that helps.
            error.add_note(f"raised by {_hook(t, layout)}")
        raise
    finally:
        lineage.switch_to(outer)
    if question.cycle_depth <= question.depth:  # It has caught the error, and made something up.
        return refuse(t, HOLDS_ITSELF)
    if made is None:
        return refuse(t, f"has no lowering: {type(t).__name__}.{_name(layout)} returns None")
    if layout is None or not isinstance(made, TypeLayout):
        _check_type(made, t, layout)
    lowering: Lowering = made
    return lowering


def _check_type(made: object, t: Type, layout: Scope | None) -> None:
    if not isinstance(made, Type):
        allowed = "a Type" if layout is None else "a Type, a TypeLayout"
        raise TypeError(
            f"{_hook(t, layout)} must return {allowed} or None, not {type(made).__name__}"
        )
    node = made
    if node._context is not t._context:
        raise ContextMismatchError(
            f"{_hook(t, layout)} returned {brief(made)} of another context; "
            "make it with self.context"
        )
    if made is t:
        raise InvalidTypeError(f"{_hook(t, layout)} never ends: it returns the type itself")
    if roles_of(node) & _WHEREVER_A_STRUCT_MAY != _WHEREVER_A_STRUCT_MAY:
        raise InvalidTypeError(
            f"{_hook(t, layout)} returned {brief(made)}, which cannot be a field or an "
            "element; use a pointer for a function, and an empty struct for void"
        )


class _Lineage:
    """For each type that a hook has made in this call, the number of lowerings that led to it,
    and the length of their keys. A lowering that never ends shows as a line that keeps growing."""

    __slots__ = ("_end", "_last_line", "_line", "_lines", "_mark", "_nesting", "_start", "_table")

    _table: Table
    # Both are None until the first types are listed.
    _lines: Any
    _nesting: Any
    # What the types from the mark on get. It is None outside every hook.
    _line: tuple[int, int] | None
    _mark: int
    # The types between two marks, which the last hook made, are not listed yet. Most never are.
    _start: int
    _end: int
    _last_line: tuple[int, int] | None

    def line_of(self, t: Type) -> tuple[int, int]:
        self._list()
        if self._lines is None:
            return _FIRST_LINE
        line: tuple[int, int] = self._lines.get(t, _FIRST_LINE)
        return line

    def enter(self, t: Type) -> tuple[int, int] | None:
        outer = self._line
        self.switch_to(outer)
        count, length = self.line_of(t)
        # The first few generations are the usual case, and cannot be the endless part.
        length += sum(map(len, shape_of(t)[2:])) if count > 2 else 0
        is_too_nested = count > 3 and self._nesting.get(t, 0) > MAX_NESTING
        if count > MAX_GENERATIONS or length > MAX_KEY_TEXT or is_too_nested:
            raise LimitError(
                f"the lowering of {_path(t)} does not end: it has gone through {count:,} types, "
                "each from the lowering of the one before"
            )
        self._line = (count + 1, length) if count else _SECOND_LINE
        return outer

    def switch_to(self, line: tuple[int, int] | None) -> None:
        mark = self._table.mark()
        if self._line is not None and mark > self._mark:
            self._list()
            self._start, self._end, self._last_line = self._mark, mark, self._line
        self._line, self._mark = line, mark

    def _list(self) -> None:
        line, self._last_line = self._last_line, None
        if line is not None:
            if self._lines is None:
                self._lines, self._nesting = {}, {}
            for node in self._table.since(self._start)[: self._end - self._start]:
                self._lines[node] = line
                if line[0] > 3:
                    below = [self._nesting.get(it, 0) for it in key_children(node)]
                    self._nesting[node] = 1 + max(below, default=0)


def _new_lineage(context: Uniquer) -> _Lineage:
    made = _Lineage.__new__(_Lineage)
    made._table, made._mark = context._table, 0
    made._line = made._last_line = made._lines = made._nesting = None
    return made


def _name(layout: Scope | None) -> str:
    return "lower()" if layout is None else "lower_for()"


def _hook(t: Type, layout: Scope | None) -> str:
    return f"the {_name(layout)} of {_path(t)}"


def _path(t: Type) -> str:
    """The types whose answers wait for this one, and the type."""
    asked: list[object] = []
    for question in reversed(_waiting(t)):
        # A question that measures many types has its stack as its last argument.
        last = question.arguments[-1] if question.arguments else None
        asked += question.arguments[:1]
        if type(last) is list:
            asked += [it[0] if type(it) is tuple else it for it in last]
    return chain(list(dict.fromkeys([it for it in (*asked, t) if isinstance(it, Type)])), brief)


def _waiting(t: Type) -> list[Question]:
    """The running question, the one that asked it, and so on."""
    found = [running(t.context)]
    while found[-1].asker is not None:
        found.append(found[-1].asker)
    return found
