"""Pointer, array and function classes that do not keep a struct's class alive for ever.

ctypes caches these classes, and never empties those caches. So we make the classes that
mention one of our structs, and keep them in those caches only while its exporter does. If the
struct's class is still in use after that, `ctypes.pointer` makes a second pointer class for it;
ours accept the instances of such a duplicate.
"""

from __future__ import annotations

import ctypes
import sys
import weakref
from collections.abc import Iterable
from functools import cache
from typing import Any

from typestore.support.traversal import breadth_first
from typestore.types.types import Type

# ctypes has no public way to these.
_INTERNALS = vars(ctypes)
FUNCTION: Any = _INTERNALS["_CFuncPtr"]
POINTER: Any = _INTERNALS["_Pointer"]
SIMPLE: Any = _INTERNALS["_SimpleCData"]

RECORDS = (ctypes.Structure, ctypes.Union)


# Older array and function classes do not show the garbage collector what they are derived from.
_HIDES_REFERENCES = sys.version_info < (3, 13)
_DROPPED = type("dropped", (ctypes.Structure,), {})


class Lease:
    """The exporter holds one for each struct's class, which refers to it weakly as `_lease_`."""


def pointer_class(pointee: type) -> type:
    # Since 3.14 a class holds its own pointer class.
    if sys.version_info >= (3, 14) or not (leases := _leases([pointee])):
        return ctypes.POINTER(pointee)
    known: dict[type, type] = _INTERNALS["_pointer_type_cache"]
    if pointee not in known:
        known[pointee] = _metaclass(POINTER)(
            f"LP_{pointee.__name__}", (POINTER,), {"_type_": pointee}
        )
        _drop_with_any(leases, known, pointee)
    return known[pointee]


def cut_when_dropped(t: Type, pointer: Any) -> None:
    """Once a failed transaction has taken a struct away, its pointer class lets go of its class.

    The collector could not free one that leads back to itself through an array or a function.
    """
    context, weak_pointer = weakref.ref(t.context), weakref.ref(pointer)

    def cut(_: object) -> None:
        if context() is not None and (alive := weak_pointer()) is not None:
            alive.set_type(_DROPPED)

    if _HIDES_REFERENCES:
        pointer._watch_ = weakref.ref(t, cut)


def array_class(element: Any, length: int) -> Any:
    """ctypes' cache would never let go of a struct that holds an array of pointers to itself."""
    if _HIDES_REFERENCES:
        return element * length
    innermost = element
    while issubclass(innermost, ctypes.Array):
        innermost = innermost._type_
    if not issubclass(innermost, POINTER | FUNCTION) or not _leases([innermost]):
        return element * length
    name, attributes = f"{element.__name__}_Array_{length}", {"_type_": element, "_length_": length}
    return _metaclass(ctypes.Array)(name, (ctypes.Array,), attributes)


def function_class(
    result: type | None,
    params: tuple[type, ...],
    use_errno: bool,
    mixin: type | None = None,
    extra: tuple[type, ...] = (),
) -> type:
    """A `mixin` gives it methods, which find the classes of variadic arguments in `_extra_`."""
    leases = _leases((result, *params, *extra))
    if mixin is None and not leases:
        return ctypes.CFUNCTYPE(result, *params, use_errno=use_errno)
    known: dict[object, type] = _INTERNALS["_c_functype_cache"]
    flags = _INTERNALS["_FUNCFLAG_CDECL"]
    flags |= _INTERNALS["_FUNCFLAG_USE_ERRNO"] if use_errno else 0
    key = (result, params, flags) if mixin is None else (result, params, flags, mixin, extra)
    if key not in known:
        bases = (mixin, function_class(result, params, use_errno)) if mixin else (FUNCTION,)
        attributes = {"_restype_": result, "_argtypes_": params, "_flags_": flags, "_extra_": extra}
        known[key] = _metaclass(FUNCTION)("CFunctionType", bases, attributes)
        _drop_with_any(leases, known, key)
    return known[key]


@cache
def _metaclass(base: type) -> type[type]:
    def accepts(made: type, value: object) -> bool:
        return type.__instancecheck__(made, value) or _are_alike(made, type(value))

    return type(type(base).__name__, (type(base),), {"__instancecheck__": accepts})


def _describe(c_type: Any) -> tuple[object, tuple[object, ...]]:
    """What a class is, and the classes that it is derived from. A struct is only itself."""
    bases = getattr(c_type, "__mro__", ())
    if FUNCTION in bases and hasattr(c_type, "_argtypes_"):
        params = c_type._argtypes_
        return (FUNCTION, c_type._flags_, len(params)), (c_type._restype_, *params)
    if ctypes.Array in bases:
        return (ctypes.Array, c_type._length_), (c_type._type_,)
    return (POINTER, (c_type._type_,)) if POINTER in bases else (c_type, ())


def _are_alike(left: object, right: object) -> bool:
    (kind, parts), (other_kind, other_parts) = _describe(left), _describe(right)
    return left is right or (kind == other_kind and all(map(_are_alike, parts, other_parts)))


def _leases(classes: Iterable[object]) -> list[Lease]:
    """Those of our structs that these classes are derived from."""
    reached = breadth_first(classes, lambda it: _describe(it)[1])
    return list(filter(None, [it._lease_() for it in reached if hasattr(it, "_lease_")]))


def _drop_with_any(leases: list[Lease], known: dict[Any, type], key: object) -> None:
    def drop() -> None:
        known.pop(key, None)
        for it in waiting:
            it.detach()

    waiting = [weakref.finalize(it, drop) for it in leases]
