"""Graphs that are hard on a naive algorithm, and the operations that must stay linear on them."""

from __future__ import annotations

import pickle
from collections.abc import Callable

import typestore as ts
from benchmarks.workload import Job
from typestore.formats import archive

# Makes a graph of some size, in which one leaf is the given type, and returns its root.
Shape = Callable[[ts.Type, int], ts.Type]


def chain(leaf: ts.Type, count: int) -> ts.Type:
    for _ in range(count):
        leaf = leaf.context.literal([leaf])
    return leaf


def ring(leaf: ts.Type, count: int, name: str = "s{}") -> ts.Type:
    """Only one struct differs, so telling them apart takes a walk of the whole ring."""
    ctx = leaf.context
    structs = [ctx.identified(name.format(number)) for number in range(count)]
    for number, struct in enumerate(structs):
        struct.set_body([ctx.pointer(structs[number - 1]), ctx.i8 if number else leaf])
    return structs[0]


SHAPES: dict[str, Shape] = {
    "chain": chain,
    "ring": ring,
    "ring of one stem": lambda leaf, count: ring(leaf, count, "struct.anon.{}"),
}


def _on_one(operation: Callable[[ts.Type], object]) -> Callable[[Shape, int], Job]:
    def prepare(shape: Shape, count: int) -> Job:
        root = shape(ts.Context().i32, count)
        return lambda: operation(root)

    return prepare


def _on_two(
    operation: Callable[[ts.Type, ts.Type], object], width: int
) -> Callable[[Shape, int], Job]:
    def prepare(shape: Shape, count: int) -> Job:
        left, right = shape(ts.Context().i32, count), shape(ts.Context().integer(width), count)
        return lambda: operation(left, right)

    return prepare


OPERATIONS = {
    "walk": _on_one(lambda root: list(ts.walk(root))),
    "replace": _on_one(lambda root: ts.replace([root], {root.context.i32: root.context.f32})),
    "equivalent": _on_two(lambda left, right: ts.equivalent(left, right, names=False), 32),
    "fingerprint": _on_one(lambda root: ts.fingerprint(root, names=False)),
    "link, all merged": _on_two(lambda left, right: ts.link(left.context, right.context), 32),
    "link, all renamed": _on_two(lambda left, right: ts.link(left.context, right.context), 64),
    "verify": _on_one(lambda root: ts.verify(root.context)),
    "archive": _on_one(lambda root: archive.loads(archive.dumps(root.context))),
    "pickle": _on_one(lambda root: pickle.loads(pickle.dumps(root))),
}
