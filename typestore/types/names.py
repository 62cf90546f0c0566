"""A sorted view of the names of identified structs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, takewhile
from typing import TYPE_CHECKING, Any

from typestore.engine.states import BY_NAME
from typestore.engine.transaction import joinable
from typestore.engine.uniquer import Uniquer
from typestore.support.arguments import require
from typestore.types.structs import StructType

if TYPE_CHECKING:
    from sortedcontainers import SortedList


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
        found = self._named.get(name) or self._unpublished(name)
        if found is None:
            raise KeyError(name)
        return found

    def __contains__(self, name: object) -> bool:
        return name in self._named or self._unpublished(name) is not None

    def __len__(self) -> int:
        return len(self._named) + sum(map(len, self._all_unpublished()))

    def __iter__(self) -> Iterator[str]:
        with self._context._lock:
            return iter(self._with_unpublished(self._in_order(), ""))

    def with_prefix(self, prefix: str) -> Iterator[StructType]:
        """The structs whose names start with `prefix`, in order. Costs O(log n) and the matches."""
        require(prefix, str, "the prefix")
        with self._context._lock:
            names = takewhile(lambda name: name.startswith(prefix), self._in_order().irange(prefix))
            return iter([self[name] for name in self._with_unpublished(names, prefix)])

    def __repr__(self) -> str:
        return f"<{len(self):,} structs by name>"

    def __reduce__(self) -> tuple[object, ...]:
        return getattr, (self._context, "structs")

    def _all_unpublished(self) -> list[dict[Any, StructType]]:
        """Inside a transaction, its own code sees the names that it has made."""
        transaction = joinable(self._context)
        return [] if transaction is None else transaction.shared_with_caller(BY_NAME)

    def _unpublished(self, name: object) -> StructType | None:
        for structs in self._all_unpublished():
            if name in structs:
                return structs[name]
        return None

    def _with_unpublished(self, ordered: Iterable[str], prefix: str) -> list[str]:
        more = [name for it in self._all_unpublished() for name in it if name.startswith(prefix)]
        return sorted([*ordered, *more]) if more else list(ordered)

    def _in_order(self) -> SortedList[str]:
        from sortedcontainers import SortedList

        # Taken out while it changes, so that an interrupted update is thrown away.
        names, self._sorted = self._sorted or SortedList(), None
        names.update(newest(self._named, len(names)))
        self._sorted = names
        return names
