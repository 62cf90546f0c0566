"""Makes the llvmlite type for a type, and registers its structs in an llvmlite context."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import starmap
from typing import Any

from llvmlite import ir

from typestore.engine.questions import atomically
from typestore.engine.states import StructState
from typestore.engine.storage import key_children, shape_of
from typestore.errors import RedefinitionError, UnsupportedTypeError
from typestore.interop.llvmlite.exported import Exported
from typestore.interop.llvmlite.importing import LEAVES, Importer
from typestore.interop.llvmlite.missing import (
    OtherFloatType,
    OtherType,
    ScalableVectorType,
    pointer_to,
    printed_as,
)
from typestore.layout.base import Layout
from typestore.layout.llvm_form import LlvmForms
from typestore.support.arguments import require
from typestore.support.traversal import children_of, postorder, postorder_outside
from typestore.types.context import Context
from typestore.types.paths import path_to
from typestore.types.spelling import Speller, brief, brief_body, number_of, spell_name
from typestore.types.structs import StructType, is_identified
from typestore.types.types import FunctionType, PointerType, Type

_LEAF_CLASSES = {shape: leaf for leaf, shape in LEAVES.items()}


def to_llvmlite(t: Type, llvmlite_context: Any, *, layout: Layout | None = None) -> Any:
    """The `llvmlite.ir.Type` for a type. Each named struct that it reaches is registered.

    A struct that has got its body since an earlier call is completed. If the llvmlite context has
    another body under some name, RedefinitionError is raised and nothing is registered.
    `layout` is the target, which only a kind with a `lower_for` needs.
    """
    require(t, Type, "the type")
    require(llvmlite_context, ir.Context, "the llvmlite context")
    return atomically(t.context, _export, (t, llvmlite_context, LlvmForms(layout)))


def _export(t: Type, llvmlite_context: ir.Context, forms: LlvmForms) -> ir.Type:
    t = forms.of(t)
    exported = Exported(t.context, llvmlite_context, forms)
    changed = exported.changed_under(t)
    if t in exported and not changed:
        return exported[t]
    roots = [t, *changed]
    reached = list(postorder(roots, lambda node: () if node in exported else forms.children(node)))
    made = {node: exported[node] for node in reached if node in exported}
    new = [node for node in reached if node not in made]
    structs = [node for node in new if is_identified(node)]
    forms.refuse_self_holders(structs)
    for struct in structs:
        made[struct] = _named(struct, llvmlite_context, t, forms)
    speller = Speller(opaque_pointers=True)
    for node in postorder_outside(made, new, children_of):
        made[node] = _unnamed(node, tuple([made[child] for child in node.children]), speller)
    fields = {it: [made[field] for field in forms.children(it)] for it in structs}
    _refuse_clashes(fields, made, exported)
    for struct in structs:
        _register(struct, made[struct], fields[struct], llvmlite_context)
    exported.update({node: made[node] for node in new})
    return made[t]


def _named(struct: StructType, owner: ir.Context, root: Type, forms: LlvmForms) -> ir.Type:
    name = struct.name or ""
    if name in owner.identified_types:
        return owner.identified_types[name]
    if not name or ("\0" in name and number_of(name) is None):
        path = path_to([root], struct, forms.children)
        raise UnsupportedTypeError(f"{path} has a name that llvmlite cannot hold; rename it")
    named = ir.IdentifiedStructType(owner, name)
    return named if name.isprintable() else printed_as(named, spell_name(name))


def _unnamed(node: Type, children: tuple[ir.Type, ...], speller: Speller) -> ir.Type:
    shape = shape_of(node)
    match shape:
        case ("integer", width):
            return ir.IntType(width)
        case ("literal", packed):
            return ir.LiteralStructType(children, packed)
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


def _refuse_clashes(
    fields: dict[StructType, list[ir.Type]], made: dict[Type, ir.Type], exported: Exported
) -> None:
    contested = [
        struct
        for struct in fields
        if made[struct].elements is not None and struct.state is not StructState.DECLARED
    ]
    if not contested:
        return
    # llvmlite's own `==` is too lax and can take exponential time, so both sides are uniqued.
    scratch = Context()
    importer = Importer(scratch, scratch.identified)
    for struct in contested:
        theirs, packed = importer.convert(made[struct].elements), made[struct].packed
        ours = importer.convert(fields[struct])
        # Since an earlier call, a pointee may have got its lowering.
        is_same = theirs == ours or (exported.has_had(struct) and _agree(theirs, ours))
        if struct.is_opaque or packed != struct.is_packed or not is_same:
            body = "opaque" if struct.is_opaque else brief_body(struct.body, struct.is_packed)
            raise RedefinitionError(
                f"{brief(struct)} is {body}, but {brief_body(theirs, packed)} in the llvmlite "
                "context; rename one, or use another ir.Context()"
            )


def _agree(theirs: Sequence[Type], ours: Sequence[Type]) -> bool:
    """Whether they are the same, if an untyped pointer stands for any pointer."""

    def parts(pair: tuple[Type, Type]) -> list[tuple[Type, Type]]:
        return [] if pair[0] is pair[1] else [*zip(*map(key_children, pair), strict=False)]

    def is_alike(one: Type, other: Type) -> bool:
        has_as_many = isinstance(one, PointerType) or len(one.children) == len(other.children)
        return shape_of(one) == shape_of(other) and has_as_many

    pairs = postorder(zip(theirs, ours, strict=False), parts)
    return len(theirs) == len(ours) and all(starmap(is_alike, pairs))


def _register(struct: StructType, named: ir.Type, fields: list[ir.Type], owner: ir.Context) -> None:
    if named.name not in owner.identified_types:
        owner.scope.register(named.name)
        owner.identified_types[named.name] = named
    if named.elements is None and not struct.is_opaque:
        named.packed = struct.is_packed
        named.set_body(*fields)
