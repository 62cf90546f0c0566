"""The inside of an archive: an index of names and shapes, and the graph as 32-bit words."""

from __future__ import annotations

import json
import struct
from typing import Any

from typestore.engine.snapshot import Snapshot
from typestore.engine.states import BY_FIELDS, DECLARED, DEFINED, OPAQUE
from typestore.engine.storage import (
    Body,
    Shape,
    key_children,
    keying_of,
    shape_of,
)
from typestore.formats.file_target import FileTarget
from typestore.types.context import Context
from typestore.types.structs import field_names_of

INDEX_LENGTH = struct.Struct("<Q")
LETTERS = {DECLARED: "?", OPAQUE: "o", DEFINED: "d"}
PACKED = "p"


def encode(context: Context, target: FileTarget) -> tuple[bytes, int]:
    """The content, and the lowest version of the format that holds it."""
    snapshot = Snapshot(context)
    nodes = [*snapshot.named, *snapshot.distinct, *snapshot.table]
    graph = _Graph(nodes)
    for node in snapshot.table:
        graph.words.append(graph.number_of(shape_of(node)))
        graph.add_children(key_children(node))
    letters, fields = [], []
    for at, named in enumerate(snapshot.named):
        state = snapshot.state_of(named)
        letters.append(PACKED if state == DEFINED and named.is_packed else LETTERS[state])
        if state == DEFINED:
            graph.add_children(named.body)
            if field_names_of(named):
                fields.append([at, [field.name for field in named.fields]])
    distinct, bodies = [], []
    for node in snapshot.distinct:
        body = snapshot.body_of(node)
        distinct.append([graph.add_body(body), body.state == DEFINED])
    for node in snapshot.with_bodies:
        body = snapshot.body_of(node)
        bodies.append([graph.add_body(body), LETTERS[body.state]])
    index = {
        "names": [it.name for it in snapshot.named],
        "states": "".join(letters),
        "fields": fields,
        "shapes": list(graph.shapes),
        "distinct": distinct,
        "table": len(snapshot.table),
    }
    has_user_kinds = BY_FIELDS in map(keying_of, snapshot.table)
    if has_user_kinds:
        index["bodies"] = bodies
    version = 2 if has_user_kinds else 1
    if target.is_named:
        index["target"], version = list(target), 3
    text = json.dumps(index, separators=(",", ":")).encode("ascii")
    words = struct.pack(f"<{len(graph.words)}I", *graph.words)
    return INDEX_LENGTH.pack(len(text)) + text + words, version


class _Graph:
    """The words so far. A node and a shape are each written as their number."""

    def __init__(self, nodes: list[Any]) -> None:
        self._numbers = dict(zip(nodes, range(len(nodes)), strict=True))
        self.shapes: dict[Shape, int] = {}
        self.words: list[int] = []

    def number_of(self, shape: Shape) -> int:
        return self.shapes.setdefault(shape, len(self.shapes))

    def add_children(self, children: tuple[Any, ...]) -> None:
        self.words.append(len(children))
        for child in children:
            self.words.append(self._numbers[child])

    def add_body(self, body: Body) -> int:
        """Returns the number of its shape."""
        self.add_children(body.children)
        return self.number_of(body.shape)
