"""Makes the type for an llvmlite type."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir

from typestore.engine.registry import rebuild
from typestore.engine.storage import Shape, roles_of
from typestore.errors import UnsupportedTypeError
from typestore.interop.llvmlite.missing import OtherType
from typestore.support.arguments import as_name, require
from typestore.support.traversal import postorder_by_id
from typestore.types.context import Context
from typestore.types.roles import POINTEE
from typestore.types.structs import StructType
from typestore.types.transaction import StructTransaction, transact
from typestore.types.types import Type

LEAVES = {
    ir.HalfType: ("float", "half"),
    ir.FloatType: ("float", "float"),
    ir.DoubleType: ("float", "double"),
    ir.VoidType: ("special", "void"),
    ir.LabelType: ("special", "label"),
    ir.MetaDataType: ("special", "metadata"),
}


def from_llvmlite(ctx: Context, ir_type: Any) -> Type:
    """The type of an `llvmlite.ir.Type`. A body that conflicts with the context's is an error."""
    require(ir_type, ir.Type, "the llvmlite type")

    def plan(transaction: StructTransaction) -> Type:
        importer = Importer(ctx, transaction.identified)
        (root,) = importer.convert([ir_type])
        for named in importer.named:
            if named.elements is not None:
                struct = transaction.identified(as_name(named.name))
                transaction.set_body(struct, importer.convert(named.elements), named.packed)
        return root

    return transact(ctx, plan)


class Importer:
    """Converts as far as identified structs, and lists those in `named`.

    It goes by `id`, since llvmlite's types hash by class, and `i8* == ptr == i32*` there. So
    what it is given must outlive it.
    """

    def __init__(self, context: Context, identified: Callable[[str], StructType]) -> None:
        self.named: list[ir.IdentifiedStructType] = []
        self._context = context
        self._identified = identified
        self._types: dict[int, Type] = {}

    def convert(self, roots: Sequence[ir.Type]) -> list[Type]:
        for ir_type in postorder_by_id(self._types, roots, lambda it: _describe(it)[1]):
            self._types[id(ir_type)] = self._make(ir_type)
        return [self._types[id(it)] for it in roots]

    def _make(self, ir_type: ir.Type) -> Type:
        if isinstance(ir_type, ir.IdentifiedStructType):
            self.named.append(ir_type)
            return self._identified(as_name(ir_type.name))
        shape, parts = _describe(ir_type)
        children = [self._types[id(part)] for part in parts]
        if shape[0] == "pointer":
            children = [child for child in children if roles_of(child) & POINTEE]
        made: Type = rebuild(self._context, shape, children)
        return made


def _describe(ir_type: ir.Type) -> tuple[Shape, tuple[ir.Type, ...]]:
    match ir_type:
        case ir.IntType():
            return ("integer", ir_type.width), ()
        case ir.PointerType():
            return ("pointer", ir_type.addrspace), () if ir_type.is_opaque else (ir_type.pointee,)
        case ir.IdentifiedStructType():
            return ("identified", ir_type.name), ()
        case ir.LiteralStructType():
            return ("literal", ir_type.packed), ir_type.elements
        case ir.ArrayType():
            return ("array", ir_type.count), (ir_type.element,)
        case ir.VectorType():
            return ("vector", ir_type.count, False), (ir_type.element,)
        case ir.FunctionType():
            return ("function", ir_type.var_arg), (ir_type.return_type, *ir_type.args)
        case OtherType():
            return ir_type.shape, ir_type.children
    for leaf, shape in LEAVES.items():
        if isinstance(ir_type, leaf):
            return shape, ()
    raise UnsupportedTypeError(f"{type(ir_type).__name__} is not one of llvmlite's own types")
