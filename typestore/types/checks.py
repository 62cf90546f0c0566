"""What the children of a new type must satisfy. A type that is already in a table skips this."""

from __future__ import annotations

from typing import Any, TypeVar

from typestore.engine.table import first_invalid_child
from typestore.errors import ContextMismatchError, InvalidTypeError
from typestore.support.arguments import require
from typestore.types.node import Node
from typestore.types.roles import PLACES
from typestore.types.spelling import brief
from typestore.types.types import Type

N = TypeVar("N", bound=Node)

MAX_WIDTH = 2**23
MAX_ADDRESS_SPACE = 2**24 - 1
MAX_ARRAY_COUNT = 2**64 - 1
MAX_VECTOR_COUNT = 2**32 - 1
MAX_INT_PARAM = 2**32 - 1


def check_children(context: object, children: tuple[Any, ...], role: int, start: int = 0) -> None:
    """Raises unless each child from `start` on is a type of this context that may play the role."""
    position = first_invalid_child(context, children, role, start)
    if position >= 0:
        raise refusal(context, children[position], role, position - start)


def check_held(node: Node) -> None:
    """Raises for a node that was kept from a call or a transaction that failed."""
    if not node._roles:
        raise InvalidTypeError(
            f"the call or transaction that made {node!r} failed, so its context does not hold it; "
            "make it again"
        )


def refusal(context: object, child: object, role: int, position: int, place: str = "") -> Exception:
    """The error for a child that cannot play this role, at this position among its peers."""
    usual_place, rule = PLACES[role]
    place = place or usual_place.format(position)
    if not isinstance(child, Type):
        return TypeError(f"{place} must be a Type, not {type(child).__name__}")
    if child._context is not context:
        return ContextMismatchError(
            f"{place} is {brief(child)} of another context; "
            "make it in this one, or bring it over with link()"
        )
    if not child._roles:
        rule = "the call that made it failed, so its context does not hold it; make it again"
    return InvalidTypeError(f"{place} cannot be {brief(child)}: {rule}")


def as_roots(roots: Any, expected: type[N]) -> list[N]:
    """One node or an iterable of them, as a list of nodes that share a context."""
    nodes = [roots] if isinstance(roots, expected) else list(roots)
    for node in nodes:
        require(node, expected, "each root")
        check_held(node)
        if node._context is not nodes[0]._context:
            raise ContextMismatchError(
                f"{node!r} and {nodes[0]!r} belong to different contexts; join them with link()"
            )
    return nodes
