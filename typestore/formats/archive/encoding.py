"""The inside of an archive: an 8-byte length, an index of that length in ASCII JSON, and the graph
as 32-bit words. Numbers are little-endian. The lowest version that holds a context is written.

The index of version 1:

    names     of the identified structs, in the order in which they were made
    states    a letter for each: `?` declared, `o` marked opaque, `d` defined, `p` also packed
    fields    [struct number, [name or null for each field]], for the structs that have names
    shapes    each a list: a kind and its parameters, as in a label of docs/graphs.md
    distinct  [shape number, whether it has its body] for each distinct debug node
    table     how many other nodes there are

A debug node's shape is "debug", its kind, and for each field a name, a form (text, word, int, bool,
null or node) and a value. Each `node` field takes the next child.

Nodes are numbered from 0: the structs, the distinct nodes, then the others. A *list* is a count and
that many node numbers. The words are: for each other node, children first, its shape number and the
list of its children; for each defined struct, the list of its fields; for each distinct node, the
list of its children.

Version 2 adds the types of users' kinds, as other nodes, with the shapes of docs/formats.md. Its
index has `bodies`: [shape number, state letter] for each `Identified` type, in node order. That
shape is the tokens of the body. The words end with the list of each body's types.

Version 3 adds `target` to the index: [data layout string or null, triple or null].
"""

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
