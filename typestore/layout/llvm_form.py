"""Types as the writers see them: each user's type replaced by an LLVM type with its layout.

An identified struct cannot be rebuilt without a new name, so it stays, and `children` gives the
forms of its fields.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

from typestore.description.type_layout import SCALARS, TypeLayout
from typestore.engine.locking import is_held
from typestore.engine.questions import Answers, answers_about, answers_of, ask, atomically
from typestore.engine.states import BY_CONTENT, BY_NAME
from typestore.engine.storage import key_children, keying_of, roles_of
from typestore.engine.uniquer import has_user_kinds, lock_of
from typestore.errors import UnsupportedTypeError
from typestore.layout.base import Layout, require_layout
from typestore.layout.data_layout import DataLayout
from typestore.layout.explicit_form import explicit_form, realigned, typed_parts
from typestore.layout.lowering import is_users, lowered
from typestore.layout.measurer import is_final
from typestore.layout.measures import Measure
from typestore.layout.measuring import RULES
from typestore.layout.refusals import HOLDS_ITSELF, Refusal, refuse
from typestore.layout.shared_pointers import Clash
from typestore.support.arguments import require
from typestore.support.traversal import cycles, postorder
from typestore.types.checks import check_held
from typestore.types.containment import describe_cycle, to_blame
from typestore.types.context import literal_of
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
        form = _accept(self._find(t))
        if isinstance(form, StructType) and self._layout is not None and is_users(t):
            return self._without_wrapper(t, form, self._layout)
        return form

    def _without_wrapper(self, t: Type, form: Type, layout: Layout) -> Type:
        """A scalar is wrapped for its alignment only as a part of something else."""
        found = answers_about(t, layout._key).final.get(t)
        if not isinstance(found, Measure) or not found.is_from_layout:
            return form
        given = layout.type_layout(t)
        held = given.llvm_type if given.category in SCALARS else None
        return form if held is None else self.of(held)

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
        context = t._context
        if keying_of(t) == BY_NAME or not has_user_kinds(context):
            return t
        known = answers_about(t, self.job)
        if is_held(lock_of(context)):
            found = self._find_final(t, known)
        else:
            with lock_of(context):
                found = self._find_final(t, known)
        return atomically(context, self._find_all, (t,)) if found is None else found

    def _find_final(self, root: Type, known: Answers) -> Type | None:
        """The usual case: plain structs and arrays, of types whose forms are final. It needs no
        question, and cannot meet a cycle, since each of those is part of the key of the last."""
        forms, pending = known.final, [root]
        while pending:
            node = pending[-1]
            found = forms.get(node)
            if found is None:
                parts = self._plain_parts(node)
                if parts is None:
                    return None
                held, waiting = [], len(pending)
                for part in parts:
                    form = forms.get(part)
                    if form is None:
                        pending.append(part)
                    elif type(form) is Refusal:
                        return None
                    else:
                        held.append(form)
                if len(pending) > waiting:
                    continue
                if is_users(node):
                    found = literal_of(node._context, held, False)
                else:
                    found = with_children(node.context, node, held, None) if held else node
                known.settle(node, found)
            elif type(found) is Refusal:
                return None
            pending.pop()
        final: Type | None = found
        return final

    def _plain_parts(self, t: Type) -> tuple[Type, ...] | None:
        """None unless its form is itself, with the form of each part in that part's place."""
        if not is_users(t):
            is_typed = isinstance(t, PointerType) and t._children
            return None if is_typed else key_children(t)
        rule = RULES.get(type(t))
        if rule is None or not isinstance(self._layout, DataLayout):
            return None
        fields = rule.fields(t)
        return fields if fields is not None and is_final(t, self._layout) else None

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
                forms[t] = self._from_parts(
                    t, [forms[it] if it in forms else known.get(it) for it in parts[t]]
                )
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
        try:
            return [it for _, it in typed_parts(t, found, self._layout)]
        except Clash:
            return ()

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
        if not isinstance(held_as, TypeLayout):
            return held_as if isinstance(held_as, Refusal) else parts[0]
        layout = self._layout
        assert layout is not None
        if held_as.llvm_type is None:
            try:
                form = explicit_form(t, held_as, parts, layout)
            except Clash as clash:
                return refuse(t, str(clash))
        elif held_as.category in SCALARS and layout.abi_align(parts[0]) != layout.abi_align(t):
            form = realigned(parts[0], held_as, layout)
        else:
            form = parts[0]
        if form is None:
            return refuse(t, f"has a layout that no LLVM type has under {layout!r}")
        return form


def _accept(found: Type | Refusal, outer: Type | None = None, position: int = 0) -> Type:
    if isinstance(found, Refusal):
        raise UnsupportedTypeError(str(found if outer is None else found.within(outer, position)))
    return found


def _untyped(pointer: PointerType) -> Type:
    return pointer.context.pointer(address_space=pointer.address_space)
