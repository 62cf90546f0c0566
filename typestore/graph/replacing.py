"""Substitution in a graph of types, through named structs too."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from types import MappingProxyType

from typestore.core.checks import as_roots, require
from typestore.core.collector import without_collections
from typestore.core.shapes import rebuild
from typestore.core.spelling import brief
from typestore.core.structs import StructType, is_identified
from typestore.core.transaction import Transaction, transact
from typestore.core.traversal import children_of, postorder, reaching
from typestore.core.types import Type
from typestore.errors import InvalidTypeError
from typestore.graph.walking import walk


@without_collections
def replace(roots: Iterable[Type], mapping: Mapping[Type, Type]) -> Mapping[Type, Type]:
    """Maps each type that the roots reach to that type with all keys replaced at once.

    A named struct that would change gets one fresh twin. The old one stays as it is, and so does
    all that reaches no key. The values of `mapping` are taken as they are.
    """
    require(mapping, Mapping, "the mapping")
    starts, replacements = as_roots(roots, Type), dict(mapping)
    for node in (*replacements, *replacements.values()):
        require(node, Type, "each key and value of the mapping")
    as_roots([*starts[:1], *replacements, *replacements.values()], Type)
    if not starts:
        return MappingProxyType({})
    return MappingProxyType(transact(starts[0].context, lambda it: _plan(it, starts, replacements)))


def _plan(
    transaction: Transaction, roots: list[Type], replacements: dict[Type, Type]
) -> dict[Type, Type]:
    result = {node: replacements.get(node, node) for node in walk(*roots)}
    affected = _reaching_a_change(result, replacements)
    twins: dict[StructType, StructType] = {}
    for node in result:
        if node in affected and is_identified(node):
            result[node] = twins[node] = transaction.fresh(node._name or "")

    def unbuilt_children(node: Type) -> list[Type]:
        return [child for child in node._children if child in affected and child not in twins]

    unbuilt = [node for node in result if node in affected and node not in twins]
    try:
        for node in postorder(unbuilt, unbuilt_children):
            children = [result[child] for child in node._children]
            result[node] = rebuild(transaction.context, node._shape(), children)
        for node, twin in twins.items():
            body = [result[child] for child in node._children]
            transaction.set_body(twin, body, node._packed, node._field_names)
    except InvalidTypeError as error:
        raise InvalidTypeError(f"after the replacement in {brief(node)}, {error}") from None
    return result


def _reaching_a_change(result: dict[Type, Type], replacements: dict[Type, Type]) -> set[Type]:
    """The types that are not keys, and reach a key that changes without passing another key."""
    changed = [node for node, new in result.items() if new is not node]
    others = [node for node in result if node not in replacements]
    return reaching(changed, others, children_of).difference(changed)
