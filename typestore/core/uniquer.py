"""The engine: the tables that make each type once.

**The invariant.** Within a context, two types with the same key are the same object. Children
are uniqued before their parents, so a key needs only the *identities* of the children: to hash
or compare it never looks further down, however large the type. Everything else follows. Equality
is `is`, a hash is an address, and a type of a billion leaves takes a few dozen objects.

**Two kinds of key.** Most types are keyed by all of their content, and live in `_table`. Such a
key cannot describe a cycle, since a child must exist before its parent. An identified struct is
keyed by its name alone, lives in `_named`, and gets its body later. Every cycle runs through one.
Debug nodes divide in the same way, and `_distinct` lists those that are keyed by identity.

**A hit does no work.** A maker looks its key up first, and checks its arguments only on a miss:
whatever is in a table was valid when it went in.

**Threads.** Lookups take no lock. Threads that miss on one key each build a candidate, and
`dict.setdefault` lets exactly one in. Names and bodies change under `_lock`, because a read or a
link must be able to plan many such changes and then make them all (see `transaction.py`).

**Order.** A dict keeps the order of insertion, so `_table` lists children before parents.
"""

from __future__ import annotations

from typestore.core.locking import new_lock
from typestore.core.nodes import Node

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self, TypeVar

    from typestore.core.debug_nodes import DebugNode
    from typestore.core.structs import StructType

    N = TypeVar("N", bound=Node)


class Uniquer:
    """Owns nodes. It knows how to keep them unique, and nothing of what they mean."""

    __slots__ = (
        "__weakref__",
        "_awaited",
        "_caches",
        "_changed",
        "_distinct",
        "_lock",
        "_named",
        "_table",
    )

    def __init__(self) -> None:
        if getattr(self, "_table", None) is not None:
            raise TypeError("a context is set up once; make a new one instead")
        self._table: dict[object, Any] = {}
        self._named: dict[str, StructType] = {}
        self._distinct: dict[DebugNode, None] = {}
        self._lock = new_lock()
        self._caches: dict[object, dict[Any, Any]] = {}
        # For answers that a later body can change: see `memos.py`.
        self._awaited: set[Node] = set()
        self._changed: list[Node] = []

    def _intern(self, key: object, candidate: N, children: tuple[Node, ...]) -> N:
        """Completes a candidate and offers it. Returns it, or the one that got there first."""
        owner: Any = self
        candidate._context = owner
        candidate._children = children
        winner: N = self._table.setdefault(key, candidate)
        return winner

    def _cache(self, purpose: object) -> dict[Any, Any]:
        """A dict for answers about this context's nodes. Kept here, it dies with the context."""
        cache = self._caches.get(purpose)
        return self._caches.setdefault(purpose, {}) if cache is None else cache

    def _before_initializing(self, struct: Node) -> None:
        """Tells the memos, if an answer rests on this struct's having no body."""
        if struct in self._awaited:
            self._changed.append(struct)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self
