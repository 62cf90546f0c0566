"""Types as the writers and converters see them: each user's type replaced by its lowering.

An identified struct cannot be rebuilt without a new name, so it stays, and `llvm_children` gives
the form of its fields. A user's type that has no form stays too, and the writer that meets it
refuses it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, cast

from typestore.engine.memos import Memo
from typestore.engine.registry import rebuild
from typestore.engine.states import BY_CONTENT, BY_FIELDS, BY_NAME
from typestore.engine.uniquer import has_user_kinds
from typestore.errors import UnsupportedTypeError
from typestore.support.arguments import require
from typestore.support.traversal import cycles, postorder
from typestore.types.containment import describe_cycle, to_blame
from typestore.types.paths import path_to
from typestore.types.roles import POINTEE
from typestore.types.sizedness import explain, sized_parts
from typestore.types.structs import StructType
from typestore.types.types import PointerType, Type

_FORMS: Memo[Type, Type] = Memo("LLVM form")


def llvm_form(root: Type) -> Type:
    context = root._context
    if root._keying == BY_NAME or not has_user_kinds(context):
        return root
    with context._lock:
        known = _FORMS.of(context)
        if root in known:
            return known[root]
        forms: dict[Type, Type] = {}
        parts: dict[Type, tuple[Type, ...]] = {}

        def unknown_parts(node: Type) -> Sequence[Type]:
            if node in known:
                forms[node] = known[node]
                return ()
            if node not in parts:
                parts[node] = _parts(node)
            return () if node in forms else parts[node]

        # With no struct's name to refer back by, a cycle is cut at its pointers.
        for group in list(cycles([root], unknown_parts)):
            for node in group:
                if isinstance(node, PointerType):
                    forms[node] = context.pointer(address_space=node.address_space)
        for group in cycles(list(parts), unknown_parts):
            raise UnsupportedTypeError(describe_cycle(to_blame(group), group, unknown_parts))
        for node in postorder(list(parts), unknown_parts):
            if node not in forms:
                forms[node] = _with_parts(node, tuple([forms[part] for part in parts[node]]))
        _FORMS.keep(context, forms, lambda node: parts.get(node, ()))
        return forms[root]


def llvm_children(node: Type) -> tuple[Type, ...]:
    """The children of a type that is in its LLVM form, in theirs."""
    if node._keying == BY_CONTENT:
        return node._children
    if node._keying == BY_FIELDS:
        return ()
    return tuple(map(llvm_form, node.children)) if has_user_kinds(node._context) else node.children


def llvm_struct(t: Any) -> StructType:
    """The form of an argument that must be a struct, or be lowered to one."""
    form: Any = llvm_form(t) if isinstance(t, Type) else t
    if isinstance(form, Type):
        require_lowering([form], [form], lambda node: ())
    require(form, StructType, "the struct")
    return cast(StructType, form)


def has_no_llvm_form(node: Type) -> bool:
    """For a type that `llvm_form` or `llvm_children` gave."""
    return node._keying == BY_FIELDS


def llvm_contained(node: Type) -> tuple[Type, ...]:
    """As `llvm_children`, without a pointee."""
    return () if isinstance(node, PointerType) else llvm_children(node)


def form_depends_on(node: Type) -> tuple[Type, ...]:
    """For the memo of a converter: the types whose bodies can change what this one becomes."""
    if node._keying == BY_NAME and has_user_kinds(node._context):
        return (*node.children, *llvm_children(node))
    return node.children


def require_lowering(
    roots: Sequence[Type],
    starts: Sequence[Type],
    successors: Callable[[Type], Sequence[Type]] = llvm_children,
) -> None:
    """Raises if a walk from `starts` meets a type with no form. The path begins at a root."""
    if starts and has_user_kinds(starts[0]._context):
        for node in filter(has_no_llvm_form, postorder(starts, successors)):
            reason = explain(node).removeprefix(path_to([node], node, llvm_children))
            raise UnsupportedTypeError(path_to(roots, node, llvm_children) + reason)


def _parts(node: Type) -> tuple[Any, ...]:
    return sized_parts(node) if node._keying == BY_FIELDS else node._key_children()


def _with_parts(node: Type, parts: tuple[Type, ...]) -> Any:
    if node._keying == BY_FIELDS:
        return parts[0] if parts else node
    if parts == node._key_children():
        return node
    if isinstance(node, PointerType) and not parts[0]._roles & POINTEE:
        parts = ()
    return rebuild(node._context, node._shape(), parts)
