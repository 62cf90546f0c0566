"""The debug type of a struct, from its layout and its field names."""

from __future__ import annotations

from typing import overload

from typestore.c import Abi, CType, Record
from typestore.debuginfo.constructors import basic_type, composite, member, node, pointer_type
from typestore.debuginfo.describing_c import describe_c
from typestore.debuginfo.fields import COMPOSITE
from typestore.debuginfo.nodes import Composite, DebugNode
from typestore.engine.memos import Cache, Memo
from typestore.engine.uniquer import lock_of
from typestore.layout.data_layout import DataLayout
from typestore.layout.specification import Specification
from typestore.support.arguments import require
from typestore.support.traversal import postorder, postorder_outside
from typestore.types.llvm_form import (
    form_depends_on,
    llvm_children,
    llvm_contained,
    llvm_form,
    llvm_struct,
    require_lowering,
)
from typestore.types.sizedness import sizedness_of
from typestore.types.spelling import brief, number_of
from typestore.types.structs import StructType
from typestore.types.types import (
    FloatType,
    FunctionType,
    IntegerType,
    PointerType,
    SequenceType,
    Type,
    VectorType,
)

# Where two formats have one size, gdb tells them apart by these names.
_FLOAT_NAMES = {"bfloat": "__bf16", "fp128": "_Float128", "ppc_fp128": "__ibm128"}
_DESCRIBED: Cache[DataLayout, dict[Type, DebugNode | None]] = Cache()


@overload
def describe(struct: Record, layout: Abi | DataLayout) -> Composite: ...
@overload
def describe(struct: Type, layout: DataLayout) -> Composite: ...
@overload
def describe(struct: CType, layout: Abi) -> DebugNode: ...
def describe(struct: Type, layout: Abi | DataLayout) -> DebugNode:
    """A composite with a member for each field, and a debug type for all that those reach.

    An integer is described as signed, and a field with no name is called `_0`, `_1`, and so on.
    A struct with no body is a declaration, which a later call completes. For one layout, a struct
    always gives the same composite. A type of `typestore.c` takes an `Abi`, or that ABI's layout,
    and is described with its signs, unions and bit-fields.

    >>> import typestore as ts
    >>> ctx = ts.Context()
    >>> describe(ctx.define("Point", [ctx.f64, ctx.f64]), ts.DataLayout.host()).size_in_bits
    128
    """
    if isinstance(struct, CType):
        return describe_c(struct, layout)
    struct = llvm_struct(struct)
    require(layout, DataLayout, "the layout")
    assert isinstance(layout, DataLayout)
    context = struct.context
    with lock_of(context):
        described = _DESCRIBED.of(context).setdefault(layout, {})
        memo: Memo[Type, None] = Memo(f"described {layout}")
        settled = memo.of(context)
        roots: list[Type] = [struct]
        reached = postorder_outside(settled, roots, _parts)
        require_lowering(roots, roots, lambda it: () if it in settled else llvm_contained(it))
        if not struct.is_opaque:
            layout.alloc_size(struct)
        structs = [it for it in reached if isinstance(it, StructType)]
        # Every size is asked for first, so that one which is past the limit changes nothing.
        for it in filter(_has_size, reached):
            layout.alloc_size(it)
        for each in structs:
            if each not in described:
                name = each.name or ""
                described[each] = composite(context, name if number_of(name) is None else "")

        def needed_first(of: Type) -> tuple[Type, ...]:
            return () if isinstance(of, StructType) or of in settled else _parts(of)

        for it in postorder(reached, needed_first):
            # An array that had no size when it was last met may have one now.
            known = described.get(it)
            if known is None or known.tag == "DW_TAG_unspecified_type":
                described[it] = _describe_other(it, layout, described)
        for each in filter(_has_size, structs):
            _complete(each, layout, described)
        memo.keep(context, dict.fromkeys(reached), _rests_on)
    result = described[struct]
    assert isinstance(result, Composite)
    return result


def _has_size(of: Type) -> bool:
    return of.is_sized and not of.is_scalable


def _parts(of: Type) -> tuple[Type, ...]:
    if isinstance(of, PointerType | FunctionType):
        return of.children
    return llvm_children(of) if isinstance(of, StructType | SequenceType) and _has_size(of) else ()


