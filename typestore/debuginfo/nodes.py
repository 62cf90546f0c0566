"""Debug nodes: a kind that the engine holds beside types, with the same two sorts of key.

A plain node is keyed by its content. A distinct node is keyed by its identity and gets its content
afterwards, once, as its body. So a cycle of twelve structs is held as twelve nodes.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from typestore.debuginfo.fields import COMPOSITE, TUPLE, accept, check_shape, pack, unpack
from typestore.debuginfo.keywords import has_flag, keywords_in
from typestore.engine.publishing import enter, publish
from typestore.engine.questions import answers_about, atomically
from typestore.engine.registry import register
from typestore.engine.states import BY_IDENTITY, DECLARED, DEFINED, DISTINCT
from typestore.engine.storage import Body, Shape, new_node, roles_of, state_of
from typestore.engine.transaction import Transaction
from typestore.engine.uniquer import add, find, lock_of, store_body
from typestore.errors import ContextMismatchError, InvalidTypeError, RedefinitionError
from typestore.support.traversal import cycles
from typestore.types.context import Context
from typestore.types.node import Node
from typestore.types.roles import DEBUG_FIELD

_RECURSIVE_THROUGH = {
    COMPOSITE: ("elements", "baseType"),
    "DIDerivedType": ("baseType",),
    "DISubroutineType": ("types",),
    "DISubprogram": ("type",),
}
_HOLDING_TAGS = {
    f"DW_TAG_{tag}"
    for tag in ("member", "inheritance", "typedef", "const_type", "volatile_type", "atomic_type")
}


class DebugNode(Node):
    """One node of debug information: a file, a basic type, a member, a subprogram, and so on."""

    # In its storage, the label is the shape that `pack` gives. A composite that is DECLARED has
    # some fields already, and its body replaces them.
    __slots__ = ()
    __match_args__ = ("kind", "name")

    @property
    def kind(self) -> str:
        """LLVM's name for its class, such as "DIDerivedType"; "tuple" for a list of nodes."""
        kind: str = self._label[1]
        return kind

    @property
    def is_distinct(self) -> bool:
        """Whether it is keyed by identity, as every composite is, and not by content."""
        return self._keying == BY_IDENTITY

    @property
    def children(self) -> tuple[DebugNode, ...]:
        """The nodes that its fields refer to."""
        return self._children if state_of(self) == DEFINED else self._content().children

    @property
    def fields(self) -> dict[str, Any]:
        """A new dict of its fields, by LLVM's names. A list of nodes is given as a tuple."""
        return {name: _unwrapped(value) for name, value in fields_of(self).items()}

    @property
    def name(self) -> str:
        """Its name in the source; empty if it has none."""
        return str(self._scalar("name", "text", ""))

    @property
    def tag(self) -> str:
        """Such as "DW_TAG_member"; empty if the field is left out."""
        return "".join(keywords_in("tag", self._keywords("tag")))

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

    def _scalar(self, name: str, form: str, default: str | int) -> Any:
        shape = self._label if state_of(self) == DEFINED else self._content().shape
        for at in range(2, len(shape), 3):
            if shape[at] == name and shape[at + 1] == form:
                return shape[at + 2]
        return default

    def _keywords(self, name: str) -> object:
        """A number may stand in the place of keywords."""
        return self._scalar(name, "word", "") or self._scalar(name, "int", "")

    def _content(self) -> Body:
        if state_of(self) == DEFINED:
            return Body(DEFINED, self._label, self._children)
        return self._declaration()

    def _declaration(self) -> Body:
        return Body(DECLARED, ("debug", self.kind), ())

    def _shape(self) -> Shape:
        shape: Shape = self._label
        return (*shape[:2], DISTINCT) if self._keying == BY_IDENTITY else shape

    def _key_children(self) -> tuple[DebugNode, ...]:
        return () if self._keying == BY_IDENTITY else self._children

    def _body(self) -> Body | None:
        return self._content() if self._keying == BY_IDENTITY else None

    def _take_body(self, transaction: Transaction | None, body: Body) -> bool:
        """Only for a node that `new_distinct` has just made."""
        _check_content(self._context, body.shape, body.children)
        if body.shape[1] != self.kind or not (body.state == DEFINED or self.kind == COMPOSITE):
            raise InvalidTypeError(f"a {self.kind:.40} cannot be given this content")
        if isinstance(self, Composite) and body.state == DECLARED:
            self._declared = body
        publish(transaction, self, body.state, body.shape, False, body.children)
        return True

    def _compared(self, names: bool) -> tuple[Shape, tuple[DebugNode, ...]]:
        state, shape, children = self._content()
        return (*shape, self.is_distinct, state), children

    def _place(self, position: int) -> str:
        return [name for name, it in fields_of(self).items() if isinstance(it, Node)][position]

    def _contained(self) -> Sequence[DebugNode]:
        if self.tag not in _HOLDING_TAGS and not isinstance(self, Composite):
            return ()
        fields = fields_of(self)
        if has_flag(fields.get("flags"), "DIFlagStaticMember"):
            return ()
        held = [*(self.elements if isinstance(self, Composite) else ()), fields.get("baseType")]
        return [part for part in held if isinstance(part, DebugNode)]

    @staticmethod
    def _rebuild(context: Context, shape: Shape, children: Sequence[Any], transaction: Any) -> Any:
        if shape[2:] == (DISTINCT,) and not children:
            return new_distinct(transaction, shape[1])
        return plain_node(context, shape, children) if len(shape) >= 2 else None


