"""Types as the writers see them: each user's type replaced by an LLVM type with its layout.

An identified struct cannot be rebuilt without a new name, so it stays, and `children` gives the
forms of its fields.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

from typestore.description.type_layout import TypeLayout
from typestore.engine.questions import answers_about, answers_of, ask, atomically
from typestore.engine.states import BY_CONTENT, BY_NAME
from typestore.engine.storage import key_children, keying_of, roles_of
from typestore.engine.uniquer import has_user_kinds
from typestore.errors import UnsupportedTypeError
from typestore.layout.base import Layout, require_layout
from typestore.layout.explicit_form import explicit_form, typed_members
from typestore.layout.lowering import is_users, lowered
from typestore.layout.refusals import HOLDS_ITSELF, Refusal, refuse
from typestore.support.arguments import require
from typestore.support.traversal import cycles, postorder
from typestore.types.checks import check_held
from typestore.types.containment import describe_cycle, to_blame
from typestore.types.copying import with_children
from typestore.types.roles import POINTEE
from typestore.types.structs import StructType
from typestore.types.types import PointerType, Type


class LlvmForms:
    """The forms for one target, or for none. A type that has no form is an UnsupportedTypeError.

    A writer that leaves pointees out says so, and then nothing behind a pointer is lowered.
    """

    def __init__(self, layout: Layout | None = None, needs_pointees: bool = True) -> None:
        if layout is not None:
            require_layout(layout)
        self._layout, self._needs_pointees = layout, needs_pointees
        self.job = (LlvmForms, None if layout is None else layout._key, needs_pointees)

    def of(self, t: Type) -> Type:
        check_held(t)
        return _accept(self._find(t))

    def struct(self, t: object) -> StructType:
        """The form of an argument that must be a struct, or be lowered to one."""
        form = self.of(t) if isinstance(t, Type) else t
        require(form, StructType, "the struct")
        return cast(StructType, form)

    def children(self, form: Type) -> tuple[Type, ...]:
        if keying_of(form) == BY_CONTENT or not has_user_kinds(form.context):
            return form.children
        return ask(answers_about(form, (self.job, "fields")), form, self._fields, (form,))

    def contained(self, form: Type) -> tuple[Type, ...]:
        """As `children`, without a pointee."""
        return () if isinstance(form, PointerType) else self.children(form)

    def refuse_self_holders(self, forms: Sequence[Type]) -> None:
        """Raises if one of these is, or holds, a struct that holds itself."""
        if forms:
            atomically(forms[0].context, self._refuse_self_holders, (forms,))

    def _refuse_self_holders(self, forms: Sequence[Type]) -> None:
        sound = answers_of(forms[0].context, (self.job, "holds no cycle"))
        met: dict[Type, bool] = {}

        def unsearched(form: Type) -> Sequence[Type]:
            if form in sound:
                return ()
            met[form] = True
            return self.contained(form)

        for group in cycles(forms, unsearched):
            raise UnsupportedTypeError(describe_cycle(to_blame(group), group, self.contained))
        sound.keep(met)

    def _fields(self, struct: Type) -> tuple[Type, ...]:
        return tuple([_accept(self._find(it), struct, at) for at, it in enumerate(struct.children)])

    def _find(self, t: Type) -> Type | Refusal:
        if keying_of(t) == BY_NAME or not has_user_kinds(t.context):
            return t
        return atomically(t.context, self._find_all, (t,))

    def _find_all(self, root: Type) -> Type | Refusal:
        known = answers_about(root, self.job)
        if root in known:
            return cast("Type | Refusal", known.get(root))
        forms: dict[Type, Type | Refusal] = {}
        parts: dict[Type, Sequence[Type]] = {}

        def unknown_parts(t: Type) -> Sequence[Type]:
            if t in forms or t in known:
                return ()
            if t not in parts:
                parts[t] = self._parts(t)
            return parts[t]

        # With no struct's name to refer back by, a cycle is cut at its pointers.
        for group in list(cycles([root], unknown_parts)):
            forms |= {it: _untyped(it) for it in group if isinstance(it, PointerType)}
        for group in list(cycles(list(parts), unknown_parts)):
            forms |= {it: refuse(it, HOLDS_ITSELF) for it in group}
        for t in postorder(list(parts), unknown_parts):
            if t not in forms and t in parts:
                forms[t] = self._from_parts(t, [forms.get(it) or known.get(it) for it in parts[t]])
        known.keep(forms)
        return forms[root]

    def _parts(self, t: Type) -> Sequence[Type]:
        if not is_users(t):
            return key_children(t) if self._needs_pointees or not isinstance(t, PointerType) else ()
        found = lowered(t, self._layout)
        if not isinstance(found, TypeLayout):
            return () if isinstance(found, Refusal) else (found,)
        assert self._layout is not None
        if found.llvm_type is not None:
            return (found.llvm_type,)
        return [it.type for it in typed_members(found, self._layout)]

    def _from_parts(self, t: Type, found: list[Type | Refusal]) -> Type | Refusal:
        parts = [it for it in found if isinstance(it, Type)]
        if isinstance(t, PointerType) and not (parts and roles_of(parts[0]) & POINTEE):
            return _untyped(t)
        for position, part in enumerate(found):
            if isinstance(part, Refusal):
                return part.within(t, position)
        if not is_users(t):
            # With no parts it is a leaf or a named struct, and stays as it is.
            return cast(Type, with_children(t.context, t, parts, None)) if parts else t
        held_as = lowered(t, self._layout)
        if isinstance(held_as, TypeLayout) and held_as.llvm_type is None:
            assert self._layout is not None
            form = explicit_form(t.context, held_as, parts, self._layout)
            return form or refuse(t, f"has a layout that no LLVM type has under {self._layout!r}")
        return held_as if isinstance(held_as, Refusal) else parts[0]


def _accept(found: Type | Refusal, outer: Type | None = None, position: int = 0) -> Type:
    if isinstance(found, Refusal):
        raise UnsupportedTypeError(str(found if outer is None else found.within(outer, position)))
    return found


def _untyped(pointer: PointerType) -> Type:
    return pointer.context.pointer(address_space=pointer.address_space)
