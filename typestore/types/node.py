"""The public base of all nodes, and what the layers above the engine ask of a kind."""

from __future__ import annotations

import copyreg
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self

from typestore.engine.storage import Shape, Storage

if TYPE_CHECKING:
    # The one import that points up. A context makes nodes, and a node names its context.
    from typestore.types.context import Context as Context


class Node(Storage):
    """The base of types and debug nodes. A context makes each once, so `==` is `is`."""

    __slots__ = ()

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise TypeError(f"{type(self).__name__} objects are made by a Context, not directly")

    @property
    def context(self) -> Context:
        """The context that made this, and keeps it alive."""
        context: Context = self._context
        return context

    @property
    def children(self) -> tuple[Node, ...]:
        """The nodes that this one refers to directly."""
        return self._children

    def __reduce__(self) -> Any:
        # Pickling needs the archive, which this layer does not know. One entry serves every kind.
        return copyreg.dispatch_table[Node](self)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    # A kind overrides those of the following whose default is wrong for it.

    def _pieces(self, opaque_pointers: bool) -> list[Any]:
        """One level of its spelling: text, and the children that stand in it."""
        return [repr(self)]

    def _definition(self) -> str:
        """For a node whose spelling leaves its body out, a line that gives it."""
        return ""

    def _place(self, position: int) -> str:
        """What a message calls the child at this position."""
        return f"part {position}"

    def _compared(self, names: bool) -> tuple[Shape, tuple[Any, ...]]:
        """The label and the children that `equivalent` and `fingerprint` go by."""
        return self._shape(), self._children

    def _contained(self) -> Sequence[Any]:
        """The nodes through which it may not reach itself."""
        return self._children

    def _problems(self) -> Iterator[str]:
        """What `verify` reports about this node alone."""
        return iter(())


def compared(node: Node, names: bool) -> tuple[Shape, tuple[Any, ...]]:
    return node._compared(names)


def definition_of(node: Node) -> str:
    return node._definition()


def must_not_cycle_through(node: Node) -> Sequence[Any]:
    return node._contained()


def problems_of(node: Node) -> Iterator[str]:
    return node._problems()
