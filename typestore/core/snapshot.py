"""All that a context holds at one moment, to be read at leisure while other threads go on."""

from __future__ import annotations

from typing import Any

from typestore.core.checks import require
from typestore.core.context import Context
from typestore.core.structs import StructState, StructType, new_struct

_DECLARED = StructState.DECLARED.value


class Snapshot:
    """`structs` are the identified ones, and `table` all other nodes, children first."""

    def __init__(self, context: Context) -> None:
        require(context, Context, "the context")
        with context._lock:
            self.structs = list(context._named.values())
            self.table: list[Any] = list(context._table.copy().values())
            # Only a declared struct can still change.
            self._stand_ins = {
                struct: new_struct(context, struct._name, (), False, struct._state)
                for struct in self.structs
                if struct._state == _DECLARED
            }

    def then(self, struct: StructType) -> StructType:
        """Where to read the state and body that the struct had."""
        return self._stand_ins.get(struct, struct)
