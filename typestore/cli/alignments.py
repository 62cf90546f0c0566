"""The alignments that a C or C++ source asks for, and that LLVM's types do not show."""

from __future__ import annotations

from typestore.cli import source
from typestore.debuginfo.source import nodes
from typestore.debuginfo.source.matching import Matcher
from typestore.debuginfo.source.nodes import Node, child, number, text
from typestore.formats.loading import Loaded
from typestore.layout.placement import Placement
from typestore.types.structs import StructType

_POINTERS = ("pointer_type", "reference_type", "ptr_to_member_type")


class SourceAlignments:
    def __init__(self, loaded: Loaded, path: str) -> None:
        self._records = source.read_records(loaded, path)
        self._matcher = Matcher(self._records)
        self._known: dict[Node, int] = {}

    def of(self, struct: StructType, placement: Placement) -> dict[int | None, int]:
        """In bytes: for the member at each offset, and under None for the whole."""
        found: dict[int | None, int] = {}
        match = self._matcher.match(struct, placement)
        for record in match.group.records if match else ():
            places = [(number(it, "offset") // 8, it) for it in self._parts(record)]
            for offset, node in [(None, record), *places]:
                bits = nodes.bottom_up(node, self._known, self._parts, self._asked)
                found[offset] = max(found.get(offset, 1), bits // 8)
        return found

    def _parts(self, node: Node) -> list[Node]:
        if nodes.is_record(node):
            return self._records.facts.data_members(node)
        base = child(node, "baseType")
        return [base] if base and not text(node, "tag").endswith(_POINTERS) else []

    def _asked(self, node: Node) -> int:
        """The largest alignment that it states, or that anything in it does."""
        asked = [number(node, "align"), *(self._known.get(it, 0) for it in self._parts(node))]
        declared = self._records.facts.of(child(node, "baseType")).size
        # A bit-field has to lie in one unit of its type, whichever integer LLVM holds it in.
        if text(node, "tag") == "DW_TAG_member" and 0 < number(node, "size") < declared:
            asked.append(declared & -declared)
        return max(asked)
