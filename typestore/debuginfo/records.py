"""What both readers produce: records that may form any cycle, and their way into a context."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from operator import methodcaller
from typing import Any

from typestore.debuginfo.fields import COMPOSITE, KINDS, TUPLE, pack
from typestore.debuginfo.nodes import Composite, DebugNode, new_distinct, plain_node
from typestore.engine.states import DEFINED
from typestore.engine.storage import Body, Shape, give_body
from typestore.support.traversal import cycles, postorder
from typestore.types.context import Context
from typestore.types.transaction import StructTransaction, transact

# Nodes of these kinds are read for their own sake. Any other is kept only if they refer to it.
TYPE_KINDS = {*KINDS, "DIStringType", "DIFixedPointType", "DISubrangeType", "DIGenericSubrange"}
# Lists of variables, imports and macros, which are not about types.
_NOT_ABOUT_TYPES = {
    "DICompileUnit": ("globals", "imports", "macros"),
    "DISubprogram": ("retainedNodes",),
}


class Record:
    """A node as a text gave it, at offset `start`. Its `kind` is empty until it is defined."""

    __slots__ = ("fields", "is_distinct", "kind", "start", "unkept")

    def __init__(self, kind: str, start: int) -> None:
        self.kind = kind
        self.start = start
        self.fields: dict[str, object] = {}
        self.is_distinct = False
        # Why each value that could not be kept was left out. Few records have any.
        self.unkept: list[str] | None = None

    def leave_out(self, reason: str) -> None:
        if self.unkept is None:
            self.unkept = []
        self.unkept.append(reason)

    def references(self) -> list[Record]:
        return [value for value in self.fields.values() if isinstance(value, Record)]


class Module:
    """The debug types of one text."""

    def __init__(self, nodes: Iterable[DebugNode], skipped: Iterable[str]) -> None:
        self._nodes = tuple(nodes)
        self._composites = tuple([it for it in self._nodes if isinstance(it, Composite)])
        self._skipped = tuple(skipped)

    @property
    def nodes(self) -> tuple[DebugNode, ...]:
        """Each node that is about types, or that such a node refers to, once."""
        return self._nodes

    @property
    def composites(self) -> tuple[Composite, ...]:
        """The nodes that are composites: declarations, arrays and unnamed ones too."""
        return self._composites

    @property
    def skipped(self) -> tuple[str, ...]:
        """A line for each field of those nodes that could not be kept, and why."""
        return self._skipped

    def __repr__(self) -> str:
        counts = (len(self._nodes), len(self._composites), len(self._skipped))
        return "<debug module: {:,} nodes, {:,} composites, {:,} fields skipped>".format(*counts)


def realize(context: Context, records: list[Record]) -> Module:
    """Makes a node for each record that is about types, all of them or none."""
    for record in records:
        for name in _NOT_ABOUT_TYPES.get(record.kind, ()):
            record.fields.pop(name, None)
    roots = [record for record in records if record.kind in TYPE_KINDS]
    reached = list(postorder(roots, methodcaller("references")))
    for record in reached:
        record.is_distinct |= record.kind == COMPOSITE
    # A key of content cannot describe a cycle, so one with no distinct node in it gets some.
    for group in list(cycles(reached, _plain_references)):
        for record in group:
            record.is_distinct = True
    nodes = transact(context, partial(_build, reached))
    in_order = sorted(nodes, key=lambda record: record.start)
    skipped = [f"{nodes[it]!r}: {reason}" for it in in_order for reason in it.unkept or ()]
    return Module(dict.fromkeys(nodes[it] for it in in_order if it.kind != TUPLE), skipped)


def _plain_references(record: Record) -> list[Record]:
    return [] if record.is_distinct else record.references()


def _build(records: list[Record], transaction: StructTransaction) -> dict[Record, DebugNode]:
    nodes = {it: new_distinct(transaction, it.kind) for it in records if it.is_distinct}
    for record in postorder(records, _plain_references):
        if not record.is_distinct:
            nodes[record] = plain_node(transaction.context, *_content(record, nodes))
    for record in records:
        if record.is_distinct:
            shape, children = _content(record, nodes)
            give_body(transaction, nodes[record], Body(DEFINED, shape, ()), children)
    return nodes


def _content(record: Record, nodes: dict[Record, DebugNode]) -> tuple[Shape, tuple[Any, ...]]:
    fields = record.fields.copy()
    for name, value in record.fields.items():
        if isinstance(value, Record):
            fields[name] = nodes[value]
    return pack(record.kind, fields)
