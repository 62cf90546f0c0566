"""A *twin* is what stands for a node after a `link`, a `replace` or a `substitute`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from typestore.engine.storage import key_children
from typestore.errors import InvalidTypeError
from typestore.support.arguments import require
from typestore.types.checks import as_roots
from typestore.types.copying import with_children
from typestore.types.spelling import brief
from typestore.types.transaction import StructTransaction
from typestore.types.types import Type

# On a stack, this lies above a node whose children are being visited.
_RETURN = object()


def twin_of(node: Any, twins: dict[Any, Any], transaction: StructTransaction) -> Any:
    """The node with this one's key, in which each child is its twin. A body is not copied."""
    children = [twins[child] for child in key_children(node)]
    return with_children(transaction.context, node, children, transaction)


def changing(
    roots: list[Any], twins: dict[Any, Any], replacement: Callable[[Any], Any] | None = None
) -> list[Any]:
    """The nodes in the roots' keys that need a new twin, children first. All others get theirs.

    It enters no node that has a twin, or for which `replacement` gives one.
    """
    found = []
    pending = roots[::-1]
    while pending:
        node = pending.pop()
        if node is _RETURN:
            node = pending.pop()
            if has_new_child(node, twins):
                twins[node] = None
                found.append(node)
        elif node not in twins:
            twin = None if replacement is None else replacement(node)
            if twin is not None:
                _check_replacement(node, twin)
                twins[node] = twin
                continue
            twins[node], children = node, key_children(node)
            if children:
                pending.append(node)
                pending.append(_RETURN)
                for child in reversed(children):
                    pending.append(child)
    return found


def has_new_child(node: Any, twins: dict[Any, Any]) -> bool:
    for child in key_children(node):  # noqa: SIM110, since a generator is slow to start
        if twins[child] is not child:
            return True
    return False


def add_twins(nodes: list[Any], twins: dict[Any, Any], transaction: StructTransaction) -> None:
    """For the nodes that `changing` gave."""
    for node in nodes:
        add_twin(node, twins, transaction)


def add_twin(node: Any, twins: dict[Any, Any], transaction: StructTransaction) -> None:
    try:
        twins[node] = twin_of(node, twins, transaction)
    except InvalidTypeError as error:
        raise refusal_in(node, error) from None


def checked_copy(mapping: Any, t: Type) -> dict[Any, Any]:
    """A dict of the mapping, whose keys and values must be types of `t`'s context."""
    if type(mapping) is not dict:
        require(mapping, Mapping, "the mapping")
    copy = dict(mapping)
    for old, new in copy.items():
        check_beside(t, old, "each key of the mapping")
        check_beside(t, new, "each value of the mapping")
    return copy


def check_beside(t: Type, other: Any, place: str) -> None:
    """Raises unless `other` is a type that `t`'s context holds."""
    if not _is_beside(t, other):
        require(other, Type, place)
        as_roots([t, other], Type)


def _check_replacement(old: Any, new: Any) -> None:
    if not _is_beside(old, new):
        check_beside(old, new, f"the replacement of {brief(old)}, unless it is None,")


def _is_beside(t: Type, other: Any) -> bool:
    if not isinstance(other, Type):
        return False
    node = other
    return node._context is t._context and node._roles != 0


def refusal_in(node: Any, error: InvalidTypeError) -> InvalidTypeError:
    return InvalidTypeError(f"after the replacement in {brief(node)}, {error}")
