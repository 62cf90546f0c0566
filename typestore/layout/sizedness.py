"""Whether a type has a size, and what it holds by value, where the caller names no target."""

from __future__ import annotations

from collections.abc import Sequence

from typestore.description.type_layout import TypeLayout
from typestore.engine.questions import answers_about, atomically
from typestore.layout.base import measure
from typestore.layout.data_layout import DataLayout
from typestore.layout.lowering import is_users, step
from typestore.layout.measuring import Measure
from typestore.layout.refusals import HOLDS_ITSELF, Refusal
from typestore.support.traversal import postorder, reaching
from typestore.types.structs import stored_inline
from typestore.types.types import Type

# A kind with a `lower_for` is asked about this target. Any would do for LLVM's own types.
STAND_IN = DataLayout.for_target("x86_64-unknown-linux-gnu")


def is_sized(t: Type) -> bool:
    return isinstance(measure(t, STAND_IN), Measure)


def is_scalable(t: Type) -> bool:
    found = measure(t, STAND_IN)
    if isinstance(found, Measure):
        return found.is_scalable
    return atomically(t.context, _holds_scalable, (t,))


def held_by_value(t: Type) -> Sequence[Type]:
    """For a user's type with no lowering, that is the type whose size its hook could not get."""
    if not is_users(t):
        return stored_inline(t)
    found = step(t, STAND_IN)
    if isinstance(found, Refusal):
        way = [node for node, _ in found.way.steps[1:2] if isinstance(node, Type)]
        return way or [t] * (found.reason == HOLDS_ITSELF)
    if not isinstance(found, TypeLayout):
        return (found,)
    if found.llvm_type is not None:
        return (found.llvm_type,)
    return [it.type for it in found.all_members] or [*filter(None, [found.element])]


def _holds_scalable(root: Type) -> bool:
    known = answers_about(root, _holds_scalable)
    reached = list(postorder([root], lambda it: () if it in known else held_by_value(it)))
    new = [it for it in reached if it not in known]
    found = [
        it
        for it in reached
        if known.get(it) or getattr(measure(it, STAND_IN), "is_scalable", False)
    ]
    holders = reaching(found, new, held_by_value)
    known.keep({it: it in holders for it in new})
    return root in holders
