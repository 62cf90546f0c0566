"""Where a walk stops following pointers, since a generic type makes new ones without end.

`Nest<T>` may point at `Nest<Pair<T>>`. Each instance has a size, but an output that describes every
pointee would never finish. It writes `void *` where this module says so.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias
from zlib import crc32

from typestore.engine.questions import answers_about
from typestore.engine.states import DECLARED
from typestore.engine.storage import body_of, key_children, shape_of
from typestore.layout.lowering import generation_of
from typestore.support.traversal import postorder_outside
from typestore.types.types import Type

# The latest pointees on the way from the root, each with the times that a generic had grown.
_Trail: TypeAlias = tuple[tuple[Type, int], ...]

_TRAIL_LENGTH = 24
_MOST_GROWTHS = 3
# One walk enters only so many pointees that may be endless in another way, as `Count<n + 1>` is.
_MOST_IN_DOUBT = 500
_LONG_LINE, _SHORT_LINE = 8, 3
_LABEL_BITS = 4096


class Growth:
    """For one walk from some roots, within `atomically`."""

    def __init__(self, *roots: Type) -> None:
        self._trails: dict[Type, _Trail] = {it: ((it, 0),) for it in roots}
        self._in_doubt = 0

    def enter(self, owner: Type, parts: Iterable[Type]) -> None:
        """Notes that the walk goes on to these, which are not behind a pointer."""
        trail = self._trails.get(owner, ())
        # A named type with no parameters is the same whatever led to it.
        if trail and not key_children(owner) and _has_a_body(owner):
            trail = ()
        for part in parts:
            self._trails.setdefault(part, trail)

    def follows(self, pointer: Type, pointee: Type) -> bool:
        """Whether the walk may go on to what a pointer points at."""
        if pointee in self._trails:
            return True
        trail, growths = self._trails.get(pointer, ()), 0
        if key_children(pointee):
            growths = max([count + 1 for it, count in trail if _outgrows(pointee, it)], default=0)
        # A program can have set only so many bodies.
        if not _has_a_body(pointee):
            is_in_doubt = growths > 1 or _ends_a_long_line(pointee, trail)
            if growths > _MOST_GROWTHS or (is_in_doubt and self._in_doubt == _MOST_IN_DOUBT):
                return False
            self._in_doubt += is_in_doubt
        self._trails[pointee] = (*trail[-_TRAIL_LENGTH:], (pointee, growths))
        return True


def _has_a_body(t: Type) -> bool:
    body = body_of(t)
    return body is not None and body.state != DECLARED


def _ends_a_long_line(t: Type, trail: _Trail) -> bool:
    """Whether it came from many lowerings in turn, or from a few that changed only its values."""
    generation = generation_of(t)
    if generation <= _SHORT_LINE or generation > _LONG_LINE:
        return generation > _LONG_LINE
    alike = [it for it, _ in trail if type(it) is type(t) and key_children(it) == key_children(t)]
    return len(alike) >= _SHORT_LINE


def _outgrows(later: Type, earlier: Type) -> bool:
    """Whether it is of the same kind, and its key is longer and names all that the other does."""
    if type(later) is not type(earlier):
        return False
    new, old = _key_of(later), _key_of(earlier)
    return new.length > old.length and new.labels | old.labels == new.labels


class _Key(NamedTuple):
    """The parts of a key when it is written out, and a bit for each different shape among them."""

    length: int
    labels: int


def _key_of(root: Type) -> _Key:
    known = answers_about(root, _key_of)
    for t in postorder_outside(known.final, [root], key_children):
        length, labels = 1, 1 << crc32(ascii(shape_of(t)).encode()) % _LABEL_BITS
        for child in key_children(t):
            length, labels = length + known.final[child].length, labels | known.final[child].labels
        known.settle(t, _Key(length, labels))
    found: _Key = known.final[root]
    return found
