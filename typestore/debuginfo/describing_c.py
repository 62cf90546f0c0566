"""The debug type of a C type, as clang would describe it."""

from __future__ import annotations

from typestore.c import Abi, Array, CType, Function, Pointer, Record, Scalar
from typestore.c.abi import abi_with_layout
from typestore.c.scalars import COMPLEX_PARTS, FLOATS
from typestore.c.types import is_flexible, is_void, parts_of
from typestore.debuginfo.constructors import basic_type, composite, member, node, pointer_type
from typestore.debuginfo.fields import COMPOSITE
from typestore.debuginfo.nodes import Composite, DebugNode
from typestore.engine.memos import Cache, Memo
from typestore.engine.uniquer import lock_of
from typestore.errors import InvalidTypeError
from typestore.layout.data_layout import DataLayout
from typestore.support.traversal import postorder, postorder_outside

_DESCRIBED: Cache[tuple[Abi, CType], DebugNode | None] = Cache()


def describe_c(t: CType, target: Abi | DataLayout) -> DebugNode:
    context, abi = t.context, target if isinstance(target, Abi) else abi_with_layout(target)
    with lock_of(context):
        memo: Memo[CType, None] = Memo(f"described for {abi.triple}")
        described, settled = _DESCRIBED.of(context), memo.of(context)
        reached = postorder_outside(settled, [t], parts_of)
        # Every size is asked for first, so that an error changes nothing.
        for it in reached:
            if isinstance(it, Array) or (isinstance(it, Record) and it.body is not None):
                abi.align_of(it)
        records = [it for it in reached if isinstance(it, Record)]
        for record in records:
            if (abi, record) not in described:
                tag = "DW_TAG_union_type" if record.union else "DW_TAG_structure_type"
                described[abi, record] = composite(context, record.name, tag=tag)
        for it in postorder(reached, lambda it: () if (abi, it) in described else parts_of(it)):
            if (abi, it) not in described:
                parts = [described[abi, part] for part in parts_of(it)]
                described[abi, it] = _describe_other(it, abi, parts)
        for record in records:
            owner = described[abi, record]
            assert isinstance(owner, Composite)
            if owner.is_declaration and record.body is not None:
                _complete(owner, record, abi, [described[abi, it] for it in parts_of(record)])
        memo.keep(context, dict.fromkeys(reached), parts_of)
    result = described[abi, t]
    if result is None:
        raise InvalidTypeError("void has no debug type; use None where one is asked for")
    return result


def _describe_other(t: CType, abi: Abi, parts: list[DebugNode | None]) -> DebugNode | None:
    context = t.context
    if isinstance(t, Function):
        return node(context, "DISubroutineType", types=[*parts, None] if t.variadic else parts)
    if isinstance(t, Pointer):
        return pointer_type(context, parts[0], 8 * abi.size_of(t))
    if isinstance(t, Array):
        # LLVM's counts are signed, and -1 is an unknown one. Only empty elements reach 2**63.
        count = -1 if t.count is None or t.count >= 2**63 else t.count
        return node(
            context,
            COMPOSITE,
            tag="DW_TAG_array_type",
            baseType=parts[0],
            size=_size_in_bits(t, abi),
            elements=[node(context, "DISubrange", count=count)],
        )
    assert isinstance(t, Scalar)
    return (
        None if is_void(t) else basic_type(context, t.name, 8 * abi.size_of(t), _encoding(t, abi))
    )


def _size_in_bits(t: CType, abi: Abi) -> int:
    return 0 if is_flexible(t) else 8 * abi.size_of(t)


def _encoding(t: Scalar, abi: Abi) -> str:
    if t.name in COMPLEX_PARTS:
        return "DW_ATE_complex_float"
    if t.name in FLOATS:
        return "DW_ATE_float"
    if t.name == "_Bool":
        return "DW_ATE_boolean"
    sign = "DW_ATE_signed" if abi.is_signed(t) else "DW_ATE_unsigned"
    return f"{sign}_char" if t.name.endswith("char") else sign


def _complete(owner: Composite, record: Record, abi: Abi, parts: list[DebugNode | None]) -> None:
    members = []
    for it, offset, inner in zip(record.members, abi.offsets_in_bits(record), parts, strict=True):
        assert inner is not None
        if it.name is not None or it.bits is None:
            members.append(
                member(
                    record.context,
                    it.name or "",
                    inner,
                    offset_in_bits=offset,
                    size_in_bits=it.bits or _size_in_bits(it.type, abi),
                    scope=owner,
                    align=it.align and 8 * it.align,
                    flags=it.bits and "DIFlagBitField",
                )
            )
    owner.set_body(members, size_in_bits=8 * abi.size_of(record), align=8 * abi.align_of(record))
