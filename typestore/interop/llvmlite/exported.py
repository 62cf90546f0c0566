"""The objects that an llvmlite context has for our types, and the structs that have changed since.

An LLVM type is made from its parts or its name, so its object never goes out of date. Only a named
struct may have to be completed, and the engine tells which. Neither context keeps the other alive.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any
from weakref import ref

from typestore.engine.memos import Cache
from typestore.engine.questions import answers_of, ask
from typestore.engine.storage import roles_of
from typestore.layout.base import Layout
from typestore.layout.llvm_form import LlvmForms
from typestore.types.context import Context
from typestore.types.types import Type

_CHANGES: Cache[Hashable, Changes] = Cache()
_SHORTEST_LOG = 16


class Changes:
    """In our context, for one target: the exported structs whose fields have changed, in turn."""

    def __init__(self, context: Context, forms: LlvmForms) -> None:
        self._forms = forms
        self._watched = answers_of(context, (Changes, forms.job))
        self._log: list[Type] = []
        self._watched.dropped = self._log
        self._left_out = 0

    def watch(self, struct: Type) -> None:
        ask(self._watched, struct, self._forms.children, (struct,))

    def count(self) -> int:
        return self._left_out + len(self._log)

    def since(self, count: int) -> list[Type] | None:
        """None if they were so many that the first are no longer known."""
        found = self._log[count - self._left_out :] if count >= self._left_out else None
        if len(self._log) > _SHORTEST_LOG + len(self._watched.final) + len(
            self._watched.provisional
        ):
            self._left_out, self._log[:] = self.count(), []
        return found


class Exported:
    """In an llvmlite context, for one context of ours and one target. Use it with the lock."""

    def __init__(self, context: Context, layout: Layout | None) -> None:
        self.forms = LlvmForms(layout)
        known = _CHANGES.of(context)
        if self.forms.job not in known:
            known[self.forms.job] = Changes(context, self.forms)
        self._changes = ref(known[self.forms.job])
        self.changes_seen = self.changes().count()
        self._types: dict[ref[Type], Any] = {}
        self._remove = self._types.pop

    def changes(self) -> Changes:
        changes = self._changes()
        assert changes is not None
        return changes

    def get(self, form: Type) -> Any:
        return self._types.get(ref(form))

    def add(self, made: dict[Type, Any]) -> None:
        """All at once, so that an interrupt leaves no type known without its parts."""
        self._types.update({ref(form, self._remove): theirs for form, theirs in made.items()})

    def changed_structs(self) -> list[Type]:
        changed = self.changes().since(self.changes_seen)
        if changed is None:
            self.start_again()
        return [
            it for it in dict.fromkeys(changed or ()) if roles_of(it) and ref(it) in self._types
        ]

    def start_again(self) -> None:
        """Each later call then walks all that its type reaches, once."""
        self._types.clear()


def exported_to(llvmlite_context: Any, context: Context, layout: Layout | None) -> Exported:
    by_context = vars(llvmlite_context).get("_typestore_types")
    if by_context is None:
        by_context = vars(llvmlite_context).setdefault("_typestore_types", {})
    by_target = by_context.get(ref(context))
    if by_target is None:
        by_target = by_context[ref(context, by_context.pop)] = {}
    key = None if layout is None else layout._key
    exported: Exported | None = by_target.get(key)
    if exported is None:
        exported = by_target[key] = Exported(context, layout)
    return exported
