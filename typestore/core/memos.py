"""Remembers answers about types, even those that a later body would change.

A job that is asked about each struct in turn must not walk the whole graph each time, though most
graphs reach some struct that is only declared. So a memo notes what each answer rests on. The
context lists the structs that have changed since, and the memo forgets just what reaches those.
"""

from __future__ import annotations

from typestore.core.states import StructState
from typestore.core.traversal import postorder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping
    from typing import Any

    from typestore.core.types import Type
    from typestore.core.uniquer import Uniquer


class Memo:
    """One job's answers about one context's types. Its user holds that context's lock.

    It goes by `id`, so that it can be kept outside the context without keeping that alive.
    """

    __slots__ = ("_answers", "_changes_seen", "_dependents")

    def __init__(self, context: Uniquer) -> None:
        self._answers: dict[int, Any] = {}
        self._dependents: dict[int, list[int]] = {}
        self._changes_seen = len(context._changed)

    def __contains__(self, node: Type) -> bool:
        return id(node) in self._answers

    def __getitem__(self, node: Type) -> Any:
        return self._answers[id(node)]

    def keep(self, answers: Mapping[Type, Any], rests_on: Callable[[Type], Iterable[Type]]) -> None:
        """Each answer rests on the state of its own type, and on those that `rests_on` gives."""
        new = [node for node in answers if node not in self]
        for node in new:
            _await(node)
            for part in rests_on(node):
                _await(part)
                self._dependents.setdefault(id(part), []).append(id(node))
        self._answers.update({id(node): answers[node] for node in new})

    def refresh(self, context: Uniquer) -> None:
        """Forgets what no longer holds. An interrupt only leaves that for the next call."""
        if self._changes_seen < len(context._changed):
            changed = map(id, context._changed[self._changes_seen :])
            outdated = list(postorder(changed, lambda key: self._dependents.get(key, ())))
            for table in (self._answers, self._dependents):
                for key in outdated:
                    table.pop(key, None)
            self._changes_seen = len(context._changed)


def memo_for(context: Uniquer, job: object) -> Memo:
    """The job's memo, which lives in the context, refreshed."""
    memos: dict[object, Memo] = context._cache("memos")
    if job not in memos:
        memos[job] = Memo(context)
    memos[job].refresh(context)
    return memos[job]


def _await(node: Type) -> None:
    if getattr(node, "state", None) is StructState.DECLARED:
        node._context._awaited.add(node)
