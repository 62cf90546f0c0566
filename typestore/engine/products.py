"""Objects that a job has made for nodes, such as ctypes classes.

Unlike answers, they refer to each other in cycles and are completed in place. So the job says
which uses which, and when one is out of date. The rest is as for answers: one goes with those that
it uses, and with a transaction that has made or changed it and then fails.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from functools import partial
from itertools import count
from operator import attrgetter
from typing import Any

from typestore.engine.uniquer import Uniquer, forget


class Products:
    """One job's objects in one context. Use it within a transaction."""

    def __init__(self, context: Uniquer) -> None:
        self.context = context
        self.by_key: dict[Hashable, _Product] = {}
        self.tables: list[dict[Any, Any]] = []
        self._numbers = count()

    def table(self) -> dict[Any, Any]:
        """A new dict, which loses a key when that is discarded."""
        self.tables.append({})
        return self.tables[-1]

    def change(self, key: Hashable) -> None:
        """Call this before what a table holds for the key is made or changed."""
        self.context._transaction.undo.append(partial(self.discard, key))
        self._product(key)

    def use(self, user: Hashable, parts: Iterable[Hashable]) -> None:
        product, dependents = self._product(user), self.context._dependents
        sources = [self.by_key.get(it) or self._product(it) for it in parts]
        product.sources.update(sources)
        for source in sources:
            dependents.setdefault(source, set()).add(product)

    def users(self, key: Hashable) -> list[Any]:
        """The keys of those that use it, oldest first."""
        users = self.context._dependents.get(self.by_key.get(key), ())
        return [it.key for it in sorted(users, key=attrgetter("number"))]

    def discard(self, key: Hashable) -> None:
        """Drops it, and all that use it, directly or through others."""
        product = self.by_key.get(key)
        if product is not None:
            self.context._dependents.setdefault(product, set())
            forget(self.context, [product])

    def _product(self, key: Hashable) -> _Product:
        product = self.by_key.get(key)
        if product is None:
            product = self.by_key[key] = _Product(self, key, next(self._numbers))
        return product


class _Product:
    """Its place among the context's dependents, beside the questions."""

    __slots__ = ("key", "number", "owner", "sources")

    def __init__(self, owner: Products, key: Hashable, number: int) -> None:
        self.owner, self.key, self.number = owner, key, number
        self.sources: set[_Product] = set()

    def outdate(self, changed: set[object]) -> None:
        owner = self.owner
        for table in owner.tables:
            table.pop(self.key, None)
        for source in self.sources:
            owner.context._dependents.get(source, set()).discard(self)
        owner.by_key.pop(self.key, None)
