"""Every node that some roots reach."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import overload

from typestore.support.traversal import children_of, postorder
from typestore.types.checks import check_held
from typestore.types.node import Node
from typestore.types.types import Type


@overload
def walk(*roots: Type) -> Iterator[Type]: ...
@overload
def walk(*roots: Node) -> Iterator[Node]: ...
def walk(*roots: Node) -> Iterator[Node]:
    """Each reachable type or debug node once, children first wherever no cycle forbids it."""
    for root in roots:
        if not isinstance(root, Node):
            hint = "; write walk(*roots)" if isinstance(root, Iterable) else ""
            raise TypeError(
                f"each root must be a Type or a DebugNode, not {type(root).__name__}{hint}"
            )
        check_held(root)
    return postorder(roots, children_of)
