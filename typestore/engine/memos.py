"""Answers about a context's nodes. They are kept in the context, so they die with it.

A `Cache` holds answers that stay true. A `Memo` holds answers that a later body can change: it
notes which nodes each answer depends on, and when one of those gets its body the context forgets
just the answers that reach it. Without that, a job that is asked about each struct in turn would
walk the whole graph each time, since most graphs reach some struct that is only declared.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, Generic, TypeVar

from typestore.engine.states import DECLARED
from typestore.engine.storage import Storage
from typestore.engine.uniquer import Uniquer, has_user_kinds, on_failure

K = TypeVar("K")
N = TypeVar("N", bound=Storage)
V = TypeVar("V")


class Cache(Generic[K, V]):
    """A dict for each context, which is freed with that context even if it holds its types.

    >>> from typestore import Context
    >>> names: Cache[object, str] = Cache()
    >>> ctx = Context()
    >>> names.of(ctx)[ctx.i8] = "byte"
    >>> names.of(ctx), names.of(Context())
    ({<IntegerType i8>: 'byte'}, {})
    """

    __slots__ = ()

    def of(self, ctx: Uniquer) -> dict[K, V]:
        """The context's dict. It is the same one each time."""
        try:
            return ctx._caches[self]
        except KeyError:
            return ctx._caches.setdefault(self, {})
        except AttributeError:
            raise TypeError(f"the context must be a Context, not {type(ctx).__name__}") from None

    def keep(self, ctx: Uniquer, key: K, value: V) -> V:
        """As `of(ctx).setdefault`, for an answer that holds types. It is dropped again if it was
        found inside a `verify`, a `lower` or a read that then fails, and takes those types back.
        """
        answers = self.of(ctx)
        with ctx._lock:
            if key not in answers:
                on_failure(ctx, partial(answers.pop, key, None))
            return answers.setdefault(key, value)


class Memo(Generic[N, V]):
    """One job's answers about nodes. Memos of one name share them."""

    __slots__ = ("name",)

    def __init__(self, name: str) -> None:
        self.name = name

    def of(self, context: Uniquer) -> dict[N, V]:
        """The answers that still hold. One lookup needs no lock, but more than one do."""
        return answers_of(context, self.name)

    def keep(
        self, context: Uniquer, answers: Mapping[N, V], depends_on: Callable[[N], Iterable[N]]
    ) -> None:
        """Adds answers. Each depends on its node and on others. The caller holds the lock."""
        known, dependents = self.of(context), context._dependents
        new = {node: answer for node, answer in answers.items() if node not in known}
        for node in new:
            if node._state == DECLARED:
                dependents.setdefault(node, [])
            for part in depends_on(node):
                dependents.setdefault(part, []).append(node)
        # An answer that is found inside a transaction may depend on what that is still planning.
        on_failure(context, partial(_take_back, known, new))
        known.update(new)


def _take_back(known: dict[Any, Any], new: dict[Any, Any]) -> None:
    for node in new:
        known.pop(node, None)


def answers_of(context: Uniquer, name: str) -> dict[Any, Any]:
    answers = context._caches.get(name)
    if answers is None:
        with context._lock:
            context._memos.append({})
            return context._caches.setdefault(name, context._memos[-1])
    return answers


def answers_about(node: Storage, name: str) -> dict[Any, Any]:
    """As `answers_of`, for the node's context."""
    return answers_of(node._context, name)


def can_change(context: Uniquer) -> bool:
    """Whether an answer that depends only on bodies which are set could still be forgotten.

    If not, such an answer may go straight into a memo's dict, which is quicker than `keep`.
    """
    return context._transaction is not None or has_user_kinds(context)
