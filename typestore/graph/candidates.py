"""Finds the few structs of a context that could match another, without a look at the rest.

Structs that match have the same stem, the same *outline*, which hashes a body as far as other
named structs, and the same *content*, which goes on into those that it holds by value. A struct
that holds one with no body has no content: that one may stand for any namesake.
"""

from __future__ import annotations

from collections.abc import Callable

from typestore.core.context import Context
from typestore.core.names import newest
from typestore.core.sizedness import held
from typestore.core.snapshot import Snapshot
from typestore.core.states import StructState
from typestore.core.structs import StructType, is_identified
from typestore.core.traversal import postorder
from typestore.core.types import Type
from typestore.graph.stems import split, stem_of


class CandidateIndex:
    """A context's structs by stem, outline and content. Its user holds the context's lock."""

    def __init__(self) -> None:
        self._count = 0
        self._hashes = _Hashes(lambda struct: struct.is_opaque)
        # A stem's structs are hashed only once somebody asks for the stem.
        self._unhashed: dict[str | None, dict[StructType, None]] = {}
        self._hashed: dict[tuple[str | None, int], dict[int | None, dict[StructType, None]]] = {}

    @staticmethod
    def of(context: Context) -> CandidateIndex:
        """The context's own index, brought up to date."""
        index: CandidateIndex = context._cache("link").setdefault("index", CandidateIndex())
        for name in reversed(newest(context._named, index._count)):
            index._unhashed.setdefault(split(name)[0], {})[context._named[name]] = None
        index._count = len(context._named)
        return index

    def has_stem(self, stem: str | None) -> bool:
        return stem in self._unhashed

    def like(self, source: Snapshot, stems: dict[StructType, str | None]) -> list[StructType]:
        """Those that could match one of these structs of the source, each given with its stem."""
        for stem in dict.fromkeys(stems.values()):
            self._hash_new_structs(stem)
        hashes = _Hashes(lambda struct: source.then(struct).is_opaque)
        wanted = dict.fromkeys(
            (stem, hashes.outline(struct), hashes.content(struct)) for struct, stem in stems.items()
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
        for struct in list(unhashed):
            if not struct.is_opaque:
                by_content = self._hashed.setdefault((stem, hashes.outline(struct)), {})
                by_content.setdefault(hashes.content(struct), {})[struct] = None
            if struct.state is not StructState.DECLARED:
                del unhashed[struct]


class _Hashes:
    """No later body changes a hash. It could only give one to a struct that has no content."""

    def __init__(self, is_opaque: Callable[[StructType], bool]) -> None:
        self._is_opaque = is_opaque
        self._outlines: dict[Type, int] = {}
        self._contents: dict[Type, int | None] = {}

    def outline(self, struct: StructType) -> int:
        return hash((struct._packed, *map(self._as_part, struct._children)))

    def content(self, struct: StructType) -> int | None:
        known = self._contents
        roots: list[Type] = [struct]
        for node in postorder(roots, lambda node: () if node in known else held(node)):
            if node not in known:
                # A part that is not known by now is one that holds itself.
                parts = [known.get(part) for part in held(node)]
                is_open = None in parts or (is_identified(node) and self._is_opaque(node))
                own = self.outline(node) if is_identified(node) else self._as_part(node)
                known[node] = None if is_open else hash((own, *parts))
        return known[struct]

    def _as_part(self, root: Type) -> int:
        """What a type adds to an outline. A named struct counts by its stem."""
        known = self._outlines
        if root not in known:

            def unknown_parts(node: Type) -> tuple[Type, ...]:
                return () if node in known or is_identified(node) else node._children

            for node in postorder([root], unknown_parts):
                if is_identified(node):
                    known[node] = hash(stem_of(node))
                elif node not in known:
                    known[node] = hash((node._shape(), *[known[it] for it in node._children]))
        return known[root]
