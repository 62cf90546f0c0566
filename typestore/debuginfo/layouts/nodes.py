"""Reads the fields of debug nodes. A field that holds the wrong sort of value counts as absent."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Protocol, TypeVar

from typestore.debuginfo import keywords
from typestore.debuginfo.nodes import DebugNode, fields_of
from typestore.engine.questions import Answers, NeedsItself, ask
from typestore.types.context import Context

T = TypeVar("T")

COMPOSITE = "DICompositeType"
TYPEDEF = "DW_TAG_typedef"
ARRAY = "DW_TAG_array_type"
UNION = "DW_TAG_union_type"
ENUM = "DW_TAG_enumeration_type"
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
    def fields(self) -> Mapping[str, object]: ...
    def __hash__(self) -> int: ...


def value_of(node: Node | None, field: str) -> object:
    """No node has no fields, so that a chain of reads needs no test at each step."""
    if node is None:
        return None
    # `DebugNode.fields` copies each list, which for a class is as long as the class.
    return (fields_of(node) if isinstance(node, DebugNode) else node.fields).get(field)


def text(node: Node | None, field: str) -> str:
    """A string, or a keyword even if it is given as a number."""
    value = value_of(node, field)
    if field in keywords.KEYWORDS and str(value).isdecimal():
        return "".join(keywords.keywords_in(field, value))
    return str(value) if isinstance(value, str) else ""


def number(node: Node, field: str) -> int:
    value = value_of(node, field)
    return value if isinstance(value, int) and value > 0 else 0


def child(node: Node | None, field: str) -> Node | None:
    return _as_node(value_of(node, field))


def _as_node(value: Any) -> Node | None:
    return value if hasattr(value, "kind") else None


def items(node: Node | None, field: str) -> list[Node | None]:
    """The items of a list of nodes."""
    listed = child(node, field)
    values = listed.fields.values() if listed and listed.kind == "tuple" else ()
    return [_as_node(it) for it in values]


def operands(node: Node) -> list[Node]:
    """The types that a typedef, a qualifier, a pointer, an array or a function type is made of."""
    return [it for it in (child(node, "baseType"), *items(node, "types")) if it]


def elements(node: Node) -> list[Node]:
    """A composite's elements, apart from its methods, which are most of a C++ module."""
    return [it for it in items(node, "elements") if it and it.kind != "DISubprogram"]


def has_flag(node: Node, flag: str) -> bool:
    return keywords.has_flag(value_of(node, "flags"), f"DIFlag{flag}")


def is_record(node: Node) -> bool:
    return node.kind == COMPOSITE and text(node, "tag") in RECORDS


def is_definition(record: Node) -> bool:
    # A composite that was made by hand has no fields for a body until it gets one.
    return not has_flag(record, "FwdDecl") and not getattr(record, "is_declaration", False)


def memoized(rule: Callable[[Node], T], otherwise: T) -> Callable[[Node | None], T]:
    """As `kinds.memoized`, for nodes that may be in no context.

    `otherwise` is the result for no node, and for one on a cycle, which no compiler writes.
    """
    answers = Answers(Context())

    def remembered(node: Node | None) -> T:
        try:
            return otherwise if node is None else ask(answers, node, rule, (node,))
        except NeedsItself:
            return otherwise

    return remembered
