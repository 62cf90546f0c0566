"""The second half of linking: makes the twins that matching did not find, in one transaction."""

from __future__ import annotations

from functools import partial
from typing import Any

from typestore.engine.snapshot import Snapshot
from typestore.engine.states import DEFINED, OPAQUE
from typestore.engine.storage import Body, give_body, state_of
from typestore.errors import LinkError, RedefinitionError
from typestore.graph.matching import Matching, match_distinct
from typestore.graph.twins import twin_of
from typestore.kinds import Identified
from typestore.kinds.values import values_of
from typestore.types.field_names import clash
from typestore.types.node import definition_of
from typestore.types.spelling import brief, brief_body
from typestore.types.structs import StructType, field_names_of
from typestore.types.transaction import StructTransaction


def copy(
    source: Snapshot, matching: Matching, may_rename: bool, transaction: StructTransaction
) -> dict[Any, Any]:
    """The twin of each node of the source."""
    twins = _name_structs(source, matching, may_rename, transaction)
    preferred = matching.twins_for_a_repeated_link(twins)
    twins.update(match_distinct(transaction.context, source))
    unmatched = [node for node in source.distinct if node not in twins]
    for node in unmatched:
        twins[node] = twin_of(node, twins, transaction)
    _copy_table(source, twins, transaction)
    matches = matching.matches
    for struct in source.named:
        if struct in matches:
            transaction.name_fields(twins[struct], field_names_of(struct))
        elif source.state_of(struct) == DEFINED:
            body = [twins[child] for child in struct.body]
            transaction.set_body(twins[struct], body, struct.is_packed, field_names_of(struct))
        elif source.state_of(struct) == OPAQUE:
            transaction.mark_opaque(twins[struct])
    for node in unmatched + source.with_bodies:
        _copy_body(source, node, twins, transaction)
    # A second link may prefer a sibling that this one adds. It must find its types made.
    if preferred:
        _copy_table(source, {**twins, **preferred}, transaction)
    return twins


def renamed(twins: dict[Any, Any]) -> dict[str, str]:
    """Each struct's name and its twin's, where they differ."""
    return {
        node.name or "": twin.name
        for node, twin in twins.items()
        if node is not twin and type(node) is StructType and node.name != twin.name
    }


def _name_structs(
    source: Snapshot, matching: Matching, may_rename: bool, transaction: StructTransaction
) -> dict[Any, Any]:
    twins = {**matching.matches, **matching.completions}
    displaced = []
    for struct in source.named:
        if struct not in twins:
            namesake = transaction.find(struct.name)
            if namesake is None:
                twins[struct] = transaction.identified(struct.name)
            elif may_rename:
                displaced.append(struct)
            else:
                raise _conflict(struct, namesake, struct in matching.refused_completions)
    # Fresh names come last, so that none takes a name which another struct could have kept.
    for struct in displaced:
        twins[struct] = transaction.fresh(struct.name)
    return twins


def _copy_table(source: Snapshot, twins: dict[Any, Any], transaction: StructTransaction) -> None:
    for node in source.table:
        twins[node] = twin_of(node, twins, transaction)


def _copy_body(
    source: Snapshot, node: Any, twins: dict[Any, Any], transaction: StructTransaction
) -> None:
    body, twin = source.body_of(node), twins[node]
    # As with structs, an opaque type is its twin, whatever that has.
    if body.state == OPAQUE and not transaction.is_new(twin):
        return
    if not give_body(transaction, twin, body, [twins[child] for child in body.children]):
        ours = "it is marked opaque" if state_of(twin) == OPAQUE else definition_of(twin)[:200]
        theirs = definition_of(node)[:200]
        reason = f"in the destination {ours}, and in the source {theirs}"
        if own := transaction.call_out(partial(_own_words, twin, body, twins)):
            raise LinkError(f"cannot link {brief(node)}: in the destination, {own}")
        if ours == theirs:
            reason = f"{ours} on both sides, but they differ further in"
        raise LinkError(
            f"cannot link {brief(node)}: {reason}; a key cannot be renamed, so change one of them"
        )


def _own_words(twin: Any, body: Body, twins: dict[Any, Any]) -> str | None:
    """A kind that has its own `set_body` knows best how two bodies differ."""
    if isinstance(twin, Identified) and type(twin).set_body is not Identified.set_body:
        try:
            twin.set_body(*values_of(body.shape, [twins[child] for child in body.children]))
        except RedefinitionError as error:
            return str(error)
    return None


def _conflict(struct: StructType, namesake: StructType, is_cyclic: bool) -> LinkError:
    theirs = brief_body(struct.body, struct.is_packed)
    ours = brief_body(namesake.body, namesake.is_packed)
    name = clash(field_names_of(namesake), field_names_of(struct))
    if is_cyclic:
        reason = f"with the source's body {theirs} it would hold itself"
    elif namesake.is_opaque:
        reason = f"it is marked opaque in the destination, and {theirs} in the source"
    elif ours != theirs:
        reason = f"it is {ours} in the destination, and {theirs} in the source"
    elif name is not None:
        reason = (
            f"{name[:80]!r} is field {namesake.field(name).index} in the destination, "
            f"and field {struct.field(name).index} in the source"
        )
    else:
        reason = f"it is {ours} on both sides, but they differ further in"
    return LinkError(
        f"cannot link {brief(struct)}: {reason}; rename one, or pass on_conflict='rename'"
    )
