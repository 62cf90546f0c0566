"""Merges types into a context: `matching.py` pairs them up, and `copying.py` makes the rest."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from types import MappingProxyType
from typing import Any, Literal, TypeVar

from typestore.engine.snapshot import Snapshot
from typestore.engine.uniquer import lock_of
from typestore.errors import LinkError
from typestore.graph.copying import copy, renamed
from typestore.graph.matching import Matching
from typestore.support.arguments import require
from typestore.types.checks import as_roots
from typestore.types.context import Context
from typestore.types.node import Node
from typestore.types.structs import StructType
from typestore.types.transaction import transact

N = TypeVar("N", bound=Node)
OnConflict = Literal["rename", "error"]


class LinkResult(Mapping[Node, Node]):
    """Maps each type of the source to its twin in the destination."""

    def __init__(
        self, twins: dict[Any, Any], merged: list[StructType], completed: list[StructType]
    ) -> None:
        self._twins = twins
        self._merged = tuple([struct.name or "" for struct in merged])
        self._completed = tuple([struct.name or "" for struct in completed])
        self._renamed = renamed(twins)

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


def link(
    dest: Context,
    source: Context | Node | Iterable[Node],
    *,
    on_conflict: OnConflict = "rename",
    match: Literal["stem", "name"] = "stem",
) -> LinkResult:
    """Gives each type of `source` a twin in `dest`. If it fails, `dest` is as it was.

    `source` is a whole context, or types, and then only what they reach is linked.

    Two structs merge when their stems agree (`Vec.3` has the stem `Vec`), or with `match="name"`
    their whole names, and their bodies agree all the way down. One whose name is taken by a
    different struct gets a fresh name, or with `on_conflict="error"` raises LinkError.

    >>> ours, theirs = Context(), Context()
    >>> ours.define("S", [ours.i8])
    <StructType %S>
    >>> other = theirs.define("S", [theirs.i16])
    >>> link(ours, other)[other]
    <StructType %S.1>
    """
    require(dest, Context, "the destination")
    check_choice("on_conflict", on_conflict, "rename", "error")
    check_choice("match", match, "stem", "name")
    # The snapshot is taken first, so that no thread ever holds the locks of two contexts.
    if isinstance(source, Context):
        owner, snapshot = source, Snapshot(source)
    else:
        roots = _roots(source)
        owner = roots[0].context if roots else dest
        snapshot = Snapshot(owner, roots)
    if owner is dest:
        return unchanged(snapshot, snapshot.named)
    with lock_of(dest):
        matching = Matching(dest, snapshot, match == "stem")
        twins = transact(dest, partial(copy, snapshot, matching, on_conflict == "rename"))
    merged = list(filter(matching.matches.__contains__, snapshot.named))
    return LinkResult(twins, merged, list(matching.completions))


def unchanged(source: Snapshot, merged: list[StructType]) -> LinkResult:
    """The result in which each type is its own twin."""
    nodes = [*source.named, *source.distinct, *source.table]
    return LinkResult(dict(zip(nodes, nodes, strict=True)), merged, [])


def check_choice(option: str, value: str, first: str, second: str) -> None:
    require(value, str, option)
    if value not in (first, second):
        raise LinkError(f"{option} must be {first!r} or {second!r}, not {value[:80]!r}")


def _roots(source: object) -> list[Node]:
    if isinstance(source, str | bytes) or not isinstance(source, Node | Iterable):
        raise TypeError(
            "the source must be a Context, a type or an iterable of types, "
            f"not {type(source).__name__}"
        )
    return as_roots(source, Node)
