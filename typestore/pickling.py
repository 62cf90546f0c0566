"""Pickles a context as its archive, and a type as a place in its context.

Pickle stores each object once, so types that share a context still do when they come back.
Stored pickles name the `load_` functions here, which therefore keep their names and arguments.
"""

from __future__ import annotations

import copyreg

from typestore.core.context import Context
from typestore.core.fields import Draft, Field
from typestore.core.keys import StructKey
from typestore.core.nodes import Node
from typestore.core.structs import StructType
from typestore.errors import ArchiveError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from typestore.core.types import Type


def register() -> None:
    copyreg.pickle(Context, _reduce_context)
    copyreg.pickle(StructKey, _reduce_key)
    copyreg.pickle(Field, _reduce_field)
    copyreg.pickle(Draft, _reduce_draft)
    copyreg.pickle(Node, _reduce_node)


def _reduce_context(context: Context) -> tuple[Any, ...]:
    from typestore.formats import archive

    return load_context, (archive.dumps(context),)


def load_context(data: bytes) -> Context:
    from typestore.formats.archive import content, frame

    context, table = content.decode_with_table(frame.unwrap(data))
    context._cache("unpickled").update(table=table, distinct=list(context._distinct))
    return context


def _reduce_node(node: Node) -> tuple[Any, ...]:
    context = node.context
    if isinstance(node, StructType) and node.name is not None:
        return load_node, (context, "named", node.name)
    positions = context._cache("positions")
    if node not in positions:
        with context._lock:
            for nodes in (context._table.copy().values(), context._distinct):
                positions.update({it: at for at, it in enumerate(nodes)})
    section = "distinct" if node in context._distinct else "table"
    return load_node, (context, section, positions[node])


def load_node(context: Context, section: str, place: Any) -> Any:
    try:
        nodes = context.structs if section == "named" else context._cache("unpickled")[section]
        return nodes[place]
    except LookupError:
        raise ArchiveError(
            "this type was made after its context had gone into the pickle; "
            "use a new Pickler, or clear its memo"
        ) from None


def _reduce_key(key: StructKey) -> tuple[Any, ...]:
    return load_key, (key.name, key.body, key.is_packed, key.is_marked_opaque)


def load_key(name: str | None, body: tuple[Type, ...], packed: bool, opaque: bool) -> StructKey:
    return StructKey._make(name, body, packed, opaque)


def _reduce_field(field: Field) -> tuple[Any, ...]:
    # A field that its struct's body bears out no longer needs its builder's draft.
    draft = field._origin() if field.struct.is_opaque or field._is_void() else None
    return load_field, (field.struct, field.index, field.type, field.name, draft)


def load_field(
    struct: StructType, index: int, type: Type, name: str | None, draft: Draft | None
) -> Field:
    field = Field._make(struct, index, type, name)
    return field if draft is None else field._from_draft(draft)


def _reduce_draft(draft: Draft) -> tuple[Any, ...]:
    return load_draft, (tuple(draft.types), draft.packed, draft.is_void)


def load_draft(types: tuple[Type, ...], packed: bool, is_void: bool) -> Draft:
    draft = Draft(packed)
    draft.types, draft.is_void = list(types), is_void
    return draft
