"""Spells the names of records, and the types of their members, as the source does."""

from __future__ import annotations

from collections.abc import Mapping
from zlib import crc32

from typestore.debuginfo.layouts import nodes
from typestore.debuginfo.layouts.nodes import Node, child, text

_MAX_SCOPES = 256
_MAX_TYPE_LENGTH = 2_000
_POINTERS = {
    "DW_TAG_pointer_type": "*",
    "DW_TAG_reference_type": "&",
    "DW_TAG_rvalue_reference_type": "&&",
    "DW_TAG_ptr_to_member_type": "*",
}
_KEYWORDS = {
    "DW_TAG_structure_type": "struct",
    "DW_TAG_class_type": "class",
    nodes.ENUM: "enum",
    nodes.UNION: "union",
}


class QualifiedNames:
    """Names with their namespaces, classes and functions, such as `std::vector<int>`."""

    def __init__(self, typedef_of: Mapping[Node, Node]) -> None:
        self._typedef_of = typedef_of
        self._prefixes: dict[Node | None, str] = {}

    def of(self, node: Node) -> str:
        node = self._typedef_of.get(node, node)
        name = text(node, "name")
        if not name:
            return f"{_KEYWORDS.get(text(node, 'tag'), 'type')} {{...}}"
        scope = child(node, "scope")
        if scope not in self._prefixes:
            self._prefixes[scope] = self._prefix(scope)
        return self._prefixes[scope] + name

    def _prefix(self, scope: Node | None) -> str:
        parts = []
        for _ in range(_MAX_SCOPES):
            if scope is None or scope.kind in ("DIFile", "DICompileUnit", "DIModule"):
                break
            if name := text(self._typedef_of.get(scope, scope), "name"):
                parts.append(name + "::")
            elif scope.kind == "DINamespace":
                parts.append("(anonymous namespace)::")
            scope = child(scope, "scope")
        return "".join(reversed(parts))


class TypeSpeller:
    """Spells types in C's syntax, such as `int (*[2])(char)`."""

    def __init__(self, names: QualifiedNames, *, expand_typedefs: bool) -> None:
        self._names = names
        self._expand_typedefs = expand_typedefs
        # The text to the left and to the right of where a variable's name would stand.
        self._halves = nodes.memoized(self._spell, ("...", ""))

    def of(self, node: Node | None, *, unsized: bool = False) -> str:
        """With `unsized`, an array of it that has no length."""
        return ("[]" if unsized else "").join(self._known(node))

    def _known(self, node: Node | None) -> tuple[str, str]:
        return ("void", "") if node is None else self._halves(node)

    def _is_spelled_by_name(self, node: Node) -> bool:
        tag = text(node, "tag")
        if tag in nodes.ALIASES:
            return not self._expand_typedefs
        return tag in _KEYWORDS or bool(text(node, "name"))

    def _spell(self, node: Node) -> tuple[str, str]:
        left, right = (
            (self._names.of(node), "") if self._is_spelled_by_name(node) else self._compose(node)
        )
        return _shortened(left), _shortened(right)

    def _compose(self, node: Node) -> tuple[str, str]:
        if node.kind == "DISubroutineType":
            return self._function(node)
        tag = text(node, "tag")
        if node.kind == "DIStringType" or tag == "DW_TAG_string_type":
            return "string", ""
        if node.kind in ("DIBasicType", "DIFixedPointType"):
            return text(node, "encoding").removeprefix("DW_ATE_") or "void", ""
        left, right = self._known(child(node, "baseType"))
        ends_in_pointer = left.endswith(("*", "&"))
        if tag in nodes.QUALIFIERS:
            word = nodes.QUALIFIERS[tag]
            return (left + word if ends_in_pointer else f"{word} {left}"), right
        if tag in _POINTERS:
            owner = child(node, "extraData")
            mark = (f"{self._names.of(owner)}::" if owner else "") + _POINTERS[tag]
            left += "" if ends_in_pointer else " "
            if right.startswith(("(", "[")):
                return f"{left}({mark}", f"){right}"
            return left + mark, right
        if tag == nodes.ARRAY:
            counts = [it.fields.get("count") for it in nodes.elements(node)]
            bounds = "".join(
                f"[{it}]" if isinstance(it, int) and it >= 0 else "[]" for it in counts
            )
            if nodes.has_flag(node, "Vector"):
                return f"{left} vector{bounds}", right
            return left, bounds + right
        return left, right

    def _function(self, node: Node) -> tuple[str, str]:
        result, *params = nodes.items(node, "types") or [None]
        spelled = [
            "".join(self._known(it)) if it else "..."
            for it in params
            if it is None or not nodes.has_flag(it, "ObjectPointer")
        ]
        left, right = self._known(result)
        return left, f"({', '.join(spelled)}) {convention_of(node)}".rstrip() + right


def convention_of(function: Node | None) -> str:
    """Empty for the usual calling convention."""
    return text(function, "cc").removeprefix("DW_CC_").replace("normal", "")


def _shortened(spelled: str) -> str:
    """The checksum keeps two long types apart, for a comparison."""
    if len(spelled) <= _MAX_TYPE_LENGTH:
        return spelled
    checksum = crc32(spelled.encode(errors="surrogatepass"))
    return f"{spelled[: _MAX_TYPE_LENGTH // 2]}...{checksum:08x}...{spelled[-1]}"
