"""A *twin* is what stands for a node after a `link`, a `replace` or a `substitute`."""

from __future__ import annotations

from typing import Any

from typestore.engine.storage import key_children
from typestore.errors import InvalidTypeError
from typestore.types.copying import with_children
from typestore.types.spelling import brief
from typestore.types.transaction import StructTransaction


def twin_of(node: Any, twins: dict[Any, Any], transaction: StructTransaction) -> Any:
    """The node with this one's key, in which each child is its twin. A body is not copied."""
    children = [twins[child] for child in key_children(node)]
    return with_children(transaction.context, node, children, transaction)


def add_twins(roots: list[Any], twins: dict[Any, Any], transaction: StructTransaction) -> None:
    """Gives a twin to each root and to all that its key holds, down to the nodes that have one."""
    pending = roots[::-1]
    while pending:
        node = pending[-1]
        if node in twins:
            pending.pop()
            continue
        count, has_changed = len(pending), False
        for child in reversed(key_children(node)):
            twin = twins.get(child)
            if twin is None:
                pending.append(child)
            elif twin is not child:
                has_changed = True
        if len(pending) == count:
            try:
                twins[node] = twin_of(node, twins, transaction) if has_changed else node
            except InvalidTypeError as error:
                raise refusal_in(node, error) from None


def refusal_in(node: Any, error: InvalidTypeError) -> InvalidTypeError:
    return InvalidTypeError(f"after the replacement in {brief(node)}, {error}")
