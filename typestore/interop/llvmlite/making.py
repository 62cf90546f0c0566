"""Makes llvmlite's object for one LLVM type, and registers named structs in its context."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import starmap
from weakref import ref

from llvmlite import ir

from typestore.engine.states import StructState
from typestore.engine.storage import key_children, shape_of
from typestore.errors import RedefinitionError, UnsupportedTypeError
from typestore.interop.llvmlite.importing import LEAVES, Importer
from typestore.interop.llvmlite.missing import (
    OtherFloatType,
    OtherType,
    ScalableVectorType,
    pointer_to,
    printed_as,
)
from typestore.layout.llvm_form import LlvmForms
from typestore.support.traversal import cycles, postorder
from typestore.types.context import Context
from typestore.types.paths import path_to
from typestore.types.spelling import Speller, brief, brief_body, number_of, spell_name
from typestore.types.structs import StructType, is_identified
from typestore.types.types import FunctionType, PointerType, Type

_LEAF_CLASSES = {shape: leaf for leaf, shape in LEAVES.items()}


def unnamed_type(node: Type, children: tuple[ir.Type, ...], speller: Speller) -> ir.Type:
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


def named_type(struct: StructType, owner: ir.Context, root: Type, forms: LlvmForms) -> ir.Type:
    name = struct.name or ""
    if name in owner.identified_types:
        return owner.identified_types[name]
    if not name or ("\0" in name and number_of(name) is None):
        path = path_to([root], struct, forms.children)
        raise UnsupportedTypeError(f"{path} has a name that llvmlite cannot hold; rename it")
    named = ir.IdentifiedStructType(owner, name)
    return named if name.isprintable() else printed_as(named, spell_name(name))


def register(
    fields: dict[StructType, list[ir.Type]],
    made: dict[Type, ir.Type],
    owner: ir.Context,
    forms: LlvmForms,
) -> None:
    """All of them or none. `made` has each type that the llvmlite context is about to get."""
    # A type that it had before holds a new one only through a struct that has changed.
    has_changed = any(made[it].name in owner.identified_types for it in fields)
    structs: list[Type] = [*fields]
    if has_changed or any(cycles(structs, lambda it: forms.contained(it) if it in made else ())):
        forms.refuse_self_holders(structs)
    _refuse_clashes(fields, made)
    for struct, theirs in fields.items():
        _register(struct, made[struct], theirs, owner)


def _refuse_clashes(fields: dict[StructType, list[ir.Type]], made: dict[Type, ir.Type]) -> None:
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
        is_ours = getattr(made[struct], "_typestore_struct", None) == ref(struct)
        is_same = theirs == ours or (is_ours and _agree(theirs, ours))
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
    named._typestore_struct = ref(struct)
