"""Adds debug nodes to an llvmlite module, whose own metadata cannot have cycles."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from llvmlite import ir

from typestore.debuginfo import DebugNode, describe
from typestore.debuginfo.llvm.writer import check_writable, format_node
from typestore.debuginfo.numbers import without_data_size
from typestore.engine.storage import has_lasting_body
from typestore.engine.uniquer import lock_of
from typestore.interop.llvmlite.target import set_target
from typestore.layout.base import Layout, require_layout
from typestore.support.arguments import require
from typestore.types.types import Type


def debug_type(module: Any, layout: Layout, t: Type | DebugNode) -> Any:
    """The metadata of `describe(t, layout)`, or of a debug node. Each is added to a module once.

    Give it to llvmlite as in `module.add_debug_info("DILocalVariable", {"type": ..., ...})`.
    """
    require(module, ir.Module, "the module")
    require_layout(layout)
    node = t if isinstance(t, DebugNode) else describe(t, layout)
    with lock_of(node.context):
        added = vars(module).get("_typestore_debug_nodes", {})
        new = _missing(added, node)
        for it in new if node is t else ():
            check_writable(it)
        set_target(module, layout)
        module._typestore_debug_nodes = added
        _add(module, new)
        return added[node]


def _missing(added: Mapping[DebugNode, _Metadata], root: DebugNode) -> dict[DebugNode, DebugNode]:
    """The nodes that a module lacks, each with the one that is written in its place."""
    from llvmlite import binding  # It loads LLVM, which a program that only writes text need not.

    written: dict[DebugNode, DebugNode] = {}
    has_data_size = binding.llvm_version_info >= (22,)
    pending = [root]
    for node in pending:
        if node not in added and node not in written:
            written[node] = readable = node if has_data_size else without_data_size(node)
            pending += readable.children
    return written


def _add(module: Any, new: dict[DebugNode, DebugNode]) -> None:
    module._typestore_debug_nodes.update({it: _Metadata(module, to) for it, to in new.items()})


class _Metadata(ir.DIValue):  # type: ignore[misc]  # llvmlite has no annotations
    """It is written when the module is, since a declaration may get its body before then."""

    # The base's constructor would make these anew for each node, in a tenth of the whole time.
    type, operands, name = ir.MetaDataType(), (), ""
    _text: str | None = None

    def __init__(self, module: Any, node: DebugNode) -> None:
        self.parent, self.name, self._node = module, str(len(module.metadata)), node
        module.metadata.append(self)

    @property
    def kind(self) -> str:
        return self._node.kind

    @property
    def is_distinct(self) -> bool:
        return self._node.is_distinct

    def __str__(self) -> str:
        if self._text is not None:
            return self._text
        node, added = self._node, self.parent._typestore_debug_nodes
        with lock_of(node.context):
            for child in node.children:
                if child not in added:
                    _add(self.parent, _missing(added, child))
            numbers = {it: f"!{added[it].name}" for it in node.children}
            text = f"!{self.name} = {format_node(node, numbers)}"
            self._text = text if has_lasting_body(node) else None
        return text

    def __eq__(self, other: object) -> bool:
        return self is other

    def __hash__(self) -> int:
        return id(self)
