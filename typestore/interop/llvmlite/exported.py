"""Which types an llvmlite context has got, and which of its structs have changed since.

llvmlite has a global context, which must not keep ours alive. So it holds only the `id` of each
type and a stamp. Our context drops a struct's stamp when its fields change. The types that refer
to the struct keep theirs, or to define and export a linked chain would be quadratic.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from llvmlite import ir

from typestore.engine.questions import answers_of, ask
from typestore.layout.llvm_form import LlvmForms
from typestore.support.traversal import breadth_first, postorder
from typestore.types.context import Context
from typestore.types.types import Type


@dataclass
class _Record:
    """For one llvmlite context, one of ours and one target. Each int but the first is an `id`."""

    drops_seen: int
    types: dict[int, ir.Type] = field(default_factory=dict)
    stamps: dict[int, object] = field(default_factory=dict)
    users: dict[int, set[int]] = field(default_factory=dict)
    changed: set[int] = field(default_factory=set)


class Exported:
    """Contains the types whose own llvmlite object is up to date. Use it within `atomically`."""

    def __init__(self, context: Context, llvmlite_context: ir.Context, forms: LlvmForms) -> None:
        self._forms = forms
        self._stamps = answers_of(context, (Exported, forms.job))
        drops = self._stamps.dropped = self._stamps.dropped or []
        by_context: WeakKeyDictionary[Context, dict[Hashable, _Record]]
        by_context = vars(llvmlite_context).setdefault("_typestore_types", WeakKeyDictionary())
        self._records = by_context.setdefault(context, {})
        if forms.job not in self._records:
            self._records[forms.job] = _Record(len(drops))
        record = self._record = self._records[forms.job]
        if record.drops_seen < len(drops):
            record.changed.update(record.stamps.keys() & drops[record.drops_seen :])
            record.drops_seen = len(drops)

    def __contains__(self, node: Type) -> bool:
        stamp = self._record.stamps.get(id(node))
        return stamp is not None and stamp is self._stamps.get(id(node))

    def __getitem__(self, node: Type) -> ir.Type:
        return self._record.types[id(node)]

    def has_had(self, node: Type) -> bool:
        """Whether it was ever exported, for any target."""
        return any(id(node) in it.types for it in self._records.values())

    def changed_under(self, root: Type) -> list[Type]:
        """The changed structs that a walk from the root could miss, since it stops at known types.

        One search goes down from the root and one up from those structs, a step each in turn. If
        the first does not find them all, their users are forgotten, so no walk stops short of them.
        """
        record, found = self._record, []
        if not record.changed:
            return []
        below = breadth_first([root], self._forms.children)
        for node, _ in zip(below, breadth_first(record.changed, self._users), strict=False):
            if id(node) in record.changed:
                found.append(node)
                if len(found) == len(record.changed):
                    return found
        for key in postorder(record.changed, self._users):
            record.stamps.pop(key, None)
        record.changed.clear()
        return []

    def update(self, made: dict[Type, ir.Type]) -> None:
        record, stamps = self._record, self._stamps
        for node, theirs in made.items():
            record.types[id(node)] = theirs
            for child in self._forms.children(node):
                record.users.setdefault(id(child), set()).add(id(node))
        # All at once, so that an interrupt leaves no type known without its children.
        record.stamps |= {id(it): ask(stamps, id(it), self._new_stamp, (it,)) for it in made}
        record.changed.difference_update(map(id, made))

    def _new_stamp(self, node: Type) -> object:
        """A question of its own, so that it depends on the node's children and on no other body."""
        self._forms.children(node)
        return object()

    def _users(self, key: int) -> Sequence[int]:
        """Those that are forgotten are left out, as their own users are forgotten already."""
        return [*self._record.stamps.keys() & self._record.users.get(key, ())]
