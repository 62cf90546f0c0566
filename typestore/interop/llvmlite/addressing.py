"""`getelementptr` through an llvmlite `IRBuilder`."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import Any

from llvmlite import ir

from typestore.engine.storage import roles_of
from typestore.errors import InvalidIndexError, UnsizedTypeError
from typestore.interop.llvmlite.checks import module_of
from typestore.interop.llvmlite.exporting import to_llvmlite
from typestore.interop.llvmlite.instructions import BYTE, INDEX
from typestore.interop.llvmlite.missing import ScalableVectorType, pointer_to
from typestore.interop.llvmlite.target import check_target, set_target
from typestore.layout.base import Layout
from typestore.layout.data_layout import DataLayout
from typestore.layout.indexing import Step, steps
from typestore.layout.llvm_form import LlvmForms
from typestore.layout.measurer import measure
from typestore.layout.refusals import Refusal, as_error
from typestore.support.arguments import require, show_int
from typestore.types.fields import Field
from typestore.types.roles import POINTEE
from typestore.types.spelling import brief
from typestore.types.structs import StructType
from typestore.types.types import Type

_VECTORS = (ir.VectorType, ScalableVectorType)
# LLVM's own types have a size under every layout, or under none.
_ANY_LAYOUT = DataLayout("")
_ZERO = INDEX(0)


def gep(
    builder: Any,
    t: Type,
    pointer: Any,
    indices: Iterable[Any],
    *,
    inbounds: bool = False,
    name: str = "",
    layout: Layout | None = None,
) -> Any:
    """The address of an element, typed so that a plain `load` or `store` moves just that element.

    An index is an int, a `Field` or an llvmlite integer value. If an index or the pointer is a
    vector, the result is a vector of addresses. With a field of an unfinished struct, llvmlite
    gets the struct's body when its builder finishes. `layout` is the target. The module is told
    it, and a type that depends on the target needs it.
    """
    module = module_of(builder)
    base = _scalar_type(getattr(pointer, "type", None))
    if not isinstance(base, ir.PointerType):
        its = f"{pointer.type!s:.80}" if isinstance(pointer, ir.Value) else type(pointer).__name__
        raise TypeError(f"the pointer must be an llvmlite value of pointer type, not {its}")
    require(t, Type, "the type")
    forms, given = LlvmForms(layout), list(indices) or [0]
    path = list(steps(t, [_as_index(it, at) for at, it in enumerate(given)], layout))
    if not any(step.draft for step in path):
        _require_fixed_offsets(t, forms, layout or _ANY_LAYOUT)
    operands = [_operand(*pair, at) for at, pair in enumerate(zip(given, path, strict=True))]
    vector = _common_vector_type([pointer, *operands])

    if layout is not None:
        check_target(module, layout)
    llvmlite_context = module.context
    export = partial(to_llvmlite, llvmlite_context=llvmlite_context, layout=layout)
    # A type that gave its own offsets is entered by bytes, and so starts a new instruction.
    instructions = [(export(t), list[Any]())]
    for step, operand in zip(path, operands, strict=True):
        if step.offset is None:
            instructions[-1][1].append(operand)
        else:
            unit = ir.ArrayType(BYTE, step.stride) if step.stride else BYTE
            distance = operand if step.stride else INDEX(step.offset)
            instructions += [(unit, [distance]), (export(step.inner), [_ZERO])]
    selected = forms.of(path[-1].inner)
    pointee = export(selected)
    for step in path:
        if step.draft is not None and step.outer is not None:
            step.draft.when_finished[llvmlite_context] = partial(export, step.outer)
    if layout is not None:
        set_target(module, layout)
    address = pointer
    for position, (element, its_indices) in enumerate(instructions):
        if position == 0 or len(its_indices) > 1 or its_indices[0] is not _ZERO:
            address = builder.gep(address, its_indices, inbounds, name, source_etype=element)
            # llvmlite would leave it the base pointer's type, and a load would read all of that.
            address.type = pointer_to(pointee, base.addrspace, bool(roles_of(selected) & POINTEE))
            lanes = _common_vector_type([address.pointer, *its_indices]) if vector else None
            if lanes is not None:
                address.type = type(lanes)(address.type, lanes.count)
    return address


def _require_fixed_offsets(source: Type, forms: LlvmForms, layout: Layout) -> None:
    found = measure(source, layout)
    if isinstance(found, Refusal):
        raise as_error(found, UnsizedTypeError)
    if found.is_scalable and isinstance(forms.of(source), StructType):
        raise InvalidIndexError(
            f"getelementptr cannot go into {brief(source)}, a struct of scalable vectors; "
            "load it and use extractvalue"
        )


def _scalar_type(ir_type: Any) -> Any:
    return ir_type.element if isinstance(ir_type, _VECTORS) else ir_type


def _common_vector_type(operands: list[Any]) -> Any:
    """The type of the first operand that is a vector, or None. All must be equally long."""
    vectors = [it.type for it in operands if isinstance(it.type, _VECTORS)]
    for other in vectors[1:]:
        if (type(other), other.count) != (type(vectors[0]), vectors[0].count):
            raise InvalidIndexError(
                f"the vectors in one getelementptr must be equally long, but {vectors[0]} and "
                f"{other} are not"
            )
    return vectors[0] if vectors else None


def _constant(index: Any) -> int | None:
    """The value of a constant, or of a constant vector whose elements are all the same."""
    if not isinstance(index, ir.Constant):
        return None
    if isinstance(index.type, ir.VectorType):
        values = {_constant(element) for element in index.constant}
        return values.pop() if len(values) == 1 else None
    return int(index.constant) if isinstance(index.constant, int) else None


def _as_index(index: Any, position: int) -> int | Field:
    """For the walk through the types, any element of an array is as good as its first."""
    if not isinstance(index, ir.Value):
        return index  # type: ignore[no-any-return]  # the walk checks its class
    if not isinstance(_scalar_type(index.type), ir.IntType):
        raise TypeError(f"index {position} must be an integer, not a value of type {index.type}")
    return _constant(index) or 0


def _operand(index: Any, step: Step, position: int) -> Any:
    is_value = isinstance(index, ir.Value)
    if isinstance(step.outer, StructType) or (step.offset is not None and not step.stride):
        if is_value and _constant(index) is None:
            assert step.outer is not None
            raise InvalidIndexError(
                f"index {position} goes into {brief(step.outer)}, so it must be a constant"
            )
        is_vector = is_value and isinstance(index.type, ir.VectorType)
        i32 = ir.IntType(32)
        return ir.Constant(ir.VectorType(i32, index.type.count) if is_vector else i32, step.number)
    if not is_value and not -(2**63) <= step.number < 2**63:
        raise InvalidIndexError(f"index {position} is {show_int(step.number)}, too large for i64")
    return index if is_value else INDEX(step.number)
