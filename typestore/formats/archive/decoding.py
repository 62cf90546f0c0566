"""Makes a context from the inside of an archive. `encoding.py` describes that."""

from __future__ import annotations

import json
import struct
from functools import partial
from typing import Any

from typestore.engine.registry import class_of, is_defined, rebuild, rebuild_as
from typestore.engine.states import BY_FIELDS, BY_IDENTITY, DECLARED, DEFINED, DISTINCT, OPAQUE
from typestore.engine.storage import (
    Body,
    body_of,
    give_body,
    keying_of,
)
from typestore.errors import ArchiveError, TypeStoreError
from typestore.formats.archive.encoding import INDEX_LENGTH, LETTERS, PACKED
from typestore.formats.file_target import FileTarget, record
from typestore.support.arguments import as_name, ensure
from typestore.types.context import Context
from typestore.types.field_names import positions_of
from typestore.types.transaction import StructTransaction, transact

_STATES = {letter: state for state, letter in LETTERS.items()}
_WITH_BODY = (LETTERS[DEFINED], PACKED)


def decode(content: bytes) -> Context:
    return decode_with_table(content)[0]


def decode_with_table(content: bytes) -> tuple[Context, list[Any]]:
    """The context, and the nodes of its table in the order in which they were stored.

    Nothing is trusted. Each node goes through its ordinary maker, and nothing is allocated for a
    count, only for what the bytes really hold.
    """
    try:
        (length,) = INDEX_LENGTH.unpack_from(content)
        start = INDEX_LENGTH.size + length
        ensure(start <= len(content) and (len(content) - start) % 4 == 0, "its parts do not fit")
        index = json.loads(content[INDEX_LENGTH.size : start].decode("ascii"))
        words = struct.unpack_from(f"<{(len(content) - start) // 4}I", content, start)
        context = Context()
        if "target" in index:
            record(context, _as_target(index["target"]))
        return context, transact(context, partial(_build, index, _Words(words)))
    except ArchiveError:
        raise
    except StopIteration:
        reason = "its graph ends too soon"
    except IndexError:
        reason = "it refers to a node or a shape that it does not hold"
    except KeyError as error:
        reason = f"its index has no {error}"
    except (TypeStoreError, TypeError, ValueError, RecursionError, struct.error) as error:
        reason = str(error)
    raise ArchiveError(f"the archive's checksum is right, but its content is invalid: {reason}")


def _as_target(stored: Any) -> FileTarget:
    is_pair = type(stored) is list and len(stored) == 2
    ensure(is_pair and {*map(type, stored)} <= {str, type(None)}, "its target is malformed")
    return FileTarget(*stored)


class _Words:
    """Reads the graph. Raises StopIteration past its end."""

    def __init__(self, words: tuple[int, ...]) -> None:
        self._words, self._position = words, 0

    def take(self) -> int:
        if self.is_used_up():
            raise StopIteration
        self._position += 1
        return self._words[self._position - 1]

    def take_nodes(self, nodes: list[Any]) -> tuple[Any, ...]:
        """A count, and that many numbers of nodes."""
        count = self.take()
        found = []
        for _ in range(count):
            found.append(nodes[self.take()])
        return tuple(found)

    def is_used_up(self) -> bool:
        return self._position == len(self._words)


def _build(index: Any, words: _Words, transaction: StructTransaction) -> list[Any]:
    """In one transaction, so that a kind's `verify` sees all the bodies."""
    context = transaction.context
    names, states = index["names"], index["states"]
    ensure(type(names) is list and type(states) is str, "its names or states are malformed")
    structs = [transaction.identified(as_name(name)) for name in names]
    ensure(len(set(structs)) == len(names) == len(states), "its names and states disagree")
    shapes = [tuple(shape) for shape in index["shapes"]]
    contents = [
        Body(DEFINED if whole else DECLARED, shapes[at], ()) for at, whole in index["distinct"]
    ]
    distinct = [rebuild(context, (*it.shape[:2], DISTINCT), (), transaction) for it in contents]
    ensure({keying_of(it) for it in distinct} <= {BY_IDENTITY}, "a distinct node is malformed")
    nodes: list[Any] = [*structs, *distinct]
    classes: dict[int, type] = {}
    for _ in range(index["table"]):
        number = words.take()
        shape, kind = shapes[number], classes.get(number)
        if kind is None:
            if "bodies" in index:
                _require_class(shape[0])
            kind = classes[number] = class_of(shape[0])
        nodes.append(rebuild_as(kind, context, shape, words.take_nodes(nodes), transaction))
    table = nodes[len(structs) + len(distinct) :]
    keyings = {keying_of(it) for it in table}
    ensure(BY_IDENTITY not in keyings, "a distinct node is malformed")
    for it, state in zip(structs, states, strict=True):
        if state in _WITH_BODY:
            transaction.set_body(it, words.take_nodes(nodes), state == PACKED)
        elif state == LETTERS[OPAQUE]:
            transaction.mark_opaque(it)
        else:
            ensure(state == LETTERS[DECLARED], "a struct's state is unknown")
    for node, content in zip(distinct, contents, strict=True):
        give_body(transaction, node, content, words.take_nodes(nodes))
    if BY_FIELDS in keyings:
        with_bodies = [node for node in table if body_of(node) is not None]
        ensure(len(with_bodies) == len(index["bodies"]), "a kind's class has another base now")
        for node, (at, letter) in zip(with_bodies, index["bodies"], strict=True):
            body = Body(_STATES[letter], shapes[at], ())
            ensure(
                give_body(transaction, node, body, words.take_nodes(nodes)), "a type has two bodies"
            )
    ensure(words.is_used_up(), "its graph goes on past the last node")
    for at, field_names in index["fields"]:
        ensure(at >= 0 and type(field_names) is list, "its field names are malformed")
        transaction.name_fields(structs[at], positions_of(field_names, len(structs[at].body)))
    return table


def _require_class(kind: str) -> None:
    if not is_defined(kind):
        raise ArchiveError(
            f"the archive holds types of the kind {kind!r:.80}, whose class has not been defined; "
            "load it from Python, after importing the module that defines that class"
        )
