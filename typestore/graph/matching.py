"""Decides which structs of one context are those of another. It changes nothing."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence

from typestore.core.context import Context
from typestore.core.debug_nodes import DebugNode
from typestore.core.snapshot import Snapshot
from typestore.core.states import StructState
from typestore.core.structs import StructType, is_identified
from typestore.core.traversal import cycles
from typestore.core.types import PointerType, Type
from typestore.graph.candidates import CandidateIndex
from typestore.graph.partition import partition
from typestore.graph.stems import rank, stem_of


class Matching:
    """Pairs structs of the source with those that the destination has, whose lock is held.

    Both contexts are taken as one graph, in which a struct without a body stands for its
    namesake with one, and a struct is labelled by its stem. Structs that no walk of that graph
    can tell apart are the same. So a cycle matches as a whole or not at all, with no guessing.
    """

    def __init__(self, dest: Context, source: Snapshot) -> None:
        self._source = source
        # Source struct to destination struct.
        self.matches: dict[StructType, StructType] = {}
        self.completions: dict[StructType, StructType] = {}
        self.refused_completions: set[StructType] = set()
        self._stands_for: dict[Type, StructType] = {}
        self._stems: dict[StructType, str | None] = {}

        defined = []
        for struct in source.structs:
            namesake = dest._named.get(struct._name or "")
            if not source.then(struct).is_opaque:
                defined.append(struct)
                if namesake is not None and namesake.state is StructState.DECLARED:
                    self.completions[struct] = namesake
                    self._stands_for[namesake] = struct
            elif namesake is not None:
                self.matches[struct] = self._stands_for[struct] = namesake

        contenders, candidates = self._with_shared_stems(dest, defined)
        roots: list[Type] = [*contenders, *candidates]
        self._classes = partition(roots, self._describe)
        while self._refuse_cyclic_completions():
            self._classes = partition(roots, self._describe)
        self._contenders, self._candidates = contenders, candidates

        best = self._best_of_each_class((struct, struct) for struct in candidates)
        for struct in contenders:
            found = self._classes[struct]
            if struct not in self.completions and found in best:
                namesake = dest._named.get(struct._name or "")
                is_exact = namesake is not None and self._classes.get(namesake) == found
                self.matches[struct] = namesake if namesake and is_exact else best[found]

    def next_time(self, twins: dict[StructType, StructType]) -> dict[StructType, StructType]:
        """The twins that linking the same source again would choose, where they differ."""
        pairs = [(struct, twins[struct]) for struct in self._contenders]
        best = self._best_of_each_class([*pairs, *((it, it) for it in self._candidates)])
        return {
            struct: best[self._classes[struct]]
            for struct, twin in pairs
            if twin._name != struct._name and best[self._classes[struct]] is not twin
        }

    def _with_shared_stems(
        self, dest: Context, defined: list[StructType]
    ) -> tuple[list[StructType], list[StructType]]:
        """The structs of each side that could match. The rest of the destination is never read."""
        index = CandidateIndex.of(dest)
        stems = {it: self._stem(it) for it in defined if index.has_stem(self._stem(it))}
        return list(stems), index.like(self._source, stems)

    def _stem(self, struct: StructType) -> str | None:
        if struct not in self._stems:
            self._stems[struct] = stem_of(struct)
        return self._stems[struct]

    def _describe(self, node: Type) -> tuple[Hashable, Sequence[Type]]:
        if not is_identified(node):
            label = node._shape()
        elif self._source.then(node).is_opaque:
            return ("opaque", node._name), ()
        else:
            label = ("struct", self._stem(node), node._packed)
        return label, [self._stands_for.get(child, child) for child in node._children]

    def _best_of_each_class(
        self, pairs: Iterable[tuple[StructType, StructType]]
    ) -> dict[int, StructType]:
        """Of pairs of a classed struct and its twin, the twin with the lowest suffix."""
        best: dict[int, StructType] = {}
        for struct, twin in pairs:
            found = self._classes[struct]
            if found not in best or (best[found] is not twin and rank(twin) < rank(best[found])):
                best[found] = twin
        return best

    def _refuse_cyclic_completions(self) -> bool:
        """Takes back each completion that would make a struct hold itself; True if any."""
        if not self.completions:
            return False
        example = {found: node for node, found in self._classes.items()}

        def contained(found: int) -> list[int]:
            if isinstance(example[found], PointerType):
                return []
            return [self._classes[child] for child in self._describe(example[found])[1]]

        roots = [self._classes[struct] for struct in self.completions]
        cyclic = {found for group in cycles(roots, contained) for found in group}
        refused = [struct for struct in self.completions if self._classes[struct] in cyclic]
        for struct in refused:
            del self._stands_for[self.completions.pop(struct)]
        self.refused_completions.update(refused)
        return bool(refused)


def match_distinct(dest: Context, source: Snapshot) -> dict[DebugNode, DebugNode]:
    """Pairs distinct debug nodes that no walk can tell apart, each at most once and in order."""
    if not source.distinct:
        return {}

    def describe(node: DebugNode) -> tuple[Hashable, Sequence[DebugNode]]:
        shape, children, is_complete = source.distinct.get(node) or (
            *node._content(),
            node._is_complete,
        )
        return (shape, is_complete, node.is_distinct), children

    shapes = {content.shape for content in source.distinct.values()}
    candidates = [node for node in dest._distinct if node._shape() in shapes]
    if not candidates:
        return {}
    classes = partition([*source.distinct, *candidates], describe)
    unused: dict[int, list[DebugNode]] = {}
    for node in reversed(candidates):
        unused.setdefault(classes[node], []).append(node)
    return {node: found.pop() for node in source.distinct if (found := unused.get(classes[node]))}
