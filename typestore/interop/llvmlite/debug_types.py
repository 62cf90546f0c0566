"""Adds debug nodes to an llvmlite module, whose own metadata cannot have cycles."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from llvmlite import ir

from typestore.debuginfo import DebugNode, describe
from typestore.debuginfo.llvm.writer import check_writable, format_node
from typestore.debuginfo.numbers import without_data_size
from typestore.engine.storage import has_lasting_body
from typestore.engine.uniquer import lock_of
from typestore.interop.llvmlite.target import check_target, set_target
from typestore.layout.base import Layout, require_layout
from typestore.support.arguments import require
from typestore.support.traversal import postorder_outside
from typestore.types.types import Type


def debug_type(module: Any, layout: Layout, t: Type | DebugNode) -> Any:
    """The metadata of `describe(t, layout)`, or of a debug node. Each is added to a module once.

    Give it to llvmlite as in `module.add_debug_info("DILocalVariable", {"type": ..., ...})`.
    """
    require(module, ir.Module, "the module")
    require_layout(layout)
    check_target(module, layout)
    node = t if isinstance(t, DebugNode) else describe(t, layout)
    added: _Added | None = vars(module).get("_typestore_debug_nodes")
    if added is None:
        added = vars(module)["_typestore_debug_nodes"] = _Added(module)
    made = added.add(node, is_checked=node is not t)
    set_target(module, layout)
    return made


class _Added(dict[DebugNode, "_Metadata"]):
    """The nodes that one module has."""

    def __init__(self, module: Any) -> None:
        self.module = module

    def add(self, root: DebugNode, *, is_checked: bool) -> _Metadata:
        written: dict[DebugNode, DebugNode] = {}

        def parts(node: DebugNode) -> Sequence[DebugNode]:
            written[node] = readable = _readable(node)
            return readable.children

        with lock_of(root.context):
            new = list(postorder_outside(self, [root], parts))
            for node in () if is_checked else new:
                check_writable(node)
            for node in new:
                self[node] = _Metadata(self, written[node])
        return self[root]


class _Metadata(ir.DIValue):  # type: ignore[misc]  # llvmlite has no annotations
    """It is written when the module is, since a declaration may get its body before then."""

    def __init__(self, added: _Added, node: DebugNode) -> None:
        module = added.module
        super().__init__(module, node.is_distinct, node.kind, (), str(len(module.metadata)))
        self._added, self._node = added, node
        self._text: str | None = None

    def __str__(self) -> str:
        if self._text is not None:
            return self._text
        node, added = self._node, self._added
        with lock_of(node.context):
            values = {
                it: added[it] if it in added else added.add(it, is_checked=False)
                for it in node.children
            }
            numbers = {it: f"!{value.name}" for it, value in values.items()}
            text = f"!{self.name} = {format_node(node, numbers)}"
            self._text = text if has_lasting_body(node) else None
        return text

    def __eq__(self, other: object) -> bool:
        return self is other

    def __hash__(self) -> int:
        return id(self)


def _readable(node: DebugNode) -> DebugNode:
    """The LLVM in llvmlite may be older than 22, which brought the field `dataSize`."""
    if node.kind != "DIBasicType" or "dataSize" not in node.fields:
        return node
    from llvmlite.binding import llvm_version_info

    return node if llvm_version_info >= (22,) else without_data_size(node)
