"""The walk that turns types into another library's objects, for ctypes and for debug types.

Records may point at each other, so each is *declared* first, as an empty object that others can
refer to, and *defined* afterwards. A record that gets its body later is defined by the next call.
An object whose type has changed in any other way is discarded, with all that refer to it.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, Generic, NamedTuple, Self, TypeVar

from typestore import c
from typestore.c.types import is_void, signature_of
from typestore.description.type_layout import TypeLayout
from typestore.engine.memos import Cache
from typestore.engine.questions import answers_of, ask, atomically
from typestore.engine.storage import body_of
from typestore.engine.uniquer import on_failure
from typestore.errors import TypeStoreError, UnsupportedTypeError
from typestore.layout.base import Layout, measure
from typestore.layout.lowering import generation_of, is_users, step
from typestore.layout.refusals import Refusal, refuse
from typestore.support.traversal import cycles, postorder
from typestore.types.context import Context
from typestore.types.spelling import own_spelling
from typestore.types.structs import StructType
from typestore.types.types import FunctionType, PointerType, Type

T = TypeVar("T")

# A generic type may make a new one behind a pointer, and so on without end. One call follows
# pointers to only so many types that came from a long line of lowerings.
LONG_LINE = 8
_MOST_FROM_LONG_LINES = 1_000
_EXPORTERS: Cache[object, Any] = Cache()


class Mismatch(Exception):
    """The other library cannot express a type. The text is the reason."""

    error: type[TypeStoreError] = UnsupportedTypeError


class View(NamedTuple):
    """What an exporter knows of a type. A kind with no spelling of its own is seen as its lowering.

    `layout` is None if it has no size, and `signature` is a function's result and parameters.
    """

    type: Type
    layout: TypeLayout | None = None
    is_record: bool = False
    signature: tuple[Type, ...] = ()
    name: str | None = None

    @property
    def is_void(self) -> bool:
        return is_void(self.type)

    @property
    def is_variadic(self) -> bool:
        t = self.type
        return (
            t.is_variadic
            if isinstance(t, FunctionType)
            else isinstance(t, c.Function) and t.variadic
        )

    @property
    def is_union(self) -> bool:
        if self.layout is None:
            return isinstance(self.type, c.Record) and self.type.union
        return self.layout.category == "union"


def require_size(t: Type, layout: Layout) -> None:
    """As `alloc_size`, but to an exporter a kind with no lowering is one that it cannot express."""
    found = measure(t, layout)
    if isinstance(found, Refusal):
        culprit = found.way.steps[-1][0]
        if is_users(culprit) and not isinstance(culprit, c.CType):
            raise UnsupportedTypeError(str(found))
    layout.alloc_size(t)


class Exporter(Generic[T]):
    """The objects of one library for one context and one layout. Get one from `of`."""

    # Whether a record can be a member or an element only once it is defined.
    NEEDS_DEFINED_RECORDS = False

    def __init__(self, context: Context, layout: Layout) -> None:
        self.context, self.layout = context, layout
        self.made: dict[Type, T] = {}
        self.refusals: dict[Type, Refusal] = {}
        self._views = answers_of(context, self)
        self._changed: list[Type] = []
        self._views.dropped = self._changed
        # What each type was made from, and which ones need no more work.
        self._made_from: dict[Type, View] = {}
        self._finished: set[Type] = set()
        self._users: dict[Type, dict[Type, None]] = {}
        self._parts_used: dict[Type, set[Type]] = {}
        self._untyped: set[Type] = set()
        self._queue: list[Type] = []
        self._far_types: set[Type] = set()

    @classmethod
    def of(cls, context: Context, layout: Layout) -> Self:
        known, key = _EXPORTERS.of(context), (cls, layout._key)
        with context._lock:
            exporter: Self = known.get(key) or known.setdefault(key, cls(context, layout))
        return exporter

    def export(self, root: Type) -> T | Refusal:
        return atomically(self.context, self._export, (root,))

    def view(self, t: Type) -> View:
        """The caller holds the context's lock."""
        return self._views.final.get(t) or ask(self._views, t, self._look_at, (t,))

    # A subclass supplies these. `make` and `define` may raise Mismatch.

    def declare(self, view: View) -> T:
        raise NotImplementedError

    def define(self, record: T, view: View) -> None:
        raise NotImplementedError

    def make(self, view: View, parts: Sequence[T]) -> T:
        """For all but records. The parts are a signature, an element, or a pointee if any."""
        raise NotImplementedError

    def update(self, record: T, old: View, new: View) -> bool:
        """Brings a defined record up to date, if that can be done."""
        return False

    def pointee(self, view: View) -> Type | None:
        assert view.layout is not None
        return view.layout.element

    def admit(self, t: Type) -> None:
        """Called before each type is made."""

    def _look_at(self, t: Type) -> View:
        if isinstance(t, FunctionType | c.Function):
            return View(t, signature=signature_of(t))
        found = measure(t, self.layout)
        if isinstance(t, c.CType):  # A record goes by its tag, and a derived type by nothing.
            name = t.name if isinstance(t, c.Record | c.Scalar) else None
        elif (name := own_spelling(t)) is None and is_users(t):
            following = step(t, self.layout)
            if isinstance(following, Type) and not isinstance(found, Refusal):
                return self.view(following)
        if isinstance(found, Refusal) or found.is_scalable:
            return View(t, None, body_of(t) is not None or isinstance(t, StructType), name=name)
        described = self.layout.type_layout(t)
        return View(t, described, described.category in ("struct", "union", "enum"), name=name)

    def _export(self, root: Type) -> T | Refusal:
        self._far_types.clear()
        last_error = None
        self._queue.insert(0, root)
        while self._changed or self._queue:
            has_changed = bool(self._changed)
            t = (self._changed or self._queue).pop()
            is_done = False
            try:
                self._refresh(t) if has_changed else self._finish(t)
                is_done = True
            except Exception as error:  # It may be a type that the root does not reach.
                last_error = error
            finally:
                if not is_done:
                    self._discard(t)
        if root not in self._finished:
            assert last_error is not None
            raise last_error
        return self.refusals.get(root) or self.made[root]

    def _refresh(self, t: Type) -> None:
        old = self._made_from.get(t)
        if old is None or (new := self.view(t)) == old:
            return
        is_same_record = old.is_record and new.is_record and old.is_union == new.is_union
        is_same_record &= new.type is not old.type or new.name == old.name
        if is_same_record and old.layout is None:
            self._finished.discard(t)
            self._queue.append(t)
            self._made_from[t] = new
            for user in [*self._users.get(t, ())]:
                if user in self.refusals:  # Perhaps only because the record was incomplete.
                    self._discard(user)
        elif is_same_record and t in self._finished and self.update(self.made[t], old, new):
            self._made_from[t] = new
        else:
            self._discard(t)

    def _finish(self, root: Type) -> None:
        in_order = [root]
        if not self._finished.issuperset(self._unfinished_needs(root)):
            for group in list(cycles([root], self._unfinished_needs)):
                self._untyped.update([it for it in group if self._is_pointer(it)])
            in_order = list(postorder([root], self._unfinished_needs))
        for t in in_order:
            if t not in self._finished:
                on_failure(self.context, partial(self._discard, t))
                self._build(t, self.view(t))

    def _build(self, t: Type, view: View) -> None:
        parts = self._parts(t)
        self.admit(t)
        for part in parts:
            self._refer(t, part)
        if view.is_record:
            self._declare(t)
        self._made_from[t] = view
        self._finished.add(t)
        refused = [it for it in parts if it in self.refusals]
        try:
            if refused and self.fails_with_a_part(t):
                self._refuse(t, self._through(t, refused[0]))
            elif self._is_alias(t):
                self.made[t] = self.made[view.type]
            elif not view.is_record:
                usable = [it for it in parts if it not in refused or self.view(it).is_record]
                self.made[t] = self.make(view, [self.made[it] for it in usable])
            elif view.layout is not None:
                self.define(self.made[t], view)
        except Mismatch as mismatch:
            self._refuse(t, refuse(t, str(mismatch))._replace(error=mismatch.error))

    def _refer(self, user: Type, part: Type) -> None:
        self._note_use(user, part)
        if part not in self._finished:
            self._declare(part)
            self._queue.append(part)

    def _declare(self, t: Type) -> None:
        way = [t] if self.view(t).type is t else [self.view(t).type, t]
        for it in way:
            if it not in self.made:
                on_failure(self.context, partial(self._discard, it))
                view = self._made_from[it] = self.view(it)
                self.made[it] = self.declare(view) if it is way[0] else self.made[way[0]]
        if len(way) == 2 and self.made[t] is self.made[way[0]]:
            self._note_use(t, way[0])

    def _note_use(self, user: Type, part: Type) -> None:
        self._parts_used.setdefault(user, set()).add(part)
        self._users.setdefault(part, {})[user] = None

    def _is_alias(self, t: Type) -> bool:
        """A type that was declared before it had a lowering keeps its own object."""
        target = self.view(t).type
        return target is not t and (t not in self.made or self.made[t] is self.made.get(target))

    def _is_pointer(self, t: Type) -> bool:
        layout = self.view(t).layout
        return layout is not None and layout.category == "pointer" and not self._is_alias(t)

    def _parts(self, t: Type) -> Sequence[Type]:
        view = self.view(t)
        if self._is_alias(t):
            return (view.type,)
        if view.layout is None:
            return view.signature
        if view.is_record:
            return [it.type for it in view.layout.all_members if not it.is_padding]
        element = self.pointee(view) if self._is_pointer(t) else view.layout.element
        if element is not None and self._is_pointer(t) and generation_of(element) > LONG_LINE:
            if len(self._far_types) < _MOST_FROM_LONG_LINES:
                self._far_types.add(element)
            element = element if element in self._far_types else None
        return () if element is None or t in self._untyped else (element,)

    def _needs(self, t: Type) -> list[Type]:
        """The parts that must be finished first."""
        is_indirect = self._is_pointer(t) or bool(self.view(t).signature)
        needs_all = self._is_alias(t) or (self.NEEDS_DEFINED_RECORDS and not is_indirect)
        return [it for it in self._parts(t) if needs_all or not self.view(it).is_record]

    def _unfinished_needs(self, t: Type) -> list[Type]:
        return [] if t in self._finished else self._needs(t)

    def fails_with_a_part(self, t: Type) -> bool:
        """Only LLVM's typed pointers promise a pointee. Any other can do without."""
        return isinstance(t, PointerType) or not self._is_pointer(t)

    def _through(self, t: Type, part: Type) -> Refusal:
        layout, position = self.view(t).layout, self._parts(t).index(part)
        if not is_users(t):
            return self.refusals[part].within(t, position)
        names = [it.name for it in layout.all_members if it.type is part] if layout else []
        return self.refusals[part].within(t, f"member {names[0]!r:.80}" if any(names[:1]) else None)

    def _refuse(self, t: Type, refusal: Refusal) -> None:
        """Those that were built on its declaration are refused with it."""
        self.refusals[t] = refusal
        for part in (reached := [t]):
            for user in self._users.get(part, ()):
                is_open = user in self._finished and user not in self.refusals
                if is_open and self.fails_with_a_part(user):
                    self.refusals[user] = self._through(user, part)
                    reached.append(user)

    def _discard(self, root: Type) -> None:
        pending = [root]
        while pending:
            t = pending.pop()
            self._finished.discard(t)
            self._untyped.discard(t)
            for table in (self.made, self.refusals, self._made_from):
                table.pop(t, None)
            pending += self._users.pop(t, ())
            for part in self._parts_used.pop(t, ()):
                self._users.get(part, {}).pop(t, None)
