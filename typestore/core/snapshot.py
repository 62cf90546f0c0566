"""All that a context holds at one moment, to be read at leisure while other threads go on."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from typestore.core.checks import require
from typestore.core.context import Context
from typestore.core.states import DECLARED
from typestore.core.structs import StructType, new_struct

if TYPE_CHECKING:
    from typestore.core.debug_nodes import DebugNode
    from typestore.core.nodes import Shape


class Content(NamedTuple):
    shape: Shape
    children: tuple[DebugNode, ...]
    is_complete: bool


class Snapshot:
    """`structs` go by name and `distinct` by identity. `table` has the rest, children first."""

    def __init__(self, context: Context) -> None:
        require(context, Context, "the context")
        with context._lock:
            self.structs = list(context._named.values())
            self.table: list[Any] = list(context._table.copy().values())
            self.distinct = {
                node: Content(*node._content(), node._is_complete) for node in context._distinct
            }
            # Only a declared struct can still change.
            self._stand_ins = {
                struct: new_struct(context, struct._name, (), False, struct._state)
                for struct in self.structs
                if struct._state == DECLARED
            }

    def then(self, struct: StructType) -> StructType:
        """Where to read the state and body that the struct had."""
        return self._stand_ins.get(struct, struct)
