"""Debug nodes, held by the engine that holds types, and with the same two kinds of key.

A plain node is keyed by its content. A distinct node is keyed by its identity and gets its content
afterwards, once, so a cycle is held as a cycle: twelve structs that point at each other are twelve.
"""

from __future__ import annotations

from typestore.core.debug_fields import COMPOSITE, TUPLE, accept, check_shape, pack, unpack
from typestore.core.nodes import Node
from typestore.core.traversal import cycles
from typestore.errors import ContextMismatchError, InvalidTypeError, RedefinitionError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence
    from typing import Any

    from typestore.core.context import Context
    from typestore.core.nodes import Shape

_DEBUG = object()
_RECURSIVE_THROUGH = {
    COMPOSITE: ("elements", "baseType"),
    "DIDerivedType": ("baseType",),
    "DISubroutineType": ("types",),
    "DISubprogram": ("type",),
}


class DebugNode(Node):
    """One node of debug information: a file, a basic type, a member, a subprogram, and so on."""

    __slots__ = ("_is_complete", "_is_distinct", "_stored_shape")

    _children: tuple[DebugNode, ...]
    _stored_shape: Shape
    _is_distinct: bool
    _is_complete: bool

    @property
    def kind(self) -> str:
        """LLVM's name for its class, such as "DIDerivedType"; "tuple" for a list of nodes."""
        kind: str = self._stored_shape[1]
        return kind

    @property
    def is_distinct(self) -> bool:
        """Whether it is keyed by identity, as every composite is, and not by content."""
        return self._is_distinct

    @property
    def fields(self) -> dict[str, Any]:
        """A new dict of its fields, by LLVM's names. A list of nodes is given as a tuple."""
        return {name: _unwrapped(value) for name, value in self._fields().items()}

    @property
    def name(self) -> str:
        """Its name in the source; empty if it has none."""
        return str(self._scalar("name", "text", ""))

    @property
    def tag(self) -> str:
        """Such as "DW_TAG_member"; empty if the field is left out."""
        return str(self._scalar("tag", "word", ""))

    @property
    def size_in_bits(self) -> int:
        """0 if it has no constant size."""
        return int(self._scalar("size", "int", 0))

    @property
    def offset_in_bits(self) -> int:
        """Where a member lies in its composite."""
        return int(self._scalar("offset", "int", 0))

    def __repr__(self) -> str:
        name = ascii(self.name[:80])[:100] if self.name else ""
        return f"<{' '.join(filter(None, (self.kind[:40], self.tag[:40], name)))}>"

    def _shape(self) -> Shape:
        return self._stored_shape

    def _content(self) -> tuple[Shape, tuple[DebugNode, ...]]:
        if self._is_complete:
            return self._stored_shape, self._children
        with self._context._lock:
            return self._stored_shape, self._children

    def _fields(self) -> dict[str, Any]:
        return unpack(*self._content())

    def _scalar(self, name: str, form: str, default: str | int) -> Any:
        shape = self._stored_shape
        for at in range(2, len(shape), 3):
            if shape[at] == name and shape[at + 1] == form:
                return shape[at + 2]
        return default

    def _fill(self, shape: Shape, children: Sequence[DebugNode], is_complete: bool) -> None:
        check_shape(shape, len(children))
        if shape[1] != self.kind or not (is_complete or isinstance(self, Composite)):
            raise InvalidTypeError(f"a {self.kind:.40} cannot be given this content")
        for child in children:
            if not isinstance(child, DebugNode):
                raise TypeError(f"a debug node cannot hold a {type(child).__name__}")
            if child._context is not self._context:
                raise ContextMismatchError(
                    f"{child!r} is of another context; make it in this one, or use link()"
                )
        # One statement, so that no interrupt falls between the stores.
        self._stored_shape, self._children, self._is_complete = shape, tuple(children), is_complete


