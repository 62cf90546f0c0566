"""Makes the llvmlite type for a type, and registers its structs in an llvmlite context."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

from llvmlite import ir

from typestore.engine.questions import answers_of, atomically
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
from typestore.layout.base import Layout
from typestore.layout.llvm_form import LlvmForms
from typestore.support.arguments import require
from typestore.support.traversal import children_of, postorder, postorder_outside
from typestore.types.context import Context
from typestore.types.copying import with_children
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
    exported = _Exported(t.context, llvmlite_context, forms)
    if t in exported:
        return exported[t]
    reached = list(postorder([t], lambda node: () if node in exported else forms.children(node)))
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


class _Exported:
    """The types that one llvmlite context has got, and that have not changed since.

    llvmlite has a global context, which must not keep ours alive. So it holds the `id` of each
    type and a stamp. Our context drops a type's stamp when a new body makes it out of date.
    """

    def __init__(self, context: Context, llvmlite_context: ir.Context, forms: LlvmForms) -> None:
        by_context: WeakKeyDictionary[Context, dict[int, tuple[object, ir.Type]]]
        by_context = vars(llvmlite_context).setdefault("_typestore_types", WeakKeyDictionary())
        self._stamps = answers_of(context, (_Exported, forms.job))
        self._types = by_context.setdefault(context, {})

    def __contains__(self, node: Type) -> bool:
        return id(node) in self._types and self._types[id(node)][0] is self._stamps.get(node)

    def has_had(self, node: Type) -> bool:
        return id(node) in self._types

    def __getitem__(self, node: Type) -> ir.Type:
        return self._types[id(node)][1]

    def update(self, made: dict[Type, ir.Type]) -> None:
        stamp = object()
        self._stamps.keep({node: stamp for node in made if node not in self._stamps})
        self._types.update({id(it): (self._stamps.get(it, stamp), made[it]) for it in made})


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
    fields: dict[StructType, list[ir.Type]], made: dict[Type, ir.Type], exported: _Exported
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
    untyped: dict[Type, Type] = {}
    for struct in contested:
        theirs, packed = importer.convert(made[struct].elements), made[struct].packed
        ours = importer.convert(fields[struct])
        if exported.has_had(struct):  # A pointee may have got its lowering since.
            theirs, ours = _without_pointees(theirs, untyped), _without_pointees(ours, untyped)
        if struct.is_opaque or (theirs, packed) != (ours, struct.is_packed):
            body = "opaque" if struct.is_opaque else brief_body(struct.body, struct.is_packed)
            raise RedefinitionError(
                f"{brief(struct)} is {body}, but {brief_body(theirs, packed)} in the llvmlite "
                "context; rename one, or use another ir.Context()"
            )


def _without_pointees(types: Sequence[Type], known: dict[Type, Type]) -> list[Type]:
    for t in postorder(types, lambda it: () if it in known else it.children):
        if isinstance(t, PointerType):
            known[t] = t.context.pointer(address_space=t.address_space)
        elif t not in known:
            parts = [known[it] for it in key_children(t)]
            known[t] = t if is_identified(t) else with_children(t.context, t, parts, None)
    return [known[t] for t in types]


def _register(struct: StructType, named: ir.Type, fields: list[ir.Type], owner: ir.Context) -> None:
    if named.name not in owner.identified_types:
        owner.scope.register(named.name)
        owner.identified_types[named.name] = named
    if named.elements is None and not struct.is_opaque:
        named.packed = struct.is_packed
        named.set_body(*fields)
