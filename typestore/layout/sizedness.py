"""Whether a user's type has a size, and what it holds by value, where the caller names no target.

`data`, C and a plain `lower()` need no target for that. A `lower_for` is asked about one
architecture after another, until it gives an answer.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache

from typestore.description.type_layout import TypeLayout
from typestore.engine.memos import memoized
from typestore.engine.questions import NeedsItself, answers_about, atomically
from typestore.errors import UnsupportedTypeError
from typestore.layout.base import Layout, measure
from typestore.layout.data_layout import DataLayout
from typestore.layout.lowering import Lowering, asks_for_the_target, is_users, step
from typestore.layout.measuring import RULES, Measure
from typestore.layout.refusals import HOLDS_ITSELF, Refusal
from typestore.layout.targets.triples import ARCHITECTURES
from typestore.support.traversal import postorder, reaching
from typestore.types.checks import check_held
from typestore.types.structs import StructType, stored_inline
from typestore.types.types import ArrayType, Type

# LLVM's own types have a size under every layout, or under none.
_ANY_LAYOUT = DataLayout("")
_TRIPLES = {"x86_64": "x86_64-linux-gnu", "x86": "i686-linux-gnu", "aarch64_32": "arm64_32-watchos"}
_OTHER_SYSTEMS = ("x86_64-windows-msvc", "arm64-apple-darwin", "wasm32-wasi")


def is_sized(t: Type) -> bool:
    """Whether it has a size on some target."""
    check_held(t)
    try:
        return _is_sized(t)
    except NeedsItself:
        return False


@memoized
def _is_sized(t: Type) -> bool:
    rule = RULES.get(type(t))
    if rule is not None and not rule.has_size(t):
        return False
    if is_users(t) and rule is None:
        held_as = _lowering_somewhere(t)
        if not isinstance(held_as, Type):
            return isinstance(held_as, TypeLayout)
    parts = held_by_value(t)
    if not all(map(is_sized, parts)):
        return False
    if is_users(t):
        return rule is None or not any(map(is_scalable, parts))
    if any(map(is_users, parts)):  # Only a struct of scalable vectors may still have none.
        return not any(map(is_scalable, parts)) or _has_measure(t)
    return _has_measure(t) or (bool(parts) and not any(map(is_scalable, parts)))


def _has_measure(t: Type) -> bool:
    return isinstance(measure(t, _ANY_LAYOUT), Measure)


def is_scalable(t: Type) -> bool:
    return atomically(t.context, _holds_scalable, (t,))


def held_by_value(t: Type, layout: Layout | None = None) -> Sequence[Type]:
    """For a user's type with no lowering, that is the type whose size its hook could not get."""
    if not is_users(t):
        return stored_inline(t)
    if (rule := RULES.get(type(t))) is not None:
        return rule.parts(t)
    found = _lowering_somewhere(t) if layout is None else step(t, layout)
    if isinstance(found, Refusal):
        way = [node for node, _ in found.way.steps[1:2] if isinstance(node, Type)]
        return way or [t] * (found.reason == HOLDS_ITSELF)
    if not isinstance(found, TypeLayout):
        return (found,)
    if found.llvm_type is not None:
        return (found.llvm_type,)
    return [it.type for it in found.all_members] if found.element is None else [found.element]


def _lowering_somewhere(t: Type) -> Lowering:
    if not asks_for_the_target(t):
        return step(t, None)
    first: Lowering | UnsupportedTypeError | None = None
    for layout in _targets():
        try:
            found = step(t, layout)
        except UnsupportedTypeError as error:
            first = error if first is None else first
            continue
        if not isinstance(found, Refusal) or _is_the_same_everywhere(found):
            return found
        first = found if first is None else first
    if isinstance(first, UnsupportedTypeError):
        raise first
    assert first is not None
    return first


def _is_the_same_everywhere(refusal: Refusal) -> bool:
    return refusal.reason == HOLDS_ITSELF or not is_users(refusal.way.steps[-1][0])


def _targets() -> Iterator[DataLayout]:
    return map(_target, [*[_TRIPLES.get(it, it) for it in ARCHITECTURES], *_OTHER_SYSTEMS])


@cache
def _target(triple: str) -> DataLayout:
    return DataLayout.for_target(triple)


def _holds_scalable(root: Type) -> bool:
    known = answers_about(root, _holds_scalable)
    reached = list(postorder([root], lambda it: () if it in known else held_by_value(it)))
    new = [it for it in reached if it not in known]
    found = [it for it in reached if known.get(it) or _is_scalable_itself(it)]
    holders = reaching(found, new, held_by_value)
    known.keep({it: it in holders for it in new})
    return root in holders


def _is_scalable_itself(t: Type) -> bool:
    is_leaf = not is_users(t) and not isinstance(t, StructType | ArrayType)
    return is_leaf and getattr(measure(t, _ANY_LAYOUT), "is_scalable", False)
