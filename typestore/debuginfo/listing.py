"""The way to the debug nodes of a context that was loaded or linked, and not read from a text."""

from __future__ import annotations

from typestore.core.context import Context
from typestore.core.debug_fields import TUPLE
from typestore.core.debug_nodes import DebugNode
from typestore.core.snapshot import Snapshot


def nodes_of(ctx: Context) -> tuple[DebugNode, ...]:
    """Each debug node that the context holds, but for lists. The distinct ones come first."""
    snapshot = Snapshot(ctx)
    nodes = (*snapshot.distinct, *snapshot.table)
    return tuple([it for it in nodes if isinstance(it, DebugNode) and it.kind != TUPLE])
