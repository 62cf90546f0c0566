"""Merges one context into another: match, then plan, then commit."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import Any, Literal, TypeVar

from typestore.core.checks import require
from typestore.core.collector import without_collections
from typestore.core.context import Context
from typestore.core.nodes import Node
from typestore.core.shapes import rebuild
from typestore.core.snapshot import Snapshot
from typestore.core.spelling import brief, brief_body
from typestore.core.states import StructState
from typestore.core.structs import StructType
from typestore.core.transaction import Transaction, transact
from typestore.errors import LinkError
from typestore.graph.matching import Matching, match_distinct

N = TypeVar("N", bound=Node)
OnConflict = Literal["rename", "error"]


class LinkResult(Mapping[Node, Node]):
    """Maps each type of the source to its twin in the destination."""

    def __init__(
        self, twins: dict[Any, Any], merged: list[StructType], completed: list[StructType]
    ) -> None:
        self._twins = twins
        self._merged = tuple([struct._name or "" for struct in merged])
        self._completed = tuple([struct._name or "" for struct in completed])
        self._renamed = {
            node._name or "": twin._name
            for node, twin in twins.items()
            if isinstance(node, StructType) and node._name != twin._name
        }

    @property
    def renamed(self) -> Mapping[str, str]:
        """Each source name and its twin's, where they differ."""
        return MappingProxyType(self._renamed)

    @property
    def merged(self) -> tuple[str, ...]:
        """The names of the source structs that the destination already had."""
        return self._merged

    @property
    def completed(self) -> tuple[str, ...]:
        """The names of the destination's declared structs that now have the source's body."""
        return self._completed

    def __getitem__(self, node: N) -> N:
        twin: N = self._twins[node]
        return twin

    def __iter__(self) -> Iterator[Node]:
        return iter(self._twins)

    def __len__(self) -> int:
        return len(self._twins)

    def __repr__(self) -> str:
        counts = (len(self._merged), len(self._completed), len(self._renamed))
        return "<LinkResult: {:,} merged, {:,} completed, {:,} renamed>".format(*counts)


@without_collections
def link(dest: Context, source: Context, *, on_conflict: OnConflict = "rename") -> LinkResult:
    """Gives each type of `source` a twin in `dest`. If it fails, `dest` is as it was.

    Two structs merge when their stems agree and their bodies agree all the way down. One whose
    name is taken by a different struct gets a fresh name, or with `"error"` raises LinkError.
    """
    require(dest, Context, "the destination")
    require(source, Context, "the source")
    require(on_conflict, str, "on_conflict")
    if on_conflict not in ("rename", "error"):
        raise LinkError(f"on_conflict must be 'rename' or 'error', not {on_conflict!r}")
    # Taken first, so that no thread ever holds the locks of two contexts.
    snapshot = Snapshot(source)
    if dest is source:
        nodes = [*snapshot.structs, *snapshot.distinct, *snapshot.table]
        return LinkResult({node: node for node in nodes}, snapshot.structs, [])
    return transact(dest, lambda it: _plan(it, snapshot, on_conflict))


def _plan(transaction: Transaction, source: Snapshot, on_conflict: OnConflict) -> LinkResult:
    dest = transaction.context
    matching = Matching(dest, source)
    structs = {**matching.matches, **matching.completions}
    displaced = []
    for struct in source.structs:
        if struct in structs:
            continue
        namesake = dest._named.get(struct._name or "")
        if namesake is None:
            structs[struct] = transaction.identified(struct._name or "")
        elif on_conflict == "error":
            raise _conflict(struct, namesake, struct in matching.refused_completions)
        else:
            displaced.append(struct)
    # Fresh names come last, so that none takes a name which another struct could have kept.
    for struct in displaced:
        structs[struct] = transaction.fresh(struct._name or "")

    distinct = match_distinct(dest, source)
    unmatched = [node for node in source.distinct if node not in distinct]
    distinct.update({node: transaction.distinct(node.kind) for node in unmatched})

    twins = _copy_table(dest, source, {**structs, **distinct})
    for node in unmatched:
        shape, children, is_complete = source.distinct[node]
        twins[node]._fill(shape, [twins[child] for child in children], is_complete)
    for struct, twin in structs.items():
        was = source.then(struct)
        if struct in matching.matches:
            transaction.name_fields(twin, was._field_names)
        elif was.state is StructState.DEFINED:
            body = [twins[child] for child in was._children]
            transaction.set_body(twin, body, was._packed, was._field_names)
        elif was.state is StructState.OPAQUE:
            transaction.mark_opaque(twin)
    # A second link may prefer a sibling that this one adds. It must find its types made.
    if preferred := matching.next_time(structs):
        _copy_table(dest, source, {**structs, **distinct, **preferred})
    merged = [struct for struct in source.structs if struct in matching.matches]
    return LinkResult(twins, merged, list(matching.completions))


def _copy_table(dest: Context, source: Snapshot, twins: dict[Any, Any]) -> dict[Any, Any]:
    """Adds a twin for each node that is keyed by its content."""
    for node in source.table:
        twins[node] = rebuild(dest, node._shape(), [twins[child] for child in node._children])
    return twins


def _conflict(struct: StructType, namesake: StructType, is_cyclic: bool) -> LinkError:
    theirs = brief_body(struct.body, struct.is_packed)
    ours = brief_body(namesake.body, namesake.is_packed)
    if is_cyclic:
        reason = f"with the source's body {theirs} it would hold itself"
    elif namesake.is_opaque:
        reason = f"it is marked opaque in the destination, and {theirs} in the source"
    elif ours == theirs:
        reason = f"it is {ours} on both sides, but they differ further in"
    else:
        reason = f"it is {ours} in the destination, and {theirs} in the source"
    return LinkError(
        f"cannot link {brief(struct)}: {reason}; rename one, or pass on_conflict='rename'"
    )
