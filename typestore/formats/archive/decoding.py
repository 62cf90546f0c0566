"""Makes a context from the inside of an archive. `encoding.py` describes that."""

from __future__ import annotations

import json
import struct
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

from typestore.engine.registry import is_defined, rebuild
from typestore.engine.states import BY_FIELDS, BY_IDENTITY, DECLARED, DEFINED, DISTINCT, OPAQUE
from typestore.engine.storage import (
    Body,
    body_of,
    give_body,
    keying_of,
)
from typestore.errors import ArchiveError, TypeStoreError
from typestore.formats.archive.encoding import INDEX_LENGTH, LETTERS, PACKED
from typestore.support.arguments import as_name, ensure
from typestore.types.context import Context
from typestore.types.field_names import positions_of
from typestore.types.transaction import StructTransaction, transact

_STATES = {letter: state for state, letter in LETTERS.items()}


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
        return context, transact(context, partial(_build, index, iter(words)))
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


def _build(index: Any, words: Iterator[int], transaction: StructTransaction) -> list[Any]:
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
    ensure(all(keying_of(it) == BY_IDENTITY for it in distinct), "a distinct node is malformed")
    nodes: list[Any] = [*structs, *distinct]

    def children() -> list[Any]:
        count = next(words)
        found = list(map(nodes.__getitem__, islice(words, count)))
        ensure(len(found) == count, "its graph ends too soon")
        return found

    for _ in range(index["table"]):
        shape = shapes[next(words)]
        if "bodies" in index:
            _require_class(shape[0])
        nodes.append(rebuild(context, shape, children(), transaction))
    table = nodes[len(structs) + len(distinct) :]
    keyings = set(map(keying_of, table))
    ensure(BY_IDENTITY not in keyings, "a distinct node is malformed")
    for it, state in zip(structs, states, strict=True):
        if state in (LETTERS[DEFINED], PACKED):
            transaction.set_body(it, children(), state == PACKED)
        elif state == LETTERS[OPAQUE]:
            transaction.mark_opaque(it)
        else:
            ensure(state == LETTERS[DECLARED], "a struct's state is unknown")
    for node, content in zip(distinct, contents, strict=True):
        give_body(transaction, node, content, children())
    if BY_FIELDS in keyings:
        with_bodies = [node for node in table if body_of(node) is not None]
        ensure(len(with_bodies) == len(index["bodies"]), "a kind's class has another base now")
        for node, (at, letter) in zip(with_bodies, index["bodies"], strict=True):
            body = Body(_STATES[letter], shapes[at], ())
            ensure(give_body(transaction, node, body, children()), "a type has two bodies")
    ensure(next(words, None) is None, "its graph goes on past the last node")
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
