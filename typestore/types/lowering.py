"""The LLVM type that a user's type is held as. All calls of a kind's `lower()` are made here.

To lower one type is to lower all that it reaches, children first, and then all that the results
reach. Children go first so that a `lower()` which asks for the size of its element finds that
answer ready, and a chain of any depth needs no recursion. The results are followed so that a
lowering which never ends is found, and undone, in one transaction.

On a cycle some child is not ready, and a `lower()` that asks about it starts an inner walk. That
walk passes over each type that reaches a running `lower()`, whose result such a type may need.
"""

from __future__ import annotations

from functools import partial
from typing import Any, TypeVar

from typestore.engine.memos import Cache, Memo
from typestore.engine.states import BY_FIELDS, DECLARED
from typestore.engine.storage import state_of
from typestore.engine.transaction import Transaction, run
from typestore.errors import ContextMismatchError, InvalidTypeError, LimitError, UnsizedTypeError
from typestore.support.traversal import children_of
from typestore.types import roles
from typestore.types.node import Node
from typestore.types.spelling import brief

N = TypeVar("N", bound=Node)

# The limits on a line of types of which each came from the `lower()` of the one before.
MAX_STEPS = 100_000
MAX_KEY_TEXT = 4 * 2**20
# The limit on calls of `lower()` inside each other. Each takes about 20 of Python's frames.
MAX_NESTING = 32

# What each type's own `lower()` gave: the type itself for None, or the text of an UnsizedTypeError.
# A `lower()` may read any body that its type reaches, so the answer depends on all of those.
# Built-in types on the way are listed too, as themselves.
_STEP: Memo[Node, Node | str] = Memo("one step of lowering")
_END: Memo[Node, Any] = Memo("end of lowering")
# What an inner walk has passed over, with how far each had come toward the first two limits.
_PASSED: Memo[Node, tuple[int, int]] = Memo("passed over in lowering")
# The types whose `lower()` is running, and whether each has asked for its own result.
_RUNNING: Cache[Node, bool] = Cache()
# Other errors during the outermost call, so that no type is lowered twice by it.
_FAILURES: Cache[Node, Exception] = Cache()
_WHEREVER_A_STRUCT_MAY = roles.VALUE & ~roles.POINTEE


class _NestingError(LimitError):
    """Unlike other errors, this one may go away once more types have been lowered."""


def lowered(node: N) -> N:
    """Follows `lower()` to a built-in type, or to a user's type whose `lower()` gives None."""
    if node._keying != BY_FIELDS:
        return node
    context = node._context
    with context._lock:
        end: N | str | None = _END.of(context).get(node)
        if end is None:
            is_outermost = not _RUNNING.of(context)
            try:
                end = run(Transaction(context), partial(_joining, node))
            finally:
                if is_outermost:
                    _RUNNING.of(context).clear()
                    _FAILURES.of(context).clear()
    if isinstance(end, str):
        raise UnsizedTypeError(end)
    assert end is not None
    return end


def _joining(start: Node, transaction: Transaction) -> Any:
    """Each `lower()` gets a transaction of its own, which is to be part of this one."""
    return transaction.call_out(partial(_follow, start))


def _follow(start: Node) -> Any:
    context = start._context
    ends = _END.of(context)
    way: dict[Node, Any] = {}
    node: Any = start
    while _is_users(node) and node not in ends and way.get(node) is not node:
        if node in way:
            raise InvalidTypeError(
                f"the lowering of {brief(start)} never ends: it comes back to {brief(node)}"
            )
        way[node] = _step(node)
        node = way[node]
    end = ends.get(node, node)
    _END.keep(context, dict.fromkeys(way, end), lambda it: [*filter(_is_node, [way[it]])])
    return end


def _is_node(step: object) -> bool:
    return isinstance(step, Node)


def _is_users(step: object) -> bool:
    return isinstance(step, Node) and step._keying == BY_FIELDS


def _step(root: Node) -> Node | str:
    context = root._context
    steps, failures, running = _STEP.of(context), _FAILURES.of(context), _RUNNING.of(context)
    if root in running:
        running[root] = True
        raise _needs_itself(root)
    if len(running) == MAX_NESTING:
        raise _NestingError(
            f"more than {MAX_NESTING} calls of lower() wait for each other, down to "
            f"{brief(root)}; if those types hold each other by value, use a pointer"
        )
    result = steps.get(root)
    while result is None:
        count_before = len(steps)
        result = _walk(root)
        if result is None:
            failure = failures[root]
            if running or len(steps) == count_before or not isinstance(failure, _NestingError):
                raise failure
            failures.clear()
    return result


def _walk(root: Node) -> Node | str | None:
    """Lowers what the root reaches, and the root. None means that the root has failed."""
    context = root._context
    steps, failures, running = _STEP.of(context), _FAILURES.of(context), _RUNNING.of(context)
    passed = _PASSED.of(context)

    def is_ready(node: Node) -> bool:
        return node in steps or node in failures or _awaits_body(node)

    result = None
    entered = set(running)
    # Each node with the number of lowerings that led to it, and the length of their keys.
    pending = [(root, *passed.get(root, (0, 0)), False)]
    while pending:
        node, count, length, has_children_done = pending.pop()
        if node in steps or node in failures:
            result = steps.get(root) if node is root and result is None else result
        elif not has_children_done:
            if node not in entered and not (running and node in passed and node is not root):
                entered.add(node)
                pending.append((node, count, length, True))
                pending += [(child, count, length, False) for child in node.children]
        elif running and node is not root and not all(map(is_ready, node.children)):
            _PASSED.keep(context, {node: (count, length)}, children_of)
        elif node._keying != BY_FIELDS:
            _STEP.keep(context, {node: node}, children_of)
        elif count or node is root or not _awaits_body(node):
            length += sum(map(len, node._shape()[2:])) if count else 0
            if count > MAX_STEPS or length > MAX_KEY_TEXT:
                raise LimitError(
                    f"the lowering of {brief(root)} does not end: it has gone through "
                    f"{count - 1:,} types, each from the lower() of the one before, "
                    f"to {brief(node)}"
                )
            made = _attempt(node)
            result = made if node is root else result
            if isinstance(made, Node):
                pending.append((made, count + 1, length, False))
    return result


def _awaits_body(node: Node) -> bool:
    return node._keying == BY_FIELDS and state_of(node) == DECLARED


def _attempt(node: Node) -> Node | str | None:
    """Calls one `lower()`, and records what came of it."""
    context = node._context
    running = _RUNNING.of(context)
    made: Node | str
    try:
        running[node] = False
        made = run(Transaction(context), partial(_call_lower, node))
    except UnsizedTypeError as error:
        made = str(error)
    except Exception as error:
        if isinstance(error, _NestingError) and len(running) > 1:
            raise
        _FAILURES.of(context)[node] = error
        return None
    finally:
        running.pop(node, None)
    _STEP.keep(context, {node: made}, children_of)
    return made


def _needs_itself(node: Node) -> UnsizedTypeError:
    return UnsizedTypeError(
        f"{brief(node)} holds itself by value: its lower() needs its own result; "
        "break the cycle with a pointer"
    )


def _call_lower(node: Node, transaction: Transaction) -> Node:
    try:
        made = transaction.call_out(node._lower)
    except Exception as error:
        if not getattr(error, "__notes__", None):  # The innermost note is the one that helps.
            error.add_note(f"raised by the lower() of {brief(node)}")
        raise
    if _RUNNING.of(node._context)[node]:  # It has caught the error, and gone by a wrong answer.
        raise _needs_itself(node)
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
