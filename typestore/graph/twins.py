"""A *twin* is what stands for a node after a `link`, a `replace` or a `substitute`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from typestore.engine.states import BY_FIELDS
from typestore.engine.storage import key_children, keying_of
from typestore.engine.transaction import Transaction, run
from typestore.errors import InvalidTypeError
from typestore.support.arguments import require
from typestore.support.identity import IdentityMap
from typestore.types.checks import as_roots
from typestore.types.copying import with_children
from typestore.types.spelling import brief
from typestore.types.transaction import StructTransaction
from typestore.types.types import Type

# Stands for a twin that is still to be made.
_TO_MAKE = object()


def twin_of(node: Any, twins: dict[Any, Any], transaction: StructTransaction) -> Any:
    """The node with this one's key, in which each child is its twin. A body is not copied."""
    children = [twins[child] for child in key_children(node)]
    return with_children(transaction.context, node, children, transaction)


def twins_of(
    roots: tuple[Any, ...],
    given: dict[Any, Any] | None,
    replacement: Callable[[Any], Any] | None,
    transaction: Transaction | None,
) -> IdentityMap:
    """The twins of the roots and of all in their keys. It enters no node whose twin is `given`,
    or else comes from `replacement`. With no transaction, it opens one if it needs one."""
    twins = IdentityMap.__new__(IdentityMap)
    # The nodes whose twins are to be made, children first.
    nodes: list[Any] | None = None
    # The node whose children are being visited, the next of them, and the same for those outside.
    parent, at, has_changed = None, 0, False
    outer: Any = None
    children = roots
    while at < len(children) or outer is not None:
        if at == len(children):
            twins.put(parent, _TO_MAKE if has_changed else parent)
            if has_changed:
                nodes = [] if nodes is None else nodes
                nodes.append(parent)
            parent, children, at, had_changed, outer = outer
            has_changed = has_changed or had_changed
            continue
        node = children[at]
        at += 1
        twin = twins.get(node)
        if twin is None:
            twin = _asked(replacement, node) if given is None else given.get(node)
            if twin is None:
                twin, inside = node, key_children(node)
                if inside:
                    outer = (parent, children, at, has_changed, outer)
                    parent, children, at, has_changed = node, inside, 0, False
                    continue
            twins.put(node, twin)
        has_changed = has_changed or twin is not node
    if nodes is not None:
        make_twins(nodes, twins, None, transaction)
    return twins


def make_twins(
    nodes: list[Any],
    twins: IdentityMap,
    aliases: dict[Any, Any] | None,
    transaction: Transaction | None,
) -> None:
    """Makes all or none. The nodes come children first, and one with an alias shares its twin."""
    if transaction is None and _could_fail_halfway(nodes):
        making = _Making.__new__(_Making)
        making.set_up(nodes[0]._context)
        making.nodes, making.twins, making.aliases = nodes, twins, aliases
        run(making, _make)
        return
    context: Any = nodes[0]._context if transaction is None else transaction.owner
    for node in nodes:
        if aliases is not None and aliases.get(node, node) is not node:
            twins.put(node, twins.get(aliases[node]))
            continue
        children = []
        for child in key_children(node):
            children.append(twins.get(child))
        try:
            twins.put(node, with_children(context, node, children, transaction))
        except InvalidTypeError as error:
            raise refusal_in(node, error) from None


def _could_fail_halfway(nodes: list[Any]) -> bool:
    """A failure must drop users' types, but no others, and the last step undoes itself."""
    for node in nodes:
        if keying_of(node) == BY_FIELDS:
            return node is not nodes[-1]
    return False


class _Making(Transaction):
    """A transaction with the arguments of `make_twins`."""

    nodes: list[Any]
    twins: IdentityMap
    aliases: dict[Any, Any] | None


def _make(making: _Making) -> None:
    make_twins(making.nodes, making.twins, making.aliases, making)


def checked_mapping(mapping: Any, t: Type) -> dict[Any, Any]:
    """As a dict, whose keys and values must be types of `t`'s context."""
    if type(mapping) is not dict:
        require(mapping, Mapping, "the mapping")
    pairs: dict[Any, Any] = mapping if type(mapping) is dict else dict(mapping)
    for old, new in pairs.items():
        check_beside(t, old, "each key of the mapping")
        check_beside(t, new, "each value of the mapping")
    return pairs


def check_beside(t: Type, other: Any, place: str) -> None:
    """Raises unless `other` is a type that `t`'s context holds."""
    if not _is_beside(t, other):
        require(other, Type, place)
        as_roots([t, other], Type)


def _asked(replacement: Any, old: Any) -> Any:
    new = replacement(old)
    if new is not None and not _is_beside(old, new):
        check_beside(old, new, f"the replacement of {brief(old)}, unless it is None,")
    return new


def _is_beside(t: Type, other: Any) -> bool:
    if not isinstance(other, Type):
        return False
    node = other
    return node._context is t._context and node._roles != 0


def refusal_in(node: Any, error: InvalidTypeError) -> InvalidTypeError:
    return InvalidTypeError(f"after the replacement in {brief(node)}, {error}")
