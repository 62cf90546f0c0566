"""Finds what a context lets one build, but LLVM would refuse."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from typestore.engine.registry import rebuild_as
from typestore.engine.snapshot import Snapshot
from typestore.engine.states import BY_FIELDS, BY_NAME
from typestore.engine.storage import key_children, keying_of, shape_of
from typestore.engine.uniquer import family_of
from typestore.errors import TypeStoreError
from typestore.layout.sizedness import held_by_value
from typestore.support.arguments import require
from typestore.support.traversal import cycles
from typestore.types.checks import check_children
from typestore.types.containment import describe_cycle, to_blame
from typestore.types.context import Context
from typestore.types.node import Node, must_not_cycle_through, problems_of
from typestore.types.roles import FIELD
from typestore.types.spelling import brief
from typestore.types.types import Type


@dataclass(frozen=True, slots=True)
class Problem:
    """One finding of `verify`, and the type that it is about."""

    message: str
    type: Node

    def __str__(self) -> str:
        return self.message


def verify(ctx: Context) -> list[Problem]:
    """The context's problems; none when all is well. Takes time linear in its size.

    It reports each group of types or composites that hold each other by value, each function
    with a parameter that has no body, each `lower()` that fails, and any broken invariant of the
    tables.
    """
    require(ctx, Context, "the context")
    snapshot = Snapshot(ctx)
    broken = list(_broken_invariants(ctx, snapshot))
    lowerable = [node for node in snapshot.table if keying_of(node) == BY_FIELDS]
    return broken or [
        *_self_holders(snapshot.named + lowerable),
        *(Problem(message, node) for node in snapshot.table for message in problems_of(node)),
        *_self_holders(snapshot.distinct),
    ]


def _self_holders(roots: list[Node]) -> list[Problem]:
    failures: dict[Node, Problem] = {}

    def parts(node: Node) -> Sequence[Any]:
        try:
            if isinstance(node, Type) and keying_of(node) == BY_FIELDS:
                return held_by_value(node)
            return must_not_cycle_through(node)
        except Exception as error:  # A user's `lower()` may raise anything.
            failures[node] = Problem(f"{brief(node)} cannot be lowered: {error}", node)
            return ()

    blamed = [(to_blame(group), group) for group in cycles(roots, parts)]
    found = [Problem(describe_cycle(node, group, parts), node) for node, group in blamed]
    return [*found, *failures.values()]


def _broken_invariants(context: Context, snapshot: Snapshot) -> Iterator[Problem]:
    listed = {*snapshot.named, *snapshot.distinct}
    for node in snapshot.table:
        key = key_children(node)
        try:
            if not listed.issuperset(key):
                yield Problem(f"{brief(node)} has a child that no table holds", node)
            elif (
                node in listed
                or rebuild_as(type(node), context, shape_of(node), key, None) is not node
            ):
                yield Problem(f"{brief(node)} is not the type that its key finds", node)
        except (TypeStoreError, TypeError) as error:
            yield Problem(f"{brief(node)} is invalid: {error}", node)
        listed.add(node)
    named = family_of(context, BY_NAME)
    for struct in snapshot.named:
        body = snapshot.body_of(struct).children
        try:
            check_children(context, body, FIELD)
        except (TypeStoreError, TypeError) as error:
            yield Problem(f"{brief(struct)} is invalid: {error}", struct)
            continue
        if struct.context is not context or named.get(struct.name) != struct:
            yield Problem(f"{brief(struct)} is not the struct that its name finds", struct)
        elif not listed.issuperset(body):
            yield Problem(f"{brief(struct)} has a field that no table holds", struct)
    for node in snapshot.distinct + snapshot.with_bodies:
        if node.context is not context or not listed.issuperset(snapshot.body_of(node).children):
            yield Problem(f"{brief(node)} has a child that no table holds", node)
