"""The nodes of a context at one moment, to be read while other threads go on changing it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from typestore.engine.states import BY_CONTENT, BY_FIELDS, BY_IDENTITY, BY_NAME, DECLARED
from typestore.engine.storage import Body, Storage, key_children, state_of
from typestore.engine.uniquer import Uniquer, family_of, has_user_kinds, keyed_by_table
from typestore.errors import TypeStoreError
from typestore.support.traversal import children_of, postorder


class Snapshot:
    """All of a context's nodes, or those that some roots reach.

    `named` and `distinct` have no children in their keys. `table` has the others, each after the
    children of its key. `with_bodies` lists those in `table` that can have a body.
    """

    def __init__(self, owner: Uniquer, roots: Sequence[Storage] | None = None) -> None:
        with owner._lock:
            if roots is None:
                self._take_all(owner)
            else:
                self._take_reached(roots)
            self.with_bodies: list[Any] = []
            if has_user_kinds(owner):
                keyed = [node for node in self.table if node._keying == BY_FIELDS]
                self.with_bodies = [node for node in keyed if node._body() is not None]
            # Only a declared node can still change.
            self._declared: dict[Storage, Any] = {}
            for nodes in (self.named, self.distinct, self.with_bodies):
                self._note_declared(nodes)

    def state_of(self, node: Storage) -> int:
        """The state that the node had. One that is not in the snapshot is read as it is now."""
        return DECLARED if node in self._declared else state_of(node)

    def body_of(self, node: Storage) -> Body:
        body: Body = self._declared.get(node) or node._body()  # type: ignore[assignment]
        return body

    def _take_all(self, owner: Uniquer) -> None:
        if owner._transaction is not None and not owner._transaction.is_between_calls:
            raise TypeStoreError(
                "a context cannot be saved, verified or linked from while a call that changes it "
                "is under way, as it is inside verify(), lower() or a signal handler; "
                "do this after that call has returned"
            )
        self.named: list[Any] = list(family_of(owner, BY_NAME).values())
        self.distinct: list[Any] = list(family_of(owner, BY_IDENTITY))
        self.table: list[Any] = keyed_by_table(owner)

    def _take_reached(self, roots: Sequence[Storage]) -> None:
        reached = list(postorder(postorder(roots, children_of), key_children))
        self.named = [node for node in reached if node._keying == BY_NAME]
        self.distinct = [node for node in reached if node._keying == BY_IDENTITY]
        self.table = [node for node in reached if node._keying in (BY_CONTENT, BY_FIELDS)]

    def _note_declared(self, nodes: list[Any]) -> None:
        for node in nodes:
            if node._state == DECLARED:
                self._declared[node] = node._body()
