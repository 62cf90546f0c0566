"""Finds what a context lets one build, but LLVM would refuse."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from typestore.core.checks import check_children
from typestore.core.collector import without_collections
from typestore.core.containment import contained, describe_cycle
from typestore.core.context import Context
from typestore.core.debug_nodes import Composite, DebugNode
from typestore.core.nodes import Node
from typestore.core.paths import chain
from typestore.core.roles import FIELD
from typestore.core.shapes import rebuild
from typestore.core.snapshot import Snapshot
from typestore.core.spelling import brief
from typestore.core.structs import is_identified
from typestore.core.traversal import cycles, shortest_cycle
from typestore.core.types import FunctionType, Type
from typestore.errors import TypeStoreError

_HOLDING_TAGS = {
    f"DW_TAG_{tag}"
    for tag in ("member", "inheritance", "typedef", "const_type", "volatile_type", "atomic_type")
}


@dataclass(frozen=True, slots=True)
class Problem:
    """One finding of `verify`, and the type that it is about."""

    message: str
    type: Node

    def __str__(self) -> str:
        return self.message


@without_collections
def verify(ctx: Context) -> list[Problem]:
    """The context's problems; none when all is well. Takes time linear in its size.

    It reports each group of structs or composites that hold each other by value, each function
    with a parameter that has no body, and any broken invariant of the tables.
    """
    snapshot = Snapshot(ctx)
    broken = list(_broken_invariants(ctx, snapshot))
    return broken or [
        *_self_holders(snapshot),
        *_bodiless_parameters(snapshot),
        *_self_holding_composites(snapshot),
    ]


def _self_holders(snapshot: Snapshot) -> Iterator[Problem]:
    structs: list[Type] = [*snapshot.structs]
    for group in cycles(structs, contained):
        struct = next(filter(is_identified, group))
        yield Problem(describe_cycle(struct, group), struct)


def _bodiless_parameters(snapshot: Snapshot) -> Iterator[Problem]:
    for node in snapshot.table:
        if isinstance(node, FunctionType):
            for position, param in enumerate(node.params):
                if is_identified(param) and param.is_opaque:
                    yield Problem(
                        f"parameter {position} of {brief(node)} is {brief(param)}, which has no "
                        "body; give it one, or pass a pointer",
                        node,
                    )


def _self_holding_composites(snapshot: Snapshot) -> Iterator[Problem]:
    for group in cycles(snapshot.distinct, _held_by_value):
        first = next((node for node in group if isinstance(node, Composite)), group[0])
        way = chain(shortest_cycle(first, group, _held_by_value), repr)
        yield Problem(f"{first!r} holds itself by value ({way}); use a pointer type", first)


def _held_by_value(node: DebugNode) -> list[DebugNode]:
    if node.tag not in _HOLDING_TAGS and not isinstance(node, Composite):
        return []
    fields = node._fields()
    if "DIFlagStaticMember" in str(fields.get("flags")):
        return []
    held = [*(node.elements if isinstance(node, Composite) else ()), fields.get("baseType")]
    return [part for part in held if isinstance(part, DebugNode)]


def _broken_invariants(context: Context, snapshot: Snapshot) -> Iterator[Problem]:
    listed = {*snapshot.structs, *snapshot.distinct}
    for node in snapshot.table:
        try:
            if not listed.issuperset(node._children):
                yield Problem(f"{brief(node)} has a child that no table holds", node)
            elif node in listed or rebuild(context, node._shape(), node._children) is not node:
                yield Problem(f"{brief(node)} is not the type that its key finds", node)
        except (TypeStoreError, TypeError) as error:
            yield Problem(f"{brief(node)} is invalid: {error}", node)
        listed.add(node)
    for struct in snapshot.structs:
        was = snapshot.then(struct)
        try:
            check_children(context, was._children, FIELD)
        except (TypeStoreError, TypeError) as error:
            yield Problem(f"{brief(struct)} is invalid: {error}", struct)
            continue
        if context._named.get(struct._name or "") is not struct or struct.context is not context:
            yield Problem(f"{brief(struct)} is not the struct that its name finds", struct)
        elif not listed.issuperset(was._children):
            yield Problem(f"{brief(struct)} has a field that no table holds", struct)
        elif was.is_opaque and (was._children or was._packed):
            yield Problem(f"{brief(struct)} has a body, but its state says otherwise", struct)
    for node, content in snapshot.distinct.items():
        if node.context is not context or not listed.issuperset(content.children):
            yield Problem(f"{node!r} has a child that no table holds", node)
