"""The inside of an archive: an index of names and shapes, and the graph as 32-bit words."""

from __future__ import annotations

import json
import struct
from collections.abc import Iterator
from itertools import islice
from typing import Any

from typestore.core.checks import as_name, ensure
from typestore.core.collector import without_collections
from typestore.core.context import Context
from typestore.core.debug_nodes import new_node
from typestore.core.shapes import rebuild
from typestore.core.snapshot import Snapshot
from typestore.core.states import StructState
from typestore.core.structs import StructType
from typestore.errors import ArchiveError, TypeStoreError

_INDEX_LENGTH = struct.Struct("<Q")
_DECLARED, _OPAQUE, _DEFINED, _PACKED = "?", "o", "d", "p"


@without_collections
def encode(context: Context) -> bytes:
    snapshot = Snapshot(context)
    structs = [snapshot.then(struct) for struct in snapshot.structs]
    nodes = [*snapshot.structs, *snapshot.distinct, *snapshot.table]
    number = {node: at for at, node in enumerate(nodes)}
    shapes: dict[tuple[Any, ...], int] = {}
    words: list[int] = []
    for node in snapshot.table:
        words += (shapes.setdefault(node._shape(), len(shapes)), len(node._children))
        words += map(number.__getitem__, node._children)
    for it in structs:
        if not it.is_opaque:
            words.append(len(it._children))
            words += map(number.__getitem__, it._children)
    distinct = []
    for shape, children, is_complete in snapshot.distinct.values():
        distinct.append([shapes.setdefault(shape, len(shapes)), is_complete])
        words.append(len(children))
        words += map(number.__getitem__, children)
    index = {
        "names": [it._name for it in structs],
        "states": "".join(map(_state_letter, structs)),
        "fields": [
            [at, [field.name for field in it.fields]]
            for at, it in enumerate(structs)
            if it._field_names
        ],
        "shapes": list(shapes),
        "distinct": distinct,
        "table": len(snapshot.table),
    }
    text = json.dumps(index, separators=(",", ":")).encode("ascii")
    return _INDEX_LENGTH.pack(len(text)) + text + struct.pack(f"<{len(words)}I", *words)


def _state_letter(it: StructType) -> str:
    if it.is_opaque:
        return _OPAQUE if it.state is StructState.OPAQUE else _DECLARED
    return _PACKED if it.is_packed else _DEFINED


def decode(content: bytes) -> Context:
    return decode_with_table(content)[0]


@without_collections
def decode_with_table(content: bytes) -> tuple[Context, list[Any]]:
    """The context, and the nodes of its table in the order in which they were stored.

    Nothing is trusted. Each node goes through its ordinary maker, and nothing is allocated for a
    count, only for what the bytes really hold.
    """
    try:
        (length,) = _INDEX_LENGTH.unpack_from(content)
        start = _INDEX_LENGTH.size + length
        ensure(start <= len(content) and (len(content) - start) % 4 == 0, "its parts do not fit")
        index = json.loads(content[_INDEX_LENGTH.size : start].decode("ascii"))
        words = struct.unpack_from(f"<{(len(content) - start) // 4}I", content, start)
        return _build(index, iter(words))
    except StopIteration:
        reason = "its graph ends too soon"
    except IndexError:
        reason = "it refers to a node or a shape that it does not hold"
    except KeyError as error:
        reason = f"its index has no {error}"
    except (TypeStoreError, TypeError, ValueError, RecursionError, struct.error) as error:
        reason = str(error)
    raise ArchiveError(f"the archive's checksum is right, but its content is invalid: {reason}")


def _build(index: Any, words: Iterator[int]) -> tuple[Context, list[Any]]:
    context = Context()
    names, states = index["names"], index["states"]
    ensure(type(names) is list and type(states) is str, "its names or states are malformed")
    structs = list(map(context.identified, names))
    ensure(len(context.structs) == len(names) == len(states), "its names and states disagree")
    shapes = [tuple(shape) for shape in index["shapes"]]
    distinct = [(shapes[at], bool(is_complete)) for at, is_complete in index["distinct"]]
    context._distinct.update({new_node(context, shape[1], True): None for shape, _ in distinct})
    nodes: list[Any] = [*structs, *context._distinct]

    def children() -> list[Any]:
        count = next(words)
        found = list(map(nodes.__getitem__, islice(words, count)))
        ensure(len(found) == count, "its graph ends too soon")
        return found

    for _ in range(index["table"]):
        nodes.append(rebuild(context, shapes[next(words)], children()))
    for it, state in zip(structs, states, strict=True):
        if state in (_DEFINED, _PACKED):
            it.mutate(children(), state == _PACKED)
        elif state == _OPAQUE:
            it.mark_opaque()
        else:
            ensure(state == _DECLARED, "a struct's state is unknown")
    for node, (shape, is_complete) in zip(context._distinct, distinct, strict=True):
        node._fill(shape, children(), is_complete)
    ensure(next(words, None) is None, "its graph goes on past the last node")
    for at, field_names in index["fields"]:
        ensure(at >= 0 and type(field_names) is list, "its field names are malformed")
        named = [(as_name(name), i) for i, name in enumerate(field_names) if name is not None]
        ensure(len(field_names) == len(structs[at].body), "field names do not fit their struct")
        ensure(len(dict(named)) == len(named), "two fields have one name")
        structs[at]._field_names = dict(named) or None
    return context, nodes[len(structs) + len(distinct) :]
