"""Whether two types unfold to the same tree, asked of a pair or answered by a fingerprint."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from xxhash import xxh3_128

from typestore.engine.storage import Shape, key_children, shape_of
from typestore.engine.uniquer import has_user_kinds, lock_of
from typestore.support.arguments import require
from typestore.support.partition import partition
from typestore.types.checks import check_held
from typestore.types.digests import encode_shape
from typestore.types.node import Node, compared
from typestore.types.types import Type


def equivalent(a: Node, b: Node, *, names: bool = True) -> bool:
    """Whether no walk from the two can tell them apart. They may be of different contexts.

    With `names=False`, what a struct with a body is called does not count. Field names never do.
    """
    require(a, Node, "the first type")
    require(b, Node, "the second type")
    check_held(a)
    check_held(b)
    # Hopcroft and Karp: assume that a pair is equal, and look for a contradiction.
    leader: dict[Node, Node] = {}

    def find(node: Node) -> Node:
        while node in leader:
            above = leader[node]
            leader[node] = node = leader.get(above, above)
        return node

    pairs = [(a, b)]
    while pairs:
        left, right = pairs.pop()
        left, right = find(left), find(right)
        if left is not right:
            left_label, left_children = compared(left, names)
            right_label, right_children = compared(right, names)
            if left_label != right_label or len(left_children) != len(right_children):
                return False
            leader[left] = right
            pairs += zip(left_children, right_children, strict=True)
    return True


def fingerprint(t: Node, *, names: bool = True, bodies: bool = True) -> bytes:
    """16 bytes that are equal exactly when types are equivalent, in every process and release.

    With `bodies=False` they cover keys alone, so no body changes them. A struct's name is its key,
    and then always counts.
    """
    require(t, Node, "the type")
    check_held(t)

    def describe(node: Node) -> tuple[Shape, tuple[Node, ...]]:
        return compared(node, names) if bodies else (shape_of(node), key_children(node))

    if not bodies:
        return _digest(t, describe, None)
    # The lock keeps a body from being set between the two passes.
    with lock_of(t.context):
        # With names, a graph of LLVM's types is minimal already: that is what uniquing means.
        is_minimal = names and isinstance(t, Type) and not has_user_kinds(t.context)
        return _digest(t, describe, None if is_minimal else partition([t], describe))


def _digest(
    t: Node,
    describe: Callable[[Node], tuple[Shape, tuple[Node, ...]]],
    classes: Mapping[Node, int] | None,
) -> bytes:
    """Nodes of one class count as one."""
    digest = xxh3_128()
    encoded: dict[Shape, bytes] = {}
    numbers = {t if classes is None else classes[t]: b" 0"}
    queue = [t]
    for node in queue:
        label, children = describe(node)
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