class Composite(DebugNode):
    """A struct, class, union, enumeration or array. It can be referred to before it has a body."""

    # What it had before its body, which other threads see while a transaction may take that back.
    __slots__ = ("_declared",)

    _declared: Body

    def _declaration(self) -> Body:
        return getattr(self, "_declared", None) or super()._declaration()

    @property
    def is_declaration(self) -> bool:
        """Whether it has no body yet, or is flagged as a forward declaration."""
        return not is_complete(self) or has_flag(self._keywords("flags"), "DIFlagFwdDecl")

    @property
    def elements(self) -> tuple[DebugNode, ...]:
        """Its members, base classes, methods, enumerators or subranges, in order."""
        listed = fields_of(self).get("elements")
        return listed.children if isinstance(listed, DebugNode) and listed.kind == TUPLE else ()

    @property
    def members(self) -> tuple[DebugNode, ...]:
        """The elements that are tagged DW_TAG_member."""
        return tuple([element for element in self.elements if element.tag == "DW_TAG_member"])

    @property
    def is_recursive(self) -> bool:
        """Whether it reaches itself through elements, base types and signatures alone."""
        return atomically(self._context, _is_recursive, (self,))

    def set_body(
        self, elements: Iterable[DebugNode], *, size_in_bits: int, **fields: object
    ) -> None:
        """Sets the elements, the size, and any more fields, once. The same again does nothing."""
        given = {"tag": self.tag, **fields, "elements": elements, "size": size_in_bits}
        body = accept_fields(self._context, COMPOSITE, given)
        with lock_of(self._context):
            old = fields_of(self)
            for name, value in body.items():
                if old.get(name, None if is_complete(self) else value) != value:
                    raise RedefinitionError(
                        f"{self!r} already has another {name!r}; a body is set once, "
                        "so make a new composite"
                    )
            if not is_complete(self):
                self._take_body(None, Body(DEFINED, *pack(COMPOSITE, {**old, **body})))


register("debug", DebugNode)


def is_complete(node: DebugNode) -> bool:
    """False for a composite whose body has not been set."""
    return state_of(node) == DEFINED


def fields_of(node: DebugNode) -> dict[str, Any]:
    """As `DebugNode.fields`, but a list of nodes is given as the node that it is."""
    _, shape, children = node._content()
    return unpack(shape, children)


