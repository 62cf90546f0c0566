"""Pickles a context as its archive, and a type as a place in its context.

Pickle stores each object once, so types that share a context still do when they come back.
Stored pickles name the `load_` functions here, which therefore keep their names and arguments.
"""

from __future__ import annotations

import copyreg
import sys
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, TypeVar

from typestore.engine.memos import Cache
from typestore.engine.questions import answers_of
from typestore.engine.snapshot import Snapshot
from typestore.engine.states import BY_IDENTITY, BY_NAME
from typestore.engine.storage import keying_of, shape_of
from typestore.engine.uniquer import family_of, lock_of, user_kinds
from typestore.errors import ArchiveError
from typestore.types.checks import check_held
from typestore.types.context import Context
from typestore.types.fields import Draft, Field, draft_of, is_void, new_field
from typestore.types.keys import StructKey, new_key
from typestore.types.node import Node
from typestore.types.structs import StructType
from typestore.types.types import Type

T = TypeVar("T")
# The function that loads a value, and its arguments.
_Reduced = tuple[Callable[..., T], tuple[object, ...]]

_UNPICKLED: Cache[str, Sequence[Node]] = Cache()


def register() -> None:
    copyreg.pickle(Context, _reduce_context)
    copyreg.pickle(StructKey, _reduce_key)
    copyreg.pickle(Field, _reduce_field)
    copyreg.pickle(Draft, _reduce_draft)
    copyreg.pickle(Node, _reduce_node)


def _reduce_context(context: Context) -> _Reduced[Context]:
    from typestore.formats import archive

    return load_context, (archive.dumps(context), *filter(_is_importable, user_kinds(context)))


def _is_importable(kind: type) -> bool:
    module: object = None if kind.__module__ == "__main__" else sys.modules.get(kind.__module__)
    path = kind.__qualname__.split(".")
    found: object = reduce(lambda outer, name: getattr(outer, name, None), path, module)
    return found is kind


def load_context(data: bytes, *kinds: type) -> Context:
    """The classes are in the pickle only so that it imports their modules first."""
    from typestore.formats.archive import decoding, frame

    context, table = decoding.decode_with_table(frame.unwrap(data))
    _UNPICKLED.of(context).update(table=table, distinct=list(family_of(context, BY_IDENTITY)))
    return context


def _reduce_node(node: Node) -> _Reduced[Node]:
    context = node.context
    check_held(node)
    if keying_of(node) == BY_NAME:
        return load_node, (context, "named", shape_of(node)[1])
    answers = answers_of(context, _reduce_node)
    with lock_of(context):
        positions: dict[Node, int] = answers.get(None, {})
        if node not in positions:
            snapshot = Snapshot(context)
            sections = (snapshot.table, snapshot.distinct)
            positions = {it: at for nodes in sections for at, it in enumerate(nodes)}
            # One answer for them all, since to drop a type moves those after it.
            answers.settle(None, positions)
    section = "distinct" if keying_of(node) == BY_IDENTITY else "table"
    return load_node, (context, section, positions[node])


def load_node(context: Context, section: str, place: Any) -> Node:
    try:
        nodes = context.structs if section == "named" else _UNPICKLED.of(context)[section]
        return nodes[place]
    except LookupError:
        raise ArchiveError(
            "this type was made after its context had gone into the pickle; "
            "use a new Pickler, or clear its memo"
        ) from None


def _reduce_key(key: StructKey) -> _Reduced[StructKey]:
    return load_key, (key.name, key.body, key.is_packed, key.is_marked_opaque)


def load_key(name: str | None, body: tuple[Type, ...], packed: bool, opaque: bool) -> StructKey:
    return new_key(name, body, packed, opaque)


def _reduce_field(field: Field) -> _Reduced[Field]:
    # A field that its struct's body bears out no longer needs its builder's draft.
    draft = draft_of(field) if field.struct.is_opaque or is_void(field) else None
    return load_field, (field.struct, field.index, field.type, field.name, draft)


def load_field(
    struct: StructType, index: int, type: Type, name: str | None, draft: Draft | None
) -> Field:
    return new_field(struct, index, type, name, draft)


def _reduce_draft(draft: Draft) -> _Reduced[Draft]:
    return load_draft, (tuple(draft.types), draft.packed, draft.is_void)


def load_draft(types: tuple[Type, ...], packed: bool, is_void: bool) -> Draft:
    draft = Draft(packed)
    draft.types, draft.is_void = list(types), is_void
    return draft
