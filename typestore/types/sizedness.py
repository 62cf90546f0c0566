"""Whether a type has a size, and if not, which part of it is to blame."""

from __future__ import annotations

from typing import Any, NamedTuple

from typestore.engine.memos import Memo, can_change
from typestore.errors import UnsizedTypeError
from typestore.support.traversal import postorder, reaching
from typestore.types.node import Node
from typestore.types.paths import Way


class Sizedness(NamedTuple):
    """`unsized_part` is None for a sized type, and else the part that has no size for `reason`."""

    unsized_part: Any = None
    reason: str = ""
    scalable: bool = False
    # The way down to that part, unless it is the type itself.
    way: Way | None = None


_NO_LAYOUT = ", so there is no layout to give"
_AS = "cannot be lowered, as "
_FIXED = Sizedness()
_SCALABLE = Sizedness(scalable=True)
_SIZEDNESS: Memo[Node, Sizedness] = Memo("sizedness")
_HOLDS_SCALABLE: Memo[Node, bool] = Memo("holds a scalable type")


def is_sized(of: Node) -> bool:
    return sizedness_of(of).unsized_part is None


def is_scalable(of: Node) -> bool:
    sizedness = sizedness_of(of)
    if sizedness.unsized_part is None:
        return sizedness.scalable
    with of._context._lock:
        known = _HOLDS_SCALABLE.of(of._context)
        if of in known:
            return known[of]
        reached = list(postorder([of], lambda node: () if node in known else sized_parts(node)))
        found = [it for it in reached if (known[it] if it in known else sizedness_of(it).scalable)]
        holders = reaching(found, [it for it in reached if it not in known], sized_parts)
        _HOLDS_SCALABLE.keep(of._context, {it: it in holders for it in reached}, sized_parts)
        return of in holders


def sizedness_of(root: Node) -> Sizedness:
    context = root._context
    known = _SIZEDNESS.of(context)
    sizedness = known.get(root)
    if sizedness is not None:
        return sizedness

    parts: dict[Node, tuple[Node, ...]] = {}
    found: dict[Node, Sizedness] = {}

    def unknown_parts(node: Node) -> tuple[Node, ...]:
        if node in known:
            found[node] = known[node]
            return ()
        try:
            parts[node] = node._held()
        except UnsizedTypeError as error:
            found[node] = Sizedness(node, _AS + _first_cause(str(error)))
        return parts.get(node, ())

    def depends_on(node: Node) -> tuple[Node, ...]:
        """A size is final, unless it comes from a `lower()` or an open transaction."""
        return parts.get(node, ()) if may_change or found[node].unsized_part is not None else ()

    with context._lock:
        for node in postorder([root], unknown_parts):
            if node in parts:
                found[node] = _sizedness_from_parts(node, parts[node], found)
        may_change = can_change(context)
        _SIZEDNESS.keep(context, found, depends_on)
    return found[root]


def _first_cause(message: str) -> str:
    """Without the types in between, so that a message does not grow along a chain."""
    return message.rpartition(_AS)[2].removesuffix(_NO_LAYOUT)


def _sizedness_from_parts(
    node: Node, parts: tuple[Node, ...], found: dict[Node, Sizedness]
) -> Sizedness:
    scalable = False
    for position, part in enumerate(parts):
        # Only a part that the walk is still inside has no entry yet.
        sizedness = found.get(part) or Sizedness(part, "holds itself")
        if sizedness.unsized_part is node:
            return sizedness._replace(way=None)
        if sizedness.unsized_part is not None:
            way = sizedness.way or Way.at(part)
            return sizedness._replace(way=way.entered_from(node, position))
        scalable |= sizedness.scalable
    reason, scalable = node._size_rule(scalable)
    return Sizedness(node, reason) if reason else _SCALABLE if scalable else _FIXED


def sized_parts(node: Node) -> tuple[Any, ...]:
    """What it holds by value; nothing, if its `lower()` needs a size that is not there yet."""
    try:
        return node._held()
    except UnsizedTypeError:
        return ()


def explain(root: Node) -> str:
    """The path from an unsized type to the part that has no size, and the reason."""
    sizedness = sizedness_of(root)
    return f"{sizedness.way or Way.at(root)} {sizedness.reason}"


def unsized(root: Node) -> UnsizedTypeError:
    return UnsizedTypeError(explain(root) + _NO_LAYOUT)
