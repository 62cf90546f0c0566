"""Results that are kept in a context, so that they die with it. `questions.py` does the work."""

from __future__ import annotations

from collections.abc import Callable
from functools import update_wrapper
from typing import Generic, ParamSpec, TypeVar, cast

from typestore.engine.questions import Remembered
from typestore.engine.uniquer import Uniquer, remember

K = TypeVar("K")
P = ParamSpec("P")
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
                remember(ctx, answers, key, value)
            return answers[key]


def memoized(rule: Callable[P, V]) -> Callable[P, V]:
    """Remembers a function's results in the context of its first argument, which is a type.

    The other arguments must be hashable. A result that depended on a missing body is worked out
    again once that body is set. The function may call itself to any depth; it is then abandoned
    and run again, so it should only compute. If it needs its own result, it gets UnsizedTypeError.

    >>> from typestore import Context
    >>> @memoized
    ... def leaves(t):
    ...     return sum(map(leaves, t.children)) or 1
    >>> doubled = Context().i8
    >>> for _ in range(5000):
    ...     doubled = doubled.context.literal([doubled, doubled])
    >>> leaves(doubled) == 2**5000
    True
    """
    if not callable(rule):
        raise TypeError(f"memoized() takes a function, not {type(rule).__name__}")
    return cast("Callable[P, V]", update_wrapper(Remembered(rule), rule))
