"""Finds the source's names for the fields of an LLVM struct, where a debug type matches it."""

from __future__ import annotations

import re
from collections.abc import Iterable

from typestore.core.debug_nodes import Composite, DebugNode
from typestore.core.structs import StructType
from typestore.errors import LimitError, UnsizedTypeError
from typestore.graph.stems import stem_of
from typestore.layout.data_layout import DataLayout

_KEYWORD = re.compile(r"^(?:struct|class|union)\.")
_RECORD_TAGS = ("DW_TAG_structure_type", "DW_TAG_class_type", "DW_TAG_union_type")


class MemberNames:
    """Nothing in a module ties a struct to its debug type, so they are matched by name and size."""

    def __init__(self, nodes: Iterable[DebugNode]) -> None:
        self._composites: dict[tuple[str, int], list[Composite]] = {}
        for node in nodes:
            # clang calls an unnamed struct after its typedef, or else "anon".
            named = node._fields().get("baseType") if node.tag == "DW_TAG_typedef" else node
            is_record = isinstance(named, Composite) and named.tag in _RECORD_TAGS
            if isinstance(named, Composite) and is_record and (named is node or not named.name):
                key = (_path(node.name or "anon")[-1], named.size_in_bits)
                self._composites.setdefault(key, []).append(named)

    def of(self, struct: StructType, layout: DataLayout) -> dict[int, str]:
        """Names by field index. Empty unless all the debug types that fit agree on them."""
        try:
            placed = layout.struct_layout(struct)
        except (LimitError, UnsizedTypeError):
            return {}
        spans = [
            (8 * offset, 8 * layout.alloc_size(field))
            for offset, field in zip(placed.offsets, struct.body, strict=True)
        ]
        *scopes, name = _path(_KEYWORD.sub("", stem_of(struct) or ""))
        candidates = self._composites.get((name, 8 * placed.size), [])
        in_scope = [it for it in candidates if _scope_name(it) == "".join(scopes[-1:])]
        fitting = [_fit(candidate, spans) for candidate in in_scope or candidates]
        answers = [names for names in fitting if names is not None]
        return answers[0] if answers and all(names == answers[0] for names in answers) else {}


def _scope_name(composite: Composite) -> str:
    scope = composite._fields().get("scope")
    return _path(scope.name)[-1] if isinstance(scope, DebugNode) else ""


def _path(name: str) -> list[str]:
    """`std::vector<int>::iterator` gives `std`, `vector` and `iterator`."""
    outside, depth = [], 0
    for part in re.split("([<>])", name):
        depth += {"<": 1, ">": -1}.get(part, 0)
        if depth == 0 and part != ">":
            outside.append(part)
    return "".join(outside).split("::")


def _fit(composite: Composite, spans: list[tuple[int, int]]) -> dict[int, str] | None:
    """None if a member lies where no field does. Bit-fields and union members share a field."""
    starts = {start: index for index, (start, size) in enumerate(spans) if size}
    names: dict[int, list[str]] = {}
    for member in composite.members:
        flags, offset = str(member._fields().get("flags")), member.offset_in_bits
        if "DIFlagStaticMember" in flags:
            continue
        if not member.size_in_bits:
            index = next((at for at, span in enumerate(spans) if span == (offset, 0)), None)
        elif "DIFlagBitField" in flags or offset not in starts:
            index = next((at for at, (s, size) in enumerate(spans) if s <= offset < s + size), None)
            if "DIFlagBitField" not in flags and member.size_in_bits % 8 == 0 == offset % 8:
                return None
        else:
            index = starts[offset]
        if index is not None and member.name:
            names.setdefault(index, []).append(member.name)
    separator = " | " if composite.tag == "DW_TAG_union_type" else ", "
    return {index: separator.join(found) for index, found in names.items()}
