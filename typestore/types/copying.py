"""The one way to make a node again with other children, for a kind of ours or a user's."""

from __future__ import annotations

from typing import Any

from typestore.engine.registry import rebuild_as
from typestore.engine.states import BY_CONTENT, BY_FIELDS
from typestore.engine.storage import Storage, roles_of
from typestore.engine.transaction import Transaction
from typestore.engine.uniquer import get_like
from typestore.types.context import Context
from typestore.types.types import Type


def with_children(
    context: Context, node: Storage, children: list[Any], transaction: Transaction | None
) -> Any:
    """The node that has the key of one from any context, but these children. No body is copied."""
    if node._keying == BY_FIELDS:
        users_type: Any = node
        return users_type.__with_types__(context, node, children, transaction)
    if node._keying == BY_CONTENT and _are_as_valid(context, node, children):
        return get_like(context, node, children)
    return rebuild_as(type(node), context, node._shape(), children, transaction)


def _are_as_valid(context: Context, node: Storage, children: list[Any]) -> bool:
    """Whether the new children need no check, since they may stand wherever the old ones may."""
    if not isinstance(node, Type):
        return node._context is not context  # A debug node asks more of a child than its roles.
    for at in range(len(children)):
        if roles_of(node._children[at]) & ~roles_of(children[at]):
            return False
    return True
