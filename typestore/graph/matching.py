"""Decides which structs and distinct nodes of one context are another's. It changes nothing."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from functools import partial
from itertools import islice
from typing import Any

from typestore.engine.snapshot import Snapshot
from typestore.engine.states import BY_FIELDS, BY_IDENTITY, BY_NAME, DECLARED, DEFINED
from typestore.engine.storage import key_children, keying_of, shape_of, state_of
from typestore.engine.uniquer import family_of
from typestore.graph.candidates import index_of
from typestore.graph.namesakes import identical_namesakes
from typestore.graph.stems import rank, stem_of
from typestore.support.partition import partition
from typestore.support.traversal import cycles
from typestore.types.context import Context
from typestore.types.field_names import Positions, clash
from typestore.types.node import Node, must_not_cycle_through
from typestore.types.structs import StructType, field_names_of


class Matching:
    """Pairs structs of the source with those that the destination has, whose lock is held.

    Both contexts are taken as one graph, in which a struct without a body stands for its
    namesake with one, and a struct is labelled by its stem. Structs that no walk of that graph
    can tell apart are the same. So a cycle matches as a whole or not at all, with no guessing.
    """

    def __init__(self, dest: Context, source: Snapshot, by_stem: bool) -> None:
        self._dest, self._source, self._by_stem = dest, source, by_stem
        self._named = family_of(dest, BY_NAME)
        # Source struct to destination struct.
        self.matches = identical_namesakes(dest, source)
        self.completions: dict[StructType, StructType] = {}
        self.refused_completions: set[StructType] = set()
        # The structs of each side that could still match.
        self._contenders: list[StructType] = []
        self._candidates: list[StructType] = []
        self._stands_for: dict[Any, Any] = {}
        self._variants: dict[StructType, tuple[int, ...]] = {}
        self._classes: dict[Any, int] = {}
        self._are_any_alike = False
        if self._named and len(self.matches) < len(source.named):
            self._match_the_rest()

    def twins_for_a_repeated_link(self, twins: dict[Any, Any]) -> dict[StructType, StructType]:
        """The twins that linking the same source again would choose, where they differ."""
        if not self._are_any_alike:
            return {}
        pairs = [(struct, twins[struct]) for struct in self._contenders]
        best = self._best_of_each_class(pairs + [(it, it) for it in self._candidates])
        return {
            struct: best[self._classes[struct]]
            for struct, twin in pairs
            if twin.name != struct.name and best[self._classes[struct]] is not twin
        }

    def _match_the_rest(self) -> None:
        self._stands_for.update(self.matches)
        defined = []
        for struct in self._source.named:
            if struct not in self.matches and self._source.state_of(struct) == DEFINED:
                defined.append(struct)
                namesake = self._named.get(struct.name)
                if namesake is not None and state_of(namesake) == DECLARED:
                    self.completions[struct] = namesake
                    self._stands_for[namesake] = struct
        self._find_candidates(defined)
        roots = self._contenders + self._candidates
        self._classes = partition(roots, self._describe)
        while self._refuse_cyclic_completions() or self._part_by_field_names():
            self._classes = partition(roots, self._describe)
        # A partition lists its roots first.
        self._are_any_alike = len(set(islice(self._classes.values(), len(roots)))) < len(roots)
        if not self._are_any_alike:
            return

        best = self._best_of_each_class([(struct, struct) for struct in self._candidates])
        for struct in self._contenders:
            found = self._classes[struct]
            if struct not in self.completions and found in best:
                namesake = self._named.get(struct.name)
                is_exact = namesake is not None and self._classes.get(namesake) == found
                self.matches[struct] = namesake if namesake and is_exact else best[found]

    def _find_candidates(self, defined: list[StructType]) -> None:
        """Its cost goes by the size of the source, however large the destination is."""
        if not self._by_stem:
            self._contenders = [struct for struct in defined if struct.name in self._named]
            namesakes = [self._named[struct.name] for struct in self._contenders]
            self._candidates = [struct for struct in namesakes if not struct.is_opaque]
            return
        if len(self._named) <= 2 * len(defined):
            self._take_all_of_shared_stems(defined)
            return
        index = index_of(self._dest)
        stems = {}
        for struct in defined:
            stem = stem_of(struct.name or "")
            if index.has_stem(stem):
                stems[struct] = stem
        self._contenders = list(stems)
        self._candidates = index.candidates_for(self._source, stems)

    def _take_all_of_shared_stems(self, defined: list[StructType]) -> None:
        """Quicker than the index, when the destination is not much larger than the source."""
        theirs = [stem_of(struct.name or "") for struct in defined]
        ours = [stem_of(name) for name in self._named]
        shared = set(theirs).intersection(ours)
        self._contenders = [it for it, stem in zip(defined, theirs, strict=True) if stem in shared]
        self._candidates = [
            it
            for it, stem in zip(self._named.values(), ours, strict=True)
            if stem in shared and state_of(it) == DEFINED
        ]

    def _describe(self, node: Any) -> tuple[Hashable, Sequence[Any]]:
        if keying_of(node) != BY_NAME:
            label, children = shape_of(node), key_children(node)
        elif self._source.state_of(node) != DEFINED:
            return ("opaque", node.name), ()
        else:
            stem = stem_of(node.name) if self._by_stem else node.name
            label = ("struct", stem, node.is_packed, self._variants.get(node))
            children = node.body
        if not self._stands_for:
            return label, children
        return label, [self._stands_for.get(child, child) for child in children]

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
        roots = [self._classes[struct] for struct in self.completions]
        groups = cycles(roots, partial(self._contained_classes, example))
        cyclic = {found for group in groups for found in group}
        refused = [struct for struct in self.completions if self._classes[struct] in cyclic]
        for struct in refused:
            del self._stands_for[self.completions.pop(struct)]
        self.refused_completions.update(refused)
        return bool(refused)

    def _contained_classes(self, example: dict[int, Any], found: int) -> list[int]:
        node = example[found]
        if keying_of(node) == BY_FIELDS or not must_not_cycle_through(node):
            return []
        return [self._classes[child] for child in self._describe(node)[1]]

    def _part_by_field_names(self) -> bool:
        """Parts the structs of a class that give one name to different fields; True if any."""
        if not any(map(field_names_of, self._contenders + self._candidates)):
            return False
        # A struct of the destination counts with the names that its namesake brings.
        partners = {twin: it for it, twin in self.matches.items() if field_names_of(it)}
        for struct in self._contenders:
            namesake = self._named.get(struct.name)
            is_alike = self._classes.get(namesake) == self._classes[struct]
            if namesake and is_alike and not clash(_names(namesake), _names(struct)):
                partners[namesake] = struct
        variants: dict[int, list[Positions]] = {}
        numbers: dict[StructType, int] = {}
        for struct in self._candidates + self._contenders:
            if struct not in numbers:
                partner = partners.get(struct, struct)
                names = {**_names(struct), **_names(partner)}
                number = _join(variants.setdefault(self._classes[struct], []), names)
                numbers[struct] = numbers[partner] = number
        parted = [struct for struct, number in numbers.items() if number]
        for struct in parted:
            self._variants[struct] = (*self._variants.get(struct, ()), numbers[struct])
        return bool(parted)


def _names(struct: StructType) -> Positions:
    return field_names_of(struct) or {}


def _join(variants: list[Positions], names: Positions) -> int:
    """Adds the names to the first variant that they do not clash with, and gives its number."""
    for number, known in enumerate(variants):
        if not clash(known, names):
            known.update(names)
            return number
    variants.append(names)
    return len(variants) - 1


def match_distinct(dest: Context, source: Snapshot) -> dict[Node, Node]:
    """Pairs distinct nodes that no walk can tell apart, each at most once and in order."""
    if not source.distinct:
        return {}
    shapes = {source.body_of(node).shape for node in source.distinct}
    candidates = [it for it in family_of(dest, BY_IDENTITY) if source.body_of(it).shape in shapes]
    if not candidates:
        return {}
    classes = partition(source.distinct + candidates, partial(_describe_distinct, source))
    unused: dict[int, list[Node]] = {}
    for node in reversed(candidates):
        unused.setdefault(classes[node], []).append(node)
    return {
        node: unused[classes[node]].pop() for node in source.distinct if unused.get(classes[node])
    }


def _describe_distinct(source: Snapshot, node: Node) -> tuple[Hashable, Sequence[Node]]:
    if keying_of(node) != BY_IDENTITY:
        return shape_of(node), key_children(node)
    state, shape, children = source.body_of(node)
    return (state, shape), children
