"""Makes debug nodes. Extra keywords are fields, by the names in LLVM's language reference."""

from __future__ import annotations

from collections.abc import Mapping

from typestore.core.checks import require
from typestore.core.context import Context
from typestore.core.debug_fields import COMPOSITE, pack
from typestore.core.debug_nodes import Composite, DebugNode, accept_fields, new_node, plain_node


def node(ctx: Context, kind: str, /, **fields: object) -> DebugNode:
    """A whole node of any kind, such as `node(ctx, "DIEnumerator", name="RED", value=0)`.

    A composite, a compile unit and a subprogram's definition are distinct, as LLVM needs them to
    be. Every other node is keyed by its content.
    """
    require(ctx, Context, "the context")
    require(kind, str, "the kind")
    accepted = accept_fields(ctx, kind, fields)
    is_definition = "DISPFlagDefinition" in str(accepted.get("spFlags"))
    if kind == "DISubprogram":
        # With no flags at all, LLVM takes a subprogram for a definition.
        accepted.setdefault("spFlags", 0)
    if kind in (COMPOSITE, "DICompileUnit") or is_definition:
        return _distinct(ctx, kind, accepted, True)
    return plain_node(ctx, *pack(kind, accepted))


def composite(
    ctx: Context, name: str, *, tag: str = "DW_TAG_structure_type", **fields: object
) -> Composite:
    """A new composite with no body yet. Refer to it freely, then call its `set_body`."""
    require(ctx, Context, "the context")
    accepted = accept_fields(ctx, COMPOSITE, {"tag": tag, "name": name or None, **fields})
    made = _distinct(ctx, COMPOSITE, accepted, False)
    assert isinstance(made, Composite)
    return made


def basic_type(ctx: Context, name: str, size_in_bits: int, encoding: str) -> DebugNode:
    """Such as `basic_type(ctx, "int", 32, "DW_ATE_signed")`."""
    return node(ctx, "DIBasicType", name=name, size=size_in_bits, encoding=encoding)


def pointer_type(
    ctx: Context, pointee: DebugNode | None, size_in_bits: int, **fields: object
) -> DebugNode:
    """A pointer to a debug type, or with None to `void`."""
    tag = "DW_TAG_pointer_type"
    return node(ctx, "DIDerivedType", tag=tag, baseType=pointee, size=size_in_bits, **fields)


def member(
    ctx: Context,
    name: str,
    type: DebugNode,
    *,
    offset_in_bits: int,
    size_in_bits: int | None = None,
    **fields: object,
) -> DebugNode:
    """A member of a composite. Its size is its type's, unless one is given."""
    require(type, DebugNode, "a member's type")
    size = _size_of(type) if size_in_bits is None else size_in_bits
    own = {"name": name or None, "baseType": type, "offset": offset_in_bits, "size": size}
    return node(ctx, "DIDerivedType", tag="DW_TAG_member", **own, **fields)


def _size_of(type: DebugNode) -> int:
    """A typedef or a qualifier has no size of its own."""
    seen = set()
    while not type.size_in_bits and type.kind == "DIDerivedType" and type not in seen:
        seen.add(type)
        base = type._fields().get("baseType")
        type = base if isinstance(base, DebugNode) else type
    return type.size_in_bits


def _distinct(
    context: Context, kind: str, fields: Mapping[str, object], is_complete: bool
) -> DebugNode:
    made = new_node(context, kind, True)
    made._fill(*pack(kind, fields), is_complete)
    with context._lock:
        context._distinct[made] = None
    return made
