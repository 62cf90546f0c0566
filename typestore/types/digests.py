"""Hashes that are the same in every process. They are worked out on demand, never on a lookup."""

from __future__ import annotations

from typestore.engine.memos import Cache
from typestore.engine.storage import Shape, key_children
from typestore.engine.uniquer import remember
from typestore.support.traversal import postorder_outside
from typestore.types.node import Node

# A digest covers only the key, so a body that is set later changes none.
_DIGESTS: Cache[Node, bytes] = Cache()


def encode_shape(shape: Shape) -> bytes:
    """The kind, then each parameter after a space: a number in decimal, a string in hex.

    Stored hashes and fingerprints depend on this encoding, so it can never change.
    """
    words = [shape[0]]
    for value in shape[1:]:
        if isinstance(value, str):
            words.append("x" + value.encode("utf-8", "surrogateescape").hex())
        else:
            words.append(str(int(value)))
    return " ".join(words).encode()


def struct_hash(name: str | None, body: tuple[Node, ...], packed: bool) -> int:
    """XXH3-64 of a struct's shape and its fields' hashes. An identified struct is only a name."""
    if name is not None:
        return int.from_bytes(_digest(("identified", name), []))
    return int.from_bytes(_digest(("literal", packed), [key_digest(field) for field in body]))


def _digest(shape: Shape, children: list[bytes]) -> bytes:
    from xxhash import xxh3_64_digest

    return xxh3_64_digest(b"".join([encode_shape(shape), b"\n", *children]))


def key_digest(root: Node) -> bytes:
    context = root._context
    known = _DIGESTS.of(context)
    with context._lock:
        for node in postorder_outside(known, [root], key_children):
            children = [known[child] for child in key_children(node)]
            remember(context, known, node, _digest(node._shape(), children))
        return known[root]
