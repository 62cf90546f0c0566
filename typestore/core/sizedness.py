"""Whether a type has a size, and if not, which part of it is to blame.

A verdict is cached with its reason. "Sized" holds for good, since a body never changes.
"Unsized because %S has no body" holds until %S gets one, and is then worked out again.
"""

from __future__ import annotations

from typestore.core.memos import memo_for
from typestore.core.paths import path_to
from typestore.core.target_types import stand_in
from typestore.core.traversal import postorder, reaching

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from typestore.core.types import Type

_HOLDERS = ("array", "vector", "literal", "identified")
_NO_BODY = "has no body"


class Verdict:
    """`culprit` is None for a sized type, and else the part that has no size for `reason`."""

    __slots__ = ("culprit", "reason", "scalable")

    def __init__(self, culprit: Any = None, reason: str = "", scalable: bool = False) -> None:
        self.culprit = culprit
        self.reason = reason
        self.scalable = scalable

    def is_stale(self) -> bool:
        return self.reason is _NO_BODY and not self.culprit.is_opaque


_FIXED = Verdict()
_SCALABLE = Verdict(scalable=True)


def held(of: Type) -> tuple[Type, ...]:
    """The children whose bytes lie within this type."""
    return of.children if of._shape()[0] in _HOLDERS else ()


def is_sized(of: Type) -> bool:
    return judge(of).culprit is None


def is_scalable(of: Type) -> bool:
    verdict = judge(of)
    if verdict.culprit is None:
        return verdict.scalable
    with of._context._lock:
        known = memo_for(of._context, "holds a scalable type")
        if of not in known:
            reached = list(postorder([of], lambda node: () if node in known else held(node)))
            found = [it for it in reached if (known[it] if it in known else judge(it).scalable)]
            holders = reaching(found, [it for it in reached if it not in known], held)
            known.keep({node: node in holders for node in reached}, held)
        return bool(known[of])


def judge(root: Type) -> Verdict:
    verdicts: dict[Type, Verdict] = root._context._cache("sizedness")
    verdict = verdicts.get(root)
    if verdict is not None and not verdict.is_stale():
        return verdict

    # Each body is read once, so that one which another thread sets now cannot confuse the walk.
    parts: dict[Type, tuple[Type, ...]] = {}
    found: dict[Type, Verdict] = {}

    def unjudged_parts(node: Any) -> tuple[Type, ...]:
        verdict = verdicts.get(node)
        if verdict is not None and not verdict.is_stale():
            found[node] = verdict
        elif getattr(node, "is_opaque", False):
            found[node] = Verdict(node, _NO_BODY)
        else:
            parts[node] = held(node)
        return parts.get(node, ())

    for node in postorder([root], unjudged_parts):
        if node in parts:
            found[node] = _judge_one(node, parts[node], found)
    verdicts.update(found)
    return found[root]


def _judge_one(node: Type, parts: tuple[Type, ...], found: dict[Type, Verdict]) -> Verdict:
    scalable = False
    for part in parts:
        # Only a part that the walk is still inside has no verdict yet.
        verdict = found.get(part) or Verdict(part, "holds itself")
        if verdict.culprit is not None:
            return verdict
        scalable |= verdict.scalable
    match node._shape():
        case ("vector", _, True):
            return _SCALABLE
        case ("literal" | "identified", _) if scalable and not _are_like_vectors(parts):
            return Verdict(node, "holds a scalable type, but not as vectors all of one type")
        case ("target", *_):
            layout = stand_in(node)
            if layout is None:
                return Verdict(node, "is a target type with no layout")
            scalable = layout.form == "scalable"
        case ("function", _) | ("special", "void" | "label" | "metadata" | "token"):
            return Verdict(node, "has no size")
    return _SCALABLE if scalable else _FIXED


def _are_like_vectors(parts: tuple[Type, ...]) -> bool:
    # Shapes leave pointees out, as LLVM 22 does.
    if any(part._shape()[0] != "vector" for part in parts):
        return False
    return len({(part._shape(), part._children[0]._shape()) for part in parts}) == 1


def explain(root: Type) -> str:
    """The path from an unsized type to the part that has no size, and the reason."""
    verdict = judge(root)
    path = path_to([root], verdict.culprit, held)
    return f"{path} {verdict.reason}"
