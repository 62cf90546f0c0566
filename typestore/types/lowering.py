"""The LLVM type that a user's type is held as. All calls of a kind's `lower()` are made here.

To lower one type is to lower all that it reaches, children first, and then all that the results
reach. Children go first so that a `lower()` which asks for the size of its element finds that
answer ready, and a chain of any depth needs no recursion. The results are followed so that a
lowering which never ends is found, and undone, in one transaction.
"""

from __future__ import annotations

from functools import partial
from typing import Any, TypeVar

from typestore.engine.memos import Cache, Memo
from typestore.engine.states import BY_FIELDS, DECLARED
from typestore.engine.storage import state_of
from typestore.engine.transaction import Transaction, run
from typestore.errors import ContextMismatchError, InvalidTypeError, LimitError
from typestore.types import roles
from typestore.types.node import Node
from typestore.types.spelling import brief

N = TypeVar("N", bound=Node)

# The limits on a line of types of which each came from the `lower()` of the one before.
MAX_STEPS = 100_000
MAX_KEY_TEXT = 4 * 2**20

# What each type's own `lower()` gave, or the type itself for None. A `lower()` may read any body
# that its type reaches, so the answer depends on all of those. Built-in types on the way are
# listed too, as themselves.
_STEP: Memo[Node, Node] = Memo("one step of lowering")
_END: Memo[Node, Any] = Memo("end of lowering")
# The errors of parts during the outermost call, so that none is lowered twice by it.
_FAILURES: Cache[Node | None, Exception | None] = Cache()
_WHEREVER_A_STRUCT_MAY = roles.VALUE & ~roles.POINTEE


def lowered(node: N) -> N:
    """Follows `lower()` to a built-in type, or to a user's type whose `lower()` gives None."""
    if node._keying != BY_FIELDS:
        return node
    context = node._context
    with context._lock:
        found: N | None = _END.of(context).get(node)
        if found is not None:
            return found
        failures = _FAILURES.of(context)
        is_outermost = not failures
        try:
            failures[None] = None
            end: N = run(Transaction(context), partial(_joining, node))
        finally:
            if is_outermost:
                failures.clear()
    return end


def _joining(start: Node, transaction: Transaction) -> Any:
    """Each `lower()` gets a transaction of its own, which is to be part of this one."""
    return transaction.call_out(partial(_follow, start))


def _follow(start: Node) -> Any:
    context = start._context
    ends = _END.of(context)
    way: dict[Node, Node] = {}
    node = start
    while node._keying == BY_FIELDS and node not in ends and way.get(node) is not node:
        if node in way:
            raise InvalidTypeError(
                f"the lowering of {brief(start)} never ends: it comes back to {brief(node)}"
            )
        way[node] = _step(node)
        node = way[node]
    end = ends.get(node, node)
    _END.keep(context, dict.fromkeys(way, end), lambda it: (way[it],))
    return end


def _step(root: Node) -> Node:
    context = root._context
    steps, failures = _STEP.of(context), _FAILURES.of(context)
    if root in steps:
        return steps[root]
    result: Node = root
    entered: set[Node] = set()
    # Each node with the number of lowerings that led to it, and the length of their keys.
    pending: list[tuple[Node, int, int, bool]] = [(root, 0, 0, False)]
    while pending:
        node, count, length, has_children_done = pending.pop()
        if node in steps or node in failures:
            continue
        if not has_children_done:
            if node not in entered:
                entered.add(node)
                pending.append((node, count, length, True))
                pending += [(child, count, length, False) for child in node.children]
        elif node._keying != BY_FIELDS:
            _STEP.keep(context, {node: node}, lambda it: it.children)
        elif count or node is root or state_of(node) != DECLARED:
            length += sum(map(len, node._shape()[2:])) if count else 0
            if count > MAX_STEPS or length > MAX_KEY_TEXT:
                raise LimitError(
                    f"the lowering of {brief(root)} does not end: it has gone through "
                    f"{count - 1:,} types, each from the lower() of the one before, "
                    f"to {brief(node)}"
                )
            try:
                made = run(Transaction(context), partial(_call_lower, node))
            except Exception as error:
                failures[node] = error
            else:
                result = made if node is root else result
                _STEP.keep(context, {node: made}, lambda it: it.children)
                pending.append((made, count + 1, length, False))
    failure = failures.get(root)
    if failure is not None:
        raise failure
    return steps.get(root, result)


def _call_lower(node: Node, transaction: Transaction) -> Node:
    try:
        made = transaction.call_out(node._lower)
    except Exception as error:
        if not getattr(error, "__notes__", None):  # The innermost note is the one that helps.
            error.add_note(f"raised by the lower() of {brief(node)}")
        raise
    if made is None:
        return node
    if not isinstance(made, Node) or made._roles == roles.DEBUG_FIELD:
        raise TypeError(
            f"the lower() of {brief(node)} must return a Type or None, not {type(made).__name__}"
        )
    if made._context is not node._context:
        raise ContextMismatchError(
            f"the lower() of {brief(node)} returned {brief(made)} of another context; "
            "make it with self.context"
        )
    if made is node:
        raise InvalidTypeError(f"the lowering of {brief(node)} never ends: it returns itself")
    if made._roles & _WHEREVER_A_STRUCT_MAY != _WHEREVER_A_STRUCT_MAY:
        raise InvalidTypeError(
            f"the lower() of {brief(node)} returned {brief(made)}, which cannot be a field or an "
            "element; use a pointer for a function, and an empty struct for void"
        )
    return made
