"""Puts nodes in the place of others: `substitute` in keys alone, `replace` through bodies too."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from types import MappingProxyType
from typing import Any, TypeVar, overload

from typestore.engine.states import BY_CONTENT, BY_IDENTITY, BY_NAME
from typestore.engine.storage import body_of, give_body, key_children, keying_of, shape_of
from typestore.errors import InvalidTypeError, RedefinitionError
from typestore.graph.twins import checked_mapping, refusal_in, twin_of, twins_of
from typestore.support.arguments import require
from typestore.support.traversal import children_of, postorder, reaching
from typestore.types.checks import as_roots, check_held
from typestore.types.node import Node
from typestore.types.spelling import brief
from typestore.types.structs import StructType, field_names_of
from typestore.types.transaction import StructTransaction, transact
from typestore.types.types import Type

# A mapping's type of key has to match exactly, so `dict[IntegerType, ...]` needs a variable.
T = TypeVar("T", bound=Type)
N = TypeVar("N", bound=Node)


@overload
def replace(roots: Iterable[Type], mapping: Mapping[T, Type]) -> Mapping[Type, Type]: ...
@overload
def replace(roots: Iterable[Node], mapping: Mapping[N, Node]) -> Mapping[Any, Any]: ...
def replace(roots: Iterable[Node], mapping: Mapping[Any, Node]) -> Mapping[Any, Any]:
    """Maps each node that the roots reach to that node with all keys of `mapping` replaced at once.

    A named struct or a distinct debug node that would change gets one fresh twin. The old one
    stays as it is, and so does all that reaches no key. The values are taken as they are.

    >>> from typestore import Context
    >>> ctx = Context()
    >>> pair = ctx.literal([ctx.i32, ctx.array(ctx.i32, 2)])
    >>> replace([pair], {ctx.i32: ctx.i64})[pair]
    <StructType { i64, [2 x i64] }>
    """
    require(mapping, Mapping, "the mapping")
    starts, replacements = as_roots(roots, Node), dict(mapping)
    _check_mapping(replacements, starts[:1])
    if not starts:
        return MappingProxyType({})
    return MappingProxyType(transact(starts[0].context, partial(_plan, starts, replacements)))


def substitute(t: Type, mapping: Mapping[T, Type] | Callable[[Type], Type | None]) -> Type:
    """`t` with all keys of `mapping` replaced at once, wherever they stand in its spelling.

    It enters no body, so a named struct stays as it is, and an `Identified` type whose key changes
    gives the type with the new key, which may have no body. The values are taken as they are.

    In place of a mapping, a function gives a type's replacement, or None to look inside it. It is
    called once for each type, from the outside in and from left to right.

    >>> from typestore import Context
    >>> ctx = Context()
    >>> substitute(ctx.literal([ctx.i32, ctx.define("S", [ctx.i32])]), {ctx.i32: ctx.i64})
    <StructType { i64, %S }>
    >>> substitute(ctx.array(ctx.f32, 2), lambda it: None if it.children else ctx.i8)
    <ArrayType [2 x i8]>
    """
    if not isinstance(t, Type):
        require(t, Type, "the type")
    root = t
    check_held(root)
    if callable(mapping) and not isinstance(mapping, Mapping):
        twins = twins_of((root,), None, mapping, None)
    else:
        pairs: dict[Any, Type] = checked_mapping(mapping, root)
        if not key_children(root):  # Most fields of a generic struct hold no other type.
            return pairs.get(root, root)
        twins = twins_of((root,), pairs, None, None)
    result: Type = twins.get(root)
    return result


def _check_mapping(replacements: dict[Any, Any], roots: list[Any]) -> None:
    for old, new in replacements.items():
        require(old, Node, "each key of the mapping")
        require(new, Type if isinstance(old, Type) else Node, "each value of the mapping")
        if isinstance(new, Type) and not isinstance(old, Type):
            raise TypeError(f"{old!r} cannot be replaced by a Type")
    as_roots([*roots, *replacements, *replacements.values()], Node)


def _plan(
    roots: list[Node], replacements: dict[Node, Node], transaction: StructTransaction
) -> dict[Node, Node]:
    result = {node: replacements.get(node, node) for node in postorder(roots, children_of)}
    affected = _reaching_a_change(result, replacements)
    in_order = [node for node in result if node in affected]
    twins = {node: it for node, it in result.items() if node not in affected}
    # Names are given out in the order of the walk.
    for node in in_order:
        if keying_of(node) == BY_NAME:
            twins[node] = transaction.fresh(shape_of(node)[1])
        elif keying_of(node) == BY_IDENTITY:
            twins[node] = twin_of(node, twins, transaction)
    made = twins_of(tuple(in_order), twins, None, transaction)
    for node in in_order:
        result[node] = made.get(node)
    for node in in_order:
        if keying_of(node) != BY_CONTENT:
            try:
                _replace_in_body(node, result, affected, transaction)
            except InvalidTypeError as error:
                raise refusal_in(node, error) from None
    return result


def _replace_in_body(
    node: Node, result: dict[Node, Any], affected: set[Node], transaction: StructTransaction
) -> None:
    twin = result[node]
    if isinstance(node, StructType):
        struct = node
        fields = [result[it] for it in struct.body]
        transaction.set_body(twin, fields, struct.is_packed, field_names_of(struct))
        return
    body = body_of(node)
    if body is None or give_body(transaction, twin, body, [result[it] for it in body.children]):
        return
    if twin is node:
        raise RedefinitionError(
            f"the replacement would change the body of {brief(node)} but not its key, and a body "
            "is set once; put the replaced type in its key, or replace it too"
        )
    reached = postorder([node], children_of)
    copied = [it for it in reached if keying_of(it) == BY_NAME and it in affected]
    cause = "".join(
        [
            f"; its body reaches {brief(it)}, of which each replacement makes a new copy, so "
            "keep the result of the first one, or make that struct an Identified kind"
            for it in copied[:1]
        ]
    )
    raise RedefinitionError(
        f"the replacement turns {brief(node)} into {brief(twin)}, which already has another body "
        f"or is marked opaque{cause}"
    )


def _reaching_a_change(result: dict[Node, Node], replacements: dict[Node, Node]) -> set[Node]:
    """The nodes that are not keys, and reach a key that changes without passing another key."""
    changed = [node for node, new in result.items() if new is not node]
    others = [node for node in result if node not in replacements]
    return reaching(changed, others, children_of).difference(changed)
