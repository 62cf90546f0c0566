"""The usual case of linking: structs that are on both sides, with the same names all the way down.

Each struct is assumed to be its namesake, and one pass over the source checks all the bodies. What
reaches a failed check is left to the general method in `matching.py`.
"""

from __future__ import annotations

from typing import Any

from typestore.engine.snapshot import Snapshot
from typestore.engine.states import BY_CONTENT, BY_NAME, DEFINED
from typestore.engine.storage import key_children, keying_of, state_of
from typestore.engine.uniquer import family_of, find_like
from typestore.support.traversal import children_of, reaching
from typestore.types.context import Context
from typestore.types.field_names import clash
from typestore.types.structs import StructType, field_names_of


def identical_namesakes(dest: Context, source: Snapshot) -> dict[StructType, StructType]:
    """Source struct to destination struct. One with no body is its namesake, whatever that has."""
    named = family_of(dest, BY_NAME)
    pairs: dict[StructType, StructType] = {}
    for struct in source.named:
        namesake = named.get(struct.name)
        if namesake is not None:
            pairs[struct] = namesake
    if not pairs:
        return pairs
    assumed: dict[Any, Any] = dict(pairs)
    for node in source.table:
        if keying_of(node) == BY_CONTENT:
            children = [assumed.get(child) for child in key_children(node)]
            assumed[node] = find_like(dest, node, children)
    defined, different = [], []
    for struct, namesake in pairs.items():
        if source.state_of(struct) == DEFINED:
            if _agree(struct, namesake, assumed):
                defined.append(struct)
            else:
                different.append(struct)
    if different:
        found = [node for node in source.table if assumed.get(node) is not None]
        for node in reaching(different, defined + found, children_of):
            pairs.pop(node, None)
    return pairs


def _agree(struct: StructType, namesake: StructType, assumed: dict[Any, Any]) -> bool:
    if state_of(namesake) != DEFINED or struct.is_packed != namesake.is_packed:
        return False
    ours, theirs = struct.body, namesake.body
    if len(ours) != len(theirs):
        return False
    for at in range(len(ours)):
        if assumed.get(ours[at]) is not theirs[at]:
            return False
    names = field_names_of(struct)
    return names is None or clash(field_names_of(namesake), names) is None
