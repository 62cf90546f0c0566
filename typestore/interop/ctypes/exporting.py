"""Makes the ctypes class for a type."""

from __future__ import annotations

import ctypes
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

from typestore.c.types import decayed
from typestore.description.naming import naming_of
from typestore.engine.questions import answers_of, atomically
from typestore.engine.storage import key_children
from typestore.engine.uniquer import has_user_kinds
from typestore.errors import (
    ContextMismatchError,
    InvalidTypeError,
    UnsizedTypeError,
    UnsupportedTypeError,
)
from typestore.exporting import Exporter, Mismatch, View, require_size
from typestore.formats.printable import printable
from typestore.interop.ctypes.derived import (
    FUNCTION,
    Lease,
    array_class,
    cut_when_dropped,
    pointer_class,
)
from typestore.interop.ctypes.functions import as_passed, check_passing, dispute_about
from typestore.interop.ctypes.instances import empty_class
from typestore.interop.ctypes.prototypes import prototype
from typestore.interop.ctypes.records import add_names, complete
from typestore.interop.ctypes.scalars import scalar_class
from typestore.interop.records import Unfolding
from typestore.layout.base import Layout
from typestore.layout.data_layout import DataLayout
from typestore.layout.lowering import is_users, step
from typestore.layout.measurer import measure
from typestore.layout.refusals import Refusal, refuse
from typestore.support.arguments import require
from typestore.support.traversal import cycles
from typestore.types.context import Context
from typestore.types.spelling import brief
from typestore.types.structs import StructType
from typestore.types.types import ArrayType, FunctionType, PointerType, Type

_host_layout = cache(DataLayout.host)


def to_ctypes(t: Type, *, use_errno: bool = False, extra: Iterable[Type] | None = None) -> Any:
    """The ctypes class for a type, the same one each time; None for `void`.

    LLVM's integers are signed. A function, and a pointer to one, is a `CFUNCTYPE`. A struct with
    no body can be pointed at, and is completed by a later call. A function that ctypes would
    not call as C does is refused. With `use_errno`, a call leaves its `errno` for
    `ctypes.get_errno`. A variadic function needs `extra`, the types of one call's other arguments.

    >>> import typestore as ts
    >>> to_ctypes(ts.Context().f64)
    <class 'ctypes.c_double'>
    """
    require(t, Type, "the type")
    if extra is None:
        made = atomically(t.context, _export, (t, _host_layout()))
    else:
        made = atomically(t.context, _export_call, (t, tuple(extra), _host_layout()))
    if isinstance(made, Refusal):
        raise (made.error or UnsupportedTypeError)(f"cannot convert {made.way}: {made.reason}")
    if not use_errno:
        return made
    if made is None or not issubclass(made, FUNCTION):
        raise UnsupportedTypeError(
            f"use_errno is for a function or a pointer to one, and {brief(t)} is neither"
        )
    others = None if extra is None else made._extra_
    return prototype(made._restype_, made._argtypes_, extra=others, use_errno=True)


def _export_call(t: Type, extra: tuple[Type, ...], layout: Layout) -> Any:
    exporter = _Classes.of(t.context, layout)
    found = exporter.view(t).layout
    pointee = found.element if found and found.category == "pointer" else None
    function = t if pointee is None else pointee
    if not naming_of(function).is_variadic:
        raise InvalidTypeError(f"`extra` is for a variadic function, and {brief(t)} is not one")
    for position, it in enumerate(extra):
        require(it, Type, "each of `extra`")
        if it.context is not t.context:
            raise ContextMismatchError(f"item {position} of `extra` is a type of another context")
        if naming_of(it).is_void:
            raise InvalidTypeError(f"item {position} of `extra` cannot be void")
    extra = tuple(map(decayed, extra))
    parts = [_export(it, layout) for it in (*naming_of(function).signature, *extra)]
    for position, it in enumerate(parts):
        if isinstance(it, Refusal):
            return it.within(function, f"parameter {position - 1}" if position else "result")
    try:
        return exporter.function(function, parts, extra)
    except Mismatch as mismatch:
        return refuse(function, str(mismatch))._replace(error=mismatch.error)


def _export(t: Type, layout: Layout) -> Any:
    exporter = _Classes.of(t.context, layout)
    for part in t.children if isinstance(t, FunctionType) else (t,):
        view = exporter.view(part)
        may_lack_a_size = is_users(part) or isinstance(part, StructType | ArrayType)
        if may_lack_a_size and not (view.is_void or view.signature):
            require_size(part, layout)
    made = exporter.export(t)
    is_function = exporter.view(t).signature and not isinstance(made, Refusal)
    if is_function and (dispute := dispute_about(t, layout)):
        return refuse(t, dispute)
    is_function_pointer = isinstance(t, PointerType) and isinstance(t.pointee, FunctionType)
    return exporter.refusals.get(t.children[0], made) if is_function_pointer else made


