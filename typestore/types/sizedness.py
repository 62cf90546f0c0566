"""Whether a type has a size, and whether that scales. For LLVM's types, no target changes either.

A user's type answers `is_sized` itself, and its `__held_by_value__()` gives its parts.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from typestore.engine.memos import memoized
from typestore.engine.questions import NeedsItself, answers_about, atomically
from typestore.engine.states import BY_FIELDS, BY_NAME, DEFINED
from typestore.engine.storage import Shape, state_of
from typestore.support.traversal import postorder, reaching
from typestore.types.node import Node
from typestore.types.target_types import stand_in

_SCALARS = ("integer", "float", "pointer")
_STRUCTS = ("literal", "identified")


def is_sized(t: Node) -> bool:
    """For one of LLVM's types."""
    try:
        return _is_sized(t)
    except NeedsItself:
        return False


@memoized
def _is_sized(t: Node) -> bool:
    shape = t._shape()
    if shape[0] == "target":
        return stand_in(t) is not None
    if shape[0] not in (*_STRUCTS, "array", "vector"):
        return shape[0] in _SCALARS or shape == ("special", "x86_amx")
    if t._keying == BY_NAME and state_of(t) != DEFINED:
        return False
    for part in t._children:
        if not part.is_sized:
            return False
    # A struct may hold scalable types only if they are vectors, and all of one type.
    if shape[0] in _STRUCTS and any(map(_is_sized_and_scalable, t._children)):
        vectors = set(map(_as_scalable_vector, t._children))
        return len(vectors) == 1 and None not in vectors
    return True


@memoized
def _is_sized_and_scalable(t: Node) -> bool:
    """As `is_scalable`, for a type that is known to have a size, and so no cycle."""
    return _scales(t) or any(map(_is_sized_and_scalable, _parts(t)))


def _as_scalable_vector(t: Node) -> tuple[Shape, Shape] | None:
    """Shapes leave pointees out, as LLVM 22 does."""
    if not _is_sized_and_scalable(t):
        return None
    while t._keying == BY_FIELDS:
        t = _parts(t)[0]
    return (t._shape(), t._children[0]._shape()) if t._shape()[0] == "vector" else None


def is_scalable(t: Node) -> bool:
    return atomically(t._context, _holds_scalable, (t,))


def _holds_scalable(root: Node) -> bool:
    known = answers_about(root, _holds_scalable)
    reached = list(postorder([root], lambda it: () if it in known else _parts(it)))
    new = [it for it in reached if it not in known]
    holders = reaching([it for it in reached if known.get(it) or _scales(it)], new, _parts)
    known.keep({it: it in holders for it in new})
    return root in holders


def _scales(t: Node) -> bool:
    """Whether it is scalable by itself, and not through a part."""
    shape = ("",) if t._keying == BY_FIELDS else t._shape()
    if shape[0] == "target":
        return (held_as := stand_in(t)) is not None and held_as.form == "scalable"
    return shape[0] == "vector" and bool(t._flag)


def _parts(t: Any) -> Sequence[Node]:
    parts: Sequence[Node] = ()
    if t._keying == BY_FIELDS:
        parts = t.__held_by_value__()
    elif t._shape()[0] in (*_STRUCTS, "array"):
        parts = t.children
    return parts
