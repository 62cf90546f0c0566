"""Whether a user's type has a size, and what it holds by value, where the caller names no target.

`data`, C and a plain `lower()` need no target for that. A `lower_for` is asked about one
architecture after another, until it gives an answer.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache

from typestore.description.type_layout import TypeLayout
from typestore.engine.memos import memoized
from typestore.engine.questions import NeedsItself
from typestore.errors import UnsupportedTypeError
from typestore.layout.base import Layout
from typestore.layout.data_layout import DataLayout
from typestore.layout.lowering import Lowering, asks_for_the_target, is_users, step
from typestore.layout.measuring import RULES
from typestore.layout.refusals import HOLDS_ITSELF, Refusal
from typestore.layout.targets.triples import ARCHITECTURES
from typestore.types.checks import check_held
from typestore.types.structs import stored_inline
from typestore.types.types import Type

_TRIPLES = {"x86_64": "x86_64-linux-gnu", "x86": "i686-linux-gnu", "aarch64_32": "arm64_32-watchos"}
_OTHER_SYSTEMS = ("x86_64-windows-msvc", "arm64-apple-darwin", "wasm32-wasi")
_target = cache(DataLayout.for_target)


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
    if rule is None:
        held_as = _lowering_somewhere(t)
        if not isinstance(held_as, Type):
            return isinstance(held_as, TypeLayout)
    for part in held_by_value(t):  # A generator would add a frame for each level.
        if not part.is_sized or (rule is not None and part.is_scalable):
            return False
    return True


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
