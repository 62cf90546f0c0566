"""Makes debug nodes. Extra keywords are fields, by the names in LLVM's language reference."""

from __future__ import annotations

from typestore.debuginfo.fields import COMPOSITE, pack
from typestore.debuginfo.keywords import has_flag
from typestore.debuginfo.nodes import Composite, DebugNode, accept_fields, distinct_node, plain_node
from typestore.debuginfo.rules import must_be_distinct
from typestore.support.arguments import as_integer, require
from typestore.types.context import Context

_BIT_FIELD = "DIFlagBitField"


def node(ctx: Context, kind: str, /, **fields: object) -> DebugNode:
    """A whole node of any kind, such as `node(ctx, "DIEnumerator", name="RED", value=0)`.

    A composite, a compile unit and a subprogram's definition are distinct, as LLVM needs them to
    be. Every other node is keyed by its content.
    """
    require(ctx, Context, "the context")
    require(kind, str, "the kind")
    accepted = accept_fields(ctx, kind, fields)
    if kind == "DISubprogram":
        # With no flags at all, LLVM takes a subprogram for a definition.
        accepted.setdefault("spFlags", 0)
    if kind == COMPOSITE or must_be_distinct(kind, accepted):
        return distinct_node(ctx, kind, accepted, True)
    return plain_node(ctx, *pack(kind, accepted))


def composite(
    ctx: Context, name: str, *, tag: str = "DW_TAG_structure_type", **fields: object
) -> Composite:
    """A new composite with no body yet. Refer to it freely, then call its `set_body`."""
    require(ctx, Context, "the context")
    accepted = accept_fields(ctx, COMPOSITE, {"tag": tag, "name": name or None, **fields})
    made = distinct_node(ctx, COMPOSITE, accepted, False)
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
    """A member of a composite. Its size is its type's, unless one is given.

    An integer or an enumeration is a bit-field if it has fewer bits than its type, or does not
    start on a byte: `member(ctx, "mode", unsigned, offset_in_bits=5, size_in_bits=3)`.
    """
    require(type, DebugNode, "a member's type")
    held = underlying(type)
    whole = held.size_in_bits
    offset = as_integer(offset_in_bits, "offset_in_bits")
    size = whole if size_in_bits is None else as_integer(size_in_bits, "size_in_bits")
    is_scalar = held.kind == "DIBasicType" or held.tag == "DW_TAG_enumeration_type"
    if is_scalar and 0 < size <= whole and (size < whole or offset % 8):
        flags = fields.get("flags")
        if flags is None:
            fields["flags"] = _BIT_FIELD
        elif isinstance(flags, str) and not has_flag(flags, _BIT_FIELD):
            fields["flags"] = f"{flags} | {_BIT_FIELD}"
        # CodeView needs the offset of the word that holds the bits.
        is_in_one_word = offset % whole + size <= whole
        fields.setdefault("extraData", offset - offset % (whole if is_in_one_word else 8))
    own = {"name": name or None, "baseType": type, "offset": offset, "size": size}
    return node(ctx, "DIDerivedType", tag="DW_TAG_member", **own, **fields)


def underlying(type: DebugNode) -> DebugNode:
    """The type behind typedefs and qualifiers, which have no size of their own."""
    seen = set()
    while not type.size_in_bits and type.kind == "DIDerivedType" and type not in seen:
        seen.add(type)
        base = type.fields.get("baseType")
        type = base if isinstance(base, DebugNode) else type
    return type
