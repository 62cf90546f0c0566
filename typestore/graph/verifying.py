"""Finds what a context lets one build, but LLVM would refuse."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from typestore.engine.questions import answers_about, atomically
from typestore.engine.registry import rebuild_as
from typestore.engine.snapshot import Snapshot
from typestore.engine.states import BY_CONTENT, BY_FIELDS, BY_NAME
from typestore.engine.storage import body_of, key_children, keying_of, shape_of
from typestore.engine.uniquer import family_of, lock_of
from typestore.errors import LimitError, TypeStoreError
from typestore.layout.measuring import RULES
from typestore.layout.sizedness import held_by_value
from typestore.support.traversal import children_of, cycles, postorder_outside
from typestore.types.checks import check_children, check_held
from typestore.types.containment import describe_cycle, to_blame
from typestore.types.context import Context
from typestore.types.node import Node, must_not_cycle_through, problems_of
from typestore.types.roles import FIELD
from typestore.types.spelling import brief
from typestore.types.transaction import transact
from typestore.types.types import Type


@dataclass(frozen=True, slots=True)
class Problem:
    """One finding of `verify`, and the type that it is about."""

    message: str
    type: Node

    def __str__(self) -> str:
        return self.message


def verify(ctx: Context | Node) -> list[Problem]:
    """The problems of a context, or of all that one type reaches; none when all is well.

    It reports each group of types or composites that hold each other by value, each function
    with a parameter that has no body, each `lower()` that fails, and for a context any broken
    invariant of its tables. It takes time linear in what it checks, and for a type it skips what
    an earlier call has found sound.
    """
    if isinstance(ctx, Node):
        check_held(ctx)
        with lock_of(ctx.context):
            return _problems_reached(ctx)
    if not isinstance(ctx, Context):
        raise TypeError(f"verify() takes a Context or a Type, not {type(ctx).__name__}")
    snapshot = Snapshot(ctx)
    broken = list(_broken_invariants(ctx, snapshot))
    lowerable = [node for node in snapshot.table if keying_of(node) == BY_FIELDS]
    return broken or [
        *_self_holders(snapshot.named + lowerable),
        *(Problem(message, node) for node in snapshot.table for message in problems_of(node)),
        *_self_holders(snapshot.distinct),
    ]


def _problems_reached(root: Node) -> list[Problem]:
    sound, finite = answers_about(root, _problems_reached), answers_about(root, _self_holders)
    nodes = list(postorder_outside(sound, [root], children_of))
    holders = [node for node in nodes if keying_of(node) != BY_CONTENT]
    holders.sort(key=keying_of)  # As for a context, a named struct takes the blame.
    problems = _self_holders(holders, finite, root)
    problems += [Problem(message, node) for node in nodes for message in problems_of(node)]

    def keep() -> None:
        """Reads it all again as a question, so that a body which is set later is noticed."""
        finite.keep(dict.fromkeys(postorder_outside(finite, holders, _held)))
        sound.keep(dict.fromkeys(postorder_outside(sound, [root], children_of)))

    if not problems:
        atomically(root.context, keep)
    return problems


def _held(node: Node) -> Sequence[Any]:
    if isinstance(node, Type) and keying_of(node) == BY_FIELDS:
        return held_by_value(node)
    return must_not_cycle_through(node)


def _endless(roots: list[Node], finite: Container[Node]) -> dict[Node, Problem | None]:
    """The types whose parts never end, such as a generic that holds a larger instance of itself.

    The first of each line has the problem. A root's parts are lowered in one call, since that is
    what the limits on lowering count in.
    """
    endless: dict[Node, Problem | None] = {}
    ending: set[Node] = set()
    way: dict[Node, None] = {}

    def parts(node: Node) -> Sequence[Any]:
        way[node] = None
        if node in endless or node in finite:
            return ()
        try:
            return transact(node.context, lambda it: it.call_out(partial(_held, node)))
        except LimitError:
            raise
        except Exception:  # `_self_holders` meets it again.
            return ()

    def lower_all(root: Node) -> list[Node]:
        way.clear()
        met = []
        for node in postorder_outside(ending, [root], parts):
            del way[node]
            met.append(node)
        return met

    for root in roots:
        if keying_of(root) == BY_FIELDS and root not in ending and root not in endless:
            try:
                ending.update(atomically(root.context, lower_all, (root,)))
            except LimitError as error:
                endless.update(way)
                endless[root] = _failure(root, error)
    return endless


def _failure(node: Node, error: Exception) -> Problem:
    return Problem(f"{brief(node)} cannot be lowered: {error}", node)


def _self_holders(
    roots: list[Node], finite: Container[Node] = (), asked: Node | None = None
) -> list[Problem]:
    endless = _endless(roots, finite)
    failures = {node: problem for node, problem in endless.items() if problem is not None}

    def is_a_lowering(node: Node) -> bool:
        return type(node) in RULES and body_of(node) is None

    def parts(node: Node) -> Sequence[Any]:
        try:
            return () if node in finite or node in endless else _held(node)
        except Exception as error:  # A user's `lower()` may raise anything.
            failures[node] = _failure(node, error)
            return ()

    blamed = [
        (to_blame(sorted(group, key=lambda it: (is_a_lowering(it), it is not asked))), group)
        for group in cycles(roots, parts)
    ]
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
