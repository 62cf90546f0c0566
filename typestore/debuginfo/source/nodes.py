"""Reads the fields of debug nodes. A field that holds the wrong sort of value counts as absent."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, TypeVar

from typestore.support.traversal import postorder

T = TypeVar("T")

COMPOSITE = "DICompositeType"
TYPEDEF = "DW_TAG_typedef"
ARRAY = "DW_TAG_array_type"
UNION = "DW_TAG_union_type"
RECORDS = ("DW_TAG_structure_type", "DW_TAG_class_type", UNION)
QUALIFIERS = {
    "DW_TAG_const_type": "const",
    "DW_TAG_volatile_type": "volatile",
    "DW_TAG_restrict_type": "restrict",
    "DW_TAG_immutable_type": "immutable",
    "DW_TAG_atomic_type": "_Atomic",
}
ALIASES = (TYPEDEF, "DW_TAG_template_alias")


class Node(Protocol):
    """A `DebugNode`, or a node of an LLVM text that is parsed when its fields are first used."""

    @property
    def kind(self) -> str: ...
    @property
    def fields(self) -> Mapping[str, Any]: ...


def text(node: Node, field: str) -> str:
    value = node.fields.get(field)
    return str(value) if isinstance(value, str) else ""


def number(node: Node, field: str) -> int:
    value = node.fields.get(field)
    return value if isinstance(value, int) and value > 0 else 0


def child(node: Node, field: str) -> Node | None:
    value = node.fields.get(field)
    return value if hasattr(value, "kind") else None


def items(node: Node, field: str) -> list[Node | None]:
    """The items of a list of nodes."""
    value = node.fields.get(field)
    if not isinstance(value, tuple):
        listed = child(node, field)
        value = tuple(listed.fields.values()) if listed and listed.kind == "tuple" else ()
    return [it if hasattr(it, "kind") else None for it in value]


def elements(node: Node) -> list[Node]:
    """A composite's elements, apart from its methods, which are most of a C++ module."""
    return [it for it in items(node, "elements") if it and it.kind != "DISubprogram"]


def has_flag(node: Node, flag: str) -> bool:
    return f"DIFlag{flag}" in text(node, "flags").split(" | ")


def is_record(node: Node) -> bool:
    return node.kind == COMPOSITE and text(node, "tag") in RECORDS


def is_definition(record: Node) -> bool:
    # A composite that was made by hand has no fields for a body until it gets one.
    return not has_flag(record, "FwdDecl") and not getattr(record, "is_declaration", False)


def bottom_up(
    node: Node,
    known: dict[Node, T],
    parts: Callable[[Node], Sequence[Node]],
    compute: Callable[[Node], T],
) -> T:
    """Fills `known` for a node's parts and then for the node, without recursion.

    On a cycle, which no compiler writes, `compute` finds a part missing from `known`.
    """
    if node not in known:
        for each in postorder([node], lambda it: [p for p in parts(it) if p not in known]):
            known[each] = compute(each)
    return known[node]
