"""Whether two types unfold to the same tree, asked of a pair or answered by a fingerprint."""

from __future__ import annotations

from typing import TYPE_CHECKING

from xxhash import xxh3_128

from typestore.core.checks import require
from typestore.core.collector import without_collections
from typestore.core.digests import encode_shape
from typestore.core.structs import is_identified
from typestore.core.types import Type
from typestore.graph.partition import partition

if TYPE_CHECKING:
    from typestore.core.nodes import Shape


def equivalent(a: Type, b: Type, *, names: bool = True) -> bool:
    """Whether no walk from the two can tell them apart. They may be of different contexts.

    With `names=False`, what a struct with a body is called does not count. Field names never do.
    """
    require(a, Type, "the first type")
    require(b, Type, "the second type")
    # Hopcroft and Karp: assume that a pair is equal, and look for a contradiction.
    leader: dict[Type, Type] = {}

    def find(node: Type) -> Type:
        while node in leader:
            above = leader[node]
            leader[node] = node = leader.get(above, above)
        return node

    pairs = [(a, b)]
    while pairs:
        left, right = pairs.pop()
        left, right = find(left), find(right)
        if left is not right:
            left_label, left_children = _describe(left, names)
            right_label, right_children = _describe(right, names)
            if left_label != right_label or len(left_children) != len(right_children):
                return False
            leader[left] = right
            pairs += zip(left_children, right_children, strict=True)
    return True


@without_collections
def fingerprint(t: Type, *, names: bool = True) -> bytes:
    """16 bytes that are equal exactly when types are equivalent, in every process and release."""
    require(t, Type, "the type")
    # The lock keeps a body from being set between the two passes.
    with t.context._lock:
        return _fingerprint(t, names)


def _fingerprint(t: Type, names: bool) -> bytes:
    # With names, a context's graph is minimal already: that is what uniquing means.
    classes = None if names else partition([t], lambda node: _describe(node, False))
    digest = xxh3_128()
    encoded: dict[Shape, bytes] = {}
    numbers = {t if classes is None else classes[t]: b" 0"}
    queue = [t]
    for node in queue:
        label, children = _describe(node, names)
        if label not in encoded:
            encoded[label] = encode_shape(label) + b":"
        line = [encoded[label]]
        for child in children:
            key = child if classes is None else classes[child]
            if key not in numbers:
                numbers[key] = b" %d" % len(numbers)
                queue.append(child)
            line.append(numbers[key])
        digest.update(b"".join(line) + b"\n")
    return digest.digest()


def _describe(node: Type, names: bool) -> tuple[Shape, tuple[Type, ...]]:
    if not is_identified(node):
        return node._shape(), node._children
    if node.is_opaque:
        return ("opaque", node._name), ()
    label = ("struct", node._packed, node._name) if names else ("struct", node._packed)
    return label, node._children
