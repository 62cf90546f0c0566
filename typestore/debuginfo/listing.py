"""The way to the debug nodes of a context that was loaded or linked, and not read from a text."""

from __future__ import annotations

from typestore.debuginfo.fields import TUPLE
from typestore.debuginfo.nodes import DebugNode
from typestore.engine.snapshot import Snapshot
from typestore.support.arguments import require
from typestore.types.context import Context


def nodes_of(ctx: Context) -> tuple[DebugNode, ...]:
    """Each debug node that the context holds, but for lists. The distinct ones come first."""
    require(ctx, Context, "the context")
    snapshot = Snapshot(ctx)
    nodes = (*snapshot.distinct, *snapshot.table)
    return tuple([it for it in nodes if isinstance(it, DebugNode) and it.kind != TUPLE])