def _rests_on(of: Type) -> tuple[Type, ...]:
    """A type with no size has no parts, but may get a size when the one to blame gets a body."""
    parts = form_depends_on(of) if _parts(of) else ()
    return parts if of.is_sized else (*parts, sizedness_of(of).unsized_part)


def _describe_other(
    of: Type, layout: DataLayout, described: dict[Type, DebugNode | None]
) -> DebugNode | None:
    context = of.context
    if isinstance(of, FunctionType):
        types = [described[child] for child in of.children]
        return node(context, "DISubroutineType", types=[*types, None] if of.is_variadic else types)
    if not _has_size(of):
        unspecified = {"tag": "DW_TAG_unspecified_type", "name": brief(of)}
        return None if of is context.void else node(context, "DIBasicType", **unspecified)
    bits = 8 * layout.alloc_size(of)
    if isinstance(of, PointerType):
        pointee = described[of.pointee] if of.pointee else None
        return pointer_type(context, pointee, layout.size_in_bits(of))
    if isinstance(of, SequenceType) and of.count < 2**63:
        is_vector = isinstance(of, VectorType)
        # A vector packs its elements closer than an array does, unless they fill their slots.
        if not is_vector or layout.size_in_bits(of.element) == 8 * layout.alloc_size(of.element):
            element, stride = described[of.element], 8 * layout.alloc_size(of.element)
            # DWARF has a stride for this, but gdb 13 crashes on it.
            if element is not None and 0 < element.size_in_bits < stride:
                element = _padded(element, brief(of.element), stride, 0, element.size_in_bits)
            return node(
                context,
                COMPOSITE,
                tag="DW_TAG_array_type",
                baseType=element,
                size=bits,
                flags="DIFlagVector" if is_vector else None,
                elements=[node(context, "DISubrange", count=of.count)],
            )
    if isinstance(of, IntegerType):
        return _describe_integer(of, layout)
    if isinstance(of, FloatType):
        return basic_type(context, _FLOAT_NAMES.get(str(of), str(of)), bits, "DW_ATE_float")
    return basic_type(context, brief(of), bits, "DW_ATE_unsigned")


def _describe_integer(of: IntegerType, layout: DataLayout) -> DebugNode:
    context, name, width, stored = of.context, str(of), of.width, 8 * layout.store_size(of)
    if width == 1:
        return basic_type(context, name, stored, "DW_ATE_boolean")
    bits = 8 * layout.alloc_size(of)
    # gdb 13 cannot apply a dataSize to more than 8 bytes, so it is avoided where it can be.
    if width == bits or (width == stored and bits > 64):
        return basic_type(context, name, stored, "DW_ATE_signed")
    if width < stored and Specification(str(layout)).is_big_endian:
        # Here the unused bits come first, and only a bit-field can skip them.
        whole = basic_type(context, f"i{stored}", stored, "DW_ATE_signed")
        return _padded(whole, name, bits, stored - width, width)
    return node(
        context, "DIBasicType", name=name, size=bits, dataSize=width, encoding="DW_ATE_signed"
    )


def _padded(inner: DebugNode, name: str, size: int, offset: int, width: int) -> DebugNode:
    """A struct of `size` bits, whose one member has `width` bits at `offset`."""
    value = member(inner.context, "value", inner, offset_in_bits=offset, size_in_bits=width)
    tag = "DW_TAG_structure_type"
    return node(inner.context, COMPOSITE, tag=tag, name=name, size=size, elements=[value])


def _complete(
    struct: StructType, layout: DataLayout, described: dict[Type, DebugNode | None]
) -> None:
    owner = described[struct]
    assert isinstance(owner, Composite)
    if not owner.is_declaration:
        return
    placed = layout.struct_layout(struct)
    members = []
    for field, offset in zip(struct.fields, placed.offsets, strict=True):
        name = f"_{field.index}" if field.name is None else field.name
        inner, size = described[llvm_form(field.type)], 8 * layout.alloc_size(field.type)
        assert inner is not None
        members.append(
            member(
                struct.context,
                name,
                inner,
                offset_in_bits=8 * offset,
                size_in_bits=size,
                scope=owner,
            )
        )
    owner.set_body(members, size_in_bits=8 * placed.size, align=8 * placed.align)
