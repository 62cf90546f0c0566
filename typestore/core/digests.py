"""Hashes that are the same in every process. They are worked out on demand, never on a lookup."""

from __future__ import annotations

from typestore.core.traversal import postorder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typestore.core.nodes import Node, Shape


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
    return int.from_bytes(_digest(("literal", packed), [_digest_of(field) for field in body]))


def _digest(shape: Shape, children: list[bytes]) -> bytes:
    from xxhash import xxh3_64_digest

    return xxh3_64_digest(b"".join([encode_shape(shape), b"\n", *children]))


def _keyed_children(node: Node) -> tuple[Node, ...]:
    return () if node._shape()[0] == "identified" else node._children


def _digest_of(root: Node) -> bytes:
    # A body that is set later changes no digest, so each is kept for good.
    known: dict[Node, bytes] = root._context._cache("digests")
    for node in postorder([root], lambda node: () if node in known else _keyed_children(node)):
        if node not in known:
            known[node] = _digest(node._shape(), [known[c] for c in _keyed_children(node)])
    return known[root]
