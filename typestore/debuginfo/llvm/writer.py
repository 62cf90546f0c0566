"""Writes debug nodes as LLVM metadata."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from typestore.core.checks import as_integer, as_roots
from typestore.core.debug_fields import TUPLE, Word
from typestore.core.debug_nodes import DebugNode
from typestore.core.ropes import MAX_TEXT_LENGTH, check_length
from typestore.core.spelling import quote
from typestore.core.traversal import children_of, postorder

_LEADING_FIELDS = {"tag": 0, "name": 1, "filename": 1, "language": 1}


def format_llvm(roots: Iterable[DebugNode], *, max_length: int = MAX_TEXT_LENGTH) -> str:
    """The metadata for all that the roots reach, numbered from `!0`.

    It is a module by itself, and can be added to one that has no metadata. A debugger sees a type
    only if a compile unit among the roots lists it, in `retainedTypes`.
    """
    max_length = as_integer(max_length, "max_length")
    starts = as_roots(roots, DebugNode)
    if not starts:
        return ""
    with starts[0].context._lock:
        nodes = list(postorder(starts, children_of))
        numbers = {node: f"!{number}" for number, node in enumerate(nodes)}
        units = [numbers[node] for node in nodes if node.kind == "DICompileUnit"]
        lines = [
            f"!typestore.types = !{{{', '.join(numbers[root] for root in starts)}}}\n",
            f"!llvm.dbg.cu = !{{{', '.join(units)}}}\n" if units else "",
            # Without this flag, LLVM drops all debug information.
            f"!llvm.module.flags = !{{!{len(nodes)}}}\n",
            *(f"{numbers[node]} = {_node(node, numbers)}\n" for node in nodes),
            f'!{len(nodes)} = !{{i32 2, !"Debug Info Version", i32 3}}\n',
        ]
    check_length(sum(map(len, lines)), max_length)
    return "".join(lines)


def _node(node: DebugNode, numbers: Mapping[DebugNode, str]) -> str:
    fields = node._fields()
    prefix = "distinct !" if node.is_distinct else "!"
    if node.kind in (TUPLE, "DIExpression"):
        items = ", ".join(_value(value, numbers, "!") for value in fields.values())
        return f"{prefix}{{{items}}}" if node.kind == TUPLE else f"!DIExpression({items})"
    if not node._is_complete and "DIFlagFwdDecl" not in str(fields.get("flags")):
        fields["flags"] = Word(" | ".join(filter(None, (fields.get("flags"), "DIFlagFwdDecl"))))
    names = sorted(fields, key=lambda name: _LEADING_FIELDS.get(name, 2))
    # In these two fields a string is a metadata operand, which takes a `!`.
    marks = {"value": "!", "extraData": "!"}
    items = ", ".join(f"{it}: {_value(fields[it], numbers, marks.get(it, ''))}" for it in names)
    return f"{prefix}{node.kind}({items})"


def _value(value: object, numbers: Mapping[DebugNode, str], string_mark: str) -> str:
    if isinstance(value, DebugNode):
        return numbers[value]
    if isinstance(value, str):
        return value if isinstance(value, Word) else string_mark + quote(value)
    return "null" if value is None else str(value).lower()