class Composite(DebugNode):
    """A struct, class, union, enumeration or array. It can be referred to before it has a body."""

    __slots__ = ()

    @property
    def is_declaration(self) -> bool:
        """Whether it has no body yet, or is flagged as a forward declaration."""
        return not self._is_complete or "DIFlagFwdDecl" in self._scalar("flags", "word", "")

    @property
    def elements(self) -> tuple[DebugNode, ...]:
        """Its members, base classes, methods, enumerators or subranges, in order."""
        listed = self._fields().get("elements")
        return listed._children if isinstance(listed, DebugNode) and listed.kind == TUPLE else ()

    @property
    def members(self) -> tuple[DebugNode, ...]:
        """The elements that are tagged DW_TAG_member."""
        return tuple([element for element in self.elements if element.tag == "DW_TAG_member"])

    @property
    def is_recursive(self) -> bool:
        """Whether it reaches itself through elements, base types and signatures alone."""
        with self._context._lock:
            known = self._context._cache("recursive")
            if self not in known:
                found: dict[DebugNode, bool] = {}

                def unsearched(node: DebugNode) -> Sequence[DebugNode]:
                    if node in known:
                        return ()
                    found[node] = False
                    return _recursion_edges(node)

                roots: list[DebugNode] = [self]
                for group in list(cycles(roots, unsearched)):
                    found.update(dict.fromkeys(group, True))
                known.update(found)
            return bool(known[self])

    def set_body(
        self, elements: Iterable[DebugNode], *, size_in_bits: int, **fields: object
    ) -> None:
        """Sets the elements, the size, and any more fields, once. The same again does nothing."""
        given = {"tag": self.tag, **fields, "elements": elements, "size": size_in_bits}
        body = accept_fields(self._context, COMPOSITE, given)
        with self._context._lock:
            old = self._fields()
            for name, value in body.items():
                if old.get(name, None if self._is_complete else value) != value:
                    raise RedefinitionError(
                        f"{self!r} already has another {name!r}; a body is set once, "
                        "so make a new composite"
                    )
            if not self._is_complete:
                self._complete({**old, **body})

    def _complete(self, fields: Mapping[str, object]) -> None:
        # A new body can close a cycle, so what was known about recursion is forgotten.
        self._context._cache("recursive").clear()
        self._fill(*pack(COMPOSITE, fields), True)


def _unwrapped(value: object) -> object:
    if isinstance(value, DebugNode) and value.kind == TUPLE:
        return tuple(value._fields().values())
    return value


def _recursion_edges(node: DebugNode) -> Sequence[DebugNode]:
    if node.kind == TUPLE:
        return node._children
    fields = node._fields()
    targets = [fields.get(name) for name in _RECURSIVE_THROUGH.get(node.kind, ())]
    return [target for target in targets if isinstance(target, DebugNode)]


def new_node(context: Context, kind: str, is_distinct: bool) -> DebugNode:
    """A node with no fields, which is in no table yet."""
    node = Composite.__new__(Composite) if kind == COMPOSITE else DebugNode.__new__(DebugNode)
    node._context, node._children, node._stored_shape = context, (), ("debug", kind)
    node._is_distinct, node._is_complete = is_distinct, False
    return node


def plain_node(context: Context, shape: Shape, children: Sequence[DebugNode]) -> DebugNode:
    """The node that is keyed by this content."""
    key = (_DEBUG, shape, tuple(children))
    found: DebugNode | None = context._table.get(key)
    if found is not None:
        return found
    if shape[1] == COMPOSITE:
        raise InvalidTypeError("a composite is keyed by its identity, not by its content")
    node = new_node(context, shape[1], False)
    node._fill(shape, children, True)
    return context._intern(key, node, node._children)


def accept_fields(context: Context, kind: str, given: Mapping[str, object]) -> dict[str, object]:
    return accept(kind, given, lambda items: plain_node(context, *pack(TUPLE, items)))
