"""Finds the few structs of a context that could match another, without a look at the rest.

Structs that match have the same stem, the same *outline*, which hashes a body as far as other
named structs, and the same *content*, which goes on into those that it holds by value. A struct
that holds one with no body has no content: that one may stand for any namesake.
"""

from __future__ import annotations

from collections.abc import Callable

from typestore.engine.questions import answers_of
from typestore.engine.snapshot import Snapshot
from typestore.engine.states import BY_NAME, DECLARED, DEFINED
from typestore.engine.storage import key_children, shape_of, state_of
from typestore.engine.uniquer import family_of
from typestore.graph.stems import stem_of
from typestore.support.traversal import postorder
from typestore.types.context import Context
from typestore.types.names import newest
from typestore.types.structs import StructType, is_identified, stored_inline
from typestore.types.types import Type


def index_of(context: Context) -> CandidateIndex:
    """The context's own index, brought up to date. The caller holds the context's lock."""
    answers = answers_of(context, CandidateIndex)
    index: CandidateIndex = answers.get(None) or CandidateIndex()
    answers.drop_on_failure(None)  # It may hash a body that is then taken back.
    answers.final[None] = index
    index.add_newest(family_of(context, BY_NAME))
    return index


class CandidateIndex:
    """A context's structs by stem, outline and content."""

    def __init__(self) -> None:
        self._count = 0
        self._hashes = _Hashes(state_of)
        # A stem's structs are hashed only once somebody asks for the stem.
        self._unhashed: dict[str | None, dict[str, StructType]] = {}
        self._hashed: dict[tuple[str | None, int], dict[int | None, dict[StructType, None]]] = {}

    def add_newest(self, named: dict[str, StructType]) -> None:
        for name in reversed(newest(named, self._count)):
            self._unhashed.setdefault(stem_of(name), {})[name] = named[name]
        self._count = len(named)

    def has_stem(self, stem: str | None) -> bool:
        return stem in self._unhashed

    def candidates_for(
        self, source: Snapshot, stems: dict[StructType, str | None]
    ) -> list[StructType]:
        """Those that could match one of these structs of the source, each given with its stem."""
        for stem in dict.fromkeys(stems.values()):
            self._hash_new_structs(stem)
        hashes = _Hashes(source.state_of)
        wanted = dict.fromkeys(
            [(stem, hashes.outline(it), hashes.content(it)) for it, stem in stems.items()]
        )
        buckets: dict[object, dict[StructType, None]] = {}
        for stem, outline, content in wanted:
            by_content = self._hashed.get((stem, outline), {})
            for other in by_content if content is None else (content, None):
                if other in by_content:
                    buckets[stem, outline, other] = by_content[other]
        return [struct for bucket in buckets.values() for struct in bucket]

    def _hash_new_structs(self, stem: str | None) -> None:
        unhashed, hashes = self._unhashed[stem], self._hashes
        for name, struct in list(unhashed.items()):
            if state_of(struct) == DEFINED:
                by_content = self._hashed.setdefault((stem, hashes.outline(struct)), {})
                by_content.setdefault(hashes.content(struct), {})[struct] = None
            if state_of(struct) != DECLARED:
                del unhashed[name]


class _Hashes:
    """No later body changes a hash. It could only give one to a struct that has no content."""

    def __init__(self, state_of: Callable[[Type], int]) -> None:
        self._state_of = state_of
        self._outlines: dict[Type, int] = {}
        self._contents: dict[Type, int | None] = {}

    def outline(self, node: Type) -> int:
        """For a named struct, of its body. Anywhere below that, one counts by its stem."""
        if not is_identified(node):
            return self._as_part(node)
        return hash((node.is_packed, *[self._as_part(field) for field in node.body]))

    def content(self, struct: StructType) -> int | None:
        known = self._contents
        roots: list[Type] = [struct]
        for node in postorder(roots, self._held_unless_known):
            if node not in known:
                # A part that is not known by now is one that holds itself.
                parts = [known.get(part) for part in self._held_unless_known(node)]
                is_open = None in parts or (is_identified(node) and self._state_of(node) != DEFINED)
                known[node] = None if is_open else hash((self.outline(node), *parts))
        return known[struct]

    def _held_unless_known(self, node: Type) -> tuple[Type, ...]:
        # A user's type counts by its key, so its `lower()` is never called.
        return () if node in self._contents else stored_inline(node)

    def _as_part(self, root: Type) -> int:
        known = self._outlines
        if root not in known:
            for node in postorder([root], self._key_unless_known):
                if is_identified(node):
                    known[node] = hash(stem_of(node.name or ""))
                elif node not in known:
                    known[node] = hash((shape_of(node), *[known[it] for it in key_children(node)]))
        return known[root]

    def _key_unless_known(self, node: Type) -> tuple[Type, ...]:
        return () if node in self._outlines else key_children(node)
