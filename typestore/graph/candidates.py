"""Finds the few structs of a context that could match another, without a look at the rest."""

from __future__ import annotations

from typestore.core.context import Context
from typestore.core.names import newest
from typestore.core.states import StructState
from typestore.core.structs import StructType, is_identified
from typestore.core.traversal import postorder
from typestore.core.types import Type
from typestore.graph.stems import split, stem_of

_INDEXED = object()


class StemGroup:
    """The structs of one stem. They are sorted by outline only once somebody asks for the stem."""

    __slots__ = ("_by_outline", "unsorted")

    def __init__(self) -> None:
        self.unsorted: dict[StructType, None] = {}
        self._by_outline: dict[int, dict[StructType, None]] = {}

    def like(self, structs: list[StructType]) -> list[StructType]:
        """Those that have the outline of one of these."""
        for struct in list(self.unsorted):
            if not struct.is_opaque:
                self._by_outline.setdefault(_outline(struct), {})[struct] = None
            if struct.state is not StructState.DECLARED:
                del self.unsorted[struct]
        outlines = dict.fromkeys(map(_outline, structs))
        return [struct for outline in outlines for struct in self._by_outline.get(outline, ())]


def by_stem(context: Context) -> dict[str | None, StemGroup]:
    """The context's structs by stem, brought up to date. The caller holds the context's lock."""
    index = context._cache("stems")
    for name in reversed(newest(context._named, index.get(_INDEXED, 0))):
        stem = split(name)[0]
        if stem not in index:
            index[stem] = StemGroup()
        index[stem].unsorted[context._named[name]] = None
    index[_INDEXED] = len(context._named)
    return index


def _outline(struct: StructType) -> int:
    """A hash of the body as far as other named structs, which count by their stems.

    Structs that match have the same outline, and no later body changes one.
    """
    known: dict[Type, int] = struct.context._cache("outlines")

    def unknown_parts(node: Type) -> tuple[Type, ...]:
        return () if node in known or is_identified(node) else node._children

    for node in postorder([it for it in struct._children if it not in known], unknown_parts):
        if is_identified(node):
            known[node] = hash(stem_of(node))
        elif node not in known:
            known[node] = hash((node._shape(), *[known[child] for child in node._children]))
    return hash((struct._packed, *[known[field] for field in struct._children]))
