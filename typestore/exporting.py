"""The walk that turns types into another library's objects, for ctypes and for debug types.

Records may point at each other, so each is *declared* first, as an empty object that others can
refer to, and *defined* afterwards. A record that gets its body later is defined by the next call.
An object whose type has changed in any other way is discarded, with all that refer to it.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Generic, NamedTuple, Self, TypeVar

from typestore.description.naming import Naming, naming_of
from typestore.description.type_layout import TypeLayout
from typestore.engine.memos import Cache
from typestore.engine.products import Products
from typestore.engine.questions import answers_of, ask, atomically
from typestore.engine.storage import body_of
from typestore.errors import LimitError, TypeStoreError, UnsupportedTypeError
from typestore.layout.base import Layout
from typestore.layout.growing import Growth
from typestore.layout.lowering import generation_of, is_users, step
from typestore.layout.measurer import measure
from typestore.layout.refusals import Refusal, refuse
from typestore.support.traversal import cycles, postorder
from typestore.types.context import Context
from typestore.types.types import PointerType, Type

T = TypeVar("T")

_EXPORTERS: Cache[object, Any] = Cache()


class Mismatch(Exception):
    """The other library cannot express a type. The text is the reason."""

    error: type[TypeStoreError] = UnsupportedTypeError


class View(NamedTuple):
    """What an exporter knows of a type. A kind with no name of its own is seen as its lowering.

    `layout` is None if it has no size.
    """

    type: Type
    naming: Naming
    layout: TypeLayout | None = None
    is_record: bool = False

    @property
    def name(self) -> str | None:
        return self.naming.name

    @property
    def signature(self) -> tuple[Type, ...]:
        return self.naming.signature

    @property
    def is_void(self) -> bool:
        return self.naming.is_void

    @property
    def is_variadic(self) -> bool:
        return self.naming.is_variadic

    @property
    def is_union(self) -> bool:
        return (self.layout.category if self.layout else self.naming.keyword) == "union"


def require_size(t: Type, layout: Layout) -> None:
    """As `alloc_size`, but to an exporter a kind with no lowering is one that it cannot express."""
    found = measure(t, layout)
    if isinstance(found, Refusal):
        culprit = found.way.steps[-1][0]
        if is_users(culprit) and not hasattr(culprit, "__naming__"):
            raise UnsupportedTypeError(str(found))
    layout.alloc_size(t)


class Exporter(Generic[T]):
    """The objects of one library for one context and one layout. Get one from `of`."""

    # Whether a record can be a member or an element only once it is defined.
    NEEDS_DEFINED_RECORDS = False

    def __init__(self, context: Context, layout: Layout) -> None:
        self.context, self.layout = context, layout
        self._products = products = Products(context)
        self._finished: dict[Type, bool] = products.table()
        self.made: dict[Type, T] = products.table()
        self.refusals: dict[Type, Refusal] = products.table()
        self._made_from: dict[Type, View] = products.table()
        # The pointers that do without their pointee.
        self._untyped: dict[Type, bool] = products.table()
        self._views = answers_of(context, self)
        self._changed: list[Type] = []
        self._views.dropped = self._changed
        self._queue: list[Type] = []
        self.growth = Growth()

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
        return self._views.final.get(t) or ask(self._views, t, self.look_at, (t,))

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

    def wrapped(self, view: View) -> Type | None:
        """The one part of a type that the library builds on another, and not from its layout."""
        return None

    def is_record(self, naming: Naming, found: TypeLayout) -> bool:
        return found.category in ("struct", "union", "enum")

    def admit(self, t: Type) -> None:
        """Called before each type is made."""

    def look_at(self, t: Type) -> View:
        naming = naming_of(t)
        found = measure(t, self.layout)  # A function too, whose kind may refuse the target.
        if naming.signature:
            return View(t, naming)
        if isinstance(found, Refusal) or found.is_scalable:
            return View(t, naming, None, body_of(t) is not None)
        if naming.name is None and is_users(t):
            following = step(t, self.layout)
            if isinstance(following, Type):
                return self.view(following)
        described = self.layout.type_layout(t)
        return View(t, naming, described, self.is_record(naming, described))

    def _export(self, root: Type) -> T | Refusal:
        self.growth = Growth(root)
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
                    self._products.discard(t)
        self.growth = Growth()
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
            self._products.change(t)
            self._finished.pop(t, None)
            self._queue.append(t)
            self._made_from[t] = new
            for user in self._products.users(t):
                if user in self.refusals:  # Perhaps only because the record was incomplete.
                    self._products.discard(user)
        elif is_same_record and t in self._finished and self.update(self.made[t], old, new):
            self._made_from[t] = new
        else:
            self._products.discard(t)

    def _finish(self, root: Type) -> None:
        if root in self._finished:
            return
        in_order = [root]
        if not all(map(self._finished.__contains__, self._parts(root))):
            for group in list(cycles([root], self._unfinished_needs)):
                for pointer in filter(self._is_pointer, group):
                    self._leave_untyped(pointer)
            in_order = list(postorder([root], self._unfinished_needs))
        for t in in_order:
            if t not in self._finished:
                self._products.change(t)
                self._build(t, self.view(t))

    def _build(self, t: Type, view: View) -> None:
        parts = self._parts(t)
        self.admit(t)
        self._products.use(t, parts)
        for part in parts:
            if part not in self._finished:
                self._declare(part)
                self._queue.append(part)
        if view.is_record:
            self._declare(t)
        self._made_from[t] = view
        self._finished[t] = True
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

    def _declare(self, t: Type) -> None:
        view = self.view(t)
        target = view.type
        for it in (t,) if target is t else (target, t):
            if it not in self.made:
                self._products.change(it)
                self._made_from[it] = view
                self.made[it] = self.declare(view) if it is target else self.made[target]
        if target is not t and self.made[t] is self.made[target]:
            self._products.use(t, [target])

    def _is_alias(self, t: Type) -> bool:
        """A type that was declared before it had a lowering keeps its own object."""
        target = self.view(t).type
        return target is not t and (t not in self.made or self.made[t] is self.made.get(target))

    def _is_pointer(self, t: Type) -> bool:
        layout = self.view(t).layout
        return layout is not None and layout.category == "pointer" and not self._is_alias(t)

    def _parts(self, t: Type) -> Sequence[Type]:
        view = self.view(t)
        found = view.layout
        parts: Sequence[Type]
        if self._is_alias(t):
            parts = (view.type,)
        elif found is None:
            parts = view.signature
        elif (inner := self.wrapped(view)) is not None:
            parts = (inner,)
        elif view.is_record:
            parts = [it.type for it in found.all_members if not it.is_padding]
        elif found.category == "pointer":
            return self._followed(t, self.pointee(view))
        else:
            parts = () if found.element is None else (found.element,)
        self.growth.enter(t, parts)
        return parts

    def _followed(self, pointer: Type, pointee: Type | None) -> Sequence[Type]:
        if pointee is None or pointer in self._untyped:
            return ()
        if pointee in self.made or (self.growth.follows(pointer, pointee) and self._fits(pointee)):
            return (pointee,)
        self._leave_untyped(pointer)
        return ()

    def _fits(self, pointee: Type) -> bool:
        """A generic that doubles an array at each step soon has an instance that is too large."""
        try:
            self.view(pointee)
        except LimitError:
            if not generation_of(pointee):
                raise
            return False
        return True

    def _leave_untyped(self, pointer: Type) -> None:
        self._products.change(pointer)
        self._untyped[pointer] = True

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
            for user in self._products.users(part):
                is_open = user in self._finished and user not in self.refusals
                if is_open and self.fails_with_a_part(user):
                    self.refusals[user] = self._through(user, part)
                    reached.append(user)