class _Classes(Exporter[Any]):
    NEEDS_DEFINED_RECORDS = True

    def __init__(self, context: Context, layout: Layout) -> None:
        super().__init__(context, layout)
        self._unfolding = Unfolding("ctypes")
        self._leases: dict[Type, Lease] = self._products.table()

    def admit(self, t: Type) -> None:
        self._unfolding.admit(t, self._needs(t))

    def declare(self, view: View) -> Any:
        t, name = view.type, view.name
        llvm_name = t.name if isinstance(t, StructType) else name
        if view.naming.keyword:
            llvm_name = f"{view.naming.keyword}.{name}"
        name = name or llvm_name or (brief(t) if is_users(t) else "struct")
        lease = self._leases[t] = Lease()
        made = empty_class(
            printable(name), view.is_union, _llvm_name_=llvm_name, _lease_=weakref.ref(lease)
        )
        # A pointer class copies the description of its pointee, so it is made while that is empty.
        cut_when_dropped(t, pointer_class(made))
        return made

    def define(self, record: Any, view: View) -> None:
        assert view.layout is not None
        with _as_mismatch():
            complete(record, view.layout, self.layout, self.made)

    def update(self, record: Any, old: View, new: View) -> bool:
        return old.layout is not None and add_names(record, old.layout, new.layout)

    def pointee(self, view: View) -> Type | None:
        if isinstance(view.type, PointerType) and self._is_written_as_ptr(view.type):
            return None
        return super().pointee(view)

    def fails_with_a_part(self, t: Type) -> bool:
        """How ctypes would pass a record is no reason to refuse what only points at a function."""
        if isinstance(t, PointerType) and isinstance(t.pointee, FunctionType):
            records = [it for it in map(self.view, t.pointee.children) if it.is_record]
            if records and all(it.layout for it in records):
                return False
        return super().fails_with_a_part(t)

    def make(self, view: View, parts: Sequence[Any]) -> Any:
        found = view.layout
        with _as_mismatch():
            if view.signature:
                return self.function(view.type, parts)
            if view.is_void:
                return None
            if found is None and isinstance(view.type, ArrayType):
                raise self._unsized(view.type, "its elements have no fixed size")
            if found is None or found.category in ("vector", "opaque"):
                raise Mismatch("ctypes has no such type")
            if found.category == "pointer":
                made = self._pointer(view, parts)
            elif found.category == "array":
                made = array_class(parts[0], found.count or 0)
                if found.count and found.stride != ctypes.sizeof(parts[0]):
                    raise Mismatch("ctypes puts no room between the elements of an array")
            else:
                made = scalar_class(found, is_text=view.name == "char")
        if ctypes.sizeof(made) != found.size:
            raise Mismatch(f"ctypes gives it {ctypes.sizeof(made)} bytes, and LLVM {found.size}")
        return made

    def _is_written_as_ptr(self, pointer: Type) -> bool:
        """Whether it leads back to itself through `lower()` alone. Programs store an address in
        such a field. Each type is searched once, so a pointer that was made earlier stays."""
        known = answers_of(self.context, (self, "on a cycle"))
        met: list[Type] = []

        def parts(t: Type) -> Sequence[Type]:
            if t in known:
                return ()
            met.append(t)
            if isinstance(t, PointerType):
                return [it for it in t.children if self.growth.follows(t, it)]
            inner = [step(t, None)] if is_users(t) else key_children(t)
            types = [it for it in inner if isinstance(it, Type)]
            self.growth.enter(t, types)
            return types

        if pointer not in known and has_user_kinds(self.context):
            on_cycles = {t for group in cycles([pointer], parts) for t in group}
            for t in met:
                known.settle(t, t in on_cycles)
        return bool(known.get(pointer))

    def _unsized(self, t: Type, reason: str) -> Mismatch:
        mismatch, found = Mismatch(reason), measure(t, self.layout)
        if isinstance(found, Refusal) and isinstance(found.way.steps[-1][0], StructType):
            mismatch.error = UnsizedTypeError
        return mismatch

    def _pointer(self, view: View, parts: Sequence[Any]) -> Any:
        pointee = self.pointee(view)
        if pointee is None or not parts or parts[0] is None:
            return ctypes.c_void_p
        return parts[0] if self.view(pointee).signature else pointer_class(parts[0])

    def function(
        self, function: Type, parts: Sequence[Any], extra: tuple[Type, ...] | None = None
    ) -> Any:
        naming = naming_of(function)
        if naming.is_variadic and extra is None:
            raise Mismatch(
                "ctypes has no variadic function types; for the prototype of one call, give the "
                "types of its other arguments as `extra`"
            )
        types = (*naming.signature, *(extra or ()))
        trials, tried = _Trials.of(self.context, self.layout), {}
        for t in types:
            if self.view(t).is_record and self.view(t).layout is None:
                raise self._unsized(t, f"it passes {brief(t)} by value, which is incomplete")
            tried[t] = trials.export(t)
            if isinstance(tried[t], Refusal):
                raise Mismatch(f"it passes {tried[t].way}: {tried[t].reason}")
        check_passing(function, extra or (), self.layout, tried)
        made = [as_passed(function, *it, self.layout) for it in zip(types, parts, strict=True)]
        fixed = len(naming.signature)
        others = None if extra is None else tuple(made[fixed:])
        return prototype(made[0], tuple(made[1:fixed]), extra=others)


class _Trials(_Classes):
    """A record may hold a pointer to a function that takes that record by value. To check the
    function before the record is defined, it is tried with `c_void_p` for every pointer."""

    def pointee(self, view: View) -> None:
        return None


@contextmanager
def _as_mismatch() -> Iterator[None]:
    try:
        yield
    except (AttributeError, OverflowError, TypeError, ValueError, ctypes.ArgumentError) as error:
        raise Mismatch(f"ctypes says: {error}") from None
