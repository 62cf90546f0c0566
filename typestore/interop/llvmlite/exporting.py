"""Makes the llvmlite type for a type."""

from __future__ import annotations

from typing import Any

from llvmlite import ir

from typestore.engine.questions import atomically
from typestore.engine.storage import shape_of
from typestore.interop.llvmlite.exported import Exported, exported_to
from typestore.interop.llvmlite.importing import LEAVES
from typestore.interop.llvmlite.missing import (
    OtherFloatType,
    OtherType,
    ScalableVectorType,
    pointer_to,
)
from typestore.interop.llvmlite.named_structs import named_type, register
from typestore.layout.base import Layout, require_layout
from typestore.support.arguments import require
from typestore.types.spelling import Speller
from typestore.types.structs import StructType, is_identified
from typestore.types.types import FunctionType, Type

_LEAF_CLASSES = {shape: leaf for leaf, shape in LEAVES.items()}


def to_llvmlite(t: Type, llvmlite_context: Any, *, layout: Layout | None = None) -> Any:
    """The `llvmlite.ir.Type` for a type. Each named struct that it reaches is registered.

    A struct that has got its body since an earlier call is completed. If the llvmlite context has
    another body under some name, RedefinitionError is raised and nothing is registered.
    `layout` is the target, which only a kind with a `lower_for` needs.
    """
    require(t, Type, "the type")
    require(llvmlite_context, ir.Context, "the llvmlite context")
    if layout is not None:
        require_layout(layout)
    context = t._context
    with context._lock:
        exported = exported_to(llvmlite_context, context, layout)
        count = exported.changes().count()
        if count != exported.changes_seen:
            try:
                atomically(
                    context, _convert, (exported.changed_structs(), exported, llvmlite_context)
                )
            except Exception:  # It is raised again for each type that reaches that struct.
                exported.start_again()
            exported.changes_seen = count
        return atomically(context, _export, (t, exported, llvmlite_context))


def _export(t: Type, exported: Exported, owner: Any) -> Any:
    form = exported.forms.of(t)
    found = exported.get(form)
    return _convert([form], exported, owner)[form] if found is None else found


def _convert(roots: list[Type], exported: Exported, owner: Any) -> dict[Type, Any]:
    """Makes an object for each root, and for all that they reach and the llvmlite context lacks."""
    made: dict[Type, Any] = {}
    fields: dict[StructType, list[Any]] = {}
    speller, pending = None, roots[::-1]
    while pending:
        node = pending[-1]
        is_named = is_identified(node)
        if node in (fields if is_named else made):
            pending.pop()
            continue
        if is_named and node not in made:  # Before its fields, which may point back at it.
            made[node] = named_type(node, owner, roots[0], exported.forms)
        parts, waiting = [], len(pending)
        for child in exported.forms.children(node) if is_named else node._children:
            part = exported.get(child)
            if part is None and (part := made.get(child)) is None:
                pending.append(child)
            parts.append(part)
        if len(pending) > waiting:
            pending[waiting:] = pending[waiting:][::-1]
        elif is_named:
            fields[node] = parts
        elif isinstance(node, StructType):
            made[node] = ir.LiteralStructType(parts, node.is_packed)
        else:
            speller = speller or Speller(opaque_pointers=True)
            made[node] = _unnamed(node, tuple(parts), speller)
    if fields:
        register(fields, made, owner, exported.forms)
        for struct in fields:
            exported.changes().watch(struct)
    exported.add(made)
    return made


def _unnamed(node: Type, children: tuple[ir.Type, ...], speller: Speller) -> ir.Type:
    shape = shape_of(node)
    match shape:
        case ("integer", width):
            return ir.IntType(width)
        case ("pointer", address_space) if children:
            # LLVM wants a parameter's body before it reads the function, which a cycle forbids.
            pointee = node.children[0]
            is_risky = isinstance(pointee, FunctionType) and any(map(is_identified, pointee.params))
            return pointer_to(children[0], address_space, not is_risky)
        case ("pointer", address_space):
            return ir.PointerType(addrspace=address_space)
        case ("array", count):
            return ir.ArrayType(children[0], count)
        case ("vector", count, scalable):
            return (ScalableVectorType if scalable else ir.VectorType)(children[0], count)
        case ("float", keyword) if shape not in _LEAF_CLASSES:
            return OtherFloatType(keyword)
        case ("function", variadic):
            return ir.FunctionType(children[0], children[1:], variadic)
    if shape in _LEAF_CLASSES:
        return _LEAF_CLASSES[shape]()
    return OtherType(shape, children, speller.rope([node]))