def plain_node(context: Context, shape: Shape, children: Sequence[DebugNode]) -> DebugNode:
    """The node that is keyed by this content."""
    found: DebugNode | None = find(context, DebugNode, shape, False, children)
    if found is not None:
        return found
    if shape[1] == COMPOSITE:
        raise InvalidTypeError("a composite is keyed by its identity, not by its content")
    _check_content(context, shape, children)
    made: DebugNode = add(context, DebugNode, shape, False, tuple(children), DEBUG_FIELD)
    return made


def unchecked_node(context: Context, kind: str, fields: Mapping[str, object]) -> DebugNode:
    """A plain node that is mostly new, for a caller whose fields are as `accept` gives them."""
    shape, children = pack(kind, fields)
    made: DebugNode = add(context, DebugNode, shape, False, children, DEBUG_FIELD)
    return made


def give_unchecked_body(record: Composite, elements: Sequence[DebugNode], **fields: int) -> None:
    """As `set_body`, for the same caller."""
    listed = unchecked_node(record._context, TUPLE, {str(at): it for at, it in enumerate(elements)})
    shape, children = pack(COMPOSITE, {**fields_of(record), **fields, "elements": listed})
    publish(None, record, DEFINED, shape, False, children)


def distinct_node(
    context: Context, kind: str, fields: Mapping[str, object], is_complete: bool
) -> DebugNode:
    """A new distinct node with these fields."""
    shape, children = pack(kind, fields)
    _check_content(context, shape, children)
    made = _unlisted(context, kind)
    if isinstance(made, Composite) and not is_complete:
        made._declared = Body(DECLARED, shape, children)
    store_body(made, DEFINED if is_complete else DECLARED, shape, False, children)
    enter(context, BY_IDENTITY, made, made)
    return made


def new_distinct(transaction: Transaction, kind: str) -> DebugNode:
    """A new distinct node with no fields. The caller gives it a body in the same transaction."""
    made = _unlisted(transaction.owner, kind)
    transaction.enter(BY_IDENTITY, made, made)
    return made


def accept_fields(context: Context, kind: str, given: Mapping[str, object]) -> dict[str, object]:
    return accept(kind, given, lambda items: plain_node(context, *pack(TUPLE, items)))


def _unlisted(context: object, kind: str) -> DebugNode:
    of_class = Composite if kind == COMPOSITE else DebugNode
    made: DebugNode = new_node(
        of_class, context, BY_IDENTITY, ("debug", kind), False, (), DEBUG_FIELD
    )
    return made


def _check_content(context: Context, shape: Shape, children: Sequence[DebugNode]) -> None:
    check_shape(shape, len(children))
    for child in children:
        if not isinstance(child, DebugNode):
            raise TypeError(f"a debug node cannot hold a {type(child).__name__}")
        if child.context is not context:
            raise ContextMismatchError(
                f"{child!r} is of another context; make it in this one, or use link()"
            )
        if not roles_of(child):
            raise InvalidTypeError(f"the call that made {child!r} failed; make it again")


def _unwrapped(value: object) -> object:
    if isinstance(value, DebugNode) and value.kind == TUPLE:
        return tuple(fields_of(value).values())
    return value


def _is_recursive(root: DebugNode) -> bool:
    known = answers_about(root, _is_recursive)
    found: dict[DebugNode, bool] = {}

    def unsearched(node: DebugNode) -> Sequence[DebugNode]:
        if node in known:
            return ()
        found[node] = False
        return _recursion_edges(node)

    for group in list(cycles([root], unsearched)):
        found.update(dict.fromkeys(group, True))
    known.keep(found)
    return bool(known.get(root, found.get(root)))


def _recursion_edges(node: DebugNode) -> Sequence[DebugNode]:
    if node.kind == TUPLE:
        return node.children
    fields = fields_of(node)
    targets = [fields.get(name) for name in _RECURSIVE_THROUGH.get(node.kind, ())]
    return [target for target in targets if isinstance(target, DebugNode)]
