"""What a context owns: nodes of a graph, each with a shape and children."""

from __future__ import annotations

import copyreg

# Importing `typing` would take longer than importing all of the core.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self

    from typestore.core.context import Context

    Shape = tuple[Any, ...]


class Node:
    """The base of types and debug nodes. A node is its own storage, and is equal only to itself.

    Its *shape* is all that is not a child: a kind, then integers, booleans and strings. Shape
    and children describe a node in full, so one walk serves every algorithm and every kind.
    """

    __slots__ = ("__weakref__", "_children", "_context")

    if TYPE_CHECKING:
        _context: Context
        # Children are held through a tuple, and only so: CPython frees nested tuples without
        # recursion, which lets a chain of any depth be dropped.
        _children: tuple[Any, ...]

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise TypeError(f"{type(self).__name__} objects are made by a Context, not directly")

    @property
    def context(self) -> Context:
        """The context that made this, and keeps it alive."""
        return self._context

    @property
    def children(self) -> tuple[Node, ...]:
        """The nodes that this one refers to directly."""
        return self._children

    def _shape(self) -> Shape:
        raise NotImplementedError

    def __reduce__(self) -> Any:
        # Pickling needs the archive, which the core does not know. One entry serves every kind.
        return copyreg.dispatch_table[Node](self)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self
