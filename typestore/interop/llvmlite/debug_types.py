"""Adds debug nodes to an llvmlite module, whose own metadata cannot have cycles."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from llvmlite import ir

from typestore.c import Abi
from typestore.debuginfo import DebugNode, describe
from typestore.debuginfo.describing import without_data_size
from typestore.debuginfo.llvm.writer import format_node
from typestore.debuginfo.nodes import is_complete
from typestore.engine.uniquer import lock_of
from typestore.layout.base import Layout
from typestore.support.arguments import require
from typestore.support.traversal import postorder_outside
from typestore.types.types import Type


def debug_type(module: Any, layout: Abi | Layout, t: Type | DebugNode) -> Any:
    """The metadata of `describe(t, layout)`, or of a debug node. Each is added to a module once.

    Give it to llvmlite as in `module.add_debug_info("DILocalVariable", {"type": ..., ...})`.
    """
    require(module, ir.Module, "the module")
    node = t if isinstance(t, DebugNode) else describe(t, layout)
    added: _Added = vars(module).setdefault("_typestore_debug_nodes", _Added(module))
    return added.add(node)


class _Added:
    """The nodes that one module has."""

    def __init__(self, module: Any) -> None:
        self._module = module
        self._values: dict[DebugNode, _Metadata] = {}
        self._numbers: dict[DebugNode, str] = {}

    def add(self, root: DebugNode) -> _Metadata:
        written: dict[DebugNode, DebugNode] = {}

        def parts(node: DebugNode) -> Sequence[DebugNode]:
            return written.setdefault(node, _readable(node)).children

        with lock_of(root.context):
            new = list(postorder_outside(self._values, [root], parts))
            first = len(self._module.metadata)
            self._numbers.update({it: f"!{first + at}" for at, it in enumerate(new)})
            # All are written before one is added, since one that LLVM would refuse is an error.
            texts = [format_node(written[it], self._numbers) for it in new]
            for node, text in zip(new, texts, strict=True):
                self._values[node] = _Metadata(self._module, self, node, text)
        return self._values[root]

    def text_now(self, node: DebugNode) -> str:
        with lock_of(node.context):
            for child in node.children:
                self.add(child)
            return format_node(node, self._numbers)


class _Metadata(ir.DIValue):  # type: ignore[misc]  # llvmlite has no annotations
    """A declaration is written again each time, since it may have got its body."""

    def __init__(self, module: Any, added: _Added, node: DebugNode, text: str) -> None:
        super().__init__(module, node.is_distinct, node.kind, (), str(len(module.metadata)))
        self._added, self._node = added, node
        self._text = text if is_complete(node) else None

    def __str__(self) -> str:
        return f"{self.get_reference()} = {self._text or self._added.text_now(self._node)}"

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
