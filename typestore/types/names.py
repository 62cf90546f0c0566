"""The names of identified structs: their sorted view, and the search for a free one."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import islice, takewhile
from typing import TYPE_CHECKING, Any

from typestore.engine.memos import Cache
from typestore.engine.uniquer import Uniquer, on_failure
from typestore.support.arguments import require
from typestore.types.spelling import number_of, numbered_name
from typestore.types.structs import StructType

if TYPE_CHECKING:
    from sortedcontainers import SortedList

# For each name, where the search for a free suffix ended. The key None is for unnamed structs.
USED_SUFFIXES: Cache[str | None, int] = Cache()
INITIALIZED_SUFFIXES: Cache[str | None, int] = Cache()


def first_free(name: str, is_taken: Callable[[str], bool], passed: dict[Any, int]) -> str:
    """The first of `name`, `name.1`, ... that is not taken.

    A taken name stays taken, so `passed` remembers where each search ended and the next one
    starts there. That makes a search take amortized constant time.
    """
    if not is_taken(name):
        return name
    suffix = passed.get(name, 1)
    while is_taken(f"{name}.{suffix}"):
        suffix += 1
    passed[name] = suffix
    return f"{name}.{suffix}"


def free_name(
    context: Uniquer, name: str, is_taken: Callable[[str], bool], suffixes: Cache[str | None, int]
) -> str:
    """As `first_free`, remembered in the context, whose lock the caller holds."""
    passed = suffixes.of(context)
    on_failure(context, partial(passed.__setitem__, name, passed.get(name, 1)))
    return first_free(name, is_taken, passed)


def free_name_for_a_copy(context: Uniquer, name: str, is_taken: Callable[[str], bool]) -> str:
    """An unused name. The copy of an unnamed struct is unnamed too, as LLVM needs."""
    if number_of(name) is None or not is_taken(name):
        return free_name(context, name, is_taken, USED_SUFFIXES)
    passed = USED_SUFFIXES.of(context)
    number = passed.get(None, 0)
    on_failure(context, partial(passed.__setitem__, None, number))
    while is_taken(numbered_name(number)):
        number += 1
    passed[None] = number
    return numbered_name(number)


def newest(named: dict[str, StructType], known: int) -> list[str]:
    """The names after the first `known`, newest first. The caller holds the context's lock."""
    return list(islice(reversed(named), len(named) - known))


class NameTable(Mapping[str, StructType]):
    """A read-only view of a context's identified structs, in the order of their names.

    Making a struct does not touch the order; it is brought up to date when somebody asks.
    An iterator lists the structs that existed when it was made.
    """

    __slots__ = ("_context", "_named", "_sorted")

    def __init__(self, context: Uniquer) -> None:
        self._context = context
        self._named: dict[str, StructType] = context._named
        self._sorted: SortedList[str] | None = None

    def __getitem__(self, name: str) -> StructType:
        return self._named[name]

    def __contains__(self, name: object) -> bool:
        return name in self._named

    def __len__(self) -> int:
        return len(self._named)

    def __iter__(self) -> Iterator[str]:
        with self._context._lock:
            return iter(list(self._in_order()))

    def with_prefix(self, prefix: str) -> Iterator[StructType]:
        """The structs whose names start with `prefix`, in order. Costs O(log n) and the matches."""
        require(prefix, str, "the prefix")
        with self._context._lock:
            names = takewhile(lambda name: name.startswith(prefix), self._in_order().irange(prefix))
            return iter([self._named[name] for name in names])

    def __repr__(self) -> str:
        return f"<{len(self):,} structs by name>"

    def __reduce__(self) -> tuple[object, ...]:
        return getattr, (self._context, "structs")

    def _in_order(self) -> SortedList[str]:
        from sortedcontainers import SortedList

        # Taken out while it changes, so that an interrupted update is thrown away.
        names, self._sorted = self._sorted or SortedList(), None
        names.update(newest(self._named, len(names)))
        self._sorted = names
        return names
