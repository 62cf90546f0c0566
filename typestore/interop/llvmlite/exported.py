"""The objects that an llvmlite context has for our types, and the structs that have changed since.

An LLVM type is made from its parts or its name, so its object never goes out of date. Only a named
struct may have to be completed, and the engine tells which. Neither context keeps the other alive.
"""

from __future__ import annotations

from collections.abc import Hashable
from functools import partial
from itertools import islice
from typing import Any, cast
from weakref import ref

from llvmlite import ir

from typestore.engine.locking import CountingLock
from typestore.engine.memos import Cache
from typestore.engine.questions import answers_about, answers_of, ask, atomically
from typestore.engine.states import BY_NAME
from typestore.engine.storage import keying_of, roles_of
from typestore.engine.uniquer import lock_of
from typestore.interop.llvmlite.making import named_type, register, unnamed_type
from typestore.layout.base import Layout, require_layout
from typestore.layout.llvm_form import LlvmForms
from typestore.support.arguments import require
from typestore.support.identity import id_of
from typestore.support.traversal import breadth_first
from typestore.types.context import Context
from typestore.types.spelling import Speller
from typestore.types.structs import StructType
from typestore.types.types import Type

_CHANGES: Cache[Hashable, Changes] = Cache()
_SHORTEST_LOG = 16
_LONGEST_SEARCH = 24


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

    def is_in_a_transaction(self) -> bool:
        return self._watched.context._transaction is not None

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
        self._forms = LlvmForms(layout)
        known = _CHANGES.of(context)
        changes = known.get(self._forms.job)
        if changes is None:
            changes = known[self._forms.job] = Changes(context, self._forms)
        self._changes: Any = ref(changes)
        self._changes_seen = changes.count()
        # By `id`. A type that a failed transaction may yet drop takes its entry with it.
        self._types: dict[int, Any] = {}
        self._guards: dict[int, ref[Type]] = {}
        # The structs that have changed, and have not been completed.
        self._waiting: dict[int, ref[Type]] = {}

    def of(self, t: Type, owner: Any) -> Any:
        form, changes = self._forms.of(t), self._changes()
        if changes.count() != self._changes_seen:
            self._note_changes(changes)
        changed = self._changed_under(form, owner) if self._waiting else ()
        found = self._types.get(id_of(form))
        if found is None or changed:
            made = self.convert([*changed] if found is not None else [form, *changed], owner)
            found = made.get(form, found)
            for struct in changed:
                del self._waiting[id_of(struct)]
        return found

    def _note_changes(self, changes: Changes) -> None:
        count, changed = changes.count(), changes.since(self._changes_seen)
        if changed is None:
            self._start_again()
        else:
            self._waiting.update({id_of(it): ref(it) for it in changed if id_of(it) in self._types})
        self._changes_seen = count

    def _changed_under(self, root: Type, owner: Any) -> list[Type]:
        """The changed structs that the root reaches. To search a large graph at each call would
        take quadratic time, so for such a root all of them are completed, and none is left."""
        reached = list(islice(breadth_first([root], self._forms.children), _LONGEST_SEARCH))
        if len(reached) < _LONGEST_SEARCH:
            return [it for it in reached if self._waiting.get(id_of(it)) == ref(it)]
        waiting = [it() for it in self._waiting.values()]
        try:
            self.convert([it for it in waiting if it is not None and roles_of(it)], owner)
            self._waiting.clear()
        except Exception:  # It is raised again for just the types that reach that struct.
            self._start_again()
        return []

    def _start_again(self) -> None:
        self._types.clear()
        self._waiting.clear()

    def convert(self, roots: list[Type], owner: Any) -> dict[Type, Any]:
        """Makes an object for each root, and for each type that they reach and that has none."""
        made: dict[Type, Any] = {}
        fields: dict[Any, list[Any]] = {}
        speller, pending, changes = None, roots[::-1], self._changes()
        while pending:
            node = pending[-1]
            is_named = keying_of(node) == BY_NAME
            if node in (fields if is_named else made):
                pending.pop()
                continue
            if is_named and node not in made:  # Before its fields, which may point back at it.
                made[node] = named_type(cast(StructType, node), owner, roots[0], self._forms)
            parts, missing = [], []
            for child in self._forms.children(node) if is_named else node._children:
                part = self._types.get(id_of(child))
                if part is None:
                    part = made.get(child)
                if part is None:
                    missing.append(child)
                parts.append(part)
            if missing:
                pending += missing[::-1]
            elif is_named:
                fields[node] = parts
            elif isinstance(node, StructType):
                made[node] = ir.LiteralStructType(parts, bool(node._flag))
            else:
                speller = speller or Speller(opaque_pointers=True)
                made[node] = unnamed_type(node, tuple(parts), speller)
        if fields:
            register(fields, made, owner, self._forms)
            for struct in fields:
                changes.watch(struct)
        by_id: dict[int, Any] = {}
        may_be_dropped = changes.is_in_a_transaction()
        for form, theirs in made.items():
            by_id[id_of(form)] = theirs
            if may_be_dropped:
                self._guards[id_of(form)] = ref(form, partial(self._types.pop, id_of(form)))
        # All at once, so that an interrupt leaves no type known without its parts.
        self._types.update(by_id)
        return made


def export(t: Type, owner: Any, layout: Layout | None) -> Any:
    if not (isinstance(t, Type) and isinstance(owner, ir.Context)):
        require(t, Type, "the type")
        require(owner, ir.Context, "the llvmlite context")
    if layout is not None and not isinstance(layout, Layout):
        require_layout(layout)
    lock = lock_of(t._context)
    if isinstance(lock, CountingLock):  # As in `engine/transaction.py`.
        counting = lock
        counting.acquire()
        try:
            return _export(t, owner, layout)
        finally:
            counting.release()
    with lock:
        return _export(t, owner, layout)


def _export(t: Type, owner: Any, layout: Layout | None) -> Any:
    exported = _exported_to(owner, t._context, layout)
    # All that it holds has then been lowered, so a failure would leave nothing to undo.
    if layout is not None and t in answers_about(t, layout._key).final:
        return exported.of(t, owner)
    return atomically(t._context, exported.of, (t, owner))


def _exported_to(owner: Any, context: Context, layout: Layout | None) -> Exported:
    by_context = getattr(owner, "_typestore_types", None)
    if by_context is None:
        by_context = vars(owner).setdefault("_typestore_types", {})
    by_target = by_context.get(ref(context))
    if by_target is None:
        by_target = by_context[ref(context, by_context.pop)] = {}
    key = None if layout is None else layout._key
    exported: Exported | None = by_target.get(key)
    if exported is None:
        exported = by_target[key] = Exported(context, layout)
    return exported
